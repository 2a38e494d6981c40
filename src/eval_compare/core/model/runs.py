"""Results as readers hand them over: one table per file, stored by column.

Text is fetched through `Table.evidence`, and only for the rows that a report shows.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import Literal

from msgspec import Struct, msgpack
from msgspec.structs import replace

from eval_compare.core.model.columns import errored_rows
from eval_compare.core.model.sparse import numbered
from eval_compare.core.model.text import as_text

PASSED = "passed"
"""The outcome column that holds the pass flag: 1, 0, or between for a partial pass.

Every other outcome column is a score.
"""

ERRORED = math.nan
"""A value that should be there and is not. `None` is a value that does not apply, as in a skip."""

OVERALL = "overall"
"""The name of the one row in a file of totals."""

SERVED_MODEL = "served model"
"""In a table's context, the model that the provider says it ran."""

DEFAULT_MODEL = "default"
TOLERANCE = 1e-9
USAGE = ("cost_usd", "latency_ms", "tokens")

Column = Sequence[float | None]
Names = tuple[str, ...]


class Check(Struct, frozen=True, gc=False):
    """One assertion, scorer or metric of a row, with its own result."""

    name: str
    passed: bool | None = None
    score: float | None = None
    reason: object = None


class ToolCall(Struct, frozen=True, gc=False):
    name: str
    arguments: object = None
    result: object = None


class Turn(Struct, frozen=True, gc=False):
    role: str
    text: object


