"""`{select}`: each eval tool's arguments to run only the suspects, uncached."""

from collections.abc import Callable

from eval_compare.api.rechecks.selection import inspect_ai, lm_eval, promptfoo, pytest
from eval_compare.api.rechecks.selection.request import Request, cannot_select
from eval_compare.core.model.runs import Run
from eval_compare.errors import quote_some

__all__ = ["Request", "Selector", "selector_for"]

Selector = Callable[[Request], list[str]]

_SELECTORS: dict[str, Selector] = {
    "promptfoo": promptfoo.select,
    "Inspect AI": inspect_ai.select,
    "JUnit XML": pytest.select,
    "lm-evaluation-harness": lm_eval.select,
}


def selector_for(candidate: Run) -> Selector:
    """Totals beside the cases play no part, since a total is never run again."""
    tables = [table for table in candidate.tables if not table.aggregate]
    formats = sorted({table.format for table in tables or candidate.tables})
    if len(formats) == 1 and formats[0] in _SELECTORS:
        return _SELECTORS[formats[0]]
    raise cannot_select(
        "it needs the cases of one of promptfoo, Inspect AI, pytest and lm-evaluation-harness, "
        f"and the results were read as {quote_some(formats)}"
    )
