"""The pull request comment and the job summary, each with as much detail as fits."""

from collections.abc import Callable, Iterable

from eval_compare.reports.markdown import layout
from eval_compare.reports.markdown.detail import COMMENT_DETAILS, SUMMARY_DETAILS, Detail
from eval_compare.reports.markdown.layout import HEADING, failure
from eval_compare.reports.report import Report

__all__ = ["COMMENT_CHARACTERS", "HEADING", "SUMMARY_BYTES", "comment", "failure", "summary"]

COMMENT_CHARACTERS = 65_000
"""GitHub takes 65,536, and the rest is for the sticky comment's marker."""
SUMMARY_BYTES = 1_000_000


def comment(report: Report) -> str:
    room = COMMENT_CHARACTERS - report.context.reserved_characters
    return _first_that_fits(report, COMMENT_DETAILS, lambda text: len(text) <= room)


def summary(report: Report) -> str:
    return _first_that_fits(
        report, SUMMARY_DETAILS, lambda text: len(text.encode()) <= SUMMARY_BYTES
    )


def _first_that_fits(report: Report, details: Iterable[Detail], fits: Callable[[str], bool]) -> str:
    for detail in details:
        text = layout.whole(report, detail)
        if fits(text):
            return text
    return layout.verdict_only(report)
