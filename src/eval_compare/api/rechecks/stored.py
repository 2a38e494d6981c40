"""Rechecks that are in files already."""

import os
from collections.abc import Iterable, Sequence

import click
from msgspec.structs import replace

from eval_compare.api.sides import Side, load_side
from eval_compare.core.model.runs import Run
from eval_compare.errors import quote
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert
from eval_compare.settings import Settings


def load_stored(sides: Sequence[Side], compared: Iterable[str], settings: Settings) -> list[Run]:
    """Returns the rechecks, with each file once and none of the files that are `compared`.

    The candidate's file would confirm its own failures, and a base run's would clear them.
    """
    counted = set(map(os.path.realpath, compared))
    rechecks = []
    for side in sides:
        run = load_side(side, settings)
        new_tables = [table for table in run.tables if os.path.realpath(table.file) not in counted]
        counted |= _files_of(run)
        if new_tables:
            rechecks.append(replace(run, tables=tuple(new_tables)))
        else:
            note = f"The recheck {quote(run.name)} is left out: that file is counted already."
            click.echo(inert(note, Redactor(os.environ)), err=True)
    return rechecks


def _files_of(run: Run) -> set[str]:
    return {os.path.realpath(table.file) for table in run.tables}
