"""Models, suites and tags. Each is tested alone as well, so that the whole cannot hide its fall."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Ints, where
from eval_compare.core.model.reasons import Group, GroupKind
from eval_compare.core.statistics.tail import smallest_of

T = TypeVar("T")

Groups = dict[Group, Ints]
"""Each group's cases, in ascending order."""

_GROUPS_SHARE = 1 / 3
"""Of a test's allowance. The rest is for the whole."""


def groups_of(suite: Suite) -> Groups:
    """Returns the groups that are neither the whole nor a copy of another."""
    members: dict[Group, list[int]] = {}
    cases = where(suite.candidate.has)
    for kind, names_by_case in _names(suite, cases).items():
        by_name: dict[str, list[int]] = {}
        for case, names in zip(cases, names_by_case, strict=True):
            for name in names:
                by_name.setdefault(name, []).append(case)
        members |= {Group(kind, name): by_name[name] for name in sorted(by_name)}

    groups = {}
    seen = {tuple(cases)}
    for group, its_cases in members.items():
        if tuple(its_cases) not in seen:
            seen.add(tuple(its_cases))
            groups[group] = np.array(its_cases, np.intp)
    return groups


def _names(suite: Suite, cases: list[int]) -> dict[GroupKind, Iterator[Iterable[str]]]:
    """Returns each case's groups of each kind.

    A tag counts if either side has it, so that a pull request cannot dissolve a group.
    """
    suites: list[str] = []
    for table in suite.candidate.run.tables:
        fallback = table.task or ", ".join(table.suites) or table.file
        suites += [name or fallback for name in table.row_suites or [None] * len(table.ids)]
    return {
        "model": ([suite.cases.models[case]] for case in cases),
        "suite": ([suites[row]] for row in suite.candidate.first_rows(cases)),
        "tag": ({*suite.labels[case].tags, *suite.baseline_labels[case].tags} for case in cases),
    }


def breaks_needed(suite: Suite) -> int:
    """Returns the fewest steady cases whose failing could block, were there no noise at all."""
    orders = len(suite.base_runs) + 1
    return math.ceil(math.log(suite.policy.alpha or 1) / -math.log(orders))


def one_chance(of_whole: Mapping[T, float], of_groups: Mapping[T, float]) -> tuple[float, T]:
    """Returns one chance for all these tests, and the test that gives it."""
    parts = [(of_whole, 1 - _GROUPS_SHARE), (of_groups, _GROUPS_SHARE)]
    if not of_groups:
        parts = [(of_whole, 1.0)]
    found = []
    for chances, share in parts:
        chance = smallest_of(list(chances.values())) / share
        found.append((min(1.0, chance), min(chances, key=chances.__getitem__)))
    return min(found, key=lambda pair: pair[0])
