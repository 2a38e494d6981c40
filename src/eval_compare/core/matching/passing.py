"""The pass flag of a table that has none of its own."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from eval_compare.core.model.columns import is_scored
from eval_compare.core.model.runs import ERRORED, PASSED, TOLERANCE, Column, Table
from eval_compare.core.model.sparse import by_row, converted


def headline_scores(metrics: Iterable[str]) -> list[str]:
    """Returns the overall score where there is one, and otherwise every score."""
    scores = [metric for metric in metrics if metric != PASSED]
    return ["score"] if "score" in scores else scores


def has_pass_flag(table: Table) -> bool:
    return PASSED in table.outcomes and not table.pass_from


def with_pass_flag(
    table: Table, sign: Callable[[str], int], threshold: float | None, dropped: Iterable[str]
) -> Table:
    """Makes the flag that `pass-threshold` asks for, or mends one that a reader made from metrics.

    Readers take true for right, but for a metric such as "toxic" it is wrong. And a metric may have
    been `dropped`, as ignored or as of unknown direction.
    """
    outcomes = dict(table.outcomes)
    scores = headline_scores(outcomes)
    verdicts = [metric for metric in table.pass_from if metric in outcomes]
    if threshold is not None and scores and not has_pass_flag(table):
        checks = [_at_least(outcomes[metric], threshold, sign(metric)) for metric in scores]
    elif -1 in map(sign, verdicts) or not set(dropped).isdisjoint(table.pass_from):
        checks = [_at_least(outcomes[name], max(0, sign(name)), sign(name)) for name in verdicts]
    else:
        return table
    outcomes.pop(PASSED, None)
    if checks:
        outcomes[PASSED] = all_pass(checks)
    return replace(table, outcomes=outcomes, pass_from=table.pass_from or tuple(scores))


def _at_least(column: Column, threshold: float, sign: int) -> Column:
    def reaches(value: float | None) -> float | None:
        return float(sign * (value - threshold) >= -TOLERANCE) if is_scored(value) else value

    return converted(column, lambda values: list(map(reaches, values)))


def all_pass(checks: Sequence[Column]) -> Column:
    """Returns one pass flag from several columns of them."""
    if len(checks) == 1:
        return checks[0]
    return list(map(passes_all, by_row(checks)))


def passes_all(checks: Sequence[float | None]) -> float | None:
    """Returns 1 if every check passed.

    An errored check leaves the result unknown, unless another check really failed.
    """
    if 0 in checks:
        return 0.0
    passes = checks.count(1)
    if passes + checks.count(None) < len(checks):
        return ERRORED
    return 1.0 if passes else None
