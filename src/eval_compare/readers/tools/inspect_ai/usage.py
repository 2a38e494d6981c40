"""What the system under test spent on a sample. Inspect's own totals include the judge."""

from collections.abc import Iterable

import msgspec
from msgspec import Raw, Struct

from eval_compare.readers.columns import Shape, total


class Usage(Shape):
    total_tokens: float | None = None
    total_cost: float | None = None


class Spent(Struct, frozen=True, gc=False):
    tokens: float | None = None
    cost: float | None = None
    seconds: float | None = None
    cached: bool = False
    """Whether every answer of the system came from Inspect's cache."""


class _Output(Shape):
    usage: Usage | None = None


class _Event(Shape):
    event: str = ""
    type: object = None
    cache: object = None
    output: Raw = Raw(b"{}")
    working_time: float | None = None


_EVENTS = msgspec.json.Decoder(list[_Event])
_OUTPUT = msgspec.json.Decoder(_Output)


def spent_by_the_system(by_model: dict[str, Usage], seconds: float | None, events: Raw) -> Spent:
    usages = list(by_model.values())
    system_calls, judge_calls = _model_calls(events)
    if system_calls and all(call.cache == "read" for call in system_calls):
        return Spent(cached=True)
    # Inspect's totals leave out the calls that its cache answered.
    paid = [call for call in judge_calls if call.cache != "read"]
    judged = [_OUTPUT.decode(call.output).usage or Usage() for call in paid]
    tokens = total(*[usage.total_tokens for usage in usages])
    cost = total(*[usage.total_cost for usage in usages])
    return Spent(
        _less(tokens, (usage.total_tokens for usage in judged)),
        _less(cost, (usage.total_cost for usage in judged)),
        _less(seconds, (call.working_time for call in paid)),
    )


def _model_calls(events: Raw) -> tuple[list[_Event], list[_Event]]:
    """The calls before scoring began, and those after."""
    system_calls: list[_Event] = []
    judge_calls: list[_Event] = []
    calls = system_calls
    try:
        decoded = _EVENTS.decode(events)
    except msgspec.ValidationError:
        # The oldest logs hold their events in another form.
        return [], []
    for event in decoded:
        if (event.event, event.type) in (("span_begin", "scorers"), ("step", "scorer")):
            calls = judge_calls
        elif event.event == "model":
            calls.append(event)
    return system_calls, judge_calls


def _less(whole: float | None, parts: Iterable[float | None]) -> float | None:
    if whole is None:
        return None
    return max(0.0, whole - sum(filter(None, parts)))
