"""Each doubtful case over all of its looks: confirmed, cleared, or still in doubt."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from eval_compare.core.first_look import FirstLook
from eval_compare.core.model.result import Kind, Tally
from eval_compare.core.model.runs import PASSED
from eval_compare.core.rules.signals import Signal, must_pass
from eval_compare.core.second_look.seen import Seen, without_low_scores_beside_failures
from eval_compare.core.statistics import repeats
from eval_compare.core.statistics.losses import FAR
from eval_compare.core.statistics.repeats import Repeats

MOST_LOOKS = 5
"""Suspects are planned for the first run and four rechecks."""

_ALONE_SHARE = 0.2
_TOGETHER_SHARE = 1.0
"""Of alpha: for confirming one case by itself, and for confirming several together."""

_ONLY_LOOK = Tally(failed=1, looks=1)
_SERIOUS = (Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL)


class Doubtful(NamedTuple):
    signal: Signal
    tally: Tally
    distinct: Tally
    """Without the attempts that may be one file judged again."""

    @property
    def mostly_fails(self) -> bool:
        return 2 * self.tally.failed > self.tally.looks

    @property
    def is_serious(self) -> bool:
        return self.signal.kind in _SERIOUS


class Tallies:
    def __init__(self, look: FirstLook, first: Seen, others: Sequence[Seen]) -> None:
        self._look = look
        first, *others = without_low_scores_beside_failures([first, *others])
        self._first = first
        self._looks = [first, *others]
        self._alpha = look.policy.alpha
        self.cases: dict[int, Doubtful] = {}
        self._distinct = [seen for seen in self._looks if not seen.is_repeat]
        self._repeated = [seen for seen in self._looks if seen.is_repeat]
        for row in first.failed:
            self.cases[row] = Doubtful(look.signals.by_row[row], _ONLY_LOOK, _ONLY_LOOK)
        for row in self._seen_again(others):
            signal = self.cases[row].signal if row in self.cases else self._later_signal(row)
            if signal:
                self.cases[row] = self._doubtful(row, signal)

    def _seen_again(self, others: Sequence[Seen]) -> set[int]:
        rows: set[int] = set()
        for seen in others:
            rows.update(seen.failed)
            rows.update(self.cases if seen.passed is None else self.cases.keys() & seen.passed)
        return rows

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
        failed = sum(row in seen.failed for seen in self._distinct)
        distinct = Tally(failed, failed + sum(seen.passes(row) for seen in self._distinct))
        again = 0
        if signal.kind in _SERIOUS:
            # Identical results may be a break that came back.
            again = sum(row in seen.failed for seen in self._repeated)
        return Doubtful(signal, Tally(failed + again, distinct.looks + again), distinct)

    def repeats_of(self, row: int) -> Repeats | None:
        """None where no number of failures could confirm the case.

        What the baseline already fails has no depth, and so never blocks.
        """
        signal, _, tally = self.cases[row]
        is_gated = signal.metric in self._look.noise.gated or signal.kind in _SERIOUS
        if not is_gated or signal.depth < FAR or not tally.failed:
            return None
        standing = self._look.noise.histories_of(row)[signal.metric].standing(row)
        base = standing.base if standing else []
        failures = 0
        if signal.metric == PASSED and base[0] == 1:
            failures = sum(value < 1 for value in base)
        return Repeats(failures, len(base), tally.failed - 1, tally.looks - 1)

    def _chance_failures(self, signal: Signal) -> float:
        """How many cases do as badly in a run where nothing changed."""
        losses = self._look.noise.breaks.total
        base_runs = losses.far_by_run[1:]
        # With one base run, a spread is a rough guess, and mere jitter often looks far.
        if signal.is_break and len(base_runs) == 1:
            base_runs = losses.broken_by_run[1:]
        return (sum(base_runs) + 0.25) / len(base_runs)

    def is_beyond_chance(self, signal: Signal, case: Repeats) -> bool:
        """Whether it is unlikely that any case of the suite, by chance, fails this often."""
        expected = self._chance_failures(signal) * repeats.chance_alone(case)
        if case.failed_again < case.other_looks:
            expected *= sum(seen.whole is not None and not seen.is_repeat for seen in self._looks)
        elif case.other_looks + 1 >= MOST_LOOKS:
            return expected <= self._alpha
        return case.failed_again > 0 and expected <= _ALONE_SHARE * self._alpha

    @cached_property
    def group(self) -> list[Repeats]:
        """The cases that failed the first look, had another, and can be confirmed."""
        rows = (row for row in self._first.failed if self.cases[row].distinct.looks > 1)
        return list(filter(None, map(self.repeats_of, rows)))

    @cached_property
    def together(self) -> float:
        """The chance of the first look's breaks, and of those cases' later failures."""
        again = repeats.chance_of(self.group)
        # However bad the first look was, it may have been an outage. It cannot confirm by itself.
        first = max(self._alpha, self._first.whole.breaks_chance if self._first.whole else 1.0)
        return repeats.both(first, again)

    def is_unchecked(self, row: int) -> bool:
        """It was run again, and that gave only errors or cached results."""
        was_run = any(row in seen.unusable for seen in self._looks[1:])
        return was_run and row in self.cases and self.cases[row].tally.looks == 1

    def kind_of(self, row: int) -> Kind:
        case = self.cases[row]
        if case.tally.looks == 1:
            return case.signal.kind
        if self._is_confirmed(row, case):
            return Kind.CONFIRMED
        if case.mostly_fails and case.is_serious:
            return case.signal.kind
        is_notable = case.signal.is_break or case.signal.kind not in (Kind.BROKE, Kind.DROPPED)
        if case.tally.failed > 1 and is_notable:
            return Kind.FAILED_AGAIN
        return case.signal.kind if case.mostly_fails else Kind.CLEARED

    def _is_confirmed(self, row: int, case: Doubtful) -> bool:
        found = self.repeats_of(row)
        if found is None or not found.failed_again:
            return False
        if case.is_serious and case.mostly_fails and 2 * case.distinct.failed > MOST_LOOKS:
            return True
        # The group is tested again after each recheck, so early tests get less of the allowance.
        spent = min(1.0, found.other_looks / (MOST_LOOKS - 1)) ** 2
        allowance = spent * _TOGETHER_SHARE * self._alpha
        is_in_group = row in self._first.failed and self.together <= allowance
        return is_in_group or self.is_beyond_chance(case.signal, found)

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
