"""How much input is read. Two sides at these limits fit in the memory of a standard runner."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from eval_compare.errors import EvalCompareError, quote

FILE_BYTES = 2**30
NESTED_ARCHIVES = 3
DEPTH = 200


class Limit(NamedTuple):
    """The most that one file, or all files of one side together, may hold."""

    most: int
    words: str
    fix: str = "Compare the suites in separate jobs."


FILE = Limit(FILE_BYTES, "1 GiB for one file", "Split the run into several files.")
BYTES = Limit(4 * 2**30, "4 GiB for one side, unpacked", "Name only the result files.")
HOME_MADE_BYTES = Limit(2**30, "1 GiB of home-made files for one side", "Leave out long text.")
MEMBERS = Limit(500_000, "500,000 archive members for one side")
ROWS = Limit(2_000_000, "2,000,000 rows for one side")
VALUES = Limit(20_000_000, "20,000,000 values for one side", "Leave out the fields not needed.")


class Budget:
    """What one side has used of each limit. It is charged before the work is done."""

    def __init__(self) -> None:
        self._used: Counter[Limit] = Counter()

    def charge(self, name: str, limit: Limit, amount: int) -> None:
        self._used[limit] += amount
        check(name, limit, self._used[limit])


def too_large(name: str, what: str, fix: str) -> EvalCompareError:
    return EvalCompareError("too-large", f"{quote(name)} is past the limit of {what}.", fix)


def check(name: str, limit: Limit, amount: float) -> None:
    if amount > limit.most:
        raise too_large(name, limit.words, limit.fix)


def check_table(name: str, *, rows: int, fields: int) -> None:
    """A table has a cell for each field in each row, also where the file has no value."""
    check(name, ROWS, rows)
    if rows * fields > 2 * VALUES.most:
        what = f"{2 * VALUES.most:,} cells, with {rows:,} rows of {fields:,} different fields"
        raise too_large(name, what, "Give every row the same fields.")


def too_deep(name: str) -> EvalCompareError:
    fix = "Leave the deeply nested value out of the results."
    return too_large(name, f"{DEPTH} levels of nesting", fix)


def check_depth(name: str, values: Sequence[object]) -> None:
    """The check goes down level by level, so that flat values cost one pass."""
    for _ in range(DEPTH):
        if {dict, list}.isdisjoint(map(type, values)):
            return
        objects = [value for value in values if isinstance(value, dict)]
        lists = [value for value in values if isinstance(value, list)]
        values = [*chain.from_iterable(map(dict.values, objects)), *chain.from_iterable(lists)]
    raise too_deep(name)
