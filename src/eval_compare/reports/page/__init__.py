"""The HTML page of a comparison: one file that works offline."""

from eval_compare.errors import EvalCompareError
from eval_compare.reports.context import Context
from eval_compare.reports.page import shell
from eval_compare.reports.page.cases import for_script, list_cases
from eval_compare.reports.view import ErrorView, View

_MOST_ACCEPT_ENTRIES = 200
_LONGEST_SHARED_EDIT = 4000


def render(view: View) -> str:
    listing = list_cases(view)
    edits = []
    for edit in view.shared_edits:
        edits.append(for_script(edit.example.edit(edit.part, _LONGEST_SHARED_EDIT)))
    directions = {row.direction for row in view.means if row.direction}
    got_better = view.verdict == "pass" and directions == {"better"}
    return shell.render(
        "comparison.html",
        styles=["comparison.css"],
        scripts=["evidence.js", "changes.js", "comparison.js"],
        data={
            "rows": listing.rows,
            "edits": edits,
            "gotBetter": got_better,
            "isAccepted": view.waiver is not None,
        },
        view=view,
        listing=listing,
        accept_entries=view.accept_entries(_MOST_ACCEPT_ENTRIES),
    )


def failure(error: EvalCompareError, context: Context) -> str:
    return shell.render("error.html", view=ErrorView(error, context))
