"""The candidate after each recheck, whose results may also take the place of its errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eval_compare.core.conclusion import Conclusion
from eval_compare.core.first_look import FirstLook
from eval_compare.core.listing import Listing
from eval_compare.core.matching.rechecks import Recheck, mend_errors
from eval_compare.core.second_look import seen
from eval_compare.core.second_look.seen import Seen
from eval_compare.core.second_look.suspects import suspect_rows


@dataclass(frozen=True)
class Round:
    look: FirstLook
    listing: Listing
    first: Seen
    rechecks: tuple[Recheck, ...] = ()
    seen: tuple[Seen, ...] = ()
    """One for each recheck."""
    mended: int = 0
    """How many errored cases have got a result."""

    @classmethod
    def of(cls, look: FirstLook) -> "Round":
        return cls(look, Listing(look), seen.of_first_look(look))

    def after(self, recheck: Recheck) -> "Round":
        runs = self.look.runs
        candidate, recheck = mend_errors(runs, recheck)
        rechecks = (*self.rechecks, recheck)
        if candidate is runs.candidate:
            all_seen = (*self.seen, seen.of_recheck(self.look, recheck))
            return replace(self, rechecks=rechecks, seen=all_seen)
        look = self.look.of(candidate)
        return replace(
            Round.of(look),
            rechecks=rechecks,
            seen=tuple(seen.of_recheck(look, each) for each in rechecks),
            mended=self.mended + len(self.look.lost.errored) - len(look.lost.errored),
        )

    def conclusion(self, earlier_attempts: Sequence[Seen] = ()) -> Conclusion:
        return Conclusion(self.look, self.listing, self.first, [*self.seen, *earlier_attempts])

    def suspects(self, conclusion: Conclusion) -> list[int]:
        if conclusion.is_settled:
            return []
        if conclusion.needs_a_whole_run:
            candidate = self.look.runs.candidate
            return sorted(candidate.rows, key=candidate.keys.__getitem__)
        breaks = conclusion.pooled.breaks
        return suspect_rows(self.look, conclusion.tallies, self.seen, breaks, self.mended)
