"""What a reviewer reads about a home-made row. It is put together only for rows that are shown."""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

from eval_compare.core.model.runs import Check, Evidence, ToolCall, Turn
from eval_compare.core.model.text import as_text
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import FLAG_WORDS, value_of, word


def evidence_of(records: Records, roles: Roles, errored: Set[int]) -> Callable[[int], Evidence]:
    shown = Evidence.__struct_fields__
    columns = {role: records.columns[name] for role, name in roles.fields.items() if role in shown}
    others = other_texts(records, roles)

    def evidence(row: int) -> Evidence:
        found: dict[str, Any] = dict.fromkeys(shown)
        found |= {role: column[row] for role, column in columns.items()}
        if row not in errored:
            # A message beside a failure is the reason for it.
            found["reason"] = found["reason"] or found["error"] or None
            found["error"] = None
        elif not found["error"]:
            found["error"], found["reason"] = found["reason"], None
        found["expected"] = with_check_names(found["expected"], found["checks"])
        found["checks"] = tuple(map(_check, _objects(found["checks"], "passed")))
        found["tool_calls"] = tuple(map(_tool_call, _objects(found["tool_calls"], "arguments")))
        found["turns"] = tuple(map(_turn, _objects(found["turns"], "content")))
        found["others"] = others(row)
        return Evidence(**found)

    return evidence


def other_texts(records: Records, roles: Roles) -> Callable[[int], dict[str, object]]:
    """Returns a function that gives a row's texts, and lists of texts, that have no role."""
    known = {*roles.taken(), *roles.statuses, *roles.unknown.values()}
    columns = {}
    for name, column in records.columns.items():
        holder = name.partition(".")[0]
        if name not in known and holder not in roles.fields.values():
            columns[name] = column
    return lambda row: {name: cells[row] for name, cells in columns.items() if _is_text(cells[row])}


def _is_text(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)


def with_check_names(expected: object, checks: object) -> object:
    """Which checks a case has is part of its test, so that deleting one is an edit."""
    names = sorted({_check(item).name for item in _objects(checks, "passed")} - {""})
    if not names:
        return expected
    return f"{as_text(expected)}\nChecks: {', '.join(names)}".lstrip()


def _objects(value: object, key: str) -> Iterator[Mapping[str, Any]]:
    """A list's objects. A bare name, or a name with only its value for `key`, becomes one."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield {"name": name} | (item if isinstance(item, dict) else {key: item})
    elif isinstance(value, list):
        for item in value:
            yield item if isinstance(item, dict) else {"name": item}


def _check(item: Mapping[str, Any]) -> Check:
    verdict = FLAG_WORDS.get(word(value_of(item, ["passed", "pass", "ok", "success", "status"])))
    score = item.get("score")
    return Check(
        name=as_text(value_of(item, ["name", "text", "check", "description", "type", "id"])),
        passed=verdict == 1 if verdict in (0, 1) else None,
        score=score if isinstance(score, int | float) and abs(score) < 1e100 else None,
        reason=value_of(item, ["reason", "evidence", "explanation", "message", "details"]),
    )


def _tool_call(item: Mapping[str, Any]) -> ToolCall:
    if isinstance(item.get("function"), dict):
        item = {**item, **item["function"]}
    return ToolCall(
        name=as_text(value_of(item, ["name", "tool", "toolname"])),
        arguments=value_of(item, ["arguments", "args", "input", "parameters"]),
        result=value_of(item, ["result", "output", "response"]),
    )


def _turn(item: Mapping[str, Any]) -> Turn:
    text = value_of(item, ["content", "text", "message", "toolcalls", "name"])
    return Turn(as_text(value_of(item, ["role", "speaker"])), text or dict(item))
