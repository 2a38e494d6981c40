"""One model's values of one metric, for every case and run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.series import signed
from eval_compare.core.model.columns import Values, mean, pick
from eval_compare.core.statistics.levels import Record, RunLevel, known, run_levels

_ROUNDING = 0.001
"""Of the metric's scale."""


class Series:
    """Values are signed so that higher is better. A case is known by its row in `records`.

    Runs that scored none of its cases are left out, so it counts its runs in `columns`.
    """

    def __init__(
        self, model: str, metric: str, sign: int, keys: list[str], columns: dict[int, Values]
    ) -> None:
        self.model = model
        self.metric = metric
        self.sign = sign
        self.runs = list(columns)
        """For each column, the run's place among all runs."""
        self.columns = range(len(columns))
        self.keys: list[str] = []
        self.records: list[Record] = []
        self.moved: dict[int, Record] = {}
        """By row, the records that hold more than one value."""
        largest = []
        for key, record in zip(keys, zip(*columns.values(), strict=True), strict=True):
            values = known(list(set(record)))
            if not values:
                continue
            if len(values) > 1:
                self.moved[len(self.records)] = record
            self.keys.append(key)
            self.records.append(record)
            largest.append(max(max(values), -min(values)))
        self.scale = max(largest)
        self.rounding = _ROUNDING * self.scale
        self.sizes = [len(column) - column.count(None) for column in columns.values()]
        """How many cases each run scored."""

    @cached_property
    def levels(self) -> list[RunLevel]:
        return run_levels(list(self.moved.values()), self.sizes)

    @cached_property
    def means(self) -> list[float]:
        """Each run's mean, as if it had the newest run's cases. So adding a case moves nothing."""
        newest = known([record[-1] for record in self.records])
        offset = mean(newest) - self.levels[-1].mean
        return [level.mean + offset for level in self.levels]

    def mean_over(self, columns: Sequence[int]) -> float:
        return mean(pick(self.means, columns))

    def values(self, row: int, columns: Sequence[int]) -> Sequence[float]:
        return known(pick(self.records[row], columns))

    def case_mean(self, row: int, columns: Sequence[int]) -> float:
        return mean(self.values(row, columns))


def all_series(matched: MatchedRuns, runs: Sequence[RunByCase | None]) -> Iterator[Series]:
    """Also of the cases and models that the newest run lacks. None is a run that is unusable."""
    usable = {place: run for place, run in enumerate(runs) if run is not None}
    metrics = in_reading_order({metric for run in usable.values() for metric in run.outcomes})
    for model in sorted({model for run in usable.values() for model in run.cases}):
        cases = {place: run.cases[model] for place, run in usable.items() if model in run.cases}
        keys = list(dict.fromkeys(chain.from_iterable(reversed(cases.values()))))
        rows = {place: list(map(by_key.get, keys)) for place, by_key in cases.items()}
        for metric in metrics:
            columns = {}
            for place in cases:
                column = _column(matched, usable[place], metric, rows[place])
                if column.count(None) < len(column):
                    columns[place] = column
            if columns:
                yield Series(model, metric, matched.metrics.sign(metric), keys, columns)


def _column(matched: MatchedRuns, run: RunByCase, metric: str, rows: list[int | None]) -> Values:
    outcomes = run.outcomes.get(metric)
    if outcomes is None or matched.metrics.runs_the_other_way(metric, run.run):
        return []
    values = [None if row is None else outcomes[row] for row in rows]
    return signed(values, matched.metrics.sign(metric))
