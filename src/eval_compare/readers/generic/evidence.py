"""What a reviewer reads about a home-made row. It is put together only for rows that are shown."""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

from eval_compare.core.model.runs import Check, Evidence, ToolCall, Turn
from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import FLAG_WORDS, value_of, word


def evidence_of(records: Records, roles: Roles, errored: Set[int]) -> Callable[[int], Evidence]:
    shown = Evidence.__struct_fields__
    columns = {role: records.columns[name] for role, name in roles.fields.items() if role in shown}
    others = {name: records.columns[name] for name in _without_a_role(records, roles)}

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
        found["tool_calls"] = tuple(map(tool_call, _objects(found["tool_calls"], "arguments")))
        found["turns"] = tuple(map(_turn, _objects(found["turns"], "content")))
        found["others"] = {name: one[row] for name, one in others.items() if _is_text(one[row])}
        return Evidence(**found)

    return evidence


def _without_a_role(records: Records, roles: Roles) -> list[str]:
    known = {*roles.taken(), *roles.statuses, *roles.unknown.values()}
    rest = [name for name in records.columns if name not in known]
    return [name for name in rest if name.partition(".")[0] not in roles.fields.values()]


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


def tool_call(call: Mapping[str, Any], result: object = None) -> ToolCall:
    """Returns a call in any API's shape. `result` is an answer that was recorded apart."""
    if isinstance(call.get("function"), dict):
        call = {**call, **call["function"]}
    name = value_of(call, ["name", "tool", "toolname", "function"])
    arguments = value_of(call, ["arguments", "args", "input", "parameters", "inputparameters"])
    recorded = value_of(call, ["result", "output", "response"])
    return ToolCall(as_text(name), parsed(arguments), result if recorded is None else recorded)


def parsed(value: object) -> object:
    """Messages and arguments may be JSON inside a string."""
    return decoded(value.encode(errors="replace")) if isinstance(value, str) else value


def _turn(item: Mapping[str, Any]) -> Turn:
    text = value_of(item, ["content", "text", "message", "toolcalls", "name"])
    return Turn(as_text(value_of(item, ["role", "speaker"])), text or dict(item))
