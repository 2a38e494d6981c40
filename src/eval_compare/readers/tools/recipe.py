"""A recipe says where a tool keeps each field, and the generic reader does the rest."""

import re
from collections.abc import Iterable, Mapping, MutableSequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from msgspec.structs import replace

from eval_compare.core.model.runs import ERRORED, Column, Table
from eval_compare.core.model.text import as_text
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.files.document import Document, first_of
from eval_compare.readers.generic import homemade, outcomes, tabular
from eval_compare.readers.generic.records import Records, compiled

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Paths are JMESPath expressions on one row. Patterns match the whole name of a field."""

    format: str
    rows: tuple[str, ...] = ()
    """The keys that lead to the rows. A row finds the object around it under "parent"."""
    marks: tuple[str, ...]
    """Patterns that the first row must all have, by which the tool is recognised."""
    keep: str = "@"
    """A path that is true for the rows to compare."""
    fields: Mapping[str, str]
    """The fields of our own format, each with its path. A row with an `error` has no outcome."""
    gathered: Mapping[str, str] = field(default_factory=dict)
    """Fields of our own format that are an object of all the fields that match a pattern."""
    codes: Mapping[str, object] = field(default_factory=dict)
    """What the tool's values for `passed` mean."""
    scores: str = ""
    """The pattern of more scores. Its first group is the score's name."""
    others: str = ""
    """The pattern of fields that get their role by name. Its first group is that name."""
    flags: str = ""
    """The pattern of the flags that must all say "pass"."""
    lower_is_better: str = ""
    """The pattern of the scores for which the tool says so."""
    task: str = ""
    repeats: bool = False
    """Whether rows of one case are trials, with nothing that numbers them."""
    empty_is_error: bool = False
    """Whether the tool leaves a score empty when its judge fails."""
    incomplete: str = ""
    """The key of the file that is true when rows are missing."""
    beside: tuple[str, ...] = ()
    """The files and folders next to the results that only repeat or describe them."""

    def fits(self, names: Iterable[str]) -> bool:
        names = list(names)
        return all(any(re.fullmatch(mark, name) for name in names) for mark in self.marks)

    def recognises(self, document: Document) -> bool:
        row = document.preview if self.rows else document.first_row or document.preview
        for key in self.rows:
            row = first_of(row.get(key))
        return self.fits(row)


def rows_of(document: Document, recipe: Recipe) -> list[Row]:
    document.charge_values()
    top = document.rows(dict) if document.is_lines else document.whole
    rows = _objects(document, top if isinstance(top, list) else [top])
    for key in recipe.rows:
        inner = []
        for parent in rows:
            inner += [row | {"parent": parent} for row in _objects(document, parent.get(key) or [])]
        rows = inner
    return rows


def _objects(document: Document, rows: object) -> list[Row]:
    if not isinstance(rows, list) or set(map(type, rows)) - {dict}:
        problem = f"{quote(document.name)} has a row that is not an object."
        raise EvalCompareError("unreadable", problem, "Write the file again.")
    return rows


def read(document: Document, recipe: Recipe, rows: list[Row]) -> Table:
    rows = list(compress(rows, _searched(document, recipe, recipe.keep, rows)))
    if not rows:
        problem = f"{quote(document.name)} has no results."
        raise EvalCompareError("unreadable", problem, "Check that the eval ran its cases.")
    columns = _columns(document, recipe, rows)
    evidence: dict[str, MutableSequence[Any]] = {
        role: columns.pop(role) for role in ("checks", "grader") if role in columns
    }
    records = Records(document.name, len(rows), columns, repeated=recipe.repeats)
    roles = homemade.roles_of(records, {})
    records.columns |= evidence
    roles.fields |= {role: role for role in evidence}
    table = tabular.build(records, roles, recipe.format)

    lower = [name for name in table.outcomes if re.fullmatch(recipe.lower_is_better, name)]
    names = f"outcomes {quote_some(table.outcomes)}"
    table = replace(table, lower_is_better=dict.fromkeys(lower, True), fields=names, other_ids=dict)
    if recipe.task:
        table = replace(table, task=as_text(rows[0].get(recipe.task)))
    if recipe.incomplete and rows[-1]["parent"].get(recipe.incomplete):
        table = replace(table, aborted=f"is one page of the results, as {recipe.incomplete} says")
    return with_errors_for_gaps(table) if recipe.empty_is_error else table


def _searched(document: Document, recipe: Recipe, path: str, rows: list[Row]) -> list[Any]:
    try:
        return list(map(compiled(path, recipe.format), rows))
    except EvalCompareError:
        problem = f"{quote(document.name)} has a row unlike those that {recipe.format} writes."
        fix = "Write the file again, or read it as a home-made file with --field."
        raise EvalCompareError("unreadable", problem, fix) from None


def _columns(
    document: Document, recipe: Recipe, rows: list[Row]
) -> dict[str, MutableSequence[Any]]:
    """The rows in our own format."""
    source = Records(document.name).extend(rows)
    columns: dict[str, MutableSequence[Any]] = {}
    for role, path in recipe.fields.items():
        column = _searched(document, recipe, path, rows)
        if column.count(None) < len(column):
            columns[role] = column
    for role, pattern in recipe.gathered.items():
        if found := _matching(source, pattern):
            columns[role] = [{key: row.get(name) for key, name in found.items()} for row in rows]
    scores = _matching(source, recipe.scores, numeric=True)
    for key, name in scores.items():
        columns[f"scores.{key}"] = source.numbers(name, lenient=True)
    for key, name in _matching(source, recipe.others, numeric=True).items():
        if key not in scores:
            columns[key] = source.column(name)
    if flags := _matching(source, recipe.flags, numeric=True):
        results = [source.numbers(name, lenient=True) for name in flags.values()]
        columns["passed"] = list(map(outcomes.worst, *results))
    if "passed" in columns:
        passed = [recipe.codes.get(str(code), code) for code in columns["passed"]]
        errors = columns.get("error", [None] * len(rows))
        columns["passed"] = [None if bad else one for one, bad in zip(passed, errors, strict=True)]
    return columns


def _matching(source: Records, pattern: str, *, numeric: bool = False) -> dict[str, str]:
    """The fields that match, by the pattern's first group."""
    found: dict[str, str] = {}
    for name in source.columns if pattern else ():
        match = re.fullmatch(pattern, name)
        if match and (not numeric or source.is_numeric(name)):
            found.setdefault(match[1], name)
    return found


def with_errors_for_gaps(table: Table) -> Table:
    """A score that other rows have, and this one lacks, is one that the judge failed to give."""
    columns: dict[str, Column] = dict(table.outcomes)
    for name, column in table.outcomes.items():
        if 0 < column.count(None) < len(column):
            columns[name] = [ERRORED if value is None else value for value in column]
    return replace(table, outcomes=columns)
