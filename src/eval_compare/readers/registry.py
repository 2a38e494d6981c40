"""Every format, recognised by content."""

from functools import partial
from typing import Protocol

from msgspec.structs import replace

from eval_compare.core.model import sparse
from eval_compare.core.model.runs import ERRORED, PASSED, Column, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import per_distinct
from eval_compare.readers.files import limits
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.measures import Meaning, is_measure, meaning
from eval_compare.readers.generic.records import UnreadableCellError
from eval_compare.readers.tools import (
    deepeval,
    inspect_ai,
    junit,
    promptfoo,
    promptlens,
    pydantic_evals,
    recipes,
)
from eval_compare.readers.tools.lm_eval import samples, totals
from eval_compare.settings import Settings


class Reader(Protocol):
    """A tool's module."""

    def recognises(self, document: Document, /) -> bool: ...
    def read(self, document: Document, settings: Settings, /) -> Table: ...


READERS: dict[str, list[Reader]] = {
    "json": [promptfoo, inspect_ai, promptlens, deepeval, pydantic_evals, samples, totals],
    "zip": [inspect_ai],
    "xml": [junit],
}
"""The readers for each kind of document. Any other file is read by a recipe, or as home-made."""

EXPORTS_BESIDE = [promptfoo.exports_beside, recipes.exports_beside]
"""The functions that name the paths which only repeat a table's file. A name may be a glob."""

POOLED = [promptfoo.pooled, inspect_ai.pooled, totals.pooled]
"""The functions that return a folder's tables to keep, and a sentence for each file set aside."""

_LARGEST = 1e100


def reader_for(document: Document, settings: Settings) -> Reader | None:
    if settings.records and document.kind == "json":
        return None
    found = _first_to_recognise(document)
    if found is None and document.look_further():
        return _first_to_recognise(document)
    return found


def _first_to_recognise(document: Document) -> Reader | None:
    return next((one for one in READERS.get(document.kind, ()) if one.recognises(document)), None)


def read_tables(document: Document, settings: Settings) -> list[Table]:
    """Returns the file's rows, and in a few home-made files also its totals."""
    name = quote(document.name)
    try:
        tables = _read(document, settings)
    except UnreadableCellError as error:
        raise (error if settings.show_text else error.without_text) from None
    except RecursionError:
        raise limits.too_deep(document.name) from None
    except OverflowError:
        problem = f"{name} has a number that is too large to be a score."
        fix = "Correct it, or write null in its place."
        raise EvalCompareError("unreadable", problem, fix) from None
    if not tables[0].ids and not tables[0].aborted:
        problem = f"{name} has no results."
        raise EvalCompareError("unreadable", problem, "Check that the eval ran its cases.")
    document.budget.charge(document.name, limits.ROWS, len(tables[0].ids))
    return [_with_directions(_without_infinities(table)) for table in tables]


def _read(document: Document, settings: Settings) -> list[Table]:
    reader = reader_for(document, settings)
    if reader is None and document.kind == "xml":
        problem = f"{quote(document.name)} is XML or HTML, and not JUnit XML."
        fix = "See docs/formats.md for the file that each tool should write."
        raise EvalCompareError("unrecognised", problem, fix)
    if reader is None:
        return recipes.read(document, settings)
    table = _with_known_names(reader.read(document, settings))
    if settings.field and document.kind != "xml":
        warning = f"--field has no effect on {table.format} files."
        table = replace(table, warnings=(*table.warnings, warning))
    return [table]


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

    if sum(map(abs, filter(None, sparse.held(column)))) < _LARGEST:
        return column
    return sparse.converted(column, partial(per_distinct, checked))
