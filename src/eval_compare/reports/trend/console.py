"""A trend for a terminal."""

import click

from eval_compare.reports.terminal import columns, log_line
from eval_compare.reports.trend.events import Event
from eval_compare.reports.trend.view import TrendView

_MOST_CASES = 20
_FEW_CASES = 5
_COLOURS = {"down": "red", "slide": "red", "errors": "red", "up": "green", "removed": None}


def render(view: TrendView) -> str:
    lines = [_bold(view.headline), log_line(view.scope), *map(log_line, view.notes)]
    levels = [(level.subject, level.means, level.state) for level in view.levels]
    lines += ["", _bold("Earlier → now"), *columns(levels)]
    if view.open_events:
        lines += ["", _bold("Still down")]
    for event in view.open_events:
        lines += _event(event, _MOST_CASES)
    if view.past_events:
        lines += ["", _bold("What else happened, newest first")]
    for event in view.past_events:
        lines += _event(event, _FEW_CASES)
    if view.flaky:
        rows = [(case.name, case.change) for case in view.flaky]
        lines += ["", _bold("The flakiest cases"), *columns(rows)]
    return "\n".join(lines)


def _bold(text: str) -> str:
    return click.style(log_line(text), bold=True)


def _event(event: Event, most_cases: int) -> list[str]:
    lines = [click.style(log_line(f"  {event.title}"), fg=_COLOURS[event.kind])]
    lines += [log_line(f"    {sentence}") for sentence in event.sentences]
    rows = [(case.name, case.change) for case in event.cases[:most_cases]]
    lines += [f"    {line}" for line in columns(rows)]
    if more := len(event.cases[most_cases:]):
        lines.append(f"      and {more:,} more, which --html shows")
    return lines
