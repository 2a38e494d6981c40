"""The pull request comment and the job summary, each with as much detail as fits."""

from collections.abc import Callable, Iterable

from eval_compare.errors import EvalCompareError
from eval_compare.reports.context import Context
from eval_compare.reports.markdown import layout
from eval_compare.reports.markdown.detail import COMMENT_DETAILS, SUMMARY_DETAILS, Detail
from eval_compare.reports.markdown.layout import HEADING
from eval_compare.reports.view import ErrorView, View

__all__ = ["COMMENT_CHARACTERS", "HEADING", "SUMMARY_BYTES", "comment", "failure", "summary"]

COMMENT_CHARACTERS = 65_000
"""GitHub takes 65,536, and the rest is for the sticky comment's marker."""
SUMMARY_BYTES = 1_000_000


def comment(view: View) -> str:
    room = COMMENT_CHARACTERS - view.context.reserved_characters
    return _first_that_fits(view, COMMENT_DETAILS, lambda text: len(text) <= room)


def summary(view: View) -> str:
    return _first_that_fits(view, SUMMARY_DETAILS, lambda text: len(text.encode()) <= SUMMARY_BYTES)


def failure(error: EvalCompareError, context: Context) -> str:
    return layout.failure(ErrorView(error, context))


def _first_that_fits(view: View, details: Iterable[Detail], fits: Callable[[str], bool]) -> str:
    for detail in details:
        text = layout.report(view, detail)
        if fits(text):
            return text
    return layout.verdict_only(view)
