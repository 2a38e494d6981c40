"""A run with one value per case, model and metric: files pooled, duplicates refused, trials averaged."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, count
from typing import TypeVar

from msgspec import Struct

from eval_compare.core.identity import Keys, Naming, case_keys
from eval_compare.core.metrics import Directions, directions_of, outcomes_of, spelled_alike
from eval_compare.core.models import DEFAULT_MODEL, VARIANT_SEPARATOR, model_names, unknown_model
from eval_compare.core.runs import (
    ERRORED,
    NO_LABELS,
    Column,
    Evidence,
    Labels,
    Run,
    Table,
    mean,
    pick,
    scored,
)
from eval_compare.core.templates import in_the_candidates_prompt
from eval_compare.errors import EvalCompareError, quote
from eval_compare.settings import Policy, Severity

T = TypeVar("T")


class Keyed(Struct, frozen=True):
    """Rows are numbered through all of the run's tables. A case with trials is known by its first row."""

    run: Run
    starts: list[int]
    cases: dict[str, dict[str, int]]
    """Model, then case key, to row."""
    trials: dict[int, list[int]]
    outcomes: dict[str, Column]
    trial_outcomes: dict[str, Column]
    usage: dict[str, Column]
    labels: Sequence[Labels]
    distinct_labels: set[Labels]

    def locate(self, row: int) -> tuple[Table, int]:
        index = bisect_right(self.starts, row) - 1
        return self.run.tables[index], row - self.starts[index]

    def values(self, row: int) -> dict[str, float]:
        """The metrics on which a case is scored."""
        return {
            metric: value
            for metric, column in self.outcomes.items()
            for value in scored([column[row]])
        }

    def evidence(self, row: int) -> Evidence:
        table, own_row = self.locate(row)
        return table.evidence(own_row)


class Lineup(Struct, frozen=True):
    """Runs that share one set of keys: the candidate, the baseline, then history, newest first."""

    runs: list[Keyed]
    naming: Naming
    directions: Directions
    notes: list[str]


def line_up(runs: Sequence[Run], policy: Policy) -> Lineup:
    runs = in_the_candidates_prompt(spelled_alike(runs))
    keys, naming = case_keys(runs, policy.show_text)
    models, notes = model_names(runs, policy)
    directions = directions_of(runs[:2], policy)
    keyed = []
    for index, run in enumerate(runs):
        try:
            keyed.append(_key(run, keys[index], models[index], naming, directions, policy))
        except EvalCompareError as error:
            if index < 2:
                raise
            notes.append(
                f"The earlier run {quote(run.name)} was left out of the history: {error.problem}"
            )
    if policy.model is not None and not keyed[0].cases:
        raise unknown_model(
            "--model", policy.model, "the candidate", sorted(set().union(*models[0]))
        )
    return Lineup(keyed, naming, directions, notes)


def _key(
    run: Run,
    keys: Keys,
    models: list[Sequence[str]],
    naming: Naming,
    directions: Directions,
    policy: Policy,
) -> Keyed:
    sizes = [len(table.ids) for table in run.tables]
    outcomes = _pool([outcomes_of(table, directions, policy) for table in run.tables], sizes)
    usage = _pool([table.usage for table in run.tables], sizes)
    labels = _join([table.labels or [NO_LABELS] * len(table.ids) for table in run.tables])
    cases, repeated = _index(_join(keys), _join(models))
    if policy.model is not None:
        wanted = policy.pair_model.get(policy.model, policy.model)
        cases = {
            m: rows
            for m, rows in cases.items()
            if wanted in (m, m.rpartition(VARIANT_SEPARATOR)[0])
        }
    trials = {rows[0]: rows for (model, _), rows in repeated.items() if model in cases}
    keyed = Keyed(
        run=run,
        starts=[0, *accumulate(sizes)][:-1],
        cases=cases,
        trials=trials,
        outcomes={name: _averaged(column, trials) for name, column in outcomes.items()},
        trial_outcomes=outcomes,
        usage={name: _averaged(column, trials) for name, column in usage.items()},
        labels=_merged(labels, trials, policy.severity),
        distinct_labels=set(labels),
    )
    for (model, key), rows in repeated.items():
        if model in cases:
            _refuse_duplicates(keyed, rows, naming, key, model, policy.repeats)
    return keyed


def _join(parts: Sequence[Sequence[T]]) -> Sequence[T]:
    return parts[0] if len(parts) == 1 else list(chain.from_iterable(parts))


def _pool(tables: list[dict[str, Column]], sizes: list[int]) -> dict[str, Column]:
    names = sorted(set[str]().union(*tables))
    return {
        name: _join(
            [
                columns.get(name) or [None] * size
                for columns, size in zip(tables, sizes, strict=True)
            ]
        )
        for name in names
    }


def _index(
    keys: Sequence[str], models: Sequence[str]
) -> tuple[dict[str, dict[str, int]], dict[tuple[str, str], list[int]]]:
    names = sorted(set(models))
    if len(names) == 1 and len(rows := dict(zip(keys, count()))) == len(keys):
        return {names[0]: rows}, {}
    cases: dict[str, dict[str, int]] = {model: {} for model in names}
    repeated: dict[tuple[str, str], list[int]] = {}
    for row, (key, model) in enumerate(zip(keys, models, strict=True)):
        first = cases[model].setdefault(key, row)
        if first is not row:
            repeated.setdefault((model, key), [first]).append(row)
    return cases, repeated


def _averaged(column: Column, trials: dict[int, list[int]]) -> Column:
    if not trials:
        return column
    averaged = list(column)
    for first, rows in trials.items():
        values = pick(column, rows)
        if known := scored(values):
            averaged[first] = mean(known)
        elif values.count(None) < len(values):
            averaged[first] = ERRORED
    return averaged


def _merged(
    labels: Sequence[Labels], trials: dict[int, list[int]], scale: Severity
) -> Sequence[Labels]:
    """A case has the highest severity, and all the tags and flags, of its trials."""

    def height(level: str) -> tuple[bool, int, str]:
        rank = scale.rank(level)
        return rank is None, rank or 0, level

    merged = list(labels) if trials else []
    for first, rows in trials.items():
        if len(found := set(pick(labels, rows))) > 1:
            merged[first] = Labels(
                max((own.severity for own in found if own.severity), key=height, default=None),
                tuple(sorted({tag for own in found for tag in own.tags})),
                tuple(sorted({flag for own in found for flag in own.flags})),
            )
    return merged or labels


def _refuse_duplicates(
    keyed: Keyed, rows: list[int], naming: Naming, key: str, model: str, repeats: bool
) -> None:
    table, start = keyed.locate(rows[0])
    second = rows[1]
    if keyed.locate(rows[-1])[0] is not table:
        second = rows[-1]
        fix = "Pooled files must not share a case. Rename one, or compare the files separately."
    elif repeats or table.trials is True:
        return
    elif table.trials is False:
        fix = "If these rows are trials of one case, add --repeats. Otherwise give each its own id or model."
    elif len({table.trials[row - rows[0] + start] for row in rows}) < len(rows):
        fix = "Two of its rows have the same trial. Number the trials, or add --repeats."
    else:
        return
    other, other_row = keyed.locate(second)
    case = quote(naming.name(key)) + ("" if model == DEFAULT_MODEL else f" (model {quote(model)})")
    problem = (
        f"case {case} is in both {quote(table.place(start))} and {quote(other.place(other_row))}."
    )
    raise EvalCompareError("duplicate-case", problem, fix)
