"""What pytest and its plugins add to a test's name: a position, or the number of a repeat."""

import re
from collections import Counter
from collections.abc import Sequence

from eval_compare.readers.columns import is_numbering

_POSITION = re.compile(r"(.+\[[A-Za-z_]+)(\d+)\]")
_REPEAT = re.compile(r"(.+[\[-])([1-9]\d{0,5})-([1-9]\d{0,5})\]")


def numbered_by_position(names: Sequence[str]) -> dict[int, str]:
    """The rows named `test[row0]`, `test[row1]` and so on, each with its test's name."""
    groups: dict[str, dict[int, str]] = {}
    for row, name in enumerate(names):
        if found := _POSITION.fullmatch(name):
            groups.setdefault(found[1], {})[row] = found[2]
    tests = {}
    for stem, numbers in groups.items():
        if "0" in numbers.values() and is_numbering(numbers.values()):
            tests.update(dict.fromkeys(numbers, stem.rpartition("[")[0]))
    return tests


def without_repeats(names: Sequence[str]) -> tuple[list[str], dict[int, int]]:
    """Returns the names without the `-2-3` that pytest-repeat adds for "2 of 3", and the trials.

    Parameters can end in two numbers too. So a function counts as repeated only if each of its
    cases has every number from 1 to the same total.
    """
    functions: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        functions.setdefault(name.partition("[")[0], []).append(row)
    shortened = list(names)
    trials: dict[int, int] = {}
    for rows in functions.values():
        for row, found in zip(rows, _repeats([names[row] for row in rows]), strict=False):
            stem = found[1]
            shortened[row] = stem[:-1] if stem.endswith("[") else f"{stem[:-1]}]"
            trials[row] = int(found[2])
    return shortened, trials


def _repeats(names: list[str]) -> list[re.Match[str]]:
    """One function's names in their parts, or nothing if they are not whole sets of repeats."""
    matches = list(filter(None, map(_REPEAT.fullmatch, names)))
    if len(matches) < len(names):
        return []
    total = int(matches[0][3])
    numbers_fit = all(int(found[2]) <= int(found[3]) == total for found in matches)
    sizes = Counter(found[1] for found in matches)
    return matches if total > 1 and numbers_fit and set(sizes.values()) == {total} else []
