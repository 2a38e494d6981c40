"""Models, suites and tags. Each is tested alone as well, so that the whole cannot hide its fall."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Ints, distinct, positions_by_value
from eval_compare.core.model.reasons import Group, GroupKind, Names
from eval_compare.core.statistics.tail import smallest_of

T = TypeVar("T")

Groups = dict[Group, Ints]
"""Each group's cases, in ascending order."""

_GROUPS_SHARE = 1 / 3
"""Of a test's allowance. The rest is for the whole."""


def groups_of(suite: Suite) -> Groups:
    """Returns the groups that are neither the whole nor a copy of another."""
    cases = np.flatnonzero(suite.candidate.has)
    groups = {}
    seen = {cases.tobytes()}
    for kind, names in _names(suite, cases).items():
        for name, places in _places_by_name(names).items():
            its_cases = cases[places]
            if its_cases.tobytes() not in seen:
                seen.add(its_cases.tobytes())
                groups[Group(kind, name)] = its_cases
    return groups


def _places_by_name(names: Sequence[Names]) -> dict[str, Ints]:
    parts: dict[str, list[Ints]] = {}
    for some_names, places in positions_by_value(names).items():
        for name in some_names:
            parts.setdefault(name, []).append(places)
    return {name: distinct(np.concatenate(parts[name])) for name in sorted(parts)}


def _names(suite: Suite, cases: Ints) -> dict[GroupKind, list[Names]]:
    """Returns each case's groups of each kind.

    A tag counts if either side has it, so that a pull request cannot dissolve a group.
    """
    suites: list[str] = []
    for table in suite.candidate.run.tables:
        fallback = table.task or ", ".join(table.suites) or table.file
        suites += [name or fallback for name in table.row_suites or [None] * len(table.ids)]
    now, before, numbers = suite.labels, suite.baseline_labels, cases.tolist()
    return {
        "model": [(suite.cases.models[case],) for case in numbers],
        "suite": [(suites[row],) for row in suite.candidate.first_rows(cases)],
        "tag": [now[case].tags + before[case].tags for case in numbers],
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
