"""The candidate against the baseline alone: what changed, and what cannot be compared."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from operator import sub
from typing import NamedTuple, cast

from eval_compare.core.matching.by_case import ABSENT
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.model.columns import (
    Values,
    all_scored,
    as_range,
    differing,
    is_scored,
    mean,
    pick,
    unscored_rows,
)
from eval_compare.core.model.result import Change
from eval_compare.core.model.runs import PASSED, TOLERANCE, Column
from eval_compare.core.model.sparse import filled_rows, narrowed
from eval_compare.core.statistics.differences import Estimate, estimate


class Moves(NamedTuple):
    """Both means, and the mean of the differences."""

    baseline: float
    candidate: float
    difference: Estimate
    cases_moved: int


class Paired(NamedTuple):
    """One model and metric, over the cases that are scored on it on both sides."""

    rows: Sequence[int]
    baseline: list[float]
    candidate: list[float]

    def moves(self) -> Moves:
        moves = list(filter(None, map(sub, self.candidate, self.baseline)))
        found = estimate(moves, len(self.rows))
        return Moves(mean(self.baseline), mean(self.candidate), found, len(moves))

    def without(self, rows: set[int]) -> "Paired":
        if not rows or rows.isdisjoint(self.rows):
            return self
        kept = [row not in rows for row in self.rows]
        return Paired(
            list(compress(self.rows, kept)),
            list(compress(self.baseline, kept)),
            list(compress(self.candidate, kept)),
        )


class Pairs:
    def __init__(self, runs: MatchedRuns) -> None:
        self._runs = runs
        candidate, baseline = runs.candidate, runs.baseline
        shared = candidate.outcomes.keys() & baseline.by_case.outcomes.keys()
        self.metrics = in_reading_order(shared - runs.metrics.disputed)
        self.rows: dict[str, Sequence[int]] = {}
        """By model, the cases that both sides have."""
        self.added: list[int] = []
        self.changes: dict[int, list[Change]] = {}
        self.lost: set[int] = set()
        """The cases where the baseline has a value and the candidate does not."""
        self.unscored: set[int] = set()
        self.values: dict[str, dict[str, Paired]] = {}
        """By model, then metric."""
        for model, cases in candidate.cases.items():
            rows = as_range(list(cases.values()))
            if not baseline.same_order and ABSENT in pick(baseline.rows, rows):
                self.added.extend(row for row in rows if baseline.rows[row] == ABSENT)
                rows = [row for row in rows if baseline.rows[row] != ABSENT]
            if rows:
                self.rows[model] = rows
                self.values[model] = self._compare(rows)
        self.totals = set(candidate.total_rows)
        """The cases that either side has only as a total."""
        if theirs_totals := baseline.by_case.total_rows:
            self.totals.update(row for row in candidate.rows if baseline.rows[row] in theirs_totals)

    @cached_property
    def moves(self) -> dict[tuple[str, str], Moves]:
        """By model and metric."""
        moves = {}
        for model, values in self.values.items():
            for metric, paired in values.items():
                moves[model, metric] = paired.moves()
        return moves

    @property
    def matched(self) -> int:
        return sum(map(len, self.rows.values()))

    def _compare(self, rows: Sequence[int]) -> dict[str, Paired]:
        values = {}
        gaps: set[int] = set()
        for metric in self.metrics:
            paired = self._compare_metric(metric, rows, gaps)
            if paired.rows:
                values[metric] = paired
        unscored = {row for row in gaps if not _decided(self.changes.get(row, ()))}
        if not any(len(paired.rows) == len(rows) for paired in values.values()):
            unscored |= set(rows).difference(*(paired.rows for paired in values.values()))
        for row in unscored:
            self.changes.pop(row, None)
        self.unscored |= unscored
        values = {metric: paired.without(unscored) for metric, paired in values.items()}
        return {metric: paired for metric, paired in values.items() if paired.rows}

    def _compare_metric(self, metric: str, rows: Sequence[int], gaps: set[int]) -> Paired:
        """Record this metric's changes. `gaps` gets the cases that have it on one side only."""
        baseline, sign = self._runs.baseline, self._runs.metrics.sign(metric)
        theirs, ours = baseline.by_case.outcomes[metric], self._runs.candidate.outcomes[metric]
        rows = baseline.narrowed(rows, theirs, ours)
        before, after = baseline.pick(theirs, rows), pick(ours, rows)
        for index in list(differing(before, after)):
            was, now, row = before[index], after[index], rows[index]
            # An errored value makes the difference NaN, which is not above the tolerance.
            if was is not None and now is not None and abs(now - was) > TOLERANCE:
                change = Change(metric, was, now, sign * (now - was))
                self.changes.setdefault(row, []).append(change)
            elif is_scored(was) and is_scored(now):
                after[index] = was
            else:
                gaps.add(row)
                if is_scored(was):
                    self.lost.add(row)
                before[index] = after[index] = None
        return present(rows, before, after)


def present(rows: Sequence[int], before: Values, after: Values) -> Paired:
    """The pairs that have a value. The two columns are None at the same positions."""
    if all_scored(after):
        return Paired(rows, cast("list[float]", before), cast("list[float]", after))
    kept = list(filled_rows(after))
    return Paired(
        pick(rows, kept),
        cast("list[float]", pick(before, kept)),
        cast("list[float]", pick(after, kept)),
    )


def paired_column(
    runs: MatchedRuns, rows: Sequence[int], baseline: Column | None, candidate: Column
) -> Paired:
    """Of a column that is no outcome, such as the cost."""
    rows = narrowed(rows, candidate)
    before, after = runs.baseline.pick(baseline, rows), pick(candidate, rows)
    for index in {*unscored_rows(before), *unscored_rows(after)}:
        before[index] = after[index] = None
    return present(rows, before, after)


def _decided(changes: Sequence[Change]) -> bool:
    """A change in passing, or any loss, stands even though another metric is missing."""
    return any(change.metric == PASSED or change.gain < 0 for change in changes)
