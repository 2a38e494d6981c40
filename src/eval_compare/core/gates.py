"""The limits that a user sets, and the few that always hold."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from eval_compare.core.align import Aligned
from eval_compare.core.keyed import Lineup
from eval_compare.core.means import means_of, shift
from eval_compare.core.metrics import headline_scores, in_reading_order
from eval_compare.core.result import Cases, GateFailure, ModelSummary
from eval_compare.core.runs import PASSED, TOLERANCE
from eval_compare.core.wording import apart, case_names, metric_of, number
from eval_compare.errors import EvalCompareError, plural, quote, quote_some
from eval_compare.settings import MetricRule, Policy

_NO_RULE = MetricRule.model_construct()


def limit_on(
    metric: str,
    gate: Literal["max_regression", "max_case_regression"],
    metrics: Sequence[str],
    policy: Policy,
) -> float | None:
    own: float | None = getattr(policy.metrics.get(metric, _NO_RULE), gate)
    general: float | None = getattr(policy, gate)
    if own is not None:
        return own
    # A limit meant for a scale of 1 to 5 must not excuse a collapse in the pass rate.
    return None if metric == PASSED and general != 0 and len(metrics) > 1 else general


def lost_allowance(cases: int, policy: Policy) -> float:
    if policy.max_lost is None:
        return min(max(3, cases * 0.05), cases / 4)
    if policy.max_lost.endswith("%"):
        return cases * float(policy.max_lost[:-1]) / 100 + TOLERANCE
    return int(policy.max_lost)


def check_gated_metrics(lineup: Lineup, policy: Policy) -> None:
    found = in_reading_order(lineup.runs[0].outcomes)
    for metric, rule in policy.metrics.items():
        if metric not in found and rule.model_fields_set - {"direction"}:
            problem = f"The settings put a limit on the metric {quote(metric)}, which the candidate does not have."
            raise EvalCompareError("settings", problem, f"Its metrics are {quote_some(found, 20)}.")


def incomplete_runs(lineup: Lineup) -> Iterator[GateFailure]:
    for side, run in zip(("candidate", "baseline"), lineup.runs, strict=False):
        if table := run.run.aborted:
            message = (
                f"The {side} run is incomplete: {quote(table.file)} {table.aborted}. Run it again."
            )
            yield GateFailure("incomplete-run", message)


def mean_drops(aligned: Aligned, lineup: Lineup, policy: Policy) -> Iterator[GateFailure]:
    metrics = [
        metric for metric, column in aligned.candidate.items() if column.count(None) < len(column)
    ]
    for metric in metrics:
        limit = limit_on(metric, "max_regression", metrics, policy)
        if limit is None:
            continue
        found = shift(
            aligned.baseline[metric], aligned.candidate[metric], lineup.directions.sign(metric) < 0
        )
        if found and -found.gain > limit + TOLERANCE:
            was, now = apart(found.baseline, found.candidate)
            yield GateFailure(
                "max-regression",
                f"The mean of {metric_of(metric, aligned.model)} went from {was} to {now}, "
                f"worse by more than the --max-regression of {number(limit, 6)}.",
            )


def case_drops(aligned: Aligned, lineup: Lineup, policy: Policy) -> Iterator[GateFailure]:
    """An aggregate is a mean already, so the limit on means applies to each, and with no limit any drop blocks."""
    metrics = [
        metric for metric, column in aligned.candidate.items() if column.count(None) < len(column)
    ]
    for metric in metrics:
        per_case = limit_on(metric, "max_case_regression", metrics, policy)
        on_mean = limit_on(metric, "max_regression", metrics, policy)
        checks: list[tuple[str, float, Iterable[int], str]] = []
        if per_case is not None:
            rule = f"more than the --max-case-regression of {number(per_case, 6)}"
            checks.append(("max-case-regression", per_case, aligned.changes.keys(), rule))
        aggregates = aligned.aggregates & aligned.changes.keys()
        if on_mean is not None and len(aligned.keys) > 1:
            rule = f"more than the --max-regression of {number(on_mean, 6)}"
            checks.append(("max-regression", on_mean, aggregates, rule))
        elif on_mean is None and per_case is None:
            rule = "and with only aggregates any drop blocks until --max-regression sets a limit"
            checks.append(("max-regression", 0.0, aggregates, rule))
        for gate, limit, indexes, rule in checks:
            over = [
                (change.gain, lineup.naming.name(aligned.keys[index]))
                for index in indexes
                for change in aligned.changes[index]
                if change.metric == metric and -change.gain > limit + TOLERANCE
            ]
            if over:
                gain, case = min(over)
                others = f" and {len(over) - 1:,} more" if len(over) > 1 else ""
                yield GateFailure(
                    gate,
                    f"Case {quote(case)}{others} got worse on {metric_of(metric, aligned.model)} "
                    f"by {'up to ' if others else ''}{number(-gain)}, {rule}.",
                )


def under_floor(
    lineup: Lineup, model: str, accepted: set[tuple[int, str]], policy: Policy
) -> Iterator[GateFailure]:
    floors = {
        name: rule.fail_under
        for name, rule in policy.metrics.items()
        if rule.fail_under is not None
    }
    if not floors and policy.fail_under is None:
        return
    run = lineup.runs[0]
    found = means_of(run, model)
    if not found:
        yield GateFailure(
            "fail-under",
            f"The model {quote(model)} has no scored case to hold against --fail-under.",
        )
    elif policy.fail_under is not None:
        usable = [metric for metric in found if lineup.directions.sign(metric) > 0]
        if not usable:
            problem = f"--fail-under needs a metric where higher is better, and found only {quote_some(found)}."
            raise EvalCompareError("settings", problem, "Use --max-regression instead.")
        floors = dict.fromkeys(headline_scores(usable) or usable, policy.fail_under) | floors
    for metric, value in (means_of(run, model, accepted) if accepted else found).items():
        if metric in floors and value < floors[metric] - TOLERANCE:
            shown, floor = apart(value, floors[metric])
            yield GateFailure(
                "fail-under",
                f"The mean of {metric_of(metric, model)} is {shown}, under the --fail-under of {floor}.",
            )


def too_many_lost(cases: Cases, policy: Policy) -> Iterator[GateFailure]:
    lost = cases.lost
    had = (
        cases.matched
        - len(cases.unscored)
        + sum(pair.lost for pair in (*cases.unscored, *cases.removed))
    )
    allowed = lost_allowance(had, policy)
    if len(lost) > allowed:
        yield GateFailure(
            "max-lost",
            f"The candidate removed or did not score {len(lost):,} of the baseline's {plural(had, 'scored case')} "
            f"({case_names(lost)}), and --max-lost allows {int(allowed):,}.",
        )


def usage_rises(summaries: Sequence[ModelSummary], policy: Policy) -> Iterator[GateFailure]:
    for word, name, limit in (
        ("cost", "cost_usd", policy.max_cost_increase),
        ("latency", "latency_ms", policy.max_latency_increase),
    ):
        if limit is None or not summaries:
            continue
        gate = f"max-{word}-increase"
        shifts = {
            summary.model: summary.usage[name] for summary in summaries if name in summary.usage
        }
        if not shifts:
            found = sorted({name for summary in summaries for name in summary.usage})
            problem = f"--{gate} is set, and no pair has {quote(name)} on both sides. Usage found: {quote_some(found)}."
            raise EvalCompareError(
                "settings", problem, f"Record {word} in the results, or remove the limit."
            )
        for model, own in shifts.items():
            if own.candidate > own.baseline * (1 + limit / 100 + TOLERANCE):
                rise = (
                    f"by {own.candidate / own.baseline - 1:.1%}" if own.baseline else "from nothing"
                )
                whose = f" of {quote(model)}" if len(summaries) > 1 else ""
                yield GateFailure(
                    gate, f"The {word}{whose} rose {rise}, more than the --{gate} of {limit:g}%."
                )
