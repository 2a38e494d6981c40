"""Turns and tool calls, from messages in the shapes of the common model APIs."""

from typing import Any

from eval_compare.core.model.runs import ToolCall, Turn
from eval_compare.core.model.text import as_text
from eval_compare.readers.generic.evidence import tool_call

_CALL_TYPES = ("function", "function_call", "tool_use", "tool-call")


def objects_in(value: object) -> list[dict[str, Any]]:
    """The objects of a list, or the one object that the value is."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def turns_of(messages: object) -> tuple[Turn, ...]:
    """The conversation, or nothing where the user spoke only once."""
    turns = []
    for message in objects_in(messages):
        text = _text_of(message.get("content"))
        if text and message.get("role"):
            turns.append(Turn(as_text(message["role"]), text))
    questions = [turn for turn in turns if turn.role == "user"]
    return tuple(turns) if len(questions) > 1 else ()


def _text_of(content: object) -> str:
    if not isinstance(content, list):
        return as_text(content)
    texts = [as_text(part.get("text")) for part in objects_in(content)]
    return "\n".join(filter(None, texts))


def tool_calls_in(value: object) -> tuple[ToolCall, ...]:
    """The calls in a model's output or in a list of messages, each with the tool's answer."""
    items = objects_in(value)
    results = {}
    for item in items:
        if item.get("tool_call_id"):
            answer = _text_of(item.get("content")) or item.get("error")
            results[as_text(item["tool_call_id"])] = answer
    calls = []
    for item in items:
        for call in _calls_of(item):
            calls.append(tool_call(call, results.get(as_text(call.get("id")))))
    return tuple(calls)


def _calls_of(item: dict[str, Any]) -> list[dict[str, Any]]:
    if item.get("type") in _CALL_TYPES:
        return [item]
    calls = objects_in(item.get("tool_calls") or item.get("functionCall"))
    for part in objects_in(item.get("content")):
        if part.get("type") in _CALL_TYPES:
            calls.append(part)
    return calls
