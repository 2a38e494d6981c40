"""The falls that an issue remembers, in a hidden line. They outlast the runs that showed them."""

import base64
import re
import zlib

import msgspec

from eval_compare.core.trend.falls import Fall, RunId

_MOST_CHARACTERS = 30_000
_MOST_BYTES = 2_000_000
_LINE = re.compile(r"<!-- falls:([A-Za-z0-9+/=]+) -->")


class FallsRecord(msgspec.Struct, frozen=True):
    run: RunId
    """The one that wrote it."""
    falls: list[Fall]


def write(record: FallsRecord) -> str:
    """Where there are too many falls, the last are left out."""
    packed = base64.b64encode(zlib.compress(msgspec.json.encode(record))).decode()
    if len(packed) > _MOST_CHARACTERS:
        return write(FallsRecord(record.run, record.falls[: len(record.falls) // 2]))
    return f"<!-- falls:{packed} -->"


def read(text: str) -> FallsRecord | None:
    """None also where someone has damaged it by editing the issue."""
    line = _LINE.match(text)
    if line is None:
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(line[1]), _MOST_BYTES)
        return msgspec.json.decode(data, type=FallsRecord)
    except (ValueError, zlib.error, msgspec.DecodeError):
        return None