class Evidence(Struct, frozen=True, gc=False):
    """What a reviewer reads about one row. An output of None was not recorded; "" was empty."""

    input: object = None
    expected: object = None
    """The expected answer, or the assertions."""
    output: object = None
    reason: object = None
    """Why the row got its result, where the format has one reason and no `checks`."""
    error: object = None
    grader: object = None
    checks: tuple[Check, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    turns: tuple[Turn, ...] = ()
    """The conversation, oldest first, where there was more than one question and its answer."""
    others: dict[str, object] = {}
    """The row's other texts, such as what was retrieved, by their fields' names."""


class Labels(Struct, frozen=True, gc=False, cache_hash=True):
    severity: str | None = None
    tags: Names = ()
    flags: Names = ()


NO_LABELS = Labels()

_PER_ROW = (
    "inputs",
    "tiebreaks",
    "expected",
    "graders",
    "tool_ids",
    "models",
    "variants",
    "trials",
    "cached",
    "labels",
    "lines",
    "case_counts",
    "row_suites",
)


class Table(Struct, frozen=True, kw_only=True):
    """One file's rows. Every sequence has one item per row."""

    file: str
    format: str
    fields: str
    """Which of the file's fields were read as what, in words."""

    ids: Sequence[str | None]
    """None where the file has only a position."""
    id_kind: Literal["names", "labels", "numbers", "positions"] = "names"
    """Names are unique, and labels may be shared. Numbers may be positions."""
    inputs: Sequence[object] | None = None
    tiebreaks: Sequence[object] | None = None
    """What tells apart two cases that have the same label and input."""
    other_ids: Callable[[], dict[str, Sequence[str]]] = dict
    """Fields that could have named the cases, by the path that `--field case_id=PATH` takes."""
    log_rows: Callable[[], Sequence[tuple[object, object]]] = list
    """Each row's case and time, in a kind of file to which a script may append each run."""
    expected: Sequence[object] | None = None
    """The expected answer or the assertions. A difference between runs is an edit."""
    graders: Sequence[object] | None = None
    """The judge's model, rubric and threshold. It holds nothing that changes from run to run."""
    tool_ids: Sequence[str] | None = None
    """What the tool's command line calls each row, where that is not its id."""
    task: str = ""
    file_suite: str = ""
    """The part of the file's path that tells its rows from those of other files, if one must."""
    file_names: Names = ()
    """The parts of the path that could do so, longest first."""
    models: Sequence[str]
    variants: Sequence[str] | None = None
    variant_order: Names = ()
    """The run's variants. Where it is empty, a variant is no part of the model's name."""
    trials: Sequence[object] | bool = False
    """Each row's trial, or True where rows of one case are trials without saying which."""

    outcomes: dict[str, Column]
    pass_from: Names = ()
    """The right-or-wrong metrics, or the status, that stand in for a pass flag."""
    lower_is_better: dict[str, bool] = {}
    """Only for the metrics whose direction the format or the name tells."""
    either_way: Names = ()
    """Scores whose direction neither the format nor the name tells, such as "toxicity"."""
    unknown: dict[str, Column] = {}
    """Numbers, flags and verdict words (as 1, 0.5 or 0) whose meaning is not known."""
    possible_scores: Names = ()
    """The unknown fields that are named like scores, such as "best_chunk_score"."""
    cached: Sequence[bool] | None = None
    """Whether the tool replayed a stored answer and did not call the model."""
    labels: Sequence[Labels] | None = None
    usage: dict[str, Column] = {}
    evidence: Callable[[int], Evidence]
    lines: Sequence[int] | None = None

    suites: Names = ()
    row_suites: Sequence[str | None] | None = None
    """Each row's suite, where one file has several."""
    run_id: str | None = None
    aggregate: bool = False
    case_counts: Column | None = None
    """In a file of totals, how many cases each row stands for."""
    may_be_no_results: bool = False
    """Neither an id nor an outcome is known by its name, so beside results it is set aside."""
    aborted: str | None = None
    missing_rows: int = 0
    warnings: Names = ()
    context: dict[str, str] = {}
    """The texts at the top of the file, such as a judge's name, by their fields' paths."""

    def __post_init__(self) -> None:
        """A short column would shift results onto other cases, or drop them, without a word."""
        for name, column in self._columns():
            if len(column) != len(self.ids):
                raise ValueError(
                    f"The {self.format} reader gave {len(column)} values of {name} "
                    f"for {len(self.ids)} rows."
                )

    def _columns(self) -> Iterator[tuple[str, Sequence[object]]]:
        for name in _PER_ROW:
            column = getattr(self, name)
            if column is not None and not isinstance(column, bool):
                yield name, column
        for group in (self.outcomes, self.unknown, self.usage):
            yield from group.items()

    def place(self, row: int) -> str:
        return f"{self.file}:{self.lines[row]}" if self.lines else f"{self.file}, row {row + 1}"

    @property
    def is_one_total(self) -> bool:
        return self.aggregate and list(self.ids) == [self.file_suite or OVERALL]

    def as_suite(self, name: str) -> "Table":
        """Returns the table under a suite's name, which names a lone total and qualifies ids."""
        if self.is_one_total:
            return replace(self, file_suite=name, ids=[name or OVERALL])
        task = self.task.removeprefix(self.file_suite).removeprefix("/")
        task = "/".join(filter(None, [name, task]))
        return replace(self, file_suite=name, task=task)

    def rough_names(self) -> list[str]:
        """Returns each row's id or input, which tells files apart before rows have their keys."""
        return [
            case or as_text(given)
            for case, given in zip(self.ids, self.inputs or self.ids, strict=True)
        ]

    def cell(self, name: str, row: int) -> object:
        """Returns a row's value in one of the optional columns, such as "inputs"."""
        column = getattr(self, name)
        return column[row] if column else None

    def outcome(self, metric: str, row: int) -> float | None:
        column = self.outcomes.get(metric)
        return None if column is None else column[row]

    def digest(self) -> str:
        """Returns a hash of the results. Two real runs that pass alike differ in their timings."""
        columns = (self.ids, self.models, self.outcomes, self.usage, self.run_id)
        packed = msgpack.encode(columns, enc_hook=numbered, order="deterministic")
        return blake2b(packed, digest_size=5).hexdigest()

    def errored_rows(self) -> set[int]:
        return {row for column in self.outcomes.values() for row in errored_rows(column)}


class Run(Struct, frozen=True):
    """The pooled files of one side, or of one history run."""

    name: str
    tables: tuple[Table, ...]
    skipped: Names = ()
    """Files that looked like data and were not used, each with the reason."""

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.size:,} rows>"

    @property
    def size(self) -> int:
        return sum(len(table.ids) + table.missing_rows for table in self.tables)

    @property
    def errors(self) -> int:
        return sum(len(table.errored_rows()) + table.missing_rows for table in self.tables)

    @property
    def metrics(self) -> set[str]:
        return {metric for table in self.tables for metric in table.outcomes}

    @property
    def suites(self) -> Names:
        return tuple(sorted({suite for table in self.tables for suite in table.suites}))

    @property
    def unknown_fields(self) -> Names:
        return tuple(sorted({name for table in self.tables for name in table.unknown}))

    @property
    def aborted(self) -> Table | None:
        return next((table for table in self.tables if table.aborted), None)

    def without_text(self) -> "Run":
        """Returns the run without what only a report needs, so that many fit in memory."""
        tables = []
        for table in self.tables:
            table = replace(table, expected=None, graders=None, tool_ids=None)
            tables.append(replace(table, other_ids=dict, log_rows=list, evidence=no_evidence))
        return Run(self.name, tuple(tables))


def no_evidence(_: int) -> Evidence:
    return Evidence()
