"""The results of promptfoo's rows. It writes a provider's or a judge's outage as a score of 0."""

import re
from typing import Any, NamedTuple

from eval_compare.core.model.runs import ERRORED
from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.columns import Numbers, transposed
from eval_compare.readers.tools.chat import objects_in
from eval_compare.readers.tools.promptfoo.definitions import is_judged
from eval_compare.readers.tools.promptfoo.shapes import CheckResult, Row, Test

_PROVIDER_ERROR = 2
# Before graderError existed, only the reason told a judge's outage from its verdict.
_JUDGE_OUTAGE = re.compile(
    rb'"(API (call |response )?error|Error( parsing [\w ]+)?:|No output\W*$'
    rb"|Could not extract JSON|[\w-]+ produced malformed response)"
)


class Outcomes(NamedTuple):
    passed: list[float | None]
    scores: dict[str, Numbers]
    errors: dict[int, object]


def outcomes_of(rows: list[Row], tests: list[Test]) -> Outcomes:
    scores = transposed([row.named_scores or {} for row in rows])
    if "score" in scores:
        scores["score metric"] = scores.pop("score")
    scores["score"] = [row.score for row in rows]
    outcomes = Outcomes([1.0 if row.success else 0.0 for row in rows], scores, {})
    for index, (row, test) in enumerate(zip(rows, tests, strict=True)):
        if row.is_clean_pass:
            continue
        if _provider_failed(row):
            outcomes.errors[index] = row.error
            outcomes.passed[index] = ERRORED
            scores["score"][index] = ERRORED
        else:
            _mark_judge_outages(outcomes, index, row, test)
    return outcomes


def _provider_failed(row: Row) -> bool:
    """A failed assertion sets `error` too. Old files have no `failureReason` to tell them apart."""
    if row.failure_reason:
        return row.failure_reason == _PROVIDER_ERROR
    return bool(row.error) and not row.grading_result


def _mark_judge_outages(outcomes: Outcomes, index: int, row: Row, test: Test) -> None:
    really_failed = False
    for position, check in enumerate(row.checks):
        if check.is_group:
            continue
        assertion = _unanswered_assertion(check, position, test)
        if assertion is None:
            really_failed = really_failed or check.passed is False
            continue
        outcomes.errors.setdefault(index, decoded(bytes(check.reason)))
        for metric in ("score", as_text(assertion.get("metric"))):
            if metric in outcomes.scores:
                outcomes.scores[metric][index] = ERRORED
    if index in outcomes.errors and not row.success and not really_failed:
        outcomes.passed[index] = ERRORED


def _unanswered_assertion(check: CheckResult, position: int, test: Test) -> dict[str, Any] | None:
    """The check's assertion, if it failed because its judge did."""
    marked = check.metadata is not None and check.metadata.grader_error
    if not marked and (check.passed or not _JUDGE_OUTAGE.match(bytes(check.reason))):
        return None
    assertions = objects_in(decoded(bytes(check.assertion)))
    if not assertions:
        assertions = objects_in(decoded(bytes(test.assertions)))[position:]
    assertion = assertions[0] if assertions else {}
    return assertion if marked or not assertion or is_judged(assertion) else None
