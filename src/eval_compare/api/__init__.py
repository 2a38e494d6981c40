"""The library: resolve, load, compare, write. The command, action and server all call it."""

from eval_compare.api.library import compare, load
from eval_compare.api.report import Report
from eval_compare.core.model.runs import Run

__all__ = ["Report", "Run", "compare", "load"]
