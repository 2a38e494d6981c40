"""The words for the limits that a user sets, and for those that always hold."""

from eval_compare.core.model.reasons import Facts
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.message import Message
from eval_compare.reports.messages.noise import step_for_a_fall
from eval_compare.reports.messages.numbers import distinct, distinct_means, number
from eval_compare.reports.messages.scope import Scope


def incomplete_run(facts: Facts, scope: Scope) -> Message:
    step = "Run the evals again."
    if facts.side == "baseline":
        step = f"Run the evals of {scope.base} again."
    return Message(
        f"The {facts.side} run is incomplete: {quote(facts.file)} {facts.cause}.",
        next_step=step,
        leads=True,
    )


def mean_fell(facts: Facts, scope: Scope) -> Message:
    before, now = distinct(facts.shift.baseline, facts.shift.candidate)
    return Message(
        f"{scope.mean(facts.metric, facts.model)} went from {before} to {now}, "
        f"worse by more than the --max-regression of {number(facts.limit, 6)}.",
        next_step=step_for_a_fall(scope),
    )


def _worst_drop(facts: Facts, scope: Scope) -> str:
    who = quote(facts.worst_case)
    drop = number(facts.largest_drop)
    if facts.cases > 1:
        who += f" and {facts.cases - 1:,} more"
        drop = f"up to {drop}"
    return f"{who} got worse on {scope.metric(facts.metric, facts.model)} by {drop}"


def cases_fell(facts: Facts, scope: Scope) -> Message:
    return Message(
        f"Case {_worst_drop(facts, scope)}, "
        f"more than the --max-case-regression of {number(facts.limit or 0, 6)}."
    )


def totals_fell(facts: Facts, scope: Scope) -> Message:
    drop = f"The total {_worst_drop(facts, scope)}"
    if facts.limit is not None:
        return Message(f"{drop}, more than the --max-regression of {number(facts.limit, 6)}.")
    return Message(
        f"{drop}. A file of totals cannot show noise, so any drop blocks.",
        next_step="To allow small drops, set --max-regression.",
    )


def under_floor(facts: Facts, scope: Scope) -> Message:
    mean, floor = distinct(facts.mean, facts.floor)
    return Message(
        f"{scope.mean(facts.metric, facts.model)} is {mean}, under the --fail-under of {floor}.",
        next_step="Improve the cases that do worst, or lower --fail-under.",
    )


def too_many_lost(facts: Facts, scope: Scope) -> Message:
    names = f" ({quote_some(facts.names, 3)})" if facts.names else ""
    text = (
        f"The candidate removed or did not score {number(facts.lost)} of the baseline's "
        f"{plural(facts.had, 'scored case')}{scope.of_model(facts.model)}{names}, "
        f"and --max-lost allows {facts.allowed:,}."
    )
    if facts.errored_trials:
        trials = plural(facts.errored_trials, "errored trial")
        text += f" That includes {trials}, each as its share of a case."
    return Message(text)


def usage_rose(facts: Facts, scope: Scope) -> Message:
    shift = facts.shift
    what = "latency" if facts.metric == "latency_ms" else "cost"
    rise = f"by {shift.delta / shift.baseline:.1%}" if shift.baseline else "from nothing"
    return Message(
        f"The {what}{scope.of_model(facts.model)} rose {rise}, "
        f"more than the --max-{what}-increase of {facts.limit:g}%."
    )


def unknown_field_moved(facts: Facts, scope: Scope) -> Message:
    before, now = distinct_means(facts.field, facts.baseline, facts.candidate)
    return Message(
        f"The field {quote(facts.field)} moved: its mean went from {before} to {now}. "
        "It is not known which way is good."
    )
