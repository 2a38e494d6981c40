"""A trend as one HTML page that works offline."""

from collections.abc import Sequence
from urllib.parse import urlencode

import numpy as np

from eval_compare.core.history.series import Series
from eval_compare.core.history.trend import flaky_cases
from eval_compare.core.model.arrays import Floats, row_highest, row_lowest, row_means, where
from eval_compare.reports.page import shell
from eval_compare.reports.trend.events import Event
from eval_compare.reports.trend.view import TrendView

_MOST_VALUES = 1_000_000
"""The most values in all grids together."""

Cell = float | str | None


def render(view: TrendView) -> str:
    trend = view.trend
    most_rows = max(1, _MOST_VALUES // len(trend.runs) // max(1, len(trend.standings)))
    events = [*view.open_events, *view.past_events]
    data = {
        "runs": [f"{label.name} {label.date}".strip() for label in view.names.labels],
        "series": [_series(view, place, events, most_rows) for place in range(len(view.levels))],
        "events": list(map(_event, events)),
    }
    return shell.render(
        "trend.html",
        styles=["trend.css"],
        scripts=["trend.js"],
        data=data,
        view=view,
        address=lambda **parts: f"#{urlencode(parts)}",
    )


def _event(event: Event) -> dict[str, object]:
    return {
        "id": event.id,
        "kind": event.kind,
        "start": event.runs.start,
        "stop": event.runs.stop,
        "title": "".join(shell.split_sentence(event.title)),
        "series": event.series,
        "cases": [case.name for case in event.cases],
    }


def _series(view: TrendView, place: int, events: list[Event], most_rows: int) -> dict[str, object]:
    standing = view.trend.standings[place]
    grid = standing.series.grid
    values = grid.unsigned(grid.values[:, ::-1])
    means = np.full(len(view.trend.runs), np.nan)
    counted = [*standing.series.runs, *standing.cuts.odd]  # A run that is all cached is not.
    means[counted] = row_means(values.T)[counted]
    for event in events:
        if event.kind == "errors" and place in event.series:
            means[event.runs] = np.nan  # The few results that are left say nothing of the rest.

    presence = view.trend.presence
    cases = []
    for row in _telling_first(view, place)[:most_rows]:
        case = grid.cases[row]
        cells = _cells(values[row])
        for run in where(presence.errored[case] & np.isnan(values[row])):
            cells[run] = "error"
        cases.append((view.words.case(case), cells, where(presence.is_cached[case])))
    same_metric = [each for each in view.trend.standings if each.series.grid.metric == grid.metric]
    return {
        "title": shell.split_sentence(view.words.subject(standing.series)),
        "isRate": grid.is_pass_flag,
        "lowerIsBetter": grid.sign < 0,
        "scale": _scale([each.series for each in same_metric]),
        "means": _cells(means),
        "cases": cases,
        "size": len(values),
    }


def _cells(values: Floats) -> list[Cell]:
    return [
        None if np.isnan(value) else float(f"{round(value, 12):.5g}") for value in values.tolist()
    ]


def _scale(all_series: Sequence[Series]) -> tuple[float, float]:
    """Returns the range of a metric under all models, without the few values far outside it."""
    low, high = 0.0, 0.0
    for series in all_series:
        values = series.grid.unsigned(series.grid.values)
        values = values[abs(values) <= series.scale]
        low, high = values.min(initial=low), values.max(initial=high)
    is_share = low == 0 and high <= 1
    return (0.0, 1.0) if is_share else (float(low), float(high))


def _telling_first(view: TrendView, place: int) -> list[int]:
    """Returns the rows that are down, those of other steps, the flaky ones, and then the rest."""
    standing = view.trend.standings[place]
    values = standing.series.values
    rows = [row for drop in standing.drops for row in drop.rows]
    rows += [move.row for step in reversed(standing.steps) for move in step.moves]
    rows += [case.row for case in sorted(flaky_cases(view.trend, place), key=lambda c: -c.swing)]
    rows += [*where(row_highest(values) > row_lowest(values)), *range(len(values))]
    return list(dict.fromkeys(rows))
