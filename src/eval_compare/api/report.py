"""A comparison with the ways to show it."""

from dataclasses import dataclass
from functools import cached_property

from click import unstyle

from eval_compare.core.model.result import Comparison, Recommendation
from eval_compare.reports import console, json, markdown, page
from eval_compare.reports import report as plain
from eval_compare.reports.build import build_report
from eval_compare.reports.context import Context


@dataclass(frozen=True, repr=False)
class Report:
    comparison: Comparison
    """The whole result, unredacted."""
    context: Context
    fail_on: str = "block"

    @cached_property
    def view(self) -> plain.Report:
        """The plain, redacted values that every report draws."""
        return build_report(self.comparison, self.context)

    @property
    def verdict(self) -> Recommendation:
        return self.comparison.verdict

    @property
    def reason(self) -> str:
        return self.view.headline

    @property
    def ok(self) -> bool:
        """False where the command would exit with 2."""
        failing = self.verdict in ("block", self.fail_on) or bool(self.comparison.failed_gates)
        return self.fail_on == "never" or not failing

    def markdown(self) -> str:
        """The pull request comment."""
        return markdown.comment(self.view)

    def json(self) -> str:
        return json.render(self.view).decode()

    def html(self) -> str:
        """A page that works offline."""
        return page.render(self.view)

    def __str__(self) -> str:
        return unstyle(console.render(self.view))

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {self.reason}>"

    def _repr_markdown_(self) -> str:
        return self.markdown()
