"""The action from start to end. Whatever goes wrong, it says so wherever a verdict would go."""

import tempfile
import traceback
from collections.abc import Mapping
from pathlib import Path

from eval_compare.action import record
from eval_compare.action.accepts import DEFAULT_KEY, comment_key
from eval_compare.action.attempts import ThisAttempt
from eval_compare.action.configuration import SettingsReader
from eval_compare.action.delivery import Delivery, log
from eval_compare.action.downloads import Downloads
from eval_compare.action.evaluate import Evaluation
from eval_compare.action.target import Target, find_target
from eval_compare.api import interrupts
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.client import Client
from eval_compare.github.comments import Conversation
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert_lines
from eval_compare.settings import Settings

_NO_SECRETS = (
    "Runs from forks and from Dependabot do not get the repository's secrets, so the eval may "
    "have had no model key. A maintainer can push this change to a branch of the repository, or "
    "add the key as a Dependabot secret."
)
_SIGNS_OF_NO_KEY = ("nothing-compared", "not-found", "unreadable")
_NOTHING_TO_REPORT = (
    "There is nothing to report: the triggering run awaits approval, or is not of an open pull "
    "request's present head."
)
_MARKER_CHARACTERS = 500


def run_action(variables: Mapping[str, str]) -> int:
    runner = Runner(variables)
    with interrupts.raised_once(), runner.client() as client:
        step = Step(runner, client)
        try:
            return step.run()
        except KeyboardInterrupt:
            return step.fail(interrupts.interrupted())


class Step:
    """It keeps what it has found out so far, so that an error is reported in the right places."""

    def __init__(self, runner: Runner, client: Client) -> None:
        self._runner = runner
        self._client = client
        self._commits = Commits(client)
        self._reader = SettingsReader(runner, client, self._commits)
        self._redact = Redactor(runner.variables)
        self._target: Target | None = None
        self._conversation: Conversation | None = None
        self._attempt: ThisAttempt | None = None
        self._settings: Settings | None = None

    def run(self) -> int:
        try:
            return self._run()
        except EvalCompareError as error:
            return self.fail(error)
        except OSError as error:
            problem = f"A file cannot be written or read: {error.strerror}."
            return self.fail(EvalCompareError("output", problem, "Check the runner's disk space."))
        except Exception as error:  # A crash must not leave an earlier green comment standing.
            log(inert_lines(traceback.format_exc(), self._redact), to_stderr=True)
            problem = f"eval-compare failed unexpectedly with {quote(type(error).__name__)}."
            fix = "Please report it, with the job's log."
            return self.fail(EvalCompareError("internal", problem, fix))

    def fail(self, error: EvalCompareError) -> int:
        if self._target and self._target.lacks_secrets and error.code in _SIGNS_OF_NO_KEY:
            error = error.with_hint(_NO_SECRETS)
        settings = self._settings or self._reader.for_an_error(self._target)
        return self._delivery(settings).error(error)

    def _run(self) -> int:
        runner, client = self._runner, self._client
        target = find_target(runner, client, self._commits, self._reader.baseline_branch)
        if target is None:
            log(_NOTHING_TO_REPORT)
            runner.set_outputs({"verdict": "not-compared"})
            return 0
        self._attempt = ThisAttempt(target)
        if target.number is not None:
            self._conversation = Conversation(client, target.number)
        self._target = target
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            evaluation = Evaluation(
                runner=runner,
                client=client,
                commits=self._commits,
                downloads=Downloads(client, Path(folder)),
                reader=self._reader,
                target=target,
                conversation=self._conversation,
            )
            self._settings = evaluation.settings
            report = evaluation.report(self._context(evaluation.settings), self._attempt)
            delivery = self._delivery(evaluation.settings)
            return delivery.report(report, fails_on_main=evaluation.fails_on_main)

    def _delivery(self, settings: Settings) -> Delivery:
        return Delivery(
            runner=self._runner,
            client=self._client,
            target=self._target,
            conversation=self._conversation,
            attempt=self._attempt,
            settings=settings,
            context=self._context(settings),
        )

    def _context(self, settings: Settings) -> Context:
        key = comment_key(settings)
        return Context(
            self._redact,
            title=None if key == DEFAULT_KEY else key,
            head_sha=self._target.head_sha if self._target else None,
            job_url=self._runner.url(f"actions/runs/{self._runner.get('RUN_ID')}"),
            reserved_characters=record.MOST_CHARACTERS + _MARKER_CHARACTERS,
        )
