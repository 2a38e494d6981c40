"""One file's bytes, and the ways to decode just the needed fields from them."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import msgspec
from pydantic_core import from_json

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers import limits

if TYPE_CHECKING:
    from eval_compare.readers.archive import Archive

T = TypeVar("T")

_PREVIEW_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 20
_FIRST_BYTE = re.compile(rb"\s*+(.?)")
_SECOND_OBJECT = re.compile(rb"\s*+\{(?:[^\n]*\}|[ \r]*\n(?:[ \t].*+\n){1,999}+\})[ \t\r]*\n\s*\{")
_SPACE = re.compile(r"\s*")
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class Source(NamedTuple):
    """A file on disk or in an archive."""

    name: str
    read: Callable[[], bytes]
    sibling: Callable[[str], "Source | None"] = lambda _: None


class Document:
    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.sibling = source.sibling
        self.data = source.read()
        self.kind: Literal["zip", "json", "xml", "text"] = "zip"
        if self.data.startswith(b"PK") and self.data[2:4] in (b"\x03\x04", b"\x05\x06"):
            return
        if (encoding := json.detect_encoding(self.data)) != "utf-8":
            self.data = self.text(encoding).encode()
        first = (found := _FIRST_BYTE.match(self.data)) and found[1]
        if not first:
            raise EvalCompareError("unreadable", f"{quote(self.name)} is empty.", "Check that the eval step wrote it.")
        is_json = first in b"{[" or self.name.lower().endswith((".json", ".jsonl"))
        self.kind = "xml" if first == b"<" else "json" if is_json else "text"

    def text(self, encoding: str = "utf-8") -> str:
        try:
            return self.data.decode(encoding)
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            problem = f"{quote(self.name)} is not UTF-8 or UTF-16 text at line {line}."
            raise EvalCompareError("unreadable", problem, "Save it as UTF-8.") from None

    @cached_property
    def archive(self) -> "Archive":
        from eval_compare.readers.archive import Archive

        return Archive(self.name, self.data)

    @cached_property
    def is_lines(self) -> bool:
        """Several JSON objects, one after another."""
        head = self.data[: 16 * _PREVIEW_BYTES]
        return self.kind == "json" and _SECOND_OBJECT.match(head) is not None

    @cached_property
    def preview(self) -> dict[str, Any]:
        """The start of the first JSON object, by which readers recognise their format."""
        if self.kind != "json":
            return {}
        try:
            value = from_json(self.data[:_PREVIEW_BYTES], allow_partial=True)
        except ValueError as error:
            if "recursion limit" in str(error):
                raise limits.too_deep(self.name) from None
            value = None
        return value if isinstance(value, dict) else {}

    def look_further(self) -> bool:
        """Make the preview the whole first object, for a file whose telling keys come late."""
        if self.kind != "json" or (self.preview and len(self.data) <= _PREVIEW_BYTES):
            return False
        value = next(self.chunks(object))[0] if self.is_lines else self.whole
        self.preview = value if isinstance(value, dict) else {}
        return bool(self.preview)

    @cached_property
    def whole(self) -> Any:
        return self.decode(object)

    def decode(self, shape: type[T]) -> T:
        try:
            return decoder(shape).decode(self.data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            first, *others = self._leniently(0, len(self.data), shape)
        if others:
            problem = f"{quote(self.name)} holds several JSON values where one is expected."
            raise EvalCompareError("unreadable", problem, "Write one run per file, or one row per line.")
        return first

    def chunks(self, shape: type[T]) -> Iterator[list[T]]:
        """JSON Lines, a part at a time, so that rows can be reduced before more are decoded."""
        start = 0
        while start < len(self.data):
            end = self.data.find(b"\n{", start + _CHUNK_BYTES) + 1 or len(self.data)
            try:
                yield decoder(shape).decode_lines(memoryview(self.data)[start:end])
            except (msgspec.DecodeError, UnicodeDecodeError):
                yield list(self._leniently(start, end, shape))
            start = end

    def rows(self, shape: type[T]) -> list[T]:
        return [row for chunk in self.chunks(shape) for row in chunk]

    def line_numbers(self, rows: int) -> range | list[int] | None:
        if self.data.count(b"\n") + (not self.data.endswith(b"\n")) == rows:
            return range(1, rows + 1)
        numbers = [number for number, line in enumerate(self.data.split(b"\n"), 1) if line.strip()]
        return numbers if len(numbers) == rows else None

    def _leniently(self, start: int, end: int, shape: type[T]) -> Iterator[T]:
        """The standard parser reads what real tools write and msgspec refuses: NaN, and half an emoji.

        It also says on which line a fault is.
        """
        text = self.text() if end - start == len(self.data) else self._part(start, end)
        if "\\ud" in text or "\\uD" in text:
            text = _ESCAPES.sub(lambda found: found[1] or "\\ufffd", text)
        parser, position = json.JSONDecoder(), 0
        while (position := _skip_space(text, position)) < len(text):
            try:
                value, after = parser.raw_decode(text, position)
                yield msgspec.convert(value, shape)
            except (ValueError, msgspec.ValidationError) as error:
                at = error.pos if isinstance(error, json.JSONDecodeError) else position
                line = self.data.count(b"\n", 0, start) + text.count("\n", 0, at) + 1
                raise self._invalid(error, line, at >= len(text.rstrip())) from None
            position = after

    def _part(self, start: int, end: int) -> str:
        try:
            return self.data[start:end].decode()
        except UnicodeDecodeError:
            return self.text()

    def _invalid(self, error: Exception, line: int, at_end: bool) -> EvalCompareError:
        if not isinstance(error, json.JSONDecodeError):
            where = f" at line {line}" if self.is_lines else ""
            problem = f"{quote(self.name)} has a value of the wrong kind{where}: {quote(error)}."
            return EvalCompareError("unreadable", problem, "Correct that value, or write the file again.")
        if at_end or error.msg.startswith("Unterminated"):
            problem = f"{quote(self.name)} is cut off at line {line}."
            return EvalCompareError("unreadable", problem, "Let the eval finish writing it, then try again.")
        problem = f"{quote(self.name)} is not valid JSON at line {line}, column {error.colno}: {error.msg}."
        return EvalCompareError("unreadable", problem, "Correct it there, and keep log output out of the file.")


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


_decoders: dict[object, Any] = {}


def decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    if shape not in _decoders:
        _decoders[shape] = msgspec.json.Decoder(shape)
    found: msgspec.json.Decoder[T] = _decoders[shape]
    return found


def first_of(value: object) -> dict[str, Any]:
    """The first object of a list in a preview, or nothing."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
