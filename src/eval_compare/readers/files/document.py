"""One file's bytes, what kind of file it is, and enough of its start to recognise the format."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from io import BytesIO
from typing import Any, Literal, NamedTuple, TypeVar

from jiter import from_json

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits
from eval_compare.readers.files.archive import Archive, gunzip
from eval_compare.readers.files.decoding import Bytes, as_str, decode, decode_lines, pieces

T = TypeVar("T")

_PREVIEW_BYTES = 1 << 18
_ABOUT_THE_RUN = re.compile(
    r"config(uration)?|settings|(hyper)?param(eter)?s|args|meta(data)?|run|judge|grader|data_?set",
    re.IGNORECASE,
)
_FIRST_BYTE = re.compile(rb"\s*+(.)")
# The first object ends on its line or, pretty-printed, in the first column, and another follows.
_SECOND_OBJECT = re.compile(
    rb"\s*+\{(?:[^\n]*+(?:(?<=\})|(?<=\}\r)|(?<=\} ))|\r?\n(?:[ \t].*+\n){1,999}+\}\r?)\n\s*\{"
)


class Source(NamedTuple):
    """A file on disk or in an archive."""

    name: str
    read: Callable[[], Bytes]
    sibling: Callable[[str], "Source | None"] = lambda _: None
    is_charged: bool = False
    """Whether its bytes were counted already, with those of its archive."""


class Document:
    def __init__(
        self, source: Source, budget: limits.Budget | None = None, *, wants_text: bool = True
    ) -> None:
        self.name = source.name
        self.wants_text = wants_text
        """Whether a report may show the rows. If not, a reader may skip their evidence."""
        self.sibling = source.sibling
        self.budget = budget or limits.Budget()
        self.data = source.read()
        self.kind: Literal["zip", "json", "xml", "text"] = "zip"
        self._is_counted = False
        if not source.is_charged:
            self.budget.charge(self.name, limits.BYTES, len(self.data))
        if self.data[:2] == b"\x1f\x8b":
            self.data = gunzip(self.name, bytes(self.data), self.budget)
        if self.data[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
            return
        if (encoding := json.detect_encoding(self.data[:4])) != "utf-8":
            self.data = as_str(self.name, self.data, encoding).encode()
        self.kind = self._kind_of_text()
        start = self.data[:_PREVIEW_BYTES]
        if self.kind == "json" and b"\r" in start and b"\n" not in start:
            self.data = bytes(self.data).replace(b"\r", b"\n")

    def _kind_of_text(self) -> Literal["json", "xml", "text"]:
        first = _FIRST_BYTE.match(self.data)
        if first is None:
            problem = f"{quote(self.name)} is empty."
            raise EvalCompareError("unreadable", problem, "Check that the eval step wrote it.")
        if first[1] == b"<":
            return "xml"
        is_called_json = self.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
        return "json" if first[1] in b"{[" or is_called_json else "text"

    def count(self, character: bytes) -> int:
        """Removing a rare byte is several times faster than `bytes.count`."""
        found = 0
        for _, piece in pieces(self.data):
            found += len(piece) - len(piece.replace(character, b""))
        return found

    def charge_values(self, separator: bytes = b",") -> None:
        """Charges the budget for a file of which every value is decoded, and none skipped."""
        if not self._is_counted:
            self._is_counted = True
            self.budget.charge(self.name, limits.HOME_MADE_BYTES, len(self.data))
            self.budget.charge(self.name, limits.VALUES, self.count(separator) + self.count(b"["))

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.name, bytes(self.data), self.budget)

    @cached_property
    def is_lines(self) -> bool:
        """Whether the file is several JSON objects, one after another."""
        return self.kind == "json" and _SECOND_OBJECT.match(self.data) is not None

    @cached_property
    def _start(self) -> object:
        if self.kind != "json":
            return None
        try:
            return from_json(self.data[:_PREVIEW_BYTES], partial_mode=True)
        except ValueError as error:
            if "recursion limit" in str(error):
                raise limits.too_deep(self.name) from None
            return None

    @cached_property
    def preview(self) -> dict[str, Any]:
        """The start of the first JSON object, by which readers recognise their format."""
        return self._start if isinstance(self._start, dict) else {}

    @property
    def first_row(self) -> dict[str, Any]:
        """The start of the first row of JSON Lines or of an array."""
        return self.preview if self.is_lines else first_of(self._start)

    def look_further(self) -> bool:
        """Makes the preview the whole first object, for a file whose telling keys come late."""
        is_whole = self.preview and len(self.data) <= _PREVIEW_BYTES
        if self.kind != "json" or is_whole or isinstance(self._start, list):
            return False
        value = next(self.chunks(object))[0] if self.is_lines else self.whole
        self.preview = value if isinstance(value, dict) else {}
        return bool(self.preview)

    @cached_property
    def whole(self) -> Any:
        self.charge_values()
        return self.decode(object)

    def decode(self, shape: type[T]) -> T:
        return decode(self.name, self.data, shape)

    def chunks(self, shape: type[T]) -> Iterator[list[T]]:
        return decode_lines(self.name, self.data, shape)

    def rows(self, shape: type[T]) -> list[T]:
        return [row for chunk in self.chunks(shape) for row in chunk]

    def top_texts(self) -> dict[str, str]:
        """Returns the texts of a JSON file's one object, and of the settings in that object."""
        is_object = self.kind == "json" and not self.is_lines and isinstance(self.whole, dict)
        return dict(_texts_in(self.whole, "")) if is_object else {}

    def line_numbers(self, rows: int) -> range | list[int] | None:
        """Returns the line of each row of JSON Lines, unless rows span lines."""
        lines = self.count(b"\n")
        if self.data[-1:] != b"\n":
            lines += 1
        if lines == rows:
            return range(1, rows + 1)
        numbered = enumerate(BytesIO(self.data), 1)
        numbers = [number for number, line in numbered if not line.isspace()]
        return numbers if len(numbers) == rows else None


def first_of(value: object) -> dict[str, Any]:
    """The first object of a list in a preview, or nothing."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}


def _texts_in(holder: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
    for name, value in holder.items():
        if isinstance(value, str):
            yield path + name, value
        elif isinstance(value, dict) and _ABOUT_THE_RUN.fullmatch(name):
            yield from _texts_in(value, f"{path}{name}.")
