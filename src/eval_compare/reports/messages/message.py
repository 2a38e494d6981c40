"""The words for each type of reason. A new type registers its own with `describe.register`."""

from functools import singledispatch

from msgspec import Struct

from eval_compare.core.model.reasons import Reason
from eval_compare.reports.messages.scope import Scope


class Message(Struct, frozen=True):
    text: str
    next_step: str = ""
    """What the author should do about it."""
    leads: bool = False
    """It stands at the top of a report, whatever else there is to say."""


@singledispatch
def describe(reason: Reason, scope: Scope) -> Message:
    raise NotImplementedError(f"No words are registered for {type(reason).__name__}.")
