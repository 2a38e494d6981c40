"""Every format, recognised by content."""

from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from eval_compare.core.runs import ERRORED, Column, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic import homemade
from eval_compare.readers.tools import (
    deepeval,
    inspect_ai,
    junit,
    lm_eval,
    promptfoo,
    promptlens,
    pydantic_evals,
)
from eval_compare.settings import Settings


class Reader(Protocol):
    def recognises(self, document: Document, /) -> bool: ...
    def read(self, document: Document, settings: Settings, /) -> Table: ...


READERS: list[Reader] = [
    promptfoo,
    inspect_ai,
    promptlens,
    deepeval,
    pydantic_evals,
    lm_eval,
    junit,
]
"""What none of these recognises is read as a home-made file."""

_LARGEST = 1e100


def reader_for(document: Document, settings: Settings) -> Reader | None:
    if settings.records and document.kind == "json":
        return None
    found = next((reader for reader in READERS if reader.recognises(document)), None)
    if found is None and document.look_further():
        return next((reader for reader in READERS if reader.recognises(document)), None)
    return found


def read_table(document: Document, settings: Settings) -> Table:
    try:
        reader = reader_for(document, settings)
        if reader is None and document.kind == "xml":
            problem = f"{quote(document.name)} is XML or HTML, and not JUnit XML."
            raise EvalCompareError(
                "unrecognised",
                problem,
                "See docs/formats.md for the file that each tool should write.",
            )
        table = (reader.read if reader else homemade.read)(document, settings)
    except RecursionError:
        raise limits.too_deep(document.name) from None
    except OverflowError:
        problem = f"{quote(document.name)} has a number that is too large to be a score."
        raise EvalCompareError(
            "unreadable", problem, "Correct it, or write null in its place."
        ) from None
    if not table.ids and not table.aborted:
        raise EvalCompareError(
            "unreadable",
            f"{quote(document.name)} has no results.",
            "Check that the eval ran its cases.",
        )
    ignored = settings.field and reader not in (None, junit)
    return replace(
        table,
        outcomes={
            name: _finite(column, _LARGEST.__lt__, ERRORED)
            for name, column in table.outcomes.items()
        },
        usage={
            name: _finite(column, lambda size: not size < _LARGEST, None)
            for name, column in table.usage.items()
            if column.count(None) < len(column)
        },
        warnings=table.warnings
        + (f"--field has no effect on {table.format} files.",) * bool(ignored),
    )


def _finite(column: Column, is_wrong: Callable[[float], bool], instead: float | None) -> Column:
    """Infinity is no score, and would poison every mean."""
    if sum(map(abs, filter(None, column))) < _LARGEST:
        return column
    return [instead if value and is_wrong(abs(value)) else value for value in column]
