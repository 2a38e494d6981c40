"""The words for how the runs came about: the baseline, the set-up, the settings and accepts."""

from eval_compare.core.model.circumstances import Absence, Cause, Refusal, SettingEdit
from eval_compare.core.model.reasons import Facts
from eval_compare.core.model.runs import SERVED_MODEL
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.message import Message
from eval_compare.reports.messages.numbers import counted
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.secret_shapes import is_secret_field
from eval_compare.reports.terminal import first_few

_MOST_EDITS = 6
_LONGEST_TEXT = 120

_REFUSALS: dict[Refusal, str] = {
    "turned-off": "the base commit's settings have accept-comments = false",
    "bot": "it is not a person's",
    "edited": "it was edited. Write a new one",
    "edit-unknown": "GitHub did not say whether it was edited. Run the job again",
    "not-first": "its accept line is not at the very start. Write a new one",
    "other-key": "it names another report. Copy the line that this report offers",
    "other-commit": "it names another commit",
    "short-sha": "it needs 7 characters of the commit, and for a fork all 40",
    "no-reason": "it needs a reason, in place of the placeholder",
    "no-permission": "its author has no write permission",
    "permission-unknown": "its author's permission could not be read",
}


def _why_no_baseline(absence: Absence, scope: Scope) -> str:
    branch, artifact = quote(absence.branch), quote(absence.artifact)
    causes: dict[Cause, str] = {
        "never-uploaded": f"no run of {branch} has the artifact {artifact}",
        "running": f"the run of {branch} is still running",
        "expired": f"the artifact {artifact} of {branch} has expired",
        "damaged": f"no run of {branch} is whole",
        "cut-short": (
            f"no {artifact} of {branch} is among the newest {absence.artifacts_read:,} artifacts"
        ),
        "other-commits": f"{branch} has results only for commits that this one is not based on",
    }
    baseline = "stored baseline" if scope.baseline_is_new else "baseline"
    text = f"There is no {baseline}: {causes[absence.cause]}."
    if absence.cause == "never-uploaded" and absence.other_artifacts:
        text += f" The base commit's run uploaded {quote_some(absence.other_artifacts)}."
    return text


def _way_to_a_baseline(absence: Absence) -> str:
    branch = quote(absence.branch)
    if absence.cause == "running":
        return "Run this job again when it has finished."
    if absence.cause == "other-commits":
        return f"Update this branch from {branch}."
    if absence.cause != "never-uploaded":
        return f"Run the workflow on {branch}, and then update this branch from it."
    if absence.other_artifacts:
        return (
            "If one of those holds the results, set artifact to its name. "
            "An artifact that is uploaded with archive: false has the name of its file."
        )
    return (
        f"Check that the workflow uploads it on a push to {branch}. GitHub deletes old runs, so "
        f"you may need to run the workflow on {branch}. If this change adds the suite, set the "
        "input on-missing-baseline to pass until it is merged."
    )


def baseline_required(facts: Facts, scope: Scope) -> Message:
    absence = facts.absence
    return Message(
        _why_no_baseline(absence, scope), next_step=_way_to_a_baseline(absence), leads=True
    )


def no_baseline(facts: Facts, scope: Scope) -> Message:
    text = _why_no_baseline(facts.absence, scope)
    if facts.excuse == "setting-up" and scope.baseline_is_new:
        return Message(f"{text} Merging this pull request stores the first one.")
    if facts.excuse == "setting-up":
        text += (
            " This pull request adds the action for this suite, so it needs none, "
            "and merging it makes the first baseline."
        )
    elif facts.excuse == "base-branch":
        text += " This run's artifact will be the next one."
    else:
        text += f" {_way_to_a_baseline(facts.absence)}"
    return Message(text, leads=True)


def run_passed_over(facts: Facts, scope: Scope) -> Message:
    damage = facts.damage
    causes = {
        "unreadable": f"its results cannot be read: {damage.problem.removesuffix('.')}",
        "aborted": f"it is incomplete: {damage.problem}",
        "unscored": "nothing in it is scored",
        "errors": f"it has {plural(damage.errors, 'error')}, and an older run has fewer",
        "lacks-shards": f"it lacks the shard {quote_some(damage.shards)}",
        "unfinished": "it is still running, and may lack a shard",
    }
    text = f"The base branch's {facts.run} was passed over, because {causes[damage.kind]}."
    return Message(text, leads=True)


def settings_lift_block(facts: Facts, scope: Scope) -> Message:
    text = f"This change edits {quote(facts.file)}"
    if facts.edits:
        edits = first_few([_edit(edit) for edit in facts.edits], _MOST_EDITS)
        text += f" ({', '.join(edits)})"
    if facts.error:
        text += f", and without that edit there is an error: {facts.error}"
    else:
        text += ", and without that edit it is blocked."
    return Message(text, next_step="Check that the edit is intended.", leads=True)


def _edit(edit: SettingEdit) -> str:
    before = "unset" if edit.before is None else quote(edit.before)
    after = "unset" if edit.after is None else quote(edit.after)
    return f"{quote(edit.name)} from {before} to {after}"


def accept_refused(facts: Facts, scope: Scope) -> Message:
    because = _REFUSALS[facts.because]
    text = f"The accept comment by {quote(facts.by)} does not count, because {because}."
    return Message(text, leads=True)


def base_fell_too(facts: Facts, scope: Scope) -> Message:
    where = f", most clearly in {counted(facts.names, 'case')}" if facts.names else ""
    return Message(
        f"The evals were run again on {scope.base}, and are worse there too{where}. The cause of "
        "that fall is outside this change, such as a change of the provider's model. "
        "This report compares with the new run.",
        next_step=scope.find_the_outside_cause,
        leads=True,
    )


def baseline_made_now(facts: Facts, scope: Scope) -> Message:
    commit = f"the base commit, {facts.commit[:7]}" if facts.commit else "the base commit"
    text = (
        f"With no stored baseline, this report compares with a new run of {commit}. "
        f"That took {plural(facts.case_runs, 'extra case run')}."
    )
    return Message(text, leads=True)


def set_up_changed(facts: Facts, scope: Scope) -> Message:
    return Message(f"{_what_changed(facts)}.")


def test_changed(facts: Facts, scope: Scope) -> Message:
    return Message(
        f"{_what_changed(facts)}, so a difference may come from the test and not from the system.",
        next_step="Check that the change of the judge or the data set is intended.",
        leads=True,
    )


def _what_changed(facts: Facts) -> str:
    """`facts.texts` are the baseline's and the candidate's, or None where `show-text` is off."""
    subject = "The served model" if facts.field == SERVED_MODEL else quote(facts.field)
    if not facts.texts or any(_is_unfit(facts.field, text) for text in facts.texts):
        return f"{subject} changed"
    return f"{subject} changed from {quote(facts.texts[0])} to {quote(facts.texts[1])}"


def _is_unfit(field: str, text: str) -> bool:
    return len(text) > _LONGEST_TEXT or is_secret_field(field, text)
