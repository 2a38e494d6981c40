"""Rates, means and breakdowns, over the pairs that are scored on both sides."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.pairs import Moves, Paired, Pairs, paired_column
from eval_compare.core.model.columns import mean, pick, scored
from eval_compare.core.model.result import FlagCount, ModelSummary, Shift, TagSummary
from eval_compare.core.model.runs import PASSED, TOLERANCE, USAGE, Names
from eval_compare.core.model.sparse import narrowed
from eval_compare.core.statistics import differences
from eval_compare.core.statistics.differences import BEYOND_NOISE

_FEWEST_MOVES = 5


def shift(
    moves: Moves, *, lower_is_better: bool = False, is_rate: bool = False, run_noise: float = 0.0
) -> Shift:
    """`run_noise` is the spread of this mean between base runs, where that is known."""
    found = moves.difference
    if abs(found.mean) <= TOLERANCE:
        found = found._replace(mean=0.0)
    interval = None
    if found.size > 1:
        margin, bound = differences.margin(found), 1.0 if is_rate else math.inf
        interval = (_tidy(max(-bound, found.mean - margin)), _tidy(min(bound, found.mean + margin)))
    before = moves.baseline
    error = max(found.error, math.sqrt(2) * run_noise, abs(before) / 1000)
    errors = differences.standard_errors(found._replace(error=error))
    return Shift(
        baseline=_tidy(before),
        candidate=_tidy(moves.candidate),
        delta=_tidy(found.mean),
        pairs=found.size,
        interval=interval,
        lower_is_better=lower_is_better,
        beyond_noise=moves.cases_moved >= _FEWEST_MOVES and abs(errors) >= BEYOND_NOISE,
    )


def moved_by(found: Shift, lift: float) -> Shift:
    """With the candidate's mean pooled over several whole runs."""
    if not lift:
        return found
    interval = found.interval and (_tidy(found.interval[0] + lift), _tidy(found.interval[1] + lift))
    return replace(
        found,
        candidate=_tidy(found.candidate + lift),
        delta=_tidy(found.delta + lift),
        interval=interval,
        beyond_noise=found.beyond_noise and abs(lift) < abs(found.delta) / 2,
    )


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def summarise(
    runs: MatchedRuns, pairs: Pairs, model: str, run_noise: Mapping[str, float]
) -> ModelSummary:
    shifts = {}
    for metric, paired in pairs.values[model].items():
        found = shift(
            pairs.moves[model, metric],
            lower_is_better=runs.metrics.sign(metric) < 0,
            is_rate=metric == PASSED,
            run_noise=run_noise.get(metric, 0.0),
        )
        # A total is a mean already, and has no cases to show its noise.
        if paired.rows[0] in pairs.totals:
            found = replace(found, beyond_noise=bool(found.delta))
        shifts[metric] = found
    return ModelSummary(model, shifts.pop(PASSED, None), shifts, _usage(runs, pairs, model))


def _usage(runs: MatchedRuns, pairs: Pairs, model: str) -> dict[str, Shift]:
    before, after = runs.baseline.by_case.usage, runs.candidate.usage
    shifts = {}
    for name in USAGE:
        if name in before and name in after:
            paired = paired_column(runs, pairs.rows[model], before[name], after[name])
            paired = paired.without(pairs.unscored)
            if paired.rows:
                shifts[name] = shift(paired.moves(), lower_is_better=True)
    return shifts


def overall_pass_rate(pairs: Pairs, summaries: Sequence[ModelSummary]) -> Shift | None:
    rates = [summary.pass_rate for summary in summaries if summary.pass_rate]
    if len(rates) < 2:
        return next(iter(rates), None)
    models = [values[PASSED] for values in pairs.values.values() if PASSED in values]
    together = Paired(*(list(chain.from_iterable(part)) for part in zip(*models, strict=True)))
    return shift(together.moves(), is_rate=True)


def means_of(
    run: RunByCase, model: str, left_out: Mapping[str, Collection[int]] | None = None
) -> dict[str, float]:
    """A model's means over all of its cases, less some rows of some metrics."""
    rows = list(run.cases[model].values())
    means = {}
    for metric in in_reading_order(run.outcomes):
        kept = narrowed(rows, run.outcomes[metric])
        if left_out and metric in left_out:
            kept = [row for row in kept if row not in left_out[metric]]
        if values := scored(pick(run.outcomes[metric], kept)):
            means[metric] = _tidy(mean(values))
    return means


def _count_labels(run: RunByCase, rows: Iterable[int], field: str) -> Counter[str]:
    names: Counter[str] = Counter()
    if any(map(attrgetter(field), run.distinct_labels)):
        groups: Counter[Names] = Counter(map(attrgetter(field), map(run.labels.__getitem__, rows)))
        for group, cases in groups.items():
            names.update(dict.fromkeys(group, cases))
    return names


def flag_deltas(runs: MatchedRuns, pairs: Pairs) -> dict[str, FlagCount]:
    baseline_rows = map(runs.baseline.rows.__getitem__, chain(*pairs.rows.values()))
    was = _count_labels(runs.baseline.by_case, baseline_rows, "flags")
    now = _count_labels(runs.candidate, chain(*pairs.rows.values()), "flags")
    return {
        flag: FlagCount(was[flag], now[flag], now[flag] - was[flag]) for flag in sorted(was | now)
    }


def by_tag(
    run: RunByCase, pairs: Pairs, regressed: Iterable[int], improved: Iterable[int]
) -> dict[str, TagSummary]:
    totals = _count_labels(run, chain(*pairs.rows.values()), "tags")
    worse = _count_labels(run, regressed, "tags")
    better = _count_labels(run, improved, "tags")
    order = sorted(totals, key=lambda tag: (-worse[tag], -better[tag], tag))
    return {tag: TagSummary(totals[tag], worse[tag], better[tag]) for tag in order}
