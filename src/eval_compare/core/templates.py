"""Inputs that are wrapped in a prompt, which a pull request may edit."""

from collections.abc import Sequence
from string import ascii_letters, digits

from msgspec.structs import replace

from eval_compare.core.runs import Run, Table, differing


def in_the_candidates_prompt(runs: Sequence[Run]) -> list[Run]:
    """Where ids are positions the input is the identity, so the other runs' inputs get the candidate's wrapping."""
    ours = {table.task: texts for table in runs[0].tables if (texts := _texts(table))}

    def rewrapped(table: Table) -> Table:
        texts, wanted = _texts(table), ours.get(table.task)
        if not texts or not wanted or not set(texts).isdisjoint(wanted):
            return table
        (head, tail), (new_head, new_tail) = _wrapping(texts), _wrapping(wanted)
        inputs = [
            new_head + text.removeprefix(head).removesuffix(tail) + new_tail for text in texts
        ]
        return table if set(inputs).isdisjoint(wanted) else replace(table, inputs=inputs)

    return [runs[0], *(replace(run, tables=tuple(map(rewrapped, run.tables))) for run in runs[1:])]


def _texts(table: Table) -> list[str]:
    inputs = table.inputs or () if table.id_kind == "positions" else ()
    texts = [given for given in inputs if isinstance(given, str)]
    return texts if len(texts) == len(inputs) else []


def _wrapping(texts: list[str]) -> tuple[str, str]:
    head = _shared_start(texts)
    return head, _shared_start([text[len(head) :][::-1] for text in texts])[::-1]


def _shared_start(texts: list[str]) -> str:
    """In whole words, where the script has any."""
    first = min(texts)
    return first[: next(differing(first, max(texts)), len(first))].rstrip(ascii_letters + digits)
