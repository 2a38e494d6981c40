"""One model's values of one metric in every run, signed so that higher is better."""

from collections.abc import Sequence
from typing import NamedTuple

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import BaseRun, MatchedRuns
from eval_compare.core.model.columns import Values, errored_rows, pick, scored
from eval_compare.core.model.sparse import filled_rows
from eval_compare.core.statistics.levels import Record
from eval_compare.core.statistics.trials import Trials


class Series(NamedTuple):
    rows: Sequence[int]
    """The cases on which the candidate has a score or an error."""
    values: Values


def candidate_series(runs: MatchedRuns, metric: str, rows: Sequence[int]) -> Series:
    values = pick(runs.candidate.outcomes[metric], rows)
    if None in values:
        kept = list(filled_rows(values))
        rows, values = pick(rows, kept), pick(values, kept)
    return Series(rows, signed(values, runs.metrics.sign(metric)))


def base_series(runs: MatchedRuns, metric: str, rows: Sequence[int]) -> list[Values]:
    sign = runs.metrics.sign(metric)
    return [signed(_base_values(runs, run, metric, rows), sign) for run in runs.base_runs]


def _base_values(runs: MatchedRuns, run: BaseRun, metric: str, rows: Sequence[int]) -> Values:
    if runs.metrics.runs_the_other_way(metric, run.by_case.run):
        return [None] * len(rows)
    values = run.pick(run.by_case.outcomes.get(metric), rows)
    if run.by_case.cached_rows:
        for index, row in enumerate(rows):
            if run.is_a_copy(run.rows[row]):
                values[index] = None
    return values


def signed(values: Values, sign: int) -> Values:
    """So that higher is better, and with None for an error."""
    for index in list(errored_rows(values)):
        values[index] = None
    if sign > 0:
        return values
    return [None if value is None else -value for value in values]


def trials_of(runs: MatchedRuns, metric: str, row: int, record: Record) -> Trials:
    """The trials behind a case's tidied record."""
    sign = runs.metrics.sign(metric)

    def trials(run: RunByCase, first_row: int, tidied: float) -> list[float]:
        rows = run.trial_rows(first_row)
        moved_by = tidied - sign * (run.outcomes[metric][first_row] or 0.0)
        return [sign * value + moved_by for value in scored(pick(run.trial_outcomes[metric], rows))]

    base_runs = []
    for run, tidied in zip(runs.base_runs, record[1:], strict=True):
        if tidied is not None:
            base_runs.append(trials(run.by_case, run.rows[row], tidied))
    return Trials(trials(runs.candidate, row, record[0] or 0.0), base_runs)
