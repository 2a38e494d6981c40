"""What the author should do next."""

from collections.abc import Iterator

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Effect
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.cases import LOST_KINDS
from eval_compare.reports.messages.findings import count_of
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope

_CHECK_THE_EDIT = "Check that the edit of the test is intended."
_REMOVED_STEP = "Bring back what was removed, unless that is intended."
_ERRORED_STEP = "Find out why results are missing, and run the evals again."


def next_steps(scope: Scope) -> list[str]:
    comparison = scope.comparison
    if comparison.waiver:
        return []
    leading, others = [], []
    for reason in comparison.reasons:
        message = describe(reason, scope)
        if message.next_step and message.leads:
            leading.append(message.next_step)
        elif message.next_step:
            others.append(message.next_step)
    steps = [*leading, *_about_cases(scope), *others]
    may_be_luck = comparison.verdict != "pass" and not scope.edits_explain_all
    if comparison.suspects and may_be_luck and not scope.context.on_base_branch:
        steps.append(_more_tries(scope))
    return list(dict.fromkeys(steps))


def rerun_title(scope: Scope) -> str:
    """Returns the words that introduce the command which runs the findings."""
    comparison = scope.comparison
    count = len(comparison.to_run_again)
    which = "the findings"
    if count < len(comparison.findings):
        which = f"{count:,} of the {len(comparison.findings):,} findings"
    if scope.context.rerun_is_users_command:
        return f"To run just {which}"
    return f"To run just {which}, add your usual arguments to this"


def _about_cases(scope: Scope) -> Iterator[str]:
    if scope.comparison.shared_edits:
        yield _CHECK_THE_EDIT
    others = []
    for case in scope.findings:
        kind = case.finding.kind if case.finding else None
        if kind is Kind.EDITED:
            yield _CHECK_THE_EDIT
        elif kind in LOST_KINDS:
            yield _REMOVED_STEP if case.status == "removed" else _ERRORED_STEP
        elif kind is Kind.OUTSIDE:
            yield f"Find out what changed, and run the evals of {scope.base} again."
        elif not scope.shared_edits_of(case):
            others.append(case)
    if others:
        must_fix = others[0].effect is Effect.BLOCK and not scope.context.is_only_reported
        verb = "Fix" if must_fix else "Look at"
        yield f"{verb} the {agreeing(count_of(others), 'case', 'cases')} below."


def _more_tries(scope: Scope) -> str:
    comparison = scope.comparison
    names = dict.fromkeys(suspect.case_id for suspect in comparison.suspects)
    suspects = plural(len(names), "suspect case")
    setting = f"set {quote('recheck-command')} to run just {suspects} again"
    if scope.context.rerun_is_recheck:
        step = "Bad luck? Re-run the job: a flake clears, and a real break stays."
        return step if comparison.rechecks.runs else f"{step} Or {setting}."
    if comparison.rechecks.runs:
        return f"Bad luck? One more recheck of {suspects} would help to tell."
    if scope.context.job_url:
        return f"Bad luck? To find out, {setting}."
    return (
        f"Bad luck? Run {suspects} ({quote_some(names, 5)}) again and add the results with "
        "--recheck, or let --recheck-command do that."
    )
