"""The record of a head commit's attempts, as one hidden line of the sticky comment.

A re-run removes artifacts, and the comment outlives it. The line is `<!-- record:1:DATA -->`,
where 1 is the version and DATA is a `Record` as JSON, compressed with zlib, in base64. It holds
numbers and hashes only. A line of another version, or a damaged one, reads as unknown.
"""

import base64
import re
import zlib
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.looks import Look

MOST_CHARACTERS = 12_000

_VERSION = 1
_LINE = re.compile(rf"<!-- record:{_VERSION}:([A-Za-z0-9+/=]{{1,{MOST_CHARACTERS}}}) -->")
_MOST_BYTES = 1 << 20
_CASES_PER_LOOK = (1000, 300, 100, 30)


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run_id: int
    number: int
    base: str = ""
    """The commit that the head was tested on. Empty if the attempt ended before that was known."""
    looks: tuple[Look, ...] = ()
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


def read(text: str) -> Record:
    """From what follows the comment's marker and commit. Eval text cannot reach its first line."""
    first_line = text.partition("\n")[0].strip()
    if not first_line.startswith("<!-- record:"):
        return Record()
    found = _LINE.fullmatch(first_line)
    if not found:
        return UNKNOWN
    decompressor = zlib.decompressobj()
    try:
        data = decompressor.decompress(base64.b64decode(found[1]), _MOST_BYTES)
        record = msgspec.json.decode(data, type=Record)
    except (ValueError, RecursionError, zlib.error, msgspec.DecodeError):
        return UNKNOWN
    # The checksum is at the end of the stream.
    return record if decompressor.eof else UNKNOWN


def write(record: Record) -> str:
    for smaller in _ever_smaller(record):
        data = msgspec.json.encode(smaller)
        line = _line(data)
        if len(line) <= MOST_CHARACTERS and len(data) < _MOST_BYTES:
            return line
    return _line(msgspec.json.encode(UNKNOWN))


def _line(data: bytes) -> str:
    return f"<!-- record:{_VERSION}:{base64.b64encode(zlib.compress(data)).decode()} -->"


def _ever_smaller(record: Record) -> Iterator[Record]:
    """First the least telling cases go, and then the oldest attempts."""
    yield record
    for cases in _CASES_PER_LOOK:
        record = replace(record, attempts=tuple(_cut(one, cases) for one in record.attempts))
        yield record
    for forgotten in range(1, len(record.attempts)):
        yield Record(record.attempts[forgotten:], has_gaps=True)


def _cut(attempt: Attempt, cases: int) -> Attempt:
    looks = tuple(look.cut_to(cases) for look in attempt.looks)
    # A part of the blockers would make the others seem new, and so impossible to accept.
    too_many = attempt.blockers is not None and len(attempt.blockers) > cases
    return replace(attempt, looks=looks, blockers=None if too_many else attempt.blockers)
