"""A comparison with the ways to show it."""

from dataclasses import dataclass

from click import unstyle

from eval_compare.core.result import Comparison, Recommendation
from eval_compare.reports import console, document, markdown
from eval_compare.reports.context import Context


@dataclass(frozen=True, repr=False)
class Report:
    comparison: Comparison
    """The whole result, unredacted."""
    context: Context
    fail_on: str = "block"

    @property
    def verdict(self) -> Recommendation:
        return self.comparison.verdict.recommendation

    @property
    def reason(self) -> str:
        return self.context.redact(self.comparison.verdict.reason)

    @property
    def ok(self) -> bool:
        """False where the command would exit with 2."""
        failing = self.verdict in ("block", self.fail_on) or bool(self.comparison.gate_failures)
        return self.fail_on == "never" or not failing

    def markdown(self) -> str:
        """The pull request comment."""
        return markdown.comment(self.comparison, self.context)

    def json(self) -> str:
        return document.render(self.comparison, self.context)

    def html(self) -> str:
        """A page that works offline."""
        from eval_compare.reports import page

        return page.render(self.comparison, self.context)

    def __str__(self) -> str:
        return unstyle(console.render(self.comparison, self.context))

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {self.reason}>"

    def _repr_markdown_(self) -> str:
        return self.markdown()
