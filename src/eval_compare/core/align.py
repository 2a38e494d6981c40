"""One model's cases side by side, with only the values that can be compared."""

from collections.abc import Sequence

from msgspec import Struct

from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.metrics import in_reading_order
from eval_compare.core.result import Change
from eval_compare.core.runs import PASSED, TOLERANCE, blank, differing, pick

Values = list[float | None]


class Aligned(Struct, frozen=True):
    """Pairs are numbered by their position in `keys`. A value is None on both sides or on neither."""

    model: str
    keys: list[str]
    baseline_rows: Sequence[int]
    candidate_rows: Sequence[int]
    baseline: dict[str, Values]
    candidate: dict[str, Values]
    changes: dict[int, list[Change]]
    unscored: set[int]
    lost: set[int]
    """Pairs where the baseline has a value and the candidate does not."""
    aggregates: set[int]


def shared_metrics(lineup: Lineup) -> list[str]:
    candidate, baseline = lineup.runs[:2]
    return in_reading_order(
        (candidate.outcomes.keys() & baseline.outcomes.keys()) - lineup.directions.disputed
    )


def align(lineup: Lineup, model: str) -> Aligned:
    candidate, baseline = lineup.runs[:2]
    old, new = baseline.cases[model], candidate.cases[model]
    keys = list(new)
    if keys == list(old):
        old_rows, new_rows = _as_range(list(old.values())), _as_range(list(new.values()))
    else:
        keys = list(filter(old.__contains__, keys))
        old_rows, new_rows = list(map(old.__getitem__, keys)), list(map(new.__getitem__, keys))
    metrics = shared_metrics(lineup)
    before = {metric: pick(baseline.outcomes[metric], old_rows) for metric in metrics}
    after = {metric: pick(candidate.outcomes[metric], new_rows) for metric in metrics}

    changes: dict[int, list[Change]] = {}
    gaps: set[int] = set()
    lost: set[int] = set()
    for metric in metrics:
        was, now, sign = before[metric], after[metric], lineup.directions.sign(metric)
        for index in list(differing(was, now)):
            first, second = was[index], now[index]
            if first is None or second is None or first != first or second != second:
                gaps.add(index)
                if first is not None and first == first:
                    lost.add(index)
                was[index] = now[index] = None
            elif abs(second - first) > TOLERANCE:
                changes.setdefault(index, []).append(
                    Change(metric, first, second, sign * (second - first))
                )
            else:
                now[index] = first

    unscored = {index for index in gaps if not _decided(changes.get(index, ()))}
    unscored |= blank(list(after.values()), len(keys))
    for index in unscored:
        changes.pop(index, None)
        for column in (*before.values(), *after.values()):
            column[index] = None
    aggregates = _aggregates(candidate, new_rows) | _aggregates(baseline, old_rows)
    return Aligned(
        model, keys, old_rows, new_rows, before, after, changes, unscored, lost, aggregates
    )


def _as_range(rows: list[int]) -> Sequence[int]:
    """Rows are ascending here. Where none is skipped, columns can be sliced in place of gathered."""
    return range(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _decided(changes: Sequence[Change]) -> bool:
    """A change in passing, or any loss, stands even though another metric is missing."""
    return any(change.metric == PASSED or change.gain < 0 for change in changes)


def _aggregates(run: Keyed, rows: Sequence[int]) -> set[int]:
    if not any(table.aggregate for table in run.run.tables):
        return set()
    return {index for index, row in enumerate(rows) if run.locate(row)[0].aggregate}


def earlier_values(lineup: Lineup, aligned: Aligned) -> dict[str, list[Values]]:
    """Per metric, each history run's values for the aligned pairs."""
    history: dict[str, list[Values]] = {metric: [] for metric in aligned.baseline}
    for run in lineup.runs[2:]:
        rows = list(map(run.cases.get(aligned.model, {}).get, aligned.keys))
        opposite = {
            metric
            for table in run.run.tables
            for metric, lower in table.lower_is_better.items()
            if any(
                own.lower_is_better.get(metric, lower) != lower for own in lineup.runs[0].run.tables
            )
        }
        for metric in history.keys() & run.outcomes.keys() - opposite:
            column = run.outcomes[metric]
            values = [None if row is None else column[row] for row in rows]
            for index in list(differing(values, values)):
                values[index] = None
            history[metric].append(values)
    return history
