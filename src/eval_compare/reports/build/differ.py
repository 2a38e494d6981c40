"""Two texts cut to where they differ, with the words that changed marked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec import Struct

from eval_compare.reports.redact import Redactor
from eval_compare.reports.report import Marked

_LETTERS = r"[A-Za-z0-9_\u00c0-\u052f']+"
_WORDS = re.compile(rf"{_LETTERS}(?:[-.]{_LETTERS})*\s*|.\s*", re.DOTALL)
"""In scripts without spaces, each character is a word."""
_WINDOW = 1500
"""The matcher's time grows with the square of the words, so it gets this many characters a time."""
_LEAST_SHARED = 0.4
"""Marking the few words that two different answers happen to share makes both harder to read."""
_ELLIPSIS = "…"


class _Stretch(Struct, gc=False):
    """What stands at one place in both texts. It is shared where the two are the same."""

    before: str
    after: str
    changed: bool


def differences(
    before: str, after: str, length: int, redact: Redactor, *, mark_words: bool = True
) -> tuple[Marked, Marked]:
    """Redacts both texts and shortens each to about `length`, keeping the places that differ."""
    if mark_words and _are_alike(before, after):
        # Redaction is the costly step, so most of a long shared end is never read.
        unread = max(0, _shared_end(before, after) - length)
        old = redact.start_of(before, max(length, len(before) - unread))
        new = redact.start_of(after, max(length, len(after) - unread))
        return _marked(old, new, length)
    if max(len(before), len(after)) <= length:
        return [(redact(before), False)], [(redact(after), False)]
    reach = _shared_start(before, after) + length
    return _plain(redact.start_of(before, reach), redact.start_of(after, reach), length)


def _shared_start(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _shared_end(first: str, second: str) -> int:
    """Returns the length of the shared end, which does not overlap the shared start."""
    most = min(len(first), len(second)) - _shared_start(first, second)
    return min(most, _shared_start(first[::-1], second[::-1]))


def _are_alike(before: str, after: str) -> bool:
    shared = _shared_start(before, after)
    start = max(0, shared - _WINDOW // 2)
    stretches = _compare_words(before[start : start + _WINDOW], after[start : start + _WINDOW])
    same = sum(len(stretch.before) for stretch in stretches if not stretch.changed)
    size = sum(len(stretch.before) + len(stretch.after) for stretch in stretches)
    return 2 * same >= _LEAST_SHARED * size


def _plain(before: str, after: str, length: int) -> tuple[Marked, Marked]:
    shared = _shared_start(before, after)
    start = 0
    if max(len(before), len(after)) > length and shared > length * 3 // 4:
        start = shared - length // 4

    def cut(text: str) -> Marked:
        shown = text[start : start + length]
        if start:
            shown = _ELLIPSIS + shown
        if len(text) > start + length:
            shown += _ELLIPSIS
        return [(shown, False)]

    return cut(before), cut(after)


def _marked(before: str, after: str, length: int) -> tuple[Marked, Marked]:
    fits = max(len(before), len(after)) <= length
    context = length // 8
    old: Marked = []
    new: Marked = []
    room = length
    for stretch in _stretches(before, after):
        if room <= 0:
            old.append((_ELLIPSIS, False))
            new.append((_ELLIPSIS, False))
            break
        texts = [stretch.before, stretch.after]
        if not fits:
            if not stretch.changed:
                texts = [_ends_of(text, context) for text in texts]
            texts = [_start_of(text, room) for text in texts]
            room -= max(map(len, texts))
        for pieces, text in zip((old, new), texts, strict=True):
            if text:
                pieces.append((text, stretch.changed))
    return old, new


def _ends_of(text: str, length: int) -> str:
    if len(text) <= 3 * length:
        return text
    return f"{text[:length]} {_ELLIPSIS} {text[len(text) - length :]}"


def _start_of(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return text[:length] + _ELLIPSIS


def _stretches(before: str, after: str) -> Iterator[_Stretch]:
    """Skips what is shared, compares the words of one window, and goes on from there."""
    while before or after:
        if before == after:
            yield _Stretch(before, after, changed=False)
            return
        shared = _start_of_word(before, _shared_start(before, after))
        if shared:
            yield _Stretch(before[:shared], after[:shared], changed=False)
            before, after = before[shared:], after[shared:]

        stretches = _compare_words(before[:_WINDOW], after[:_WINDOW])
        if max(len(before), len(after)) > _WINDOW:
            stretches = _up_to_last_shared(stretches)
        yield from stretches
        before = before[sum(len(stretch.before) for stretch in stretches) :]
        after = after[sum(len(stretch.after) for stretch in stretches) :]


def _start_of_word(text: str, position: int) -> int:
    """Returns a place a little before the position, so that the word there is compared whole."""
    earliest = max(0, position - 40)
    space = max(text.rfind(" ", earliest, position), text.rfind("\n", earliest, position))
    return max(space + 1, earliest)


def _up_to_last_shared(stretches: list[_Stretch]) -> list[_Stretch]:
    """A window ends at different places in the two texts, so its end is left to the next one."""
    for index in reversed(range(1, len(stretches))):
        if not stretches[index].changed:
            return stretches[:index]
    return stretches


def _compare_words(before: str, after: str) -> list[_Stretch]:
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    matcher = SequenceMatcher(None, list(map(str.rstrip, old)), list(map(str.rstrip, new)))
    stretches = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        texts = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        stretches.append(_Stretch(*texts, changed=tag != "equal"))
    return stretches
