"""The HTML page of a comparison: one file that works offline."""

from eval_compare.reports.page import shell
from eval_compare.reports.page.cases import for_script, list_cases
from eval_compare.reports.report import ErrorReport, Report

_LONGEST_SHARED_EDIT = 4000


def render(report: Report) -> str:
    listing = list_cases(report)
    edits = [for_script(edit.exhibits(_LONGEST_SHARED_EDIT)) for edit in report.shared_edits]
    directions = {row.direction for row in report.means if row.direction}
    got_better = report.verdict == "pass" and directions == {"better"}
    return shell.render(
        "comparison.html",
        styles=["comparison.css"],
        scripts=["evidence.js", "changes.js", "comparison.js"],
        data={
            "rows": listing.rows,
            "edits": edits,
            "gotBetter": got_better,
            "isAccepted": report.waiver is not None,
        },
        report=report,
        listing=listing,
    )


def failure(error: ErrorReport) -> str:
    return shell.render("error.html", report=error)
