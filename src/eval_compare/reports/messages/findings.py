"""The sentences that count and name cases. A case on several models counts once."""

from collections.abc import Sequence

from eval_compare.core.model.findings import Finding, Kind
from eval_compare.core.model.result import Case, SharedEdit
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import quote_some
from eval_compare.reports.messages.cases import (
    LOST_KINDS,
    PART_NAMES,
    is_about_passing,
    stopped_passing,
)
from eval_compare.reports.messages.noise import usual_breaks
from eval_compare.reports.messages.numbers import agreeing_words, counted
from eval_compare.reports.messages.scope import Scope

_OUTSIDE = "So the cause is outside this change, such as a change of the provider's model."

# `cases` and `serious` count and name the cases. The other fields are in `filled`.
TEMPLATES = {
    Kind.CONFIRMED: "{cases} kept failing when run again.",
    Kind.SERIOUS_BROKE: "{serious} failed. {They} passed {there}.",
    Kind.SERIOUS_FELL: "{serious} scored worse than {there}.",
    Kind.SERIOUS_LOST: "{serious} {lost}. {They} passed {there}.",
    Kind.OVER_LIMIT: "{cases} got worse by more than the limit.",
    Kind.BROKE: "{cases} did worse than usual, going by {base_runs}.",
    Kind.DROPPED: "{cases} did worse than {there}.",
    Kind.SERIOUS_UNSTEADY: "{serious} failed. {They} also {fail} now and then {there}.",
    Kind.FAILED_AGAIN: "{cases} failed more than once, but not often enough to confirm a break.",
    Kind.OUTSIDE: "{cases} failed, and now {fail} on {base} too. " + _OUTSIDE,
    Kind.NEW_FAILURE: "{cases} failed, and {have} no result {there} to compare with.",
    Kind.EDITED: "The test itself was edited in {cases}.",
    Kind.LOST: "{cases} {lost}.",
    Kind.BECAME_SERIOUS: "{cases} already failed {there}, and {are} now marked as serious.",
    Kind.CLEARED: "{cases} failed, but passed at least as many tries as {they} failed.",
}
_ABOUT_SCORES = {
    Kind.CONFIRMED: "{cases} did worse than usual again in the rechecks, too often to be bad luck.",
    Kind.SERIOUS_UNSTEADY: "{serious} scored far worse than usual {there}.",
    Kind.FAILED_AGAIN: "{cases} did worse than usual more than once, "
    "but not often enough to confirm a break.",
    Kind.OUTSIDE: "{cases} did worse than usual, and now {do} on {base} too. " + _OUTSIDE,
    Kind.CLEARED: "{cases} did worse than usual, but in no more than half of {their} tries.",
}
_HOW_LOST = {
    "removed": "{were} removed",
    "unscored": "{have} no result",
    "added": "{are} new and errored",
}
_HELD = "{cases} did badly in an earlier attempt on this commit, and in most tries so far."
_KEPT_ERRORING = "{cases} errored in every try. {They} had a result {there}."
_FAILED_TOO_OFTEN = "{cases} failed in several tries, too often to be bad luck."
_PASSED_THERE = "{cases} failed. {They} passed {there}."
_NEVER_FAILED = "{cases} failed. {They} passed all {base_runs}."
_BROKEN_AGAIN = "{cases} had been fixed on {base}, and {are} broken again."
_MAY_BE_NOISE = " With no history, that may be noise."


def names_of(cases: Sequence[Case]) -> list[str]:
    return list({case.key: case.case_id for case in cases}.values())


def count_of(cases: Sequence[Case]) -> int:
    return len(names_of(cases))


def template_for(case: Case, finding: Finding, scope: Scope) -> str:
    """Returns the sentence that is true of this case. Cases that have the same one share it."""
    kind = finding.kind
    if kind in LOST_KINDS:
        how = _HOW_LOST.get(case.status, "lost a score or some trials")
        return TEMPLATES[kind].replace("{lost}", how)
    if case.is_held and kind is not Kind.CLEARED:
        return _HELD
    if kind in (Kind.BROKE, Kind.DROPPED):
        return _about_a_drop(case, kind, scope)
    if kind is Kind.CONFIRMED and finding.metric is None:
        return _KEPT_ERRORING
    if kind in _ABOUT_SCORES and not is_about_passing(case):
        return _ABOUT_SCORES[kind]
    if kind is Kind.CONFIRMED and finding.tally and finding.tally.failed < finding.tally.tries:
        return _FAILED_TOO_OFTEN
    return TEMPLATES[kind]


def _about_a_drop(case: Case, kind: Kind, scope: Scope) -> str:
    places = scope.comparison.usual_places
    always_passed = False
    if stopped_passing(case):
        values = scope.comparison.base_values(case, PASSED)
        always_passed = all(values[place] == 1 for place in places)
    if len(places) == 1:
        sentence = _PASSED_THERE if always_passed else TEMPLATES[Kind.DROPPED]
        return sentence + _MAY_BE_NOISE if kind is Kind.DROPPED else sentence
    if always_passed:
        return _NEVER_FAILED
    return _BROKEN_AGAIN if case.was_fixed else TEMPLATES[kind]


def filled(template: str, cases: Sequence[Case], scope: Scope) -> str:
    return template.format(
        cases=counted(names_of(cases), "case"),
        serious=counted(names_of(cases), "serious case"),
        there=scope.there,
        base=scope.base,
        base_runs=scope.base_runs,
        **agreeing_words(count_of(cases)),
    )


def excused_sentence(cases: Sequence[Case], scope: Scope) -> str:
    """Returns the sentence for cases that broke, but no more of them than noise explains."""
    verb = "failed" if all(map(stopped_passing, cases)) else "did worse"
    sentence = f"{counted(names_of(cases), 'usually steady case')} {verb}"
    noise = scope.comparison.noise
    if noise and noise.broke_in_base_runs and len(cases) <= noise.broke_in_base_runs[1]:
        return f"{sentence}, which noise can explain: {usual_breaks(noise, scope)}."
    return f"{sentence}, which one run cannot tell from bad luck."


def accepted_sentence(cases: Sequence[Case], scope: Scope) -> str:
    sentence = f"The settings accept the change in {counted(names_of(cases), 'case')}"
    models = sorted({case.model for case in cases})
    if len(models) < len(scope.comparison.models):
        return f"{sentence}, on {quote_some(models, 3)}."
    return f"{sentence}."


def shared_edit_sentence(edit: SharedEdit) -> str:
    members = sorted(edit.members, key=lambda case: case.case_id)
    sentence = f"The {PART_NAMES[edit.part]} was edited in {counted(names_of(members), 'case')}"
    if any(case.status == "regressed" for case in edit.members):
        return f"{sentence}, so a drop there may come from the test and not from the system."
    return f"{sentence}."
