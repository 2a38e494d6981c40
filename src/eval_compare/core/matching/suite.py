"""The suite: every run's results on one list of cases, with what the settings say of each."""

from dataclasses import dataclass

import numpy as np

from eval_compare.core.matching.accepts import Accepts
from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.edits import Edits
from eval_compare.core.matching.metrics import Metrics
from eval_compare.core.matching.rows import Rows
from eval_compare.core.matching.severity import Ratings
from eval_compare.core.matching.waivers import Waived
from eval_compare.core.model.arrays import Bools, Floats, row_means
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.runs import Labels
from eval_compare.settings import Policy


@dataclass(frozen=True, kw_only=True)
class Suite:
    cases: Cases
    runs: list[Rows]
    """The candidate, the baseline, the history, the rechecks and the base rechecks."""
    base_runs: range
    rechecks: range
    base_rechecks: range
    """These are places in `runs`, and so in a grid."""
    whole_runs: list[int]
    """The candidate, and the rechecks that ran every case anew."""
    whole_base_run: int | None
    """The place among the base rechecks of the last that ran every case."""
    copies: list[int]
    """The rechecks that repeat the candidate's file."""

    grids: list[Grid]
    """The pass flag and the scores."""
    usage: list[Grid]
    unknown: list[Grid]
    case_counts: list[Grid]
    """In files of totals, how many cases each total stands for."""

    is_total: Bools
    """By case, whether the candidate or the baseline has it only as a total over cases."""
    labels: list[Labels]
    baseline_labels: list[Labels]
    ratings: Ratings
    edits: Edits
    accepts: Accepts
    waived: Waived
    metrics: Metrics
    policy: Policy
    notes: list[Reason]

    @property
    def candidate(self) -> Rows:
        return self.runs[CANDIDATE]

    @property
    def baseline(self) -> Rows:
        return self.runs[BASELINE]

    @property
    def history(self) -> list[Rows]:
        return [self.runs[run] for run in self.base_runs[1:]]

    @property
    def usable_base_runs(self) -> int:
        return 1 + sum(bool(rows.run.tables) for rows in self.history)

    @property
    def try_runs(self) -> list[int]:
        return [CANDIDATE, *self.rechecks]

    def no_cases(self) -> Bools:
        """Returns a mask over the cases, to be filled."""
        return np.zeros(len(self.cases), bool)

    def has_result(self) -> Bools:
        """Returns by case and run whether any metric has a value."""
        found = np.zeros((len(self.cases), len(self.runs)), bool)
        for grid in self.grids:
            found[grid.cases] |= grid.scored > 0
        return found

    def has_error(self) -> Bools:
        """Returns by case and run whether any metric errored in all of its trials."""
        found = np.zeros((len(self.cases), len(self.runs)), bool)
        for grid in self.grids:
            found[grid.cases] |= grid.errored
        return found

    def has_pass_flag(self) -> Bools:
        """Returns by case whether the candidate says that it passed or failed."""
        found = self.no_cases()
        for grid in self.grids:
            if grid.is_pass_flag:
                found[grid.cases] = grid.has_value(CANDIDATE)
        return found

    def pooled(self, grid: Grid) -> Floats:
        """Returns the candidate's values as means count them: averaged over its whole runs.

        A recheck of some cases picks the worst ones, so it never counts towards a mean.
        """
        return np.where(
            grid.has_value(CANDIDATE), row_means(grid.values[:, self.whole_runs]), np.nan
        )

    def models_of(self, run: int) -> list[str]:
        has = self.runs[run].has
        return [model for model in self.cases.numbers if has[self.cases.of_model(model)].any()]
