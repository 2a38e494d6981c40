"""A trend for a terminal."""

import click

from eval_compare.core.history.changes import Change
from eval_compare.reports.terminal import columns, log_line
from eval_compare.reports.trend.view import TrendView

_MOST_CASES = 20
_FEW_CASES = 5


def render(view: TrendView) -> str:
    lines = [click.style(log_line(view.headline), bold=True), *map(log_line, view.notes)]
    for event in view.events:
        lines += ["", click.style(log_line(event.title), fg="red" if event.is_down else "green")]
        for change in event.changes:
            lines += _change(view, change)
    if view.flakiest:
        lines += ["", click.style("The flakiest cases", bold=True), *columns(view.flakiest)]
    return "\n".join(lines)


def _change(view: TrendView, change: Change) -> list[str]:
    most = _MOST_CASES if change.is_down and not change.is_drift else _FEW_CASES
    rows = [view.move(change.series, move) for move in change.moves[:most]]
    lines = [log_line(f"  {view.summary(change)}")]
    lines += [f"  {line}" for line in columns(rows)]
    if len(change.moves) > most:
        lines.append(f"    and {len(change.moves) - most:,} more, which --html shows")
    return lines
