"""Finding the rows in a home-made JSON file."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from eval_compare.core.runs import plain
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.aggregates import OVERALL
from eval_compare.readers.generic.records import Records, compiled
from eval_compare.readers.generic.vocabulary import (
    OUTCOME_WORDS,
    ROLES,
    is_known,
    is_outcome,
    is_quality,
    word,
)

_USUAL_KEYS = (
    "results",
    "cases",
    "testcases",
    "tests",
    "rows",
    "records",
    "samples",
    "items",
    "evals",
    "examples",
    "data",
)
_PARTIAL_KEYS = ("failures", "failed", "errors", "regressions")
_OWN_REPORTS = ({"ok", "schema_version", "comparison"}, {"ok", "error"})
_WRAPPERS = ("metrics", "scores", "results", "summary")
_PER_CASE = (*ROLES["input"], *ROLES["output"], "score", "scores")


def read_json(document: Document, selector: str | None, named: Collection[str]) -> Records:
    if document.is_lines and not selector:
        return _lines(document)
    top = document.rows(object) if document.is_lines else document.whole
    rows = compiled(selector, "--records")(top) if selector else top
    records = (
        _rows_of(document.name, rows, named) if selector else _search(document.name, top, named)
    )
    if records is None:
        keys = f" Its keys are {quote_some(top, 25)}." if isinstance(top, dict) else ""
        problem = (
            f"--records {quote(selector)} selects no rows in"
            if selector
            else "There are no results in"
        )
        fix = "Select a list of objects with --records, or see docs/formats.md for what is read."
        raise EvalCompareError("unrecognised", f"{problem} {quote(document.name)}.{keys}", fix)
    records.context = top if isinstance(top, dict) else {}
    return records


def _lines(document: Document) -> Records:
    records = Records(document.name, packs=True)
    for chunk in document.chunks(dict):
        records.extend(chunk)
    records.lines = document.line_numbers(records.size)
    return records


def _search(file: str, top: object, named: Collection[str]) -> Records | None:
    if not isinstance(top, dict):
        return _rows_of(file, top, named)
    if top.keys() in _OWN_REPORTS:
        return None
    if columns := _by_column(top):
        return Records(file, len(next(iter(columns.values()))), columns)
    lists = dict(_collections(top))
    telling = [path for path, rows in lists.items() if _has_outcomes(rows, named)]
    usual = [path for path in telling or lists if plain(path.rpartition(".")[2]) in _USUAL_KEYS]
    if _is_one_row(top) and not usual:
        return Records(file).extend([top])
    if _is_keyed(top) and _has_outcomes(top, named) and not (usual and telling):
        return _rows_of(file, top, named)
    chosen = usual or telling
    records_at = cache(lambda path: _rows_of(file, lists[path], named))
    if (
        chosen
        and not named
        and _has_headline(top)
        and all(_is_breakdown(records_at(path)) for path in chosen)
    ):
        return _totals(file, top)
    if len(chosen) == 1:
        chosen += [
            path
            for path in telling
            if path not in chosen and _has_more_cases(lists[path], lists[chosen[0]])
        ]
    if len(chosen) > 1:
        problem = f"{quote(file)} has rows in several places: {quote_some(chosen)}."
        both = quote(f"[{', '.join(chosen)}][]")
        raise EvalCompareError(
            "unreadable",
            problem,
            f"Choose with --records {quote(chosen[0])}, or join them: {both}.",
        )
    return records_at(chosen[0]) if chosen else _rows_of(file, top, named)


def _has_headline(top: Mapping[str, object]) -> bool:
    wrapped = [
        value for key, value in top.items() if plain(key) in _WRAPPERS and isinstance(value, dict)
    ]
    return any(
        is_quality(key) and type(value) in (int, float)
        for own in (top, *wrapped)
        for key, value in own.items()
    )


def _is_breakdown(records: Records | None) -> bool:
    """Averages per group, which add to a file's headline metrics and do not replace them."""
    if records is None or not records.size:
        return False
    return records.aggregate or not (
        records.keys or records.find([*ROLES["id"], *ROLES["passed"], *_PER_CASE])
    )


def _has_more_cases(rows: object, chosen: object) -> bool:
    """A second list is often an excerpt of the first, such as the worst cases."""
    if not isinstance(rows, list) or not isinstance(chosen, list) or not rows or not chosen:
        return False
    shared = {plain(key): key for key in rows[0].keys() & chosen[0].keys()}
    name = next(
        (shared[alias] for alias in (*ROLES["id"], *ROLES["input"]) if alias in shared), None
    )
    return name is not None and not {str(row.get(name)) for row in rows} <= {
        str(row.get(name)) for row in chosen
    }


