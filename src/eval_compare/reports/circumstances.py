"""The words for the reasons that only the action knows."""

from eval_compare.core.model import circumstances as facts
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages import Message, Scope, describe

_MOST_EDITS = 6

_REFUSALS: dict[facts.Refusal, str] = {
    "turned-off": "the base commit's settings have accept-comments = false",
    "bot": "it is not a person's",
    "edited": "it was edited. Write a new one",
    "edit-unknown": "GitHub did not say whether it was edited. Run the job again",
    "other-key": "it names another report. Copy the line that this report offers",
    "other-commit": "it names another commit",
    "short-sha": "it needs 7 characters of the commit, and for a fork all 40",
    "no-reason": "it needs a reason, in place of the placeholder",
    "no-permission": "its author has no write permission",
    "permission-unknown": "its author's permission could not be read",
}


def _no_baseline(absence: facts.Absence) -> str:
    branch, artifact = quote(absence.branch), quote(absence.artifact)
    causes: dict[facts.Cause, str] = {
        "never-uploaded": f"no run of {branch} has the artifact {artifact}",
        "running": f"the run of {branch} is still running",
        "expired": f"the artifact {artifact} of {branch} has expired",
        "damaged": f"no run of {branch} is whole",
        "cut-short": (
            f"no {artifact} of {branch} is among the newest {absence.artifacts_read:,} artifacts"
        ),
        "other-commits": f"{branch} has results only for commits that this one is not based on",
    }
    text = f"There is no baseline: {causes[absence.cause]}."
    if absence.cause == "never-uploaded" and absence.other_artifacts:
        text += f" The base commit's run uploaded {quote_some(absence.other_artifacts)}."
    return text


def _way_to_a_baseline(absence: facts.Absence) -> str:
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


@describe.register
def _baseline_required(reason: facts.BaselineRequired, scope: Scope) -> Message:
    absence = reason.absence
    return Message(_no_baseline(absence), next_step=_way_to_a_baseline(absence), leads=True)


@describe.register
def _baseline_excused(reason: facts.NoBaseline, scope: Scope) -> Message:
    text = _no_baseline(reason.absence)
    if reason.excuse == "setting-up":
        text += (
            " This pull request adds the action, so it needs none, "
            "and merging it makes the first baseline."
        )
    elif reason.excuse == "base-branch":
        text += " This run's artifact will be the next one."
    else:
        text += f" {_way_to_a_baseline(reason.absence)}"
    return Message(text, leads=True)


@describe.register
def _run_passed_over(reason: facts.RunPassedOver, scope: Scope) -> Message:
    damage = reason.damage
    causes = {
        "unreadable": f"its results cannot be read: {damage.problem.removesuffix('.')}",
        "aborted": f"it is incomplete: {damage.problem}",
        "unscored": "nothing in it is scored",
        "errors": f"it has {plural(damage.errors, 'error')}, and an earlier run has fewer",
        "lacks-shards": f"it lacks the shard {quote_some(damage.shards)}",
        "unfinished": "it is still running, and may lack a shard",
    }
    text = f"The base branch's {reason.run} was passed over, because {causes[damage.kind]}."
    return Message(text, leads=True)


@describe.register
def _other_workflow(reason: facts.BaselineFromOtherWorkflow, scope: Scope) -> Message:
    return Message(f"The baseline is from another workflow, {quote(reason.workflow)}.")


@describe.register
def _default_branch(reason: facts.BaselineFromDefaultBranch, scope: Scope) -> Message:
    base, default = quote(reason.base_branch), quote(reason.default_branch)
    return Message(
        f"{base} has no results, so the baseline is from {default}. "
        f"The changes of {base} show here too.",
        leads=True,
    )


@describe.register
def _base_run_unfinished(reason: facts.BaseRunUnfinished, scope: Scope) -> Message:
    return Message("The base commit's run has not finished, so the baseline is of an older commit.")


@describe.register
def _part_of_stack(reason: facts.PartOfStack, scope: Scope) -> Message:
    text = "This pull request is part of a stack. The changes of the layers below show here too."
    return Message(text)


@describe.register
def _baseline_edited(reason: facts.BaselineEdited, scope: Scope) -> Message:
    return Message(
        f"This change edits the baseline, {quote_some(reason.files)}, "
        "so what it changes there does not show here.",
        next_step="Review that edit as you would review a change in the results.",
        leads=True,
    )


@describe.register
def _history_shortened(reason: facts.HistoryShortened, scope: Scope) -> Message:
    causes = {
        "requests": "each artifact costs a request, and a repository's jobs share 1,000 an hour",
        "rate-limit": "little is left of GitHub's rate limit",
    }
    runs = plural(reason.runs, "run")
    return Message(f"The history was shortened to {runs}, because {causes[reason.because]}.")


@describe.register
def _history_cut_short(reason: facts.HistoryCutShort, scope: Scope) -> Message:
    newest = f"{reason.artifacts_read:,}"
    return Message(f"The history has only the runs among the newest {newest} artifacts.")


@describe.register
def _history_not_listed(reason: facts.HistoryNotListed, scope: Scope) -> Message:
    return Message(f"The history is incomplete: {reason.problem}")


@describe.register
def _newer_shards(reason: facts.NewerShardsUsed, scope: Scope) -> Message:
    return Message(
        "The results are this run's newest artifacts, and not the downloaded files, because "
        f"download-artifact would take an earlier attempt's {quote_some(reason.shards)}."
    )


@describe.register
def _settings_edited(reason: facts.SettingsEdited, scope: Scope) -> Message:
    text = f"This change edits the settings in {quote(reason.file)}: {quote_some(reason.names)}."
    return Message(text)


@describe.register
def _settings_deferred(reason: facts.SettingsDeferred, scope: Scope) -> Message:
    text = (
        f"The edit of {quote_some(reason.names)} in {quote(reason.file)} counts only once it is "
        "merged. Until then the base commit's settings hold."
    )
    return Message(text, leads=True)


@describe.register
def _fork_settings(reason: facts.ForkSettingsUnused, scope: Scope) -> Message:
    text = (
        f"A fork's edit of {quote(reason.file)} cannot loosen this verdict, "
        "so it follows the base commit's settings."
    )
    return Message(text, leads=True)


@describe.register
def _settings_lift_block(reason: facts.SettingsLiftBlock, scope: Scope) -> Message:
    text = f"This change edits {quote(reason.file)}"
    if reason.edits:
        edits = [_edit(edit) for edit in reason.edits[:_MOST_EDITS]]
        if len(reason.edits) > _MOST_EDITS:
            edits.append(f"and {len(reason.edits) - _MOST_EDITS:,} more")
        text += f" ({', '.join(edits)})"
    if reason.error:
        text += f", and without that edit there is an error: {reason.error}"
    else:
        text += ", and without that edit it is blocked."
    return Message(text, next_step="Check that the edit is intended.", leads=True)


def _edit(edit: facts.SettingEdit) -> str:
    before = "unset" if edit.before is None else quote(edit.before)
    after = "unset" if edit.after is None else quote(edit.after)
    return f"{quote(edit.name)} from {before} to {after}"


@describe.register
def _accepted_in_part(reason: facts.AcceptedInPart, scope: Scope) -> Message:
    text = f"{quote(reason.by)} accepted what had been reported before. That does not cover this."
    return Message(text, leads=True)


@describe.register
def _accept_refused(reason: facts.AcceptRefused, scope: Scope) -> Message:
    because = _REFUSALS[reason.because]
    text = f"The accept comment by {quote(reason.by)} does not count, because {because}."
    return Message(text, leads=True)
