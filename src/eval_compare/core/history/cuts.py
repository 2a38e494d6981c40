"""The runs at which a series' level changes, and whether it changes at once or gradually."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eval_compare.core.history.breaks import Edge, find_edges
from eval_compare.core.history.noise import CLEAR, CLEAR_AMONG_MANY, Noise, noise_of
from eval_compare.core.history.runs import Runs, cut_at
from eval_compare.core.history.series import Series
from eval_compare.core.model.arrays import Bools
from eval_compare.core.statistics.levels import run_levels, stretches

_CHANCE = 0.01
"""How often an unchanged system may show a break of single cases, over all models and metrics."""
_WINDOW = 10
"""The most runs on each side that show a step."""
_NEARBY = 3
"""Runs by which a cut of the mean may be off."""
_FEWEST_RUNS = 3
_FEWEST_CASES = 2
_MOVED_BY_CHANCE = 0.002


class Cuts(NamedTuple):
    noise: Noise
    edges: list[Edge]
    jumps: set[int]
    """The runs at which the mean jumped, and no case's break has an edge."""
    gradual: set[int]
    odd: Runs
    """Single runs that were far off both neighbours. `series` is without them."""

    @property
    def series(self) -> Series:
        return self.noise.series

    @property
    def sudden(self) -> set[int]:
        return self.jumps | {edge.run for edge in self.edges}

    @property
    def pieces(self) -> list[Runs]:
        """Returns the runs in parts of one level each."""
        return cut_at(self.series.runs, self.sudden | self.gradual)


def find_cuts(all_series: Sequence[Series]) -> list[Cuts]:
    """Returns each series' cuts. One event often reaches several, so they are dated together."""
    alone = [_own_cuts(series, _CHANCE / len(all_series)) for series in all_series]
    strengths: Counter[int] = Counter()
    for cuts in alone:
        for run in cuts.sudden:
            strengths[run] += round(_suddenness(cuts.noise, run, cuts.sudden) ** 2)
    dated = [_redated(cuts, strengths) for cuts in alone]
    known: dict[int, set[int]] = {}
    for cuts in dated:
        for run in cuts.sudden:
            gap = cuts.noise.gap(*sides(cuts.series, run, cuts.sudden), cuts.series.all_rows)
            known.setdefault(run, set()).add(1 if gap.size > 0 else -1)
    return [_with_shared_jumps(cuts, known) for cuts in dated]


def sides(series: Series, run: int, cuts: Collection[int]) -> tuple[Runs, Runs]:
    """Returns the runs just before a run and those from it on, as far as the next cuts."""
    start = max((cut for cut in cuts if cut < run), default=0)
    stop = min((cut for cut in cuts if cut > run), default=series.values.shape[1])
    before = [each for each in series.runs if start <= each < run]
    after = [each for each in series.runs if run <= each < stop]
    return before[-_WINDOW:], after[:_WINDOW]


def _own_cuts(series: Series, chance: float) -> Cuts:
    odd = list(_odd_runs(series))
    series = series.without(odd)
    edges = find_edges(series, chance)
    of_cases = {edge.run for edge in edges}
    of_mean: set[int] = set()
    for part in cut_at(series.runs, of_cases):
        of_mean.update(piece[0] for piece in _level_pieces(series, part)[1:])
    noise = noise_of(series, cut_at(series.runs, of_cases | of_mean))

    if not series.grid.is_pass_flag:
        for piece in cut_at(series.runs, of_cases | of_mean):
            of_mean.update(_where_scores_moved(noise, piece))
    for run in sorted(of_mean):
        of_mean.remove(run)
        of_mean.add(_best_run_near(noise, run, of_cases | of_mean))
    jumps = set(of_mean)
    while jumps:
        suddenness, weakest = min((_suddenness(noise, run, jumps | of_cases), run) for run in jumps)
        if suddenness > CLEAR_AMONG_MANY:
            break
        jumps.remove(weakest)
    return Cuts(noise, edges, jumps, of_mean - jumps, odd)


