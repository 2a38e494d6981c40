"""Each case's labels, and how serious it is. Wherever two sources disagree, the higher holds."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.matching.names import Globs
from eval_compare.core.matching.rows import Rows
from eval_compare.core.model.arrays import ABSENT, Bools, where
from eval_compare.core.model.result import Level
from eval_compare.core.model.runs import NO_LABELS, Labels
from eval_compare.settings import Policy, Severity

_UNRATED = Level(None, -1, serious=False)


class Ratings(NamedTuple):
    """By case."""

    levels: list[Level]
    is_serious: Bools
    became_serious: Bools
    """It is serious only by the candidate's results."""


def labels_by_case(rows: Rows, scale: Severity) -> list[Labels]:
    """Returns for each case the highest severity, and all the tags and flags, of its trials."""
    found = [NO_LABELS] * len(rows.trials)
    by_row = rows.column("labels")
    for case, labels in zip(rows.cases.tolist(), by_row, strict=True):
        if labels is not None and case != ABSENT:
            found[case] = labels
    for case in where(rows.trials > 1):
        found[case] = _merged({by_row[row] or NO_LABELS for row in rows.rows_of(case)}, scale)
    return found


def _merged(found: set[Labels], scale: Severity) -> Labels:
    if len(found) == 1:
        return found.pop()

    def height(level: str) -> tuple[bool, int, str]:
        rank = scale.rank(level)
        return rank is None, rank or 0, level

    levels = [labels.severity for labels in found if labels.severity]
    return Labels(
        severity=max(levels, key=height, default=None),
        tags=tuple(sorted({tag for labels in found for tag in labels.tags})),
        flags=tuple(sorted({flag for labels in found for flag in labels.flags})),
    )


def rate(
    cases: Cases,
    labels: Sequence[Labels],
    baseline_labels: Sequence[Labels],
    policy: Policy,
    base_policy: Policy | None,
) -> Ratings:
    """Rates by this tree's settings and the base commit's, so a pull request lowers nothing."""
    scales = [policy.severity, (base_policy or policy).severity]
    globs = Globs(dict.fromkeys(item for scale in scales for item in scale.cases.items()))
    by_globs: list[tuple[str, ...]] = [()] * len(cases)
    if globs:
        by_globs = [tuple(globs.matching(cases.spellings(key))) for key in cases.keys]

    @cache
    def highest(set_by_globs: tuple[str, ...], *names: str | None) -> Level:
        levels = [_level(name, scales) for name in (*names, *set_by_globs) if name]
        return max(levels, key=lambda level: (level.serious, level.rank), default=_UNRATED)

    now, before = ([each.severity for each in side] for side in (labels, baseline_labels))
    levels = list(map(highest, by_globs, now, before))
    were_serious = [level.serious for level in map(highest, by_globs, before)]
    is_serious = np.array([level.serious for level in levels], bool)
    return Ratings(levels, is_serious, is_serious & ~np.array(were_serious, bool))


def _level(name: str, scales: Sequence[Severity]) -> Level:
    scale = scales[0]
    rank = scale.rank(name)
    serious = any(_is_serious(each, name) for each in scales)
    if rank is None:
        return Level(name, scale.rank(scale.serious) or 0, serious)
    return Level(scale.scale[rank], rank, serious)


def _is_serious(scale: Severity, name: str) -> bool:
    rank = scale.rank(name)
    return rank is None or rank >= (scale.rank(scale.serious) or 0)
