"""How each DeepEval case was judged: its metrics, with their judges, thresholds and criteria."""

from functools import lru_cache

from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.tools.deepeval.shapes import Case
from eval_compare.readers.tools.descriptions import describe

_G_EVAL = "GEval"
"""The suffix that DeepEval adds to the name of such a metric."""
_BETWEEN_PARTS = " \n \n"
_NOT_GIVEN = "None"

_MetricSetup = tuple[str, str | None, float | None, str]
"""A metric's name, judge, threshold and criteria."""


def grader_of(case: Case) -> str | None:
    """Returns None where a G-Eval metric failed before it wrote its criteria.

    Which spans run depends on the system, so of their metrics only the judges count.
    """
    setup: list[_MetricSetup] = []
    for metric in case.metrics_data or ():
        is_g_eval = _G_EVAL in metric.name
        if is_g_eval and metric.errored:
            return None
        criteria = _criteria(as_text(decoded(bytes(metric.verbose_logs)))) if is_g_eval else ""
        name = f"{metric.name}, marked flaky" if metric.flaky else metric.name
        setup.append((name, metric.evaluation_model, metric.threshold, criteria))
    if case.expectations_data:
        setup.append(("Expectations", case.expectations_data.evaluation_model, None, ""))
    if case.trace:
        for in_span in case.trace.span_metrics():
            if in_span.evaluation_model:
                setup.append(("Metrics in spans", in_span.evaluation_model, None, ""))
    if case.flaky:
        setup.append(("The case is marked flaky", None, None, ""))
    return _text(tuple(setup))


def _criteria(log: str) -> str:
    """Given criteria, the judge may write new steps on each run. So steps count only alone."""
    if not log.startswith("Criteria:\n"):
        return ""
    rest = log.removeprefix("Criteria:\n")
    rest, _, _ = rest.partition(f"{_BETWEEN_PARTS}Score: ")
    rest, _, rubric = rest.partition(f"{_BETWEEN_PARTS}Rubric:\n")
    criteria, _, steps = rest.partition(f"{_BETWEEN_PARTS}Evaluation Steps:\n")
    if criteria == _NOT_GIVEN:
        criteria = steps
    return criteria if rubric in ("", _NOT_GIVEN) else f"{criteria}\n{rubric}"


@lru_cache(maxsize=256)
def _text(setup: tuple[_MetricSetup, ...]) -> str | None:
    """The text is sorted, because metrics are listed in the order in which they finished."""
    texts = set()
    for name, judge, threshold, criteria in setup:
        line = describe(name, {"judge": judge, "threshold": threshold})
        texts.add(f"{line}\n{criteria}" if criteria else line)
    return "\n".join(sorted(texts)) or None
