"""Numbers and a pass flag from Inspect's scores, which may be letters, words, lists or objects."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from eval_compare.core.matching.passing import passes_all
from eval_compare.core.model.columns import is_errored, is_scored
from eval_compare.core.model.runs import ERRORED, Names
from eval_compare.core.model.sparse import filled_rows, held
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import Numbers, transposed
from eval_compare.readers.tools.inspect_ai.shapes import Sample, Score

_WORDS = {
    **dict.fromkeys(("c", "yes", "true", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("i", "n", "no", "false", "fail", "failed", "incorrect"), 0.0),
    "p": 0.5,
}
_SCORER_FAILURES = ("grader_failed", "scoring_failed")


class Grades(NamedTuple):
    scores: dict[str, Numbers]
    passed: list[float | None] | None
    right_or_wrong: Names
    """The scores that are written as grades, from which `passed` is made."""


def grades_of(samples: list[Sample], right_or_wrong: Collection[str] = ()) -> Grades:
    """`right_or_wrong` names the grades that a reducer has already turned into numbers."""
    graded = set(right_or_wrong)
    rows = []
    passed = []
    for sample in samples:
        values = {}
        verdicts = []
        for scorer, score in (sample.scores or {}).items():
            for name, value, is_grade in values_of(scorer, score):
                values[name] = value
                if is_grade or name in right_or_wrong:
                    graded.add(name)
                    verdicts.append(value)
                elif is_errored(value):
                    verdicts.append(ERRORED)
        rows.append(values)
        passed.append(_passed(verdicts))
    scores = transposed(rows)
    _spread_errors(scores)
    return Grades(scores, passed if graded else None, tuple(sorted(graded)))


def values_of(scorer: str, score: Score) -> Iterator[tuple[str, float, bool]]:
    """Yields each value's name and number, and whether it is a grade. A label has no number."""
    if score.reason == "excluded":
        return
    no_grade = (score.explanation or "").startswith("Grade not found in model output")
    if no_grade or score.reason in _SCORER_FAILURES:
        yield scorer, ERRORED, False
        return
    for name, value in _parts(scorer, score.value):
        if value is None:
            yield name, ERRORED, False
        elif isinstance(value, float):
            yield name, value, False
        elif (word := str(value).lower()) in _WORDS:
            yield name, _WORDS[word], True
        elif (number := _number(value)) is not None:
            yield name, number, False


def _parts(scorer: str, value: object) -> list[tuple[str, object]]:
    if isinstance(value, dict):
        return [(f"{scorer}.{key}", item) for key, item in value.items()]
    if isinstance(value, list):
        return [(f"{scorer}.{number}", item) for number, item in enumerate(value, 1)]
    return [(scorer, value)]


def _number(value: object) -> float | None:
    try:
        return float(as_text(value))
    except ValueError:
        return None


def _passed(verdicts: list[float]) -> float | None:
    """A partial grade fails a sample only where no other grade decides."""
    if not verdicts:
        return None
    passed = passes_all([verdict for verdict in verdicts if not 0 < verdict < 1])
    return 0.0 if passed is None else passed


def _spread_errors(scores: dict[str, Numbers]) -> None:
    """A scorer with several values that fails has one NaN, which stands for them all."""
    for scorer in list(scores):
        if any(map(is_scored, held(scores[scorer]))):
            continue
        parts = [column for name, column in scores.items() if name.startswith(f"{scorer}.")]
        if not parts:
            continue
        for row in filled_rows(scores.pop(scorer)):
            for column in parts:
                column[row] = ERRORED
