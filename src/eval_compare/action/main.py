"""The action from start to end. Whatever goes wrong, it says so wherever a verdict would go."""

import tempfile
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from eval_compare.action.attempts import ThisAttempt
from eval_compare.action.base_branch import report_on_base_branch
from eval_compare.action.configuration import SettingsReader
from eval_compare.action.delivery import Delivery, log
from eval_compare.action.downloads import Downloads
from eval_compare.action.job import Job
from eval_compare.action.pull_request import gate_pull_request
from eval_compare.action.target import find_target, tested_base
from eval_compare.api import interrupts
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.client import Client
from eval_compare.github.comments import Conversation
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert_lines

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


def run_action(variables: Mapping[str, str]) -> int:
    runner = Runner(variables)
    with interrupts.raised_once(), runner.client() as client:
        commits = Commits(client)
        reader = SettingsReader(runner, client, commits)
        delivery = Delivery(runner, client)

        def fail(error: EvalCompareError) -> int:
            target = delivery.target
            if target and target.lacks_secrets and error.code in _SIGNS_OF_NO_KEY:
                error = error.with_hint(_NO_SECRETS)
            return delivery.error(error, delivery.settings or reader.for_an_error(target))

        try:
            try:
                return _run(runner, client, commits, reader, delivery)
            except Exception as error:  # A crash must not leave an earlier green comment standing.
                return fail(_explained(error, Redactor(runner.variables)))
        except KeyboardInterrupt:
            return fail(interrupts.interrupted())


def _run(
    runner: Runner, client: Client, commits: Commits, reader: SettingsReader, delivery: Delivery
) -> int:
    target = find_target(runner, client, commits, reader.baseline_branch)
    if target is None:
        log(_NOTHING_TO_REPORT)
        runner.set_outputs({"verdict": "not-compared"})
        return 0
    attempt = ThisAttempt(target)
    conversation = None if target.number is None else Conversation(client, target.number)
    delivery.is_about(target, conversation, attempt)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        job = Job(
            runner=runner,
            client=client,
            commits=commits,
            downloads=Downloads(client, Path(folder)),
            reader=reader,
            target=target,
            conversation=conversation,
        )
        configuration = reader.read(target, _find_base(job))
        settings = delivery.settings = configuration.settings
        _refuse_command_in_container(runner)
        context = delivery.context(settings)
        if target.gates:
            report = gate_pull_request(job, configuration, attempt, context)
            return delivery.report(report, settings, fails=not report.ok)
        report, fails = report_on_base_branch(job, configuration, context)
        return delivery.report(report, settings, fails=fails)


def _find_base(job: Job) -> str | None:
    """Returns the base commit, and meanwhile begins the search that the settings will most likely
    ask for.
    """
    likely = job.reader.at_a_glance()
    if likely.baseline and not job.target.gates:
        return None
    searches_base = not likely.baseline and not likely.baseline_branch
    if not searches_base or not job.runner.checked_out():
        return tested_base(job.target, job.commits)
    search = job.search(likely)
    base = tested_base(job.target, job.commits)
    if likely.results:
        with suppress(EvalCompareError):
            search.prefetch(base, likely.history_runs)
    return base


def _refuse_command_in_container(runner: Runner) -> None:
    if runner.inputs().get("recheck-command") and not runner.is_host_action:
        raise EvalCompareError(
            "usage",
            "The action's container cannot run recheck-command, as it lacks your tools.",
            "Change the step to uses: org/eval-compare/host@v1. It takes the same inputs.",
        )


def _explained(error: Exception, redact: Redactor) -> EvalCompareError:
    if isinstance(error, EvalCompareError):
        return error
    if isinstance(error, OSError):
        problem = f"A file cannot be written or read: {error.strerror}."
        return EvalCompareError("output", problem, "Check the runner's disk space.")
    log(inert_lines(traceback.format_exc(), redact), to_stderr=True)
    problem = f"eval-compare failed unexpectedly with {quote(type(error).__name__)}."
    return EvalCompareError("internal", problem, "Please report it, with the job's log.")
