"""Results that are not there: errors, cases that were removed, and cached runs."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from eval_compare.core.history.runs import carried_forward
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, row_any, where
from eval_compare.core.model.runs import Run
from eval_compare.core.verdict.lost import lost_allowance

RUNS_UNTIL_GONE = 3
"""One run may lack a case only because its shard failed."""
_RUNS_THAT_LAST = 2


class Presence(NamedTuple):
    """By case and run, with the oldest run first."""

    has: Bools
    """Whether the run has the case, or would have had it if it had not stopped early."""
    is_cached: Bools
    errored: Bools
    """A cached result after an error counts as that error."""

    @property
    def still_runs(self) -> Bools:
        return row_any(self.has[:, -RUNS_UNTIL_GONE:])


class Outage(NamedTuple):
    """Runs in a row in which many of a model's cases had no result."""

    model: str
    runs: range
    cases: list[int]
    """Those with no result in the last of the runs."""
    size: int
    """How many cases that run should have had."""


class LastingErrors(NamedTuple):
    """A model's cases that still run, and have had errors in all of their last runs."""

    model: str
    cases: list[int]
    first_bad: int
    """That of most of them. It is 0 where they never had a result."""


def presence_in(suite: Suite, runs: Sequence[Run]) -> Presence:
    """Returns which cases each run has.

    `runs` are the suite's, oldest first, with their marks of cached rows.
    """
    by_run = suite.runs[::-1]
    has = np.column_stack([rows.has for rows in by_run])
    errored = suite.has_error()[:, ::-1].copy()
    is_cached = np.zeros_like(has)
    for place, (rows, run) in enumerate(zip(by_run, runs, strict=True)):
        if rows.run.tables:
            is_cached[:, place] = rows.count(rows.with_run(run).cached()) > 0
        if place and any(table.aborted or table.missing_rows for table in run.tables):
            errored[:, place] |= has[:, place - 1] & ~has[:, place]
            has[:, place] |= has[:, place - 1]
    is_news = errored | (has & ~is_cached)
    errored = has & (carried_forward(np.where(is_news, errored, np.nan)) == 1)
    return Presence(has, is_cached, errored)


def outages(suite: Suite, presence: Presence) -> Iterator[Outage]:
    has = presence.has
    # A case that comes back was not removed.
    is_due = np.logical_or.accumulate(has, axis=1)
    is_due &= np.logical_or.accumulate(has[:, ::-1], axis=1)[:, ::-1] & row_any(has.T)
    lacks = presence.errored | (is_due & ~has)
    for model in suite.cases.numbers:
        ours = suite.cases.of_model(model)
        lost, sizes = lacks[ours].sum(axis=0), is_due[ours].sum(axis=0)
        allowed = [lost_allowance(size, suite.policy) for size in sizes.tolist()]
        for is_outage, group in groupby(range(len(sizes)), key=(lost > allowed).__getitem__):
            runs = list(group)
            if is_outage:
                cases = [ours.start + row for row in where(lacks[ours, runs[-1]])]
                yield Outage(model, range(runs[0], runs[-1] + 1), cases, int(sizes[runs[-1]]))


def lasting_errors(
    suite: Suite, presence: Presence, model: str, *, had_results: bool
) -> LastingErrors | None:
    """Returns them if they are many, or one is serious.

    Cases that have no result in any run count only where they are known to have had results.
    """
    ours = suite.cases.of_model(model)
    is_good = presence.has & ~presence.errored
    since_good = presence.errored & ~np.logical_or.accumulate(is_good[:, ::-1], axis=1)[:, ::-1]
    lasts = presence.still_runs & (since_good.sum(axis=1) >= _RUNS_THAT_LAST)
    lasts &= had_results | row_any(is_good)
    cases = [ours.start + row for row in where(lasts[ours])]
    allowed = lost_allowance(int(presence.still_runs[ours].sum()), suite.policy)
    if len(cases) <= allowed and not suite.ratings.is_serious[cases].any():
        return None
    first_bad = int(np.bincount(since_good[cases].argmax(axis=1)).argmax())
    return LastingErrors(model, cases, first_bad)


def removals(presence: Presence) -> dict[int, list[int]]:
    """Returns the cases that the newest run lacks, by the first run without them."""
    has = presence.has
    found: dict[int, list[int]] = {}
    for case in where(row_any(has) & ~has[:, -1]):
        found.setdefault(where(has[case])[-1] + 1, []).append(case)
    return found
