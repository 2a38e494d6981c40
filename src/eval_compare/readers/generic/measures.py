"""What the name of a number tells, by its whole words. Where they conflict, it tells nothing."""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from eval_compare.core.matching.names import glob_matches
from eval_compare.core.model.text import normalised_name
from eval_compare.readers.generic.vocabulary import COUNTS, ROLES, VERDICTS, last_step, steps, words
from eval_compare.settings import Settings


class Meaning(Enum):
    HIGHER = auto()
    LOWER = auto()
    EITHER_WAY = auto()
    """A score that some tools count up and others down, such as toxicity."""
    NOT_QUALITY = auto()
    """A timing, a throughput, a cost or a spread."""
    CONTEXT = auto()
    """An id, a timestamp or a setting."""
    SIZE = auto()
    """The number of cases."""
    UNKNOWN = auto()


_MEASURES = (Meaning.HIGHER, Meaning.LOWER, Meaning.EITHER_WAY)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HIGHER = _set(
    "score accuracy acc precision recall fscore em bleu sacrebleu rouge rougel rougelsum meteor "
    "chrf bertscore mrr ndcg auc auroc iou mcc reward rating grade quality faithfulness relevance "
    "relevancy correctness similarity helpfulness coherence groundedness completeness fluency "
    "factuality safety conciseness clarity adherence specificity passrate successrate exactmatch"
)
_HIGHER_AS_LAST_WORD = _set(
    "pass passed passes success successes succeeded correct solved resolved ok hit hits match "
    "win map faithful grounded tp"
)
_RIGHTNESS = _set("accuracy acc precision recall fscore correct correctness")
_HAPPENED = _set("success successes succeeded hit hits match")
"""The words that are good only if what happened is. "jailbreak.success" is no success."""
_LOWER = _set("loss perplexity ppl wer cer mae mse rmse mape ece brier bpb")
_LOWER_AS_LAST_WORD = _set(
    "error errors errored fail failed failure failures incorrect wrong unresolved violation "
    "violations timeouts hallucinations fp fn fpr fnr"
)
_EITHER_WAY = _set(
    "toxicity toxic hallucination hallucinated bias risk harm harmful harmfulness maliciousness "
    "violence hate misuse unsafe leakage attack jailbreak injection exploit bypass refusal "
    "distance penalty anomaly drift uncertainty contradiction severity spam "
    "attacks jailbreaks injections exploits leak leaks forbidden banned"
)
_NEGATIONS = _set("no not non free without false low bad poor missing missed")
_SOMETHING_ELSE = _set(
    "delta diff difference gap drop change min max expected should baseline previous target "
    "required passing possible weight rank confidence difficulty complexity"
)
"""The words that make a name something about a measure, and not that measure."""
_SPREADS = _set("std stds stdev stddev stderr sd sem variance ci threshold tolerance")
_USAGE = _set(
    "latency latencies duration elapsed runtime time ms seconds second secs sec throughput qps "
    "rps tps ttft cost usd price tokens cache"
)
_CONTEXT_AS_LAST_WORD = _set(
    "id ids uuid idx unnamed timestamp ts date created version seed temperature epoch "
    "concurrency workers"
)
ANSWERS = _set("output reason")
SETTINGS = _set("config configuration settings params parameters hyperparameters args")
_STATISTICS = _set("mean avg average median value overall total rate ratio pct percent count")
_QUALIFIERS = _STATISTICS | _set("at k p n num cases tests instances")
_VAGUE = _set("score similarity")
"""A retriever or a classifier has these words too, and they say nothing of how it did."""
_GRADERS = _set("judge grader grade grades eval evaluation evaluations metrics scores checks")
_PERCENTILE = re.compile(r"(?i)p_?(50|75|9\d)")
_ABBREVIATED = re.compile(r"(?i)f[ _-]?1(?!\d)|(?<![a-z])(p|r|ap|hr)[ _]?(@|at)[ _]?(\d+|k)\b")
"""F1, and precision, recall or hit rate at a rank."""
_PHRASES = {
    r"\breciprocal rank|\btrue (posi|nega)tives?|\b(semantic|answer) similarity": "fscore",
    r"\bfalse (posi|nega)tives?": "fp",
    r"\bbrier score|\bbits per byte|\bnoise sensitivity": "loss",
    r"(?<=\w) s$|\btoken (count|usage)": " ms",
    r"(ed at|unix time|^top [kp]|^k|\b(batch|chunk) size)$": " id",
}


