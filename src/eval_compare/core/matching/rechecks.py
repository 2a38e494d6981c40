"""Which of the candidate's cases each row of a recheck is a further result of.

A filtered run numbers its cases afresh, so nothing here goes by position.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.edits import COLUMNS, text_of
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.model.columns import is_errored, is_scored
from eval_compare.core.model.runs import Column, Evidence, Run, Table
from eval_compare.core.model.sparse import copied, numbered

Unused = Literal["errored", "cached", "another-test"]
_Values = dict[str, float | None]


class RecheckRow(NamedTuple):
    """One row of a recheck."""

    table: Table
    row: int
    values: dict[str, float]


class Recheck(NamedTuple):
    run: Run
    results: dict[int, list[RecheckRow]]
    """By the candidate's row. Several results of one case are its trials."""
    unusable: set[int]
    """The candidate's rows of the cases that were run, and errored or were cached."""
    unused: Counter[Unused]


class RecheckMatcher:
    def __init__(self, runs: MatchedRuns) -> None:
        self._runs = runs
        self._texts = {column: text_of(part, runs) for part, column in COLUMNS.items()}

    def match(self, run: Run) -> Recheck:
        recheck = Recheck(run, {}, set(), Counter())
        for table in self._runs.metrics.applied_to(run).tables:
            for row, values in enumerate(_values_by_row(table)):
                self._add(recheck, table, row, values)
        recheck.unusable.difference_update(recheck.results)
        return recheck

    def _add(self, recheck: Recheck, table: Table, row: int, values: _Values) -> None:
        case = self._case_of(table, row)
        scores = {name: value for name, value in values.items() if is_scored(value)}
        if case is None:
            recheck.unused["another-test"] += 1
        elif table.cached and table.cached[row]:
            recheck.unused["cached"] += 1
            recheck.unusable.add(case)
        elif not scores:
            recheck.unused["errored"] += any(map(is_errored, values.values()))
            recheck.unusable.add(case)
        else:
            recheck.results.setdefault(case, []).append(RecheckRow(table, row, scores))

    def _case_of(self, table: Table, row: int) -> int | None:
        name = table.ids[row]
        cases = []
        if name is not None:
            cases = self._same_test(table, row, self._by_id.get(name, []))
        # An id that is a number, or was made up for this run, means nothing without the input.
        is_lasting = name and name in self._by_id and not name[-1].isdigit()
        if not cases and not is_lasting and table.inputs and table.inputs[row] is not None:
            given = self._texts["inputs"](table.inputs[row])
            cases = self._same_test(table, row, self._by_input.get(given, []))
        return cases[0] if len(cases) == 1 else None

    def _same_test(self, table: Table, row: int, cases: list[int]) -> list[int]:
        return [case for case in cases if self._is_same_test(table, row, case)]

    def _is_same_test(self, table: Table, row: int, case: int) -> bool:
        ours, our_row = self._runs.candidate.locate(case)
        if table.task and ours.task and table.task != ours.task:
            return False
        if table.id_kind == "positions" and not table.inputs and table.ids != ours.ids:
            return False
        for name in ("models", "variants"):
            theirs, mine = _cell(table, name, row), _cell(ours, name, our_row)
            if theirs and theirs != mine:
                return False
        for name, text in self._texts.items():
            theirs, mine = _cell(table, name, row), _cell(ours, name, our_row)
            if None not in (theirs, mine) and theirs != mine and text(theirs) != text(mine):
                return False
        return True

    @cached_property
    def _by_id(self) -> dict[Hashable, list[int]]:
        candidate = self._runs.candidate
        ids = candidate.column("ids") or ()
        return _grouped((ids[row], row) for row in candidate.rows)

    @cached_property
    def _by_input(self) -> dict[Hashable, list[int]]:
        candidate, text = self._runs.candidate, self._texts["inputs"]
        inputs = candidate.column("inputs")
        return _grouped((text(inputs[row]), row) for row in candidate.rows) if inputs else {}


def _values_by_row(table: Table) -> list[_Values]:
    rows: list[_Values] = [{} for _ in table.ids]
    for metric, column in table.outcomes.items():
        for row, value in numbered(column):
            rows[row][metric] = value
    return rows


def _cell(table: Table, name: str, row: int) -> object:
    column = getattr(table, name)
    return column[row] if column else None


def _grouped(rows: Iterator[tuple[Hashable, int]]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for mark, row in rows:
        groups.setdefault(mark, []).append(row)
    return groups


def mend_errors(runs: MatchedRuns, recheck: Recheck) -> tuple[RunByCase, Recheck]:
    """Put a recheck's results in place of the candidate's errors, and take them out of it.

    A case that errored has had no look yet, so its first real result is its first look.
    """
    candidate = runs.candidate

    def worst_first(result: RecheckRow) -> list[float]:
        metrics = in_reading_order(result.values)
        return [runs.metrics.sign(metric) * result.values[metric] for metric in metrics]

    mends: dict[int, dict[int, RecheckRow]] = {}
    results = dict(recheck.results)
    for case, found in recheck.results.items():
        rows = [row for row in candidate.trial_rows(case) if row in candidate.errored_rows]
        # The worst results first, so that a failure is not among those left over.
        for row, result in zip(rows, sorted(found, key=worst_first), strict=False):
            table, table_row = candidate.locate(row)
            mends.setdefault(id(table), {})[table_row] = result
            results.pop(case, None)
    if not mends:
        return candidate, recheck
    tables = (_mended(table, mends.get(id(table), {})) for table in candidate.run.tables)
    return candidate.with_tables(tables), recheck._replace(results=results)


def _mended(table: Table, mends: dict[int, RecheckRow]) -> Table:
    if not mends:
        return table
    outcomes: dict[str, Column] = {}
    for metric, column in table.outcomes.items():
        values = copied(column)
        for row, result in mends.items():
            if is_errored(values[row]) and metric in result.values:
                values[row] = result.values[metric]
            elif is_errored(values[row]) and not _errored(result, metric):
                values[row] = None
        outcomes[metric] = values

    def evidence(row: int) -> Evidence:
        if row in mends:
            return mends[row].table.evidence(mends[row].row)
        return table.evidence(row)

    expected, graders = (_completed(table, name, mends) for name in ("expected", "graders"))
    return replace(table, outcomes=outcomes, evidence=evidence, expected=expected, graders=graders)


def _completed(table: Table, name: str, mends: dict[int, RecheckRow]) -> list[object] | None:
    """A row that errored may not record its whole test, which would look like a deleted one."""
    cells = list(getattr(table, name) or [None] * len(table.ids))
    for row, result in mends.items():
        if cells[row] is None:
            cells[row] = _cell(result.table, name, result.row)
    return cells if any(cell is not None for cell in cells) else None


def _errored(result: RecheckRow, metric: str) -> bool:
    column = result.table.outcomes.get(metric)
    return column is not None and is_errored(column[result.row])
