"""Telling real changes on the base branch from noise.

A record is one case's values on the base branch, newest first, signed so that higher is better.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb

from eval_compare.core.runs import TOLERANCE
from eval_compare.core.tail import upper_tail

Record = tuple[float | None, ...]
Spell = tuple[int, int]
"""The first and last run of an unbroken stretch in which a case was at its lower level."""

_COINCIDENCE = 0.001
_LASTING = 2


def _low_runs(record: Record) -> list[int]:
    known = [value for value in record if value is not None]
    if not known or max(known) - min(known) <= TOLERANCE:
        return []
    middle = (max(known) + min(known)) / 2
    return [run for run, value in enumerate(record) if value is not None and value < middle]


def _spell(record: Record, low: list[int]) -> Spell | None:
    if not low:
        return None
    between = record[low[0] : low[-1] + 1]
    return (low[0], low[-1]) if len(between) - between.count(None) == len(low) else None


def shared_spells(records: Mapping[Record, int]) -> set[Spell]:
    """Stretches in which too many cases were low together for it to be chance: the branch really changed."""
    by_length: dict[int, Counter[tuple[int, int]]] = {}
    spells: Counter[tuple[Spell, int]] = Counter()
    for record, cases in records.items():
        if low := _low_runs(record):
            known = len(record) - record.count(None)
            by_length.setdefault(len(low), Counter())[1, comb(known, len(low))] += cases
            if spell := _spell(record, low):
                spells[spell, len(low)] += cases
    runs = len(next(iter(records), ()))
    chance = _COINCIDENCE / max(1, comb(runs + 1, 2))
    return {
        spell
        for (spell, length), cases in spells.items()
        if cases > 2
        and upper_tail(
            {((weight, 1 / ways),): n for (weight, ways), n in by_length[length].items()}, cases
        )
        < chance
    }


def at_present_level(record: Record, spells: set[Spell]) -> Record:
    """The record without the runs in which a shared change had the case at another level than the baseline's."""
    spell = _spell(record, _low_runs(record)) if spells else None
    if spell is None or spell not in spells:
        return record
    first, last = spell
    return record[: last + 1] if first == 0 else record[:first] + record[last + 1 :]


def since_last_step(record: Record, spells: set[Spell]) -> list[float]:
    """The newest values, back to the point where this case last changed for good."""
    record = tuple(value for value in at_present_level(record, spells) if value is not None)
    if spell := _spell(record, _low_runs(record)):
        first, last = spell
        if first == 0:
            record = record[: last + 1]
        elif last == len(record) - 1 or last - first + 1 >= _LASTING:
            record = record[:first]
    return [value for value in record if value is not None]


def is_flaky(recent: Sequence[float], candidate: float) -> bool:
    """The case moves back and forth on the base branch, by about as much as it now fell."""
    low, high = min(recent), max(recent)
    return len(recent) > 2 and high - low > TOLERANCE and candidate > low - (high - low) / 2


def floor(record: Record, recent: Sequence[float]) -> float:
    """The lowest value that the base branch makes ordinary. A lasting fix raises it."""
    known = [value for value in record if value is not None]
    return min(recent if len(known) - len(recent) >= _LASTING else known)
