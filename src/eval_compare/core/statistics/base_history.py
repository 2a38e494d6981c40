"""One model and metric: what the base runs say. Every look at the candidate can share it."""

from collections.abc import Sequence

from eval_compare.core.model.columns import Values, all_scored, differing, pick
from eval_compare.core.statistics.levels import Record, known
from eval_compare.core.statistics.losses import Summary, summary_of
from eval_compare.core.statistics.usual import Tidying


class BaseHistory:
    def __init__(self, rows: Sequence[int], runs: Sequence[Values], *, is_score: bool) -> None:
        """`rows` ascend. Each of `runs` has a value for each of them."""
        self.rows = rows
        self.runs = runs
        self.is_score = is_score
        self._varying = set[int]().union(*(_differing(runs[0], run) for run in runs[1:]))
        columns = self._columns(sorted(self._varying))
        records = list(zip(*columns, strict=True))
        self.tidying = Tidying(records, list(map(_size, runs)), is_score=is_score)
        self._values = set(runs[0]).union(*columns)
        self._ascending = sorted(known(list(self._values)))
        self._summaries: dict[Record, Summary] = {}

    def _columns(self, places: Sequence[int]) -> list[Values]:
        return [pick(run, places) for run in self.runs]

    def runs_in_common(self, candidate: Values) -> int:
        """How many of the runs scored a case that the candidate scored."""
        return sum(_overlap(run, candidate) for run in self.runs)

    def distinct_values(self, candidate: Values) -> list[float]:
        """Of every run, in ascending order."""
        new = known(list(set(candidate) - self._values))
        return sorted([*self._ascending, *new])

    def moved(self, candidate: Values) -> dict[int, Summary]:
        """By row, the cases that the candidate scored and on which any two runs differ."""
        places = sorted(self._varying.union(_differing(self.runs[0], candidate)))
        records = zip(pick(candidate, places), *self._columns(places), strict=True)
        summaries = {}
        for row, record in zip(pick(self.rows, places), records, strict=True):
            if record[0] is not None:
                summaries[row] = self.summary(record)
        return summaries

    def summary(self, record: Record) -> Summary:
        """Of the candidate's value, and then the base values as they were read."""
        summary = self._summaries.get(record)
        if summary is None:
            summary = self._summaries[record] = summary_of(self.tidying.applied_to(record))
        return summary


def _size(run: Values) -> int:
    return len(run) if all_scored(run) else len(run) - run.count(None)


def _overlap(first: Values, second: Values) -> bool:
    return any(None not in pair for pair in zip(first, second, strict=True))


def _differing(first: Values, second: Values) -> list[int]:
    return [] if first == second else list(differing(first, second))
