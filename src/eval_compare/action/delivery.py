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
from eval_compare.action.accepts import DEFAULT_KEY, comment_key
from eval_compare.action.attempts import ThisAttempt, read_record, stored_record
from eval_compare.action.record import Record
from eval_compare.action.target import Target
from eval_compare.api import Report, outputs
from eval_compare.errors import EvalCompareError
from eval_compare.github import page_upload, pulls
from eval_compare.github.client import Client, MissingPermissionError
from eval_compare.github.comments import Conversation, StickyComment
from eval_compare.github.runner import Runner
from eval_compare.reports import console, markdown
from eval_compare.reports.annotations import annotation, annotations
from eval_compare.reports.build import build_error
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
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

_MARKER_CHARACTERS = 500
_GRAVITY = ("not-compared", "pass", "review", "block", "error", "fails")
_SHARED_KEY = (
    "Several jobs or steps report in this comment, and it shows only the worst verdict. "
    "Give each its own comment-key."
)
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
    gravity: int
    outputs: dict[str, str]
    may_go_unsaid: bool = False


class Delivery:
    """It is told what the step finds out, so that an error is reported in the right places."""

    def __init__(self, runner: Runner, client: Client) -> None:
        self._runner = runner
        self._client = client
        self._redact = Redactor(runner.variables)
        self._outputs = dict.fromkeys(OUTPUTS, "")
        self._conversation: Conversation | None = None
        self._attempt: ThisAttempt | None = None
        self.target: Target | None = None
        self.settings: Settings | None = None

    def is_about(
        self, target: Target, conversation: Conversation | None, attempt: ThisAttempt
    ) -> None:
        self._conversation, self._attempt, self.target = conversation, attempt, target

    def context(self, settings: Settings) -> Context:
        key = comment_key(settings)
        return Context(
            self._redact,
            title=None if key == DEFAULT_KEY else key,
            head_sha=self.target.head_sha if self.target else None,
            job_url=self._job_url,
            reserved_characters=record.MOST_CHARACTERS + _MARKER_CHARACTERS,
        )

    @property
    def _job_url(self) -> str:
        return self._runner.url(f"actions/runs/{self._runner.get('RUN_ID')}")

    def report(self, report: Report, settings: Settings, *, fails: bool) -> int:
        sticky = self._sticky_comment(settings)
        page = report.html()
        page_url = self._share(page, settings)
        report = replace(report, context=msgspec.structs.replace(report.context, page_url=page_url))
        comment = report.markdown()
        outputs.write_report(report, _paths(settings), rendered={"html": page, "markdown": comment})

        log(console.render(report.view))
        for line in annotations(report.view, failing=fails):
            log(line)
        cases = report.comparison.cases
        outcome = Outcome(
            summary=markdown.summary(report.view),
            comment=comment,
            state="failure" if fails else "success",
            description=f"{report.verdict}: {report.reason}",
            gravity=_GRAVITY.index("fails" if fails else report.verdict),
            may_go_unsaid=settings.comment == "findings" and report.view.is_quiet,
            outputs={
                "verdict": report.verdict,
                "regressed": str(len(cases.regressed)),
                "fixed": str(len(cases.fixed)),
                "baseline-sha": report.view.baseline_sha or "",
            },
        )
        self._publish(outcome, settings, sticky)
        return 2 if fails else 0

    def error(self, error: EvalCompareError, settings: Settings) -> int:
        sticky = self._sticky_comment(settings)
        context, redact = self.context(settings), self._redact
        log(inert_lines(f"Error: {error}", redact), to_stderr=True)
        log(annotation("error", "Evals error", str(error), redact))
        outputs.write_failure(error, context, _paths(settings))
        text = markdown.failure(build_error(error, context))
        outcome = Outcome(
            summary=text,
            comment=text,
            state="error",
            description=f"error: {error.problem}",
            gravity=_GRAVITY.index("error"),
            outputs={"verdict": "not-compared"},
        )
        self._publish(outcome, settings, sticky)
        return 1

    def _sticky_comment(self, settings: Settings) -> StickyComment | None:
        """Returns the comment to write, and begins the request that an edit has to wait for."""
        target, conversation = self.target, self._conversation
        if not (target and target.pull and conversation and settings.comment):
            return None
        sticky = StickyComment(self._client, conversation, comment_key(settings), target.head_sha)
        sticky.prepare()
        return sticky

    def _share(self, page: str, settings: Settings) -> str | None:
        """Returns the address at which the page will be, if it goes anywhere."""
        runner, key = self._runner, comment_key(settings)
        if not settings.upload_page or runner.is_enterprise_server:
            return None
        with self._or_warn("The page was not uploaded. The verdict stands."):
            if runner.is_host_action:
                self._leave_for_upload_step(page, page_upload.page_name(runner, key))
                return runner.url(f"actions/runs/{runner.get('RUN_ID')}#artifacts")
            if page_upload.can_upload(runner):
                return page_upload.upload_page(runner, self._client, key, page)
        return None

    def _leave_for_upload_step(self, page: str, name: str) -> None:
        """Saves the page for a later step.

        Only a later step of the host action can upload. The artifact takes the file's name.
        """
        path = str(Path(self._runner.variables.get("RUNNER_TEMP") or tempfile.gettempdir(), name))
        outputs.write_files({path: page})
        self._outputs["page-to-upload"] = path

    def _publish(self, outcome: Outcome, settings: Settings, sticky: StickyComment | None) -> None:
        """Sends the report to each place, whatever became of the others."""
        status = None
        if not self._is_outweighed(outcome, stored_record(sticky)):
            status = self._client.start(partial(self._set_status, outcome, settings))
        with self._or_warn("The job summary was not written."):
            self._runner.add_summary(outcome.summary)
        with self._or_warn(
            "The comment was not posted. The verdict stands, and is in the summary."
        ):
            self._post_comment(outcome, sticky)
        with self._or_warn("The commit status was not set."):
            if status:
                status.result()
        for kind, path in _paths(settings).items():
            self._outputs[kind] = self._runner.relative(path)
        with self._or_warn("The step's outputs were not set."):
            self._runner.set_outputs(self._outputs | outcome.outputs)

    def _is_outweighed(self, outcome: Outcome, stored: Record) -> bool:
        """Returns whether another job of this attempt has put a worse verdict in the comment."""
        shares_key = self._attempt is not None and self._attempt.shares_its_key(stored)
        return shares_key and stored.gravity > outcome.gravity

    def _post_comment(self, outcome: Outcome, comment: StickyComment | None) -> None:
        conversation, attempt = self._conversation, self._attempt
        if comment is None or conversation is None or attempt is None:
            return

        has_a_record = attempt.leaves and (attempt.leaves.cases or attempt.leaves.gates)
        if outcome.may_go_unsaid and not has_a_record and not comment.exists():
            return

        def compose() -> str:
            current = comment.current_text() or ""
            stored = read_record(current)
            text, gravity = outcome.comment, outcome.gravity
            if self._is_outweighed(outcome, stored):
                text, gravity = current.partition("\n")[2], stored.gravity
            if attempt.shares_its_key(stored) and _SHARED_KEY not in text:
                text += f"\n\n**{_SHARED_KEY}**"
            updated = attempt.added_to(stored, conversation.last_id(), gravity)
            return f"{record.write(updated)}\n{text}"

        url = comment.publish(compose)
        if url is None:
            log("The pull request has a newer commit, so its comment is left as it is.")
        self._outputs["comment-url"] = url or ""

    def _set_status(self, outcome: Outcome, settings: Settings) -> None:
        target, name = self.target, settings.status_context
        if target is None or not target.gates or not name:
            return
        pulls.set_status(
            self._client,
            target.head_sha,
            context=name,
            state=outcome.state,
            description=inert(outcome.description, self._redact),
            url=self._job_url,
        )

    @contextmanager
    def _or_warn(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except EvalCompareError as error:
            message = f"{consequence} {error.problem} {error.fix}"
            target = self.target
            is_read_only = target is not None and target.lacks_secrets and not target.relayed
            if is_read_only and isinstance(error, MissingPermissionError):
                message += f" {_FORKS_CANNOT_WRITE}"
            log(annotation("warning", "Evals", message, self._redact))


def _paths(settings: Settings) -> dict[str, str]:
    name = re.sub(r"[^\w-]+", "-", comment_key(settings)).strip("-")[:80] or "report"
    stem = f"eval-compare-report/{name}"
    defaults = {"json": f"{stem}.json", "markdown": f"{stem}.md", "html": f"{stem}.html"}
    return defaults | outputs.paths_in(settings)
