"""`/evals accept SHA reason`: finding the comment with which someone accepts a block."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from eval_compare.action.attempts import stored_record
from eval_compare.action.configuration import is_placeholder
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.circumstances import Refusal
from eval_compare.core.model.reasons import Reason, note
from eval_compare.github import pulls
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.comments import Comment, Conversation, StickyComment, was_edited
from eval_compare.github.events import PullRequest
from eval_compare.settings import PLACEHOLDER_REASON, Settings

DEFAULT_KEY = Settings().artifact

_COMMAND = "/evals accept"
_STARTS_A_LINE = re.compile(rf"^ {{0,3}}{_COMMAND}\b", re.MULTILINE)
_ARGUMENTS = re.compile(
    r" *(?:(?P<key>[^\n]*?)@(?=[0-9a-fA-F]+\b))??(?P<sha>[0-9a-fA-F]+)(?:[:,]?\s(?P<reason>.*))?",
    re.DOTALL,
)
_SHORT_SHA = 7
_WHOLE_SHA = 40
_MOST_PEOPLE_ASKED = 5
_LONGEST_REASON = 500


def comment_key(settings: Settings) -> str:
    return settings.comment_key or settings.artifact


def accept_command(pull: PullRequest, settings: Settings) -> str:
    """Returns the comment that would accept a block of the pull request's head."""
    key = comment_key(settings)
    prefix = "" if key == DEFAULT_KEY else f"{key}@"
    return f"{_COMMAND} {prefix}{pull.head.sha[: _digits_needed(pull)]} {PLACEHOLDER_REASON}"


def _digits_needed(pull: PullRequest) -> int:
    """Returns how many digits must name the commit.

    The author of a fork could make another commit that begins with the same few digits.
    """
    return _WHOLE_SHA if pull.is_from_fork else _SHORT_SHA


class _Line(NamedTuple):
    key: str
    sha: str
    reason: str


def _lines_of(text: str) -> list[_Line]:
    lines = []
    for command in _STARTS_A_LINE.split(text)[1:]:
        found = _ARGUMENTS.fullmatch(command)
        parts = found.groupdict("") if found else {"key": "", "sha": "", "reason": ""}
        reason = " ".join(parts["reason"].split())
        lines.append(_Line(parts["key"] or DEFAULT_KEY, parts["sha"].lower(), reason))
    return lines


@dataclass
class AcceptComments:
    waiver: Waiver | None = None
    refused: list[Reason] = field(default_factory=list)
    """Newest first."""


class AcceptFinder:
    def __init__(self, client: Client, conversation: Conversation, settings: Settings) -> None:
        self._client = client
        self._conversation = conversation
        self._settings = settings
        self._key = comment_key(settings)
        self._refusal_by_login: dict[str, Refusal | None] = {}

    def find(self, pull: PullRequest | None) -> AcceptComments:
        """Returns the accept comments.

        The newest valid comment counts. In a merge queue the event lacks the pull request.
        """
        accepts = AcceptComments()
        for comment in reversed(self._conversation.comments()):
            lines = _lines_of(comment.text)
            if not lines or comment.minimized:
                continue
            pull = pull or pulls.by_number(self._client, self._conversation.number)
            ours = [line for line in lines if line.key == self._key]
            refusal = self._refusal(comment, ours[0], pull) if ours else "other-key"
            if refusal is None:
                accepts.waiver = self._waiver(comment, ours[0].reason, pull)
                break
            accepts.refused.append(note("accept-refused", by=comment.author, because=refusal))
        return accepts

    def _refusal(self, comment: Comment, line: _Line, pull: PullRequest) -> Refusal | None:
        if not self._settings.accept_comments:
            return "turned-off"
        if comment.user is None or comment.user.is_bot:
            return "bot"
        # A line that is only quoted or explained accepts nothing.
        if not _STARTS_A_LINE.match(comment.text):
            return "not-first"
        if not pull.head.sha.startswith(line.sha):
            return "other-commit"
        if len(line.sha) < _digits_needed(pull):
            return "short-sha"
        if not line.reason or is_placeholder(line.reason):
            return "no-reason"
        if comment.author not in self._refusal_by_login:
            self._refusal_by_login[comment.author] = self._ask_permission(comment.author)
        return self._refusal_by_login[comment.author] or self._ask_about_edits(comment)

    def _ask_about_edits(self, comment: Comment) -> Refusal | None:
        edited = was_edited(self._client, comment)
        if edited is None:
            return "edit-unknown"
        return "edited" if edited else None

    def _ask_permission(self, login: str) -> Refusal | None:
        if len(self._refusal_by_login) >= _MOST_PEOPLE_ASKED:
            return "permission-unknown"
        try:
            return None if pulls.can_write(self._client, login) else "no-permission"
        except GitHubError:
            return "permission-unknown"

    def _waiver(self, comment: Comment, reason: str, pull: PullRequest) -> Waiver:
        sticky = StickyComment(self._client, self._conversation, self._key, pull.head.sha)
        if len(reason) > _LONGEST_REASON:
            # At a space, so that no secret is cut into a part that redaction would miss.
            reason = reason[:_LONGEST_REASON].rpartition(" ")[0] + "…"
        return Waiver(
            by=comment.author,
            reason=reason,
            url=comment.html_url,
            reported=stored_record(sticky).reported_before(comment.id),
        )
