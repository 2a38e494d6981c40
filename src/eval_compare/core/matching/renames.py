"""Pairing the cases that their keys leave over: by spacing, then by input, then by number."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from eval_compare.core.matching.ids import Keys
from eval_compare.core.matching.inputs import InputText
from eval_compare.core.model.columns import joined
from eval_compare.core.model.runs import Run, Table


class Renames(NamedTuple):
    keys: dict[str, str]
    """A base run's key to the one that it takes."""
    reported: dict[str, str]
    """The candidate's key to the former one, where the name really changed."""


class RunCases:
    """A run's cases by key, whatever their model."""

    def __init__(self, run: Run, keys: Keys, text: InputText) -> None:
        self._tables = run.tables
        self._keys = keys
        self._text = text
        self.all_keys = joined(keys)
        self.inputs = [table.inputs for table in run.tables]

    @cached_property
    def places(self) -> dict[str, tuple[Table, int]]:
        places = {}
        for table, keys in zip(self._tables, self._keys, strict=True):
            for row, key in enumerate(keys):
                places[key] = (table, row)
        return places

    @cached_property
    def raw_inputs(self) -> dict[str, object]:
        inputs: dict[str, object] = {}
        for table, keys in zip(self._tables, self._keys, strict=True):
            inputs.update(zip(keys, table.inputs or (), strict=False))
        return inputs

    def input_of(self, key: str) -> tuple[str, str] | None:
        table, row = self.places[key]
        text = self._text(table.inputs[row]) if table.inputs else ""
        return (table.task, text) if text else None

    @cached_property
    def _input_counts(self) -> Counter[object]:
        return Counter(map(self.input_of, self.places))

    def unique_input(self, key: str) -> Hashable:
        given = self.input_of(key)
        return given if given and self._input_counts[given] == 1 else None

    def number(self, key: str) -> Hashable:
        """A tool's own numbers say nothing about a case whose input is gone."""
        table, row = self.places[key]
        case = table.ids[row]
        if case is None or table.id_kind == "positions" or not case[-1:].isdigit():
            return None
        return (table.task, case)


def pair_leftovers(base: RunCases, candidate: RunCases) -> Renames:
    if base.all_keys == candidate.all_keys and base.inputs == candidate.inputs:
        return Renames({}, {})
    old_keys, new_keys = set(base.all_keys), set(candidate.all_keys)
    doubtful = _numbered_with_another_input(base, candidate)
    old, new = old_keys - new_keys | doubtful, new_keys - old_keys | doubtful
    if not old or not new:
        return Renames({}, {})
    pairs = _pair(old, new, _without_spacing, _without_spacing)
    by_input = _pair(old, new, base.unique_input, candidate.unique_input)
    pairs |= by_input
    pairs |= {key: key for key in old & new}
    old, new = old - new, new - old
    pairs |= _pair(old, new, base.number, candidate.number)
    # Its number now belongs to another case.
    pairs |= {key: f"{key} (removed)" for key in old & new_keys}
    reported = {now: was for was, now in by_input.items() if now != was}
    return Renames({was: now for was, now in pairs.items() if now != was}, reported)


def _numbered_with_another_input(base: RunCases, candidate: RunCases) -> set[str]:
    doubtful = set()
    for key, given in candidate.raw_inputs.items():
        if key not in base.raw_inputs or base.raw_inputs[key] == given:
            continue
        if candidate.number(key) and base.input_of(key) != candidate.input_of(key):
            doubtful.add(key)
    return doubtful


def _without_spacing(key: str) -> Hashable:
    return "".join(key.split())


def _pair(
    old: set[str],
    new: set[str],
    old_mark: Callable[[str], Hashable],
    new_mark: Callable[[str], Hashable],
) -> dict[str, str]:
    """Pairs the differing keys that alone bear the same mark, and takes them out of both sets."""
    old_keys, new_keys = _by_mark(old, old_mark), _by_mark(new, new_mark)
    pairs = {}
    for mark in old_keys.keys() & new_keys.keys():
        if old_keys[mark] != new_keys[mark]:
            pairs[old_keys[mark]] = new_keys[mark]
    old.difference_update(pairs)
    new.difference_update(pairs.values())
    return pairs


def _by_mark(keys: Iterable[str], mark_of: Callable[[str], Hashable]) -> dict[Hashable, str]:
    marks = {key: mark_of(key) for key in keys}
    counts = Counter(marks.values())
    return {mark: key for key, mark in marks.items() if mark and counts[mark] == 1}


def with_renames(keys: Keys, renames: dict[str, str]) -> Keys:
    if not renames:
        return keys
    return [list(map(renames.get, table_keys, table_keys)) for table_keys in keys]
