"""The GitHub Action."""

# Importing it registers the words for the reasons that this package gives.
import eval_compare.reports.circumstances  # noqa: F401
from eval_compare.action.main import run_action

__all__ = ["run_action"]
