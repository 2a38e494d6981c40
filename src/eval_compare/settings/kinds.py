"""The kinds of value that a setting can have. Flags and inputs give each of them as text."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time
from typing import Any

import click
from msgspec import Struct


class Kind(Struct, frozen=True):
    rule: str
    """Completes the sentence "it must be"."""
    read: Callable[[Any], object]
    """Raises one of `REFUSALS` for a value that breaks the rule."""
    schema: Mapping[str, object]
    """How a settings file may write it, as JSON Schema."""
    is_repeatable: bool = False


REFUSALS = (TypeError, ValueError, OverflowError, click.BadParameter)

_STRING = {"type": "string"}
_STRINGS = {"type": "array", "items": _STRING}
_STRINGS_BY_NAME = {"type": "object", "additionalProperties": _STRING}


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def _text(value: object) -> str:
    _require(isinstance(value, str | int | float | os.PathLike))
    _require(not isinstance(value, bool))
    return str(value)


def _filled_text(value: object) -> str:
    _require(_text(value))
    return _text(value)


def _texts(value: Iterable[object]) -> tuple[str, ...]:
    _require(not isinstance(value, str | Mapping))
    return tuple(map(_text, value))


def _texts_by_name(value: Mapping[object, object]) -> dict[str, str]:
    _require(isinstance(value, Mapping))
    return {_text(name): _text(text) for name, text in value.items()}


def _lines(value: Iterable[object]) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(line.strip() for line in value.splitlines() if line.strip())
    return _texts(value)


def _references(value: object) -> str:
    return "\n".join(_texts(value)) if isinstance(value, list) else _text(value)


def _assignments(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return _texts_by_name(value)
    if isinstance(value, str):
        value = [part for part in re.split(r"\n|,(?=[^,=]+=)", value) if part.strip()]
    found = {}
    for item in _texts(value):
        name, _, target = item.partition("=")
        found[_filled_text(name.strip())] = _filled_text(target.strip())
    return found


def _switch(value: object) -> bool:
    return bool(click.BOOL(_filled_text(str(value).strip())))


def _day(value: object) -> date:
    moment = datetime.fromisoformat(str(value))
    _require(moment.time() == time())
    return moment.date()


def _number(value: Any, least: float, most: float) -> float:
    number = float(value)
    _require(math.isfinite(number) and least <= number <= most)
    return number


def _percent(value: object) -> float:
    if isinstance(value, str):
        value = value.strip().removesuffix("%")
    return _number(value, 0, math.inf)


def _count_or_percent(value: object) -> str:
    text = str(value).replace(" ", "")
    _require(re.fullmatch(r"[0-9]{1,12}|[0-9]{1,3}(\.[0-9]+)?%", text))
    return text


def number_up_to(most: float) -> Kind:
    schema = {"type": "number", "minimum": 0, "maximum": most}
    return Kind(f"a number from 0 to {most}", lambda value: _number(value, 0, most), schema)


def count_up_to(most: int) -> Kind:
    def read(value: object) -> int:
        number = _number(value, 0, most)
        _require(number.is_integer())
        return int(number)

    schema = {"type": "integer", "minimum": 0, "maximum": most}
    return Kind(f"a whole number from 0 to {most}", read, schema)


def one_of(*words: str) -> Kind:
    def read(value: object) -> str:
        word = _text(value).strip().lower()
        _require(word in words)
        return word

    return Kind(f"{', '.join(words[:-1])} or {words[-1]}", read, {"enum": list(words)})


TEXT = Kind("text", _text, _STRING)
FILLED_TEXT = Kind("text that is not empty", _filled_text, {"type": "string", "minLength": 1})
TEXTS = Kind("a list of names", _texts, _STRINGS)
TEXTS_BY_NAME = Kind("a table whose values are text", _texts_by_name, _STRINGS_BY_NAME)
LINES = Kind("text, or a list of texts", _lines, {"anyOf": [_STRINGS, _STRING]}, is_repeatable=True)
REFERENCES = Kind("text, or a list of texts", _references, {"anyOf": [_STRINGS, _STRING]})
ASSIGNMENTS = Kind(
    "pairs of names, each joined by an equals sign",
    _assignments,
    {"anyOf": [_STRINGS_BY_NAME, _STRINGS, _STRING]},
    is_repeatable=True,
)
SWITCH = Kind("true or false", _switch, {"type": "boolean"})
DAY = Kind("a date such as 2027-03-31", _day, {"type": "string", "format": "date"})
NUMBER = Kind("a number", lambda value: _number(value, -math.inf, math.inf), {"type": "number"})
LIMIT = Kind(
    "a number, 0 or more",
    lambda value: _number(value, 0, math.inf),
    {"type": "number", "minimum": 0},
)
PERCENT = Kind("a share such as 20%", _percent, {"type": ["number", "string"], "minimum": 0})
COUNT_OR_PERCENT = Kind(
    "a whole number such as 3, or a share such as 5%",
    _count_or_percent,
    {"type": ["integer", "string"]},
)
