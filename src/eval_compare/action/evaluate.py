"""The step's work: this run's results against the base branch's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

import eval_compare.reports.circumstances  # noqa: F401  It has the words for the action's reasons.
from eval_compare.action import provenance, settings_edits
from eval_compare.action.accepts import AcceptFinder, Accepts, accept_command, comment_key
from eval_compare.action.attempts import ThisAttempt, stored_record
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import Configuration, SettingsReader
from eval_compare.action.downloads import Downloads, shard_of
from eval_compare.action.sides import Sides
from eval_compare.action.target import Target, tested_base
from eval_compare.api import Report, library
from eval_compare.api.rechecks import gather_rechecks
from eval_compare.core import circumstances
from eval_compare.core.compare import Assessment
from eval_compare.core.looks import Look, Waiver
from eval_compare.core.reasons import Reason
from eval_compare.core.result import Comparison
from eval_compare.core.runs import Run
from eval_compare.errors import EvalCompareError, quote_some
from eval_compare.github import artifacts
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.comments import Conversation, StickyComment
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context
from eval_compare.settings import Accept, Policy, Settings


@dataclass(frozen=True)
class Judgement:
    """The runs as one set of settings reads and assesses them."""

    settings: Settings
    candidate: Run
    base_runs: BaseRuns
    assessment: Assessment
    reasons: list[Reason]


@dataclass
class Facts:
    """What goes into the verdict beside the runs, under whichever settings."""

    rechecks: Sequence[Run] = ()
    attempts: Sequence[Sequence[Look]] = ()
    reasons: list[Reason] = field(default_factory=list)
    waiver: Waiver | None = None

    def conclude(self, judgement: Judgement) -> Comparison:
        return judgement.assessment.conclude(
            rechecks=self.rechecks,
            attempts=self.attempts,
            reasons=[*judgement.reasons, *self.reasons],
            waiver=self.waiver,
        )


class Evaluation:
    def __init__(
        self,
        *,
        runner: Runner,
        client: Client,
        commits: Commits,
        downloads: Downloads,
        reader: SettingsReader,
        target: Target,
        conversation: Conversation | None,
    ) -> None:
        self._runner = runner
        self._client = client
        self._reader = reader
        self._target = target
        self._conversation = conversation
        self._sides = Sides(runner, client, commits, downloads, target)
        self._base = self._find_base(commits)
        self._configuration: Configuration = reader.read(target, self._base)
        self.settings = self._configuration.settings

    def _find_base(self, commits: Commits) -> str | None:
        """Meanwhile it begins the search that the settings will most likely ask for."""
        likely = self._reader.at_a_glance()
        if likely.baseline and not self._target.gates:
            return None
        searches_base = not likely.baseline and not likely.baseline_branch
        if not searches_base or not self._runner.checked_out():
            return tested_base(self._target, commits)
        search = self._sides.search(likely)
        base = tested_base(self._target, commits)
        if likely.results:
            with suppress(EvalCompareError):
                search.prefetch(base, likely.history_runs)
        return base

    def report(self, context: Context, attempt: ThisAttempt) -> Report:
        self._refuse_command_in_container()
        judgement = self._judge_as_configured()
        facts = self._earlier_attempts(attempt)
        facts.reasons += settings_edits.notes_on_edits(
            self._configuration, gates=self._target.gates
        )
        accepts = self._find_accepts()
        facts.waiver = accepts.waiver

        def conclude(rechecks: Sequence[Run]) -> Comparison:
            facts.rechecks = rechecks
            comparison = facts.conclude(judgement)
            self._require_every_shard(judgement, comparison)
            attempt.saw(self._base or "", comparison)
            return comparison

        comparison = conclude([])
        variables = self._runner.variables
        if rechecks := gather_rechecks(conclude, judgement.candidate, self.settings, variables):
            comparison = conclude(rechecks)
            if self._conversation:
                self._conversation.forget()  # Rechecks can take minutes.
        if not _blocks(comparison):
            judgement, comparison = self._hold_against_base(judgement, comparison, facts)
        if _blocks(comparison) and accepts.refused:
            facts.reasons.append(accepts.refused[0])
            comparison = facts.conclude(judgement)
        attempt.reports(comparison)
        return Report(comparison, self._context(context, judgement), self.settings.fail_on)

    def _refuse_command_in_container(self) -> None:
        if self._runner.inputs().get("recheck-command") and not self._runner.is_host_action:
            raise EvalCompareError(
                "usage",
                "The action's container cannot run recheck-command, as it lacks your tools.",
                "Change the step to uses: org/eval-compare/host@v1. It takes the same inputs.",
            )

    def _judge_as_configured(self) -> Judgement:
        try:
            return self._judge(self.settings)
        except EvalCompareError as error:
            deferred = settings_edits.deferred_names(self._configuration)
            if not deferred or not self._target.gates:
                raise
            hint = f"This change's edit of {quote_some(deferred)} counts only once it is merged."
            raise EvalCompareError(error.code, error.problem, f"{error.fix} {hint}") from None

    def _judge(self, settings: Settings) -> Judgement:
        candidate = self._sides.candidate(settings)
        base_runs = self._sides.base_runs(self._base, candidate, settings)
        assessment = library.assess(
            base_runs.baseline,
            candidate.run,
            base_runs.history,
            settings,
            self._base_policy(base_runs),
        )
        reasons = [*candidate.reasons, *base_runs.reasons]
        return Judgement(settings, candidate.run, base_runs, assessment, reasons)

    def _base_policy(self, base_runs: BaseRuns) -> Policy | None:
        """What was accepted since the baseline, as by the pull request ahead in a queue, still
        shows against it. So those entries must not count as spent."""
        policy = self._configuration.base_policy
        if not policy or not policy.accept or not base_runs.uploads:
            return policy
        at_baseline = self._reader.policy_at(base_runs.uploads[0].commit.sha)
        return policy.model_copy(update={"accept": at_baseline.accept})

    def _earlier_attempts(self, attempt: ThisAttempt) -> Facts:
        if not self._target.gates:
            return Facts()
        comment = None
        if self._conversation and self._target.pull:
            key = comment_key(self.settings)
            comment = StickyComment(self._client, self._conversation, key, self._target.head_sha)
        stored = stored_record(comment)
        facts = Facts(attempts=attempt.earlier_looks(stored, self._base or ""))
        if not attempt.knows_all_earlier(stored):
            facts.reasons.append(circumstances.EarlierAttemptsUnknown())
        return facts

    def _find_accepts(self) -> Accepts:
        if self._conversation is None:
            return Accepts()
        try:
            finder = AcceptFinder(self._client, self._conversation, self.settings)
            return finder.find(self._target.pull)
        except GitHubError:
            return Accepts()

    def _require_every_shard(self, judgement: Judgement, comparison: Comparison) -> None:
        """A shard that did not run is not a set of removed cases, however few they are."""
        if not judgement.base_runs.uploads or not artifacts.is_glob(judgement.settings.artifact):
            return
        removed = set(comparison.removed_files)
        missing = set(map(shard_of, removed))
        for table in judgement.base_runs.baseline.tables:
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

    def _hold_against_base(
        self, judgement: Judgement, comparison: Comparison, facts: Facts
    ) -> tuple[Judgement, Comparison]:
        """A pull request that is not blocked may owe that to its own edit of the settings."""
        configuration = self._configuration
        is_broken = configuration.base_values is None
        if not self._target.gates or not (is_broken or settings_edits.edited_names(configuration)):
            return judgement, comparison
        path = configuration.path or ""
        if self._target.relayed and self._target.is_from_fork:
            judgement = self._judge(self._base_settings())
            facts.reasons.append(circumstances.ForkSettingsUnused(file=path))
            comparison = facts.conclude(judgement)
            self._require_every_shard(judgement, comparison)
            return judgement, comparison

        blanket = settings_edits.blanket_accepts(configuration, judgement.candidate)
        problem = None
        try:
            if not self._blocks_under_base(blanket, facts):
                return judgement, comparison
        except EvalCompareError as error:
            if error.code in ("github", "output"):
                raise
            problem = error.problem
        edits = settings_edits.list_edits(configuration, blanket)
        facts.reasons.append(circumstances.SettingsLiftBlock(file=path, edits=edits, error=problem))
        return judgement, facts.conclude(judgement)

    def _blocks_under_base(self, blanket: list[Accept], facts: Facts) -> bool:
        settings = settings_edits.with_accepts(self._base_settings(), self.settings, blanket)
        if settings.model_dump() == self.settings.model_dump():
            return False
        judgement = self._judge(settings)
        comparison = facts.conclude(judgement)
        self._require_every_shard(judgement, comparison)
        return _blocks(comparison)

    def _base_settings(self) -> Settings:
        return self._reader.settings_at(self._base or "", self._target)

    def _context(self, context: Context, judgement: Judgement) -> Context:
        target, settings = self._target, self.settings
        origins = provenance.origins(self._runner, judgement.base_runs)
        commands = provenance.commands(self._runner, target.run_id, judgement.base_runs, settings)
        has_comment = target.pull is not None and settings.comment
        context = msgspec.structs.replace(
            context,
            origin=origins[0] if origins else None,
            history_origins=tuple(origins[1:]),
            commands=tuple(commands),
            settings_path=self._configuration.path or context.settings_path,
            rerun_is_recheck=has_comment,
        )
        if target.pull and settings.accept_comments:
            command = accept_command(target.pull, settings)
            context = msgspec.structs.replace(context, accept_command=command)
        return context


def _blocks(comparison: Comparison) -> bool:
    return comparison.verdict == "block" or bool(comparison.failed_gates)
