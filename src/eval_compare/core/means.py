"""Rates, means and breakdowns, over the pairs that are scored on both sides."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter, mul, sub
from typing import cast

from eval_compare.core.align import Aligned
from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.metrics import in_reading_order
from eval_compare.core.result import Cases, ModelSummary, Shift, TagSummary, Tally
from eval_compare.core.runs import PASSED, TOLERANCE, USAGE, Column, Names, mean, pick, scored

_STUDENT_975 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def shift(
    baseline: Column, candidate: Column, lower_is_better: bool = False, bound: float = math.inf
) -> Shift | None:
    """The two columns are None at the same positions."""
    was, now = _present(baseline), _present(candidate)
    if not was:
        return None
    differences = list(filter(None, map(sub, now, was)))
    delta = math.fsum(differences) / len(was)
    delta = delta if abs(delta) > TOLERANCE else 0.0
    interval = None
    if len(was) > 1:
        squares = max(0.0, math.fsum(map(mul, differences, differences)) - len(was) * delta * delta)
        margin = _student(len(was) - 1) * math.sqrt(squares / (len(was) - 1) / len(was))
        interval = (_tidy(max(-bound, delta - margin)), _tidy(min(bound, delta + margin)))
    return Shift(
        _tidy(mean(was)), _tidy(mean(now)), _tidy(delta), len(was), interval, lower_is_better
    )


def _present(column: Column) -> Sequence[float]:
    return (
        [value for value in column if value is not None]
        if None in column
        else cast("Sequence[float]", column)
    )


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def _student(freedom: int) -> float:
    """Student's 97.5% point, by Fisher's expansion where that is good to three digits."""
    return (
        _STUDENT_975.get(freedom)
        or 1.959964 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.9 / freedom**3
    )


def summarise(lineup: Lineup, aligned: Aligned) -> ModelSummary:
    shifts = {
        metric: found
        for metric, column in aligned.baseline.items()
        if (
            found := shift(
                column,
                aligned.candidate[metric],
                metric in lineup.directions.lower_is_better,
                1.0 if metric == PASSED else math.inf,
            )
        )
    }
    return ModelSummary(aligned.model, shifts.pop(PASSED, None), shifts, _usage(lineup, aligned))


def _usage(lineup: Lineup, aligned: Aligned) -> dict[str, Shift]:
    candidate, baseline = lineup.runs[:2]
    shifts = {}
    for name in USAGE:
        if name in baseline.usage and name in candidate.usage:
            was = pick(baseline.usage[name], aligned.baseline_rows)
            now = pick(candidate.usage[name], aligned.candidate_rows)
            gaps = set(aligned.unscored)
            for column in (was, now):
                if None in column:
                    gaps.update(index for index, value in enumerate(column) if value is None)
            for index in gaps:
                was[index] = now[index] = None
            if found := shift(was, now, lower_is_better=True):
                shifts[name] = found
    return shifts


def overall_pass_rate(models: Sequence[Aligned], summaries: Sequence[ModelSummary]) -> Shift | None:
    if len(summaries) == 1:
        return summaries[0].pass_rate
    was = list(chain.from_iterable(aligned.baseline.get(PASSED, ()) for aligned in models))
    now = list(chain.from_iterable(aligned.candidate.get(PASSED, ()) for aligned in models))
    return shift(was, now, bound=1.0)


def means_of(run: Keyed, model: str, leave_out: Iterable[tuple[int, str]] = ()) -> dict[str, float]:
    """A model's means over all of its cases, less some rows of some metrics."""
    rows, left_out = list(run.cases[model].values()), set(leave_out)
    means = {}
    for metric in in_reading_order(run.outcomes):
        kept = [row for row in rows if (row, metric) not in left_out] if left_out else rows
        if values := scored(pick(run.outcomes[metric], kept)):
            means[metric] = _tidy(mean(values))
    return means


def _count(run: Keyed, rows: Iterable[int], field: str) -> Counter[str]:
    if not any(getattr(own, field) for own in run.distinct_labels):
        return Counter()
    groups: Counter[Names] = Counter(map(attrgetter(field), map(run.labels.__getitem__, rows)))
    names: Counter[str] = Counter()
    for group, cases in groups.items():
        names.update(dict.fromkeys(group, cases))
    return names


def flag_deltas(lineup: Lineup, models: Sequence[Aligned]) -> dict[str, Tally]:
    was = _count(lineup.runs[1], chain.from_iterable(own.baseline_rows for own in models), "flags")
    now = _count(lineup.runs[0], chain.from_iterable(own.candidate_rows for own in models), "flags")
    return {flag: Tally(was[flag], now[flag], now[flag] - was[flag]) for flag in sorted(was | now)}


def by_tag(lineup: Lineup, models: Sequence[Aligned], cases: Cases) -> dict[str, TagSummary]:
    run = lineup.runs[0]
    totals = _count(run, chain.from_iterable(own.candidate_rows for own in models), "tags")
    worse, better = (
        _count(run, (pair.candidate_row or 0 for pair in pairs), "tags")
        for pairs in (cases.regressed, cases.improved)
    )
    order = sorted(totals, key=lambda tag: (-worse[tag], -better[tag], tag))
    return {tag: TagSummary(totals[tag], worse[tag], better[tag]) for tag in order}
