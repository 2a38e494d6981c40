"""The parts of promptfoo's files that are read.

`Raw` fields are rarely needed, and cheaper to skip than to decode. None is kept as it is, since it
would hold the whole file in memory.
"""

import re
from functools import lru_cache
from typing import Any, Generic, TypeVar

from msgspec import Raw, field, json

from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.columns import NULL, AnyMetadata, Shape
from eval_compare.readers.files.document import Document, first_of
from eval_compare.readers.tools.chat import objects_in

_HOLDS_MESSAGES = re.compile(rb'"(messages|toolCalls)"')


class CheckNotes(Shape, rename="camel", omit_defaults=True):
    grader_error: Any = None
    assertion_set: Raw = NULL
    rendered_assertion_value: Raw = NULL


class CheckResult(Shape, omit_defaults=True):
    passed: bool | None = field(default=None, name="pass")
    score: Raw = NULL
    reason: Raw = NULL
    assertion: Raw = NULL
    metadata: CheckNotes | None = None

    @property
    def is_group(self) -> bool:
        """An `assert-set`, whose members follow it in the list."""
        return self.metadata is not None and self.metadata.assertion_set != NULL

    def asserted(self) -> dict[str, Any]:
        return next(iter(objects_in(decoded(bytes(self.assertion)))), {})


class Grading(Shape, omit_defaults=True):
    reason: Raw = NULL
    checks: list[CheckResult] | None = field(default=None, name="componentResults")


class Test(Shape):
    description: Any = None
    vars: Any = None
    metadata: AnyMetadata = None
    assertions: Raw = field(default=Raw(b"[]"), name="assert")
    options: Raw = NULL
    threshold: float | str | None = None


class Provider(Shape):
    id: str = ""
    label: str | None = None


class Prompt(Shape):
    label: str | None = None
    display: str | None = None
    raw: Raw = NULL


# A file has few prompts and providers, and every row repeats its own.
_shared_prompt = lru_cache(maxsize=256)(Prompt)
_shared_provider = lru_cache(maxsize=256)(Provider)


class Usage(Shape):
    total: float | None = None


class Response(Shape, rename="camel"):
    output: Raw = NULL
    token_usage: Usage | None = None
    cached: Any = None
    metadata: Raw = NULL


Texts = tuple[Grading | None, Raw, Raw, Raw]
"""A row's grading and output, and its response's metadata and prompt if they hold messages."""


def unpacked(texts: bytes) -> Texts:
    return json.decode(texts.decode(errors="replace"), type=Texts)


class Row(Shape, rename="camel", kw_only=True):
    provider: Provider
    prompt: Prompt
    success: bool
    score: float | None = None
    named_scores: dict[str, float | None] | None = None
    failure_reason: int | None = None
    error: Any = None
    grading_result: Grading | None = None
    response: Response | None = None
    test_case: Test | None = None
    vars: Raw = NULL
    test_idx: int = 0
    prompt_idx: int = 0
    cost: float | None = None
    latency_ms: float | None = None

    @property
    def is_clean_pass(self) -> bool:
        """With a threshold, a test can pass although a judge failed."""
        if not self.success or self.error:
            return False
        return self.test_case is None or self.test_case.threshold is None

    @property
    def checks(self) -> list[CheckResult]:
        return (self.grading_result and self.grading_result.checks) or []


class RowWithText(Row, rename="camel", kw_only=True):
    """A row that a report may show. Its objects are freed early, for the next row to reuse."""

    texts: bytes = field(default=b"", name="(not in the file)")
    """`Texts` as JSON, which takes a fraction of the memory of its objects."""

    def __post_init__(self) -> None:
        # The copy drops the spare room that encoding leaves.
        self.texts = bytes(memoryview(json.encode(self._texts())))
        self.prompt = _shared_prompt(self.prompt.label, self.prompt.display)
        self.provider = _shared_provider(self.provider.id, self.provider.label)
        if self.response:
            self.response.output = NULL
            self.response.metadata = NULL
        if self.test_case:
            self.vars = NULL
        if self.is_clean_pass:
            self.grading_result = None

    def _texts(self) -> Texts:
        """Prompts and metadata can be most of a file, so only those with messages are kept."""
        response = self.response or Response()
        metadata = response.metadata
        if metadata is not NULL and not _HOLDS_MESSAGES.search(bytes(metadata)):
            metadata = NULL
        is_chat = bytes(self.prompt.raw).startswith(b'"[')
        return self.grading_result, response.output, metadata, self.prompt.raw if is_chat else NULL


RowType = TypeVar("RowType", bound=Row)


class Totals(Shape, rename="camel"):
    named_scores: dict[str, Any] = {}


class ColumnHead(Prompt):
    """One prompt on one provider."""

    metrics: Totals | None = None


class GridLine(Shape):
    test: Test


class GridHead(Shape):
    prompts: list[ColumnHead] = []


class Grid(Shape):
    head: GridHead
    body: list[GridLine]


class Stats(Shape):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class Summary(Shape, Generic[RowType]):
    results: list[RowType]
    prompts: list[ColumnHead] = []
    table: Grid | None = None
    stats: Stats | None = None

    @property
    def heads(self) -> list[ColumnHead]:
        return self.table.head.prompts if self.table else self.prompts

    def tests(self) -> list[Test]:
        """Each row's test. Version 2 keeps the tests in its table, and only the vars in a row."""
        by_vars = {}
        if self.table:
            by_vars = {as_text(line.test.vars): line.test for line in self.table.body}

        def look_up(row: Row) -> Test:
            variables = decoded(bytes(row.vars))
            return by_vars.get(as_text(variables)) or Test(vars=variables)

        return [row.test_case or look_up(row) for row in self.results]


class Config(Shape, rename="camel"):
    description: Any = None
    derived_metrics: Any = None


class File(Shape, Generic[RowType], rename="camel"):
    results: Summary[RowType]
    eval_id: str | None = None
    config: Config | None = None


def recognises(document: Document) -> bool:
    top = document.preview
    inner = top.get("results")
    return _is_row(top) or _is_summary(top) or (isinstance(inner, dict) and _is_summary(inner))


def load(document: Document) -> File[Any]:
    """The rows are `RowWithText` where the document wants text, and otherwise `Row`."""
    wants_text = document.wants_text
    if _is_row(document.preview):
        return File(Summary(document.rows(RowWithText if wants_text else Row)))
    if _is_summary(document.preview):
        return File(document.decode(Summary[RowWithText] if wants_text else Summary[Row]))
    return document.decode(File[RowWithText] if wants_text else File[Row])


def _is_row(row: dict[str, Any]) -> bool:
    if not {"success", "provider", "prompt"} <= row.keys():
        return False
    return "promptIdx" in row or "namedScores" in row


def _is_summary(value: dict[str, Any]) -> bool:
    if "version" not in value:
        return False
    return _is_row(first_of(value.get("results"))) or {"prompts", "stats"} <= value.keys()
