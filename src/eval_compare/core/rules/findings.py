"""The one finding of each case that has any, and their order."""

from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec.structs import replace

from eval_compare.core.first_look import FirstLook
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import Case, Finding, Kind, Tally
from eval_compare.core.rules.signals import Signal
from eval_compare.core.rules.statuses import gravest_first
from eval_compare.core.rules.verdict import EFFECTS
from eval_compare.core.second_look.tallies import Tallies

_MOST_LESSER = 10
"""How many lesser drops are named, where they and not clear breaks fail the test."""


class Findings:
    def __init__(
        self, look: FirstLook, tallies: Tallies, breaks: Effect, case_of: Callable[[int], Case]
    ) -> None:
        """`breaks` is what the test for broken cases says."""
        self._look = look
        self._tallies = tallies
        self._breaks = breaks
        self._depths: dict[int, float] = {}
        self._lesser = self._lesser_drops()
        self._case_of = case_of
        self.by_row = dict(self._from_results())
        for row, kind in look.facts.items():
            if row not in self.by_row or EFFECTS[kind] > self.by_row[row].effect:
                self.by_row[row] = Finding(kind, EFFECTS[kind], look.limits.over_limit.get(row))

    @cached_property
    def cases(self) -> dict[int, Case]:
        """By row. The verdict needs none of them."""
        return {
            row: replace(self._case_of(row), finding=found) for row, found in self.by_row.items()
        }

    @property
    def blocking_rows(self) -> list[int]:
        return [row for row, found in self.by_row.items() if found.effect is Effect.BLOCK]

    @property
    def has_serious_block(self) -> bool:
        return any(self._case_of(row).level.serious for row in self.blocking_rows)

    def ordered(self) -> list[Case]:
        """By how much each adds to the verdict."""
        return [self.cases[row] for row in sorted(self.cases, key=self._weightiest_first)]

    def _weightiest_first(self, row: int) -> tuple[object, ...]:
        case = self.cases[row]
        is_confirmed = case.finding is not None and case.finding.kind is Kind.CONFIRMED
        depth = self._depths.get(row, 0.0)
        drop = self._look.noise.breaks.drops.get(row)
        serious, rank = gravest_first(case.level)
        return (
            -case.effect,
            serious,
            not is_confirmed,
            -(drop.loss if drop else 0),
            rank,
            -round(depth, 6),
            case.case_id,
            case.model,
        )

    def _lesser_drops(self) -> set[int]:
        """The next worst cases, where none clearly broke or they would fail the test too."""
        if self._breaks is Effect.NONE:
            return set()
        noise, cleared = self._look.noise, self._tallies.cleared
        drops = {row: drop for row, drop in noise.breaks.drops.items() if row not in cleared}
        clear = {row for row, drop in drops.items() if drop.is_break}
        if clear and noise.breaks_chance(cleared | clear) >= noise.alpha:
            return set()
        lesser = [row for row in drops if not drops[row].is_break and row in self._tallies.cases]
        lesser.sort(key=lambda row: (-drops[row].depth, self._look.runs.name(row)))
        return set(lesser[:_MOST_LESSER])

    def _from_results(self) -> Iterator[tuple[int, Finding]]:
        tallies = self._tallies
        for row, signal in self._look.signals.by_row.items():
            if row not in tallies.cases:
                yield row, self._finding(row, signal, signal.kind, None)
        for row, case in tallies.cases.items():
            kind = tallies.kinds[row]
            first = self._look.signals.by_row.get(row, case.signal)
            if kind is Kind.CLEARED and first is not case.signal:
                # What cleared is a failure in another look. This one's low score still stands.
                yield row, self._finding(row, first, first.kind, None)
                continue
            tally = case.tally if case.tally.looks > 1 else None
            is_jitter = kind is Kind.BROKE and not case.signal.is_break
            if tally or not is_jitter or row in self._lesser:
                yield row, self._finding(row, case.signal, kind, tally)

    def _finding(self, row: int, signal: Signal, kind: Kind, tally: Tally | None) -> Finding:
        self._depths[row] = signal.depth
        effect = EFFECTS[kind]
        if self._adds_to_breaks(row) and self._breaks > effect:
            effect = self._breaks
            kind = Kind.BROKE if kind is Kind.DROPPED else kind
        if self._tallies.is_unchecked(row):
            effect = max(effect, Effect.REVIEW)
        usual = signal.usual
        if usual is not None:
            usual *= self._look.runs.metrics.sign(signal.metric)
        return Finding(kind, effect, signal.metric, usual, tally)

    def _adds_to_breaks(self, row: int) -> bool:
        noise = self._look.noise
        test = noise.gated_breaks if self._breaks is Effect.BLOCK else noise.breaks
        if row not in test.drops or row in self._tallies.cleared:
            return False
        return test.drops[row].is_break or row in self._lesser
