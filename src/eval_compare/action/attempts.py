"""What a step knows of the earlier attempts on its commit, and what it leaves for later ones."""

from msgspec.structs import replace

from eval_compare.action import record
from eval_compare.action.record import Attempt, Record
from eval_compare.action.target import Target
from eval_compare.core.model.attempts import Earlier
from eval_compare.core.model.result import Comparison
from eval_compare.github.client import GitHubError
from eval_compare.github.comments import StickyComment


def stored_record(comment: StickyComment | None) -> Record:
    """Empty where there is no comment on this head, or it cannot be read."""
    if comment is None:
        return Record()
    try:
        return record.read(comment.current_text() or "")
    except GitHubError:
        return Record()


class ThisAttempt:
    """It fills as the step goes on, so that an error or an interrupt forgets nothing."""

    def __init__(self, target: Target) -> None:
        self._attempt = Attempt(run_id=target.run_id, number=target.attempt)

    def saw(self, base: str, comparison: Comparison) -> None:
        self._attempt = replace(
            self._attempt, base=base, earlier=comparison.record.model_dump_json()
        )

    def reports(self, comparison: Comparison) -> None:
        blockers = tuple(sorted(comparison.blockers))
        self._attempt = replace(self._attempt, reported=True, blockers=blockers)

    def earlier(self, stored: Record, base: str) -> Earlier:
        """The same head on another base is another system."""
        for attempt in reversed(stored.attempts):
            if attempt.base == base and attempt.earlier and not self._is_this(attempt):
                return Earlier.model_validate_json(attempt.earlier)
        return Earlier()

    def added_to(self, stored: Record, last_comment: int) -> Record:
        """A write that was answered with an error may have stored this attempt already."""
        others = [attempt for attempt in stored.attempts if not self._is_this(attempt)]
        this = replace(self._attempt, last_comment=last_comment)
        return replace(stored, attempts=(*others, this))

    def _is_this(self, attempt: Attempt) -> bool:
        this = self._attempt
        return (attempt.run_id, attempt.number) == (this.run_id, this.number)


def reported_before(stored: Record, comment_id: int) -> frozenset[str] | None:
    """The blockers that the author of a comment had been shown. None where that is not known.

    A comment that came before any report is taken to answer the first.
    """
    reports = [attempt for attempt in stored.attempts if attempt.reported]
    seen = [attempt for attempt in reports if attempt.last_comment < comment_id] or reports[:1]
    if not seen:
        return None
    blockers: set[str] = set()
    for attempt in seen:
        if attempt.blockers is None:
            return None
        blockers.update(attempt.blockers)
    return frozenset(blockers)
