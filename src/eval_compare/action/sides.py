"""Getting the runs to compare: this run's results, and the base branch's."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from eval_compare import readers
from eval_compare.action.baseline import BaselineSearch, BaseRuns
from eval_compare.action.downloads import Downloads
from eval_compare.action.setting_up import is_setting_up
from eval_compare.action.target import Target
from eval_compare.api.sides import load_side
from eval_compare.core.model import circumstances
from eval_compare.core.model.circumstances import Absence
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.github import artifacts, pulls
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.settings import Settings


@dataclass
class Candidate:
    run: Run
    downloads: int = 0
    reasons: list[Reason] = field(default_factory=list)


class Sides:
    """It can be asked again under other settings, and then repeats no request."""

    def __init__(
        self, runner: Runner, client: Client, commits: Commits, downloads: Downloads, target: Target
    ) -> None:
        self._runner = runner
        self._client = client
        self._commits = commits
        self._downloads = downloads
        self._target = target
        self._searches: dict[tuple[str, str], BaselineSearch] = {}

    def search(self, settings: Settings, branch: str | None = None) -> BaselineSearch:
        """Its first requests begin at once."""
        branch = branch or settings.baseline_branch or self._target.branch
        if (branch, settings.artifact) not in self._searches:
            self._searches[branch, settings.artifact] = BaselineSearch(
                self._client,
                self._commits,
                self._downloads,
                branch=branch,
                artifact=settings.artifact,
                workflow=self._target.workflow,
                ignored_run=self._target.run_id,
            )
        return self._searches[branch, settings.artifact]

    def candidate(self, settings: Settings) -> Candidate:
        if self._target.relayed or not settings.results:
            return self._uploaded_candidate(settings)
        if stale := self._stale_shards(settings):
            candidate = self._uploaded_candidate(settings)
            candidate.reasons.append(circumstances.NewerShardsUsed(shards=stale))
            return candidate
        return Candidate(self._from_workspace(settings.results, settings))

    def base_runs(self, base: str | None, candidate: Candidate, settings: Settings) -> BaseRuns:
        if settings.baseline or base is None:
            found = self._committed_baseline(candidate.run, settings)
        else:
            found = self._uploaded_baseline(base, candidate, settings)
        if settings.history:
            found.uploads = found.uploads[:1]
            found.history = []
            for reference in settings.history:
                earlier = self._other_side(reference, candidate.run, settings)
                found.history.append(earlier.without_text())
        return found

    def _uploaded_candidate(self, settings: Settings) -> Candidate:
        wanted = artifacts.newest(self._uploaded, settings.artifact)
        if not wanted:
            raise self._nothing_uploaded(settings.artifact)
        files = self._downloads.files(wanted)
        run = readers.load_run(f"run {self._target.run_id}", files, settings)
        return Candidate(run, downloads=len(wanted))

    def _nothing_uploaded(self, pattern: str) -> EvalCompareError:
        if self._target.relayed:
            problem = f"The pull request's run uploaded no artifact {quote(pattern)}."
            fix = "Check that run's eval and upload steps."
        else:
            problem = (
                f"The input results is missing, and this run has no artifact {quote(pattern)}."
            )
            fix = "Set results to what the eval step writes, or check the job that uploads it."
        if others := artifacts.other_names(self._uploaded, pattern):
            problem += f" It has {quote_some(sorted(others))}."
            fix += " If one of those holds the results, set artifact to its name."
        return EvalCompareError("not-found", problem, fix)

    def _stale_shards(self, settings: Settings) -> tuple[str, ...]:
        """download-artifact takes the highest id of a name, which can be an earlier attempt's."""
        has_shards = artifacts.is_glob(settings.artifact) and not settings.baseline
        if self._target.attempt == 1 or not has_shards:
            return ()
        stale = []
        for newest in artifacts.newest(self._uploaded, settings.artifact):
            if any(other.name == newest.name and other.id > newest.id for other in self._uploaded):
                stale.append(newest.name)
        return tuple(stale)

    def _from_workspace(self, references: str, settings: Settings) -> Run:
        paths = [self._runner.in_container(path) for path in readers.split(references)]
        try:
            return load_side("\n".join(paths), settings)
        except EvalCompareError as error:
            outside = any(os.path.isabs(self._runner.relative(path)) for path in paths)
            if error.code != "not-found" or not outside or self._runner.is_host_action:
                raise
            fix = (
                "The action's container sees only the workspace. "
                "Write the results there, and use a relative path."
            )
            raise EvalCompareError(error.code, error.problem, fix) from None

    def _other_side(self, references: str, candidate: Run, settings: Settings) -> Run:
        """Results that are compared with themselves always pass."""
        run = self._from_workspace(references, settings)
        candidate_files = {os.path.realpath(table.file) for table in candidate.tables}
        for table in run.tables:
            if os.path.realpath(table.file) in candidate_files:
                raise EvalCompareError(
                    "usage",
                    f"{quote(table.file)} is both this run's results and the base branch's.",
                    "Give results, baseline and history different files.",
                )
        return run

    def _committed_baseline(self, candidate: Run, settings: Settings) -> BaseRuns:
        baseline = self._other_side(settings.baseline or "", candidate, settings)
        found = BaseRuns(self._target.branch, baseline)
        edited = []
        with suppress(GitHubError):
            for table in baseline.tables:
                path = self._runner.relative(table.file)
                # A file inside an archive is named by the archive's path and then its own.
                if any(f"{path}/".startswith(f"{changed}/") for changed in self._changed_paths):
                    edited.append(path)
        if edited:
            found.reasons.append(circumstances.BaselineEdited(files=tuple(edited)))
        return found

    def _uploaded_baseline(self, base: str, candidate: Candidate, settings: Settings) -> BaseRuns:
        target = self._target

        def find_on(branch: str) -> BaseRuns:
            start = base if branch == target.branch else self._commits.merge_base(branch, base)
            search = self.search(settings, branch)
            return search.find(start, candidate.run, settings, spent=candidate.downloads)

        found = find_on(settings.baseline_branch or target.branch)
        if found.absence and not settings.baseline_branch and found.branch != target.default_branch:
            found = _with_fallback(found, find_on(target.default_branch))
        if found.absence:
            found.reasons.append(self._without_baseline(found.absence, base, settings))
        elif target.is_stacked:
            found.reasons.append(circumstances.PartOfStack())
        return found

    def _without_baseline(self, absence: Absence, base: str, settings: Settings) -> Reason:
        if not self._target.gates:
            return circumstances.NoBaseline(absence=absence, excuse="base-branch")
        if settings.on_missing_baseline == "pass":
            return circumstances.NoBaseline(absence=absence, excuse="on-missing-baseline")
        may_be_new = settings.on_missing_baseline == "auto" and absence.may_be_first
        if may_be_new and is_setting_up(self._commits, self._target, base, self._changed_paths):
            return circumstances.NoBaseline(absence=absence, excuse="setting-up")
        return circumstances.BaselineRequired(absence=absence)

    @cached_property
    def _uploaded(self) -> list[Artifact]:
        return artifacts.of_run(self._client, self._target.run_id)

    @cached_property
    def _changed_paths(self) -> set[str]:
        if self._target.number is None:
            return set()
        return pulls.changed_paths(self._client, self._target.number)


def _with_fallback(of_base: BaseRuns, of_default: BaseRuns) -> BaseRuns:
    """A branch that others are stacked on usually has no results of its own."""
    if of_default.absence and of_default.absence.may_be_first:
        return of_base
    of_default.reasons = [*of_base.reasons, *of_default.reasons]
    if not of_default.absence:
        note = circumstances.BaselineFromDefaultBranch(
            base_branch=of_base.branch, default_branch=of_default.branch
        )
        of_default.reasons.append(note)
    return of_default
