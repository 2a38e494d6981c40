"""A case's evidence and record, fetched when a report shows it."""

from eval_compare.core.matching.by_case import ABSENT, RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.model.columns import is_scored, pick, scored
from eval_compare.core.model.result import Case, Details, Result
from eval_compare.core.model.runs import PASSED, Evidence
from eval_compare.core.model.text import as_text


class CaseDetails:
    def __init__(self, runs: MatchedRuns, history_runs: int) -> None:
        self._runs = runs
        self._history_runs = history_runs

    def details(self, case: Case) -> Details:
        candidate, baseline = self._runs.candidate, self._runs.baseline.by_case
        old_row, new_row = _row_of(case, baseline), _row_of(case, candidate)
        sides = ((candidate, new_row), (baseline, old_row))
        tags = (run.labels[row].tags for run, row in sides if row != ABSENT)
        return Details(
            baseline=self._result(baseline, old_row, best=case.status == "regressed"),
            candidate=self._result(candidate, new_row, best=False),
            tags=next(filter(None, tags), ()),
        )

    def base_values(self, case: Case, metric: str) -> list[float | None]:
        values: list[float | None] = [None] * (self._history_runs + 1)
        for run in self._runs.base_runs:
            row, column = _row_of(case, run.by_case), run.by_case.outcomes.get(metric)
            if row != ABSENT and column and is_scored(column[row]) and not run.is_a_copy(row):
                values[run.place] = column[row]
        return values

    def _result(self, run: RunByCase, row: int, *, best: bool) -> Result | None:
        if row == ABSENT:
            return None
        rows = run.trial_rows(row)
        shown = self._trial_to_show(run, rows, best=best)
        flags = scored(pick(run.trial_outcomes[PASSED], rows)) if PASSED in run.outcomes else []
        return Result(
            values=run.values(row),
            evidence=self._evidence(run, shown),
            trials=len(rows),
            passed_trials=flags.count(1) if flags else None,
            errored_trials=len(run.errored_rows.intersection(rows)),
            shown_trial=rows.index(shown) + 1,
        )

    def _evidence(self, run: RunByCase, row: int) -> Evidence:
        if not self._runs.naming.show_text:
            return Evidence()
        table, table_row = run.locate(row)
        return table.evidence(table_row)

    def _trial_to_show(self, run: RunByCase, rows: list[int], *, best: bool) -> int:
        """The best or the worst. One that errored is shown only where none is scored."""
        if len(rows) == 1:
            return rows[0]
        metrics = in_reading_order(run.metrics_of(rows[0]))

        def rank(row: int) -> list[float]:
            ranks = []
            for metric in metrics:
                value = run.trial_outcomes[metric][row]
                sign = self._runs.metrics.sign(metric) * (-1 if best else 1)
                ranks.append(sign * value if is_scored(value) else float("inf"))
            return ranks

        first = min(map(rank, rows))
        tied = [row for row in rows if rank(row) == first]
        # By their text, so that the order of a file's rows plays no part.
        return min(tied, key=lambda row: as_text(self._evidence(run, row)))


def _row_of(case: Case, run: RunByCase) -> int:
    return run.row_of(case.model, case.key)
