"""A key for every row. It is decided for all runs together, so that they agree."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import NamedTuple, cast
from unicodedata import normalize

from eval_compare.core.matching.inputs import InputText
from eval_compare.core.matching.names import FROM_INPUT, digest
from eval_compare.core.model.columns import differing
from eval_compare.core.model.runs import Run, Table
from eval_compare.core.model.text import as_text

Keys = list[list[str]]
"""One run's keys: a list per table."""

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$", re.IGNORECASE)


class _Named(NamedTuple):
    """A column of names, beside what each row's name stands for."""

    task: str
    names: Sequence[str | None]
    things: Sequence[object] | None


def tasks_of(runs: Iterable[Run]) -> set[str]:
    return {table.task for run in runs for table in run.tables if table.task}


def case_keys(candidate: Run, base_runs: Sequence[Run], text: InputText) -> list[Keys]:
    """Returns the candidate's keys, then each base run's."""
    runs = [candidate, *base_runs]
    tasks = tasks_of([candidate, *base_runs[:1]])
    by_input = _renumbered_tasks(runs, text) | _tasks_with_minted_ids(candidate, base_runs)
    shared_labels = _shared_names([_labels(run) for run in runs])

    def keys_of(table: Table) -> list[str]:
        labels = shared_labels.get(table.task, set()) if table.id_kind == "labels" else set()
        keys = _table_keys(table, text, labels, by_input=table.task in by_input)
        if not all(map(str.isascii, keys)):
            keys = [normalize("NFC", key) for key in keys]
        if table.task and {table.task} != tasks:
            keys = [f"{table.task}/{key}" for key in keys]
        return keys

    ours = list(map(keys_of, candidate.tables))

    def base_keys_of(place: int, table: Table) -> list[str]:
        if place < len(ours) and _identity(table) == _identity(candidate.tables[place]):
            return ours[place].copy()
        return keys_of(table)

    keys = [ours]
    for run in base_runs:
        keys.append(list(starmap(base_keys_of, enumerate(run.tables))))
    _break_ties(runs, keys)
    return keys


def _identity(table: Table) -> tuple[object, ...]:
    """Returns all that a table's keys are made from."""
    return table.task, table.id_kind, table.ids, table.inputs


def _table_keys(
    table: Table, text: InputText, shared_labels: set[str | None], *, by_input: bool
) -> list[str]:
    by_input = by_input and (_is_positional(table) or _looks_minted(table))
    if not by_input and not shared_labels and None not in table.ids:
        return cast("list[str]", list(table.ids))
    keys = []
    for case, given in zip(table.ids, table.inputs or [None] * len(table.ids), strict=True):
        if case is None or (by_input and given is not None):
            keys.append(FROM_INPUT + text(given))
        elif case in shared_labels:
            keys.append(f"{case}: {FROM_INPUT}{text(given)}")
        else:
            keys.append(case)
    return keys


def _first_id(table: Table) -> str:
    return next(filter(None, table.ids), "")


def _is_positional(table: Table) -> bool:
    """Returns whether a table's ids only number its rows.

    A number with a prefix stays the case's name, and `renames` moves it with its input.
    """
    is_bare_number = table.id_kind == "numbers" and _first_id(table).isdigit()
    return table.id_kind == "positions" or is_bare_number


def _looks_minted(table: Table) -> bool:
    return bool(table.inputs and _UUID.search(_first_id(table)))


def _tasks_with_minted_ids(candidate: Run, base_runs: Sequence[Run]) -> set[str]:
    """Returns the tasks in which every id is a UUID that the baseline does not have."""
    minted = list(filter(_looks_minted, candidate.tables))
    if not minted or not base_runs:
        return set()
    earlier = {case for table in base_runs[0].tables for case in table.ids}
    return {table.task for table in minted if earlier and earlier.isdisjoint(table.ids)}


def _renumbered_tasks(runs: Sequence[Run], text: InputText) -> set[str]:
    """Returns the tasks whose numbers turn out to be positions, because the inputs behind them
    moved.
    """
    numbered = [[table for table in run.tables if _is_positional(table)] for run in runs]
    if all(_same_cases(numbered[0], tables) for tables in numbered[1:]):
        return set()
    positions = {t.task for tables in numbered for t in tables if t.id_kind == "positions"}
    by_task: dict[str, list[dict[str | None, str]]] = {}
    for tables in numbered:
        for task, inputs in _inputs_by_number(tables, text).items():
            by_task.setdefault(task, []).append(inputs)
    return {
        task
        for task, (first, *others) in by_task.items()
        if any(_moved(first, other, are_positions=task in positions) for other in others)
    }


