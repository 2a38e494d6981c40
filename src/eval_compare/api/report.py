"""A comparison with the ways to show it."""

from dataclasses import dataclass
from functools import cached_property

from click import unstyle
from msgspec.structs import replace

from eval_compare.api.rechecks.rerun import rerun_of
from eval_compare.core.model.result import Comparison, Recommendation
from eval_compare.core.model.runs import Run
from eval_compare.reports import console, json, markdown, page
from eval_compare.reports import report as plain
from eval_compare.reports.build import build_report
from eval_compare.reports.context import Context
from eval_compare.settings import Settings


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
        """Whether the check passes. If not, the command exits with 2."""
        failing = self.verdict in ("block", self.fail_on) or bool(self.comparison.failed_gates)
        return self.fail_on == "never" or not failing

    def markdown(self) -> str:
        """Returns the pull request comment."""
        return markdown.comment(self.view)

    def json(self) -> str:
        return json.render(self.view).decode()

    def html(self) -> str:
        """Returns a page that works offline."""
        return page.render(self.view)

    def __str__(self) -> str:
        return unstyle(console.render(self.view))

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {self.reason}>"

    def _repr_markdown_(self) -> str:
        return self.markdown()


def report_on(
    comparison: Comparison, candidate: Run, context: Context, settings: Settings
) -> Report:
    """Returns the report, with the command that runs its findings in the working folder."""
    rerun = rerun_of(comparison.to_run_again, candidate, settings, context.redact)
    return Report(comparison, replace(context, rerun=rerun), settings.fail_on)
