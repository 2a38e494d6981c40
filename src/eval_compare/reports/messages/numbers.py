"""Numbers and counts as people read them."""

from collections.abc import Collection

from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote_some

USAGE_NAMES = {"cost_usd": "cost per case", "latency_ms": "latency", "tokens": "tokens per case"}
_MOST_DIGITS = 11
_SINGULARS = {
    "They": "It",
    "they": "it",
    "them": "it",
    "their": "its",
    "are": "is",
    "were": "was",
    "have": "has",
    "do": "does",
    "fail": "fails",
}


def number(value: float, digits: int = 3) -> str:
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def distinct(first: float, second: float) -> tuple[str, str]:
    """Returns two numbers with enough digits to show that they differ."""
    if first != second:
        for digits in range(3, _MOST_DIGITS + 1):
            texts = number(first, digits), number(second, digits)
            if texts[0] != texts[1]:
                return texts
    return number(first), number(second)


def mean_text(metric: str, value: float) -> str:
    if metric == PASSED:
        return f"{number(value * 100)}%"
    return number(value)


def distinct_means(metric: str, first: float, second: float) -> tuple[str, str]:
    if metric != PASSED:
        return distinct(first, second)
    first_text, second_text = distinct(first * 100, second * 100)
    return f"{first_text}%", f"{second_text}%"


def usage_text(metric: str, value: float) -> str:
    if metric == "tokens":
        return number(value)
    if metric == "latency_ms":
        return f"{number(value / 1000)} s" if value >= 1000 else f"{number(value)} ms"
    if value < 0.01:
        return f"{value:.6f}".rstrip("0").rstrip(".") + " USD"
    return f"{number(value)} USD"


def span(low: object, high: object) -> str:
    if low == high:
        return str(low)
    return f"{low} to {high}"


def agreeing(count: float, one: str, several: str) -> str:
    """Returns the word that goes with a count, such as "is" or "are"."""
    return one if count == 1 else several


def agreeing_words(count: int) -> dict[str, str]:
    """Returns the fields of a template, such as `{are}`, in the form that goes with a count."""
    return {several: agreeing(count, one, several) for several, one in _SINGULARS.items()}


def counted(names: Collection[str], noun: str, most_named: int = 3) -> str:
    """Returns a text such as: 2 cases ("a", "b")."""
    return f"{plural(len(names), noun)} ({quote_some(names, most_named)})"
