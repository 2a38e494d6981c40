"""The parts of a DeepEval test run that are read, and the places where a case has results."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from eval_compare.core.model.columns import mean, scored
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import NULL, AnyMetadata, Shape
from eval_compare.readers.files.document import Document, first_of


class Verdict(Shape):
    """The judge's answer on one condition of a case's expectations."""

    kind: str = ""
    condition: str = ""
    status: str = ""
    reason: str | None = None

    @property
    def text(self) -> str:
        return f"{self.kind.replace('_', ' ').lower()}: {self.condition}"


class Metric(Shape, rename="camel"):
    name: str = "Expectations"
    """A case's expectations have the form of a metric, without a name."""
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: str | None = None
    error: str | None = None
    flaky: bool | None = None
    evaluation_model: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    verbose_logs: Raw = NULL

    @property
    def errored(self) -> bool:
        return bool(self.error) or self.score is None


class Span(Shape, rename="camel"):
    name: str | None = None
    metrics_data: list[Metric] | None = None


class ToolSpan(Span, rename="camel"):
    input: Any = None
    output: Any = None


class Trace(Shape, rename="camel"):
    metrics_data: list[Metric] | None = None
    base_spans: list[Span] | None = None
    agent_spans: list[Span] | None = None
    llm_spans: list[Span] | None = None
    retriever_spans: list[Span] | None = None
    tool_spans: list[ToolSpan] | None = None

    def span_metrics(self) -> list[Metric]:
        """One result for each component and metric, however often the component ran."""
        results: dict[str, list[Metric]] = {}
        kinds = (self.base_spans, self.agent_spans, self.llm_spans, self.retriever_spans)
        for spans in (*kinds, self.tool_spans):
            for span in spans or ():
                for metric in span.metrics_data or ():
                    results.setdefault(f"{span.name}: {metric.name}", []).append(metric)
        return [replace(_telling(calls), name=name) for name, calls in results.items()]


def _telling(calls: list[Metric]) -> Metric:
    """The call that decides: one that failed, else one that errored, else their mean."""
    failed = [call for call in calls if call.success is False and not call.errored]
    errored = [call for call in calls if call.errored]
    if errored and not failed:
        return errored[0]
    deciding = failed or calls
    return replace(deciding[0], score=mean(scored(call.score for call in deciding)))


class Case(Shape, rename="camel"):
    name: str | None = None
    input: Any = None
    scenario: str | None = None
    turns: list[dict[str, Any]] | None = None
    context: Any = None
    retrieval_context: Any = None
    expected_output: Any = None
    expected_outcome: Any = None
    expected_tools: Any = None
    actual_output: Any = None
    tools_called: Any = None
    success: bool | None = None
    flaky: bool | None = None
    metrics_data: list[Metric] | None = None
    expectations_data: Metric | None = None
    trace: Trace | None = None
    token_cost: float | None = None
    completion_time: float | None = None
    input_token_count: float | None = None
    output_token_count: float | None = None
    tags: tuple[str, ...] | None = None
    metadata: AnyMetadata = None
    additional_metadata: AnyMetadata = None

    def question(self) -> object:
        if self.turns is None:
            return self.input
        return self.scenario or self._said_by("user")

    def answer(self) -> object:
        return self.actual_output if self.turns is None else self._said_by("assistant")

    def _said_by(self, role: str) -> str:
        turns = [turn for turn in self.turns or () if turn.get("role") == role]
        return "\n".join(as_text(turn.get("content")) for turn in turns)

    def all_metrics(self) -> Sequence[Metric]:
        metrics: Sequence[Metric] = self.metrics_data or []
        if self.expectations_data:
            metrics = [*metrics, _settled(self.expectations_data)]
        if self.trace:
            listed = {metric.name for metric in metrics}
            of_trace = [item for item in self.trace.metrics_data or () if item.name not in listed]
            metrics = [*metrics, *of_trace, *self.trace.span_metrics()]
        return metrics


def _settled(expectations: Metric) -> Metric:
    """One failed condition decides, even if the judge could not evaluate another."""
    if any(verdict.status == "fail" for verdict in expectations.verdicts):
        return replace(expectations, score=0.0, success=False, error=None)
    return expectations


class Run(Shape, rename="camel"):
    test_cases: list[Case] = []
    conversational_test_cases: list[Case] = []
    hyperparameters: dict[str, Any] | None = None
    identifier: str | None = None
    dataset_alias: str | None = None
    test_file: str | None = None


class _Latest(Shape, rename="camel"):
    test_run_data: Run


def recognises(document: Document) -> bool:
    top = document.preview
    if "testRunData" in top or "conversationalTestCases" in top:
        return True
    return "metricsData" in first_of(top.get("testCases"))


def load(document: Document) -> Run:
    if "testRunData" in document.preview:
        return document.decode(_Latest).test_run_data
    return document.decode(Run)
