"""The table of means."""

from collections.abc import Iterator
from typing import Literal

from eval_compare.core.model.result import Comparison, Shift
from eval_compare.core.model.runs import PASSED
from eval_compare.reports.messages.numbers import (
    USAGE_NAMES,
    distinct_means,
    mean_text,
    number,
    usage_text,
)
from eval_compare.reports.report import MeanRow

_SMALLEST_USAGE_CHANGE = 0.005


def mean_rows(comparison: Comparison) -> Iterator[MeanRow]:
    if not comparison.models:
        yield from _without_baseline(comparison)
    for summary in comparison.models:
        for metric, shift in summary.outcomes.items():
            yield _outcome_row(summary.model, metric, shift)
        usage = {name: shift for name, shift in summary.usage.items() if _is_recorded(shift)}
        if "cost_usd" in usage:
            usage.pop("tokens", None)
        for name, shift in usage.items():
            yield _usage_row(summary.model, name, shift)


def _is_recorded(usage: Shift) -> bool:
    return bool(usage.baseline or usage.candidate)


def _without_baseline(comparison: Comparison) -> Iterator[MeanRow]:
    for model, means in comparison.candidate.means.items():
        for metric, value in means.items():
            yield MeanRow(
                model=model,
                metric=_metric_name(metric),
                is_users_name=metric != PASSED,
                after=mean_text(metric, value),
            )


def _metric_name(metric: str) -> str:
    return "pass rate" if metric == PASSED else metric


def _outcome_row(model: str, metric: str, shift: Shift) -> MeanRow:
    direction: Literal["better", "worse", ""] = ""
    if shift.beyond_noise and shift.delta:
        direction = "better" if shift.gain > 0 else "worse"

    change = "no change"
    if shift.delta:
        unit = " pts" if metric == PASSED else ""
        change = f"{_difference(metric, shift.delta)}{unit} {direction}".rstrip()

    interval = ""
    if shift.interval and any(shift.interval):
        low, high = shift.interval
        interval = f"{_difference(metric, low)} to {_difference(metric, high)}"

    before, after = distinct_means(metric, shift.baseline, shift.candidate)
    return MeanRow(
        model=model,
        metric=_metric_name(metric),
        is_users_name=metric != PASSED,
        before=before,
        after=after,
        change=change,
        interval=interval,
        direction=direction,
    )


def _difference(metric: str, value: float) -> str:
    if metric == PASSED:
        decimals = 3 if 0 < abs(value) < 0.001 else 1
        return _with_minus_sign(f"{value * 100:+.{decimals}f}")
    if value > 0:
        return f"+{number(value, 2)}"
    return _with_minus_sign(number(value, 2))


def _usage_row(model: str, name: str, shift: Shift) -> MeanRow:
    change, interval = "no change", ""
    if not shift.baseline:
        change = "up from 0"
    elif abs(shift.delta / shift.baseline) >= _SMALLEST_USAGE_CHANGE:
        change = _relative(shift.delta, shift.baseline)
        if shift.interval:
            low, high = shift.interval
            interval = f"{_relative(low, shift.baseline)} to {_relative(high, shift.baseline)}"
    return MeanRow(
        model=model,
        metric=USAGE_NAMES[name],
        is_users_name=False,
        before=usage_text(name, shift.baseline),
        after=usage_text(name, shift.candidate),
        change=change,
        interval=interval,
    )


def _relative(change: float, baseline: float) -> str:
    return _with_minus_sign(f"{max(-1.0, change / baseline):+.0%}")


def _with_minus_sign(text: str) -> str:
    if text.startswith("-"):
        return "\N{MINUS SIGN}" + text[1:]
    return text
