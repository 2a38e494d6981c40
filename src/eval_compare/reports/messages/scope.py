"""What a sentence needs to know about the comparison that it is part of."""

from functools import cached_property

from eval_compare.core.result import Comparison
from eval_compare.core.runs import PASSED
from eval_compare.errors import quote
from eval_compare.reports.context import Context


class Scope:
    def __init__(self, comparison: Comparison, context: Context) -> None:
        self.comparison = comparison
        self.context = context

    @cached_property
    def several_models(self) -> bool:
        """Whether a case or a mean needs its model beside it."""
        comparison = self.comparison
        return len({*comparison.baseline.models, *comparison.candidate.models}) > 1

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

    def runs_of_base(self, runs: int) -> str:
        if runs == 1:
            return "the baseline"
        return f"{runs:,} runs of {self.base}"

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
