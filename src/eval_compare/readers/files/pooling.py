"""One side from its references: side files set aside, and each run counted once."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from eval_compare.core.runs import Run, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits
from eval_compare.readers.files.document import Document, Source
from eval_compare.readers.files.references import Found, may_hold_results
from eval_compare.readers.generic.aggregates import OVERALL
from eval_compare.readers.registry import read_table
from eval_compare.readers.tools import inspect_ai, lm_eval, promptfoo
from eval_compare.settings import Settings

if TYPE_CHECKING:
    from eval_compare.readers.files.archive import Archive


def load_run(name: str, references: Sequence[Found], settings: Settings) -> Run:
    if not references:
        raise EvalCompareError("usage", "A side is empty.", "Name a file, folder, glob or run id.")
    tables: list[Table] = []
    skipped: list[str] = []
    for found in references:
        read, refusals = [], []
        for item in _read_all(found.sources, found.mixed, settings, 0):
            if isinstance(item, Table):
                read.append(item)
            else:
                refusals.append(item)
        if not read:
            if refusals:
                raise refusals[0]
            fix = "Check that the eval step writes there, and see docs/formats.md for what is read."
            raise EvalCompareError(
                "not-found", f"There are no result files in {quote(found.name)}.", fix
            )
        skipped += [refusal.problem for refusal in refusals]
        tables += _without_totals(_distinct(_named_totals(read)), skipped)
    return Run(name, tuple(tables), tuple(skipped))


def _read_all(
    sources: list[Source], mixed: bool, settings: Settings, depth: int
) -> Iterator[Table | EvalCompareError]:
    """Among other files, one that is not results is set aside. One that is broken is always an error."""
    exports: set[str] = set()
    for source in sorted(sources, key=lambda own: ".json" not in own.name):
        try:
            for item in () if source.name in exports else _read_one(source, settings, depth):
                if isinstance(item, Table):
                    exports.update(promptfoo.exports_beside(item))
                yield item
        except EvalCompareError as error:
            bare = "." not in posixpath.basename(source.name)
            if (
                mixed
                and bare
                and error.code == "unreadable"
                and not source.read()[:100].lstrip().startswith(b"{")
            ):
                continue
            if not mixed or error.code != "unrecognised":
                raise
            yield error


def _read_one(source: Source, settings: Settings, depth: int) -> Iterator[Table | EvalCompareError]:
    document = Document(source)
    if document.kind != "zip" or inspect_ai.recognises(document):
        yield read_table(document, settings)
        return
    if depth >= limits.NESTED_ARCHIVES:
        raise limits.too_large(
            source.name, f"{limits.NESTED_ARCHIVES} archives inside one another", "Unpack it first."
        )
    archive = document.archive
    archive.refuse_escapes()
    members = [
        _member(archive, source.name, name)
        for name in sorted(archive.members)
        if may_hold_results(name)
    ]
    yield from _read_all(members, True, settings, depth + 1)


def _member(archive: "Archive", archive_name: str, name: str) -> Source:
    def sibling(other: str) -> Source | None:
        beside = posixpath.join(posixpath.dirname(name), other)
        return _member(archive, archive_name, beside) if beside in archive.members else None

    return Source(f"{archive_name}/{name}", partial(archive.read, name), sibling)


def _distinct(tables: list[Table]) -> list[Table]:
    """Drop second copies of a run."""
    if len(tables) == 1:
        return tables
    kept: list[Table] = []
    alike: dict[object, list[Table]] = {}
    richest_first = sorted(
        tables,
        key=lambda own: (
            own.format.endswith("CSV"),
            not own.suites,
            "latest" in own.file,
            own.file,
        ),
    )
    for table in richest_first:
        twins = alike.setdefault(
            (len(table.ids), table.task, min(filter(None, table.ids), default="")), []
        )
        if not any(_is_copy(table, other) for other in twins):
            twins.append(table)
            kept.append(table)
    return sorted(kept, key=lambda table: table.file)


def _is_copy(table: Table, other: Table) -> bool:
    if table.run_id and other.run_id and table.run_id != other.run_id:
        return False
    metrics = sorted(table.outcomes.keys() & other.outcomes.keys())
    same_run = table.run_id and table.run_id == other.run_id
    return bool(same_run or table.outcomes.keys() == other.outcomes.keys()) and _rows(
        table, metrics
    ) == _rows(other, metrics)


def _rows(table: Table, metrics: list[str]) -> Counter[tuple[str, ...]]:
    """pandas rounds to ten decimals in JSON and not in CSV."""
    values = [
        [str(value and round(value, 7)) for value in table.outcomes[metric]] for metric in metrics
    ]
    return Counter(
        zip(table.rough_names(), table.models, table.variants or table.models, *values, strict=True)
    )


def _named_totals(tables: list[Table]) -> list[Table]:
    """Files of totals side by side are suites, each named for its file."""
    totals = [table for table in tables if table.aggregate and list(table.ids) == [OVERALL]]
    stems = {table.file: posixpath.basename(table.file).partition(".")[0] for table in totals}
    if len(set(stems.values()) - {"latest"}) < 2:
        return tables
    return [
        replace(table, ids=[stems[table.file]]) if table.file in stems else table
        for table in tables
    ]


def _without_totals(tables: list[Table], skipped: list[str]) -> Iterator[Table]:
    """Beside cases, a summary of them adds nothing."""
    detailed = [table for table in tables if not table.aggregate]
    for table in tables:
        if not table.aggregate or not detailed:
            yield table
        elif table.format == lm_eval.AGGREGATES:
            yield from lm_eval.beyond_samples(table, detailed)
        elif list(table.ids) != [OVERALL] and any(
            own.outcomes.keys() == table.outcomes.keys() for own in detailed
        ):
            # A small shard, which by itself looked like averages.
            yield replace(table, aggregate=False)
        else:
            skipped.append(
                f"{quote(table.file)} has only totals, and the files beside it have cases."
            )