def _collections(top: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in top.items():
        if plain(key) in _PARTIAL_KEYS:
            continue
        if (
            _is_keyed(value)
            or (_is_flags(value) and plain(key) in _USUAL_KEYS)
            or (
                isinstance(value, list)
                and (_all_objects(value) or (not value and plain(key) in _USUAL_KEYS))
            )
        ):
            yield prefix + key, value
        elif isinstance(value, dict) and not prefix:
            yield from _collections(value, f"{key}.")


def _all_objects(values: Collection[object]) -> bool:
    return set(map(type, values)) == {dict}


def _is_keyed(value: object) -> bool:
    return isinstance(value, dict) and _all_objects(value.values())


def _is_statistics(value: Mapping[str, object]) -> bool:
    """One metric's mean and spread, under the metric's name."""
    return "mean" in value and value.keys() <= {
        "mean",
        "median",
        "min",
        "max",
        "std",
        "stdev",
        "stderr",
        "n",
        "count",
    }


def _is_flags(value: object) -> bool:
    """An object such as `{"greeting": true, "refund": "FAIL"}`."""
    if not isinstance(value, dict) or all(map(is_known, value)):
        return False
    words = [word(item) for item in value.values() if isinstance(item, bool | str | None)]
    return len(words) == len(value) and set(words) <= OUTCOME_WORDS.keys() and any(words)


def _is_one_row(top: Mapping[str, object]) -> bool:
    simple = {plain(key): value for key, value in top.items()}
    has_flag = any(isinstance(simple.get(name), bool | str) for name in (*ROLES["passed"], "error"))
    return any(name in simple for name in ROLES["id"][:6]) and (
        has_flag or "score" in simple or "scores" in simple
    )


def _has_outcomes(rows: Any, named: Collection[str]) -> bool:
    if _is_flags(rows):
        return True
    fields = set[str]().union(*(rows.values() if isinstance(rows, dict) else rows))
    return any(is_outcome(name) or name in named for name in fields)


def _by_column(top: Mapping[str, Any]) -> dict[str, list[Any]] | None:
    """What pandas writes by default, with `orient="split"`, and with `to_dict("list")`."""
    names, rows = top.get("columns"), top.get("data")
    if (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    ):
        return {str(name): [row[position] for row in rows] for position, name in enumerate(names)}
    first = next(iter(top.values()), None)
    if len(top) < 2 or not isinstance(first, dict | list) or sum(map(is_known, top)) < 2:
        return None
    if any(type(own) is not type(first) or len(own) != len(first) for own in top.values()):
        return None
    if isinstance(first, list):
        return dict(top)
    if all(map(str.isdigit, first)) and all(own.keys() == first.keys() for own in top.values()):
        return {name: list(map(own.__getitem__, first)) for name, own in top.items()}
    return None


def _rows_of(file: str, value: object, named: Collection[str]) -> Records | None:
    if isinstance(value, list):
        stray = next((row for row, item in enumerate(value) if not isinstance(item, dict)), None)
        if stray is not None and any(isinstance(item, dict) for item in value):
            raise EvalCompareError(
                "unreadable", f"Row {stray + 1} of {quote(file)} is not an object.", "Remove it."
            )
        return Records(file).extend(value) if stray is None else None
    if not isinstance(value, dict):
        return None
    if _is_flags(value):
        return Records(file, len(value), {"passed": list(value.values())}, keys=list(value))
    if _is_keyed(value) and not all(map(_is_statistics, value.values())):
        records = Records(file, keys=list(value)).extend(list(value.values()))
        flags = [
            name
            for name in records.columns
            if is_outcome(name) and set(map(type, records.column(name))) & {bool, str}
        ]
        if flags or records.find(_PER_CASE) or named:
            return records
        if all(own.keys() & next(iter(value.values())).keys() for own in value.values()):
            return Records(file, keys=list(value), aggregate=True).extend(
                [_flattened(own) for own in value.values()]
            )
    return _totals(file, value)


def _totals(file: str, values: Mapping[str, object]) -> Records:
    return Records(file, keys=[OVERALL], aggregate=True).extend([_flattened(values)])


def _flattened(values: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in values.items():
        if isinstance(value, list) and _all_objects(value):
            labels = [
                next((item for item in row.values() if isinstance(item, str)), None)
                for row in value
            ]
            value = (
                dict(zip(labels, value, strict=True))
                if len(set(labels) - {None}) == len(value)
                else value
            )
        if isinstance(value, dict):
            wrapper = not prefix and plain(key) in _WRAPPERS
            flat |= _flattened(value, "" if wrapper else f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
