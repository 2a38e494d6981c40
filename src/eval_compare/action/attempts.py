"""What a step knows of the earlier attempts on its commit, and what it leaves for later ones."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TypeVar

from eval_compare.action import record, record_v1
from eval_compare.action.job import Job
from eval_compare.action.record import Record, Results, Shown
from eval_compare.action.target import Target
from eval_compare.core.model.attempts import Earlier, Reported, ReportedCase, ReportedGate
from eval_compare.core.model.runs import Run
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.github import artifacts
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import GitHubError
from eval_compare.github.comments import StickyComment
from eval_compare.settings import Settings

T = TypeVar("T", ReportedCase, ReportedGate)

_MOST_FILES = 128


def read_record(text: str | None) -> Record:
    return record.LINE.read(text or "") or record_v1.read(text or "") or Record()


def stored_record(comment: StickyComment | None) -> Record:
    """Returns an empty one where there is no comment on this head, or it cannot be read."""
    with suppress(GitHubError):
        return read_record(comment.current_text() if comment else None)
    return Record()


class ThisAttempt:
    """It fills as the step goes on, so that an error or an interrupt forgets nothing."""

    def __init__(self, target: Target) -> None:
        self._id = (target.run_id, target.attempt)
        self._writer = secrets.token_hex(4)
        self.base: str | None = None
        self.found = Earlier()
        """What counted against the commit when this attempt looked."""
        self.leaves: Earlier | None = None
        """What counts against the commit after this attempt. None until it has judged."""
        self.results: Results | None = None
        self.reported: Reported | None = None

    def earlier(self, stored: Record) -> Earlier:
        """Returns what counted before this attempt. Another job of it is no earlier attempt."""
        if self._has_another_base(stored):
            return Earlier()
        return stored.before if stored.attempt == self._id else stored.after

    def _has_another_base(self, stored: Record) -> bool:
        """Returns whether the record is of another base commit, and so of another system."""
        return self.base not in (None, stored.base)

    def shares_its_key(self, stored: Record) -> bool:
        """Returns whether another step or job of this attempt has reported in the same comment."""
        return stored.attempt == self._id and stored.writer != self._writer

    def added_to(self, stored: Record, last_comment: int, gravity: int) -> Record:
        before = self.earlier(stored)
        after = Earlier() if self._has_another_base(stored) else stored.after
        if self.leaves:
            after = _merged(self.found, after, self.leaves)
        shown = stored.shown
        known = stored.reported_before(last_comment + 1)
        if self.reported and (known is None or known.plus(self.reported) != known):
            shown += (Shown(last_comment=last_comment, reported=self.reported),)
        return Record(
            base=self.base or stored.base,
            attempt=self._id,
            writer=self._writer,
            gravity=gravity,
            before=before,
            after=after,
            results=self.results or stored.results,
            shown=shown,
        )


def among_attempts(
    job: Job, this: ThisAttempt, stored: Record, run: Run, settings: Settings
) -> Attempt:
    """Returns this attempt as the verdict needs it."""
    earlier = this.found = this.earlier(stored)
    if not earlier.cases and not earlier.gates:
        return Attempt(earlier)
    uploads = _uploads(job, settings)
    renewed = {upload.name for upload in uploads if upload.id not in stored.results.artifacts}
    judged_before = set()
    for table in run.tables:
        may_be_kept = len(renewed) < len(uploads) and renewed.isdisjoint(
            PurePosixPath(table.file).parts
        )
        if may_be_kept and table.digest() in stored.results.digests:
            judged_before.add(table.file)
    return Attempt(earlier, frozenset(judged_before))


def results_of(job: Job, run: Run, settings: Settings) -> Results:
    digests = tuple(table.digest() for table in run.tables[:_MOST_FILES])
    ids = tuple(upload.id for upload in _uploads(job, settings)[:_MOST_FILES])
    return Results(artifacts=ids, digests=digests)


def _uploads(job: Job, settings: Settings) -> list[Artifact]:
    """Returns this run's artifacts with results.

    Where they cannot be listed, the results count as new.
    """
    with suppress(GitHubError):
        return artifacts.newest(job.uploaded, settings.artifact)
    return []


def _merged(before: Earlier, first: Earlier, second: Earlier) -> Earlier:
    """Returns the record as it is now, with what this step has changed since it looked."""
    cases = _worse(before.cases, first.cases, second.cases)
    gates = _worse(before.gates, first.gates, second.gates)
    return second.model_copy(update={"cases": cases, "gates": gates})


def _worse(
    before: Mapping[str, T], first: Mapping[str, T], second: Mapping[str, T]
) -> dict[str, T]:
    """Returns the entries of two jobs as one.

    Whoever changed an entry has the say. Where both did, the one with more failures has.
    """
    merged = {}
    for name in {**first, **second}:
        changed = [job.get(name) for job in (first, second) if job.get(name) != before.get(name)]
        entries = [entry for entry in changed or [before[name]] if entry]
        if entries:
            merged[name] = max(entries, key=lambda entry: entry.failed - entry.passed)
    return merged
