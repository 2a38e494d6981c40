"""A case's input as text, without what all cases share and a pull request may edit."""

from collections.abc import Sequence
from functools import cached_property
from string import ascii_letters, digits

from msgspec.structs import replace

from eval_compare.core.model.columns import differing
from eval_compare.core.model.runs import Run, Table
from eval_compare.core.model.text import as_text


class InputText:
    """Leaves out the variables that are the same for every case, such as a system prompt."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs

    def __call__(self, given: object) -> str:
        if isinstance(given, dict) and len(given) > 1 and not given.keys() <= self._varying:
            kept = {name: value for name, value in given.items() if name in self._varying}
            return as_text(kept or given)
        return as_text(given)

    @cached_property
    def _varying(self) -> set[str]:
        varying: set[str] = set()
        for run in self._runs:
            inputs = (given for table in run.tables for given in table.inputs or ())
            objects = [given for given in inputs if isinstance(given, dict)]
            for name in set().union(*objects) - varying:
                if any(given.get(name) != objects[0].get(name) for given in objects):
                    varying.add(name)
        return varying


def in_the_candidates_prompt(base_runs: Sequence[Run], candidate: Run) -> list[Run]:
    """Returns the runs with the candidate's wording around each input, where ids are positions.

    There the input is the identity, so an edit of that wording would make every case a new one.
    """
    wanted = {table.task: texts for table in candidate.tables if (texts := _texts(table))}
    rewrapped = []
    for run in base_runs:
        tables = tuple(_rewrapped(table, wanted.get(table.task)) for table in run.tables)
        rewrapped.append(replace(run, tables=tables))
    return rewrapped


def _rewrapped(table: Table, wanted: list[str] | None) -> Table:
    texts = _texts(table)
    if not texts or not wanted or not set(texts).isdisjoint(wanted):
        return table
    head, tail = _wrapping(texts)
    new_head, new_tail = _wrapping(wanted)
    inputs = [new_head + text.removeprefix(head).removesuffix(tail) + new_tail for text in texts]
    if set(inputs).isdisjoint(wanted):
        return table
    return replace(table, inputs=inputs)


def _texts(table: Table) -> list[str]:
    if table.id_kind != "positions" or not table.inputs:
        return []
    texts = [given for given in table.inputs if isinstance(given, str)]
    return texts if len(texts) == len(table.inputs) else []


def _wrapping(texts: list[str]) -> tuple[str, str]:
    head = shared_start(texts)
    reversed_rests = [text[len(head) :][::-1] for text in texts]
    return head, shared_start(reversed_rests)[::-1]


def shared_start(texts: list[str]) -> str:
    """Returns what all the texts begin with, in whole words where the script has any."""
    first, last = min(texts), max(texts)
    length = next(differing(first, last), len(first))
    return first[:length].rstrip(ascii_letters + digits)
