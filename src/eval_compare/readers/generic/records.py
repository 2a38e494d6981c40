"""Rows of any origin, stored by field, before anyone has decided what the fields mean."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, TypeVar

import msgspec

from eval_compare.core.runs import as_text, plain
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.columns import per_distinct
from eval_compare.readers.generic.vocabulary import OUTCOME_WORDS, ROLES, word

T = TypeVar("T")

_TEXT_FIELDS = {name for role in ("input", "expected", "output", "reason") for name in ROLES[role]}
_ENCODER = msgspec.json.Encoder()
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?")
_POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass
class Records:
    file: str
    size: int = 0
    columns: dict[str, list[Any]] = field(default_factory=dict)
    lines: Sequence[int] | None = None
    keys: list[str] | None = None
    """For an object keyed by id, its keys."""
    context: Mapping[str, object] = field(default_factory=dict)
    """The object around the rows, which may name the model or the suite."""
    aggregate: bool = False
    comma_separated: bool = True
    decimal_commas: bool = False
    """Where commas mark decimals, points mark thousands."""
    packs: bool = False
    """Keep long text as UTF-8 until it is asked for. One wide character would otherwise double a string's size."""
    _packed: set[str] = field(default_factory=set)

    def extend(self, rows: Sequence[dict[str, Any]]) -> "Records":
        known = len(self.columns)
        if len(names := set(self.columns).union(*rows)) > known:
            for name in sorted(names - self.columns.keys()):
                if self.packs and plain(name) in _TEXT_FIELDS:
                    self._packed.add(name)
                self.columns[name] = [b"null" if name in self._packed else None] * self.size
        if len(self.columns) > 1000 and len(self.columns) * (self.size + len(rows)) > 50_000_000:
            problem = (
                f"The rows of {quote(self.file)} have over 1,000 different fields between them."
            )
            raise EvalCompareError("too-large", problem, "Give every row the same fields.")
        for name, column in self.columns.items():
            values = map(dict.get, rows, repeat(name))
            column += _ENCODER.encode_lines(values).splitlines() if name in self._packed else values
        self.size += len(rows)
        return self

    def find(self, aliases: Iterable[str]) -> list[str]:
        """The fields that go by one of these names, best first."""
        spelled = [(plain(name), name) for name in self.columns]
        return [name for alias in aliases for simple, name in spelled if simple == alias]

    def column(self, name: str) -> list[Any]:
        if name in self._packed:
            self._packed.remove(name)
            self.columns[name] = list(map(msgspec.json.decode, self.columns[name]))
        return self.columns.get(name) or [None] * self.size

    def cells(self, name: str | None) -> Callable[[int], object]:
        """One field's value by row, with no hold on the other fields."""
        if name is None:
            return lambda _: None
        column = self.columns[name]
        return (
            (lambda row: msgspec.json.decode(column[row]))
            if name in self._packed
            else column.__getitem__
        )

    def select(self, path: str) -> str | None:
        """The field at a path, which is a name or a JMESPath expression, added as a column of its own."""
        if found := [path] if path in self.columns else self.find([plain(path)]):
            return found[0]
        expression = compiled(path, "--field")
        columns = map(self.column, self.columns)
        rows = (
            dict(zip(self.columns, values, strict=True)) for values in zip(*columns, strict=True)
        )
        column = [expression(row) for row in rows]
        if column.count(None) == len(column):
            return None
        self.columns[path] = column
        return path

    def place(self, row: int) -> str:
        return quote(
            f"{self.file}:{self.lines[row]}" if self.lines else f"{self.file}, row {row + 1}"
        )

    def converted(self, name: str, convert: Callable[[Any], T], fix: str) -> list[T]:
        """`convert` raises ValueError, with what the value should have been."""
        column = self.column(name)

        def checked(value: object) -> T:
            try:
                return convert(value)
            except (ValueError, OverflowError) as error:
                shown = quote(as_text(value) if len(as_text(value)) < 200 else "a long value")
                problem = f"{self.place(column.index(value))} has {shown} in {quote(name)}, which is {error}."
                raise EvalCompareError("unreadable", problem, fix) from None

        return per_distinct(checked, column)

    def numbers(self, name: str) -> list[float | None]:
        return self.floats(name) or self.converted(
            name, self.number, "Write a number such as 0.75, or leave it empty."
        )

    def floats(self, name: str) -> list[float | None] | None:
        """The field as numbers, where that takes no thought."""
        try:
            return (
                None
                if self.decimal_commas
                else msgspec.convert(self.column(name), list[float | None], strict=False)
            )
        except (msgspec.ValidationError, OverflowError):
            return None

    def number(self, value: object) -> float | None:
        if isinstance(value, dict) and (
            key := next((key for key in ("score", "value") if key in value), None)
        ):
            return self.number(value[key])
        if isinstance(value, int | float):
            return float(value)
        if isinstance(value, dict | list):
            raise ValueError("not a number")
        if self.decimal_commas and isinstance(value, str) and _POINTED_THOUSANDS.fullmatch(value):
            value = value.replace(".", "")
        try:
            return (
                float(value)
                if isinstance(value, str) and "_" not in value
                else self._spelled(value)
            )
        except ValueError:
            return self._spelled(value)

    def _spelled(self, value: object) -> float | None:
        text = (
            word(value).lstrip("$'").replace("\N{MINUS SIGN}", "-")
            if "_" not in str(value)
            else str(value)
        )
        if text in OUTCOME_WORDS:
            return OUTCOME_WORDS[text]
        text, scale = (text[:-1], 100) if text.endswith("%") else (text, 1)
        if self.comma_separated and _THOUSANDS.fullmatch(text):
            raise ValueError("ambiguous: its comma may mark decimals or thousands")
        if (
            (
                not re.fullmatch(r"[-+]?[\d.]*\d(e[-+]?\d+)?", text)
                and not _DECIMAL_COMMA.fullmatch(text)
            )
            or text.count(".") > 1
            or "-" in str(value).strip()[1:].replace("e-", "")
        ):
            raise ValueError("not a number")
        return float(text.replace(",", ".")) / scale

    def is_numeric(self, name: str) -> bool:
        """Most of its values are numbers. The rest are then errors, not a reason to ignore the field."""

        def fits(value: object) -> bool:
            try:
                self.number(value)
            except (ValueError, OverflowError):
                return isinstance(value, str) and bool(_THOUSANDS.fullmatch(value))
            return True

        sample = [value for value in self.column(name)[:2000] if value not in (None, "")]
        return 2 * sum(per_distinct(fits, sample)) >= len(sample)

    def found(self) -> str:
        return quote_some((name for name in self.columns if name), 25)


def compiled(expression: str, option: str) -> Callable[[object], Any]:
    import jmespath

    def refuse(error: Exception) -> EvalCompareError:
        problem = (
            f"{option} {quote(expression)} is not a field or a working JMESPath "
            f"expression: {quote(type(error).__name__)}."
        )
        return EvalCompareError(
            "usage", problem, "Write a path such as results, tasks[].runs[] or judge.score."
        )

    def search(value: object) -> Any:
        try:
            return parsed.search(value)
        except (ValueError, TypeError) as error:
            raise refuse(error) from None

    try:
        parsed = jmespath.compile(expression)
    except ValueError as error:
        raise refuse(error) from None
    return search
