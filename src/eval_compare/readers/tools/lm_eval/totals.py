"""The results file: each task's totals, its metrics' directions, and how it is graded."""

from collections.abc import Iterable
from typing import Any

from msgspec import field
from msgspec.structs import replace

from eval_compare.core.model.columns import pick
from eval_compare.core.model.runs import NO_LABELS, Evidence, Labels, Table
from eval_compare.core.model.text import as_text
from eval_compare.readers.columns import Shape, outcome_columns, transposed
from eval_compare.readers.files.document import Document
from eval_compare.readers.tools.chat import objects_in
from eval_compare.readers.tools.descriptions import describe
from eval_compare.settings import Settings

_FORMAT = "lm-evaluation-harness aggregates"
_GROUP = Labels(tags=("group",))
_NOT_GRADING = ("metric", "aggregation", "higher_is_better")


class _Size(Shape):
    effective: float | None = None


class _TaskConfig(Shape):
    metric_list: Any = None
    filter_list: Any = None


class Results(Shape):
    results: dict[str, dict[str, Any]]
    higher_is_better: dict[str, dict[str, bool | None] | None] = {}
    model_name: str | None = None
    group_subtasks: dict[str, list[str] | None] = {}
    configs: dict[str, _TaskConfig | None] = {}
    versions: dict[str, Any] = {}
    sizes: dict[str, _Size] = field(default_factory=dict, name="n-samples")

    def directions(self, metrics: Iterable[str]) -> dict[str, bool]:
        """Whether lower is better, for metrics named as in `exact_match,strict-match`."""
        told: dict[str, bool | None] = {}
        for of_task in self.higher_is_better.values():
            told.update(of_task or {})
        directions = {}
        for metric in metrics:
            name = metric.partition(",")[0]
            if told.get(name) is not None:
                directions[metric] = not told[name]
        return directions

    def grader(self, task: str) -> str | None:
        """A task's metrics, the filters that pick the answer out of a response, and its version."""
        config = self.configs.get(task)
        if config is None:
            return None
        lines = []
        for metric in objects_in(config.metric_list):
            options = {key: metric[key] for key in metric if key not in _NOT_GRADING}
            lines.append(describe(as_text(metric.get("metric")), options))
        for pipeline in objects_in(config.filter_list):
            lines.append(describe(f"filter {pipeline.get('name')}", pipeline.get("filter")))
        if self.versions.get(task) is not None:
            lines.append(f"task version: {self.versions[task]}")
        return "\n".join(lines)


def recognises(document: Document) -> bool:
    top = document.preview
    return isinstance(top.get("results"), dict) and {"versions", "configs"} <= top.keys()


def read(document: Document, _: Settings) -> Table:
    file = document.decode(Results)
    rows = {}
    for task, written in file.results.items():
        if values := _metrics(written):
            rows[task] = values
    tasks = list(rows)
    scores = transposed(list(rows.values()))
    return Table(
        file=document.name,
        format=_FORMAT,
        fields="each task is one case; scores from its metrics",
        ids=tasks,
        graders=list(map(file.grader, tasks)),
        models=[file.model_name or ""] * len(tasks),
        outcomes=outcome_columns(scores),
        lower_is_better=file.directions(scores),
        labels=[_GROUP if file.group_subtasks.get(task) else NO_LABELS for task in tasks],
        evidence=lambda row: Evidence(grader=file.grader(tasks[row])),
        aggregate=True,
        case_counts=[file.sizes.get(task, _Size()).effective for task in tasks],
    )


def _metrics(written: dict[str, Any]) -> dict[str, float]:
    """A metric's key is its name and its filter, with a comma between."""
    values = {}
    for key, value in written.items():
        if "," in key and "_stderr," not in key and isinstance(value, int | float):
            values[key.removesuffix(",none")] = float(value)
    return values


def pooled(tables: list[Table]) -> tuple[list[Table], list[str]]:
    """Beside samples, a results file keeps only what the totals alone tell."""
    detailed = [table for table in tables if not table.aggregate]
    if not detailed:
        return tables, []
    covered: set[tuple[str, str]] = set()
    for table in detailed:
        covered.update((table.task, metric) for metric in table.outcomes)
    kept = []
    for table in tables:
        if table.format != _FORMAT:
            kept.append(table)
        elif rest := _uncovered(table, covered):
            kept.append(rest)
    return kept, []


def _uncovered(totals: Table, covered: set[tuple[str, str]]) -> Table | None:
    """Returns the tasks with no samples file, and metrics that exist only over a whole corpus."""
    values: dict[int, dict[str, float]] = {}
    for row, (task, labels) in enumerate(zip(totals.ids, totals.labels or (), strict=True)):
        for metric, column in totals.outcomes.items():
            value = column[row]
            # A samples file that was renamed has no task.
            in_samples = (task, metric) in covered or ("", metric) in covered
            if value is not None and labels != _GROUP and not in_samples:
                values.setdefault(row, {})[metric] = value
    if not values:
        return None
    rows = list(values)
    return replace(
        totals,
        ids=pick(totals.ids, rows),
        graders=pick(totals.graders or (), rows),
        models=pick(totals.models, rows),
        outcomes=outcome_columns(transposed(list(values.values()))),
        labels=None,
        evidence=lambda row: totals.evidence(rows[row]),
        case_counts=pick(totals.case_counts or (), rows),
    )
