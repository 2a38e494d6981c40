"""The rest of the trade, a line each: what else changed, what got better, the cost, and where."""

from collections.abc import Iterator

from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Cluster, UsageChange
from eval_compare.errors import plural
from eval_compare.reports.json_schema import TradeLine
from eval_compare.reports.messages.findings import names_of
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.numbers import USAGE_NAMES, agreeing, counted, usage_text
from eval_compare.reports.messages.scope import Scope, in_group

_MOST_IN_A_LINE = 4
_MOST_NAMED = 8


def is_about_set_up(reason: Reason) -> bool:
    return reason.code in ("model-renamed", "set-up-changed")


def trade_lines(scope: Scope) -> list[TradeLine]:
    comparison, trade = scope.comparison, scope.comparison.trade
    changes = filter(is_about_set_up, comparison.reasons)
    lines = [
        TradeLine("Changed", _one_line([describe(reason, scope).text for reason in changes])),
        TradeLine("Better", _one_line(list(_now_pass(scope)))),
        TradeLine("Cost and speed", _one_line([_usage(each, scope) for each in trade.usage])),
        TradeLine("Where", _where(trade.cluster, scope) if trade.cluster else ""),
    ]
    return [line for line in lines if line.text]


def _one_line(sentences: list[str]) -> str:
    shown = sentences[:_MOST_IN_A_LINE]
    if len(sentences) > len(shown):
        shown.append(f"That leaves {plural(len(sentences) - len(shown), 'more change')}.")
    return " ".join(shown)


def _now_pass(scope: Scope) -> Iterator[str]:
    comparison = scope.comparison
    before = f"every run of {scope.base}" if comparison.history_runs else "in the baseline"
    for model in dict.fromkeys(case.model for case in comparison.trade.now_pass):
        cases = [case for case in comparison.trade.now_pass if case.model == model]
        subject = counted(names_of(cases), "case", _MOST_NAMED) + scope.of_model(model)
        yield f"{subject} failed {before}, and now {agreeing(len(cases), 'passes', 'pass')}."


def _usage(change: UsageChange, scope: Scope) -> str:
    shift = change.shift
    moved = "rose" if shift.delta > 0 else "fell"
    if shift.baseline:
        moved += f" by {abs(shift.delta) / shift.baseline:,.0%},"
    before, now = (usage_text(change.metric, value) for value in (shift.baseline, shift.candidate))
    subject = USAGE_NAMES[change.metric] + scope.of_model(change.model)
    return f"The {subject} {moved} from {before} to {now}."


def _where(cluster: Cluster, scope: Scope) -> str:
    findings = len(scope.comparison.findings)
    share = "All" if cluster.findings == findings else f"{cluster.findings:,} of the"
    size = plural(cluster.cases, scope.unit)
    return f"{share} {findings:,} findings are {in_group(cluster.group)} ({size})."
