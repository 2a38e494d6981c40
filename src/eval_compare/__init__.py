"""Compare two runs of an LLM eval, case by case, and say whether the second is worse."""

from eval_compare.api import Report, Run, compare, load
from eval_compare.errors import EvalCompareError

__version__ = "1.2.0"
__all__ = ["EvalCompareError", "Report", "Run", "compare", "load"]