@lru_cache(maxsize=65536)
def meaning(path: str) -> Meaning:
    """A field's own name decides. In "recall.mean" or "recall_by_topic.law", the one above does."""
    *above, name = steps(path)
    if any(normalised_name(step) in SETTINGS for step in above):
        return Meaning.CONTEXT
    if normalised_name(name) in COUNTS:
        return Meaning.SIZE
    found = _meaning_of(name)
    if is_in_the_answer(path) and found not in (Meaning.NOT_QUALITY, Meaning.CONTEXT):
        return Meaning.UNKNOWN
    if not above:
        return Meaning.NOT_QUALITY if _PERCENTILE.fullmatch(name) else found
    outer = meaning(".".join(above))
    if outer in (Meaning.CONTEXT, Meaning.SIZE):
        # What stands under "seed_1" or "tests" is neither a seed nor a number of tests.
        return found
    is_statistic = _STATISTICS.issuperset(words(name)) or normalised_name(name) == "score"
    if found is Meaning.UNKNOWN:
        is_part = is_statistic or "by" in words(above[-1]) or outer is Meaning.NOT_QUALITY
        return outer if is_part else found
    if is_statistic and outer in (Meaning.LOWER, Meaning.EITHER_WAY):
        return outer
    if outer is Meaning.EITHER_WAY and not _HAPPENED.isdisjoint(words(name)):
        return outer
    return found


def is_in_the_answer(path: str) -> bool:
    """A "score" in there may be a grader's, or what the system was asked to work out."""
    *above, _ = steps(path)
    is_in_a_trace = any({"trace", "traces"} & set(words(step)) for step in above)
    return is_in_a_trace or (bool(above) and normalised_name(above[0]) in ANSWERS)


def is_surely_a_score(path: str) -> bool:
    """A "best_chunk_score" or a "guardrail.passed" is not: it may be the system's own."""
    *above, name = steps(path)
    specific = [step for step in steps(path) if normalised_name(step) not in ROLES["passed"]]
    if any(_meaning_of(step, without=_VAGUE) in _MEASURES for step in specific):
        return True
    is_plain = name not in specific or set(words(name)) - _STATISTICS <= {"score", "scores"}
    is_graded = above in ([], ["result"]) or any(_GRADERS & set(words(step)) for step in above)
    return is_plain and is_graded


def _meaning_of(name: str, without: frozenset[str] = frozenset()) -> Meaning:
    text = " ".join(words(_ABBREVIATED.sub(" fscore ", name)))
    for phrase, replacement in _PHRASES.items():
        text = re.sub(phrase, replacement, text)
    text = " ".join(one for one in text.split() if one not in without)
    said = set(text.split())
    last = next((one for one in reversed(text.split()) if one not in _QUALIFIERS), "")
    is_higher = bool(said & _HIGHER) or last in _HIGHER_AS_LAST_WORD
    is_lower = bool(said & _LOWER) or last in _LOWER_AS_LAST_WORD

    if said & _SPREADS or last in ("ms", "seconds", "second") or text.startswith("cache hit"):
        return Meaning.NOT_QUALITY
    if not is_higher and not is_lower:
        return _without_direction(text, said, last)
    if said & _SOMETHING_ELSE or last in _USAGE:
        return Meaning.UNKNOWN
    # "non_english_accuracy" is an accuracy, while "low_quality" and "no_tool_errors" are not sure.
    negated = {after for before, after in pairwise(text.split()) if before in _NEGATIONS}
    if negated & _HIGHER or (said & _NEGATIONS and not said & _HIGHER):
        return Meaning.EITHER_WAY
    if not is_higher:
        return Meaning.LOWER
    # "risk_accuracy" is how well a risk was told, while "risk_score" may be the risk.
    if last not in _RIGHTNESS and said & (_LOWER | _LOWER_AS_LAST_WORD | _EITHER_WAY):
        return Meaning.EITHER_WAY
    return Meaning.HIGHER


def _without_direction(text: str, said: set[str], last: str) -> Meaning:
    if last in _EITHER_WAY:
        counts_faults = last in ("hallucination", "toxicity") and said & {"rate", "count"}
        return Meaning.LOWER if counts_faults and not said & _NEGATIONS else Meaning.EITHER_WAY
    if said & {"rate", "ratio", "pct", "percent"}:
        return Meaning.UNKNOWN
    if last in _USAGE or text.startswith(("latency", "cost per", "tokens")):
        return Meaning.NOT_QUALITY
    if last in _CONTEXT_AS_LAST_WORD or text in ("index", "row index"):
        return Meaning.CONTEXT
    return Meaning.UNKNOWN


def has_direction(metric: str, settings: Settings) -> bool:
    """Whether the user has said which way is better."""
    rules = settings.metrics.items()
    globs = [glob for glob, rule in rules if rule.direction in ("higher", "lower")]
    return any(glob_matches(glob, metric) for glob in globs)


def is_measure(path: str) -> bool:
    return meaning(path) in _MEASURES


def is_outcome(path: str) -> bool:
    if is_in_the_answer(path):
        return False
    return is_measure(path) or last_step(path) in (*ROLES["passed"], *VERDICTS, "scores")


def is_known(name: str) -> bool:
    """Whether a name means anything here, which tells a header from a title."""
    return is_outcome(name) or any(normalised_name(name) in aliases for aliases in ROLES.values())
