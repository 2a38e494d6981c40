"""The falls that an issue remembers, in a hidden line. They outlast the runs that showed them."""

from eval_compare.action.hidden_line import HiddenLine
from eval_compare.core.history.falls import Fall, RunId
from eval_compare.core.model.attempts import Stored


class FallsRecord(Stored):
    run: RunId
    """The one that wrote it."""
    falls: list[Fall]


_LINE = HiddenLine(name="falls", version=1, shape=FallsRecord, most_characters=30_000)


def write(record: FallsRecord) -> str:
    """Where there are too many falls, the last are left out."""
    if line := _LINE.write(record):
        return line
    return write(FallsRecord(run=record.run, falls=record.falls[: len(record.falls) // 2]))


def read(text: str) -> FallsRecord | None:
    return _LINE.read(text)
