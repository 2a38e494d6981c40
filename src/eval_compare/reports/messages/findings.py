"""The sentences that count and name cases. A case on several models counts once."""

from collections.abc import Sequence

from eval_compare.core.result import Case, Kind, SharedEdit
from eval_compare.core.runs import PASSED
from eval_compare.errors import plural, quote_some
from eval_compare.reports.messages.cases import PART_NAMES, listed
from eval_compare.reports.messages.noise import breaks_in_base_runs
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope

# Each sentence in the singular and the plural. `cases` counts and names them.
_SENTENCES = {
    Kind.CONFIRMED: (
        "{cases} kept failing when run again.",
        "{cases} kept failing when run again.",
    ),
    Kind.SERIOUS_BROKE: (
        "{serious} failed. It passes {there}.",
        "{serious} failed. They pass {there}.",
    ),
    Kind.SERIOUS_FELL: (
        "{serious} scored worse than it does {there}.",
        "{serious} scored worse than they do {there}.",
    ),
    Kind.SERIOUS_LOST: (
        "{serious} is removed or has no result. It passed {there}.",
        "{serious} are removed or have no result. They passed {there}.",
    ),
    Kind.OVER_LIMIT: (
        "{cases} got worse by more than the limit.",
        "{cases} got worse by more than the limit.",
    ),
    Kind.BROKE: (
        "{cases} did far worse than it does {there}.",
        "{cases} did far worse than they do {there}.",
    ),
    Kind.DROPPED: (
        "{cases} did worse than {there}.",
        "{cases} did worse than {there}.",
    ),
    Kind.SERIOUS_UNSTEADY: (
        "{serious} did badly. It also does now and then {there}.",
        "{serious} did badly. They also do now and then {there}.",
    ),
    Kind.FAILED_AGAIN: (
        "{cases} failed more than once, but not often enough to confirm a break.",
        "{cases} failed more than once, but not often enough to confirm a break.",
    ),
    Kind.NEW_FAILURE: (
        "{cases} failed, and has no result {there} to compare with.",
        "{cases} failed, and have no result {there} to compare with.",
    ),
    Kind.EDITED: (
        "The test itself was edited in {cases}.",
        "The test itself was edited in {cases}.",
    ),
    Kind.LOST: (
        "{cases} is removed, or lacks a result that the baseline has.",
        "{cases} are removed, or lack a result that the baseline has.",
    ),
    Kind.BECAME_SERIOUS: (
        "{cases} already failed {there}, and is now marked as serious.",
        "{cases} already failed {there}, and are now marked as serious.",
    ),
    Kind.CLEARED: (
        "{cases} failed, and recovered when run again.",
        "{cases} failed, and recovered when run again.",
    ),
}


def counted(cases: Sequence[Case], noun: str) -> str:
    """Such as: 2 cases ("a", "b")."""
    names = {case.key: case.case_id for case in cases}
    return f"{plural(len(names), noun)} ({quote_some(names.values(), 3)})"


def count_of(cases: Sequence[Case]) -> int:
    return len({case.key for case in cases})


def kind_sentence(kind: Kind, cases: Sequence[Case], scope: Scope) -> str:
    noise = scope.comparison.noise
    if kind is Kind.BROKE and noise and noise.base_runs > 1 and all(map(_never_failed, cases)):
        runs = scope.runs_of_base(noise.base_runs)
        return f"{counted(cases, 'case')} failed that never failed in {runs}."
    sentence = agreeing(count_of(cases), *_SENTENCES[kind])
    return sentence.format(
        cases=counted(cases, "case"),
        serious=counted(cases, "serious case"),
        there=scope.base_or_baseline,
    )


def _never_failed(case: Case) -> bool:
    finding = case.finding
    return finding is not None and finding.metric == PASSED and finding.usual == 1


def excused_sentence(cases: Sequence[Case], scope: Scope) -> str:
    """For cases that broke, but no more of them than noise explains."""
    verb = "failed"
    if any(case.finding and case.finding.metric != PASSED for case in cases):
        verb = "did badly"
    sentence = f"{counted(cases, 'usually steady case')} {verb}, which noise can explain"
    noise = scope.comparison.noise
    if noise and noise.broke_in_base_runs and noise.broke_in_base_runs[1]:
        return f"{sentence}: so did {breaks_in_base_runs(scope)}."
    return f"{sentence}."


def known_failures_sentence(cases: Sequence[Case], scope: Scope) -> str:
    verbs = agreeing(count_of(cases), "still fails, as it does", "still fail, as they do")
    return f"{counted(cases, 'serious case')} {verbs} {scope.base_or_baseline}."


def flaky_serious_sentence(cases: Sequence[Case], scope: Scope) -> str:
    subject = agreeing(count_of(cases), "It also fails", "They also fail")
    return f"{counted(cases, 'serious case')} failed. {subject} now and then on {scope.base}."


def accepted_sentence(cases: Sequence[Case]) -> str:
    return f"The settings accept the change in {counted(cases, 'case')}."


def shared_edit_sentence(edit: SharedEdit, scope: Scope) -> str:
    sentence = f"The {PART_NAMES[edit.part]} was edited in {plural(edit.cases, 'case')}"
    if not edit.metrics:
        return f"{sentence}."
    metrics = listed([scope.metric(metric) for metric in edit.metrics[:5]])
    return f"{sentence}, so their drops in {metrics} may come from the test and not the system."
