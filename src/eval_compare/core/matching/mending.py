"""A case that errored has had no try yet, so its first real result takes the error's place."""

from typing import NamedTuple

from msgspec.structs import replace

from eval_compare.core.matching.metrics import Metrics, in_reading_order
from eval_compare.core.matching.rows import Rows
from eval_compare.core.model.arrays import where
from eval_compare.core.model.columns import is_errored, is_scored
from eval_compare.core.model.runs import Column, Evidence, Table
from eval_compare.core.model.sparse import copied


class _Result(NamedTuple):
    table: Table
    row: int


def mend_errors(candidate: Rows, recheck: Rows, metrics: Metrics) -> tuple[Rows, Rows]:
    """Returns the candidate with the recheck's results for its errors, and what is left of that."""

    def scores(result: _Result) -> list[float]:
        values = {
            name: result.table.outcome(name, result.row)
            for name in in_reading_order(result.table.outcomes)
        }
        return [metrics.sign(name) * value for name, value in values.items() if is_scored(value)]

    is_errored_row = candidate.errored()
    mends: dict[int, dict[int, _Result]] = {}
    used_rows = []
    for case in where(recheck.has & (candidate.count(is_errored_row) > 0)):
        errors = [row for row in candidate.rows_of(case) if is_errored_row[row]]
        results = [_Result(*recheck.locate(row)) for row in recheck.rows_of(case)]
        # The worst results first, so that a failure is not among those left over.
        results = sorted(filter(scores, results), key=scores)
        for row, result in zip(errors, results, strict=False):
            table, table_row = candidate.locate(row)
            mends.setdefault(id(table), {})[table_row] = result
        if results:
            used_rows += recheck.rows_of(case)
    if not mends:
        return candidate, recheck
    tables = tuple(_mended(table, mends.get(id(table), {})) for table in candidate.run.tables)
    return candidate.with_run(replace(candidate.run, tables=tables)), recheck.without(used_rows)


def _mended(table: Table, mends: dict[int, _Result]) -> Table:
    if not mends:
        return table
    outcomes: dict[str, Column] = {}
    for metric, column in table.outcomes.items():
        values = copied(column)
        for row, result in mends.items():
            if is_errored(values[row]):
                values[row] = result.table.outcome(metric, result.row)
        outcomes[metric] = values

    def evidence(row: int) -> Evidence:
        if row in mends:
            return mends[row].table.evidence(mends[row].row)
        return table.evidence(row)

    expected, graders = (_completed(table, name, mends) for name in ("expected", "graders"))
    return replace(table, outcomes=outcomes, evidence=evidence, expected=expected, graders=graders)


def _completed(table: Table, name: str, mends: dict[int, _Result]) -> list[object]:
    """Returns a column with its gaps filled from the recheck.

    A row that errored may not record its whole test, which would look like a deleted one.
    """
    cells = list(getattr(table, name) or [None] * len(table.ids))
    for row, result in mends.items():
        if cells[row] is None:
            cells[row] = result.table.cell(name, result.row)
    return cells
