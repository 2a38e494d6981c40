"""The action from start to end. Whatever goes wrong, it says so everywhere that it would have given a verdict."""

import tempfile
import traceback
from collections.abc import Mapping
from pathlib import Path

import click
from msgspec.structs import replace

from eval_compare.action.configuration import delivery_settings
from eval_compare.action.delivery import Delivery, comment_key
from eval_compare.action.evaluate import Evaluation
from eval_compare.action.target import Target, target_of
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert_lines
from eval_compare.settings import Settings

_NO_SECRETS = (
    "Runs from forks and from Dependabot do not get the repository's secrets, so the eval may have had no model key. "
    "A maintainer can push this change to a branch of the repository, or add the key as a Dependabot secret."
)


def run_action(variables: Mapping[str, str]) -> int:
    runner = Runner(variables)
    client = runner.client(str(runner.inputs().get("github-token", "")))
    commits = Commits(client)
    settings = delivery_settings(runner)
    base = Context(Redactor(variables), job_url=runner.url(f"actions/runs/{runner.get('RUN_ID')}"))
    target: Target | None = None
    evaluation: Evaluation | None = None

    def delivery() -> Delivery:
        key = comment_key(settings)
        title = None if key == Settings.model_fields["artifact"].default else key
        return Delivery(
            runner,
            client,
            target,
            settings,
            replace(base, title=title, head_sha=target and target.head_sha),
        )

    try:
        target = target_of(runner, runner.event(), client, commits, settings.baseline_branch)
        if target is None:
            return delivery().nothing_to_do()
        with tempfile.TemporaryDirectory() as folder:
            evaluation = Evaluation(runner, client, commits, target, Path(folder))
            settings = evaluation.settings
            report = evaluation.report(delivery().context)
        return delivery().report(report)
    except EvalCompareError as error:
        failure = error
        if (
            target
            and target.lacks_secrets
            and error.code in ("nothing-compared", "not-found", "unreadable")
        ):
            failure = EvalCompareError(error.code, error.problem, f"{error.fix} {_NO_SECRETS}")
    except Exception as error:  # A crash must not leave an earlier green comment standing.
        click.echo(inert_lines(traceback.format_exc(), base.redact), err=True)
        problem = f"eval-compare failed unexpectedly with {quote(type(error).__name__)}."
        failure = EvalCompareError("internal", problem, "Please report it, with the job's log.")
    if target and not evaluation:
        settings = delivery_settings(runner, commits)
    return delivery().error(failure)
