"""The top of every report: the headline, and the other sentences that explain the verdict."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import MEAN_GATES, Codes, Effect, Reason
from eval_compare.core.model.result import Case, Comparison, Shift, Subset
from eval_compare.errors import plural, quote
from eval_compare.reports.json_schema import TradeLine
from eval_compare.reports.messages import findings
from eval_compare.reports.messages.cases import (
    LOST_KINDS,
    is_about_passing,
    stopped_passing,
)
from eval_compare.reports.messages.noise import backing, noise_summary
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.messages.trade import is_about_set_up, trade_lines

_EFFECTS = {"block": Effect.BLOCK, "review": Effect.REVIEW}
_STILL_FAIL = "{serious} still {fail}, as {they} {do} {there}."

# A failed gate of these codes names the cases of that kind itself.
_TOLD_BY_A_GATE: dict[Kind, Codes] = {
    Kind.OVER_LIMIT: ("cases-fell", "totals-fell"),
    Kind.LOST: ("too-many-lost",),
}
# These say how the broken cases compare with noise.
_BREAK_TESTS: Codes = ("cases-broke", "many-drops", "most-cases-broke")
# An edit of the tests can be the cause of these.
_ABOUT_DROPS: Codes = (*_BREAK_TESTS, *MEAN_GATES, "cases-fell")


class Explanation(Struct, frozen=True):
    headline: str
    points: list[str]
    """The other sentences that stay in the open, weightiest first."""
    trade: list[TradeLine]
    notes: list[str]
    """The sentences that may be folded away."""
    is_quiet: bool


class _Statement(Struct):
    text: str
    effect: Effect = Effect.NONE
    leads: bool = False
    is_edit: bool = False
    is_about_drops: bool = False
    says_less: bool = False
    """It is a test for breaks that names no case, or its cases are only part of a wide fall."""
    broken_cases: int = 0
    """How many cases it names, where it is about those that count in the test for breaks."""


def explain(scope: Scope) -> Explanation:
    comparison = scope.comparison
    statements = _statements(scope)
    deciding = _deciding_statement(statements, comparison)
    headline = [deciding.text if deciding else _without_findings(scope)]
    others = [statement for statement in statements if statement is not deciding]
    if deciding and others and others[0].is_edit and scope.edits_explain_all:
        place = 0 if deciding.is_about_drops else 1
        headline.insert(place, others.pop(0).text)
    points = [statement.text for statement in others]
    points += scope.context.notes

    is_plain_pass = comparison.verdict == "pass" and not comparison.waiver
    if is_plain_pass:
        headline += [*_about_excused(scope), *_about_serious_failures(scope)]
    else:
        points += _about_serious_failures(scope)
    if comparison.cases.accepted:
        points.append(findings.accepted_sentence(comparison.cases.accepted, scope))
    trade = trade_lines(scope)
    has_news = len(headline) > 1 or points or trade or _clear_shifts(comparison)
    if comparison.subset:
        headline.append(_about_subset(comparison.subset))
    notes = list(_notes(scope))
    return Explanation(" ".join(headline), points, trade, notes, is_plain_pass and not has_news)


def _clear_shifts(comparison: Comparison) -> list[Shift]:
    shifts = (shift for summary in comparison.models for shift in summary.outcomes.values())
    return [shift for shift in shifts if shift.beyond_noise]


def _statements(scope: Scope) -> list[_Statement]:
    """Returns all that bears on the verdict or must not be missed, weightiest first."""
    comparison = scope.comparison
    statements = [*_about_shared_edits(scope), *_about_findings(scope)]
    for reason in comparison.reasons:
        message = describe(reason, scope)
        # Beside a block, a mere doubt about the same drops would read as a second opinion.
        if reason.code == "many-drops" and comparison.verdict == "block":
            continue
        if backed := _backed_by(reason, statements):
            words = backing(reason, message.text, backed.broken_cases, scope)
            backed.text = f"{backed.text} {words}".strip()
        elif reason.effect or message.leads:
            statement = _Statement(message.text, reason.effect, message.leads)
            statement.is_about_drops = reason.code in _ABOUT_DROPS
            statement.says_less = reason.code in _BREAK_TESTS
            statements.append(statement)
    return sorted(statements, key=lambda each: (not each.leads, -each.effect, each.says_less))


def _backed_by(reason: Reason, statements: list[_Statement]) -> _Statement | None:
    if reason.code in _BREAK_TESTS:
        for statement in statements:
            if statement.broken_cases and statement.effect == reason.effect:
                return statement
    return None


def _deciding_statement(statements: list[_Statement], comparison: Comparison) -> _Statement | None:
    for statement in statements:
        if statement.effect == _EFFECTS.get(comparison.verdict):
            return statement
        if statement.leads and comparison.verdict == "not-compared":
            return statement
    return None


def _notes(scope: Scope) -> Iterator[str]:
    comparison = scope.comparison
    for reason in comparison.reasons:
        message = describe(reason, scope)
        if not (reason.effect or message.leads or is_about_set_up(reason)):
            yield message.text
    if comparison.noise and comparison.noise.too_small and comparison.cases.regressed:
        yield noise_summary(scope)


def _about_shared_edits(scope: Scope) -> Iterator[_Statement]:
    for edit in scope.comparison.shared_edits:
        text = findings.shared_edit_sentence(edit)
        yield _Statement(text, Effect.REVIEW, leads=True, is_edit=True)


def _by_sentence(cases: Iterable[Case], scope: Scope) -> dict[str, list[Case]]:
    """A case counts under its weightiest finding only, so the counts add up to the entries."""
    weightiest: dict[str, Case] = {}
    for case in cases:
        weightiest.setdefault(case.key, case)
    groups: dict[str, list[Case]] = {}
    for case in weightiest.values():
        if case.finding:
            groups.setdefault(findings.template_for(case, case.finding, scope), []).append(case)
    return groups


def _about_findings(scope: Scope) -> Iterator[_Statement]:
    comparison = scope.comparison
    for template, cases in _by_sentence(scope.findings, scope).items():
        found = [case.finding for case in cases if case.finding]
        kind = found[0].kind
        gates = _TOLD_BY_A_GATE.get(kind, ())
        if any(reason.code in gates for reason in comparison.reasons):
            continue
        statement = _Statement(findings.filled(template, cases, scope), found[0].effect)
        statement.is_about_drops = kind not in LOST_KINDS
        if kind in (Kind.BROKE, Kind.DROPPED) and not cases[0].is_held:
            statement.broken_cases = len(cases)
            statement.says_less = {each.metric for each in found} <= comparison.wide_falls.keys()
        yield statement


def _without_findings(scope: Scope) -> str:
    comparison = scope.comparison
    if waiver := comparison.waiver:
        return f"{quote(waiver.by)} accepted this change, with the reason {quote(waiver.reason)}."
    if comparison.verdict == "not-compared":
        if comparison.baseline.files:
            return "Every case of the baseline was removed on purpose."
        return "There is no baseline."

    cases = comparison.cases
    results, models = cases.matched - len(cases.unscored), len(comparison.models)
    compared = plural(results, "case")
    if models > 1:
        compared = f"{plural(results, 'result')} of {models} models"
    costs_more = any(change.shift.delta > 0 for change in comparison.trade.usage)
    nothing = "No result" if costs_more else "Nothing"
    if not cases.regressed:
        return f"{nothing} got worse in {compared}."
    if all(case.accepted for case in cases.regressed):
        return f"{nothing} got worse in {compared}, other than what is accepted."
    if comparison.noise is None:
        return f"{nothing} got worse beyond the limits in {compared}."
    if any(shift.gain < 0 for shift in _clear_shifts(comparison)):
        return f"A mean got worse in {compared}, but no gate failed."
    return f"{nothing} got worse beyond noise in {compared}."


def _about_excused(scope: Scope) -> Iterator[str]:
    """A score that dipped and came back is no news. Its case is listed with the others."""
    cleared, within_noise = [], []
    for case in scope.comparison.excused:
        if not case.finding or case.finding.kind is not Kind.CLEARED:
            within_noise.append(case)
        elif is_about_passing(case) or case.level.serious:
            cleared.append(case)
    if within_noise:
        yield findings.excused_sentence(within_noise, scope)
    for template, cases in _by_sentence(cleared, scope).items():
        yield findings.filled(template, cases, scope)


def _about_serious_failures(scope: Scope) -> Iterator[str]:
    """A serious case that fails is always mentioned, even where it is no news."""
    cases = scope.comparison.cases
    named = {case.key for case in scope.findings}
    for template, failing in (
        (_STILL_FAIL, cases.still_failing),
        (findings.TEMPLATES[Kind.SERIOUS_UNSTEADY], filter(stopped_passing, cases.regressed)),
    ):
        known = [
            case for case in failing if _is_serious_and_no_news(case) and case.key not in named
        ]
        named.update(case.key for case in known)
        if known:
            yield findings.filled(template, known, scope)


def _is_serious_and_no_news(case: Case) -> bool:
    return case.level.serious and not case.finding and not case.accepted


def _about_subset(subset: Subset) -> str:
    sentence = f"This run has only some of the cases: {subset.ran:,} of {subset.of:,} ran"
    if subset.serious_not_run:
        return f"{sentence}, and {plural(subset.serious_not_run, 'serious case')} did not."
    return f"{sentence}."
