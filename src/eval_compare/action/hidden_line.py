"""A record kept in a comment or an issue, as a line that GitHub does not show.

The line is `<!-- NAME:VERSION:DATA -->`. DATA is the record as JSON, compressed with zlib, in
base64. A line of another version, or one that someone has damaged by an edit, is not read.
"""

import base64
import re
import zlib
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T", bound=BaseModel)

_MOST_BYTES = 1 << 20
"""Of the JSON."""


@dataclass(frozen=True, kw_only=True)
class HiddenLine(Generic[T]):
    name: str
    version: int
    shape: type[T]
    most_characters: int

    def write(self, record: T) -> str | None:
        """Returns the line, or None where the record is too large."""
        data = record.model_dump_json(exclude_defaults=True).encode()
        packed = base64.b64encode(zlib.compress(data)).decode()
        line = f"<!-- {self.name}:{self.version}:{packed} -->"
        if len(line) > self.most_characters or len(data) >= _MOST_BYTES:
            return None
        return line

    def read(self, text: str) -> T | None:
        """Reads the record from the first line only, which text from the evals cannot reach."""
        line = _first_line(text)
        found = re.fullmatch(rf"<!-- {self.name}:{self.version}:([A-Za-z0-9+/=]+) -->", line)
        if found is None or len(line) > self.most_characters:
            return None
        decompressor = zlib.decompressobj()
        try:
            data = decompressor.decompress(base64.b64decode(found[1]), _MOST_BYTES)
            record = self.shape.model_validate_json(data)
        except (ValueError, zlib.error):
            return None
        # The checksum is at the end of the stream.
        return record if decompressor.eof else None


def _first_line(text: str) -> str:
    return text.partition("\n")[0].strip()
