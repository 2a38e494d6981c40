"""The names of fields and the verdict words that mean the same in everyone's results."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from eval_compare.core.model.runs import ERRORED
from eval_compare.core.model.text import normalised_name

_ALIASES = {
    "id": "caseid id testid testcaseid taskid sampleid exampleid questionid evalid itemid queryid "
    "scenarioid instanceid problemid fixtureid promptid qid uid case testcase testname casename "
    "taskname evalname name test task scenario fixture key slug",
    "model": "model modelname modelid",
    "trial": "trial trialid trialindex epoch repeat repeatindex repetition rep attempt run "
    "runindex runnumber seed",
    "suite": "suite suitename goldenset",
    "passed": "passed pass ispass ispassed correct iscorrect success issuccess succeeded solved "
    "resolved isresolved ok passfail",
    "score": "score",
    "scores": "scores",
    "error": "error errormessage errormsg exception",
    "severity": "severity",
    "flags": "flags",
    "tags": "tags tag category",
    "input": "input inputs question query userinput prompt instruction questiontext querytext "
    "inputtext",
    "expected": "expected expectedoutput expectedanswer reference referenceanswer target "
    "groundtruth goldanswer",
    "output": "output actualoutput actual response answer completion prediction predicted",
    "reason": "reason reasoning explanation rationale feedback",
    "grader": "grader judgemodel gradermodel",
    "checks": "checks assertions expectations criteria",
    "tool_calls": "toolcalls",
    "turns": "turns messages conversation",
    "cached": "cached cachehit fromcache",
    "cost_usd": "costusd cost",
    "latency_ms": "latencyms durationms timems elapsedms",
    "tokens": "tokens totaltokens tokensused",
}
ROLES = {role: aliases.split() for role, aliases in _ALIASES.items()}
"""Each role's names, best first, without letter case and punctuation."""

NAMING = [*ROLES["id"], *ROLES["input"]]
"""The names of the fields that can name a case."""
LABELS = ["name", "task", "taskname", "test", "scenario", "key"]
"""The names of an id that a group of cases may have too."""
CASE_IDS = [alias for alias in ROLES["id"] if alias not in (*LABELS, "id", "uid", "evalid")]
"""The names of an id that only a case has."""
VERDICTS = ["verdict", "outcome", "result", "status", "grade", "overall", "judgement", "judgment"]
"""Names that hold a pass flag only if their values say so, which a status of 0 does not."""
GROUPS = ["suite", "suitename", "dataset", "benchmark", "split", "category"]
SUMMARIES = {"summary", "aggregate", "aggregates", "aggregated", "totals", "stats", "overview"}
_COUNTED = ("cases", "samples", "examples", "questions", "instances", "tests", "tasks", "rows")
COUNTS = [
    *(before + noun for before in ("n", "num", "total", "eval", "") for noun in _COUNTED),
    *("casecount", "samplecount", "total", "n", "count", "support"),
]
"""The names of the number of cases."""

_PASS = "pass passed passing success succeeded successful ok correct solved resolved true ✓ ✔ ✅"
_PARTIAL = "partial partiallycorrect partialpass partlycorrect warn"
_FAIL = "fail failed failing failure incorrect wrong unsolved unresolved false ✗ ✘ ❌"
_ERROR = "error errored exception timeout timedout crashed cancelled canceled aborted nan"
_YES = "yes y t 1 1.0"
_NO = "no n f 0 0.0"
_GOOD = "good valid safe accept accepted approved match"
_BAD = "bad invalid unsafe reject rejected mismatch"
RAN_WORDS = {"ok", "success", "completed", "complete", "done", "finished"}
SKIP_WORDS = {"skip", "skipped", "ignored", "pending", "notrun"}
OUTCOME_WORDS: dict[str, float | None] = {
    **dict.fromkeys([*_PASS.split(), *RAN_WORDS], 1.0),
    **dict.fromkeys(_PARTIAL.split(), 0.5),
    **dict.fromkeys(_FAIL.split(), 0.0),
    **dict.fromkeys(_ERROR.split(), ERRORED),
    **dict.fromkeys(["", "none", "null", "na", "n/a", "#n/a", "-", "—", *SKIP_WORDS], None),
}
FLAG_WORDS = OUTCOME_WORDS | dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
"""The outcome words, and those that are a pass or a fail only under a name that says so."""
OTHER_VERDICTS = dict.fromkeys(_GOOD.split(), 1.0) | dict.fromkeys(_BAD.split(), 0.0)
"""Words that may be a verdict or an answer. A field of them is unknown, whatever its name."""

LETTER_GRADES: dict[str, float] = {}
"""The points of each letter grade, on the usual scale of 0 to 4."""
for _letter, _points in {"A": 4.0, "B": 3.0, "C": 2.0, "D": 1.0, "E": 0.5, "F": 0.0}.items():
    LETTER_GRADES |= {_letter: _points, f"{_letter}+": _points + 0.3, f"{_letter}-": _points - 0.3}

_HYPHEN_IN_A_WORD = re.compile(r"-(?<=\w-)")
_DECORATED_VERDICT = re.compile(r"[✓✔✅✗✘❌]?(pass|fail)(?:ed)?(?:[✓✔✅✗✘❌]|[:(].*)?")
_CAUSE = re.compile(r"(?is)\s*[:(].*|(?:(?<=^fail)|(?<=^failed)|(?<=^error))[\s_/-].*")
_WORD = re.compile(r"[^\W\d_]+")
_NEW_WORD = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\bn)(?=[A-Z][a-z])")
_NESTING_DOT = re.compile(r"\.(?=[^\d\s])")


def value_of(row: Mapping[str, Any], aliases: Iterable[str]) -> Any:
    """A row's value under the best of these names."""
    values = {normalised_name(name): value for name, value in row.items()}
    return next((values[alias] for alias in aliases if values.get(alias) is not None), None)


def word(value: object) -> str:
    """A cell as the tables above spell it. "❌ FAIL: wrong city" is "fail"."""
    if value is None:
        return ""
    spaced = _HYPHEN_IN_A_WORD.sub("", str(value)).replace("_", "").replace("\ufe0f", "")
    text = "".join(spaced.split()).casefold()
    verdict = _DECORATED_VERDICT.fullmatch(text)
    return verdict[1] if verdict else text


def verdict_word(value: object) -> str:
    """Returns a verdict without its cause, as in "refused: unsafe edit" or "fail_wrong_total"."""
    return word(_CAUSE.sub("", value) if isinstance(value, str) else value)


def are_few_words(said: Collection[str]) -> bool:
    """With more or longer words than these, a field holds answers or remarks."""
    others = [one for one in said if one not in FLAG_WORDS]
    return len(others) <= 8 and all(one.isalpha() and len(one) <= 24 for one in others)


def is_yes(value: object) -> bool:
    return FLAG_WORDS.get(word(value)) == 1


@lru_cache(maxsize=65536)
def words(name: str) -> tuple[str, ...]:
    """The whole words of a name: "hitRate@5" is "hit" and "rate"."""
    return tuple(_WORD.findall(_NEW_WORD.sub(" ", name).casefold()))


@lru_cache(maxsize=65536)
def steps(path: str) -> tuple[str, ...]:
    """The names along a nested field's path. The point of "mAP@0.5" is part of its name."""
    return tuple(_NESTING_DOT.split(path))


@lru_cache(maxsize=65536)
def last_step(path: str) -> str:
    return normalised_name(steps(path)[-1])
