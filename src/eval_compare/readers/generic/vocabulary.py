"""The names and words that people use in home-made results. Letter case and punctuation do not matter."""

import re

from eval_compare.core.runs import ERRORED, plain

ROLES: dict[str, list[str]] = {
    role: aliases.split()
    for role, aliases in {
        "id": "caseid id testid testcaseid taskid sampleid exampleid questionid evalid itemid queryid scenarioid "
        "instanceid promptid uid case testcase testname casename name test task scenario key slug",
        "model": "model modelname modelid",
        "trial": "trial trialid epoch repeat repetition attempt",
        "suite": "suite suitename goldenset",
        "passed": (
            "passed pass ispass ispassed correct iscorrect success issuccess succeeded solved resolved ok passfail"
        ),
        "score": "score",
        "scores": "scores",
        "error": "error errormessage errormsg exception",
        "severity": "severity",
        "flags": "flags",
        "tags": "tags tag category",
        "input": "input inputs question query userinput prompt",
        "expected": "expected expectedoutput expectedanswer reference target groundtruth",
        "output": "output actualoutput actual response answer completion prediction",
        "reason": "reason reasoning explanation rationale feedback",
        "cost_usd": "costusd cost",
        "latency_ms": "latencyms durationms timems elapsedms",
        "tokens": "tokens totaltokens tokensused",
    }.items()
}

LOOSE_OUTCOMES = ["verdict", "outcome", "result", "status", "grade"]
"""Names that hold a pass flag only if their values say so: a status of 0 or a result of "yes" is not one."""

GROUPS = ["suite", "suitename", "dataset", "benchmark", "split", "metric"]
COUNTS = [
    "n",
    "count",
    "total",
    "casecount",
    "numcases",
    "ncases",
    "numsamples",
    "nsamples",
    "totalcases",
]

_PASS = "pass passed passing success succeeded successful ok correct solved resolved true ✓ ✔ ✅"
_FAIL = "fail failed failing failure incorrect wrong unsolved unresolved false ✗ ✘ ❌"
_ERROR = "error errored exception timeout timedout crashed cancelled canceled aborted nan"
_NOTHING = "skip skipped ignored pending notrun none null na n/a #n/a - —"
OUTCOME_WORDS: dict[str, float | None] = {
    "": None,
    **dict.fromkeys(_PASS.split(), 1.0),
    **dict.fromkeys(_FAIL.split(), 0.0),
    **dict.fromkeys(_ERROR.split(), ERRORED),
    **dict.fromkeys(_NOTHING.split(), None),
}
FLAG_WORDS = (
    OUTCOME_WORDS
    | dict.fromkeys(["yes", "y", "t", "1", "1.0"], 1.0)
    | dict.fromkeys(["no", "n", "f", "0", "0.0"], 0.0)
)
SKIP_WORDS = {"skip", "skipped", "ignored", "pending", "notrun"}

_QUALITY = re.compile(
    r".*(score|accuracy|precision|recall|faithfulness|relevan(ce|cy)|correctness|similarity|helpfulness|coherence"
    r"|groundedness|completeness|fluency|passrate|successrate|exactmatch)"
    r"|acc|em|(macro|micro)?f1|bleu|rouge[12l]?|meteor|mrr|ndcg\d*|auc|reward|rating|grade|quality"
)
_LOWER = re.compile(
    r".*(loss|perplexity|(error|fail|failure|hallucination|toxicity|violation|falsepositive|falsenegative)rate)"
    r"|wer|cer|mae|mse|rmse|ppl|(num|n|total|cases|tests)?(errors?|errored|failed|failures?|incorrect|wrong)(count|cases|tests)?"
    r"|bitsperbyte|brierscore|noisesensitivity.*"
)
_OUTCOME_COUNT = re.compile(
    r"(num|n|total|cases|tests)?(pass|passed|passes|correct|successes|errors?|failed|failures?|incorrect|wrong)"
    r"(count|cases|tests)?"
)
_NOT_A_METRIC = re.compile(r".*(edat|unixtime)|top[kp]|p\d\d")
_COUNTERS = (
    "num size samples examples cases skipped trials runs id index unnamed epoch step support"
)
_SETUP = (
    "seed version timestamp date time year temperature threshold config params parameters settings"
)
_SPENDING = "cost usd price latency duration elapsed runtime seconds ms tokens"
_SPREADS = "stderr std stdev stddev variance ci"
_BOOKKEEPING = {*COUNTS, *f"{_COUNTERS} {_SETUP} {_SPENDING} {_SPREADS}".split()}
_NOT_THE_METRIC = {*_SPREADS.split(), "threshold", "config", "params", "min", "max"}


def word(value: object) -> str:
    return "" if value is None else re.sub(r"[\s_\ufe0f]+|(?<=\w)-", "", str(value)).casefold()


def is_quality(name: str) -> bool:
    return _QUALITY.fullmatch(plain(name)) is not None


def lower_is_better(name: str) -> bool:
    """Only names that no tool uses the other way round. "Hallucination" alone is used both ways."""
    return (
        _LOWER.fullmatch(plain(re.sub(r"\.(mean|avg|median|value)$", "", name).rpartition(".")[2]))
        is not None
    )


def counts_outcomes(name: str) -> bool:
    return _OUTCOME_COUNT.fullmatch(plain(name)) is not None


def is_bookkeeping(name: str) -> bool:
    """Counts, usage, spreads and settings, which stand beside the metrics of an aggregate."""
    parts = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if is_quality(name) or lower_is_better(name) or counts_outcomes(name) or "success" in parts:
        return not _NOT_THE_METRIC.isdisjoint(parts)
    return (
        not name.strip()
        or not _BOOKKEEPING.isdisjoint(parts)
        or bool(_NOT_A_METRIC.fullmatch(plain(name)))
    )


def is_outcome(name: str) -> bool:
    return plain(name) in (*ROLES["passed"], *LOOSE_OUTCOMES, "scores") or is_quality(name)


def is_known(name: str) -> bool:
    return is_outcome(name) or any(
        plain(name) in aliases for aliases in (*ROLES.values(), GROUPS, ["value"])
    )
