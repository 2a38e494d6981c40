"""Getting the runs to compare: this run's results, and the base branch's."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace

from eval_compare import readers
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import Configuration
from eval_compare.action.downloads import shard_of
from eval_compare.action.job import Job
from eval_compare.action.setting_up import is_setting_up
from eval_compare.api import library
from eval_compare.api.sides import load_side
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model.circumstances import Absence
from eval_compare.core.model.reasons import Reason, doubt, failed_gate, note
from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.github import artifacts
from eval_compare.github.client import GitHubError
from eval_compare.settings import Policy, Settings


@dataclass
class Candidate:
    run: Run
    downloads: int = 0
    reasons: list[Reason] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """The runs as one set of settings reads them."""

    runs: Runs
    rules: Rules
    base_runs: BaseRuns
    reasons: list[Reason]
    has_shards: bool

    def compare(self, known: Circumstances) -> Comparison:
        known = replace(known, reasons=[*self.reasons, *known.reasons])
        comparison = library.compare_runs(self.runs, self.rules, known)
        if self.has_shards:
            _require_every_shard(self.runs.baseline, comparison)
        return comparison


def load(job: Job, configuration: Configuration, settings: Settings) -> Loaded:
    """Loads the runs. It can be called again with other settings, and then repeats no request."""
    candidate = _candidate(job, settings)
    base_runs = _base_runs(job, configuration.base, candidate, settings)
    return Loaded(
        runs=Runs(candidate=candidate.run, baseline=base_runs.baseline, history=base_runs.history),
        rules=Rules(settings, library.today(), _base_policy(job, configuration, base_runs)),
        base_runs=base_runs,
        reasons=[*candidate.reasons, *base_runs.reasons],
        has_shards=bool(base_runs.uploads) and artifacts.is_glob(settings.artifact),
    )


def _base_policy(job: Job, configuration: Configuration, base_runs: BaseRuns) -> Policy | None:
    """Returns the settings that the candidate's are held against.

    An accept entry is spent only once the baseline has the change that it accepted.
    """
    policy = configuration.base_policy
    if not policy or not policy.accept or not base_runs.uploads:
        return policy
    at_baseline = job.reader.policy_at(base_runs.uploads[0].commit.sha)
    return policy.model_copy(update={"accept": at_baseline.accept})


def _candidate(job: Job, settings: Settings) -> Candidate:
    if job.target.relayed or not settings.results:
        return _uploaded_candidate(job, settings)
    if stale := _stale_shards(job, settings):
        candidate = _uploaded_candidate(job, settings)
        candidate.reasons.append(note("newer-shards-used", names=stale))
        return candidate
    return Candidate(_from_workspace(job, settings.results, settings))


def _base_runs(job: Job, base: str | None, candidate: Candidate, settings: Settings) -> BaseRuns:
    if settings.baseline or base is None:
        found = _committed_baseline(job, candidate.run, settings)
    else:
        found = _uploaded_baseline(job, base, candidate, settings)
    if settings.history:
        found.uploads = found.uploads[:1]
        found.history = []
        for reference in settings.history:
            earlier = _other_side(job, reference, candidate.run, settings)
            found.history.append(earlier.without_text())
    return found


def _uploaded_candidate(job: Job, settings: Settings) -> Candidate:
    wanted = artifacts.newest(job.uploaded, settings.artifact)
    if not wanted:
        raise _nothing_uploaded(job, settings.artifact)
    files = job.downloads.files(wanted)
    run = readers.load_run(f"run {job.target.run_id}", files, settings)
    return Candidate(run, downloads=len(wanted))


def _nothing_uploaded(job: Job, pattern: str) -> EvalCompareError:
    if job.target.relayed:
        problem = f"The pull request's run uploaded no artifact {quote(pattern)}."
        fix = "Check that run's eval and upload steps."
    else:
        problem = f"The input results is missing, and this run has no artifact {quote(pattern)}."
        fix = "Set results to what the eval step writes, or check the job that uploads it."
    if others := artifacts.other_names(job.uploaded, pattern):
        problem += f" It has {quote_some(sorted(others))}."
        fix += " If one of those holds the results, set artifact to its name."
    return EvalCompareError("not-found", problem, fix)


def _stale_shards(job: Job, settings: Settings) -> tuple[str, ...]:
    """Returns the shards whose files are not this attempt's.

    download-artifact takes the highest id of a name, which can be an earlier attempt's.
    """
    has_shards = artifacts.is_glob(settings.artifact) and not settings.baseline
    if job.target.attempt == 1 or not has_shards:
        return ()
    stale = []
    for newest in artifacts.newest(job.uploaded, settings.artifact):
        if any(other.name == newest.name and other.id > newest.id for other in job.uploaded):
            stale.append(newest.name)
    return tuple(stale)


def _from_workspace(job: Job, references: str, settings: Settings) -> Run:
    paths = [job.runner.in_container(path) for path in readers.split(references)]
    try:
        return load_side("\n".join(paths), settings)
    except EvalCompareError as error:
        outside = any(os.path.isabs(job.runner.relative(path)) for path in paths)
        if error.code != "not-found" or not outside or job.runner.is_host_action:
            raise
        fix = (
            "The action's container sees only the workspace. "
            "Write the results there, and use a relative path."
        )
        raise EvalCompareError(error.code, error.problem, fix) from None


def _other_side(job: Job, references: str, candidate: Run, settings: Settings) -> Run:
    """Results that are compared with themselves always pass."""
    run = _from_workspace(job, references, settings)
    candidate_files = {os.path.realpath(table.file) for table in candidate.tables}
    for table in run.tables:
        if os.path.realpath(table.file) in candidate_files:
            raise EvalCompareError(
                "usage",
                f"{quote(table.file)} is both this run's results and the base branch's.",
                "Give results, baseline and history different files.",
            )
    return run


def _committed_baseline(job: Job, candidate: Run, settings: Settings) -> BaseRuns:
    baseline = _other_side(job, settings.baseline or "", candidate, settings)
    found = BaseRuns(job.target.branch, baseline)
    edited = []
    with suppress(GitHubError):
        for table in baseline.tables:
            path = job.runner.relative(table.file)
            # A file inside an archive is named by the archive's path and then its own.
            if any(f"{path}/".startswith(f"{changed}/") for changed in job.changed_paths):
                edited.append(path)
    if edited:
        found.reasons.append(doubt("baseline-edited", names=tuple(edited)))
    return found


def _uploaded_baseline(job: Job, base: str, candidate: Candidate, settings: Settings) -> BaseRuns:
    target = job.target

    def find_on(branch: str) -> BaseRuns:
        start = base if branch == target.branch else job.commits.merge_base(branch, base)
        search = job.search(settings, branch)
        return search.find(start, candidate.run, settings, spent=candidate.downloads)

    found = find_on(settings.baseline_branch or target.branch)
    if found.absence and not settings.baseline_branch and found.branch != target.default_branch:
        found = _with_fallback(found, find_on(target.default_branch))
    if found.absence:
        found.reasons.append(_without_baseline(job, found.absence, base, settings))
    elif target.is_stacked:
        found.reasons.append(note("part-of-stack"))
    return found


def _without_baseline(job: Job, absence: Absence, base: str, settings: Settings) -> Reason:
    if not job.target.gates:
        return note("no-baseline", absence=absence, excuse="base-branch")
    if settings.on_missing_baseline == "pass":
        return note("no-baseline", absence=absence, excuse="on-missing-baseline")
    may_be_new = settings.on_missing_baseline == "auto" and absence.may_be_first
    if may_be_new and is_setting_up(
        job.commits, job.target, base, job.changed_paths, settings.artifact
    ):
        return note("no-baseline", absence=absence, excuse="setting-up")
    return failed_gate("baseline-required", gate="on-missing-baseline", absence=absence)


def _with_fallback(of_base: BaseRuns, of_default: BaseRuns) -> BaseRuns:
    """Returns the base runs, from the default branch if need be.

    A branch that others are stacked on usually has no results of its own.
    """
    if of_default.absence and of_default.absence.may_be_first:
        return of_base
    of_default.reasons = [*of_base.reasons, *of_default.reasons]
    if not of_default.absence:
        fallback = note(
            "baseline-from-default-branch",
            base_branch=of_base.branch,
            default_branch=of_default.branch,
        )
        of_default.reasons.append(fallback)
    return of_default


def _require_every_shard(baseline: Run, comparison: Comparison) -> None:
    """Refuses a candidate that lacks a shard.

    A shard that did not run is not a set of removed cases, however few they are.
    """
    removed = set(comparison.removed_files)
    missing = set(map(shard_of, removed))
    for table in baseline.tables:
        if table.file not in removed:
            missing.discard(shard_of(table.file))
    if missing:
        raise EvalCompareError(
            "missing-shard",
            f"This run has no results for the shard {quote_some(sorted(missing))}, "
            "which the baseline has.",
            "Run the missing shard again. "
            "If its cases are gone on purpose, accept their removal in the settings file.",
        )
