"""A run in which every case has one result and one reason, as when its judge was switched off."""

from collections.abc import Iterator

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.reasons import Reason, doubt
from eval_compare.core.model.runs import Names, Table
from eval_compare.core.model.text import as_text

_FEWEST_CASES = 3


def one_result_reasons(suite: Suite) -> Iterator[Reason]:
    for table in suite.candidate.run.tables:
        if table.aggregate or len(table.ids) < _FEWEST_CASES or not _is_uniform(table):
            continue
        metrics, cases = tuple(table.outcomes), set(table.rough_names())
        earlier = [
            (other, row)
            for other in suite.baseline.run.tables
            for row, case in enumerate(other.rough_names())
            if case in cases
        ]
        results = [_result(other, row, metrics) for other, row in earlier]
        # Where the last failures were fixed, the baseline's passes had this reason too.
        ours = _result(table, 0, metrics)
        alike = [place for place, result in zip(earlier, results, strict=True) if result == ours]
        is_new = all(_reason(*place) != _reason(table, 0) for place in alike)
        if len(set(results)) > 1 and is_new:
            yield doubt("one-result-for-all", file=table.file)


def _is_uniform(table: Table) -> bool:
    if not table.outcomes or any(len(set(column)) > 1 for column in table.outcomes.values()):
        return False
    first = _reason(table, 0)
    return bool(first) and all(_reason(table, row) == first for row in range(len(table.ids)))


def _result(table: Table, row: int, metrics: Names) -> tuple[float | None, ...]:
    return tuple(table.outcome(metric, row) for metric in metrics)


def _reason(table: Table, row: int) -> str:
    return as_text(table.evidence(row).reason)
