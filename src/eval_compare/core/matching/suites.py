"""What one run needs to tell its files apart, the other runs take over.

A reader sees one run. It names a suite for its subfolder, or a variant for its arguments, only
where the run has several. A run with just one of them must use that name too, or nothing pairs.
"""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from eval_compare.core.model.runs import Run, Table


def with_the_same_suites(runs: Sequence[Run]) -> list[Run]:
    suites: set[str] = set()
    varied_tasks: set[str] = set()
    for run in runs:
        suites |= _suites_of(run)
        varied_tasks.update(table.task for table in run.tables if table.variant_order)

    aligned = []
    for run in runs:
        elsewhere = suites - _suites_of(run)
        tables = []
        for table in run.tables:
            if table.variants and not table.variant_order and table.task in varied_tasks:
                table = replace(table, variant_order=(table.variants[0],))
            tables.append(_in_its_suite(table, elsewhere))
        aligned.append(replace(run, tables=tuple(tables)))
    return aligned


def _suites_of(run: Run) -> set[str]:
    return {table.file_suite for table in run.tables if table.file_suite}


def _in_its_suite(table: Table, suites: Set[str]) -> Table:
    for name in table.file_names:
        if name == table.file_suite:
            break
        if name in suites:
            return table.as_suite(name)
    return table
