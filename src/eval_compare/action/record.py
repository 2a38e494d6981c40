"""The record of a head commit's attempts, as one hidden line of the sticky comment.

A re-run removes artifacts, and the comment outlives it. The record holds numbers and hashes only.
One that cannot be read counts as none.
"""

from functools import reduce

from eval_compare.action.hidden_line import HiddenLine
from eval_compare.core.model.attempts import Earlier, Reported, Stored

MOST_CHARACTERS = 16_000


class Shown(Stored):
    """What one attempt reported."""

    last_comment: int
    """The id of the newest comment at that time. A later comment has a higher one."""
    reported: Reported


class Results(Stored):
    """What tells whether a later attempt judges the same results again."""

    artifacts: tuple[int, ...] = ()
    digests: tuple[str, ...] = ()


class Record(Stored):
    base: str = ""
    """The commit that the head was tested on."""
    attempt: tuple[int, int] = (0, 0)
    """The latest: its run's id, and its number."""
    writer: str = ""
    """Tells the step that wrote last from other steps and jobs of that attempt."""
    gravity: int = 0
    """How bad the verdict in the comment is."""
    before: Earlier = Earlier()
    after: Earlier = Earlier()
    """What counted against the commit before the latest attempt, and what does after it."""
    results: Results = Results()
    shown: tuple[Shown, ...] = ()
    """Oldest first. An attempt that reported nothing new is left out."""

    def reported_before(self, comment_id: int) -> Reported | None:
        """Returns what the author of a comment had been shown, or None where that is not known.

        A comment that came before any report is taken to answer the first.
        """
        seen = [each for each in self.shown if each.last_comment < comment_id] or self.shown[:1]
        return reduce(Reported.plus, (each.reported for each in seen)) if seen else None


LINE = HiddenLine(name="record", version=2, shape=Record, most_characters=MOST_CHARACTERS)


def write(record: Record) -> str:
    """Returns the hidden line.

    Where it is too long, the oldest reports go. That only narrows what a comment accepts.
    """
    for forgotten in range(len(record.shown)):
        if line := LINE.write(record.model_copy(update={"shown": record.shown[forgotten:]})):
            return line
    nothing = (Shown(last_comment=0, reported=Reported()),) if record.shown else ()
    return LINE.write(record.model_copy(update={"shown": nothing})) or ""
