"""Edits to the tests themselves: a case's input, expected answer or grader."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.inputs import shared_start
from eval_compare.core.matching.rows import Rows
from eval_compare.core.model.arrays import Bools
from eval_compare.core.model.columns import differing, pick
from eval_compare.core.model.grid import CANDIDATE, Grid
from eval_compare.core.model.result import TestPart
from eval_compare.core.model.text import as_text

COLUMNS: dict[TestPart, str] = {"input": "inputs", "expected": "expected", "grader": "graders"}

_FEWEST_SHARED = 3


class Edit(NamedTuple):
    """What was taken out of one part of a test, and what was put in."""

    part: TestPart
    removed: str
    added: str


class Edits(NamedTuple):
    by_case: dict[int, list[Edit]]
    shared: dict[Edit, list[int]]
    """The edits that many cases have in common, such as a new judge."""


def find_edits(cases: Cases, candidate: Rows, baseline: Rows, grids: Sequence[Grid]) -> Edits:
    edits = Edits({}, {})
    # Two formats write one test in different words.
    if _formats(candidate) != _formats(baseline):
        return edits
    ran_through = _ran_through(candidate, grids)
    cases_by_edit: dict[Edit, list[int]] = {}
    for part in COLUMNS:
        for case, edit in _edits_of(part, text_of(part, cases), candidate, baseline, ran_through):
            edits.by_case.setdefault(case, []).append(edit)
            cases_by_edit.setdefault(edit, []).append(case)
    for edit, members in sorted(cases_by_edit.items()):
        if len(set(pick(cases.keys, members))) >= _FEWEST_SHARED:
            edits.shared[edit] = members
    return edits


def text_of(part: TestPart, cases: Cases) -> Callable[[object], str]:
    """Returns how to read a part of a test, so that spacing and key order make no difference."""
    read = cases.input_text if part == "input" else as_text
    return lambda value: " ".join(read(value).split())


def _edits_of(
    part: TestPart,
    text: Callable[[object], str],
    candidate: Rows,
    baseline: Rows,
    ran_through: Bools,
) -> Iterator[tuple[int, Edit]]:
    ours, theirs = candidate.column(COLUMNS[part]), baseline.column(COLUMNS[part])
    if theirs.count(None) == len(theirs):
        return
    matched = np.flatnonzero(candidate.has & baseline.has)
    before = pick(theirs, baseline.first_rows(matched))
    after = pick(ours, candidate.first_rows(matched))
    for index in differing(before, after):
        case = int(matched[index])
        is_deleted = part != "input" and ran_through[case]
        if before[index] is None or (after[index] is None and not is_deleted):
            continue
        # A case's trials may differ in their tests, and come in any order.
        tests_before = {text(theirs[row]) for row in baseline.rows_of(case)}
        tests_after = {text(ours[row]) for row in candidate.rows_of(case)}
        was, now = text(before[index]), text(after[index])
        if was != now and tests_before != tests_after:
            yield case, _edit(part, was, now)


def _ran_through(candidate: Rows, grids: Sequence[Grid]) -> Bools:
    """Returns the cases whose test ran to its end.

    A test that fails or errors may stop early, and then records less of itself.
    """
    has_result, fails = np.zeros((2, len(candidate.trials)), bool)
    for grid in grids:
        has_result[grid.cases] |= grid.has_value(CANDIDATE)
        if grid.is_pass_flag:
            fails[grid.cases] = grid.values[:, CANDIDATE] < 1
    ran_through: Bools = has_result & ~fails & (candidate.count(candidate.errored()) == 0)
    return ran_through


def _formats(rows: Rows) -> set[str]:
    return {table.format for table in rows.run.tables}


def _edit(part: TestPart, was: str, now: str) -> Edit:
    start = len(shared_start([was, now]))
    was, now = was[start:], now[start:]
    end = len(shared_start([was[::-1], now[::-1]]))
    return Edit(part, was[: len(was) - end], now[: len(now) - end])
