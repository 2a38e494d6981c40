"""Fields whose meaning is not known. Where one moved, the user is asked, and nothing is guessed."""

import re
from collections.abc import Collection
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.names import glob_matches
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import Bools, row_means
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.reasons import Reason, doubt
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.statistics.differences import BEYOND_NOISE, estimate, standard_errors
from eval_compare.core.verdict.changes import Changes, Pairs, pairs_of

_ROUNDING = 1e-6
"""Of a case's own value, so that one huge value hides no other case's move."""
_LARGE_MOVE = 0.1
"""Of a total's value. From here on the user is asked, and below it a review is enough."""
_SMALLEST_FAMILY = 4


class Move(NamedTuple):
    field: str
    baseline: float
    candidate: float


def require_an_outcome(suite: Suite) -> None:
    """Refuses a run with nothing to judge.

    A file's own totals stand in for rows that have no outcome.
    """
    tables = suite.candidate.run.tables
    with_outcomes = {table.file for table in tables if table.outcomes}
    for table in tables:
        if table.unknown and table.file not in with_outcomes:
            fields = list(_families(suite, table.unknown))
            raise refusals.no_known_outcome(table.file, fields, suite.policy.path)


def unknown_field_reasons(suite: Suite, changes: Changes) -> list[Reason]:
    to_ask: dict[str, Move] = {}
    to_review: dict[str, Move] = {}
    grids = [_false_where_absent(suite, grid) for grid in suite.unknown]
    is_compared = changes.is_compared | (changes.is_matched & _has_no_outcome(suite))
    for pairs in sorted(pairs_of(grids, is_compared), key=lambda each: each.grid.metric):
        field, is_total = pairs.grid.metric, suite.is_total[pairs.cases]
        totals, cases = pairs.only(is_total), pairs.only(~is_total)
        is_large = abs(totals.gains) > _LARGE_MOVE * abs(totals.values(BASELINE)) - TOLERANCE
        is_large &= totals.gains != 0
        if is_large.any():
            to_ask.setdefault(field, _largest_move(totals.only(is_large)))
        elif totals.gains.any() and not _as_in_history(totals):
            to_review.setdefault(field, _largest_move(totals))
        elif len(cases.rows) and _shifted(cases) and not _as_in_history(cases):
            moves = to_ask if _may_be_gated(suite, field) else to_review
            moves.setdefault(field, _move(cases))
    moved = _by_family(suite, to_review | to_ask)
    if to_ask:
        raise refusals.unknown_fields_moved(moved, _falls(suite, changes), suite.policy.path)
    return [doubt("unknown-field-moved", subject=(move.field,), **move._asdict()) for move in moved]


def _has_no_outcome(suite: Suite) -> Bools:
    """Returns by case whether it has neither a result nor an error on either side."""
    has_outcome = suite.has_result() | suite.has_error()
    return ~(has_outcome[:, CANDIDATE] | has_outcome[:, BASELINE])


def _may_be_gated(suite: Suite, field: str) -> bool:
    """Returns whether the user may count on a gate for this field, which must not go off in
    silence.
    """
    policy = suite.policy
    limits = {policy.max_regression, policy.max_case_regression, policy.fail_under} - {None}
    is_like_a_score = any(field in table.possible_scores for table in suite.candidate.run.tables)
    return field in suite.metrics.undirected or (bool(limits) and is_like_a_score)


def _falls(suite: Suite, changes: Changes) -> list[Move]:
    """Returns the known measures that got worse, which an error would otherwise hide."""
    falls: dict[str, Move] = {}
    for pairs in changes.pairs:
        fallen_totals = pairs.only(suite.is_total[pairs.cases] & (pairs.gains < 0))
        if len(fallen_totals.rows):
            falls.setdefault(pairs.grid.metric, _largest_move(fallen_totals))
        elif pairs.gains.sum() < 0 and _shifted(pairs):
            falls.setdefault(pairs.grid.metric, _move(pairs))
    return list(falls.values())


def _by_family(suite: Suite, moves: dict[str, Move]) -> list[Move]:
    joined = []
    for name, fields in _families(suite, moves).items():
        baseline = fmean(moves[field].baseline for field in fields)
        candidate = fmean(moves[field].candidate for field in fields)
        joined.append(Move(name, baseline, candidate))
    return joined


def _families(suite: Suite, fields: Collection[str]) -> dict[str, list[str]]:
    """Groups the fields under a glob where many differ in one part, as in "ranks.*".

    A glob that also matches a known measure is not used, since it could turn that measure round.
    """
    members: dict[str, list[str]] = {}
    for field in fields:
        for glob in _globs_for(field):
            members.setdefault(glob, []).append(field)
    known = suite.candidate.run.metrics
    families: dict[str, list[str]] = {}
    left = set(fields)
    for glob in sorted(members, key=lambda glob: (-len(members[glob]), -len(glob))):
        family = [field for field in members[glob] if field in left]
        if len(family) >= _SMALLEST_FAMILY and not any(glob_matches(glob, one) for one in known):
            families[glob] = family
            left.difference_update(family)
    return families | {field: [field] for field in fields if field in left}


def _globs_for(field: str) -> set[str]:
    """Returns the field's name with a star for one of its steps, or for one of its numbers."""
    parts = [*re.finditer(r"[^.]+", field), *re.finditer(r"\d+", field)]
    return {f"{field[: part.start()]}*{field[part.end() :]}" for part in parts} - {"*"}


def _false_where_absent(suite: Suite, grid: Grid) -> Grid:
    """Returns the grid with its gaps as false.

    A flag such as "leaked" is often written only where it is true.
    """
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


def _largest_move(totals: Pairs) -> Move:
    return _move(Pairs(totals.grid, totals.rows[[abs(totals.gains).argmax()]]))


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
    """Returns whether the base runs' means reach the candidate's now and then, in no order."""
    means = row_means(pairs.grid.values[pairs.rows].T)
    now, base = means[CANDIDATE], means[BASELINE:]
    reached = (base[np.isfinite(base)] - now) * (now - base[0]) >= 0
    return bool(np.count_nonzero(reached[1:] != reached[:-1]) > 2)
