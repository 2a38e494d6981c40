"""The step's work: this run's results against the base branch's."""

from contextlib import suppress

import msgspec

from eval_compare.action import provenance, settings_edits
from eval_compare.action.accepts import AcceptComments, AcceptFinder, accept_command, comment_key
from eval_compare.action.attempts import ThisAttempt, stored_record
from eval_compare.action.configuration import SettingsReader
from eval_compare.action.downloads import Downloads
from eval_compare.action.judge import Facts, Judge, Judgement, blocks
from eval_compare.action.sides import Sides
from eval_compare.action.target import Target, tested_base
from eval_compare.action.watch import Watch
from eval_compare.api import Report
from eval_compare.api.rechecks import with_rechecks
from eval_compare.core.matching.match import Runs
from eval_compare.core.model import circumstances
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Comparison
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.errors import EvalCompareError
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.comments import Conversation, StickyComment
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context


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
        self._commits = commits
        self.fails_on_main = False
        self._sides = Sides(runner, client, commits, downloads, target)
        self._base = self._find_base(commits)
        self._configuration = reader.read(target, self._base)
        self._judge = Judge(
            sides=self._sides,
            reader=reader,
            configuration=self._configuration,
            target=target,
            base=self._base,
        )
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
        judgement = self._judge.as_configured()
        facts = self._earlier_attempts(attempt)
        facts.reasons += settings_edits.notes(self._configuration, gates=self._target.gates)
        facts.reasons += self._watch(judgement, context)
        accepts = self._find_accepts()
        facts.waiver = accepts.waiver

        comparison = self._with_rechecks(judgement, facts, attempt)
        if self._edits_settings and not blocks(comparison):
            judgement = self._hold_against_base(judgement, facts)
            comparison = judgement.conclude(facts)
        if accepts.refused and blocks(comparison):
            facts.reasons.append(accepts.refused[0])
            comparison = judgement.conclude(facts)

        attempt.saw(self._base or "", comparison)
        attempt.reports(comparison)
        return Report(comparison, self._context(context, judgement), self.settings.fail_on)

    def _with_rechecks(
        self, judgement: Judgement, facts: Facts, attempt: ThisAttempt
    ) -> Comparison:
        def judge(runs: Runs) -> Comparison:
            facts.rechecks = runs.rechecks
            comparison = judgement.conclude(facts)
            attempt.saw(self._base or "", comparison)
            return comparison

        runs, comparison = with_rechecks(
            judge, judgement.runs, self.settings, self._runner.variables
        )
        facts.rechecks = runs.rechecks
        if runs.rechecks and self._conversation:
            self._conversation.forget()  # Rechecks can take minutes.
        return comparison

    @property
    def _edits_settings(self) -> bool:
        base_is_broken = self._configuration.base_values is None
        has_edits = bool(settings_edits.edited_names(self._configuration))
        return self._target.gates and (base_is_broken or has_edits)

    def _hold_against_base(self, judgement: Judgement, facts: Facts) -> Judgement:
        """The judgement that stands. It adds to `facts` what the reader must know of the edit."""
        if self._target.relayed and self._target.is_from_fork:
            path = self._configuration.path or ""
            facts.reasons.append(circumstances.ForkSettingsUnused(file=path))
            return self._judge.as_the_base_would()
        if lifted := self._judge.lifted_block(judgement.candidate, facts):
            facts.reasons.append(lifted)
        return judgement

    def _watch(self, judgement: Judgement, context: Context) -> list[Reason]:
        if self._target.gates or self.settings.on_main == "report":
            return []
        watch = Watch(
            runner=self._runner,
            client=self._client,
            commits=self._commits,
            search=self._sides.search(self.settings, self._target.branch),
            reader=self._reader,
            target=self._target,
            settings=self.settings,
        )
        reasons = watch.look(judgement.candidate, judgement.base_runs, context)
        self.fails_on_main = bool(reasons) and self.settings.on_main == "fail"
        return reasons

    def _refuse_command_in_container(self) -> None:
        if self._runner.inputs().get("recheck-command") and not self._runner.is_host_action:
            raise EvalCompareError(
                "usage",
                "The action's container cannot run recheck-command, as it lacks your tools.",
                "Change the step to uses: org/eval-compare/host@v1. It takes the same inputs.",
            )

    def _earlier_attempts(self, attempt: ThisAttempt) -> Facts:
        if not self._target.gates:
            return Facts()
        comment = None
        if self._conversation and self._target.pull:
            key = comment_key(self.settings)
            comment = StickyComment(self._client, self._conversation, key, self._target.head_sha)
        stored = stored_record(comment)
        return Facts(attempt=Attempt(attempt.earlier(stored, self._base or "")))

    def _find_accepts(self) -> AcceptComments:
        if self._conversation is None:
            return AcceptComments()
        try:
            finder = AcceptFinder(self._client, self._conversation, self.settings)
            return finder.find(self._target.pull)
        except GitHubError:
            return AcceptComments()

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
            on_base_branch=not target.gates,
        )
        if target.pull and settings.accept_comments:
            command = accept_command(target.pull, settings)
            context = msgspec.structs.replace(context, accept_command=command)
        return context
