"""Every format, recognised by content."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Protocol, cast

from msgspec.structs import replace

from eval_compare.core.model import sparse
from eval_compare.core.model.runs import ERRORED, PASSED, Column, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import per_distinct
from eval_compare.readers.files import limits
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.measures import Meaning, is_measure, meaning
from eval_compare.settings import Settings


class Reader(Protocol):
    """A tool's module. It may also have these, which are looked up by name:

    - `USES_FIELDS = True`, where `--field` has an effect.
    - `exports_beside(table)`: the paths of files and folders that only repeat the table's file.
      A path's last name may be a glob.
    - `pooled(tables)`: given all tables of a folder, those to keep, and a sentence for each
      file that it set aside.
    """

    def recognises(self, document: Document, /) -> bool: ...
    def read(self, document: Document, settings: Settings, /) -> Table: ...


READERS = {
    "promptfoo": ["json"],
    "inspect_ai": ["json", "zip"],
    "promptlens": ["json", "text"],
    "deepeval": ["json"],
    "pydantic_evals": ["json"],
    "lm_eval": ["json"],
    "junit": ["xml"],
}
"""Each module with the kinds of document that it is offered. It is imported when first offered one.

What none of these recognises is read by a recipe, or as a home-made file.
"""

_TOOLS = "eval_compare.readers.tools"
_LARGEST = 1e100
_LONG_COLUMN = 5000
_SAMPLE = 1000


def hooks(name: str) -> list[Callable[..., Any]]:
    """A module that has not been imported has read nothing, and is left out."""
    modules = [sys.modules.get(f"{_TOOLS}.{module}") for module in (*READERS, "recipes")]
    return [getattr(module, name) for module in modules if hasattr(module, name)]


def reader_for(document: Document, settings: Settings) -> Reader | None:
    if settings.records and document.kind == "json":
        return None
    found = _first_to_recognise(document)
    if found is None and document.look_further():
        return _first_to_recognise(document)
    return found


def _first_to_recognise(document: Document) -> Reader | None:
    for module, kinds in READERS.items():
        if document.kind in kinds:
            reader = cast(Reader, import_module(f"{_TOOLS}.{module}"))
            if reader.recognises(document):
                return reader
    return None


def read_table(document: Document, settings: Settings) -> Table:
    name = quote(document.name)
    try:
        table = _read(document, settings)
    except RecursionError:
        raise limits.too_deep(document.name) from None
    except OverflowError:
        problem = f"{name} has a number that is too large to be a score."
        fix = "Correct it, or write null in its place."
        raise EvalCompareError("unreadable", problem, fix) from None
    if not table.ids and not table.aborted:
        problem = f"{name} has no results."
        raise EvalCompareError("unreadable", problem, "Check that the eval ran its cases.")
    document.budget.charge(document.name, limits.ROWS, len(table.ids))
    return _with_directions(_without_infinities(table))


def _read(document: Document, settings: Settings) -> Table:
    reader = reader_for(document, settings)
    if reader is None and document.kind == "xml":
        problem = f"{quote(document.name)} is XML or HTML, and not JUnit XML."
        fix = "See docs/formats.md for the file that each tool should write."
        raise EvalCompareError("unrecognised", problem, fix)
    if reader is None:
        from eval_compare.readers.tools import recipes

        return recipes.read(document, settings)
    table = _with_known_names(reader.read(document, settings))
    if settings.field and not getattr(reader, "USES_FIELDS", False):
        warning = f"--field has no effect on {table.format} files."
        return replace(table, warnings=(*table.warnings, warning))
    return table


def _with_known_names(table: Table) -> Table:
    """A number of which the tool says nothing is a score if its name is that of a measure."""
    unknown = dict(table.unknown)
    named = {name: unknown.pop(name) for name in table.unknown if is_measure(name)}
    return replace(table, outcomes=named | table.outcomes, unknown=unknown) if named else table


def _with_directions(table: Table) -> Table:
    """Where the format does not tell a score's direction, its name may."""
    lower = dict(table.lower_is_better)
    either_way = list(table.either_way)
    for metric in sorted(table.outcomes.keys() - {PASSED, *lower, *either_way}):
        if meaning(metric) is Meaning.LOWER:
            lower[metric] = True
        elif meaning(metric) in (Meaning.EITHER_WAY, Meaning.NOT_QUALITY):
            # A score called "latency" may be the time, or the mark that the time earned.
            either_way.append(metric)
    return replace(table, lower_is_better=lower, either_way=tuple(either_way))


def _without_infinities(table: Table) -> Table:
    """Infinity is no score, and would poison every mean."""
    outcomes = {name: _finite(column, ERRORED) for name, column in table.outcomes.items()}
    unknown = {name: _finite(column, ERRORED) for name, column in table.unknown.items()}
    usage = {}
    for name, column in table.usage.items():
        if any(value is not None for value in column):
            usage[name] = _finite(column, None)
    return replace(table, outcomes=outcomes, unknown=unknown, usage=usage)


def _finite(column: Column, instead: float | None) -> Column:
    def checked(value: float | None) -> float | None:
        return value if value is None or abs(value) < _LARGEST else instead

    values = sparse.held(column)
    # Stored once, a few values stay in the processor's cache through every later pass.
    is_repetitive = len(values) > _LONG_COLUMN and len(set(values[:_SAMPLE])) < _SAMPLE / 10
    if not is_repetitive and sum(map(abs, filter(None, values))) < _LARGEST:
        return column
    return sparse.converted(column, partial(per_distinct, checked))
