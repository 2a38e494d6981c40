"""A run with one value per case, model and metric: files pooled, and trials averaged."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, compress, count
from typing import Any

from msgspec.structs import replace

from eval_compare.core.matching.models import spellings
from eval_compare.core.matching.names import Naming
from eval_compare.core.model import refusals
from eval_compare.core.model.columns import (
    errored_rows,
    is_scored,
    joined,
    mean,
    pick,
    scored,
)
from eval_compare.core.model.runs import ERRORED, NO_LABELS, Column, Labels, Run, Table
from eval_compare.core.model.sparse import Sparse, copied, filled_rows, sliced, stacked
from eval_compare.settings import Policy, Severity

ABSENT = -1
"""The row of a case that a run does not have."""

_MANY_METRICS = 32

_Index = tuple[dict[str, dict[str, int]], dict[int, list[int]]]


class RunByCase:
    """Rows are numbered through all of the run's tables. A case is known by its first row."""

    def __init__(
        self,
        run: Run,
        keys: Sequence[str],
        models: Sequence[str],
        policy: Policy,
        like: "RunByCase | None" = None,
    ) -> None:
        """Where it has the same cases in the same order as `like`, the two share one index."""
        self.run = run
        self.keys = keys
        self.models = models
        self._policy = policy
        self._starts = [0, *accumulate(len(table.ids) for table in run.tables)]
        self.cases: dict[str, dict[str, int]]
        """Model, then key, to row."""
        self.trials: dict[int, list[int]]
        """The rows of each case that has several."""
        if like and keys == like.keys and models == like.models:
            self.cases, self.trials = like.cases, like.trials
        else:
            self.cases, self.trials = _index(keys, models, policy)
        self.trial_outcomes = self._pooled([table.outcomes for table in run.tables])
        self.outcomes = self._averaged(self.trial_outcomes)

    @cached_property
    def usage(self) -> dict[str, Column]:
        return self._averaged(self._pooled([table.usage for table in self.run.tables]))

    @cached_property
    def unknown(self) -> dict[str, Column]:
        return self._averaged(self._pooled([table.unknown for table in self.run.tables]))

    @cached_property
    def labels(self) -> Sequence[Labels]:
        """A case has the highest severity, and all the tags and flags, of its trials."""
        labels = joined([table.labels or [NO_LABELS] * len(table.ids) for table in self.run.tables])
        if not self.trials:
            return labels
        merged = list(labels)
        for first, rows in self.trials.items():
            merged[first] = _merged(set(pick(labels, rows)), self._policy.severity)
        return merged

    @cached_property
    def distinct_labels(self) -> set[Labels]:
        return set(self.labels)

    @cached_property
    def rows(self) -> list[int]:
        """Of every case."""
        return [row for rows in self.cases.values() for row in rows.values()]

    @cached_property
    def total_rows(self) -> set[int]:
        """Those that hold a total over cases, and not a case."""
        rows: set[int] = set()
        for table, start in zip(self.run.tables, self._starts, strict=False):
            if table.aggregate:
                rows.update(range(start, start + len(table.ids)))
        return rows

    @cached_property
    def errored_rows(self) -> set[int]:
        """Each trial that has an error on any metric."""
        return {row for column in self.trial_outcomes.values() for row in errored_rows(column)}

    @cached_property
    def cached_rows(self) -> set[int]:
        rows: set[int] = set()
        for table, start in zip(self.run.tables, self._starts, strict=False):
            rows.update(compress(count(start), table.cached or ()))
        return rows

    def with_tables(self, tables: Iterable[Table]) -> "RunByCase":
        """Other values for the very same rows."""
        run = replace(self.run, tables=tuple(tables))
        return RunByCase(run, self.keys, self.models, self._policy, like=self)

    def with_outcomes(self, columns: Mapping[str, Column]) -> "RunByCase":
        tables = []
        for table, start in zip(self.run.tables, self._starts, strict=False):
            stop = start + len(table.ids)
            outcomes = {metric: sliced(columns[metric], start, stop) for metric in table.outcomes}
            tables.append(replace(table, outcomes=outcomes))
        return self.with_tables(tables)

    def column(self, name: str) -> Sequence[Any] | None:
        """One of the tables' optional columns, such as "inputs", over all rows."""
        parts = [getattr(table, name) for table in self.run.tables]
        if not any(parts):
            return None
        sizes = (len(table.ids) for table in self.run.tables)
        return joined([part or [None] * size for part, size in zip(parts, sizes, strict=True)])

    def locate(self, row: int) -> tuple[Table, int]:
        index = bisect_right(self._starts, row) - 1
        return self.run.tables[index], row - self._starts[index]

    def row_of(self, model: str, key: str) -> int:
        """ABSENT where the run does not have the case."""
        return self.cases.get(model, {}).get(key, ABSENT)

    def trial_rows(self, row: int) -> list[int]:
        return self.trials.get(row) or [row]

    def values(self, row: int) -> dict[str, float]:
        """The metrics on which a case is scored."""
        values = {}
        for metric in self.metrics_of(row):
            if is_scored(value := self.outcomes[metric][row]):
                values[metric] = value
        return values

    def metrics_of(self, row: int) -> Iterable[str]:
        """At least the metrics that apply to a case."""
        if len(self.outcomes) < _MANY_METRICS:
            return self.outcomes
        return self._metrics_by_row.get(row, ())

    @cached_property
    def _metrics_by_row(self) -> dict[int, list[str]]:
        metrics: dict[int, list[str]] = {}
        for metric, column in self.outcomes.items():
            for row in filled_rows(column):
                metrics.setdefault(row, []).append(metric)
        return metrics

    def refuse_duplicates(self, naming: Naming, repeats: bool) -> None:
        for first, rows in self.trials.items():
            if cause := self._why_not_trials(rows, repeats):
                second = rows[-1] if cause == "two-files" else rows[1]
                places = [table.place(row) for table, row in map(self.locate, (first, second))]
                name = naming.name(self.keys[first])
                raise refusals.duplicate_case(name, self.models[first], places, cause)

    def _why_not_trials(self, rows: list[int], repeats: bool) -> refusals.Duplicate | None:
        table = self.locate(rows[0])[0]
        if self.locate(rows[-1])[0] is not table:
            return None if self._number_their_trials(rows) else "two-files"
        if repeats or table.trials is True:
            return None
        if table.trials is False:
            return "not-numbered"
        return None if self._number_their_trials(rows) else "same-trial"

    def _number_their_trials(self, rows: list[int]) -> bool:
        numbers = set()
        for table, row in map(self.locate, rows):
            if isinstance(table.trials, bool):
                return False
            numbers.add(table.trials[row])
        return len(numbers) == len(rows)

    def _pooled(self, tables: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
        if len(tables) == 1:
            return dict(sorted(tables[0].items()))
        parts: dict[str, dict[int, Column]] = {}
        for columns, start in zip(tables, self._starts, strict=False):
            for name, column in columns.items():
                parts.setdefault(name, {})[start] = column
        return {name: stacked(self._starts[-1], parts[name]) for name in sorted(parts)}

    def _averaged(self, columns: dict[str, Column]) -> dict[str, Column]:
        if not self.trials:
            return columns
        return {
            name: _averaged(column, self._trials_in(column)) for name, column in columns.items()
        }

    def _trials_in(self, column: Column) -> dict[int, list[int]]:
        """At least those of the cases that have a value."""
        if not isinstance(column, Sparse):
            return self.trials
        firsts = {self.row_of(self.models[row], self.keys[row]) for row in column.cells}
        return {first: self.trials[first] for first in firsts if first in self.trials}


def _index(keys: Sequence[str], models: Sequence[str], policy: Policy) -> _Index:
    cases, trials = _index_of_all(keys, models)
    if policy.model is not None:
        wanted = policy.pair_model.get(policy.model, policy.model)
        cases = {model: rows for model, rows in cases.items() if wanted in spellings(model)}
        trials = {first: rows for first, rows in trials.items() if models[first] in cases}
    return cases, trials


def _index_of_all(keys: Sequence[str], models: Sequence[str]) -> _Index:
    names = sorted(set(models))
    if len(names) == 1:
        rows = dict(zip(keys, count()))
        if len(rows) == len(keys):
            return {names[0]: rows}, {}
    cases: dict[str, dict[str, int]] = {model: {} for model in names}
    trials: dict[int, list[int]] = {}
    for row, (key, model) in enumerate(zip(keys, models, strict=True)):
        first = cases[model].setdefault(key, row)
        if first != row:
            trials.setdefault(first, [first]).append(row)
    return cases, trials


def _averaged(column: Column, trials: dict[int, list[int]]) -> Column:
    averaged = copied(column)
    for first, rows in trials.items():
        values = pick(column, rows)
        if numbers := scored(values):
            averaged[first] = mean(numbers)
        elif values.count(None) < len(values):
            averaged[first] = ERRORED
    return averaged


def _merged(found: set[Labels], scale: Severity) -> Labels:
    if len(found) == 1:
        return found.pop()

    def height(level: str) -> tuple[bool, int, str]:
        rank = scale.rank(level)
        return rank is None, rank or 0, level

    levels = [labels.severity for labels in found if labels.severity]
    return Labels(
        severity=max(levels, key=height, default=None),
        tags=tuple(sorted({tag for labels in found for tag in labels.tags})),
        flags=tuple(sorted({flag for labels in found for flag in labels.flags})),
    )
