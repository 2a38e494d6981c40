"""The falls that an issue remembers, in a hidden line. They outlast the runs that showed them."""

from typing import NamedTuple

from pydantic import FiniteFloat

from eval_compare.action.hidden_line import HiddenLine
from eval_compare.core.history.falls import Fall, RunId
from eval_compare.core.model.attempts import Stored

_MOST_CHARACTERS = 30_000


class FallsRecord(Stored):
    run: RunId
    """The one that wrote it."""
    falls: list[Fall]


class _FallV1(NamedTuple):
    series: str
    cases: tuple[str, ...]
    is_mean: bool
    is_drift: bool
    earlier: FiniteFloat
    lower: FiniteFloat
    last_good: RunId
    first_bad: RunId

    def migrated(self) -> Fall:
        fields = self._asdict()
        is_mean, is_drift = fields.pop("is_mean"), fields.pop("is_drift")
        of_mean = "slide" if is_drift else "mean"
        return Fall.model_validate({"kind": of_mean if is_mean else "case", **fields})


class _RecordV1(Stored):
    """The record of release 1.1."""

    run: RunId
    falls: list[_FallV1]


_LINE = HiddenLine(name="falls", version=2, shape=FallsRecord, most_characters=_MOST_CHARACTERS)
_LINE_V1 = HiddenLine(name="falls", version=1, shape=_RecordV1, most_characters=_MOST_CHARACTERS)


def write(record: FallsRecord) -> str:
    """Returns the hidden line. Where there are too many falls, the last are left out."""
    if line := _LINE.write(record):
        return line
    return write(FallsRecord(run=record.run, falls=record.falls[: len(record.falls) * 9 // 10]))


def read(text: str) -> FallsRecord | None:
    if old := _LINE_V1.read(text):
        return FallsRecord(run=old.run, falls=[fall.migrated() for fall in old.falls])
    return _LINE.read(text)
