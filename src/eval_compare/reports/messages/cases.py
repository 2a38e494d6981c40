"""The words for one case: what happened to it, and how it has done on the base branch."""

from collections.abc import Sequence

from eval_compare.core.model.columns import scored
from eval_compare.core.model.findings import Finding, Kind
from eval_compare.core.model.result import Case, Change, Details, Result, TestPart
from eval_compare.core.model.runs import PASSED, Check
from eval_compare.errors import plural, quote
from eval_compare.reports.messages.numbers import distinct, number, span
from eval_compare.reports.messages.scope import Scope

KIND_LABELS = {
    Kind.CONFIRMED: "confirmed",
    Kind.SERIOUS_BROKE: "serious and broke",
    Kind.SERIOUS_FELL: "serious and fell",
    Kind.SERIOUS_LOST: "serious and lost",
    Kind.OVER_LIMIT: "over the limit",
    Kind.BROKE: "broke",
    Kind.DROPPED: "dropped",
    Kind.SERIOUS_UNSTEADY: "serious and unsteady",
    Kind.FAILED_AGAIN: "failed again",
    Kind.OUTSIDE: "fails on the base commit too",
    Kind.NEW_FAILURE: "new and failing",
    Kind.EDITED: "edited",
    Kind.LOST: "lost",
    Kind.BECAME_SERIOUS: "became serious",
    Kind.CLEARED: "cleared",
}

LOST_KINDS = (Kind.LOST, Kind.SERIOUS_LOST)

PART_NAMES: dict[TestPart, str] = {
    "input": "input",
    "expected": "expected answer",
    "grader": "grader",
}

MOST_CHANGES = 2
"""How many of a case's changes its line shows."""


def listed(words: Sequence[str]) -> str:
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def passing(share: float) -> str:
    if share == 1:
        return "pass"
    if share == 0:
        return "fail"
    return f"passes {share:.0%}"


def change_text(change: Change) -> str:
    if change.metric == PASSED:
        return f"{passing(change.baseline)} → {passing(change.candidate)}"
    before, after = distinct(change.baseline, change.candidate)
    return f"{quote(change.metric)} {before} → {after}"


def stopped_passing(case: Case) -> bool:
    """Returns whether it passes less often than in the baseline."""
    return any(change.metric == PASSED and change.gain < 0 for change in case.changes)


def is_about_passing(case: Case) -> bool:
    """Returns whether its finding is that it failed, and not only that a score was worse."""
    return stopped_passing(case) or (case.finding is not None and case.finding.metric == PASSED)


def telling_changes(case: Case) -> list[Change]:
    """Returns the changes behind its status: passing first, and then the finding's metric."""
    regressed = case.status == "regressed"
    changes = [change for change in case.changes if (change.gain < 0) == regressed]
    if case.finding and len(changes) > 1:
        worst = case.finding.metric
        changes.sort(key=lambda change: (change.metric != PASSED, change.metric != worst))
    return changes


def telling_metric(case: Case) -> str:
    if changes := telling_changes(case):
        return changes[0].metric
    return (case.finding and case.finding.metric) or PASSED


def what_happened(case: Case, details: Details) -> str:
    changes = telling_changes(case)
    if not changes:
        return _present_state(case, details)
    texts = [change_text(change) for change in changes[:MOST_CHANGES]]
    before, now = details.baseline, details.candidate
    if before and now:
        if changes[0].metric == PASSED and max(before.trials, now.trials) > 1:
            texts[0] = f"{_passed_trials(before)} → {_passed_trials(now)} passed"
        elif changes[0].metric != PASSED and now.values.get(PASSED) == 0:
            texts.insert(0, "still fails")
    if len(changes) > MOST_CHANGES:
        texts.append(plural(len(changes) - MOST_CHANGES, "more score"))
    return ", ".join(texts)


