"""The cases of a comparison, grouped for reading."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from eval_compare.core.model.result import Case
from eval_compare.errors import plural
from eval_compare.reports.build.cases import shown_case
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.report import Entry, Group

_Item = TypeVar("_Item")
_Shown = TypeVar("_Shown")
_Weight = Literal["weighty", "minor", "jitter"]


class _Lazy(Sequence[_Shown]):
    """A list that makes an item when asked. Most reports show only the start of a long list."""

    def __init__(self, items: list[_Item], show: Callable[[_Item], _Shown]) -> None:
        self._items = items
        self._show = show

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return _Lazy(self._items[place], self._show)
        return self._show(self._items[place])


def entries(scope: Scope) -> Sequence[Entry]:
    by_key: dict[str, list[Case]] = {}
    for case in scope.findings:
        by_key.setdefault(case.key, []).append(case)
    return _Lazy(list(by_key.values()), lambda cases: [shown_case(case, scope) for case in cases])


def groups(scope: Scope) -> list[Group]:
    comparison, cases = scope.comparison, scope.comparison.cases
    serious_failing = [case for case in cases.still_failing if case.level.serious]
    lists: list[tuple[str, _Weight, list[Case]]] = [
        ("within noise, or cleared by a recheck", "weighty", comparison.excused),
        ("accepted", "weighty", cases.accepted),
        ("serious and still failing", "weighty", serious_failing),
        ("removed", "weighty", cases.removed),
        ("not scored", "weighty", cases.unscored),
        ("renamed", "weighty", cases.renamed),
        ("with an edit that many share", "minor", comparison.findings),
        ("passing now, after failing every base run", "minor", comparison.trade.now_pass),
        ("added", "minor", cases.added),
        ("still failing", "minor", cases.still_failing),
        ("worse than in the baseline run", "jitter", cases.regressed),
        ("better than in the baseline run", "jitter", cases.improved),
    ]
    placed = set(map(id, scope.findings))
    found = []
    for name, weight, members in lists:
        rest = [case for case in members if id(case) not in placed]
        placed.update(map(id, rest))
        if rest:
            is_part = len(rest) < len(members) and members is not comparison.findings
            noun = f"other {scope.unit}" if is_part else scope.unit
            shown = _Lazy(rest, partial(shown_case, scope=scope))
            found.append(Group(name, f"{plural(len(rest), noun)} {name}", shown, weight))
    return found
