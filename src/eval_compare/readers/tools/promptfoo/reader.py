"""A table from a promptfoo file."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from eval_compare.core.model.runs import Column, Evidence, Names, Table, no_evidence
from eval_compare.core.model.text import as_text
from eval_compare.errors import quote_some
from eval_compare.readers.columns import labels_of, outcome_columns, transposed
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.measures import has_direction
from eval_compare.readers.tools.chat import objects_in
from eval_compare.readers.tools.promptfoo.definitions import counters_in, definitions_of, inputs_of
from eval_compare.readers.tools.promptfoo.evidence import evidence_of
from eval_compare.readers.tools.promptfoo.outcomes import outcomes_of
from eval_compare.readers.tools.promptfoo.shapes import (
    Config,
    Prompt,
    Response,
    Row,
    Summary,
    Test,
    load,
)
from eval_compare.readers.tools.promptfoo.text_files import with_text_files
from eval_compare.settings import Settings

_FORMAT = "promptfoo"
_FIELDS = "case from description or vars; pass from success; scores from score and namedScores"
_BY_POSITION = "Some promptfoo tests have no description and no vars, so they pair by position."


class _Results(Table, frozen=True, kw_only=True):
    derived: Table | None
    """The derived metrics that are to be compared. They are totals, so they are a table apart."""


class _System(NamedTuple):
    """One prompt on one provider, which promptfoo shows as a column."""

    position: int
    model: str
    prompt: str


def read(document: Document, settings: Settings) -> Table:
    file = load(document)
    summary = file.results
    config = file.config or Config()
    rows = summary.results
    tests = summary.tests()
    definitions = definitions_of(tests)
    if document.wants_text:
        definitions = with_text_files(definitions, rows)
    inputs = inputs_of(tests, definitions)
    passed, scores, errors = outcomes_of(rows, tests)
    counters = sorted(counters_in(definitions) & scores.keys() - {"score"})
    unknown = {name: scores.pop(name) for name in counters}
    systems = _systems(rows)
    prompt_order = _prompt_order(summary, systems)
    ids, warnings = _ids(rows, tests)
    cached = [bool(row.response and row.response.cached) for row in rows]
    evidence: Callable[[int], Evidence] = no_evidence
    if document.wants_text:
        evidence = evidence_of(rows, inputs, definitions, errors, summary.heads)

    derived = [as_text(metric.get("name")) for metric in objects_in(config.derived_metrics)]
    wanted = [name for name in derived if has_direction(name, settings)]
    fields = _FIELDS
    if unread := [name for name in derived if name not in wanted]:
        fields += f"; derived metrics are compared once given a direction: {quote_some(unread)}"

    return _Results(
        file=document.name,
        format=_FORMAT,
        fields=fields,
        ids=ids,
        id_kind="labels",
        inputs=inputs,
        tiebreaks=[definition.assertions for definition in definitions],
        expected=[definition.expected for definition in definitions],
        graders=[definition.grader for definition in definitions],
        models=[system.model for system in systems],
        variants=[system.prompt for system in systems],
        variant_order=prompt_order,
        trials=True,
        outcomes=outcome_columns(scores, passed),
        unknown=dict(unknown),
        cached=cached if any(cached) else None,
        labels=labels_of([test.metadata for test in tests]),
        usage=_usage(rows, cached),
        evidence=evidence,
        suites=(as_text(config.description),) if config.description else (),
        run_id=file.eval_id,
        missing_rows=_missing_rows(summary),
        warnings=warnings,
        derived=_derived_table(document.name, summary, systems, wanted) if wanted else None,
    )


def exports_beside(table: Table) -> list[str]:
    """The poorer forms in which `-o` may have written the same run."""
    if table.format != _FORMAT:
        return []
    stem = table.file.rpartition(".")[0]
    return [f"{stem}.csv", f"{stem}.junit.xml"]


def pooled(tables: list[Table]) -> tuple[list[Table], list[str]]:
    derived = [table.derived for table in tables if isinstance(table, _Results) and table.derived]
    return tables + derived, []


def _ids(rows: list[Row], tests: list[Test]) -> tuple[list[str | None], Names]:
    ids: list[str | None] = []
    warnings: Names = ()
    for row, test in zip(rows, tests, strict=True):
        if test.description:
            ids.append(as_text(test.description))
        elif test.vars:
            ids.append(None)
        else:
            ids.append(f"test {row.test_idx + 1}")
            warnings = (_BY_POSITION,)
    return ids, warnings


def _label(prompt: Prompt) -> str:
    return prompt.label or prompt.display or ""


def _systems(rows: list[Row]) -> list[_System]:
    """Two providers may share an id. They still have a column each, and are not trials."""
    written = [
        (row.prompt_idx, row.provider.label or row.provider.id, _label(row.prompt)) for row in rows
    ]
    seen: Counter[tuple[str, str]] = Counter()
    systems = {}
    for position, provider, prompt in sorted(set(written)):
        seen[provider, prompt] += 1
        number = seen[provider, prompt]
        model = provider if number == 1 else f"{provider} ({number})"
        systems[position, provider, prompt] = _System(position, model, prompt)
    return [systems[column] for column in written]


def _prompt_order(summary: Summary[Row], systems: list[_System]) -> Names:
    """Version 2 has no position in its rows, so its table gives the order."""
    used = dict.fromkeys(system.prompt for system in sorted(set(systems)))
    listed = map(_label, summary.heads) if summary.table else ()
    return tuple(prompt for prompt in dict.fromkeys([*listed, *used]) if prompt in used)


def _usage(rows: list[Row], cached: list[bool]) -> dict[str, Column]:
    no_response = Response()
    tokens = [(row.response or no_response).token_usage for row in rows]
    usage = {
        "cost_usd": [row.cost for row in rows],
        "latency_ms": [row.latency_ms for row in rows],
        "tokens": [counted.total if counted else None for counted in tokens],
    }
    # An answer from the cache is free and instant, which says nothing of the system.
    for row, is_cached in enumerate(cached):
        if is_cached:
            usage["cost_usd"][row] = None
            usage["latency_ms"][row] = None
    return dict(usage)


def _missing_rows(summary: Summary[Row]) -> int:
    stats = summary.stats
    if stats is None:
        return 0
    return max(0, stats.successes + stats.failures + stats.errors - len(summary.results))


def _derived_table(
    file: str, summary: Summary[Row], systems: list[_System], metrics: list[str]
) -> Table:
    heads = summary.heads
    columns = [system for system in sorted(set(systems)) if 0 <= system.position < len(heads)]
    rows = []
    for system in columns:
        totals = heads[system.position].metrics
        values = totals.named_scores if totals else {}
        numbers = [name for name in metrics if isinstance(values.get(name), int | float)]
        rows.append({name: float(values[name]) for name in numbers})
    return Table(
        file=file,
        format="promptfoo derived metrics",
        fields="each prompt and provider has one case of totals",
        ids=["derived metrics"] * len(columns),
        models=[system.model for system in columns],
        variants=[system.prompt for system in columns],
        variant_order=_prompt_order(summary, columns),
        outcomes=outcome_columns(transposed(rows)),
        evidence=no_evidence,
        aggregate=True,
    )
