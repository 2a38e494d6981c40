"""JSON bytes to declared shapes. msgspec skips the rest, which is most of a large file."""

import json
import mmap
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from jiter import from_json

from eval_compare.errors import EvalCompareError, quote

T = TypeVar("T")
Bytes = bytes | mmap.mmap

_CHUNK_BYTES = 1 << 17
"""A chunk is small enough for its rows to stay in the processor's cache."""
_MAPPED_BYTES = 1 << 24
"""How much of a mapped file stays in memory once it has been read."""

_NEXT_VALUE = re.compile(r"\S")
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


def as_str(name: str, data: Bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    try:
        return str(data, encoding)
    except UnicodeDecodeError as error:
        line = first_line + data[: error.start].count(b"\n")
        problem = f"{quote(name)} is not UTF-8 or UTF-16 text at line {line}."
        raise EvalCompareError("unreadable", problem, "Save it as UTF-8.") from None


def decode(name: str, data: Bytes, shape: type[T]) -> T:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return cast(T, _decoder(shape).decode(data))
    if shape is object:
        # The usual fault is NaN, which this parser reads at twice the speed of the standard one.
        with suppress(ValueError):
            return cast(T, from_json(bytes(data)))
    values = list(_leniently(name, data, shape, None))
    if len(values) != 1:
        problem = f"{quote(name)} holds {len(values)} JSON values where one is expected."
        raise EvalCompareError(
            "unreadable", problem, "Write one run per file, or one row per line."
        )
    return values[0]


def pieces(data: Bytes, boundary: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """A file piece by piece, with where each starts. Each ends one byte into a `boundary`."""
    start = 0
    while start < len(data):
        end = data.find(boundary, start + _CHUNK_BYTES) + 1
        if end <= start + _CHUNK_BYTES:
            end = len(data)
        yield start, data[start:end]
        has_read_enough = start // _MAPPED_BYTES < end // _MAPPED_BYTES
        if sys.platform != "win32" and isinstance(data, mmap.mmap) and has_read_enough:
            data.madvise(mmap.MADV_DONTNEED)
        start = end


def decode_lines(name: str, data: Bytes, shape: type[T]) -> Iterator[list[T]]:
    """Yields the rows of JSON Lines, some at a time."""
    counted, line = 0, 1
    for start, chunk in pieces(data, b"\n{"):
        try:
            rows = _decoder(shape).decode_lines(chunk)
        except (msgspec.DecodeError, UnicodeDecodeError):
            line, counted = line + data[counted:start].count(b"\n"), start
            rows = list(_leniently(name, chunk, shape, line))
        yield rows


def _leniently(name: str, data: Bytes, shape: type[T], first_line: int | None) -> Iterator[T]:
    """The standard parser reads what real tools write and msgspec refuses: NaN, and half an emoji.

    It also says on which line a fault is. In a declared shape, NaN becomes null.
    """
    text = as_str(name, data, first_line=first_line or 1)
    if "\\ud" in text or "\\uD" in text:
        text = _ESCAPES.sub(lambda found: found[1] or "\\ufffd", text)
    parser, position = json.JSONDecoder(), 0
    while found := _NEXT_VALUE.search(text, position):
        try:
            value, position = parser.raw_decode(text, found.start())
            is_plain = shape in (object, dict) and isinstance(value, shape)
            yield value if is_plain else _decoder(shape).decode(msgspec.json.encode(value))
        except json.JSONDecodeError as error:
            raise _invalid(
                name, error, (first_line or 1) + error.lineno - 1, error.pos > found.start()
            ) from None
        except (ValueError, msgspec.DecodeError) as error:
            place = ""
            if first_line:
                line = first_line + text.count("\n", 0, found.start())
                place = f" at line {line}"
            problem = f"{quote(name)} has a value of the wrong kind{place}: {quote(error)}."
            fix = "Correct that value, or write the file again."
            raise EvalCompareError("unreadable", problem, fix) from None


def _invalid(
    name: str, error: json.JSONDecodeError, line: int, had_begun: bool
) -> EvalCompareError:
    rest = error.doc[error.pos : error.pos + 8]
    ends_early = had_begun and len(rest) < 8 and set(rest).isdisjoint("]}")
    if ends_early or error.msg.startswith("Unterminated"):
        problem = f"{quote(name)} is cut off at line {line}."
        fix = "Let the eval finish writing it, then try again."
    else:
        fault = error.msg.removesuffix(" at")
        problem = f"{quote(name)} is not valid JSON at line {line}, column {error.colno}: {fault}."
        fix = "Correct it there, and keep log output out of the file."
    return EvalCompareError("unreadable", problem, fix)
