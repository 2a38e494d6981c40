"""Compare two runs of an LLM eval, case by case, and say whether the second is worse."""

from typing import TYPE_CHECKING

from eval_compare.errors import EvalCompareError

if TYPE_CHECKING:
    from eval_compare.api import Report, Run, compare, load

__version__ = "1.1.0"
__all__ = ["EvalCompareError", "Report", "Run", "compare", "load"]


def __getattr__(name: str) -> object:
    """The library is imported on first use, so that the command can prepare its process first."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from eval_compare import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
