"""A judge or a check as one line of text, without what differs between machines and runs."""

import re

from eval_compare.core.model.text import as_text

_CONNECTION = re.compile(r"(?i)api_?key|secret|password|^token$|url$|headers$")
_LOCATION = re.compile(r"(?i)(path|file|dir)$")
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def describe(name: str, arguments: object) -> str:
    """Returns a text such as `LLMJudge(model=gpt-4o, rubric=Is polite)`."""
    text = describe_arguments(arguments)
    return f"{name}({text})" if text else name


def describe_arguments(arguments: object) -> str:
    if isinstance(arguments, list):
        return ", ".join(map(_value, arguments))
    if not isinstance(arguments, dict):
        return as_text(arguments)
    parts = []
    for name, value in sorted(arguments.items()):
        if value in (None, {}) or _CONNECTION.search(name):
            continue
        text = _value(value)
        if text.startswith("/") and _LOCATION.search(name):
            text = text.rpartition("/")[2]
        parts.append(f"{name}={text}")
    return ", ".join(parts)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{describe_arguments(value)}}}"
    if isinstance(value, list):
        return f"[{describe_arguments(value)}]"
    return _MEMORY_ADDRESS.sub("", as_text(value))
