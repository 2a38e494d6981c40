"""Each doubtful case over all of its looks: confirmed, cleared, or still in doubt."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from eval_compare.core.first_look import FirstLook
from eval_compare.core.result import Kind, Tally
from eval_compare.core.rules.signals import Signal, must_pass
from eval_compare.core.runs import PASSED
from eval_compare.core.second_look.seen import Seen, failed_first
from eval_compare.core.statistics import repeats
from eval_compare.core.statistics.losses import FAR
from eval_compare.core.statistics.repeats import Repeats

MOST_LOOKS = 5
"""Suspects are planned for the first run and four rechecks."""

_ALONE_SHARE = 0.2
_TOGETHER_SHARE = 0.8
"""Of alpha: for confirming one case by itself, and for confirming several together."""

_SERIOUS = (Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL)


class Doubtful(NamedTuple):
    signal: Signal
    tally: Tally
    repeats: Repeats | None
    """None where no number of failures could confirm it."""

    @property
    def mostly_fails(self) -> bool:
        return 2 * self.tally.failed > self.tally.looks

    @property
    def is_serious(self) -> bool:
        return self.signal.kind in _SERIOUS


class Tallies:
    def __init__(self, look: FirstLook, first: Seen, others: Sequence[Seen]) -> None:
        self._look = look
        self._first = first
        self._looks = [first, *others]
        self._alpha = look.policy.alpha
        self.cases: dict[int, Doubtful] = {}
        signals = failed_first(look)
        for row in signals.keys() | {row for seen in others for row in seen.failed}:
            if signal := signals.get(row) or self._later_signal(row):
                self.cases[row] = self._doubtful(row, signal)

    def _later_signal(self, row: int) -> Signal | None:
        """Of a case that passed the first look and failed another. It counts if it is steady."""
        histories = self._look.noise.histories_of(row)
        metric = PASSED if PASSED in histories else next(iter(histories), None)
        standing = histories[metric].standing(row) if metric else None
        if metric is None or standing is None:
            return None
        if metric == PASSED and not must_pass(standing.base):
            return None
        kind = Kind.BROKE
        if self._look.rater.of_case(row).serious:
            kind = Kind.SERIOUS_BROKE if metric == PASSED else Kind.SERIOUS_FELL
        return Signal(kind, metric, FAR, standing.usual, is_break=True)

    def _doubtful(self, row: int, signal: Signal) -> Doubtful:
        distinct = [seen for seen in self._looks if not seen.is_repeat]
        failed = sum(row in seen.failed for seen in distinct)
        looks = failed + sum(seen.passes(row) for seen in distinct)
        found = None
        if failed and self._can_be_confirmed(signal):
            found = Repeats(*self._base_failures(row, signal.metric), failed - 1, looks - 1)
        if signal.kind in _SERIOUS:
            # Identical results may be a break that came back.
            again = sum(row in seen.failed for seen in self._looks if seen.is_repeat)
            failed, looks = failed + again, looks + again
        return Doubtful(signal, Tally(failed, looks), found)

    def _can_be_confirmed(self, signal: Signal) -> bool:
        """What the baseline already fails has no depth, and so never blocks."""
        is_gated = signal.metric in self._look.noise.gated or signal.kind in _SERIOUS
        return is_gated and signal.depth >= FAR

    def _base_failures(self, row: int, metric: str) -> tuple[int, int]:
        history = self._look.noise.histories_of(row)[metric]
        standing = history.standing(row)
        base = standing.base if standing else []
        if metric == PASSED and base[0] == 1:
            return sum(value < 1 for value in base), len(base)
        return 0, len(base)

    @cached_property
    def _chance_failures(self) -> float:
        """How many cases are far below their usual result in a run where nothing changed."""
        base_runs = self._look.noise.breaks.total.far_by_run[1:]
        return (sum(base_runs) + 0.25) / len(base_runs)

    def is_beyond_chance(self, case: Repeats) -> bool:
        """Whether it is unlikely that any case of the suite, by chance, fails this often."""
        expected = self._chance_failures * repeats.chance_alone(case)
        if case.failed_again < case.other_looks:
            expected *= sum(seen.whole is not None and not seen.is_repeat for seen in self._looks)
        elif case.other_looks + 1 >= MOST_LOOKS:
            return expected <= self._alpha
        return case.failed_again > 0 and expected <= _ALONE_SHARE * self._alpha

    @cached_property
    def group(self) -> list[Repeats]:
        """The cases that failed the first look, and that can be confirmed."""
        cases = (case for row, case in self.cases.items() if row in self._first.failed)
        return [case.repeats for case in cases if case.repeats]

    @cached_property
    def together(self) -> float:
        """The chance of the first look's breaks, and of those cases' later failures."""
        again = repeats.chance_of(self.group)
        # However bad the first look was, it may have been an outage. It cannot confirm by itself.
        first = max(self._alpha, self._first.whole.breaks_chance if self._first.whole else 1.0)
        return repeats.both(first, again)

    def kind_of(self, row: int) -> Kind:
        case = self.cases[row]
        if case.tally.looks == 1:
            return case.signal.kind
        if self._is_confirmed(row, case):
            return Kind.CONFIRMED
        if case.mostly_fails and case.signal.kind is not Kind.BROKE:
            return case.signal.kind
        if case.tally.failed > 1 and (case.is_serious or case.signal.is_break):
            return Kind.FAILED_AGAIN
        return Kind.BROKE if case.mostly_fails else Kind.CLEARED

    def _is_confirmed(self, row: int, case: Doubtful) -> bool:
        if case.repeats is None or not case.repeats.failed_again:
            return False
        if (
            case.is_serious
            and case.mostly_fails
            and 2 * (case.repeats.failed_again + 1) > MOST_LOOKS
        ):
            return True
        is_in_group = row in self._first.failed and self.together <= _TOGETHER_SHARE * self._alpha
        return is_in_group or self.is_beyond_chance(case.repeats)

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        return {row: self.kind_of(row) for row in self.cases}

    @cached_property
    def cleared(self) -> set[int]:
        """The cases that no longer count towards the test for broken cases."""
        cleared = {row for row, case in self.cases.items() if not case.mostly_fails}
        for seen in self._looks[1:]:
            # From here on, whole runs are held against each other for the lesser drops.
            if seen.whole and not seen.is_repeat:
                lesser = self._look.noise.breaks.drops.keys() - self.cases.keys()
                cleared.update(filter(seen.passes, lesser))
        return cleared
