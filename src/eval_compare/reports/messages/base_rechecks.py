"""The words for what happened when the evals were run on the base commit."""

from eval_compare.core.model import circumstances as facts
from eval_compare.errors import plural, quote_some
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope


@describe.register
def _baseline_made_now(reason: facts.BaselineMadeNow, scope: Scope) -> Message:
    commit = f"the base commit, {reason.commit[:7]}" if reason.commit else "the base commit"
    text = (
        f"With no stored baseline, this report compares with a new run of {commit}. "
        f"That took {plural(reason.case_runs, 'extra case run')}."
    )
    return Message(text, leads=True)


@describe.register
def _baseline_not_made(reason: facts.BaselineNotMade, scope: Scope) -> Message:
    text = f"The base commit could not run the evals to make a baseline. {reason.problem}"
    return Message(f"{text} {reason.fix}".strip(), leads=True)


@describe.register
def _fail_on_both_sides(reason: facts.FailOnBothSides, scope: Scope) -> Message:
    count = len(reason.case_ids)
    return Message(
        f"{plural(count, 'case')} ({quote_some(reason.case_ids, 5)}) failed both here and on the "
        f"base commit. No stored run shows whether {agreeing(count, 'it', 'they')} failed before.",
        next_step="Check that this change is not the cause. It can reach the base commit's run "
        "through a variable, an editable install or a running server.",
    )


@describe.register
def _base_recheck_failed(reason: facts.BaseRecheckFailed, scope: Scope) -> Message:
    text = f"The base commit could not be rechecked, so it excuses nothing. {reason.problem}"
    return Message(text, next_step=reason.fix, leads=True)


@describe.register
def _controls_failed(reason: facts.ControlsFailed, scope: Scope) -> Message:
    return Message(
        f"The base checkout excuses nothing, because it failed {plural(reason.cases, 'case')} "
        "that passed both here and in the baseline.",
        next_step="Give the base checkout what it lacks, such as an ignored file, with base-setup.",
        leads=True,
    )


@describe.register
def _workflow_edited(reason: facts.WorkflowEdited, scope: Scope) -> Message:
    text = (
        "This change edits the running workflow, which would affect a run of the base commit too. "
        "So base rechecks excuse nothing."
    )
    return Message(text, leads=True)


@describe.register
def _base_rechecks_unused(reason: facts.BaseRechecksUnused, scope: Scope) -> Message:
    runs = plural(reason.case_runs, "extra case run")
    return Message(f"The base rechecks took {runs}, and their results were not used.", leads=True)
