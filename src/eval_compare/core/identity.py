"""Which rows are the same case. It is decided for all runs together, so that they agree."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from fnmatch import translate
from functools import cache, lru_cache
from typing import cast
from unicodedata import normalize

from msgspec import Struct

from eval_compare.core.runs import Run, Table, as_text, differing

_LONGEST_NAME = 100
_UNNAMED = "\x1f"
"""Stands in a key before the part that was taken from the input."""

Keys = list[list[str]]
"""One run's keys: a list per table."""


class Naming(Struct, frozen=True):
    """Turns a key into the name that reports show, and matches globs against both."""

    show_text: bool
    tasks: tuple[str, ...]

    def name(self, key: str) -> str:
        label, unnamed, text = key.partition(_UNNAMED)
        if not unnamed:
            return key
        if not self.show_text:
            return f"{label}input-{_digest(text)}"
        if len(text) <= _LONGEST_NAME and text.isprintable():
            return label + text
        # Cutting between words cannot leave half a secret, which redaction would not recognise.
        words = text[: _LONGEST_NAME + 1].split()
        kept = words if len(text) <= _LONGEST_NAME else [*_whole(words), "…"]
        return f"{label}{' '.join(kept)} ({_digest(text)})"

    def matches(self, glob: str, key: str) -> bool:
        whole = key.replace(_UNNAMED, "")
        bare = [whole.removeprefix(f"{task}/") for task in self.tasks]
        return any(glob_matches(glob, name) for name in (whole, self.name(key), *bare))


def _whole(words: list[str]) -> list[str]:
    """Drop the word that was cut. In scripts without spaces, drop only a trailing run of ASCII."""
    return (
        [*words[:-1], re.sub(r"[!-~]+$", "", words[-1])]
        if words and not words[-1].isascii()
        else words[:-1]
    )


def glob_matches(glob: str, name: str) -> bool:
    """Names such as `test[a]` are common, so a glob also matches the name that it spells."""
    return glob == name or _pattern(glob)(name) is not None


