"""A case's evidence and record, fetched when a report shows it."""

import math

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.columns import is_errored, is_scored
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.result import Case, Details, Result
from eval_compare.core.model.runs import PASSED, Evidence, Table
from eval_compare.core.model.text import as_text


class CaseDetails:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        cases = np.concatenate([np.zeros(0, np.intp), *(grid.cases for grid in suite.grids)])
        sizes = [len(grid.cases) for grid in suite.grids]
        order = np.argsort(cases, kind="stable")
        self._grid_numbers = np.repeat(np.arange(len(sizes)), sizes)[order]
        """For one case after another, the grids that have it."""
        self._starts = np.searchsorted(cases[order], np.arange(len(suite.cases) + 1))

    def _places(self, case: int) -> list[tuple[Grid, int]]:
        """Returns a case's row in each grid that has it."""
        numbers = self._grid_numbers[self._starts[case] : self._starts[case + 1]]
        grids = [self._suite.grids[number] for number in numbers.tolist()]
        return [(grid, grid.row_of(case)) for grid in grids]

    def details(self, shown: Case) -> Details:
        suite = self._suite
        case = suite.cases.numbers[shown.model][shown.key]
        return Details(
            baseline=self.result(case, BASELINE, best=shown.status == "regressed"),
            candidate=self.result(case, CANDIDATE, best=False),
            tags=suite.labels[case].tags or suite.baseline_labels[case].tags,
        )

    def base_values(self, shown: Case, metric: str) -> list[float | None]:
        runs = self._suite.base_runs
        for grid, row in self._places(self._suite.cases.numbers[shown.model][shown.key]):
            if grid.metric == metric:
                values = grid.unsigned(grid.values[row, runs.start : runs.stop]).tolist()
                return [None if math.isnan(value) else value for value in values]
        return [None] * len(runs)

    def result(self, case: int, run: int, *, best: bool) -> Result | None:
        rows = self._suite.runs[run]
        trials = [rows.locate(row) for row in rows.rows_of(case)]
        if not trials:
            return None
        places = self._places(case)
        grids = [grid for grid, _ in places]
        values = {grid.metric: float(grid.unsigned(grid.values[row, run])) for grid, row in places}
        flags = [table.outcome(PASSED, row) for table, row in trials]
        errored = [
            any(is_errored(table.outcome(g.metric, row)) for g in grids) for table, row in trials
        ]
        shown = self._trial_to_show(trials, grids, best=best)
        return Result(
            values={metric: value for metric, value in values.items() if is_scored(value)},
            evidence=self._evidence(*trials[shown]),
            trials=len(trials),
            passed_trials=flags.count(1) if any(map(is_scored, flags)) else None,
            errored_trials=sum(errored),
            shown_trial=shown + 1,
        )

    def _evidence(self, table: Table, row: int) -> Evidence:
        return table.evidence(row) if self._suite.policy.show_text else Evidence()

    def _trial_to_show(
        self, trials: list[tuple[Table, int]], grids: list[Grid], *, best: bool
    ) -> int:
        """Returns the best or the worst. One that errored is shown only where none is scored."""
        if len(trials) == 1:
            return 0
        ranks = []
        for table, row in trials:
            rank = []
            for grid in grids:
                value = table.outcome(grid.metric, row)
                sign = -grid.sign if best else grid.sign
                rank.append(sign * value if is_scored(value) else math.inf)
            ranks.append(rank)
        first = min(ranks)
        tied = [place for place, rank in enumerate(ranks) if rank == first]
        # By their text, so that the order of a file's rows plays no part.
        return min(tied, key=lambda place: as_text(self._evidence(*trials[place])))
