"""The step's work: this run's results against the base branch's."""

import contextlib
import dataclasses
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from eval_compare import readers
from eval_compare.action.baseline import Choice, Chooser
from eval_compare.action.configuration import base_policy, own_settings
from eval_compare.action.downloads import download_all, shard_of
from eval_compare.action.target import Target, tested_base
from eval_compare.action.uploads import Listing, Upload, Uploads
from eval_compare.api import Report, library
from eval_compare.core.result import Comparison, GateFailure
from eval_compare.core.runs import Run, without_text
from eval_compare.errors import EvalCompareError, plural, quote, quote_some
from eval_compare.github import artifacts, pulls
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context, Origin
from eval_compare.settings import as_flags


class Evaluation:
    def __init__(
        self, runner: Runner, client: Client, commits: Commits, target: Target, folder: Path
    ) -> None:
        self._runner = runner
        self._client = client
        self._target = target
        self._folder = folder
        self._commits = commits
        self.settings, self._file = own_settings(runner, target, client, commits)

    def report(self, context: Context) -> Report:
        settings, target = self.settings, self._target
        candidate = self._candidate()
        base = tested_base(target, self._commits) if target.gates or not settings.baseline else None
        policy, notes = (
            base_policy(self._runner, self._commits, base, self._file) if base else (None, [])
        )
        uploads = None
        if settings.baseline or not base:
            choice = Choice(self._local(settings.baseline or ""))
            choice.notes += self._edits_of(choice.baseline)
        else:
            choice, uploads = self._choose(base, candidate)
        if (
            policy
            and policy.accept
            and choice.uploads
            and (sha := choice.uploads[0].commit.sha) != base
        ):
            # What was accepted after the baseline, as by the pull request ahead in a queue, still shows against it.
            older, _ = base_policy(self._runner, self._commits, sha, self._file)
            policy = policy.model_copy(update={"accept": (older or policy).accept})
        history = [
            without_text(self._local(reference), [candidate]) for reference in settings.history
        ]
        context = replace(
            context,
            origin=self._origin(choice.uploads[0], uploads.branch)
            if uploads and choice.uploads
            else None,
            notes=(*notes, *choice.notes),
            commands=tuple(self._commands(choice)) if choice.baseline.tables else (),
            settings_path=self._runner.relative(self._file.path)
            if self._file
            else context.settings_path,
        )
        report = library.compare_runs(
            choice.baseline, candidate, history or choice.history, settings, context, policy
        )
        if uploads and not choice.uploads:
            return dataclasses.replace(
                report, comparison=self._without_baseline(report.comparison, choice, uploads)
            )
        if uploads and artifacts.is_glob(settings.artifact):
            _require_every_shard(report.comparison)
        return report

    def _candidate(self) -> Run:
        settings = self.settings
        if run := self._target.relayed:
            wanted = artifacts.of_run(self._client, run.id, settings.artifact)
            if not wanted:
                problem = f"The pull request's run uploaded no artifact {quote(settings.artifact)}."
                raise EvalCompareError(
                    "not-found", problem, "Check that run's eval and upload steps."
                )
            return readers.load_run(
                f"run {run.id}", download_all(self._client, wanted, self._folder), settings
            )
        if not settings.results:
            raise EvalCompareError(
                "usage",
                "The input results is missing.",
                "Set it to the file or folder that the eval step writes.",
            )
        return self._local(settings.results)

    def _local(self, references: str) -> Run:
        paths = list(map(self._runner.in_container, readers.split(references)))
        try:
            return library.load_side("\n".join(paths), self.settings)
        except EvalCompareError as error:
            if error.code == "not-found" and any(
                os.path.isabs(self._runner.relative(path)) for path in paths
            ):
                fix = "The action's container sees only the workspace. Write the results there, and use a relative path."
                raise EvalCompareError(error.code, error.problem, fix) from None
            raise

    def _edits_of(self, baseline: Run) -> list[str]:
        """A pull request that rewrites a committed baseline is compared with itself, which its reviewer must know."""
        paths = [self._runner.relative(table.file) for table in baseline.tables]
        with contextlib.suppress(GitHubError):
            if self._target.number and pulls.changes(self._client, self._target.number, *paths):
                return [
                    "This change edits the baseline, so what it changes there does not show here."
                ]
        return []

    def _choose(self, base: str, candidate: Run) -> tuple[Choice, Uploads]:
        settings, target = self.settings, self._target
        listing = Listing(self._client, settings.artifact)
        own_run = self._runner.get("RUN_ID")

        def on(branch: str) -> tuple[Choice, Uploads]:
            start = base if branch == target.branch else self._commits.merge_base(branch, base)
            uploads = Uploads(
                self._client,
                self._commits,
                listing,
                start,
                branch,
                int(own_run or 0),
                target.workflow,
            )
            return Chooser(
                self._client, uploads, candidate, settings, self._folder
            ).choose(), uploads

        choice, uploads = on(settings.baseline_branch or target.branch)
        if (
            not choice.uploads
            and not settings.baseline_branch
            and target.branch != target.default_branch
        ):
            fallback, from_default = on(target.default_branch)
            fallback.notes[:0] = choice.notes
            choice.saw_expired |= fallback.saw_expired
            if fallback.uploads:
                fallback.notes.append(
                    f"{quote(target.branch)} has no results, so the baseline is from {quote(target.default_branch)}, "
                    "and that branch's own changes show here too."
                )
                return fallback, from_default
        if target.stacked and choice.uploads:
            choice.notes.append(
                "This pull request is part of a stack, and the changes of the layers below show here too."
            )
        if choice.uploads and uploads.still_running:
            choice.notes.append(
                "The base commit's own run has not finished. Run this job again to compare with it."
            )
        return choice, uploads

    def _origin(self, upload: Upload, branch: str) -> Origin:
        sha, url = upload.commit.sha, self._runner.url
        return Origin(
            sha,
            branch,
            url(f"commit/{sha}"),
            url(f"actions/runs/{upload.run_id}"),
            _age(upload.created),
            upload.behind,
        )

    def _without_baseline(
        self, comparison: Comparison, choice: Choice, uploads: Uploads
    ) -> Comparison:
        settings, target = self.settings, self._target
        name, branch = quote(settings.artifact), quote(uploads.branch)
        run_it = f"Run the workflow on {branch}, update this branch from it, and the next run will compare."
        if uploads.still_running:
            cause, remedy = (
                f"the run of {branch} is still running",
                "Run this job again when it has finished.",
            )
        elif choice.saw_damaged:
            cause, remedy = f"no run of {branch} is whole", run_it
        elif choice.saw_expired:
            cause, remedy = f"the artifact {name} of {branch} has expired", run_it
        elif uploads.cut_short:
            cause, remedy = (
                f"no {name} of {branch} is among the newest {uploads.cut_short:,} artifacts",
                run_it,
            )
        else:
            cause, remedy = (
                f"{branch} has never uploaded the artifact {name}",
                f"Check that the workflow uploads it on a push to {branch}.",
            )
        sets_up = bool(
            settings.on_missing_baseline == "auto"
            and not (choice.saw_expired or choice.had_baseline)
            and target.number is not None
            and pulls.changes(self._client, target.number, target.workflow)
        )
        if sets_up:
            remedy = "This pull request edits the workflow, so it passes, and merging it makes the first baseline."
        elif not target.gates:
            remedy = "This run's artifact will be the next one."
        message = f"There is no baseline: {cause}. {remedy}"
        passes = sets_up or settings.on_missing_baseline == "pass" or not target.gates
        reason = f"{comparison.verdict.reason} {message}" if comparison.gate_failures else message
        failures = [
            *comparison.gate_failures,
            *([] if passes else [GateFailure("on-missing-baseline", message)]),
        ]
        return replace(
            comparison, verdict=replace(comparison.verdict, reason=reason), gate_failures=failures
        )

    def _commands(self, choice: Choice) -> Iterator[str]:
        settings, runner = self.settings, self._runner
        select = [
            "--pattern" if artifacts.is_glob(settings.artifact) else "--name",
            settings.artifact,
        ]

        def download(run_id: object, folder: str) -> str:
            return shlex.join(
                [
                    "gh",
                    "run",
                    "download",
                    str(run_id),
                    "--repo",
                    runner.get("REPOSITORY"),
                    *select,
                    "--dir",
                    folder,
                ]
            )

        folders = ["baseline", *(f"history/{number}" for number in range(1, len(choice.uploads)))]
        yield download(
            self._target.relayed.id if self._target.relayed else runner.get("RUN_ID"), "candidate"
        )
        yield from map(download, (own.run_id for own in choice.uploads), folders)
        history = [word for folder in folders[1:] for word in ("--history", folder)]
        baseline = ",".join(readers.split(settings.baseline)) if settings.baseline else "baseline"
        yield shlex.join(
            ["eval-compare", "compare", baseline, "candidate", *history, *as_flags(runner.inputs())]
        )


def _require_every_shard(comparison: Comparison) -> None:
    """A shard that did not run is not a set of removed cases, however few they are."""
    baseline = comparison.lineup.runs[1]
    cases = Counter(
        shard_of(baseline.locate(row)[0])
        for rows in baseline.cases.values()
        for row in rows.values()
    )
    removed = Counter(
        shard_of(baseline.locate(pair.baseline_row or 0)[0])
        for pair in comparison.cases.removed
        if not pair.accepted
    )
    if missing := sorted(shard for shard, count in removed.items() if count == cases[shard]):
        problem = (
            f"This run has no results for the shard {quote_some(missing)}, which the baseline has."
        )
        raise EvalCompareError(
            "missing-shard",
            problem,
            "Run the missing shard again. If its cases are gone on purpose, accept their removal.",
        )


def _age(created: datetime) -> str:
    seconds = (datetime.now(UTC) - created).total_seconds()
    if created.year == 1:
        return "of unknown age"
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    return next(
        (f"{plural(int(seconds // size), unit)} ago" for unit, size in units if seconds >= size),
        "just now",
    )