@lru_cache(maxsize=4096)
def _pattern(glob: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(translate(normalize("NFC", glob).replace("[", "[[]"))).match


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def case_keys(runs: Sequence[Run], show_text: bool) -> tuple[list[Keys], Naming]:
    """A key for every row. The first two runs are the candidate and the baseline."""
    tasks = sorted({table.task for run in runs[:2] for table in run.tables if table.task})
    text = _input_text(runs[:2])
    renumbered = _renumbered_tasks(runs, text)
    shared = _ambiguous(
        [[(t.task, t.ids, t.inputs) for t in run.tables if t.id_kind == "labels"] for run in runs]
    )

    def keys_of(table: Table) -> list[str]:
        ids, inputs = table.ids, table.inputs or [None] * len(table.ids)
        if table.id_kind in ("numbers", "positions") and table.task in renumbered:
            ids = [case if given is None else None for case, given in zip(ids, inputs, strict=True)]
        labels = shared.get(table.task, ()) if table.id_kind == "labels" else ()
        keys = (
            cast("list[str]", list(ids))
            if not labels and None not in ids
            else [
                _UNNAMED + text(given)
                if case is None
                else (f"{case}: {_UNNAMED}{text(given)}" if case in labels else case)
                for case, given in zip(ids, inputs, strict=True)
            ]
        )
        if not all(map(str.isascii, keys)):
            keys = [normalize("NFC", key) for key in keys]
        return (
            [f"{table.task}/{key}" for key in keys]
            if table.task and [table.task] != tasks
            else keys
        )

    keys = [[keys_of(table) for table in run.tables] for run in runs]
    _break_ties(runs, keys)
    _adopt_names(runs, keys, text)
    return keys, Naming(show_text, tuple(tasks) if len(tasks) > 1 else ())


def _input_text(runs: Sequence[Run]) -> Callable[[object], str]:
    """Inputs as text, without the variables that are the same for every case, such as a system prompt."""

    @cache
    def varying() -> set[str]:
        fields: set[str] = set()
        for run in runs:
            inputs = [
                given
                for table in run.tables
                for given in table.inputs or ()
                if isinstance(given, dict)
            ]
            for field in set().union(*inputs) - fields:
                if any(given.get(field) != inputs[0].get(field) for given in inputs):
                    fields.add(field)
        return fields

    def text(given: object) -> str:
        if isinstance(given, dict) and len(given) > 1 and not given.keys() <= varying():
            return as_text(
                {field: value for field, value in given.items() if field in varying()} or given
            )
        return as_text(given)

    return text


def _renumbered_tasks(runs: Sequence[Run], text: Callable[[object], str]) -> set[str]:
    """The tasks whose numbers turn out to be positions, because the inputs behind them moved."""
    numbered: dict[str, list[dict[str | None, str]]] = {}
    positional = set()
    for run in runs:
        inputs: dict[str, dict[str | None, str]] = {}
        for table in run.tables:
            if table.id_kind in ("numbers", "positions") and table.inputs:
                rows = zip(table.ids, table.inputs, strict=True)
                inputs.setdefault(table.task, {}).update(
                    (case, text(given)) for case, given in rows if given is not None
                )
                if table.id_kind == "positions":
                    positional.add(table.task)
        for task, by_number in inputs.items():
            numbered.setdefault(task, []).append(by_number)
    return {
        task
        for task, (first, *others) in numbered.items()
        if any(_moved(first, other, task in positional) for other in others)
    }


def _moved(first: dict[str | None, str], other: dict[str | None, str], positional: bool) -> bool:
    changed = [case for case, given in other.items() if first.get(case, given) != given]
    if not changed:
        return False
    ours, theirs = set(first.values()), set(other.values())
    if positional:
        # With no input in common the prompt around them was edited, and the numbers are all there is.
        return not ours.isdisjoint(theirs)
    return any(other[case] in ours or first[case] in theirs for case in changed)


def _ambiguous(
    runs: list[list[tuple[str, Sequence[str | None], Sequence[object] | None]]],
) -> dict[str, set[str | None]]:
    """Per task, the names that stand for more than one thing within one run."""
    found: dict[str, set[str | None]] = {}
    for tables in runs:
        if len(tables) == 1 and (
            tables[0][2] is None or len(set(tables[0][1])) == len(tables[0][1])
        ):
            continue
        seen: dict[str, dict[str | None, object]] = {}
        for task, names, things in tables:
            if things is not None:
                first = seen.setdefault(task, {})
                unlike = differing(map(first.setdefault, names, things), things)
                found.setdefault(task, set()).update(names[row] for row in unlike)
    return found


def _break_ties(runs: Sequence[Run], keys: list[Keys]) -> None:
    tied = _ambiguous(
        [
            [("", own, table.tiebreaks) for table, own in zip(run.tables, run_keys, strict=True)]
            for run, run_keys in zip(runs, keys, strict=True)
        ]
    ).get("")
    if not tied:
        return
    wanted: dict[str, set[str]] = {}
    for run, run_keys in zip(runs, keys, strict=True):
        rows = [
            (own, row, as_text(table.tiebreaks[row]))
            for table, own in zip(run.tables, run_keys, strict=True)
            if table.tiebreaks
            for row, key in enumerate(own)
            if key in tied
        ]
        found: dict[str, set[str]] = {}
        for own, row, text in rows:
            found.setdefault(own[row], set()).add(text)
        wanted = found if run is runs[0] else wanted
        reworded = {key: _reworded(texts, wanted.get(key, set())) for key, texts in found.items()}
        for own, row, text in rows:
            own[row] += f" ({_digest(reworded[own[row]].get(text, text))})"


def _reworded(texts: set[str], wanted: set[str]) -> dict[str, str]:
    """As many went as came, so they are the same cases after an edit, such as of a rubric that they share."""
    gone, come = sorted(texts - wanted), sorted(wanted - texts)
    return dict(zip(gone, come, strict=True)) if len(gone) == len(come) else {}


def _adopt_names(runs: Sequence[Run], keys: list[Keys], text: Callable[[object], str]) -> None:
    """Keep a case paired when a pull request gives it a name, or takes its name away."""
    if not any(None in table.ids for run in runs[:2] for table in run.tables):
        return
    lonely = set[str]().union(*keys[0]) ^ set[str]().union(*keys[1])
    names: dict[str, set[str]] = {}
    for table, own in _tables(runs[:2], keys[:2]):
        for key, case, given in zip(own, table.ids, table.inputs or (), strict=False):
            if key in lonely and case is not None and key.endswith(case):
                names.setdefault(
                    key.removesuffix(case) + _UNNAMED + normalize("NFC", text(given)), set()
                ).add(key)
    sides = [set[str]().union(*side) for side in keys[:2]] if names else []
    adopted = {
        unnamed: name
        for unnamed, (name, *others) in names.items()
        if not others and unnamed in lonely and (unnamed in sides[0]) != (name in sides[0])
    }
    for _, own in _tables(runs, keys) if adopted else ():
        own[:] = [adopted.get(key, key) for key in own]


def _tables(runs: Sequence[Run], keys: list[Keys]) -> Iterator[tuple[Table, list[str]]]:
    for run, run_keys in zip(runs, keys, strict=True):
        yield from zip(run.tables, run_keys, strict=True)
