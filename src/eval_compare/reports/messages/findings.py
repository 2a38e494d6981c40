"""The sentences that count and name cases. A case on several models counts once."""

from collections.abc import Sequence

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.result import Case, SharedEdit
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote_some
from eval_compare.reports.messages.cases import PART_NAMES, is_about_passing, stopped_passing
from eval_compare.reports.messages.noise import usual_breaks
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope

# `cases` and `serious` count and name the cases. The other fields are in `kind_sentence`.
_SENTENCES = {
    Kind.CONFIRMED: "{cases} kept failing when run again.",
    Kind.SERIOUS_BROKE: "{serious} failed. {They} passed {there}.",
    Kind.SERIOUS_FELL: "{serious} scored worse than {there}.",
    Kind.SERIOUS_LOST: "{serious} {lost}. {They} passed {there}.",
    Kind.OVER_LIMIT: "{cases} got worse by more than the limit.",
    Kind.BROKE: "{cases} did worse than usual, going by {base_runs}.",
    Kind.DROPPED: "{cases} did worse than {there}.",
    Kind.SERIOUS_UNSTEADY: "{serious} failed. {They} also {fail} now and then {there}.",
    Kind.FAILED_AGAIN: "{cases} failed more than once, but not often enough to confirm a break.",
    Kind.OUTSIDE: "{cases} failed, and now {fail} {on_base} too. "
    "So the cause is outside this change, such as a change of the provider's model.",
    Kind.NEW_FAILURE: "{cases} failed, and {have} no result {there} to compare with.",
    Kind.EDITED: "The test itself was edited in {cases}.",
    Kind.LOST: "{cases} {lost}.",
    Kind.BECAME_SERIOUS: "{cases} already failed {there}, and {are} now marked as serious.",
    Kind.CLEARED: "{cases} failed, and passed when run again.",
}
_PASSED_THERE = "{cases} failed. {They} passed {there}."
_MAY_BE_NOISE = " With no earlier runs, that may be noise."
_NEVER_FAILED = "{cases} failed. {They} passed all {base_runs}."
_FAILED_TOO_OFTEN = "{cases} failed again in the rechecks, too often to be bad luck."
_KEPT_ERRORING = "{cases} errored in every try, and always had a result {there}."
# For where not every one of the cases failed.
_ABOUT_SCORES = {
    Kind.CONFIRMED: "{cases} did worse than usual again in the rechecks, too often to be bad luck.",
    Kind.SERIOUS_UNSTEADY: "{serious} scored far worse than usual {there}.",
    Kind.FAILED_AGAIN: "{cases} did worse than usual more than once, "
    "but not often enough to confirm a break.",
    Kind.CLEARED: "{cases} did worse than usual, and recovered when run again.",
}


def counted(cases: Sequence[Case], noun: str) -> str:
    """Such as: 2 cases ("a", "b")."""
    names = {case.key: case.case_id for case in cases}
    return f"{plural(len(names), noun)} ({quote_some(names.values(), 3)})"


def count_of(cases: Sequence[Case]) -> int:
    return len({case.key for case in cases})


def kind_sentence(kind: Kind, cases: Sequence[Case], scope: Scope) -> str:
    count = count_of(cases)
    return _sentence_for(kind, cases, scope).format(
        cases=counted(cases, "case"),
        serious=counted(cases, "serious case"),
        there=scope.base_or_baseline,
        on_base=f"on {scope.base}",
        base_runs=scope.usual_runs,
        lost=how_lost(cases[0], count),
        They=agreeing(count, "It", "They"),
        fail=agreeing(count, "fails", "fail"),
        have=agreeing(count, "has", "have"),
        are=agreeing(count, "is", "are"),
    )


def _sentence_for(kind: Kind, cases: Sequence[Case], scope: Scope) -> str:
    if kind in (Kind.DROPPED, Kind.BROKE) and len(scope.comparison.usual_places) == 1:
        sentence = _SENTENCES[Kind.DROPPED]
        if all(_passed_every_run(case, scope) for case in cases):
            sentence = _PASSED_THERE
        return sentence + _MAY_BE_NOISE if kind is Kind.DROPPED else sentence
    if kind in (Kind.DROPPED, Kind.BROKE) and all(_passed_every_run(c, scope) for c in cases):
        return _NEVER_FAILED
    if kind is Kind.CONFIRMED and all(case.status == "unscored" for case in cases):
        return _KEPT_ERRORING
    if kind in _ABOUT_SCORES and not all(map(is_about_passing, cases)):
        return _ABOUT_SCORES[kind]
    if kind is Kind.CONFIRMED and not all(map(_failed_every_look, cases)):
        return _FAILED_TOO_OFTEN
    return _SENTENCES[kind]


def _passed_every_run(case: Case, scope: Scope) -> bool:
    """It fails now, and passed in each base run that counts."""
    if not stopped_passing(case):
        return False
    values = scope.comparison.base_values(case, PASSED)
    return all(values[place] == 1 for place in scope.comparison.usual_places)


def _failed_every_look(case: Case) -> bool:
    tally = case.finding and case.finding.tally
    return not tally or tally.failed == tally.tries


def how_lost(case: Case, count: int = 1) -> str:
    if case.status == "removed":
        return f"{agreeing(count, 'was', 'were')} removed"
    if case.status == "unscored":
        return f"{agreeing(count, 'has', 'have')} no result"
    if case.status == "added":
        return f"{agreeing(count, 'is', 'are')} new and errored"
    return "lost a score or some trials"


def excused_sentence(cases: Sequence[Case], scope: Scope) -> str:
    """For cases that broke, but no more of them than noise explains."""
    verb = "failed" if all(map(stopped_passing, cases)) else "did worse"
    sentence = f"{counted(cases, 'usually steady case')} {verb}"
    noise = scope.comparison.noise
    if noise and noise.broke_in_base_runs and noise.broke_in_base_runs[1]:
        return (
            f"{sentence}, which noise can explain: a run of {scope.base} has {usual_breaks(scope)}."
        )
    return f"{sentence}, which one run cannot tell from bad luck."


def known_failures_sentence(cases: Sequence[Case], scope: Scope) -> str:
    verbs = agreeing(count_of(cases), "still fails, as it does", "still fail, as they do")
    return f"{counted(cases, 'serious case')} {verbs} {scope.base_or_baseline}."


def accepted_sentence(cases: Sequence[Case], scope: Scope) -> str:
    sentence = f"The settings accept the change in {counted(cases, 'case')}"
    models = sorted({case.model for case in cases})
    if len(models) < len(scope.comparison.models):
        return f"{sentence}, on {quote_some(models, 3)}."
    return f"{sentence}."


def shared_edit_sentence(edit: SharedEdit) -> str:
    members = sorted(edit.members, key=lambda case: case.case_id)
    sentence = f"The {PART_NAMES[edit.part]} was edited in {counted(members, 'case')}"
    if any(case.status == "regressed" for case in edit.members):
        return f"{sentence}, so a drop there may come from the test and not from the system."
    return f"{sentence}."
