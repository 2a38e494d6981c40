"""The top of every report: the headline, and the other sentences that explain the verdict."""

from collections.abc import Iterator

from msgspec import Struct

from eval_compare.core.model import reasons
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import Case, Comparison, Subset
from eval_compare.errors import plural, quote
from eval_compare.reports.messages import findings
from eval_compare.reports.messages.cases import (
    LOST_KINDS,
    is_about_passing,
    listed,
    stopped_passing,
)
from eval_compare.reports.messages.message import describe
from eval_compare.reports.messages.noise import backing, noise_summary
from eval_compare.reports.messages.scope import Scope

_EFFECTS = {"block": Effect.BLOCK, "review": Effect.REVIEW}

# A failed gate of these types names the cases of that kind itself.
_TOLD_BY_A_GATE = {
    Kind.OVER_LIMIT: (reasons.CasesFell, reasons.TotalsFell),
    Kind.LOST: (reasons.TooManyLost,),
}
# These say how the broken cases compare with noise.
_BREAK_TESTS = (reasons.CasesBroke, reasons.ManyDrops, reasons.MostCasesBroke)
# An edit of the tests can be the cause of these.
_ABOUT_DROPS = (*_BREAK_TESTS, reasons.ScoresFell, reasons.MeanFell, reasons.CasesFell)


class Explanation(Struct, frozen=True):
    headline: str
    points: list[str]
    """The other sentences that stay in the open, weightiest first."""
    notes: list[str]
    """Those that may be folded away."""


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

    good_news = _texts_of_good_news(scope)
    asides = [*good_news[:1], *_about_serious_failures(scope)]
    if comparison.verdict == "pass" and not comparison.waiver:
        headline += [*_about_excused(scope), *asides]
    else:
        points += asides
    if comparison.cases.accepted:
        points.append(findings.accepted_sentence(comparison.cases.accepted, scope))
    if comparison.subset:
        headline.append(_about_subset(comparison.subset))
    return Explanation(" ".join(headline), points, [*good_news[1:], *_notes(scope)])


def _statements(scope: Scope) -> list[_Statement]:
    """All that bears on the verdict or must not be missed, weightiest first."""
    statements = [*_about_shared_edits(scope), *_about_findings(scope)]
    for reason in scope.comparison.reasons:
        message = describe(reason, scope)
        if backed := _backed_by(reason, statements):
            backed.text += f" {backing(reason, backed.broken_cases, scope)}"
        elif (reason.effect or message.leads) and not _is_outweighed(reason, scope):
            statement = _Statement(message.text, reason.effect, message.leads)
            statement.is_about_drops = isinstance(reason, _ABOUT_DROPS)
            statement.says_less = isinstance(reason, _BREAK_TESTS)
            statements.append(statement)

    noise = scope.comparison.noise
    clear_breaks = noise.broke if noise else 0

    def weightiest_first(statement: _Statement) -> tuple[bool, int, bool]:
        names_lesser_drops = statement.broken_cases > clear_breaks
        return not statement.leads, -statement.effect, names_lesser_drops or statement.says_less

    return sorted(statements, key=weightiest_first)


def _is_outweighed(reason: reasons.Reason, scope: Scope) -> bool:
    """Beside a block, a mere doubt about the same drops would read as a second opinion."""
    return isinstance(reason, reasons.ManyDrops) and scope.comparison.verdict == "block"


def _backed_by(reason: reasons.Reason, statements: list[_Statement]) -> _Statement | None:
    if isinstance(reason, _BREAK_TESTS):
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


def _texts_of_good_news(scope: Scope) -> list[str]:
    rises = [reason for reason in scope.comparison.reasons if is_good_news(reason)]
    return [describe(reason, scope).text for reason in rises]


def is_good_news(reason: reasons.Reason) -> bool:
    return isinstance(reason, reasons.ScoresRose)


def _notes(scope: Scope) -> Iterator[str]:
    comparison = scope.comparison
    for reason in comparison.reasons:
        message = describe(reason, scope)
        if not (reason.effect or message.leads or is_good_news(reason)):
            yield message.text
    if comparison.noise and comparison.noise.too_small and comparison.cases.regressed:
        yield noise_summary(comparison.noise, scope)


def _about_shared_edits(scope: Scope) -> Iterator[_Statement]:
    for edit in scope.comparison.shared_edits:
        text = findings.shared_edit_sentence(edit)
        yield _Statement(text, Effect.REVIEW, leads=True, is_edit=True)


