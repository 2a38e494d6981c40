"""What the outcome columns mean: their direction, and which of them is "the score"."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.runs import ERRORED, PASSED, TOLERANCE, Column, Run, Table, plain
from eval_compare.settings import Policy


class Directions(Struct, frozen=True):
    lower_is_better: frozenset[str]
    disputed: frozenset[str]
    """Metrics that run one way in one file and the other way in another."""

    def sign(self, metric: str) -> int:
        return -1 if metric in self.lower_is_better else 1


def spelled_alike(runs: Sequence[Run]) -> list[Run]:
    """A header that was retyped, as from "exact_match" to "Exact Match", is the candidate's metric still."""
    ours = {metric for table in runs[0].tables for metric in table.outcomes}
    spellings = {plain(metric): metric for metric in sorted(ours - {PASSED})}

    def respelled(table: Table) -> Table:
        names = {
            metric: spellings.get(plain(metric), metric)
            for metric in table.outcomes.keys() - ours - {PASSED}
        }
        if len({names.get(metric, metric) for metric in table.outcomes}) < len(table.outcomes):
            return table
        return replace(
            table,
            outcomes={names.get(metric, metric): own for metric, own in table.outcomes.items()},
            pass_from=tuple(names.get(metric, metric) for metric in table.pass_from),
            lower_is_better={
                names.get(metric, metric): own for metric, own in table.lower_is_better.items()
            },
        )

    return [replace(run, tables=tuple(map(respelled, run.tables))) for run in runs]


def directions_of(runs: Sequence[Run], policy: Policy) -> Directions:
    told: dict[str, set[bool]] = {}
    for run in runs:
        for table in run.tables:
            for metric, lower in table.lower_is_better.items():
                told.setdefault(metric, set()).add(lower)
    disputed = frozenset(metric for metric, ways in told.items() if len(ways) > 1)
    told |= {
        name: {rule.direction == "lower"} for name, rule in policy.metrics.items() if rule.direction
    }
    return Directions(
        frozenset(metric for metric, ways in told.items() if ways == {True}), disputed
    )


def headline_scores(metrics: Iterable[str]) -> list[str]:
    """The overall score where there is one, and otherwise every score."""
    scores = [metric for metric in metrics if metric != PASSED]
    return ["score"] if "score" in scores else scores


def in_reading_order(metrics: Iterable[str]) -> list[str]:
    return sorted(metrics, key=lambda metric: (metric != PASSED, metric != "score", metric))


def has_pass_flag(table: Table) -> bool:
    return PASSED in table.outcomes and not table.pass_from


def outcomes_of(table: Table, directions: Directions, policy: Policy) -> dict[str, Column]:
    """A table's outcome columns, with the pass flag that `--pass-threshold` or a metric's direction makes."""
    threshold, scores = policy.pass_threshold, headline_scores(table.outcomes)
    if threshold is not None and scores and not has_pass_flag(table):
        return _with_pass(
            table, scores, directions, lambda value, sign: sign * (value - threshold) >= -TOLERANCE
        )
    verdicts = [metric for metric in table.pass_from if metric in table.outcomes]
    if not directions.lower_is_better.isdisjoint(verdicts):
        # Readers take true for right. For a metric such as "toxic" it is wrong.
        return _with_pass(table, verdicts, directions, lambda value, sign: value == (sign > 0))
    return table.outcomes


def _with_pass(
    table: Table, metrics: list[str], directions: Directions, passes: Callable[[float, int], bool]
) -> dict[str, Column]:
    checks = [
        [
            value if value is None or value != value else float(passes(value, sign))
            for value in table.outcomes[metric]
        ]
        for metric in metrics
        for sign in [directions.sign(metric)]
    ]
    return table.outcomes | {PASSED: all_pass(checks)}


def all_pass(checks: Sequence[Column]) -> Column:
    """One pass flag from several. An errored check leaves it unknown, unless another really failed."""
    if len(checks) == 1:
        return checks[0]
    return [passes_all(row) for row in zip(*checks, strict=True)]


def passes_all(checks: Sequence[float | None]) -> float | None:
    if 0 in checks:
        return 0.0
    passes = checks.count(1)
    if passes + checks.count(None) < len(checks):
        return ERRORED
    return 1.0 if passes else None
