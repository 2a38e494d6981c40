"""A table from a DeepEval test run."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from msgspec.structs import replace

from eval_compare.core.matching.passing import passes_all
from eval_compare.core.model.runs import ERRORED, Check, Evidence, Labels, Table, ToolCall
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import (
    labels_of,
    names,
    outcome_columns,
    per_distinct,
    seconds_to_ms,
    total,
    transposed,
)
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.evidence import tool_call
from eval_compare.readers.tools.chat import objects_in, turns_of
from eval_compare.readers.tools.deepeval.graders import grader_of
from eval_compare.readers.tools.deepeval.shapes import Case, Metric, load
from eval_compare.readers.tools.descriptions import describe
from eval_compare.readers.tools.pytest_names import numbered_by_position, without_repeats
from eval_compare.settings import Settings

_POSITIONAL = re.compile(r"(?:conversational_)?test_case_\d+|(.*)\[(?:\w*(?:case|golden)\d+)\]")
_FIELDS = (
    "case from name, or input where names are positions; pass from success; "
    "scores from each metric, in spans too, and from expectations"
)


def read(document: Document, _: Settings) -> Table:
    run = load(document)
    cases = run.test_cases + run.conversational_test_cases
    graders = list(map(grader_of, cases))
    metrics = [case.all_metrics() for case in cases]
    scores = transposed(list(map(_scores, metrics)))
    inputs = [case.question() for case in cases]
    expected = list(map(_expected, cases))
    ids, tests = _ids(cases)
    hyperparameters = {key.lower(): value for key, value in (run.hyperparameters or {}).items()}
    model = as_text(hyperparameters.get("model") or hyperparameters.get("model_name"))
    suite = run.dataset_alias or run.identifier or run.test_file

    def evidence(row: int) -> Evidence:
        case = cases[row]
        errors = [metric.error for metric in metrics[row] if metric.error]
        return Evidence(
            input=inputs[row],
            expected=expected[row],
            output=case.answer(),
            error=errors[0] if errors else None,
            grader=graders[row],
            checks=_checks(metrics[row]),
            tool_calls=_tool_calls(case),
            turns=turns_of(case.turns),
            others={"retrievalContext": case.retrieval_context},
        )

    return Table(
        file=document.name,
        format="DeepEval",
        fields=_FIELDS,
        ids=ids,
        id_kind="labels",
        inputs=inputs,
        tiebreaks=[_tiebreak(case, tests.get(row)) for row, case in enumerate(cases)],
        expected=expected,
        graders=graders,
        models=[model] * len(cases),
        trials=True,
        outcomes=outcome_columns(scores, list(map(_passed, cases, metrics))),
        lower_is_better=_lower_is_better(chain.from_iterable(metrics)),
        labels=_labels(cases),
        usage={
            "cost_usd": [case.token_cost for case in cases],
            "latency_ms": seconds_to_ms(case.completion_time for case in cases),
            "tokens": [total(case.input_token_count, case.output_token_count) for case in cases],
        },
        evidence=evidence,
        suites=(suite,) if suite else (),
        context={name: as_text(value) for name, value in hyperparameters.items()},
    )


def _ids(cases: list[Case]) -> tuple[list[str | None], dict[int, str | None]]:
    """Returns each case's name, and the test that holds each case that has only a position."""
    given, _ = without_repeats([case.name or "test_case_0" for case in cases])
    tests: dict[int, str | None] = {}
    for row, name in enumerate(given):
        if found := _POSITIONAL.fullmatch(name):
            tests[row] = found[1]
    tests.update(numbered_by_position(given))
    return [None if row in tests else name for row, name in enumerate(given)], tests


def _tiebreak(case: Case, test: str | None) -> object:
    """Rows that agree in this too are repeats, as `deepeval test run -r` writes them."""
    if case.context:
        return test, case.expected_output, case.context
    return test, case.expected_output


def _expected(case: Case) -> str | None:
    answer = as_text(case.expected_output or case.expected_outcome or "")
    expectations = case.expectations_data
    if not expectations and not case.expected_tools:
        return answer
    if expectations and not expectations.verdicts:
        # The conditions are recorded only with the judge's verdicts.
        return None
    lines = [answer]
    for call in map(tool_call, objects_in(case.expected_tools)):
        lines.append(f"calls {describe(call.name, call.arguments)}")
    if expectations:
        lines += [verdict.text for verdict in expectations.verdicts]
    return "\n".join(filter(None, lines))


def _scores(metrics: Sequence[Metric]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for metric in metrics:
        name = metric.name
        if name in scores:
            name = f"{name} ({len(scores) + 1})"
        scores[name] = ERRORED if metric.error or metric.score is None else metric.score
    return scores


def _passed(case: Case, metrics: Sequence[Metric]) -> float | None:
    """`success` is true for a case that nothing judged, and false where a judge failed."""
    if case.success and not case.trace:
        return 1.0 if metrics else None
    deciding = [metric for metric in metrics if not metric.flaky]
    verdicts = [ERRORED if metric.errored else metric.success for metric in deciding]
    if case.success is False and not any(metric.errored for metric in deciding):
        return 0.0
    return passes_all(verdicts)


def _lower_is_better(metrics: Iterable[Metric]) -> dict[str, bool]:
    """The direction differs between releases. A pass below the threshold gives it away."""
    hints = set()
    for metric in metrics:
        score, threshold = metric.score, metric.threshold
        if score is None or threshold is None or metric.success is None or metric.error:
            continue
        if score != threshold:
            hints.add((metric.name, metric.success == (score < threshold)))
    return {name: lower for name, lower in hints if (name, not lower) not in hints}


def _labels(cases: list[Case]) -> list[Labels]:
    def completed(parts: tuple[Labels, Any, bool | None]) -> Labels:
        labels, tags, flaky = parts
        tags = [*labels.tags, *(tags or ())]
        if flaky:
            # DeepEval lets such a case fail, so it must not block by its severity alone.
            return replace(labels, severity=None, tags=names([*tags, "flaky"]))
        return replace(labels, tags=names(tags))

    from_metadata = labels_of([case.metadata or case.additional_metadata for case in cases])
    rows = zip(from_metadata, cases, strict=True)
    return per_distinct(completed, [(labels, case.tags, case.flaky) for labels, case in rows])


def _checks(metrics: Sequence[Metric]) -> tuple[Check, ...]:
    checks = []
    for metric in metrics:
        if metric.verdicts:
            for verdict in metric.verdicts:
                passed = {"pass": True, "fail": False}.get(verdict.status)
                checks.append(Check(verdict.text, passed, reason=verdict.reason))
        elif metric.errored:
            checks.append(Check(metric.name, reason=metric.error))
        else:
            checks.append(Check(metric.name, metric.success, metric.score, metric.reason))
    return tuple(checks)


def _tool_calls(case: Case) -> tuple[ToolCall, ...]:
    recorded = objects_in(case.tools_called)
    for turn in case.turns or ():
        recorded += objects_in(turn.get("toolsCalled"))
    if recorded or not case.trace:
        return tuple(map(tool_call, recorded))
    spans = case.trace.tool_spans or ()
    return tuple(ToolCall(as_text(span.name), span.input, span.output) for span in spans)
