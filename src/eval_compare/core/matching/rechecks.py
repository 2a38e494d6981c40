"""Which case each row of a recheck is a further result of.

A filtered run numbers its cases afresh, so nothing here goes by position.
"""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.edits import COLUMNS, text_of
from eval_compare.core.matching.rows import Rows
from eval_compare.core.model.arrays import ABSENT, Bools, where
from eval_compare.core.model.columns import is_scored
from eval_compare.core.model.reasons import Reason, note
from eval_compare.core.model.runs import Run, Table
from eval_compare.core.model.sparse import numbered

_WHOLE = 0.9
"""The share of the cases that a recheck of them all must have results for, to count in means."""


class Recheck(NamedTuple):
    rows: Rows
    is_whole: bool
    is_copy: bool
    """Whether it has the very contents of the first run, so that nothing may have run again."""
    notes: list[Reason]


def match(runs: Iterable[Run], first: Rows, cases: Cases) -> list[Recheck]:
    """Returns each run's rows as further results of the cases of `first`."""
    finder = _CaseFinder(first, cases)
    return [_recheck(run, first, finder) for run in runs]


def _recheck(run: Run, first: Rows, finder: "_CaseFinder") -> Recheck:
    row_cases = [
        finder.case_of(table, row) for table in run.tables for row in range(len(table.ids))
    ]
    rows = Rows(run, np.array(row_cases, np.intp), len(first.trials))
    is_other, is_cached, has_result = rows.cases == ABSENT, rows.cached(), _scored_rows(run)
    unused: dict[str, Bools] = {
        "another-test": is_other,
        "cached": ~is_other & is_cached,
        "errored": ~is_other & ~is_cached & ~has_result & rows.errored(),
    }
    notes: list[Reason] = []
    for because, its_rows in unused.items():
        if its_rows.any():
            notes.append(
                note(
                    "recheck-results-unused",
                    run=run.name,
                    rows=int(its_rows.sum()),
                    because=because,
                )
            )

    is_copy = _have_the_same_contents(run, first.run)
    with_results = np.count_nonzero(rows.count(has_result & ~is_cached))
    is_whole = (rows.has == first.has).all() and with_results >= _WHOLE * first.has.sum()
    return Recheck(rows.without(is_cached), bool(is_whole), is_copy, notes)


def _scored_rows(run: Run) -> Bools:
    parts = [np.zeros(len(table.ids), bool) for table in run.tables]
    for table, part in zip(run.tables, parts, strict=True):
        for column in table.outcomes.values():
            part[[row for row, value in numbered(column) if is_scored(value)]] = True
    return np.concatenate(parts)


def _have_the_same_contents(first: Run, second: Run) -> bool:
    if [table.digest() for table in first.tables] != [table.digest() for table in second.tables]:
        return False
    for ours, theirs in zip(first.tables, second.tables, strict=True):
        if any(ours.evidence(row) != theirs.evidence(row) for row in range(len(ours.ids))):
            return False
    return True


class _CaseFinder:
    def __init__(self, first: Rows, cases: Cases) -> None:
        self._first = first
        self._texts = {column: text_of(part, cases) for part, column in COLUMNS.items()}

    def case_of(self, table: Table, row: int) -> int:
        """Returns the one case that has this row's very test, or ABSENT."""
        name = table.ids[row]
        same = []
        if name is not None:
            same = self._with_same_test(table, row, self._by_id.get(name, []))
        # An id that is a number, or was made up for this run, means nothing without the input.
        is_lasting = name and name in self._by_id and not name[-1].isdigit()
        if not same and not is_lasting and table.inputs and table.inputs[row] is not None:
            given = self._texts["inputs"](table.inputs[row])
            same = self._with_same_test(table, row, self._by_input.get(given, []))
        return int(self._first.cases[same[0]]) if len(same) == 1 else ABSENT

    def _with_same_test(self, table: Table, row: int, first_rows: list[int]) -> list[int]:
        return [first for first in first_rows if self._is_same_test(table, row, first)]

    def _is_same_test(self, table: Table, row: int, first_row: int) -> bool:
        ours, our_row = self._first.locate(first_row)
        if table.task and ours.task and table.task != ours.task:
            return False
        if table.id_kind == "positions" and not table.inputs and table.ids != ours.ids:
            return False
        for name in ("models", "variants"):
            theirs, mine = table.cell(name, row), ours.cell(name, our_row)
            if theirs and theirs != mine:
                return False
        for name, text in self._texts.items():
            theirs, mine = table.cell(name, row), ours.cell(name, our_row)
            if None not in (theirs, mine) and theirs != mine and text(theirs) != text(mine):
                return False
        return True

    @cached_property
    def _by_id(self) -> dict[Hashable, list[int]]:
        return self._first_rows_by(self._first.column("ids"))

    @cached_property
    def _by_input(self) -> dict[Hashable, list[int]]:
        return self._first_rows_by(map(self._texts["inputs"], self._first.column("inputs")))

    def _first_rows_by(self, marks: Iterable[Hashable]) -> dict[Hashable, list[int]]:
        by_row = list(marks)
        groups: dict[Hashable, list[int]] = {}
        for row in self._first.first_rows(where(self._first.has)):
            groups.setdefault(by_row[row], []).append(row)
        return groups
