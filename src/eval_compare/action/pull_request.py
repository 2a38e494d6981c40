"""A change that is gated: a pull request, in the merge queue too, or another branch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from eval_compare.action import provenance, settings_edits
from eval_compare.action.accepts import AcceptComments, AcceptFinder, accept_command, comment_key
from eval_compare.action.attempts import ThisAttempt, among_attempts, results_of, stored_record
from eval_compare.action.base_commit import base_commit_of
from eval_compare.action.base_settings import held_against_base_settings
from eval_compare.action.configuration import Configuration
from eval_compare.action.job import Job
from eval_compare.action.loading import Loaded, load
from eval_compare.action.record import Record
from eval_compare.api import Report
from eval_compare.api.rechecks import with_rechecks
from eval_compare.api.report import report_on
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import Runs
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Comparison
from eval_compare.errors import EvalCompareError, quote_some
from eval_compare.github.client import GitHubError
from eval_compare.github.comments import StickyComment
from eval_compare.reports.context import Context
from eval_compare.settings import Settings


def gate_pull_request(
    job: Job, configuration: Configuration, attempt: ThisAttempt, context: Context
) -> Report:
    settings = configuration.settings
    attempt.base = configuration.base or ""
    loaded = _load(job, configuration)
    accepts = _accept_comments(job, settings)
    candidate = loaded.runs.candidate
    known = Circumstances(
        attempt=among_attempts(job, attempt, _record(job, settings), candidate, settings),
        reasons=list(settings_edits.notes(configuration, gates=True)),
        waiver=accepts.waiver,
    )

    def judge(runs: Runs, reasons: Sequence[Reason]) -> Comparison:
        comparison = replace(loaded, runs=runs).compare(known.with_reasons(reasons))
        # Base rechecks may yet be set aside, so an interrupt must not leave what they excused.
        if not runs.base_rechecks:
            attempt.leaves = comparison.record
        return comparison

    commit = base_commit_of(job, attempt.base, loaded, settings)
    judged = with_rechecks(judge, loaded.runs, settings, job.runner.variables, commit=commit)
    comparison, known = judged.comparison, known.with_reasons(judged.reasons)
    loaded = replace(loaded, runs=judged.runs)
    if job.conversation and (judged.runs.rechecks or judged.runs.base_rechecks or judged.reasons):
        job.conversation.forget()  # Rechecks can take minutes.
    if settings_edits.has_edits(configuration) and not comparison.blocks:
        loaded, comparison = held_against_base_settings(job, configuration, loaded, known)

    attempt.leaves, attempt.reported = comparison.record, comparison.reported
    if job.target.pull and (comparison.record.cases or comparison.record.gates):
        attempt.results = results_of(job, candidate, settings)
    context = provenance.context_of(job, configuration, loaded.base_runs, context)
    report = report_on(comparison, candidate, context, settings)
    if comparison.blocks or not report.ok:
        return _with_way_to_accept(job, settings, report, accepts)
    return report


def _load(job: Job, configuration: Configuration) -> Loaded:
    try:
        return load(job, configuration, configuration.settings)
    except EvalCompareError as error:
        deferred = settings_edits.deferred_names(configuration)
        hint = f"This change's edit of {quote_some(deferred)} counts only once it is merged."
        raise (error.with_hint(hint) if deferred else error) from None


def _record(job: Job, settings: Settings) -> Record:
    if job.conversation is None or job.target.pull is None:
        return Record()
    key = comment_key(settings)
    return stored_record(StickyComment(job.client, job.conversation, key, job.target.head_sha))


def _accept_comments(job: Job, settings: Settings) -> AcceptComments:
    if job.conversation:
        with suppress(GitHubError):
            return AcceptFinder(job.client, job.conversation, settings).find(job.target.pull)
    return AcceptComments()


def _with_way_to_accept(
    job: Job, settings: Settings, report: Report, accepts: AcceptComments
) -> Report:
    """Returns the report with the line that accepts it, and why the last one did not count."""
    reasons = [*report.comparison.reasons, *accepts.refused[:1]]
    report = replace(report, comparison=structs.replace(report.comparison, reasons=reasons))
    if job.target.pull and settings.accept_comments:
        command = accept_command(job.target.pull, settings)
        report = replace(report, context=structs.replace(report.context, accept_command=command))
    return report
