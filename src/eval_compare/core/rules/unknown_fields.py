"""Fields whose meaning is not known. Where one moved, the user is asked, and nothing is guessed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Paired, Pairs, paired_column
from eval_compare.core.model import refusals
from eval_compare.core.model.columns import mean, scored
from eval_compare.core.model.reasons import Reason, UnknownFieldMoved
from eval_compare.core.model.runs import TOLERANCE, Column, Run
from eval_compare.core.statistics.differences import BEYOND_NOISE, estimate, standard_errors
from eval_compare.settings import Policy

_ROUNDING = 1e-6
"""Of a case's own value, so that one huge value hides no other case's move."""


class Move(NamedTuple):
    field: str
    baseline: float
    candidate: float


def require_an_outcome(run: Run, policy: Policy) -> None:
    for table in run.tables:
        if table.unknown and not table.outcomes:
            raise refusals.no_known_outcome(table.file, list(table.unknown), policy.path)


def unknown_field_reasons(runs: MatchedRuns, pairs: Pairs, policy: Policy) -> list[Reason]:
    to_ask: dict[str, Move] = {}
    to_review: dict[str, Move] = {}
    for field, paired in _paired_fields(runs, pairs):
        totals = paired.without(set(paired.rows) - pairs.totals) if pairs.totals else None
        cases = paired.without(pairs.totals)
        if totals and totals.baseline != totals.candidate:
            to_ask.setdefault(field, _largest_move(field, totals))
        elif cases.rows and _shifted(cases) and not _as_in_history(runs, field, cases):
            moves = to_ask if field in runs.metrics.undirected else to_review
            moves.setdefault(field, Move(field, mean(cases.baseline), mean(cases.candidate)))
    if to_ask:
        raise refusals.unknown_fields_moved(list((to_review | to_ask).values()), policy.path)
    return [UnknownFieldMoved(**move._asdict()) for move in to_review.values()]


def _paired_fields(runs: MatchedRuns, pairs: Pairs) -> Iterator[tuple[str, Paired]]:
    before, after = runs.baseline.by_case, runs.candidate
    for field in sorted({*before.unknown, *after.unknown}):
        was, now = before.unknown.get(field), after.unknown.get(field)
        if _is_flag(was) and _is_flag(now):
            was, now = _false_where_absent(was, before), _false_where_absent(now, after)
        if now is not None:
            for rows in pairs.rows.values():
                yield field, paired_column(runs, rows, was, now).without(pairs.unscored)


def _is_flag(column: Column | None) -> bool:
    return set(column or ()) <= {0, 1, None}


def _false_where_absent(flags: Column | None, run: RunByCase) -> Column:
    """A flag such as "leaked" is often written only where it is true."""
    return [flag or 0.0 for flag in flags or [None] * len(run.keys)]


def _largest_move(field: str, totals: Paired) -> Move:
    values = zip(totals.baseline, totals.candidate, strict=True)
    return Move(field, *max(values, key=lambda pair: abs(pair[1] - pair[0])))


def _shifted(paired: Paired) -> bool:
    moves = []
    for was, now in zip(paired.baseline, paired.candidate, strict=True):
        if not math.isclose(was, now, rel_tol=_ROUNDING, abs_tol=TOLERANCE):
            moves.append(now - was)
    rises = sum(move > 0 for move in moves)
    surplus = abs(2 * rises - len(moves))
    # In a small suite no test is sure, so it is enough that half the cases moved, all one way.
    if moves and surplus == len(moves) and 2 * len(moves) >= len(paired.rows):
        return True
    by_count = surplus > BEYOND_NOISE * len(moves) ** 0.5
    return by_count or abs(standard_errors(estimate(moves, len(paired.rows)))) >= BEYOND_NOISE


def _as_in_history(runs: MatchedRuns, field: str, paired: Paired) -> bool:
    """Whether the base runs' means reach the candidate's now and then, in no lasting order."""
    now = mean(paired.candidate)
    move = now - mean(paired.baseline)
    reached = []
    for run in runs.base_runs:
        if values := scored(run.pick(run.by_case.unknown.get(field), paired.rows)):
            reached.append((mean(values) - now) * move >= 0)
    crossings = sum(map(bool.__ne__, reached, reached[1:]))
    return crossings > 2
