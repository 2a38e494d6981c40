"""Any value of a result file as text for a reader."""

import json
from collections.abc import Sequence

from msgspec import to_builtins

from eval_compare.core.model.runs import Evidence, ToolCall
from eval_compare.core.model.text import as_text, decoded, differs_in_every_run
from eval_compare.reports.redact import Redactor
from eval_compare.reports.secret_shapes import MASK, is_secret_field

_SPACING = str.maketrans({" ": "·", "\t": "⇥", "\n": "↵\n", "\r": "␍", "\xa0": "⍽"})


def readable(value: object) -> str:
    return "\n".join(fields_of(value, ": "))


def fields_of(value: object, separator: str) -> list[str]:
    """Returns an object's fields, each with its name, which may be all that marks it as secret."""
    if isinstance(value, bytes):
        value = decoded(value)
    if not isinstance(value, dict):
        return [as_text(value)]
    texts = []
    for name in sorted(value, key=str):
        field = value[name]
        if not isinstance(field, str):
            field = _as_json(field)
        elif is_secret_field(str(name), field):
            field = MASK
        texts.append(f"{name}{separator}{field}")
    return texts


def _as_json(value: object) -> str:
    if isinstance(value, bytes):
        value = decoded(value)
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=to_builtins)


def told_apart(before: object, now: object) -> tuple[str, str]:
    """Returns two values as text. Where they read alike and differ, as 25 and "25" do, as JSON."""
    old, new = readable(before), readable(now)
    if old != new or MASK in new or before is None or now is None:
        return old, new
    as_json = _as_json(before), _as_json(now)
    return (old, new) if as_json[0] == as_json[1] else as_json


def with_spacing_shown(text: str) -> str:
    return text.translate(_SPACING)


def calls(tool_calls: Sequence[ToolCall], redact: Redactor, longest_result: int) -> str:
    lines = []
    for call in tool_calls:
        line = f"{call.name}({', '.join(fields_of(call.arguments, '='))})"
        if call.result is not None:
            line += f" → {redact.start_of(readable(call.result), longest_result)}"
        lines.append(line)
    return "\n".join(lines)


def other_changes(before: Evidence, now: Evidence) -> dict[str, tuple[object, object]]:
    """Returns both values of each other field that differs, but for ids, times and secrets."""
    changes = {}
    for name in sorted(before.others.keys() & now.others.keys()):
        values = before.others[name], now.others[name]
        old, new = told_apart(*values)
        is_secret = is_secret_field(name, old) or is_secret_field(name, new)
        if old != new and not is_secret and not differs_in_every_run(name, new):
            changes[name] = values
    return changes


def without_middle(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    head = length // 3
    tail = length - head
    return f"{text[:head]} … {text[len(text) - tail :]}"
