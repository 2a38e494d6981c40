"""Reading a table of settings into its dataclass. An error names the key that is wrong."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.settings.fields import REQUIRED, Option, Tables, options_of
from eval_compare.settings.kinds import REFUSALS, Kind

T = TypeVar("T")

Keys = tuple[str, ...]
"""The way to a value from the top of the settings. The tables of a list count from 1."""


class TableReader:
    def __init__(self, label: Callable[[Keys], str]) -> None:
        """`label` is how a message names a value."""
        self._label = label

    def table(self, table: type[T], written: object, keys: Keys = ()) -> T:
        options = options_of(cast(type, table))
        values = with_hyphens(self._mapping(written, keys))
        self.refuse_unknown(values, list(options), keys)
        attributes = {}
        for name, option in options.items():
            if name in values:
                attributes[option.attribute] = self._value(option, values[name], (*keys, name))
            elif option.default is REQUIRED:
                problem = f"{self._label((*keys, name))} is missing."
                raise EvalCompareError("settings", problem, "Add it.")
        try:
            return table(**attributes)
        except ValueError as error:
            raise self._refusal(written, keys, str(error)) from None

    def refuse_unknown(
        self, values: Mapping[str, object], known: list[str], keys: Keys = ()
    ) -> None:
        for name in values:
            if name in known:
                continue
            fix = f"The settings there are {quote_some(known, 40)}."
            if close := closest(name, known):
                fix = f"Did you mean {quote(close)}?"
            problem = f"{self._label((*keys, name))} is not a setting."
            raise EvalCompareError("settings", problem, fix)

    def _value(self, option: Option, written: object, keys: Keys) -> object:
        if written is None and option.default is None:
            return None
        if not isinstance(option.kind, Kind):
            return self._tables(option.kind, written, keys)
        try:
            return option.kind.read(written)
        except REFUSALS:
            raise self._refusal(written, keys, f"it must be {option.kind.rule}") from None

    def _tables(self, tables: Tables, written: object, keys: Keys) -> object:
        if tables.shape == "one":
            return self.table(tables.of, written, keys)
        if tables.shape == "by-name":
            named = self._mapping(written, keys).items()
            return {name: self.table(tables.of, each, (*keys, name)) for name, each in named}
        if not isinstance(written, list | tuple):
            rule = "it must be a list of tables, each under a heading with double brackets"
            raise self._refusal(written, keys, rule)
        numbered = enumerate(written, 1)
        return tuple(self.table(tables.of, each, (*keys, str(n))) for n, each in numbered)

    def _mapping(self, written: object, keys: Keys) -> dict[str, object]:
        if not isinstance(written, Mapping):
            raise self._refusal(written, keys, "it must be a table")
        return {str(name): value for name, value in written.items()}

    def _refusal(self, written: object, keys: Keys, rule: str) -> EvalCompareError:
        problem = f"{self._label(keys)} cannot be {quote(written)}: {rule}."
        return EvalCompareError("settings", problem)


def with_hyphens(values: Mapping[str, T]) -> dict[str, T]:
    return {name.replace("_", "-"): value for name, value in values.items()}


def closest(name: str, known: list[str], cutoff: float = 0.6) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), known, 1, cutoff)), None)