def _same_cases(first: list[Table], second: list[Table]) -> bool:
    def cases(tables: list[Table]) -> list[object]:
        return [(table.task, table.ids, table.inputs) for table in tables]

    return cases(first) == cases(second)


def _inputs_by_number(tables: list[Table], text: InputText) -> dict[str, dict[str | None, str]]:
    by_task: dict[str, dict[str | None, str]] = {}
    for table in tables:
        for number, given in zip(table.ids, table.inputs or (), strict=False):
            if given is not None:
                by_task.setdefault(table.task, {})[number] = text(given)
    return by_task


def _moved(
    first: dict[str | None, str], other: dict[str | None, str], *, are_positions: bool
) -> bool:
    changed = [number for number, given in other.items() if first.get(number, given) != given]
    if not changed:
        return False
    ours, theirs = set(first.values()), set(other.values())
    if are_positions:
        # With no input in common the prompt around them was edited, and only numbers are left.
        return not ours.isdisjoint(theirs)
    return any(other[number] in ours or first[number] in theirs for number in changed)


def _labels(run: Run) -> list[_Named]:
    labelled = (table for table in run.tables if table.id_kind == "labels")
    return [_Named(table.task, table.ids, table.inputs) for table in labelled]


def _shared_names(runs: list[list[_Named]]) -> dict[str, set[str | None]]:
    """Returns for each task the names that stand for more than one thing within one run."""
    shared: dict[str, set[str | None]] = {}
    unique_names: Sequence[str | None] = ()
    for tables in runs:
        tables = [table for table in tables if table.things is not None]
        if len(tables) == 1:
            names = tables[0].names
            if names == unique_names or len(set(names)) == len(names):
                unique_names = names
                continue
        seen: dict[str, dict[str | None, object]] = {}
        for task, names, things in tables:
            first_things = map(seen.setdefault(task, {}).setdefault, names, things or ())
            unlike = differing(first_things, things or ())
            shared.setdefault(task, set()).update(names[row] for row in unlike)
    return shared


class _Tie(NamedTuple):
    keys: list[str]
    row: int
    text: str


def _break_ties(runs: Sequence[Run], keys: list[Keys]) -> None:
    """Adds a digest of the tiebreak to the keys that several cases still share."""
    named = [
        [_Named("", table_keys, table.tiebreaks) for table, table_keys in _tables(run, run_keys)]
        for run, run_keys in zip(runs, keys, strict=True)
    ]
    tied = _shared_names(named).get("")
    if not tied:
        return
    all_ties = [_ties(run, run_keys, tied) for run, run_keys in zip(runs, keys, strict=True)]
    wanted = _texts_by_key(all_ties[0])
    for ties in all_ties:
        reworded = {
            key: _reworded(texts, wanted.get(key, set()))
            for key, texts in _texts_by_key(ties).items()
        }
        for table_keys, row, text in ties:
            key = table_keys[row]
            table_keys[row] = f"{key} ({digest(reworded[key].get(text, text))})"


def _tables(run: Run, keys: Keys) -> Iterable[tuple[Table, list[str]]]:
    return zip(run.tables, keys, strict=True)


def _ties(run: Run, keys: Keys, tied: set[str | None]) -> list[_Tie]:
    ties = []
    for table, table_keys in _tables(run, keys):
        for row, tiebreak in enumerate(table.tiebreaks or ()):
            if table_keys[row] in tied:
                ties.append(_Tie(table_keys, row, as_text(tiebreak)))
    return ties


def _texts_by_key(ties: list[_Tie]) -> dict[str, set[str]]:
    texts: dict[str, set[str]] = {}
    for tie in ties:
        texts.setdefault(tie.keys[tie.row], set()).add(tie.text)
    return texts


def _reworded(texts: set[str], wanted: set[str]) -> dict[str, str]:
    """As many went as came, so they are the same cases after an edit, as of a shared rubric."""
    gone, come = sorted(texts - wanted), sorted(wanted - texts)
    return dict(zip(gone, come, strict=True)) if len(gone) == len(come) else {}
