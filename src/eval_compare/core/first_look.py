"""One run of the candidate against the base runs: all the work that rechecks do not repeat."""

from datetime import date
from functools import cached_property

from eval_compare.core import means
from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.edits import Edits
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Kind, ModelSummary
from eval_compare.core.model.runs import PASSED
from eval_compare.core.rules.accepts import Accepts
from eval_compare.core.rules.limits import Limits
from eval_compare.core.rules.lost import Lost
from eval_compare.core.rules.noise import NoiseGate
from eval_compare.core.rules.notes import notes_about
from eval_compare.core.rules.preconditions import require_a_comparison
from eval_compare.core.rules.severity import Rater
from eval_compare.core.rules.signals import Signals
from eval_compare.core.rules.statuses import Statuses
from eval_compare.core.rules.unknown_fields import require_an_outcome, unknown_field_reasons
from eval_compare.core.statistics.levels import run_noise
from eval_compare.settings import Policy


class FirstLook:
    def __init__(
        self,
        runs: MatchedRuns,
        policy: Policy,
        base_policy: Policy | None,
        today: date,
        earlier: NoiseGate | None = None,
    ) -> None:
        self._earlier = earlier
        self.runs = runs
        self.policy = policy
        self._base_policy = base_policy
        self._today = today
        require_an_outcome(runs.candidate.run, policy)
        self.pairs = Pairs(runs)
        self.rater = Rater(runs, policy.severity, (base_policy or policy).severity)
        self.accepts = Accepts(
            runs, policy.accept, base_policy.accept if base_policy else (), today
        )
        self.limits = Limits(runs, self.pairs, self.accepts, policy)
        require_a_comparison(runs, self.pairs, self.accepts)

    def of(self, candidate: RunByCase) -> "FirstLook":
        """Other results for the candidate's very rows, under the same settings."""
        runs = self.runs.with_candidate(candidate)
        return FirstLook(runs, self.policy, self._base_policy, self._today, self.noise)

    @property
    def is_compared(self) -> bool:
        return self.pairs.matched > len(self.pairs.unscored)

    @cached_property
    def noise(self) -> NoiseGate:
        alpha = self.policy.alpha
        return NoiseGate(self.runs, self.pairs, self.accepts, self.limits, alpha, self._earlier)

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.runs, self.pairs, self.noise, self.rater, self.accepts)

    @cached_property
    def lost(self) -> Lost:
        return Lost(self.runs, self.pairs, self.accepts, self.policy)

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.runs, self.pairs)

    @cached_property
    def statuses(self) -> Statuses:
        return Statuses(
            runs=self.runs,
            pairs=self.pairs,
            edits=self.edits,
            lost=self.lost,
            limits=self.limits,
            rater=self.rater,
            accepts=self.accepts,
        )

    @cached_property
    def failed_before(self) -> dict[int, bool]:
        """The cases that the baseline fails, each with whether it passes now."""
        rows: dict[int, bool] = {}
        for values in self.pairs.values.values():
            if PASSED in values:
                pairs = zip(*values[PASSED], strict=True)
                rows |= {row: now == 1 for row, was, now in pairs if was < 1}
        return rows

    @cached_property
    def facts(self) -> dict[int, Kind]:
        if not self.is_compared:
            return {}
        return self.statuses.facts(row for row, fixed in self.failed_before.items() if not fixed)

    @cached_property
    def summaries(self) -> list[ModelSummary]:
        summaries = []
        for model in self.pairs.values:
            histories = self.noise.usual[model].histories
            noise = {
                metric: run_noise(history.base.tidying.levels)
                for metric, history in histories.items()
            }
            summaries.append(means.summarise(self.runs, self.pairs, model, noise))
        return summaries

    @cached_property
    def reasons(self) -> list[Reason]:
        """Those that only a result in place of an error can change."""
        return [
            *self.lost.reasons,
            *unknown_field_reasons(self.runs, self.pairs, self.policy),
            *self.noise.notes(),
            *notes_about(self.runs, self.policy),
        ]