def _about_findings(scope: Scope) -> Iterator[_Statement]:
    """A case counts under its weightiest finding only, so the counts add up to the entries."""
    weightiest: dict[str, Case] = {}
    for case in scope.findings:
        weightiest.setdefault(case.key, case)

    groups: dict[tuple[Kind, Effect, str], list[Case]] = {}
    for case in weightiest.values():
        if finding := case.finding:
            how_lost = findings.how_lost(case) if finding.kind in LOST_KINDS else ""
            groups.setdefault((finding.kind, finding.effect, how_lost), []).append(case)

    for (kind, effect, _), cases in groups.items():
        gates = _TOLD_BY_A_GATE.get(kind, ())
        if not any(isinstance(reason, gates) for reason in scope.comparison.reasons):
            statement = _Statement(findings.kind_sentence(kind, cases, scope), effect)
            statement.is_about_drops = kind not in LOST_KINDS
            if kind is Kind.BROKE or (kind is Kind.DROPPED and scope.comparison.history_runs):
                statement.broken_cases = len(cases)
                metrics = {case.finding.metric for case in cases if case.finding}
                statement.says_less = metrics <= scope.wide_falls.keys()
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
    compared = _size(cases.matched - len(cases.unscored), scope)
    if not cases.regressed:
        return f"Nothing got worse in {compared}."
    if all(case.accepted for case in cases.regressed):
        return f"Nothing got worse in {compared}, other than what is accepted."
    if comparison.noise is None:
        return f"Nothing got worse beyond the limits in {compared}."
    return f"Nothing got worse beyond noise in {compared}."


def _size(results: int, scope: Scope) -> str:
    models = len(scope.comparison.models)
    if models > 1:
        return f"{plural(results, 'result')} of {models} models"
    return plural(results, "case")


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
    if cleared:
        yield findings.kind_sentence(Kind.CLEARED, cleared, scope)


def _about_serious_failures(scope: Scope) -> Iterator[str]:
    """A serious case that fails is always mentioned, even where it is no news."""
    cases = scope.comparison.cases
    known = list(filter(_is_serious_and_no_news, cases.still_failing))
    if known and scope.several_models:
        named = {case.key for case in scope.findings}
        known = [case for case in known if case.key not in named]
    if known:
        yield findings.known_failures_sentence(known, scope)

    known_keys = {case.key for case in known}
    flaky = []
    for case in filter(_is_serious_and_no_news, cases.regressed):
        if stopped_passing(case) and case.key not in known_keys:
            flaky.append(case)
    if flaky:
        yield findings.kind_sentence(Kind.SERIOUS_UNSTEADY, flaky, scope)


def _is_serious_and_no_news(case: Case) -> bool:
    return case.level.serious and not case.finding and not case.accepted


def _about_subset(subset: Subset) -> str:
    sentence = f"This run has only some of the cases: {subset.ran:,} of {subset.of:,} ran"
    if subset.serious_not_run:
        return f"{sentence}, and {plural(subset.serious_not_run, 'serious case')} did not."
    return f"{sentence}."


def qualifier(comparison: Comparison) -> str:
    """A word to go with the verdict, or none."""
    if comparison.waiver:
        return "accepted"
    if comparison.verdict != "block":
        return ""
    if comparison.confirmed:
        return "confirmed"
    if comparison.suspects:
        return "unconfirmed"
    return ""


def counts_sentence(scope: Scope) -> str:
    """Each status against the baseline alone. Empty where nothing was compared."""
    comparison = scope.comparison
    if not comparison.models:
        return ""
    cases = comparison.cases
    flaky = sum(case.flaky for case in cases.regressed)
    parts = []
    for status, count in cases.counts.items():
        if not count:
            continue
        part = f"{count:,} {status}"
        if status == "regressed" and flaky:
            part += f" ({flaky:,} flaky)"
        if status == "improved" and cases.fixed:
            part += f" ({len(cases.fixed):,} fixed)"
        parts.append(part)
    unit = "Results (one per case and model)" if scope.several_models else "Cases"
    return f"{unit} against the baseline run alone: {' · '.join(parts)}."


def rechecks_sentence(comparison: Comparison) -> str:
    """What the second look cost. Empty where there was none."""
    rechecks = comparison.rechecks
    parts = []
    if rechecks.runs:
        parts.append(plural(rechecks.runs, "recheck"))
    if rechecks.base_runs:
        parts.append(plural(rechecks.base_runs, "base recheck"))
    if rechecks.attempts:
        parts.append(plural(rechecks.attempts, "earlier attempt"))
    if not parts:
        return ""
    runs = plural(rechecks.case_runs + rechecks.base_case_runs, "extra case run")
    return f"{runs} in {listed(parts)}"
