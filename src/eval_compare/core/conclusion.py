"""The verdict from the first look and all the others."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from eval_compare.core import means
from eval_compare.core.first_look import FirstLook
from eval_compare.core.listing import Listing
from eval_compare.core.model.reasons import (
    BaseBranchDown,
    CasesBroke,
    Effect,
    MostCasesBroke,
    Reason,
    ScoresFell,
    ScoresRose,
    TooManyLost,
)
from eval_compare.core.model.result import Kind, ModelSummary, Recommendation, Shift
from eval_compare.core.model.runs import PASSED
from eval_compare.core.rules.findings import Findings
from eval_compare.core.rules.verdict import verdict_of
from eval_compare.core.second_look.pooled import Pooled
from eval_compare.core.second_look.seen import Seen
from eval_compare.core.second_look.tallies import Tallies


class Conclusion:
    def __init__(
        self, look: FirstLook, listing: Listing, first: Seen, others: Sequence[Seen]
    ) -> None:
        self._look = look
        self.tallies = Tallies(look, first, others)
        whole_runs = [seen.whole for seen in (first, *others) if seen.whole and not seen.is_repeat]
        self.pooled = Pooled(look, whole_runs, self.tallies.cleared)
        self.found = Findings(look, self.tallies, self.pooled.breaks, listing.case)
        self._models_down = {r.model for r in look.reasons if isinstance(r, BaseBranchDown)}
        self.summaries = list(map(self._pooled_summary, look.summaries))
        self.reasons = [
            *look.limits.failures(look.summaries, self.pooled.lifts),
            *look.reasons,
            *self.pooled.reasons,
            *self._rises(),
        ]

    def verdict(self, more_reasons: Sequence[Reason] = ()) -> Recommendation:
        if self._look.is_compared:
            return verdict_of(self.found.by_row.values(), [*self.reasons, *more_reasons])
        return "block" if verdict_of((), self.reasons) == "block" else "not-compared"

    @property
    def needs_a_whole_run(self) -> bool:
        """The worst cases have recovered, and what blocks is spread over all the others."""
        if not self.pooled.may_be_a_bad_run or not self.tallies.cleared:
            return False
        if self.found.blocking_rows:
            return False
        return any(reason.effect is Effect.BLOCK for reason in self.pooled.reasons)

    @property
    def is_settled(self) -> bool:
        """Whether it blocks for a cause that no recheck of some cases can lift."""
        look = self._look
        if not look.is_compared or Kind.CONFIRMED in self.tallies.kinds.values():
            return True
        liftable: tuple[type[Reason], ...] = (CasesBroke, MostCasesBroke)
        if look.lost.errored:
            liftable += (TooManyLost,)
        if self.pooled.may_be_a_bad_run:
            liftable += (ScoresFell,)
        gates = (reason for reason in self.reasons if reason.effect is Effect.BLOCK)
        if not all(isinstance(reason, liftable) for reason in gates):
            return True
        lost = {row for row, kind in look.facts.items() if kind is Kind.SERIOUS_LOST}
        return not lost.issubset(look.lost.errored)

    def _pooled_summary(self, summary: ModelSummary) -> ModelSummary:
        shifts = {
            metric: self._pooled_shift(summary.model, metric, shift)
            for metric, shift in summary.outcomes.items()
        }
        return replace(summary, pass_rate=shifts.pop(PASSED, None), metrics=shifts)

    def _pooled_shift(self, model: str, metric: str, shift: Shift) -> Shift:
        shift = means.moved_by(shift, self.pooled.lifts.get((model, metric), 0.0))
        if shift.gain > 0 and model in self._models_down:
            # Better than an outage is not better than usual.
            return replace(shift, beyond_noise=False)
        if shift.gain < 0 and any(_is_about(gate, model, metric) for gate in self.pooled.reasons):
            return replace(shift, beyond_noise=True)
        return shift

    def _rises(self) -> Iterator[Reason]:
        for summary in self.summaries:
            for metric, shift in summary.outcomes.items():
                if shift.beyond_noise and shift.gain > 0:
                    yield ScoresRose(
                        model=summary.model,
                        metric=metric,
                        usual=shift.baseline,
                        candidate=shift.candidate,
                    )


def _is_about(reason: Reason, model: str, metric: str) -> bool:
    """Whether a failed test against noise says that this mean is worse."""
    if isinstance(reason, ScoresFell):
        return reason.metric == metric and reason.model in (model, None)
    return isinstance(reason, CasesBroke | MostCasesBroke) and metric == PASSED
