"""Rows of any origin, stored by field, before anyone has decided what the fields mean."""

import re
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar
from unicodedata import normalize

import jmespath
import msgspec

from eval_compare.core.model import sparse
from eval_compare.core.model.columns import mean, scored
from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.columns import Numbers, per_distinct, transposed
from eval_compare.readers.files import limits
from eval_compare.readers.generic.measures import is_in_the_answer
from eval_compare.readers.generic.vocabulary import FLAG_WORDS, OTHER_VERDICTS, last_step, word

T = TypeVar("T")

SAMPLE = 200
_MINTED = re.compile(r"([a-z]+[-_])*([0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9a-z]{26})")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_UNIT = re.compile(r"(ms|tokens|usd)$")
_FRACTION = re.compile(r"(\d+(?:\.\d+)?)/([1-9]\d*)")
_POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class UnreadableCellError(EvalCompareError):
    def __init__(self, place: str, shown: str, name: str, fault: str, fix: str) -> None:
        where = f"in {quote(name)}, which is {fault}."
        super().__init__("unreadable", f"{place} has {shown} {where}", fix)
        self.without_text = EvalCompareError("unreadable", f"{place} has a value {where}", fix)


@dataclass
class Records:
    file: str
    size: int = 0
    columns: dict[str, MutableSequence[Any]] = field(default_factory=dict)
    """Each field's values. A nested field's name is its path, with points between the names."""
    context: dict[str, str] = field(default_factory=dict)
    lines: Sequence[int] | None = None
    keys: list[str] | None = None
    """What names the rows where no field does, such as the keys of the object that held them."""
    groups: list[str] | None = None
    """Each row's place in the file, where the rows come from several."""
    totals: bool = False
    other_totals: Sequence[str] = ()
    """The keys of the totals that stood beside these rows, and are not compared."""
    beside: dict[str, Any] = field(default_factory=dict)
    """All that the file holds beside these rows."""
    repeated: bool = False
    """Whether the layout says that rows of one case are its trials."""
    averaged: set[str] = field(default_factory=set)
    """The fields that come from a list of objects inside the row, and so hold lists."""
    holders: dict[str, str] = field(default_factory=dict)
    """The field that held each nested field, whose own name may have points too."""
    comma_separated: bool = True
    decimal_commas: bool = False
    """Where commas mark decimals, points mark thousands."""

    def extend(self, rows: Sequence[dict[str, Any]]) -> "Records":
        names = set(self.columns).union(*rows)
        limits.check_table(self.file, rows=self.size + len(rows), fields=len(names))
        is_sparse = sparse.is_worthwhile(rows=len(rows) * len(names), values=sum(map(len, rows)))
        # The order of the first row's fields helps to tell which one names the case.
        in_order = dict.fromkeys([*(rows[0] if rows else ()), *sorted(names)])
        for name in [name for name in in_order if name not in self.columns]:
            self.columns[name] = sparse.Sparse(self.size, {}) if is_sparse else [None] * self.size
        parts = transposed(rows)
        no_values = sparse.Sparse(len(rows), {})
        for name, column in self.columns.items():
            column.extend(parts.get(name, no_values))
        self.size += len(rows)
        return self

    def keep(self, rows: Sequence[int]) -> None:
        """Keeps only these rows, in this order. A row may be named several times."""

        def picked(column: Sequence[T] | None) -> list[T] | None:
            return None if column is None else [column[row] for row in rows]

        self.columns = {name: picked(column) or [] for name, column in self.columns.items()}
        self.lines = picked(self.lines)
        self.keys = picked(self.keys)
        self.groups = picked(self.groups)
        self.size = len(rows)

    def find(self, aliases: Iterable[str]) -> list[str]:
        """The fields that go by one of these names, best first."""
        ranks = {alias: rank for rank, alias in enumerate(aliases)}
        found = [name for name in self.columns if normalised_name(name) in ranks]
        return sorted(found, key=lambda name: ranks[normalised_name(name)])

    def is_declared_score(self, name: str) -> bool:
        """Whether a field is directly under "scores", in a row or in a header's name."""
        holder = self.holders.get(name) or name.partition(".")[0]
        if holder == name or is_in_the_answer(name) or name in self.averaged:
            return False
        return last_step(holder) == "scores"

    def column(self, name: str | None) -> MutableSequence[Any]:
        """Returns a column of None for a field that no row has."""
        return self.columns[name] if name in self.columns else [None] * self.size

    def rows(self) -> list[dict[str, Any]]:
        rows = zip(*map(self.column, self.columns), strict=True)
        return [dict(zip(self.columns, values, strict=True)) for values in rows]

    def sample(self, name: str) -> list[Any]:
        """The field's first values that are not empty."""
        values = sparse.held(self.columns[name])
        return list(islice((value for value in values if value not in (None, "", [])), SAMPLE))

    def kinds(self, name: str) -> set[type]:
        return set(map(type, self.sample(name)))

    def is_flag(self, name: str) -> bool:
        """Whether the field says right or wrong, and not as a number."""
        if name in self.averaged:
            return last_step(name) in ("passed", "pass", "correct")
        said = {word(value) for value in self.sample(name) if isinstance(value, bool | str)}
        has_verdict = any(FLAG_WORDS.get(one) in (0, 1) and not one[0].isdigit() for one in said)
        return has_verdict and said <= FLAG_WORDS.keys()

    def is_whole(self, name: str) -> bool:
        """Whether none of the field's numbers is a fraction."""
        return all(map(float.is_integer, scored(sparse.held(self.numbers(name, lenient=True)))))

    def looks_minted(self, name: str) -> bool:
        """Whether the values look like UUIDs, which may be new on each run."""
        sample = self.sample(name)
        return bool(sample) and all(_MINTED.fullmatch(as_text(one).lower()) for one in sample)

    def select(self, path: str) -> str | None:
        """The field with this name. A JMESPath expression is added as a field of its own."""
        if path in self.columns:
            return path
        if found := self.find([normalised_name(path)]):
            return found[0]
        expression = compiled(path, "--field")
        column = list(map(expression, self.rows()))
        if column.count(None) == len(column):
            return None
        self.columns[path] = column
        return path

    def place(self, row: int) -> str:
        if self.lines:
            return quote(f"{self.file}:{self.lines[row]}")
        return quote(f"{self.file}, row {row + 1}")

    def listed(self) -> str:
        return quote_some(filter(None, self.columns), 25)

    def converted(self, name: str, convert: Callable[[Any], T], fix: str) -> MutableSequence[T]:
        """`convert` raises ValueError with what is wrong, and leaves None as it is."""
        column = self.column(name)

        def checked(value: object) -> T:
            try:
                return convert(value)
            except (ValueError, OverflowError) as error:
                shown = quote(as_text(value)) if len(as_text(value)) < 200 else "a long value"
                place = self.place(column.index(value))
                raise UnreadableCellError(place, shown, name, str(error), fix) from None

        return sparse.converted(column, partial(per_distinct, checked))

    def numbers(self, name: str, *, lenient: bool = False) -> Numbers:
        """The field as numbers. With `lenient`, what is no number is left out and not refused."""
        if not self.decimal_commas:
            try:
                return sparse.converted(self.column(name), _plain_numbers)
            except (msgspec.ValidationError, OverflowError):
                pass
        convert = self._number_if_any if lenient else self._number
        return self.converted(name, convert, "Write a number such as 0.75, or leave it empty.")

    def is_numeric(self, name: str) -> bool:
        """Whether most values are numbers, flags or verdict words. The rest are then errors."""
        sample = self.sample(name)
        numbers = per_distinct(self._number_if_any, sample)
        texts = [value for value, number in zip(sample, numbers, strict=True) if number is None]
        wrong = sum(not isinstance(text, str) or word(text) not in FLAG_WORDS for text in texts)
        return 2 * wrong <= len(sample)

    def _number_if_any(self, value: object) -> float | None:
        if self.comma_separated and isinstance(value, str) and _THOUSANDS.fullmatch(value):
            value = value.replace(",", "")
        try:
            return self._number(value)
        except (ValueError, OverflowError):
            return OTHER_VERDICTS.get(word(value)) if isinstance(value, str) else None

    def _number(self, value: object) -> float | None:
        if isinstance(value, int | float):
            return float(value)
        if isinstance(value, list):
            numbers = [number for number in map(self._number, value) if number is not None]
            return mean(numbers) if numbers else None
        if isinstance(value, dict):
            raise ValueError("not a number")
        if word(value) in FLAG_WORDS and not str(value)[:1].isdigit():
            return FLAG_WORDS[word(value)]
        return self._typed_number("".join(str(value).split()).lower())

    def _typed_number(self, text: str) -> float:
        """A number as a person or a spreadsheet writes it."""
        text = normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        text = _UNIT.sub("", text.lstrip("$'"))
        if text.endswith("%"):
            return self._typed_number(text.rstrip("%")) / 100
        if fraction := _FRACTION.fullmatch(text):
            return float(fraction[1]) / float(fraction[2])
        if self.decimal_commas and _POINTED_THOUSANDS.fullmatch(text):
            text = text.replace(".", "")
        if self.comma_separated and _THOUSANDS.fullmatch(text):
            raise ValueError("ambiguous: its comma may mark decimals or thousands")
        if not _NUMBER.fullmatch(text):
            raise ValueError("not a number")
        return float(text.replace(",", "."))


def _plain_numbers(values: Sequence[Any]) -> list[float | None]:
    return msgspec.convert(values, list[float | None], strict=False)


def compiled(expression: str, option: str) -> Callable[[object], Any]:
    def refusal(error: Exception) -> EvalCompareError:
        problem = (
            f"{option} {quote(expression)} is not a field or a working JMESPath "
            f"expression: {quote(type(error).__name__)}."
        )
        fix = "Write a path such as results, tasks[].runs[] or judge.score."
        return EvalCompareError("usage", problem, fix)

    def search(value: object) -> Any:
        try:
            return parsed.search(value)
        except (ValueError, TypeError) as error:
            raise refusal(error) from None

    try:
        parsed = jmespath.compile(expression)
    except ValueError as error:
        raise refusal(error) from None
    return search
