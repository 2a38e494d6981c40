"""What is said of one notice."""

from typing import NamedTuple


class Message(NamedTuple):
    text: str
    next_step: str = ""
    """What the author should do about it."""
    leads: bool = False
    """It stands at the top of a report, whatever else there is to say."""
