"""The phrases that every report uses. Users' text in them is quoted."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from eval_compare.core.models import DEFAULT_MODEL
from eval_compare.core.result import Change, Comparison, Pair, Shift
from eval_compare.core.runs import PASSED, Run, as_text
from eval_compare.core.wording import apart, number
from eval_compare.errors import plural, quote, quote_some

_USAGE_NAMES = {"cost_usd": "cost per case", "latency_ms": "latency", "tokens": "tokens per case"}


class Row(NamedTuple):
    """One line of the table of means."""

    model: str
    metric: str
    is_users_name: bool
    before: str
    after: str
    change: str
    interval: str
    gain: float


def table_rows(comparison: Comparison) -> Iterator[Row]:
    for summary in comparison.models:
        usage = {name: own for name, own in summary.usage.items() if own.baseline or own.candidate}
        if "cost_usd" in usage:
            usage.pop("tokens", None)
        for metric, own in summary.outcomes.items():
            yield _outcome_row(summary.model, metric, own)
        for name, own in usage.items():
            yield _usage_row(summary.model, name, own)


def _usage_row(model: str, name: str, own: Shift) -> Row:
    def relative(value: float) -> str:
        return f"{max(-1.0, value / own.baseline):+.0%}"

    change, interval = "no change" if own.baseline else "up from 0", ""
    if own.baseline and abs(own.delta / own.baseline) >= 0.005:
        change, interval = (
            _signed(relative(own.delta)),
            _range(*map(relative, own.interval)) if own.interval else "",
        )
    before, after = (_usage(name, value) for value in (own.baseline, own.candidate))
    return Row(model, _USAGE_NAMES[name], False, before, after, change, interval, 0.0)


def _outcome_row(model: str, metric: str, own: Shift) -> Row:
    def difference(value: float) -> str:
        if metric == PASSED:
            return f"{value * 100:+.{3 if 0 < abs(value) < 0.001 else 1}f}"
        return f"{'+' * (value > 0)}{number(value, 2)}"

    if metric == PASSED:
        before, after = (f"{text}%" for text in apart(own.baseline * 100, own.candidate * 100))
    else:
        before, after = apart(own.baseline, own.candidate)
    size = _signed(difference(own.delta)) + (" pts" if metric == PASSED else "")
    change = f"{size} {'better' if own.gain > 0 else 'worse'}" if own.delta else "no change"
    interval = _range(*map(difference, own.interval)) if own.interval and any(own.interval) else ""
    name = "pass rate" if metric == PASSED else metric
    return Row(model, name, metric != PASSED, before, after, change, interval, own.gain)


def _signed(text: str) -> str:
    return "\N{MINUS SIGN}" + text[1:] if text.startswith("-") else text


def _range(low: str, high: str) -> str:
    return f"{_signed(low)} to {_signed(high)}"


def _usage(name: str, value: float) -> str:
    if name == "latency_ms":
        return f"{number(value / 1000)} s" if value >= 1000 else f"{number(value)} ms"
    if name == "tokens":
        return number(value)
    return (f"{value:.6f}".rstrip("0").rstrip(".") if value < 0.01 else number(value)) + " USD"


def has_models(comparison: Comparison) -> bool:
    """Whether cases need their model beside them."""
    candidate, baseline = comparison.lineup.runs[:2]
    return len(candidate.cases.keys() | baseline.cases.keys()) > 1


def only_model(comparison: Comparison) -> str | None:
    names = list(comparison.lineup.runs[0].cases)
    return names[0] if not has_models(comparison) and names != [DEFAULT_MODEL] else None


def counts(comparison: Comparison) -> str:
    cases = comparison.cases
    flaky, fixed = sum(pair.flaky for pair in cases.regressed), len(cases.fixed)
    among = {
        "regressed": f" ({flaky:,} flaky)" * bool(flaky),
        "improved": f" ({fixed:,} fixed)" * bool(fixed),
    }
    return " · ".join(
        f"{count:,} {status}{among.get(status, '')}"
        for status, count in cases.counts.items()
        if count
    )


def _passing(share: float) -> str:
    return "pass" if share == 1 else "fail" if share == 0 else f"passes {share:.0%}"


def change(own: Change) -> str:
    if own.metric == PASSED:
        return f"{_passing(own.baseline)} → {_passing(own.candidate)}"
    before, after = apart(own.baseline, own.candidate)
    return f"{quote(own.metric)} {before} → {after}"


def main_changes(pair: Pair) -> list[Change]:
    """The changes that gave the pair its status, passing first."""
    return [own for own in pair.changes if (own.gain < 0) == (pair.status == "regressed")]


def what_happened(comparison: Comparison, pair: Pair, most: int = 3) -> str:
    if changes := main_changes(pair):
        more = [f"{len(changes) - most} more"] if len(changes) > most else []
        return ", ".join([*map(change, changes[:most]), *more])
    values = comparison.values(pair)
    if pair.status == "unscored" and (pair.lost or not values):
        return "not scored now" if pair.lost else "not scored before or after"
    shown = [
        _passing(value) if metric == PASSED else f"{quote(metric)} {number(value)}"
        for metric, value in values.items()
    ]
    state = (
        _passing(values[PASSED]) if PASSED in values else ", ".join(shown[:most]) or "not scored"
    )
    if pair.status == "unscored":
        return f"{state}, and not scored in the baseline"
    return f"removed (was {state})" if pair.status == "removed" else state


def error_of(comparison: Comparison, pair: Pair) -> str:
    before, after = comparison.evidence(pair)
    return as_text(after.error or before.error)


def record_metric(pair: Pair) -> str:
    changes = main_changes(pair)
    return changes[0].metric if changes else PASSED


def record(comparison: Comparison, pair: Pair) -> str:
    """How the case has done on the base branch. Empty without history."""
    if len(comparison.lineup.runs) < 3:
        return ""
    metric = record_metric(pair)
    values = comparison.record(pair, metric)
    runs = len(values)
    if runs < 2:
        return "no earlier runs" if values else ""
    if metric != PASSED:
        low, high = apart(min(values), max(values))
        return f"{low if low == high else f'{low} to {high}'} in the last {runs} runs"
    failures = sum(value < 1 for value in values)
    streak = len(list(takewhile(lambda value: (value < 1) == (values[0] < 1), values)))
    if not failures:
        return f"passed the last {runs} runs"
    if values[0] < 1 and streak == failures:
        return f"failing for {'at least' if streak == runs else 'the last'} {plural(streak, 'run')}"
    if values[0] == 1 and not pair.flaky and streak + failures == runs:
        return f"fixed {plural(streak, 'run')} ago"
    return f"failed {failures} of the last {runs}"


def what_was_read(side: str, run: Run) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for table in run.tables:
        groups.setdefault((table.format, table.fields), []).append(table.file)
    for (name, fields), files in groups.items():
        yield f"{side}: {quote_some(files, 3)}, read as {name}: {fields}."
    yield from (f"Set aside: {problem}" for problem in run.skipped[:10])


def sources(comparison: Comparison) -> list[str]:
    candidate, baseline = (own.run for own in comparison.lineup.runs[:2])
    return [*what_was_read("Baseline", baseline), *what_was_read("Candidate", candidate)]


def other_failures(comparison: Comparison) -> list[str]:
    """The failed gates that the verdict's reason does not already tell."""
    return [
        own.message
        for own in comparison.gate_failures
        if own.message not in comparison.verdict.reason
    ]


def noise_note(comparison: Comparison) -> list[str]:
    """Whether the changes are more than noise, unless a failed gate says so or nothing fell."""
    noise = comparison.noise
    return [noise.summary] if noise and not noise.exceeded and comparison.cases.regressed else []
