"""How much a report shows. Each step gives up the least important detail that is left."""

from typing import NamedTuple


class Detail(NamedTuple):
    opened: int
    """Findings that open to their evidence."""
    text: int
    """Characters of each text."""
    findings: int
    """Further findings, as rows."""
    visible: int
    """Items of each list that matters to the verdict."""
    folded: int
    """Rows of each other list."""
    is_summary: bool = False
    """The job summary also lists what varies from run to run, and every way to accept."""


COMMENT_DETAILS = (
    Detail(opened=10, text=700, findings=100, visible=25, folded=10),
    Detail(opened=10, text=700, findings=50, visible=10, folded=10),
    Detail(opened=10, text=300, findings=30, visible=10, folded=0),
    Detail(opened=5, text=300, findings=10, visible=5, folded=0),
    Detail(opened=2, text=200, findings=3, visible=2, folded=0),
    Detail(opened=1, text=100, findings=0, visible=1, folded=0),
    Detail(opened=0, text=100, findings=1, visible=1, folded=0),
)
SUMMARY_DETAILS = (
    Detail(opened=100, text=2000, findings=2000, visible=200, folded=300, is_summary=True),
    Detail(opened=100, text=700, findings=2000, visible=100, folded=100, is_summary=True),
    Detail(opened=40, text=700, findings=500, visible=50, folded=50, is_summary=True),
    *COMMENT_DETAILS,
)
