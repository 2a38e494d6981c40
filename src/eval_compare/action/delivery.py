"""Where a result goes: files, log, summary, comment, status and outputs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import click

from eval_compare.action.target import Target
from eval_compare.api import Report, outputs
from eval_compare.errors import EvalCompareError
from eval_compare.github import pulls
from eval_compare.github.client import Client
from eval_compare.github.comments import StickyComment
from eval_compare.github.runner import Runner
from eval_compare.reports import console, markdown
from eval_compare.reports.annotations import annotation, annotations
from eval_compare.reports.context import Context
from eval_compare.reports.terminal import inert, inert_lines
from eval_compare.settings import Settings

OUTPUTS = {
    "verdict": "block, review, pass or not-compared.",
    "regressed": "How many cases regressed.",
    "fixed": "How many cases failed in the baseline and now pass.",
    "baseline-sha": "The commit whose results are the baseline.",
    "comment-url": "The comment's address.",
    "json": "The JSON report's path, relative to the workspace.",
    "markdown": "The comment's path, relative to the workspace.",
    "html": "The HTML page's path, relative to the workspace.",
}


def comment_key(settings: Settings) -> str:
    return settings.comment_key or settings.artifact


@dataclass(frozen=True)
class Delivery:
    runner: Runner
    client: Client
    target: Target | None
    settings: Settings
    context: Context

    @property
    def _paths(self) -> dict[str, str]:
        stem = "eval-compare-report/" + (
            re.sub(r"[^\w-]+", "-", comment_key(self.settings)).strip("-")[:80] or "report"
        )
        return {
            "json": f"{stem}.json",
            "markdown": f"{stem}.md",
            "html": f"{stem}.html",
        } | outputs.paths_in(self.settings)

    def report(self, report: Report) -> int:
        comparison, context = report.comparison, report.context
        failing = not report.ok and bool(self.target and self.target.gates)
        texts = outputs.write_report(report, self._paths)
        click.echo(
            "\n".join(
                [
                    console.render(report.view),
                    *annotations(report.view, failing=failing),
                ]
            )
        )
        self._publish(
            markdown.summary(report.view),
            texts["markdown"],
            "failure" if failing else "success",
            f"{report.verdict}: {report.reason}",
            {
                "verdict": report.verdict,
                "regressed": str(len(comparison.cases.regressed)),
                "fixed": str(len(comparison.cases.fixed)),
                "baseline-sha": context.origin.sha if context.origin else "",
            },
        )
        return 2 if failing else 0

    def error(self, error: EvalCompareError) -> int:
        redact = self.context.redact
        click.echo(inert_lines(f"Error: {error}", redact), err=True)
        click.echo(annotation("error", "Evals error", str(error), redact))
        outputs.write_failure(error, self.context, self._paths)
        text = markdown.failure(error, self.context)
        self._publish(text, text, "error", f"error: {error.problem}", {"verdict": "not-compared"})
        return 1

    def nothing_to_do(self) -> int:
        click.echo(
            "The triggering run is not of an open pull request's present head, so there is nothing to report."
        )
        self.runner.set_outputs({"verdict": "not-compared"})
        return 0

    def _publish(
        self, summary: str, comment: str, state: str, description: str, values: dict[str, str]
    ) -> None:
        target, settings = self.target, self.settings
        values = (
            dict.fromkeys(OUTPUTS, "")
            | values
            | {kind: self.runner.relative(path) for kind, path in self._paths.items()}
        )
        with self._or_warn("The job summary was not written."):
            self.runner.add_summary(summary)
        if target and target.number and target.comments and settings.comment:
            with self._or_warn(
                "The comment was not posted. The verdict stands, and is in the job summary."
            ):
                url = StickyComment(
                    self.client, target.number, comment_key(settings), target.head_sha
                ).publish(comment)
                values["comment-url"] = url or ""
                if url is None:
                    click.echo(
                        "The pull request has a newer commit, so its comment is left as it is."
                    )
        if target and target.gates and settings.status_context:
            with self._or_warn("The commit status was not set."):
                text = inert(description, self.context.redact)
                pulls.set_status(
                    self.client,
                    target.head_sha,
                    settings.status_context,
                    state,
                    text,
                    self.context.job_url or "",
                )
        with self._or_warn("The step's outputs were not set."):
            self.runner.set_outputs(values)

    @contextmanager
    def _or_warn(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except EvalCompareError as error:
            from_fork = (
                self.target
                and self.target.lacks_secrets
                and not self.target.relayed
                and "permissions" in error.fix
            )
            fix = (
                f"{error.fix} A fork's token stays read-only: see the workflow for forks in docs/github.md."
                if from_fork
                else error.fix
            )
            click.echo(
                annotation(
                    "warning", "Evals", f"{consequence} {error.problem} {fix}", self.context.redact
                )
            )
