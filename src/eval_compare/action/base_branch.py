"""A run of the base branch. Its verdict is only reported, and `on-main` says what else follows."""

from dataclasses import replace

import msgspec

from eval_compare.action import provenance, settings_edits
from eval_compare.action.configuration import Configuration
from eval_compare.action.job import Job
from eval_compare.action.loading import load
from eval_compare.action.watch import Watch
from eval_compare.api import Report
from eval_compare.api.rechecks import with_rechecks
from eval_compare.api.report import report_on
from eval_compare.core.compare import Circumstances
from eval_compare.reports.context import Context


def report_on_base_branch(
    job: Job, configuration: Configuration, context: Context
) -> tuple[Report, bool]:
    """Returns the report, and whether the job fails."""
    settings = configuration.settings
    loaded = load(job, configuration, settings)
    falls = []
    if settings.on_main != "report":
        falls = Watch(job, settings).check(loaded.runs.candidate, loaded.base_runs, context)
    known = Circumstances(reasons=[*settings_edits.notes(configuration, gates=False), *falls])
    judged = with_rechecks(
        lambda runs, reasons: replace(loaded, runs=runs).compare(known.with_reasons(reasons)),
        loaded.runs,
        settings,
        job.runner.variables,
    )
    context = provenance.context_of(job, configuration, loaded.base_runs, context)
    fails = bool(falls) and settings.on_main == "fail"
    context = msgspec.structs.replace(context, is_only_reported=not fails)
    return report_on(judged.comparison, loaded.runs.candidate, context, settings), fails
