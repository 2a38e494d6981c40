"""One run's rows, each with the case that it is a result of."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from eval_compare.core.matching.names import Naming
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import ABSENT, Bools, Ints, where
from eval_compare.core.model.columns import joined
from eval_compare.core.model.runs import Run, Table


class Rows:
    """Rows are numbered through all of a run's tables. Several rows of one case are its trials."""

    def __init__(self, run: Run, cases: Ints, suite_size: int) -> None:
        self.run = run
        self.cases = cases
        """By row. It is ABSENT for a row that does not count."""
        self._starts = [0, *accumulate(len(table.ids) for table in run.tables)]
        self.trials = self.count(cases != ABSENT, suite_size)
        """By case, how many rows it has."""
        self._by_case = np.argsort(cases, kind="stable")[len(cases) - self.trials.sum() :]
        self._ends = self.trials.cumsum()

    @property
    def has(self) -> Bools:
        """Returns by case whether the run has it."""
        return self.trials > 0

    def count(self, rows: Bools, suite_size: int | None = None) -> Ints:
        """Returns by case how many of these rows it has."""
        cases = self.cases[rows & (self.cases != ABSENT)]
        return np.bincount(cases, minlength=len(self.trials) if suite_size is None else suite_size)

    def rows_of(self, case: int) -> list[int]:
        end = self._ends[case]
        rows: list[int] = self._by_case[end - self.trials[case] : end].tolist()
        return rows

    def first_rows(self, cases: Sequence[int] | Ints) -> list[int]:
        """Returns each case's first row. The run must have these cases."""
        rows: list[int] = self._by_case[self._ends[cases] - self.trials[cases]].tolist()
        return rows

    def locate(self, row: int) -> tuple[Table, int]:
        index = bisect_right(self._starts, row) - 1
        return self.run.tables[index], row - self._starts[index]

    def table_of(self, case: int) -> Table:
        return self.locate(self.rows_of(case)[0])[0]

    def tables(self) -> Iterator[tuple[Table, Ints]]:
        """Yields each table with its rows' cases."""
        for table, start in zip(self.run.tables, self._starts, strict=False):
            yield table, self.cases[start : start + len(table.ids)]

    def column(self, name: str) -> Sequence[Any]:
        """Returns one of the tables' optional columns, such as "inputs", over all rows."""
        parts = [getattr(table, name) or [None] * len(table.ids) for table in self.run.tables]
        return joined(parts)

    def errored(self) -> Bools:
        """Returns by row whether it has an error on any metric."""
        errored = np.zeros(len(self.cases), bool)
        for table, start in zip(self.run.tables, self._starts, strict=False):
            errored[[start + row for row in table.errored_rows()]] = True
        return errored

    def cached(self) -> Bools:
        return np.array(self.column("cached"), bool)

    def with_run(self, run: Run) -> "Rows":
        """Returns other results for the very same rows."""
        return Rows(run, self.cases, len(self.trials))

    def without(self, rows: Bools | list[int]) -> "Rows":
        cases = self.cases.copy()
        cases[rows] = ABSENT
        return Rows(self.run, cases, len(self.trials))


def refuse_duplicates(
    rows: Rows, keys: Sequence[str], models: Sequence[str], naming: Naming, repeats: bool
) -> None:
    for case in where(rows.trials > 1):
        located = list(map(rows.locate, rows.rows_of(case)))
        if cause := _why_not_trials(located, repeats):
            second = located[-1] if cause == "two-files" else located[1]
            places = [table.place(row) for table, row in (located[0], second)]
            raise refusals.duplicate_case(naming.name(keys[case]), models[case], places, cause)


def _why_not_trials(rows: list[tuple[Table, int]], repeats: bool) -> refusals.Duplicate | None:
    table = rows[0][0]
    if rows[-1][0] is not table:
        return None if _number_their_trials(rows) else "two-files"
    if repeats or table.trials is True:
        return None
    if table.trials is False:
        return "not-numbered"
    return None if _number_their_trials(rows) else "same-trial"


def _number_their_trials(rows: list[tuple[Table, int]]) -> bool:
    numbers = set()
    for table, row in rows:
        if isinstance(table.trials, bool):
            return False
        numbers.add(table.trials[row])
    return len(numbers) == len(rows)
