"""Workflow commands that put the verdict and the first findings on the run's page."""

from collections.abc import Iterator

from eval_compare.core.model.reasons import Effect
from eval_compare.reports.redact import Redactor
from eval_compare.reports.report import Entry, Report
from eval_compare.reports.terminal import log_line

_MOST_FINDINGS = 9
"""GitHub shows ten of each level per step, and one is the verdict."""
_LONGEST_MESSAGE = 3000


def annotation(level: str, title: str, message: str, redact: Redactor) -> str:
    """Returns the command for a message that is not from a report. The title is our own words."""
    return _command(level, title, redact.start_of(message, _LONGEST_MESSAGE))


def annotations(report: Report, *, failing: bool) -> Iterator[str]:
    if report.verdict == "pass":
        return
    yield _command("error" if failing else "warning", f"Evals {report.verdict}", report.headline)
    for entry in report.findings[:_MOST_FINDINGS]:
        decides = entry[0].effect is Effect.BLOCK or report.verdict == "review"
        level = "error" if failing and decides else "warning"
        yield _command(level, "Eval finding", _about(entry, report))


def _about(entry: Entry, report: Report) -> str:
    case = entry[0]
    name = case.case_id
    if case.severity:
        name += f" ({case.severity})"
    if report.several_models:
        name += f" on {', '.join(other.model for other in entry)}"
    facts = filter(None, [case.what_happened, *case.remarks, case.record])
    return f"{name}: {'; '.join(facts)}"


def _command(level: str, title: str, message: str) -> str:
    text = log_line(message[: _LONGEST_MESSAGE + 1]).replace("%", "%25")
    return f"::{level} title={title}::{text}"
