"""What a sentence needs to know about the comparison that it is part of."""

from functools import cached_property

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.result import Case, Comparison, SharedEdit
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import quote
from eval_compare.reports.context import Context
from eval_compare.reports.wide_falls import wide_falls


class Scope:
    def __init__(self, comparison: Comparison, context: Context) -> None:
        self.comparison = comparison
        self.context = context

    @cached_property
    def several_models(self) -> bool:
        """Whether a case or a mean needs its model beside it."""
        comparison = self.comparison
        return len({*comparison.baseline.models, *comparison.candidate.models}) > 1

    @cached_property
    def findings(self) -> list[Case]:
        """Without the cases whose only news is an edit that many share, which is said once."""
        return [case for case in self.comparison.findings if not self._only_shares_edits(case)]

    def _only_shares_edits(self, case: Case) -> bool:
        if case.finding is None or case.finding.kind is not Kind.EDITED:
            return False
        return len(self.shared_edits_of(case)) == len(case.edited)

    @cached_property
    def edits_explain_all(self) -> bool:
        """Whether there are findings, and each is of a case with an edit that many share."""
        findings = self.comparison.findings
        return bool(findings) and all(map(self.shared_edits_of, findings))

    @cached_property
    def wide_falls(self) -> dict[str, list[str]]:
        return wide_falls(self.comparison)

    def shared_edits_of(self, case: Case) -> list[SharedEdit]:
        return self._shared_edits_by_case.get((case.key, case.model), [])

    @cached_property
    def _shared_edits_by_case(self) -> dict[tuple[str, str], list[SharedEdit]]:
        edits: dict[tuple[str, str], list[SharedEdit]] = {}
        for edit in self.comparison.shared_edits:
            for case in edit.members:
                edits.setdefault((case.key, case.model), []).append(edit)
        return edits

    @property
    def unit(self) -> str:
        """What a count of cases under their models counts."""
        return "result" if self.several_models else "case"

    @property
    def base(self) -> str:
        if self.context.origin:
            return quote(self.context.origin.branch)
        return "the base branch"

    @property
    def base_or_baseline(self) -> str:
        """With no history, the baseline is all that is known of the base branch."""
        if self.comparison.history_runs:
            return f"on {self.base}"
        return "in the baseline"

    @property
    def usual_runs(self) -> str:
        count = len(self.comparison.usual_places)
        return "the baseline" if count == 1 else f"{count:,} runs of {self.base}"

    def metric(self, metric: str, model: str | None = None) -> str:
        name = "the pass rate" if metric == PASSED else quote(metric)
        return name + self.of_model(model)

    def mean(self, metric: str, model: str | None = None) -> str:
        """The start of a sentence about a mean."""
        name = "The pass rate" if metric == PASSED else f"The mean {quote(metric)}"
        return name + self.of_model(model)

    def of_model(self, model: str | None) -> str:
        if model is None or not self.several_models:
            return ""
        return f" of {quote(model)}"
