"""Holding many runs at once: without their text, and with equal columns stored once."""

from collections.abc import Sequence

import msgspec

from eval_compare.core.model.runs import Run, Table, no_evidence


def without_text(run: Run, like: Sequence[Run], *, whole: bool = False) -> Run:
    """Only the keys and numbers of a run, sharing what it can with the runs already in memory.

    `whole` keeps labels and usage, for a run that will be more than history.
    """
    tables = []
    for table in sharing_columns(run, like).tables:
        table = msgspec.structs.replace(
            table,
            other_ids=dict,
            expected=None,
            graders=None,
            tool_ids=None,
            labels=table.labels if whole else None,
            usage=table.usage if whole else {},
            evidence=no_evidence,
        )
        tables.append(table)
    return Run(run.name, tuple(tables))


_OFTEN_THE_SAME = ("ids", "models", "variants", "inputs", "tiebreaks")


def sharing_columns(run: Run, like: Sequence[Run]) -> Run:
    """The run, with each column that equals another run's replaced by that one.

    That saves memory, and makes every later comparison of the two columns quick.
    """
    tables = []
    for place, table in enumerate(run.tables):
        twins = [other.tables[place] for other in like if place < len(other.tables)]
        shared = {name: _shared(table, twins, name) for name in _OFTEN_THE_SAME}
        tables.append(msgspec.structs.replace(table, **shared))
    return msgspec.structs.replace(run, tables=tuple(tables))


def _shared(table: Table, twins: Sequence[Table], name: str) -> object:
    column = getattr(table, name)
    for twin in twins:
        if getattr(twin, name) == column:
            return getattr(twin, name)
    return column
