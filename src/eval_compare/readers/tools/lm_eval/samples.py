"""A samples file: one task's documents, with a line for each document and filter."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from eval_compare.core.matching.passing import all_pass
from eval_compare.core.model.runs import Check, Evidence, Table
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import Metadata, Shape, is_numbering, labels_of, outcome_columns
from eval_compare.readers.files.document import Document
from eval_compare.readers.tools.lm_eval.totals import Results
from eval_compare.settings import Settings

_FILE_NAME = re.compile(r"(?:.*[/\\])?samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(?:\.gz)?")
_ID_KEYS = ("id", "question_id", "task_id", "idx", "uid")
_INPUT_KEYS = ("question", "query", "prompt", "problem", "input", "text", "sentence", "goal", "ctx")
_RIGHT_OR_WRONG = ("acc", "acc_norm", "exact_match", "em", "prompt_level_strict_acc")

_Scores = dict[str, list[float | None]]


class _Line(Shape):
    doc_id: int
    doc: dict[str, Any] = {}
    doc_hash: str | None = None
    target: Any = None
    filtered_resps: Any = None
    filter: str = "none"


def recognises(document: Document) -> bool:
    return {"doc_id", "doc", "filtered_resps"} <= document.preview.keys()


def read(document: Document, _: Settings) -> Table:
    metrics = _metric_names(document)
    lines = document.rows(_line_with(metrics))
    # Each document is shown with the answer of one filter, the same in every run.
    shown = {line.doc_id: line for line in lines}
    if len(shown) < len(lines):
        shown.update((line.doc_id, line) for line in sorted(lines, key=lambda line: line.filter))
    rows = list(shown.values())
    docs = [line.doc for line in rows]
    scores = _scores(lines, list(shown), metrics)
    verdicts = [name for name, column in scores.items() if _is_right_or_wrong(name, column)]
    passed = list(all_pass([scores[name] for name in verdicts])) if verdicts else None

    task, results = _task_and_results(document)
    grader = results.grader(task)
    id_key = _shared_key(docs, _ID_KEYS)
    input_key = _shared_key(docs, _INPUT_KEYS)
    ids = [as_text(doc[id_key]) if id_key else None for doc in docs]
    inputs = [doc[input_key] for doc in docs] if input_key else docs
    source = ".".join(filter(None, ["doc", id_key or input_key]))
    fields = f"case from {source}; scores from each metric and filter"
    if verdicts:
        fields += "; pass where every right-or-wrong metric is 1"

    def evidence(row: int) -> Evidence:
        return Evidence(
            input=inputs[row],
            expected=_expected(rows[row]),
            output=_answer(rows[row]),
            grader=grader,
            checks=_checks(scores, verdicts, row),
        )

    return Table(
        file=document.name,
        format="lm-evaluation-harness",
        fields=fields,
        ids=ids,
        id_kind="positions" if id_key and is_numbering(ids) else "labels",
        inputs=inputs,
        tiebreaks=[line.doc_hash or line.doc for line in rows],
        expected=list(map(_expected, rows)),
        graders=[grader] * len(rows),
        tool_ids=list(map(str, shown)),
        task=task,
        models=[results.model_name or ""] * len(rows),
        trials=True,
        outcomes=outcome_columns(scores, passed),
        pass_from=tuple(verdicts),
        lower_is_better=results.directions(scores),
        labels=labels_of(msgspec.convert(docs, list[Metadata])),
        evidence=evidence,
        suites=(task,) if task else (),
    )


def _metric_names(document: Document) -> tuple[str, ...]:
    """Older releases do not list the metrics. There, they are the line's other numbers."""
    document.look_further()
    first = document.preview
    listed = first["metrics"] if isinstance(first.get("metrics"), list) else []
    names = []
    for name, value in first.items():
        is_metric = isinstance(value, int | float) or name in listed
        if is_metric and name not in _Line.__struct_fields__:
            names.append(name)
    return tuple(names)


@lru_cache(maxsize=64)
def _line_with(metrics: tuple[str, ...]) -> type[_Line]:
    """The shape of a line, with these metrics as the fields `metric0`, `metric1` and so on."""
    fields = [
        (f"metric{number}", Any, msgspec.field(default=None, name=name))
        for number, name in enumerate(metrics)
    ]
    return msgspec.defstruct("Line", fields, bases=(_Line,), gc=False)  # type: ignore[return-value]


def _scores(lines: list[_Line], doc_ids: list[int], metrics: Sequence[str]) -> _Scores:
    row_of = {doc_id: row for row, doc_id in enumerate(doc_ids)}
    scores = {}
    for filter_name in sorted({line.filter for line in lines}):
        filtered = [line for line in lines if line.filter == filter_name]
        for number, metric in enumerate(metrics):
            attribute = f"metric{number}"
            # A line's "perplexity" is its log-likelihood.
            sign = -1.0 if metric == "perplexity" else 1.0
            column: list[float | None] = [None] * len(doc_ids)
            for line in filtered:
                value = getattr(line, attribute)
                # For a metric of the whole corpus, a line holds a list, which is no score.
                if isinstance(value, int | float):
                    column[row_of[line.doc_id]] = sign * value
            if column.count(None) < len(column):
                scores[f"{metric},{filter_name}".removesuffix(",none")] = column
    return scores


def _is_right_or_wrong(metric: str, column: list[float | None]) -> bool:
    return metric.partition(",")[0] in _RIGHT_OR_WRONG and set(column) <= {0, 1, None}


def _task_and_results(document: Document) -> tuple[str, Results]:
    """The file's name gives the task, and the time in the name of its results file."""
    named = _FILE_NAME.fullmatch(document.name)
    if not named:
        return "", Results({})
    beside = document.sibling(f"results_{named[2]}.json")
    return named[1], Document(beside).decode(Results) if beside else Results({})


def _shared_key(docs: list[dict[str, Any]], keys: Sequence[str]) -> str | None:
    for key in keys:
        if all(key in doc for doc in docs):
            return key
    return None


def _checks(scores: _Scores, verdicts: list[str], row: int) -> tuple[Check, ...]:
    checks = []
    for metric, column in scores.items():
        if metric in verdicts and column[row] is not None:
            checks.append(Check(metric, passed=column[row] == 1))
        elif column[row] is not None:
            checks.append(Check(metric, score=column[row]))
    return tuple(checks)


def _expected(line: _Line) -> object:
    return _choice(line, line.target) if "choices" in line.doc else line.target


def _answer(line: _Line) -> object:
    """For multiple choice the responses are likelihoods, and the answer is the likeliest choice."""
    responses = line.filtered_resps
    if not isinstance(responses, list) or not responses:
        return responses
    if len(responses) == 1:
        return responses[0]
    try:
        likelihoods = [float(response[0]) for response in responses]
    except (TypeError, ValueError, LookupError):
        return responses
    return _choice(line, likelihoods.index(max(likelihoods)))


def _choice(line: _Line, index: object) -> object:
    """The text of the choice with this number, where the document lists its choices."""
    choices = line.doc.get("choices")
    if isinstance(choices, list):
        for number, choice in enumerate(choices):
            if str(number) == str(index):
                return choice
    return index
