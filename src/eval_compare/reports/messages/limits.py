"""The words for the user's limits, and for what could not be judged."""

from eval_compare.core.model import reasons
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.noise import step_for_a_fall
from eval_compare.reports.messages.numbers import agreeing, distinct, distinct_means, number
from eval_compare.reports.messages.scope import Scope


@describe.register
def _incomplete_run(reason: reasons.IncompleteRun, scope: Scope) -> Message:
    step = "Run the evals again."
    if reason.side == "baseline":
        step = f"Run the evals of {scope.base} again."
    return Message(
        f"The {reason.side} run is incomplete: {quote(reason.file)} {reason.cause}.",
        next_step=step,
        leads=True,
    )


@describe.register
def _mean_fell(reason: reasons.MeanFell, scope: Scope) -> Message:
    before, now = distinct(reason.baseline, reason.candidate)
    return Message(
        f"{scope.mean(reason.metric, reason.model)} went from {before} to {now}, "
        f"worse by more than the --max-regression of {number(reason.limit, 6)}.",
        next_step=step_for_a_fall(scope),
    )


def _worst_drop(reason: reasons.CasesFell | reasons.TotalsFell, scope: Scope) -> str:
    who = quote(reason.worst_case)
    drop = number(reason.largest_drop)
    if reason.cases > 1:
        who += f" and {reason.cases - 1:,} more"
        drop = f"up to {drop}"
    return f"{who} got worse on {scope.metric(reason.metric, reason.model)} by {drop}"


@describe.register
def _cases_fell(reason: reasons.CasesFell, scope: Scope) -> Message:
    return Message(
        f"Case {_worst_drop(reason, scope)}, "
        f"more than the --max-case-regression of {number(reason.limit or 0, 6)}."
    )


@describe.register
def _totals_fell(reason: reasons.TotalsFell, scope: Scope) -> Message:
    drop = f"The total {_worst_drop(reason, scope)}"
    if reason.limit is not None:
        return Message(f"{drop}, more than the --max-regression of {number(reason.limit, 6)}.")
    return Message(
        f"{drop}. A file of totals cannot show noise, so any drop blocks.",
        next_step="To allow small drops, set --max-regression.",
    )


@describe.register
def _under_floor(reason: reasons.UnderFloor, scope: Scope) -> Message:
    mean, floor = distinct(reason.mean, reason.floor)
    return Message(
        f"{scope.mean(reason.metric, reason.model)} is {mean}, under the --fail-under of {floor}.",
        next_step="Improve the cases that do worst, or lower --fail-under.",
    )


@describe.register
def _nothing_for_floor(reason: reasons.NothingForFloor, scope: Scope) -> Message:
    return Message(
        f"The model {quote(reason.model)} has no scored case to hold against --fail-under.",
        next_step="Check the eval step's log for that model's errors.",
    )


@describe.register
def _too_many_lost(reason: reasons.TooManyLost, scope: Scope) -> Message:
    names = f" ({quote_some(reason.case_ids, 3)})" if reason.case_ids else ""
    text = (
        f"The candidate removed or did not score {number(reason.lost)} of the baseline's "
        f"{plural(reason.had, 'scored case')}{scope.of_model(reason.model)}{names}, "
        f"and --max-lost allows {reason.allowed:,}."
    )
    if reason.errored_trials:
        trials = plural(reason.errored_trials, "errored trial")
        text += f" That includes {trials}, each as its share of a case."
    return Message(text)


@describe.register
def _usage_rose(reason: reasons.CostRose, scope: Scope) -> Message:
    what = "latency" if isinstance(reason, reasons.LatencyRose) else "cost"
    rise = "from nothing"
    if reason.baseline:
        rise = f"by {reason.candidate / reason.baseline - 1:.1%}"
    return Message(
        f"The {what}{scope.of_model(reason.model)} rose {rise}, "
        f"more than the --{reason.gate} of {reason.limit_percent:g}%."
    )


@describe.register
def _baseline_errored(reason: reasons.BaselineErrored, scope: Scope) -> Message:
    return Message(
        f"The baseline has errors on {plural(reason.cases, 'case')}, "
        "where a regression would not show.",
        next_step=f"Run the evals of {scope.base} again.",
    )


@describe.register
def _metrics_dropped(reason: reasons.MetricsDropped, scope: Scope) -> Message:
    count = len(reason.metrics)
    return Message(
        f"{plural(count, 'metric')} of the baseline could not be compared "
        f"({quote_some(reason.metrics, 3)}).",
        next_step=f"Check that dropping {agreeing(count, 'that metric', 'them')} is intended.",
    )


@describe.register
def _totals_shrank(reason: reasons.TotalsShrank, scope: Scope) -> Message:
    return Message(
        f"The totals count {plural(reason.candidate, 'case')}, "
        f"and the baseline's counted {reason.baseline:,}.",
        next_step="Check that the whole suite ran.",
    )


@describe.register
def _one_result_for_all(reason: reasons.OneResultForAll, scope: Scope) -> Message:
    return Message(
        f"Every case in {quote(reason.file)} has the same result and the same reason. "
        "The baseline's results varied.",
        next_step="Check that the judge ran.",
    )


@describe.register
def _unknown_field_moved(reason: reasons.UnknownFieldMoved, scope: Scope) -> Message:
    before, now = distinct_means(reason.field, reason.baseline, reason.candidate)
    return Message(
        f"The field {quote(reason.field)} moved: its mean went from {before} to {now}. "
        "It is not known which way is good."
    )