def _redated(cuts: Cuts, strengths: Counter[int]) -> Cuts:
    """Moves each jump to a nearby run at which more happened, if that fits nearly as well."""
    for run in sorted(cuts.jumps):
        stronger = [other for other in strengths if strengths[other] > strengths[run]]
        best = _best_run_near(cuts.noise, run, cuts.sudden, stronger)
        cuts = cuts._replace(jumps=cuts.jumps - {run} | {best})
    return cuts


def _with_shared_jumps(cuts: Cuts, known: dict[int, set[int]]) -> Cuts:
    """Adds the runs at which another series has a step, if this one jumps the same way there."""
    shared = set()
    for run in known.keys() & set(cuts.series.runs) - cuts.sudden:
        before, after = sides(cuts.series, run, known)
        lasts = min(len(before), len(after)) > 1 or run == cuts.series.runs[-1]
        if before and lasts and cuts.noise.jumps(before, after, cuts.series.all_rows) in known[run]:
            shared.add(run)
    return cuts._replace(jumps=cuts.jumps | shared)


def _level_pieces(series: Series, runs: Runs) -> list[Runs]:
    """Cuts where the level changes, and each piece again, since a rough time hides others."""
    parts = stretches(run_levels(series.capped(runs)))
    if len(parts) == 1:
        return [runs]
    pieces = [runs[part.start : part.stop] for part in parts]
    return [finer for piece in pieces for finer in _level_pieces(series, piece)]


def _where_scores_moved(noise: Noise, runs: Runs) -> Iterator[int]:
    """Yields the run at which most cases clearly moved one way, if more did than by chance.

    They may be too few for the mean to show, and too noisy to have two levels that are apart.
    """
    counts = []
    for run in runs[_FEWEST_RUNS : 1 - _FEWEST_RUNS]:
        before, after = cut_at(runs, [run])
        errors = noise.case_errors(before[-_WINDOW:], after[:_WINDOW])
        moved = errors[abs(errors) > CLEAR_AMONG_MANY]
        counts.append((abs(np.sign(moved).sum()), abs(moved.sum()), run))
    if counts and max(counts)[0] >= _FEWEST_CASES + _MOVED_BY_CHANCE * len(noise.variances):
        yield max(counts)[-1]


def _odd_runs(series: Series) -> Iterator[int]:
    pieces = _level_pieces(series, series.runs)
    noise = noise_of(series, pieces)
    for before, piece, after in zip(pieces, pieces[1:], pieces[2:], strict=False):
        into = noise.gap(before[-_WINDOW:], piece, series.all_rows)
        out = noise.gap(piece, after[:_WINDOW], series.all_rows)
        is_clear = min(abs(into.errors), abs(out.errors)) > CLEAR
        # It comes back most of the way, or it is the first run of a step.
        comes_back = abs(into.size + out.size) < max(abs(into.size), abs(out.size)) / 2
        if len(piece) == 1 and is_clear and comes_back:
            yield piece[0]


def _best_run_near(
    noise: Noise, run: int, cuts: Collection[int], preferred: Collection[int] = ()
) -> int:
    before, after = sides(noise.series, run, cuts)
    rows = _telling_rows(noise, before, after)
    runs = [*before, *after]

    def fit(place: int) -> float:
        bonus = CLEAR**2 if runs[place] in preferred else 0.0
        return noise.gap(runs[:place], runs[place:], rows).errors ** 2 + bonus

    nearby = [place for place in range(1, len(runs)) if abs(place - len(before)) <= _NEARBY]
    return runs[max(nearby, key=fit)]


def _suddenness(noise: Noise, run: int, cuts: Collection[int]) -> float:
    """Returns the standard errors by which the level jumps at the run, beyond any slope."""
    before, after = sides(noise.series, run, cuts)
    rows = _telling_rows(noise, before, after)
    direction = np.sign(noise.gap(before, after, rows).size)
    return float(direction * noise.jump(before, after, rows).errors)


def _telling_rows(noise: Noise, before: Runs, after: Runs) -> Bools:
    """Returns the cases that clearly moved, if they show the change better than all cases do."""
    moved = abs(noise.case_errors(before, after)) > CLEAR_AMONG_MANY
    choices = noise.series.all_rows, moved
    return max(choices, key=lambda rows: abs(noise.gap(before, after, rows).errors))
