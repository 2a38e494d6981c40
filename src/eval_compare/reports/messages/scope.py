"""What a sentence needs to know about the comparison that it is part of."""

from dataclasses import dataclass

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Group
from eval_compare.core.model.result import Case, Comparison, SharedEdit
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import quote
from eval_compare.reports.context import Context

_PLACES = {"model": "with the model", "suite": "in the suite", "tag": "in the cases tagged"}


@dataclass(frozen=True, kw_only=True)
class Scope:
    comparison: Comparison
    context: Context
    findings: list[Case]
    """The findings, but for those whose only news is a shared edit, which is said once."""
    shared_edits: dict[tuple[str, str], list[SharedEdit]]
    """The edits that each case shares, by its key and model."""
    edits_explain_all: bool
    """There are findings, and each is of a case with an edit that many share."""
    several_models: bool
    unit: str
    """What a count of cases under their models counts: "case" or "result"."""
    base: str
    """The base branch's name."""
    there: str
    """Where the base runs are. With no history, the baseline is all that is known."""
    base_runs: str
    """The base runs in words, such as: 11 runs of "main"."""

    @property
    def baseline_is_new(self) -> bool:
        """Whether the baseline is a run of the base commit that was made for this comparison."""
        codes = {reason.code for reason in self.comparison.reasons}
        return "base-fell-too" in codes or "baseline-made-now" in codes

    @property
    def find_the_outside_cause(self) -> str:
        return f"Find out what changed outside, and run the evals of {self.base} again."

    def shared_edits_of(self, case: Case) -> list[SharedEdit]:
        return self.shared_edits.get((case.key, case.model), [])

    def metric(self, metric: str, model: str | None = None) -> str:
        name = "the pass rate" if metric == PASSED else quote(metric)
        return name + self.of_model(model)

    def mean(self, metric: str, model: str | None = None) -> str:
        """Returns the start of a sentence about a mean."""
        name = "The pass rate" if metric == PASSED else f"The mean {quote(metric)}"
        return name + self.of_model(model)

    def of_model(self, model: str | None) -> str:
        return f" of {quote(model)}" if model is not None and self.several_models else ""


def in_group(group: Group | None) -> str:
    return f"{_PLACES[group.kind]} {quote(group.name)}" if group else "across the suite"


def scope_of(comparison: Comparison, context: Context) -> Scope:
    edits: dict[tuple[str, str], list[SharedEdit]] = {}
    for edit in comparison.shared_edits:
        for case in edit.members:
            edits.setdefault((case.key, case.model), []).append(edit)

    def has_own_news(case: Case) -> bool:
        if case.finding is None or case.finding.kind is not Kind.EDITED:
            return True
        return len(edits.get((case.key, case.model), ())) < len(case.edited)

    findings = comparison.findings
    several_models = len({*comparison.baseline.models, *comparison.candidate.models}) > 1
    base = quote(context.origin.branch) if context.origin else "the base branch"
    runs = len(comparison.usual_places)
    return Scope(
        comparison=comparison,
        context=context,
        findings=list(filter(has_own_news, findings)),
        shared_edits=edits,
        edits_explain_all=bool(findings) and all((c.key, c.model) in edits for c in findings),
        several_models=several_models,
        unit="result" if several_models else "case",
        base=base,
        there=f"on {base}" if comparison.history_runs else "in the baseline",
        base_runs="the baseline" if runs == 1 else f"{runs:,} runs of {base}",
    )
