"""What the outcome columns mean: which are metrics, and in which direction each runs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from eval_compare.core.matching.names import Globs
from eval_compare.core.matching.passing import has_pass_flag, with_pass_flag
from eval_compare.core.model.columns import is_scored, mean
from eval_compare.core.model.runs import PASSED, Column, Run, Table
from eval_compare.core.model.text import normalised_name
from eval_compare.core.statistics.differences import estimate
from eval_compare.settings import MetricRule, Policy

_CLEAR_GAP = 3.0
"""Standard errors between the scores of passing and of failing rows."""


def in_reading_order(metrics: Iterable[str]) -> list[str]:
    return sorted(metrics, key=lambda metric: (metric != PASSED, metric != "score", metric))


class MetricRules:
    """The user's `[metrics]` settings. For each key an exact name goes first, then later globs."""

    def __init__(self, policy: Policy) -> None:
        exact_last = sorted(policy.metrics.items(), key=lambda item: not _is_glob(item[0]))
        self._globs = Globs((name, (name, rule)) for name, rule in exact_last)
        self._rules: dict[str, MetricRule] = {}

    def of(self, metric: str) -> MetricRule:
        if metric not in self._rules:
            values: dict[str, Any] = {}
            for name, rule in self._globs.matching([metric]):
                stated = rule.model_dump(exclude_none=True)
                # A glob such as "*" must not turn the pass flag round, or switch it off.
                if metric == PASSED and _is_glob(name):
                    stated.pop("direction", None)
                values |= stated
            self._rules[metric] = MetricRule(**values)
        return self._rules[metric]

    def names_used_by(self, metrics: Iterable[str]) -> set[str]:
        return {name for name, _ in self._globs.matching(metrics)}


def _is_glob(name: str) -> bool:
    return "*" in name or "?" in name


class Metrics:
    """Gives every field of every run its role, from the candidate, baseline and settings."""

    def __init__(self, candidate: Run, baseline: Run, policy: Policy) -> None:
        self.rules = MetricRules(policy)
        self._threshold = policy.pass_threshold
        self._ours = {metric for table in candidate.tables for metric in table.outcomes}
        self._spellings = {
            normalised_name(metric): metric for metric in sorted(self._ours - {PASSED})
        }
        tables = [*candidate.tables, *map(self._respelled, baseline.tables)]
        self.fields = {name for table in tables for name in (*table.outcomes, *table.unknown)}

        told = _told_by(tables)
        self.disputed = {metric for metric, ways in told.items() if len(ways) > 1}
        """Metrics that run one way in one file and the other way in another."""
        self._lower = {metric: ways.pop() for metric, ways in told.items() if len(ways) == 1}
        for name in self.fields:
            if (direction := self.rules.of(name).direction) in ("higher", "lower"):
                self._lower[name] = direction == "lower"
        self._told = {name: ways.pop() for name, ways in _told_by(candidate.tables).items()}

        self.undirected: set[str] = set()
        """Scores whose name is used both ways, and whose direction nothing tells."""
        for name in {name for table in tables for name in table.either_way} - self._lower.keys():
            lower = _lower_goes_with_passing(name, tables)
            if lower is None:
                self.undirected.add(name)
            else:
                self._lower[name] = lower

    def sign(self, metric: str) -> int:
        return -1 if self._lower.get(metric) else 1

    def applied_to(self, run: Run) -> Run:
        return replace(run, tables=tuple(map(self._with_roles, run.tables)))

    def without_turned_metrics(self, earlier: Run) -> Run:
        """Returns a history run without the metrics whose direction the tool has since turned."""
        tables = []
        for table in earlier.tables:
            told = table.lower_is_better.items()
            turned = {metric for metric, lower in told if self._told.get(metric, lower) != lower}
            kept = {name: column for name, column in table.outcomes.items() if name not in turned}
            tables.append(replace(table, outcomes=kept))
        return replace(earlier, tables=tuple(tables))

    def _with_roles(self, table: Table) -> Table:
        table = self._respelled(table)
        outcomes: dict[str, Column] = {}
        unknown: dict[str, Column] = {}
        for name, column in (*table.unknown.items(), *table.outcomes.items()):
            direction = self.rules.of(name).direction
            is_known = name in table.outcomes and name not in self.undirected
            if direction != "ignore":
                (outcomes if is_known or direction else unknown)[name] = column
        dropped = table.outcomes.keys() - outcomes.keys()
        table = replace(table, outcomes=outcomes, unknown=unknown)
        return with_pass_flag(table, self.sign, self._threshold, dropped)

    def _respelled(self, table: Table) -> Table:
        """Returns the table with its metrics spelled as in the candidate.

        A header retyped from "exact_match" to "Exact Match" is still the candidate's metric.
        """
        others = table.outcomes.keys() - self._ours - {PASSED}
        names = {metric: self._spellings.get(normalised_name(metric), metric) for metric in others}
        outcomes = {names.get(name, name): column for name, column in table.outcomes.items()}
        if not names or len(outcomes) < len(table.outcomes):
            return table
        directions = table.lower_is_better.items()
        return replace(
            table,
            outcomes=outcomes,
            pass_from=tuple(names.get(name, name) for name in table.pass_from),
            either_way=tuple(names.get(name, name) for name in table.either_way),
            lower_is_better={names.get(name, name): lower for name, lower in directions},
        )


def _told_by(tables: Iterable[Table]) -> dict[str, set[bool]]:
    told: dict[str, set[bool]] = {}
    for table in tables:
        for metric, lower in table.lower_is_better.items():
            told.setdefault(metric, set()).add(lower)
    return told


def _lower_goes_with_passing(metric: str, tables: Sequence[Table]) -> bool | None:
    """Returns what the pass flag says of a score's direction. None where it does not tell."""
    passing: list[float] = []
    failing: list[float] = []
    for table in tables:
        if has_pass_flag(table) and metric in table.outcomes:
            for passed, value in zip(table.outcomes[PASSED], table.outcomes[metric], strict=True):
                if is_scored(passed) and is_scored(value):
                    (passing if passed else failing).append(value)
    if not passing or not failing:
        return None
    is_parted = max(passing) < min(failing) or max(failing) < min(passing)
    errors = [estimate(np.array(values)).error for values in (passing, failing)]
    gap = mean(failing) - mean(passing)
    is_clear = min(len(passing), len(failing)) >= 5 and abs(gap) > _CLEAR_GAP * sum(errors)
    return gap > 0 if is_parted or is_clear else None
