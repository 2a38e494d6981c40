"""The record of a head commit's attempts, as one hidden line of the sticky comment.

A re-run removes artifacts, and the comment outlives it. The record holds numbers and hashes only.
One that cannot be read counts as unknown.
"""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.action.hidden_line import HiddenLine

MOST_CHARACTERS = 12_000

_CASES_PER_LOOK = (1000, 300, 100, 30)


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run_id: int
    number: int
    base: str = ""
    """The commit that the head was tested on. Empty if the attempt ended before that was known."""
    earlier: str = ""
    reported: bool = False
    """Whether it came to a verdict."""
    blockers: tuple[str, ...] | None = None
    """The serious findings and failed gates that it reported. None where they were too many."""
    last_comment: int = 0
    """The id of the newest comment when it reported. A later comment has a higher one."""


class Record(Struct, frozen=True, omit_defaults=True):
    attempts: tuple[Attempt, ...] = ()
    """Oldest first."""
    has_gaps: bool = False
    """Some attempts are forgotten."""


UNKNOWN = Record(has_gaps=True)

_LINE = HiddenLine(name="record", version=1, shape=Record, most_characters=MOST_CHARACTERS)


def read(text: str) -> Record:
    """From what follows the comment's marker and commit."""
    if not _LINE.starts(text):
        return Record()
    return _LINE.read(text) or UNKNOWN


def write(record: Record) -> str:
    lines = map(_LINE.write, _ever_smaller(record))
    return next(filter(None, lines))


def _ever_smaller(record: Record) -> Iterator[Record]:
    """First the least telling cases go, and then the oldest attempts."""
    yield record
    for cases in _CASES_PER_LOOK:
        record = replace(record, attempts=tuple(_cut(one, cases) for one in record.attempts))
        yield record
    for forgotten in range(1, len(record.attempts)):
        yield Record(record.attempts[forgotten:], has_gaps=True)
    yield UNKNOWN


def _cut(attempt: Attempt, cases: int) -> Attempt:
    # A part of the blockers would make the others seem new, and so impossible to accept.
    too_many = attempt.blockers is not None and len(attempt.blockers) > cases
    return replace(attempt, blockers=None if too_many else attempt.blockers)
