"""Fields whose meaning is not known. Where one moved, the user is asked, and nothing is guessed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import row_means
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.reasons import Reason, UnknownFieldMoved
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.statistics.differences import BEYOND_NOISE, estimate, standard_errors
from eval_compare.core.verdict.changes import Changes, Pairs, pairs_of

_ROUNDING = 1e-6
"""Of a case's own value, so that one huge value hides no other case's move."""


class Move(NamedTuple):
    field: str
    baseline: float
    candidate: float


def require_an_outcome(suite: Suite) -> None:
    for table in suite.candidate.run.tables:
        if table.unknown and not table.outcomes:
            raise refusals.no_known_outcome(table.file, list(table.unknown), suite.policy.path)


def unknown_field_reasons(suite: Suite, changes: Changes) -> list[Reason]:
    to_ask: dict[str, Move] = {}
    to_review: dict[str, Move] = {}
    grids = [_false_where_absent(suite, grid) for grid in suite.unknown]
    for pairs in sorted(pairs_of(grids, changes.is_compared), key=lambda each: each.grid.metric):
        field, is_total = pairs.grid.metric, suite.is_total[pairs.cases]
        totals, cases = pairs.only(is_total), pairs.only(~is_total)
        if totals.gains.any():
            largest = totals.only(abs(totals.gains) == abs(totals.gains).max())
            to_ask.setdefault(field, _move(Pairs(pairs.grid, largest.rows[:1])))
        elif len(cases.rows) and _shifted(cases) and not _as_in_history(cases):
            moves = to_ask if field in suite.metrics.undirected else to_review
            moves.setdefault(field, _move(cases))
    if to_ask:
        raise refusals.unknown_fields_moved(list((to_review | to_ask).values()), suite.policy.path)
    return [UnknownFieldMoved(**move._asdict()) for move in to_review.values()]


def _false_where_absent(suite: Suite, grid: Grid) -> Grid:
    """A flag such as "leaked" is often written only where it is true."""
    sides = grid.values[:, : BASELINE + 1]
    if grid.errored[:, : BASELINE + 1].any() or not np.isin(np.nan_to_num(sides), (0, 1)).all():
        return grid
    of_model = suite.cases.of_model(grid.model)
    values = np.full((of_model.stop - of_model.start, grid.values.shape[1]), np.nan)
    values[grid.cases - of_model.start] = grid.values
    values[:, : BASELINE + 1] = np.nan_to_num(values[:, : BASELINE + 1])
    return replace(grid, cases=np.arange(of_model.start, of_model.stop), values=values)


def _move(pairs: Pairs) -> Move:
    means = (float(pairs.values(run).mean()) for run in (BASELINE, CANDIDATE))
    return Move(pairs.grid.metric, *means)


def _shifted(pairs: Pairs) -> bool:
    is_rounding = np.isclose(pairs.values(BASELINE), pairs.values(CANDIDATE), _ROUNDING, TOLERANCE)
    moves = np.where(is_rounding, 0.0, pairs.gains)
    moved, surplus = np.count_nonzero(moves), abs(np.sign(moves).sum())
    # In a small suite no test is sure, so it is enough that half the cases moved, all one way.
    if moved and surplus == moved and 2 * moved >= len(moves):
        return True
    by_count = bool(surplus > BEYOND_NOISE * moved**0.5)
    return by_count or abs(standard_errors(estimate(moves))) >= BEYOND_NOISE


def _as_in_history(pairs: Pairs) -> bool:
    """Whether the base runs' means reach the candidate's now and then, in no lasting order."""
    means = row_means(pairs.grid.values[pairs.rows].T)
    now, base = means[CANDIDATE], means[BASELINE:]
    reached = (base[np.isfinite(base)] - now) * (now - base[0]) >= 0
    return bool(np.count_nonzero(reached[1:] != reached[:-1]) > 2)
