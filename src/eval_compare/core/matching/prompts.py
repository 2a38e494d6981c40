"""Which prompt variant of one run is which of another. Editing a prompt changes its label."""

import re
from collections.abc import Iterable

_FILE_PROMPT = re.compile(r"(\S+\.\w+(?::\w+)?): ")
_ALIKE = 0.6
_NAME_WORDS = 6


def match_variants(labels: list[str], wanted: list[str]) -> dict[str, str]:
    """Returns each label's counterpart in `wanted`: by label, file, position or likeness."""
    places = {label: place for place, label in enumerate(wanted)}
    match = {label: label for label in labels if label in places}
    # With no prompt added, removed or moved, positions are surer than wording.
    in_place = len(labels) == len(wanted) and all(
        places.get(label, place) == place for place, label in enumerate(labels)
    )
    left = dict.fromkeys(label for label in labels if label not in match)
    free = dict.fromkeys(label for label in wanted if label not in match)
    for old, new in _likeliest_first(left, free, same_file_only=in_place):
        if old in left and new in free:
            match[old] = new
            del left[old], free[new]
    by_position = dict(zip(left, free, strict=False))
    return {label: label for label in left} | by_position | match


def _likeliest_first(
    left: Iterable[str], free: Iterable[str], *, same_file_only: bool
) -> list[tuple[str, str]]:
    by_file: dict[str | None, list[str]] = {}
    for label in free:
        by_file.setdefault(_file_of(label), []).append(label)
    words = {label: set(label.split()) for label in (*left, *free)}
    ranked: list[tuple[bool, float, int, str, str]] = []
    for old in left:
        same_file = by_file.get(_file_of(old), []) if _file_of(old) else []
        for new in same_file if same_file_only else free:
            likeness = 2 * len(words[old] & words[new]) / max(1, len(words[old]) + len(words[new]))
            if new in same_file or likeness >= _ALIKE:
                ranked.append((new not in same_file, -likeness, len(ranked), old, new))
    return [(old, new) for *_, old, new in sorted(ranked)]


def _file_of(label: str) -> str | None:
    found = _FILE_PROMPT.match(label)
    return found[1] if found else None


def short_names(labels: Iterable[str], show_text: bool) -> dict[str, str]:
    names: dict[str, str] = {}
    taken = set()
    for number, label in enumerate(dict.fromkeys(labels), 1):
        name = _file_of(label) or _first_words(label, show_text)
        if name is None or name in taken:
            name = f"prompt {number}"
        names[label] = name
        taken.add(name)
    return names


def _first_words(label: str, show_text: bool) -> str | None:
    words = label.split()
    is_long = len(words) > _NAME_WORDS
    if not show_text and (is_long or "{{" in label):
        return None
    return " ".join(words[:_NAME_WORDS]) + ("…" if is_long else "")
