"""A pull request that is not blocked may owe that to its edit of the settings."""

from dataclasses import replace

from eval_compare.action import settings_edits
from eval_compare.action.configuration import Configuration
from eval_compare.action.job import Job
from eval_compare.action.loading import Loaded, load
from eval_compare.core.compare import Circumstances
from eval_compare.core.model.reasons import Reason, doubt, note
from eval_compare.core.model.result import Comparison
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Settings


def held_against_base_settings(
    job: Job, configuration: Configuration, loaded: Loaded, known: Circumstances
) -> tuple[Loaded, Comparison]:
    """Returns the runs and the comparison that stand, with what a reader must know of the edit."""
    reasons: list[Reason] = [*known.reasons]
    if job.target.relayed and job.target.is_from_fork:
        loaded = _under(_base_settings(job, configuration), job, configuration, loaded)
        reasons.append(note("fork-settings-unused", file=configuration.path or ""))
    elif lifted := _lifted_block(job, configuration, loaded, known):
        reasons.append(lifted)
    return loaded, loaded.compare(replace(known, reasons=reasons))


def _lifted_block(
    job: Job, configuration: Configuration, loaded: Loaded, known: Circumstances
) -> Reason | None:
    """Returns a notice if only an edit of the settings lifts a block.

    Accepting named cases, or one score, is how a change is meant to be let through.
    """
    edited = configuration.settings
    blanket = settings_edits.blanket_accepts(configuration, loaded.runs.candidate)
    named = tuple(entry for entry in edited.accept if entry not in blanket)

    def blocks_under(settings: Settings) -> bool:
        try:
            return (
                settings != edited
                and _under(settings, job, configuration, loaded).compare(known).blocks
            )
        except EvalCompareError as question:
            answered = settings_edits.with_answers(settings, edited, question)
            if answered == settings:
                raise
            return blocks_under(answered)

    problem = None
    try:
        if not blocks_under(
            _base_settings(job, configuration).model_copy(update={"accept": named})
        ):
            return None
    except EvalCompareError as error:
        if error.code in ("github", "output"):
            raise
        problem = error.problem
    edits = settings_edits.list_edits(configuration, blanket)
    return doubt("settings-lift-block", file=configuration.path or "", edits=edits, error=problem)


def _base_settings(job: Job, configuration: Configuration) -> Settings:
    return job.reader.settings_at(configuration.base or job.target.branch, job.target)


def _under(settings: Settings, job: Job, configuration: Configuration, loaded: Loaded) -> Loaded:
    """Returns the runs as other settings read them, with the rechecks that were made."""
    other = load(job, configuration, settings)
    runs = replace(
        other.runs, rechecks=loaded.runs.rechecks, base_rechecks=loaded.runs.base_rechecks
    )
    if not runs.baseline.tables:
        # A run of the base commit may stand in for it.
        runs = replace(runs, baseline=loaded.runs.baseline)
    return replace(other, runs=runs)
