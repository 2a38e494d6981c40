"""Any value of a result file as text for a reader."""

import json

from msgspec import to_builtins

from eval_compare.core.model.text import as_text, decoded
from eval_compare.reports.secret_shapes import MASK, is_secret_field


def readable(value: object) -> str:
    return "\n".join(fields_of(value, ": "))


def fields_of(value: object, separator: str) -> list[str]:
    """An object's fields, each with its name, which may be all that marks it as a secret."""
    if isinstance(value, bytes):
        value = decoded(value)
    if not isinstance(value, dict):
        return [as_text(value)]
    texts = []
    for name in sorted(value, key=str):
        field = value[name]
        if not isinstance(field, str):
            field = json.dumps(field, ensure_ascii=False, sort_keys=True, default=to_builtins)
        elif is_secret_field(str(name), field):
            field = MASK
        texts.append(f"{name}{separator}{field}")
    return texts


def without_middle(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    head = length // 3
    tail = length - head
    return f"{text[:head]} … {text[len(text) - tail :]}"
