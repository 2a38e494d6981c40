"""The words for numbers, metrics and cases, shared by the verdict and every report."""

from collections.abc import Sequence

from eval_compare.core.models import DEFAULT_MODEL
from eval_compare.core.result import Pair
from eval_compare.core.runs import PASSED
from eval_compare.errors import quote, quote_some


def number(value: float, digits: int = 3) -> str:
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers with enough digits to show that they differ."""
    digits = next((n for n in range(3, 12) if number(first, n) != number(second, n)), 3)
    return number(first, digits), number(second, digits)


def metric_of(metric: str, model: str | None = None) -> str:
    name = "the pass rate" if metric == PASSED else quote(metric)
    return name if model in (None, DEFAULT_MODEL) else f"{name} of {quote(model)}"


def case_names(pairs: Sequence[Pair], most: int = 3) -> str:
    return quote_some(dict.fromkeys(pair.case_id for pair in pairs), most)
