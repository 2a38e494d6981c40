"""A series' steps: some cases, or the mean, changed at one run and stayed so."""

from collections.abc import Iterator
from typing import NamedTuple

from eval_compare.core.history.cuts import Cuts, sides
from eval_compare.core.history.noise import CLEAR_AMONG_MANY
from eval_compare.core.history.runs import Runs
from eval_compare.core.history.series import Series
from eval_compare.core.model.arrays import where

_SAME_PASS_RATE = 0.1


class Move(NamedTuple):
    row: int
    before: float
    after: float

    @property
    def size(self) -> float:
        return abs(self.after - self.before)


class Step(NamedTuple):
    series: Series
    before: Runs
    after: Runs
    """The runs that show the two levels."""
    is_down: bool
    moves: list[Move]
    """The cases that clearly moved that way, the furthest first."""
    is_broad: bool
    """Whether the other cases' mean moved too."""
    singly: list[Move]
    """The moves that stand by themselves, and are not just part of the mean's."""

    @property
    def run(self) -> int:
        return self.after[0]

    @property
    def has_cases_that_run(self) -> bool:
        rows = [move.row for move in self.moves] or self.series.all_rows
        return bool(self.series.still_runs[rows].any())


def steps_at(cuts: Cuts) -> Iterator[Step]:
    """Yields the steps, oldest first. At one run some cases may go down and others up."""
    for run in sorted(cuts.sudden):
        for direction in (-1, 1):
            if step := _step(cuts, run, direction):
                yield step


def _step(cuts: Cuts, run: int, direction: int) -> Step | None:
    series, noise = cuts.series, cuts.noise
    before, after = sides(series, run, cuts.sudden)
    edges = [edge for edge in cuts.edges if edge.run == run]
    broke = [Move(e.row, e.before, e.after) for e in edges if e.is_down == (direction < 0)]
    others = ~series.mask([edge.row for edge in edges])

    old, new = series.case_means(before), series.case_means(after)
    is_clear = others & (direction * noise.case_errors(before, after) > CLEAR_AMONG_MANY)
    moves = broke + [Move(row, float(old[row]), float(new[row])) for row in where(is_clear)]
    moves.sort(key=lambda move: (-move.size, move.row))

    is_broad = noise.jumps(before, after, others & ~is_clear) == direction
    if not edges and direction * noise.gap(before, after, others).size > 0:
        is_broad = is_broad or not moves
    elif not broke and not is_broad:
        return None
    if is_broad:
        return Step(series, before, after, direction < 0, moves, True, broke)
    if not broke and len(moves) == 1 and len(series.values) > 1:
        return None  # Whether one case changed is for its breaks to say.
    typical = moves[len(moves) // 2]
    moves = [move for move in moves if move in broke or _is_like(series, move, typical)]
    return Step(series, before, after, direction < 0, moves, False, moves)


def _is_like(series: Series, move: Move, typical: Move) -> bool:
    """Returns whether a case moved as the typical one of a step did, and so not just by chance."""
    if series.grid.is_pass_flag:
        return move.size >= typical.size or abs(move.after - typical.after) < _SAME_PASS_RATE
    return move.size >= typical.size / 2
