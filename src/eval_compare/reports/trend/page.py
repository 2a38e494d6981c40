"""A trend as one HTML page that works offline."""

from collections.abc import Sequence

from eval_compare.core.history.changes import SeriesChanges
from eval_compare.core.model.runs import PASSED
from eval_compare.reports.page import shell
from eval_compare.reports.trend.view import TrendView

_MOST_VALUES = 1_000_000
"""In all grids together."""
_MOST_CASES_OF_A_STEP = 500


def render(view: TrendView) -> str:
    trend = view.trend
    most_rows = max(1, _MOST_VALUES // trend.size // len(trend.series))
    data = {
        "runs": [f"{label.name} {label.date}".strip() for label in view.labels],
        "series": [_series(view, found, most_rows) for found in trend.by_series],
    }
    return shell.render(
        "trend.html",
        styles=["trend.css"],
        scripts=["trend.js"],
        data=data,
        view=view,
        most_cases=_MOST_CASES_OF_A_STEP,
    )


def _series(view: TrendView, found: SeriesChanges, most_rows: int) -> dict[str, object]:
    series = found.series

    def by_run(values: Sequence[float | None]) -> list[float | None]:
        shown: list[float | None] = [None] * view.trend.size
        for run, value in zip(series.runs, values, strict=True):
            if value is not None:
                shown[run] = float(f"{round(series.sign * value, 12):.5g}")
        return shown

    marks = []
    for change in found.changes:
        start, end = series.runs[change.start], series.runs[change.end]
        marks.append({"start": start, "end": end, "down": change.is_down, "drift": change.is_drift})
    cases = []
    for row in _telling_first(found)[:most_rows]:
        cases.append((view.words.case(series, row), by_run(series.records[row])))
    return {
        "title": shell.split_sentence(view.words.subject(series)),
        "isRate": series.metric == PASSED,
        "lowerIsBetter": series.sign < 0,
        "means": by_run(series.means),
        "marks": marks,
        "cases": cases,
        "size": len(series.keys),
    }


def _telling_first(found: SeriesChanges) -> list[int]:
    """The cases of steps down, the newest first, then the flaky ones, and then the rest."""
    rows = []
    for change in sorted(found.changes, key=lambda change: (not change.is_down, -change.end)):
        rows += [move.row for move in change.moves]
    rows += [case.row for case in sorted(found.flaky(), key=lambda case: -case.swing)]
    rows += [*found.series.moved, *range(len(found.series.keys))]
    return list(dict.fromkeys(rows))
