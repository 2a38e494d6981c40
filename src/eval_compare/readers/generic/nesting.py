"""Gives every nested value a column of its own, named by its path, so that none is overlooked."""

import ast
import json
from collections.abc import MutableSequence, Sequence
from functools import partial
from typing import Any

from eval_compare.core.model.sparse import converted, held, numbered
from eval_compare.core.model.text import normalised_name
from eval_compare.readers.columns import per_distinct, transposed
from eval_compare.readers.files import limits
from eval_compare.readers.generic.measures import ANSWERS, Meaning, is_measure, is_outcome, meaning
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import ROLES, VERDICTS, last_step, steps, words

_EVIDENCE = {
    *("input", "error", "tags", "flags", "toolcalls", "messages", "conversation"),
    *ROLES["expected"],
}
"""Fields that are only shown. A number in one is part of the test or of a transcript."""
_NAMED_SCORES = {"scores", "metrics", "evaluations", "evaluators", "scorers", "grades", "feedback"}
_NAMES = ("name", "metric", "metric_name", "key", "criterion", "evaluator")
_EXCERPTS = {"failures", "failed", "failing", "errors", "regressions", "worst", "misses"}
_EXCERPTS |= {"missed", "misclassified", "mistakes", "mismatches", "wrong", "incorrect"}
_MANY_KEYS = 100


def is_excerpt(name: str) -> bool:
    """Whether a list of this name holds only some cases, and other ones in the next run."""
    return not _EXCERPTS.isdisjoint(words(name))


def flatten(records: Records) -> None:
    for name in list(records.columns):
        _open(records, name, is_nested=False)


def _open(records: Records, name: str, *, is_nested: bool = True) -> None:
    column = records.column(name)
    kinds = set(map(type, held(column)))
    if not is_nested and kinds & {dict, list}:
        limits.check_depth(records.file, held(column))
    is_evidence = normalised_name(name) in _EVIDENCE or words(name)[-1:] == ("contexts",)
    if is_evidence and not records.totals:
        return
    if str in kinds and _is_written_out(name, next(filter(None, held(column)), "")):
        column = records.columns[name] = converted(column, partial(per_distinct, _parsed))
    elif not kinds & {dict, list}:
        return

    if list in kinds and meaning(name) is Meaning.LOWER and not records.totals:
        # A list of faults may be the only outcome. Its items may also be outages or warnings.
        records.columns[f"{name}.length"] = converted(column, _lengths)
    by_name = records.totals or last_step(name) in _NAMED_SCORES

    def as_objects(values: Sequence[object]) -> list[dict[str, Any]]:
        return [_as_object(records, name, value, by_name) for value in values]

    objects = converted(column, as_objects)
    if is_measure(name) or records.is_declared_score(name):
        _take_scores(column, objects)
    keys = set[str]().union(*held(objects))
    filled = sum(map(len, held(objects)))
    is_sparse = len(keys) > _MANY_KEYS and len(keys) * len(objects) > 10 * filled
    if is_sparse and normalised_name(name) != "scores":
        # The keys are data, such as the ids of documents, so their values are one field.
        objects = [{"values": list(inner.values()) if inner else []} for inner in objects]
        keys = {"values"}
        records.averaged.add(name)
    limits.check_table(records.file, rows=records.size, fields=len(records.columns) + len(keys))
    for key, values in transposed(objects).items():
        path = f"{name}.{key}"
        records.columns[path] = values
        records.holders[path] = name
        if name in records.averaged:
            records.averaged.add(path)
        _open(records, path)


def _lengths(cells: Sequence[object]) -> list[int | None]:
    return [len(cell) if isinstance(cell, list) else None for cell in cells]


def _is_written_out(name: str, cell: object) -> bool:
    """Whether a cell of text holds an object, or a list of results, as in a CSV file."""
    if not isinstance(cell, str):
        return False
    holds_results = is_outcome(name) or normalised_name(name) in (*_NAMED_SCORES, *ROLES["checks"])
    if cell.startswith("["):
        return holds_results
    holds_text = normalised_name(name) in (*ROLES["input"], *ROLES["output"], *ANSWERS)
    return cell.startswith("{") and not holds_text


def _parsed(cell: object) -> object:
    """Returns the value of a cell that holds JSON, or what Python prints."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[")):
        return cell
    try:
        return json.loads(cell)
    except ValueError:
        pass
    try:
        return json.loads(json.dumps(ast.literal_eval(cell)))
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return cell


def _as_object(records: Records, name: str, value: object, by_name: bool) -> dict[str, Any]:
    """A list of objects becomes an object: by their names, or else of lists."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, list) or (records.totals and is_excerpt(steps(name)[-1])):
        return {}
    items = []
    for item in value:
        items += item if isinstance(item, list) else [item]
    items = [item for item in items if isinstance(item, dict)]
    if not items:
        return {}
    if by_name:
        labels = [_label(item, records.totals) for item in items]
        if all(labels) and len(set(labels)) == len(labels):
            return dict(zip(labels, items, strict=True))
    if records.totals:
        return {f"#{number}": item for number, item in enumerate(items, 1)}
    records.averaged.add(name)
    return {key: list(values) for key, values in transposed(items).items()}


def _label(item: dict[str, Any], any_text: bool) -> str:
    texts = [item.get(name) for name in _NAMES]
    if any_text:
        texts += item.values()
    return next((text for text in texts if isinstance(text, str)), "")


def _take_scores(column: MutableSequence[Any], objects: MutableSequence[dict[str, Any]]) -> None:
    """A score may be an object, with the number beside its reason. The number takes its place."""
    for row, inner in numbered(objects):
        for key in ("score", "value"):
            if key in inner:
                column[row] = inner[key]
                objects[row] = {name: value for name, value in inner.items() if name != key}
                break


def split_trials(records: Records) -> None:
    """A list of results in one field, such as `"passed": [true, false]`, is a row per trial."""
    outcomes = [name for name in records.columns if name not in records.averaged]
    outcomes = [name for name in filter(is_outcome, outcomes) if last_step(name) not in VERDICTS]
    outcomes = [name for name in outcomes if records.sample(name) and records.is_numeric(name)]
    lists = [name for name in outcomes if list in set(map(type, held(records.columns[name])))]
    # Beside a single outcome, a list of numbers may be those of retrieved documents.
    if not lists or (lists != outcomes and not set(lists) & set(records.find(ROLES["passed"]))):
        return
    rows: list[int] = []
    trials: list[int] = []
    for row in range(records.size):
        cells = [records.columns[name][row] for name in lists]
        count = max([len(cell) for cell in cells if isinstance(cell, list)], default=1) or 1
        rows += [row] * count
        trials += range(count)
    limits.check_table(records.file, rows=len(rows), fields=len(records.columns))
    records.keep(rows)
    records.repeated = True
    for name in lists:
        column = records.columns[name]
        for row, (cell, trial) in enumerate(zip(column, trials, strict=True)):
            if isinstance(cell, list):
                column[row] = cell[trial] if trial < len(cell) else None
