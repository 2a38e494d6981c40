"""The falls that an issue remembers, in a hidden line. They outlast the runs that showed them."""

import msgspec

from eval_compare.action.hidden_line import HiddenLine
from eval_compare.core.history.falls import Fall, RunId


class FallsRecord(msgspec.Struct, frozen=True):
    run: RunId
    """The one that wrote it."""
    falls: list[Fall]


_LINE = HiddenLine(name="falls", version=1, shape=FallsRecord, most_characters=30_000)


def write(record: FallsRecord) -> str:
    """Where there are too many falls, the last are left out."""
    if line := _LINE.write(record):
        return line
    return write(FallsRecord(record.run, record.falls[: len(record.falls) // 2]))


def read(text: str) -> FallsRecord | None:
    return _LINE.read(text)
