"""lm-evaluation-harness: a samples file per task, and a results file of aggregates."""

import re
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from eval_compare.core.matching.passing import all_pass
from eval_compare.core.runs import NO_LABELS, Evidence, Labels, Table, as_text
from eval_compare.readers.columns import (
    Record,
    is_numbering,
    make_labels,
    outcome_columns,
    per_distinct,
    transposed,
)
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.measures import lower_is_better
from eval_compare.settings import Settings

AGGREGATES = "lm-evaluation-harness aggregates"

_SAMPLES_NAME = re.compile(r"(?:.*[/\\])?samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_GROUP = Labels(tags=("group",))
_ID_KEYS = ("id", "question_id", "task_id", "idx", "uid")
_INPUT_KEYS = ("question", "query", "prompt", "problem", "input", "text", "sentence", "goal", "ctx")
_RIGHT_OR_WRONG = ("acc", "acc_norm", "exact_match", "em", "prompt_level_strict_acc")


class _Line(Record):
    doc_id: int
    doc: dict[str, Any] = {}
    doc_hash: str | None = None
    target: Any = None
    filtered_resps: Any = None
    filter: str = "none"


class _Results(Record):
    results: dict[str, dict[str, Any]]
    higher_is_better: dict[str, dict[str, bool | None] | None] = {}
    model_name: str | None = None
    group_subtasks: dict[str, list[str] | None] = {}


def recognises(document: Document) -> bool:
    top = document.preview
    return _is_sample(top) or (
        isinstance(top.get("results"), dict) and {"versions", "configs"} <= top.keys()
    )


def _is_sample(top: dict[str, Any]) -> bool:
    return {"doc_id", "doc", "filtered_resps"} <= top.keys()


def read(document: Document, _: Settings) -> Table:
    return _samples(document) if _is_sample(document.preview) else _aggregates(document)


def _aggregates(document: Document) -> Table:
    file = document.decode(_Results)
    rows = {
        task: values
        for task, own in file.results.items()
        if (
            values := {
                name.removesuffix(",none"): float(value)
                for name, value in own.items()
                if "," in name and "_stderr," not in name and isinstance(value, int | float)
            }
        )
    }
    scores = transposed(list(rows.values()))
    return Table(
        file=document.name,
        format=AGGREGATES,
        fields="each task is one case; scores from its metrics",
        ids=list(rows),
        models=[file.model_name or ""] * len(rows),
        outcomes=outcome_columns(scores),
        lower_is_better=_directions(file, list(scores)),
        labels=[_GROUP if file.group_subtasks.get(task) else NO_LABELS for task in rows],
        evidence=lambda _: Evidence(),
        aggregate=True,
    )


def pooled(tables: list[Table]) -> tuple[list[Table], list[str]]:
    detailed = [table for table in tables if not table.aggregate]
    kept = []
    for table in tables:
        is_beside_samples = detailed and table.format == AGGREGATES
        kept += beyond_samples(table, detailed) if is_beside_samples else [table]
    return kept, []


def beyond_samples(totals: Table, detailed: list[Table]) -> list[Table]:
    """What only the aggregates tell: tasks with no samples file, and metrics that exist only over a whole corpus."""
    covered = {(table.task, metric) for table in detailed for metric in table.outcomes}
    rows = {
        task: values
        for row, (task, labels) in enumerate(zip(totals.ids, totals.labels or (), strict=True))
        if labels != _GROUP
        if (
            values := {
                metric: value
                for metric, column in totals.outcomes.items()
                if (value := column[row]) is not None
                and covered.isdisjoint([(task, metric), ("", metric)])
            }
        )
    }
    outcomes = outcome_columns(transposed(list(rows.values())))
    rest = replace(
        totals, ids=list(rows), models=totals.models[: len(rows)], outcomes=outcomes, labels=None
    )
    return [rest] if rows else []


def _directions(file: _Results, metrics: list[str]) -> dict[str, bool]:
    told = {
        name: higher
        for own in file.higher_is_better.values()
        for name, higher in (own or {}).items()
    }
    return {
        metric: lower_is_better(name) if told.get(name) is None else not told[name]
        for metric in metrics
        for name in [metric.partition(",")[0]]
    }


@lru_cache(maxsize=64)
def _line_with(metrics: tuple[str, ...]) -> type[_Line]:
    fields = [
        (f"metric{number}", Any, msgspec.field(default=None, name=name))
        for number, name in enumerate(metrics)
    ]
    return msgspec.defstruct("Line", fields, bases=(_Line,), gc=False)  # type: ignore[return-value]


def _samples(document: Document) -> Table:
    document.look_further()
    first = document.preview
    metrics = tuple(
        name
        for name, value in first.items()
        if name not in _Line.__struct_fields__
        and (isinstance(value, int | float) or name in _listed_metrics(first))
    )
    lines = document.rows(_line_with(metrics))
    # A task with several filters has one line per document and filter.
    docs = list({line.doc_id: line for line in lines}.values())
    row_of = {line.doc_id: row for row, line in enumerate(docs)}
    scores: dict[str, list[float | None]] = {}
    for filter_name in sorted({line.filter for line in lines}):
        own = [line for line in lines if line.filter == filter_name]
        for number, metric in enumerate(metrics):
            column: list[float | None] = [None] * len(docs)
            # A sample's "perplexity" is its log-likelihood, and a corpus metric's is a list, not a score.
            sign, field = -1.0 if metric == "perplexity" else 1.0, f"metric{number}"
            for line in own:
                if isinstance(value := getattr(line, field), int | float):
                    column[row_of[line.doc_id]] = sign * value
            if column.count(None) < len(column):
                scores[f"{metric},{filter_name}".removesuffix(",none")] = column
    verdicts = {
        name: column
        for name, column in scores.items()
        if name.partition(",")[0] in _RIGHT_OR_WRONG and set(column) <= {0, 1, None}
    }

    named = _SAMPLES_NAME.fullmatch(document.name)
    beside = named and document.sibling(f"results_{named[2]}.json")
    summary = Document(beside).decode(_Results) if beside else _Results({})
    id_key = next((key for key in _ID_KEYS if all(key in line.doc for line in docs)), None)
    input_key = next((key for key in _INPUT_KEYS if all(key in line.doc for line in docs)), None)
    ids = [as_text(line.doc[id_key]) if id_key else None for line in docs]
    inputs = [line.doc[input_key] if input_key else line.doc for line in docs]
    responses = (
        {line.doc_id: line for line in sorted(lines, key=lambda line: line.filter)}
        if len(lines) > len(docs)
        else None
    )

    def evidence(index: int) -> Evidence:
        line = responses[docs[index].doc_id] if responses else docs[index]
        return Evidence(inputs[index], _choice(line, line.target), _answer(line))

    return Table(
        file=document.name,
        format="lm-evaluation-harness",
        fields=f"case from doc{'.' + key if (key := id_key or input_key) else ''}; scores from each metric and filter"
        + ("; pass where every right-or-wrong metric is 1" if verdicts else ""),
        ids=ids,
        id_kind="positions" if id_key and is_numbering(ids) else "labels",
        inputs=inputs,
        tiebreaks=[line.doc_hash or line.doc for line in docs],
        task=named[1] if named else "",
        models=[summary.model_name or ""] * len(docs),
        trials=True,
        outcomes=outcome_columns(
            scores, list(all_pass(list(verdicts.values()))) if verdicts else None
        ),
        pass_from=tuple(verdicts),
        lower_is_better=_directions(summary, list(scores))
        if beside
        else {n: True for n in scores if lower_is_better(n)},
        labels=per_distinct(
            lambda own: make_labels(*own),
            [
                (doc.get("severity"), doc.get("tags"), doc.get("flags"), doc.get("category"))
                for doc in (line.doc for line in docs)
            ],
        ),
        evidence=evidence,
        suites=(named[1],) if named else (),
    )


def _listed_metrics(line: dict[str, Any]) -> list[object]:
    listed = line.get("metrics")
    return listed if isinstance(listed, list) else []


def _answer(line: _Line) -> object:
    """For multiple choice the responses are likelihoods, and the answer is the likeliest choice."""
    responses = line.filtered_resps
    if not isinstance(responses, list) or not responses:
        return responses
    if len(responses) == 1:
        return responses[0]
    try:
        return _choice(
            line, max(range(len(responses)), key=lambda index: float(responses[index][0]))
        )
    except (TypeError, ValueError, LookupError):
        return responses


def _choice(line: _Line, index: object) -> object:
    choices = line.doc.get("choices")
    return (
        dict(zip(map(str, range(len(choices))), choices, strict=True)).get(str(index), index)
        if isinstance(choices, list)
        else index
    )
