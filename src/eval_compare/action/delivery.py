"""Where a result goes: page, files, log, summary, comment, status and outputs."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
import msgspec

from eval_compare.action import record
from eval_compare.action.accepts import comment_key
from eval_compare.action.attempts import ThisAttempt
from eval_compare.action.target import Target
from eval_compare.api import Report, outputs
from eval_compare.errors import EvalCompareError
from eval_compare.github import page_upload, pulls
from eval_compare.github.client import Client, MissingPermissionError
from eval_compare.github.comments import Conversation, StickyComment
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

_FORKS_CANNOT_WRITE = (
    "A fork's token stays read-only: see the workflow for forks in docs/github.md."
)


def log(text: str, *, to_stderr: bool = False) -> None:
    """A log that cannot be written must not keep the verdict from the other places."""
    with suppress(OSError):
        click.echo(text, err=to_stderr)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    summary: str
    comment: str
    state: str
    """Of the commit status, as is `description`."""
    description: str
    outputs: dict[str, str]


class Delivery:
    def __init__(
        self,
        *,
        runner: Runner,
        client: Client,
        target: Target | None,
        conversation: Conversation | None,
        attempt: ThisAttempt | None,
        settings: Settings,
        context: Context,
    ) -> None:
        self._runner = runner
        self._client = client
        self._target = target
        self._conversation = conversation
        self._attempt = attempt
        self._settings = settings
        self._context = context
        self._paths = _default_paths(settings) | outputs.paths_in(settings)
        self._outputs = dict.fromkeys(OUTPUTS, "")
        self._comment: StickyComment | None = None
        if target and target.pull and conversation and settings.comment:
            key = comment_key(settings)
            self._comment = StickyComment(client, conversation, key, target.head_sha)

    def report(self, report: Report, *, fails_on_main: bool) -> int:
        if self._comment:
            self._comment.prepare()
        page = report.html()
        page_url = self._share(page)
        report = replace(report, context=msgspec.structs.replace(report.context, page_url=page_url))
        comment = report.markdown()
        outputs.write_report(report, self._paths, rendered={"html": page, "markdown": comment})

        gates = self._target is not None and self._target.gates
        failing = fails_on_main or (gates and not report.ok)
        log(console.render(report.view))
        for line in annotations(report.view, failing=failing):
            log(line)
        cases, origin = report.comparison.cases, report.context.origin
        outcome = Outcome(
            summary=markdown.summary(report.view),
            comment=comment,
            state="failure" if failing else "success",
            description=f"{report.verdict}: {report.reason}",
            outputs={
                "verdict": report.verdict,
                "regressed": str(len(cases.regressed)),
                "fixed": str(len(cases.fixed)),
                "baseline-sha": origin.sha if origin else "",
            },
        )
        self._publish(outcome)
        return 2 if failing else 0

    def error(self, error: EvalCompareError) -> int:
        if self._comment:
            self._comment.prepare()
        redact = self._context.redact
        log(inert_lines(f"Error: {error}", redact), to_stderr=True)
        log(annotation("error", "Evals error", str(error), redact))
        outputs.write_failure(error, self._context, self._paths)
        text = markdown.failure(error, self._context)
        outcome = Outcome(
            summary=text,
            comment=text,
            state="error",
            description=f"error: {error.problem}",
            outputs={"verdict": "not-compared"},
        )
        self._publish(outcome)
        return 1

    def _share(self, page: str) -> str | None:
        """The address at which the page will be, if it goes anywhere."""
        runner, key = self._runner, comment_key(self._settings)
        if not self._settings.upload_page or runner.is_enterprise_server:
            return None
        with self._or_warn("The page was not uploaded. The verdict stands."):
            if runner.is_host_action:
                self._leave_for_upload_step(page, page_upload.page_name(runner, key))
                return runner.url(f"actions/runs/{runner.get('RUN_ID')}#artifacts")
            if page_upload.can_upload(runner):
                return page_upload.upload_page(runner, self._client, key, page)
        return None

    def _leave_for_upload_step(self, page: str, name: str) -> None:
        """Only a later step of the host action can upload. The artifact takes the file's name."""
        path = str(Path(self._runner.variables.get("RUNNER_TEMP") or tempfile.gettempdir(), name))
        outputs.write_files({path: page})
        self._outputs["page-to-upload"] = path

    def _publish(self, outcome: Outcome) -> None:
        """Each place is tried, whatever became of the others."""
        status = self._client.start(partial(self._set_status, outcome))
        with self._or_warn("The job summary was not written."):
            self._runner.add_summary(outcome.summary)
        with self._or_warn(
            "The comment was not posted. The verdict stands, and is in the summary."
        ):
            self._post_comment(outcome.comment)
        with self._or_warn("The commit status was not set."):
            status.result()
        for kind, path in self._paths.items():
            self._outputs[kind] = self._runner.relative(path)
        with self._or_warn("The step's outputs were not set."):
            self._runner.set_outputs(self._outputs | outcome.outputs)

    def _post_comment(self, text: str) -> None:
        comment, conversation, attempt = self._comment, self._conversation, self._attempt
        if comment is None or conversation is None or attempt is None:
            return

        def compose() -> str:
            stored = record.read(comment.current_text() or "")
            updated = attempt.added_to(stored, conversation.last_id())
            return f"{record.write(updated)}\n{text}"

        url = comment.publish(compose)
        if url is None:
            log("The pull request has a newer commit, so its comment is left as it is.")
        self._outputs["comment-url"] = url or ""

    def _set_status(self, outcome: Outcome) -> None:
        target, name = self._target, self._settings.status_context
        if target is None or not target.gates or not name:
            return
        pulls.set_status(
            self._client,
            target.head_sha,
            context=name,
            state=outcome.state,
            description=inert(outcome.description, self._context.redact),
            url=self._context.job_url or "",
        )

    @contextmanager
    def _or_warn(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except EvalCompareError as error:
            message = f"{consequence} {error.problem} {error.fix}"
            target = self._target
            is_read_only = target is not None and target.lacks_secrets and not target.relayed
            if is_read_only and isinstance(error, MissingPermissionError):
                message += f" {_FORKS_CANNOT_WRITE}"
            log(annotation("warning", "Evals", message, self._context.redact))


def _default_paths(settings: Settings) -> dict[str, str]:
    name = re.sub(r"[^\w-]+", "-", comment_key(settings)).strip("-")[:80] or "report"
    stem = f"eval-compare-report/{name}"
    return {"json": f"{stem}.json", "markdown": f"{stem}.md", "html": f"{stem}.html"}