def _present_state(case: Case, details: Details) -> str:
    """Returns the words for a case with no change against the baseline."""
    before, now = details.baseline, details.candidate
    if now is None:
        return f"removed (was {_state(before)})"
    if before is None:
        return f"added, {_state(now)}"
    if not now.values:
        if before.values:
            return f"no result (was {_state(before)})"
        return "no result on either side"
    if not before.values:
        return f"{_state(now)}, with no result in the baseline"
    if missing := sorted(before.values.keys() - now.values.keys()):
        return f"{_state(now)}, with no {quote(missing[0])} now"
    if now.errored_trials:
        return f"{_state(now)}, {plural(now.errored_trials, 'trial')} errored"
    return f"{_state(now)} on both sides"


def _state(result: Result | None) -> str:
    if result is None or not result.values:
        return "not scored"
    if PASSED not in result.values:
        scores = list(result.values.items())[:MOST_CHANGES]
        return ", ".join(f"{quote(metric)} {number(value)}" for metric, value in scores)
    if result.trials > 1:
        return f"{_passed_trials(result)} passed"
    return passing(result.values[PASSED])


def _passed_trials(result: Result) -> str:
    return f"{result.passed_trials or 0} of {result.trials - result.errored_trials}"


def trials_text(result: Result) -> str:
    parts = [plural(result.trials, "trial")]
    if result.passed_trials is not None:
        parts = [f"{_passed_trials(result)} passed"]
    if result.errored_trials:
        parts.append(f"{result.errored_trials} errored")
    return ", ".join(parts)


def check_result(check: Check) -> str:
    if check.passed is None:
        return "no result" if check.score is None else number(check.score)
    result = passing(check.passed)
    if check.score is not None and check.score != check.passed:
        result += f" ({number(check.score)})"
    return result


def remarks(case: Case, scope: Scope) -> list[str]:
    """Returns what else belongs on a case's line."""
    said = []
    finding = case.finding
    if finding and finding.kind in (Kind.CONFIRMED, Kind.CLEARED, Kind.BECAME_SERIOUS):
        said.append(KIND_LABELS[finding.kind])
    if finding and (finding.tally or finding.base_tally):
        said.append(_tries(case, finding, scope))
    if case.edited:
        said.append(f"{listed([PART_NAMES[part] for part in case.edited])} edited")
    if case.renamed_from:
        said.append(f"renamed from {quote(case.renamed_from)}")
    if case.flaky and not finding and stopped_passing(case):
        said.append("flaky")
    if case.accepted:
        said.append(f"accepted: {quote(case.accepted.reason)}")
    return said


def _tries(case: Case, finding: Finding, scope: Scope) -> str:
    """Returns a text such as: failed 3 of 3 tries here, and passed 3 of 3 on "main"."""
    good, bad = ("passed", "failed") if is_about_passing(case) else ("better in", "worse in")
    parts = []
    if tally := finding.tally:
        outcome = "errored in" if finding.metric is None else bad
        with_earlier = ", counting earlier attempts" if case.is_held else ""
        parts.append(f"{outcome} {tally.failed} of {tally.tries} tries{with_earlier}")
    if tally := finding.base_tally:
        outcome = f"{bad} {tally.failed}" if tally.failed else f"{good} {tally.tries}"
        parts.append(f"{outcome} of {tally.tries} on {scope.base}")
    return " here, and ".join(parts)


def record(case: Case, scope: Scope) -> str:
    """Returns how a case has done on the base branch. It is empty with no history."""
    if not scope.comparison.history_runs:
        return ""
    metric = telling_metric(case)
    values = scored(scope.comparison.base_values(case, metric))
    runs = len(values)
    if runs == 0:
        return ""
    if runs == 1:
        return "no history"
    if metric != PASSED:
        return f"{span(*distinct(min(values), max(values)))} in the last {runs} runs"

    failed = [value < 1 for value in values]
    failures = sum(failed)
    if failures == 0:
        return f"passed the last {runs} runs"
    if failures == runs:
        return f"failing for at least {runs} runs"
    streak = failed.index(not failed[0])
    if failed[0] and streak == failures:
        return f"failing for the last {plural(streak, 'run')}"
    if not failed[0] and not case.flaky and streak + failures == runs:
        return f"fixed {plural(streak, 'run')} ago"
    return f"failed {failures} of the last {runs}"
