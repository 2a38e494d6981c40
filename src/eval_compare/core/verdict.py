"""Block, review or pass, and the reason. Fixes never offset regressions."""

from collections.abc import Iterator, Sequence

from eval_compare.core.align import shared_metrics
from eval_compare.core.gates import lost_allowance
from eval_compare.core.keyed import Lineup
from eval_compare.core.result import Cases, GateFailure, Pair, Recommendation, Verdict
from eval_compare.core.wording import case_names
from eval_compare.errors import plural, quote_some
from eval_compare.settings import Policy


def decide(
    lineup: Lineup, cases: Cases, failures: Sequence[GateFailure], policy: Policy
) -> Verdict:
    serious = [pair for pair in cases.regressed if pair.blocks]
    gone = [
        pair for pair in (*cases.removed, *cases.unscored) if pair.blocks and not pair.unchecked
    ]
    hidden = [pair for pair in cases.unscored if pair.blocks and pair.unchecked]
    known = [pair for pair in cases.still_failing if pair.level.serious]
    shaky = [pair for pair in cases.regressed if pair.flaky and pair.level.serious]
    blocking = [
        *_clause(serious, "serious case", "regressed"),
        *_clause(gone, "serious case", "passed and can no longer be checked"),
        *_clause(
            hidden,
            "serious case",
            "did worse than in every earlier run, with no score in the baseline",
        ),
    ]

    recommendation: Recommendation
    if blocking or failures:
        recommendation = "block"
        reason = _sentence(blocking) if blocking else failures[0].message
    elif cases.matched == len(cases.unscored):
        recommendation = "not-compared"
        reason = (
            "Every case of the baseline was removed on purpose."
            if lineup.runs[1].cases
            else "There is no baseline."
        )
    elif doubts := [
        *_doubts(lineup, cases, policy),
        *_clause(shaky, "serious case", "failed as on the base branch at times"),
    ]:
        recommendation, reason, shaky = "review", _sentence(doubts), []
    else:
        recommendation, reason = "pass", _good_news(cases, bool(known))
    for clause in (
        *_clause(shaky, "serious case", "failed as on the base branch at times"),
        *_clause(known, "serious case", "failed before and after"),
    ):
        reason += f" {_sentence([clause])}"
    return Verdict(recommendation, len(serious), len(known), reason)


def _doubts(lineup: Lineup, cases: Cases, policy: Policy) -> Iterator[str]:
    yield from _clause(
        [pair for pair in cases.regressed if not pair.flaky and not pair.accepted],
        "case",
        "regressed",
    )
    yield from _clause(
        [pair for pair in cases.removed if not pair.accepted], "case", "left the suite"
    )
    lost = (
        *cases.unscored,
        *cases.improved,
        *(pair for pair in cases.regressed if pair.flaky or pair.accepted),
    )
    yield from _clause(
        [pair for pair in lost if pair.lost and not (pair.accepted and not pair.accepted.metric)],
        "case",
        "lost a score",
    )
    unchecked = [pair for pair in cases.unscored if pair.unchecked and not pair.accepted]
    yield from _clause(
        unchecked, "case", "may have regressed, with no score in the baseline to tell"
    )
    yield from _clause(
        [pair for pair in cases.still_failing if pair.became_serious],
        "known failure",
        "became serious",
    )
    baseline = lineup.runs[1]
    if dropped := sorted(baseline.outcomes.keys() - set(shared_metrics(lineup))):
        yield f"{plural(len(dropped), 'metric')} of the baseline could not be compared ({quote_some(dropped, 3)})"
    errored = sum(
        any(column[row] != column[row] for column in baseline.outcomes.values())
        for pair in cases.unscored
        if (row := pair.baseline_row) is not None
    )
    if errored > lost_allowance(cases.matched, policy):
        yield f"the baseline has errors on {plural(errored, 'case')}, where a regression would not show"


def _good_news(cases: Cases, known_failures: bool) -> str:
    flaky = sum(pair.flaky for pair in cases.regressed)
    accepted = sum(
        bool(pair.accepted) for pair in (*cases.regressed, *cases.removed, *cases.unscored)
    )
    compared = plural(cases.matched - len(cases.unscored), "case")
    parts = [
        f"nothing new broke in {compared}"
        if known_failures or flaky or accepted
        else f"nothing regressed in {compared}",
        f"{len(cases.improved):,} improved" if cases.improved else "",
        f"{plural(flaky, 'flaky case')} moved" if flaky else "",
        f"{plural(accepted, 'change')} {'was' if accepted == 1 else 'were'} accepted"
        if accepted
        else "",
    ]
    return _sentence([part for part in parts if part])


def _clause(pairs: Sequence[Pair], noun: str, verb: str) -> list[str]:
    return [f"{plural(len(pairs), noun)} {verb} ({case_names(pairs)})"] if pairs else []


def _sentence(clauses: Sequence[str]) -> str:
    *first, last = clauses
    text = f"{', '.join(first)}, and {last}" if first else last
    return f"{text[0].upper()}{text[1:]}."
