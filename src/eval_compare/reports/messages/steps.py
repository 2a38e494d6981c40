"""What the author should do next."""

from collections.abc import Iterator

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Effect
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.json_schema import Rerun
from eval_compare.reports.messages.cases import LOST_KINDS
from eval_compare.reports.messages.findings import count_of
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.report import Step

_CHECK_THE_EDIT = "Check that the edit of the test is intended."
_REMOVED_STEP = "Bring back what was removed, unless that is intended."
_ERRORED_STEP = "Find out why results are missing, and run the evals again."


def next_steps(scope: Scope) -> list[Step]:
    comparison = scope.comparison
    if comparison.waiver:
        return []
    leading, others = [], []
    for reason in comparison.reasons:
        message = describe(reason, scope)
        # A fall on the base commit is never why this change is blocked.
        if message.next_step and message.leads and reason.code != "base-fell-too":
            leading.append(message.next_step)
        elif message.next_step:
            others.append(message.next_step)
    steps = [*leading, *_about_cases(scope), *others]
    may_be_luck = comparison.verdict != "pass" and not scope.edits_explain_all
    if comparison.suspects and may_be_luck and not scope.context.on_base_branch:
        steps.append(_more_tries(scope))
    return [*map(Step, dict.fromkeys(steps)), *_in_case_the_provider_changed(scope)]


def rerun(scope: Scope) -> Rerun | None:
    """Returns the command that runs the findings, with the words that introduce it."""
    comparison, given = scope.comparison, scope.context.rerun
    if given is None:
        return None
    count = len(comparison.to_run_again)
    description = "To run just the findings"
    if count < len(comparison.findings):
        description = f"To run just {count:,} of the {len(comparison.findings):,} findings"
    if not given.is_whole:
        description += ", add your usual arguments to this"
    return Rerun(description, given.command)


def _in_case_the_provider_changed(scope: Scope) -> Iterator[Step]:
    """Without base rechecks, a block cannot tell the change from one at the provider."""
    comparison, origin = scope.comparison, scope.context.origin
    is_untried = comparison.base_suspects and not comparison.rechecks.base_runs
    has_new_model = any(reason.code == "model-renamed" for reason in comparison.reasons)
    has_a_known_cause = has_new_model or scope.edits_explain_all
    if comparison.verdict == "block" and is_untried and origin and not has_a_known_cause:
        text = (
            f"Did the model change? The baseline is from a run {origin.age}. "
            "Re-run that, and then compare again."
        )
        yield Step(text, origin.run_url)


def _about_cases(scope: Scope) -> list[str]:
    steps = [_CHECK_THE_EDIT] if scope.comparison.shared_edits else []
    others = []
    for case in scope.findings:
        kind = case.finding.kind if case.finding else None
        if kind is Kind.EDITED:
            steps.append(_CHECK_THE_EDIT)
        elif kind in LOST_KINDS:
            steps.append(_REMOVED_STEP if case.status == "removed" else _ERRORED_STEP)
        elif kind is Kind.OUTSIDE:
            steps.append(scope.find_the_outside_cause)
        elif not scope.shared_edits_of(case):
            others.append(case)
    if not others:
        return steps

    which = f"the {agreeing(count_of(others), 'case', 'cases')} below"
    if steps:
        which = quote_some(dict.fromkeys(case.case_id for case in others), 3)
    if others[0].effect is Effect.BLOCK and not scope.context.is_only_reported:
        return [f"Fix {which}.", *steps]
    return [*steps, f"Look at {which}."]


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
