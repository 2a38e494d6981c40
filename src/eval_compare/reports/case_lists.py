"""The cases of a comparison, listed by status and grouped for reading."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from eval_compare.core.model.result import Case, Status
from eval_compare.reports.case_view import CaseView
from eval_compare.reports.messages import Scope

Entry = list[CaseView]
"""One case, under each model where it stands out. The weightiest is first."""

_Item = TypeVar("_Item")
_View = TypeVar("_View")


class _Views(Sequence[_View]):
    """Made when asked for. Most reports count a long list, and show only its start."""

    def __init__(self, items: list[_Item], view: Callable[[_Item], _View]) -> None:
        self._items = items
        self._view = view

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return list(map(self._view, self._items[place]))
        return self._view(self._items[place])


class Group(Struct, frozen=True):
    """Cases that are no findings and have the same thing to say."""

    name: str
    """Our own words, which follow a count: 3 cases "added"."""
    cases: Sequence[CaseView]
    is_weighty: bool
    """A short report lists these, and only counts the others."""


class CaseLists:
    def __init__(self, scope: Scope, redact_name: Callable[[str], str]) -> None:
        self._scope = scope
        self._comparison = scope.comparison
        self._cases = scope.comparison.cases
        self._redact_name = redact_name

    def view(self, case: Case) -> CaseView:
        return CaseView(case, self._scope, self._redact_name)

    def views(self, cases: Iterable[Case]) -> list[CaseView]:
        return list(map(self.view, cases))

    @cached_property
    def entries(self) -> Sequence[Entry]:
        by_key: dict[str, list[Case]] = {}
        for case in self._scope.findings:
            by_key.setdefault(case.key, []).append(case)
        return _Views(list(by_key.values()), self.views)

    @cached_property
    def weighty_groups(self) -> list[Group]:
        return self._grouped(self._weighty_lists)

    @cached_property
    def groups(self) -> list[Group]:
        others = {
            "with an edit that many share": self._comparison.findings,
            "worse than in the baseline run": self._cases.regressed,
            "better than in the baseline run": self._cases.improved,
            "added": self._cases.added,
            "still failing": self._cases.still_failing,
        }
        return self._grouped(self._weighty_lists | others)

    @cached_property
    def _weighty_lists(self) -> dict[str, list[Case]]:
        cases = self._cases
        serious_failing = [case for case in cases.still_failing if case.level.serious]
        return {
            "within noise, or cleared by a recheck": self._comparison.excused,
            "accepted": cases.accepted,
            "serious and still failing": serious_failing,
            "removed": cases.removed,
            "not scored": cases.unscored,
            "renamed": cases.renamed,
        }

    def _grouped(self, lists: dict[str, list[Case]]) -> list[Group]:
        placed: defaultdict[str, set[str]] = defaultdict(set)
        for case in self._scope.findings:
            placed[case.model].add(case.key)
        groups = []
        for name, members in lists.items():
            unplaced = []
            for case in members:
                if case.key not in placed[case.model]:
                    placed[case.model].add(case.key)
                    unplaced.append(case)
            if unplaced:
                is_weighty = name in self._weighty_lists
                groups.append(Group(name, _Views(unplaced, self.view), is_weighty))
        return groups

    @property
    def matched(self) -> int:
        return self._cases.matched

    @property
    def counts(self) -> dict[Status, int]:
        return self._cases.counts

    @property
    def findings(self) -> list[CaseView]:
        return self.views(self._comparison.findings)

    @property
    def excused(self) -> list[CaseView]:
        return self.views(self._comparison.excused)

    @property
    def regressed(self) -> list[CaseView]:
        return self.views(self._cases.regressed)

    @property
    def improved(self) -> list[CaseView]:
        return self.views(self._cases.improved)

    @property
    def fixed(self) -> list[CaseView]:
        return self.views(self._cases.fixed)

    @property
    def still_failing(self) -> list[CaseView]:
        return self.views(self._cases.still_failing)

    @property
    def unscored(self) -> list[CaseView]:
        return self.views(self._cases.unscored)

    @property
    def renamed(self) -> list[CaseView]:
        return self.views(self._cases.renamed)

    @property
    def removed(self) -> list[CaseView]:
        return self.views(self._cases.removed)

    @property
    def added(self) -> list[CaseView]:
        return self.views(self._cases.added)
