"""Each pair's status, and what it means for a serious case."""

from collections.abc import Iterator, Sequence
from itertools import compress, count, repeat
from operator import itemgetter, ne

from eval_compare.core.accept import Acceptances
from eval_compare.core.align import Aligned
from eval_compare.core.history import floor, is_flaky, since_last_step
from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.noise import Past
from eval_compare.core.result import Cases, Change, Pair, Status, base_record
from eval_compare.core.runs import PASSED, TOLERANCE
from eval_compare.core.severity import Rater
from eval_compare.settings import Accept

_Ranked = tuple[tuple[bool, int, float, float, str, str], Pair]


def classify(
    lineup: Lineup,
    models: Sequence[tuple[Aligned, dict[str, Past]]],
    rater: Rater,
    accepts: Acceptances,
) -> Cases:
    spans = _spans(models)
    lists: dict[str, list[_Ranked]] = {
        name: [] for name in Cases.__struct_fields__ if name != "matched"
    }

    def ranked(pair: Pair) -> _Ranked:
        """Worst first: by severity, then the size of the change, then id."""
        passing = largest = 0.0
        sign = 1 if pair.status == "improved" else -1
        for change in pair.changes:
            if change.metric == PASSED:
                passing = sign * change.gain
            else:
                largest = max(largest, sign * change.gain / spans[change.metric])
        level = pair.level
        return (
            not level.serious,
            -level.rank,
            -round(passing, 9),
            -round(largest, 9),
            pair.case_id,
            pair.model,
        ), pair

    for aligned, pasts in models:
        was, now = aligned.baseline.get(PASSED), aligned.candidate.get(PASSED)
        failing = set(compress(count(), map(ne, was, repeat(1.0)))) if was else set()
        for index in aligned.changes.keys() | aligned.unscored | failing:
            item = ranked(_matched(lineup, aligned, index, pasts, rater, accepts))
            if item[1].status != "unchanged":
                lists[item[1].status].append(item)
            if now and index in failing and now[index] is not None:
                lists["fixed" if now[index] == 1 else "still_failing"].append(item)
    matched = sum(len(aligned.keys) for aligned, _ in models)
    sizes = [sum(map(len, run.cases.values())) for run in lineup.runs[:2]]
    for pair in _unmatched(lineup, rater, accepts) if matched < max(sizes) else ():
        lists[pair.status].append(ranked(pair))
    return Cases(
        matched=matched,
        **{
            name: [pair for _, pair in sorted(items, key=itemgetter(0))]
            for name, items in lists.items()
        },
    )


def _spans(models: Sequence[tuple[Aligned, dict[str, Past]]]) -> dict[str, float]:
    """Each metric's largest change, which makes changes in different units comparable."""
    spans: dict[str, float] = {}
    for aligned, _ in models:
        for changes in aligned.changes.values():
            for change in changes:
                if abs(change.gain) > spans.get(change.metric, 0.0):
                    spans[change.metric] = abs(change.gain)
    return spans


def _matched(
    lineup: Lineup,
    aligned: Aligned,
    index: int,
    pasts: dict[str, Past],
    rater: Rater,
    accepts: Acceptances,
) -> Pair:
    candidate, baseline = lineup.runs[0], lineup.runs[1]
    key, old_row, new_row = (
        aligned.keys[index],
        aligned.baseline_rows[index],
        aligned.candidate_rows[index],
    )
    old_severity, new_severity = (
        baseline.labels[old_row].severity,
        candidate.labels[new_row].severity,
    )
    level = rater.rate(key, old_severity, new_severity)
    changes = tuple(aligned.changes.get(index, ()))
    status = "unscored" if index in aligned.unscored else _status(changes)
    lost = index in aligned.lost
    blocks = flaky = False
    accepted: Accept | None = None
    if status == "regressed":
        losses = [change for change in changes if change.gain < 0]
        if accepts.any:
            entries = [accepts.find(key, aligned.model, change.metric) for change in losses]
            accepted = entries[0] if all(entries) else None
            losses = [change for change, entry in zip(losses, entries, strict=True) if not entry]
        has_pass = PASSED in aligned.candidate and aligned.candidate[PASSED][index] is not None
        blocks, flaky = _weigh(losses, index, pasts, level.serious, has_pass)
    if lost and status in ("regressed", "unscored"):
        whole = accepts.find(key, aligned.model)
        accepted = whole if status == "unscored" else accepted
        unknown = PASSED not in aligned.candidate or aligned.candidate[PASSED][index] is None
        blocks = blocks or (
            unknown and not whole and level.serious and _was_good(baseline, old_row)
        )
    unchecked = False
    if status == "unscored" and not lost:
        unchecked, steady = _against_history(lineup, aligned.model, key, new_row, level.serious)
        accepted = accepts.find(key, aligned.model) if unchecked else None
        blocks = unchecked and steady and level.serious and not accepted
    became_serious = (
        level.serious and old_severity != new_severity and not rater.rate(key, old_severity).serious
    )
    return Pair(
        key,
        lineup.naming.name(key),
        aligned.model,
        status,
        level,
        old_row,
        new_row,
        changes,
        lost,
        blocks,
        flaky and not blocks,
        became_serious,
        accepted,
        unchecked,
    )


