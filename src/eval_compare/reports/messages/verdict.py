"""The top of every report: the headline, and the other sentences that explain the verdict."""

from collections.abc import Iterator

from msgspec import Struct

from eval_compare.core import reasons
from eval_compare.core.reasons import Effect
from eval_compare.core.result import Case, Comparison, Kind
from eval_compare.core.runs import PASSED
from eval_compare.errors import plural, quote
from eval_compare.reports.messages import findings
from eval_compare.reports.messages.message import describe
from eval_compare.reports.messages.noise import noise_summary
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope

_EFFECTS = {"block": Effect.BLOCK, "review": Effect.REVIEW}

# A failed gate of these types names the cases of that kind itself.
_TOLD_BY_A_GATE = {
    Kind.OVER_LIMIT: (reasons.CasesFell, reasons.TotalsFell),
    Kind.LOST: (reasons.TooManyLost,),
}
# These say how the cases of the sentence before them compare with noise.
_BACKING = (reasons.CasesBroke, reasons.ManyDrops, reasons.MostCasesBroke)


class Explanation(Struct, frozen=True):
    headline: str
    points: list[str]
    """The other sentences that stay in the open, weightiest first."""
    notes: list[str]
    """Those that may be folded away."""


class _Statement(Struct, frozen=True):
    text: str
    effect: Effect = Effect.NONE
    leads: bool = False
    is_backing: bool = False


def explain(scope: Scope) -> Explanation:
    comparison = scope.comparison
    statements = [*_about_shared_edits(scope), *_about_findings(scope)]
    good_news, notes = [], []
    for reason in comparison.reasons:
        message = describe(reason, scope)
        if isinstance(reason, reasons.ScoresRose):
            good_news.append(message.text)
        elif reason.effect or message.leads:
            is_backing = isinstance(reason, _BACKING)
            statements.append(_Statement(message.text, reason.effect, message.leads, is_backing))
        else:
            notes.append(message.text)
    statements.sort(key=lambda statement: (not statement.leads, -statement.effect))

    chosen = _headline_statements(statements, comparison)
    headline = [statement.text for statement in chosen]
    points = [statement.text for statement in statements if statement not in chosen]
    points += scope.context.notes
    if comparison.waiver or not headline:
        headline = [_without_findings(scope)]
    if comparison.verdict == "pass" and not comparison.waiver:
        headline += [*good_news[:1], *_about_excused(scope), *_about_serious_failures(scope)]
        notes = good_news[1:] + notes
    else:
        points += [*good_news[:1], *_about_serious_failures(scope)]
        notes = good_news[1:] + notes
    if comparison.cases.accepted:
        points.append(findings.accepted_sentence(comparison.cases.accepted))
    if comparison.subset:
        headline.append(_about_subset(comparison))
    if comparison.noise and comparison.noise.too_small and comparison.findings:
        notes.append(noise_summary(comparison.noise, scope))
    return Explanation(" ".join(headline), points, notes)


def _headline_statements(statements: list[_Statement], comparison: Comparison) -> list[_Statement]:
    """The first statement that decides the verdict, and the counts that back it."""
    if comparison.verdict == "not-compared":
        return [statement for statement in statements if statement.leads][:1]
    effect = _EFFECTS.get(comparison.verdict)
    deciding = [statement for statement in statements if statement.effect == effect]
    if not deciding or deciding[0].leads:
        return deciding[:1]
    backing = [statement for statement in deciding[1:] if statement.is_backing]
    return [deciding[0], *backing[:1]]


def _about_shared_edits(scope: Scope) -> Iterator[_Statement]:
    for edit in scope.comparison.shared_edits:
        yield _Statement(findings.shared_edit_sentence(edit, scope), Effect.REVIEW, leads=True)


def _about_findings(scope: Scope) -> Iterator[_Statement]:
    """A case counts under its weightiest finding only, so the counts add up to the entries."""
    weightiest: dict[str, Case] = {}
    for case in scope.comparison.findings:
        weightiest.setdefault(case.key, case)

    groups: dict[tuple[Kind, Effect], list[Case]] = {}
    for case in weightiest.values():
        if case.finding:
            groups.setdefault((case.finding.kind, case.finding.effect), []).append(case)

    for (kind, effect), cases in groups.items():
        gates = _TOLD_BY_A_GATE.get(kind, ())
        if not any(isinstance(reason, gates) for reason in scope.comparison.reasons):
            yield _Statement(findings.kind_sentence(kind, cases, scope), effect)


def _without_findings(scope: Scope) -> str:
    comparison = scope.comparison
    if waiver := comparison.waiver:
        return f"{quote(waiver.by)} accepted this block, with the reason {quote(waiver.reason)}."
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
    cleared, within_noise = [], []
    for case in scope.comparison.excused:
        if case.finding and case.finding.kind is Kind.CLEARED:
            cleared.append(case)
        else:
            within_noise.append(case)
    if within_noise:
        yield findings.excused_sentence(within_noise, scope)
    if cleared:
        yield findings.kind_sentence(Kind.CLEARED, cleared, scope)


def _about_serious_failures(scope: Scope) -> Iterator[str]:
    """A serious case that fails is always mentioned, even where it is no news."""
    cases = scope.comparison.cases
    known = [case for case in cases.still_failing if _is_serious_and_no_news(case)]
    if known:
        yield findings.known_failures_sentence(known, scope)

    known_keys = {case.key for case in known}
    flaky = []
    for case in filter(_is_serious_and_no_news, cases.regressed):
        first = case.changes[0]
        if case.flaky and first.metric == PASSED and first.gain < 0 and case.key not in known_keys:
            flaky.append(case)
    if flaky:
        yield findings.flaky_serious_sentence(flaky, scope)


def _is_serious_and_no_news(case: Case) -> bool:
    return case.level.serious and not case.finding and not case.accepted


def _about_subset(comparison: Comparison) -> str:
    subset = comparison.subset
    assert subset is not None
    sentence = f"{subset.ran:,} of {subset.of:,} ran"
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
    if rechecks.attempts:
        parts.append(plural(rechecks.attempts, "earlier attempt"))
    if not parts:
        return ""
    runs = agreeing(rechecks.case_runs, "extra case run", "extra case runs")
    return f"{rechecks.case_runs:,} {runs} in {' and '.join(parts)}"
