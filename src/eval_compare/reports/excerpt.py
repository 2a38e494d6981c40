"""Two outputs cut to the part where they differ, and the words that changed."""

import re
from collections.abc import Iterator

from eval_compare.reports.redact import Redactor

_WORDS = re.compile(r"[A-Za-z0-9_\u00c0-\u052f']+\s*|.\s*", re.DOTALL)
_MOST_WORDS = 600

Marked = list[tuple[str, bool]]
"""Pieces of a text, each with whether it changed."""


def excerpts(before: str, after: str, length: int, redact: Redactor) -> tuple[str, str]:
    if len(before) <= length and len(after) <= length:
        return redact(before), redact(after)
    reach = _shared_start(before, after) + length if before != after else length
    before, after = redact.start_of(before, reach), redact.start_of(after, reach)
    shared = _shared_start(before, after)
    start = shared - length // 4 if before != after and shared > length * 3 // 4 else 0

    def cut(text: str) -> str:
        return "…" * bool(start) + text[start : start + length] + "…" * (len(text) > start + length)

    return cut(before), cut(after)


def _shared_start(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def marked(before: str, after: str) -> tuple[Marked, Marked]:
    from difflib import SequenceMatcher

    old, new = (_words(text) for text in (before, after))
    matcher = SequenceMatcher(
        None, [word.rstrip() for word in old], [word.rstrip() for word in new]
    )
    # Marking the few words that two different answers happen to share only makes both harder to read.
    if matcher.ratio() < 0.4:
        return [(before, False)], [(after, False)]
    steps = matcher.get_opcodes()

    def pieces(words: list[str], at: int) -> Iterator[tuple[str, bool]]:
        for tag, *bounds in steps:
            if text := "".join(words[bounds[at] : bounds[at + 1]]):
                yield text, tag != "equal"

    return list(pieces(old, 0)), list(pieces(new, 2))


def _words(text: str) -> list[str]:
    """The matcher's time grows with the square of the words, so a long tail counts as one."""
    words = _WORDS.findall(text)
    return (
        [*words[:_MOST_WORDS], "".join(words[_MOST_WORDS:])] if len(words) > _MOST_WORDS else words
    )
