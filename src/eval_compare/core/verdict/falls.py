"""The test across the board, for each score of the whole and of each group."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Floats, Ints, distinct, divided, places_of
from eval_compare.core.model.grid import CANDIDATE, Grid
from eval_compare.core.model.reasons import Group
from eval_compare.core.statistics import falls
from eval_compare.core.statistics.tail import normal_tail
from eval_compare.core.verdict.groups import Groups, breaks_needed, one_chance
from eval_compare.core.verdict.usual import Usuals

_LOW = 1.0
"""Standard errors below the usual level."""


class Fall(NamedTuple):
    group: Group | None
    metric: str
    errors: float
    """How many standard errors it is below the usual level, averaged over the whole runs."""
    is_lasting: bool
    """Whether most whole runs are low. One bad run among good ones may be an outage."""
    usual: float
    candidate: float


def find_falls(suite: Suite, usuals: Usuals, groups: Groups, grids: Sequence[Grid]) -> list[Fall]:
    """Returns the fall of every score that has enough cases to show one."""
    by_metric: dict[str, list[Grid]] = {}
    for grid in grids:
        # A pass flag is a score too where the user allows each case to lose some trials.
        if not grid.is_pass_flag or grid.limits.on_case:
            by_metric.setdefault(grid.metric, []).append(grid)
    keys = suite.cases.key_numbers()
    return [fall for its in by_metric.values() for fall in _falls(suite, usuals, groups, its, keys)]


def worst_fall(found: Sequence[Fall], *, only_lasting: bool) -> tuple[float, Fall]:
    """Returns the chance that any of these scores falls so far, and the one that gives it."""
    of_whole: dict[Fall, float] = {}
    of_groups: dict[Fall, float] = {}
    for fall in found:
        errors = fall.errors if fall.is_lasting or not only_lasting else 0.0
        chances = of_groups if fall.group else of_whole
        chances[fall] = normal_tail(errors)
    return one_chance(of_whole, of_groups)


def _falls(
    suite: Suite, usuals: Usuals, groups: Groups, grids: list[Grid], keys: Ints
) -> Iterator[Fall]:
    """Yields the falls of one metric, whose grids are given."""
    usual = np.concatenate([usuals[grid].mean for grid in grids])
    is_tested = np.isfinite(usual) & np.concatenate([grid.has_value(CANDIDATE) for grid in grids])
    cases = np.concatenate([grid.cases for grid in grids])[is_tested]
    fewest = max(2, breaks_needed(suite))
    if len(distinct(keys[cases])) < fewest:
        return
    usual, now = usual[is_tested], np.concatenate(list(map(suite.pooled, grids)))[is_tested]
    drops_by_run = []
    for run in suite.whole_runs:
        drops = [falls.drops(grid.values[:, run], usuals[grid]) for grid in grids]
        drops_by_run.append(np.vstack(drops)[is_tested])
    runs_at_level = min(usuals[grid].runs_at_level for grid in grids)

    for group, members in [(None, cases), *groups.items()]:
        rows = places_of(members, cases)
        its_keys, units = np.unique(keys[cases[rows]], return_inverse=True)
        if len(its_keys) < fewest or (group and len(rows) == len(cases)):
            continue
        by_run = [falls.fall(_by_unit(drops[rows], units), runs_at_level) for drops in drops_by_run]
        yield Fall(
            group=group,
            metric=grids[0].metric,
            errors=float(np.mean(by_run)),
            is_lasting=2 * sum(errors >= _LOW for errors in by_run) > len(by_run),
            usual=grids[0].sign * float(usual[rows].mean()),
            candidate=grids[0].sign * float(now[rows].mean()),
        )


def _by_unit(drops: Floats, units: Ints) -> Floats:
    """Returns each case's mean drop over the models, since one cause can lower it under all."""
    if units.max() + 1 == len(units):
        return drops
    sums, counts = np.zeros((2, units.max() + 1, drops.shape[1]))
    np.add.at(sums, units, np.nan_to_num(drops))
    np.add.at(counts, units, np.isfinite(drops))
    return divided(sums, counts)
