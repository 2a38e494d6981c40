"""Workflow commands that put the worst news on the run's page."""

from collections.abc import Iterator

from eval_compare.core.result import Comparison
from eval_compare.reports import phrases
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert

_MOST = 9
"""GitHub shows ten of each kind per step, and one is the verdict."""


def annotation(level: str, title: str, message: str, redact: Redactor) -> str:
    """The title is always our own words."""
    text = inert(redact.start_of(message, 3000), redact).replace("%", "%25")
    return f"::{level} title={title}::{text}"


def annotations(comparison: Comparison, redact: Redactor, *, failing: bool) -> Iterator[str]:
    verdict = comparison.verdict
    if verdict.recommendation != "pass":
        yield annotation(
            "error" if failing else "warning",
            f"Evals {verdict.recommendation}",
            verdict.reason,
            redact,
        )
    worst = (pair for pair in comparison.cases.regressed if not pair.flaky and not pair.accepted)
    for _, pair in zip(range(_MOST), worst, strict=False):
        severity = f" ({pair.level.name})" if pair.level.name else ""
        model = f" on {pair.model}" if phrases.has_models(comparison) else ""
        message = f"{pair.case_id}{severity}{model}: {phrases.what_happened(comparison, pair)}"
        yield annotation("error" if failing else "warning", "Eval regression", message, redact)
