"""Putting the runs' columns on grids. This is where trials become means."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.rows import Rows
from eval_compare.core.model.arrays import ABSENT, Floats, Ints, divided
from eval_compare.core.model.grid import Grid, Trials
from eval_compare.core.model.runs import Column, Table
from eval_compare.core.model.sparse import filled_rows, held


class _Results(NamedTuple):
    """Some results on one metric. A value of NaN is an error."""

    cases: Ints
    runs: Ints
    values: Floats


def grids_of(
    cases: Cases,
    runs: Sequence[Rows],
    columns_of: Callable[[Table], Mapping[str, Column]],
    sign_of: Callable[[str], int] = lambda _: 1,
) -> list[Grid]:
    """Returns a grid for each model and column, by model and then in reading order."""
    by_metric: dict[str, list[_Results]] = {}
    for number, rows in enumerate(runs):
        for table, row_cases in rows.tables():
            for metric, column in columns_of(table).items():
                by_metric.setdefault(metric, []).append(_results(column, row_cases, number))

    grids = []
    for metric in in_reading_order(by_metric):
        results = _Results(*map(np.concatenate, zip(*by_metric.pop(metric), strict=True)))
        for model, of_model in _by_model(results, cases):
            grids.append(_grid(model, metric, sign_of(metric), of_model, len(runs)))
    return sorted(grids, key=lambda grid: grid.model)


def _results(column: Column, row_cases: Ints, run: int) -> _Results:
    values = held(column)
    if None in values or len(values) < len(column):
        row_cases = row_cases[list(filled_rows(column))]
        values = [value for value in values if value is not None]
    counts = row_cases != ABSENT
    return _Results(row_cases[counts], np.full(counts.sum(), run), np.array(values, float)[counts])


def _by_model(results: _Results, cases: Cases) -> Iterator[tuple[str, _Results]]:
    order = np.argsort(results.cases, kind="stable")
    ascending = results.cases[order]
    start = 0
    while start < len(order):
        model = cases.models[ascending[start]]
        stop = int(np.searchsorted(ascending, cases.of_model(model).stop))
        some = order[start:stop]
        yield model, _Results(results.cases[some], results.runs[some], results.values[some])
        start = stop


def _grid(model: str, metric: str, sign: int, results: _Results, runs: int) -> Grid:
    cases, rows = np.unique(results.cases, return_inverse=True)
    is_scored = np.isfinite(results.values)
    trials = Trials(rows[is_scored], results.runs[is_scored], sign * results.values[is_scored])

    def totals(rows: Ints, of_runs: Ints, values: Floats | None = None) -> np.ndarray:
        return np.bincount(rows * runs + of_runs, values, len(cases) * runs).reshape(-1, runs)

    scored = totals(trials.rows, trials.runs)
    has_trials = scored.max(initial=0) > 1
    if has_trials:
        # A sum of floats depends on their order, and that of a file's rows must play no part.
        order = np.lexsort(trials[::-1])
        trials = Trials(trials.rows[order], trials.runs[order], trials.values[order])
    return Grid(
        model=model,
        metric=metric,
        sign=sign,
        cases=cases,
        values=divided(totals(*trials), scored),
        scored=scored,
        errored=totals(rows, results.runs).astype(bool) & (scored == 0),
        trials=trials if has_trials else None,
        is_accepted=np.zeros(len(cases), bool),
    )