def _against_history(
    lineup: Lineup, model: str, key: str, row: int, serious: bool
) -> tuple[bool, bool]:
    """One timeout on the base branch must not switch a case off.

    Whether it is worse than when it was last scored, and whether it is worse than in every such run.
    """
    now = lineup.runs[0].values(row)
    worse = steady = False
    for metric in [PASSED] if PASSED in now else now:
        sign = lineup.directions.sign(metric)
        falls = [
            sign * (was - now[metric]) > TOLERANCE
            for was in base_record(lineup, model, key, metric)
        ]
        worse |= falls[0] if falls else serious and metric == PASSED and now[metric] < 1
        steady |= bool(falls) and all(falls)
    return worse, steady


def _status(changes: Sequence[Change]) -> Status:
    if not changes:
        return "unchanged"
    for change in changes[:1] if changes[0].metric == PASSED else changes:
        if change.gain < 0:
            return "regressed"
    return "improved"


def _weigh(
    losses: list[Change], index: int, pasts: dict[str, Past], serious: bool, has_pass: bool
) -> tuple[bool, bool]:
    """Whether these losses are a serious regression, and whether the base branch shows the like by itself."""
    if losses and losses[0].metric == PASSED:
        losses = losses[:1]
    blocks, flaky = False, bool(losses)
    for change in losses:
        past = pasts[change.metric]
        if len(past.runs) == 1:
            ordinary, below_floor = False, True
        else:
            record = past.record(index)
            recent = since_last_step(record, past.spells)
            value = recent[0] + change.gain
            ordinary, below_floor = (
                is_flaky(recent, value),
                value < floor(record, recent) - TOLERANCE,
            )
        flaky = flaky and ordinary
        blocks = blocks or (
            not ordinary if change.metric == PASSED else below_floor and not has_pass
        )
    return serious and blocks, flaky


def _was_good(baseline: Keyed, row: int) -> bool:
    """It passed, at least at times, or has a score and no pass or fail to say otherwise."""
    values = baseline.values(row)
    return values[PASSED] > 0 if PASSED in values else bool(values)


def _unmatched(lineup: Lineup, rater: Rater, accepts: Acceptances) -> Iterator[Pair]:
    candidate, baseline = lineup.runs[:2]
    for model, rows in candidate.cases.items():
        for key in rows.keys() - baseline.cases.get(model, {}).keys():
            level = rater.rate(key, candidate.labels[rows[key]].severity)
            yield Pair(key, lineup.naming.name(key), model, "added", level, None, rows[key])
    for model, rows in baseline.cases.items():
        for key in rows.keys() - candidate.cases.get(model, {}).keys():
            row = rows[key]
            level, accepted = (
                rater.rate(key, baseline.labels[row].severity),
                accepts.find(key, model),
            )
            yield Pair(
                key,
                lineup.naming.name(key),
                model,
                "removed",
                level,
                row,
                None,
                lost=bool(baseline.values(row)),
                blocks=level.serious and not accepted and _was_good(baseline, row),
                accepted=accepted,
            )
