"""Runs that share one set of keys, with each base run's rows in the candidate's order."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.matching.by_case import ABSENT, RunByCase
from eval_compare.core.matching.ids import Keys, case_keys, tasks_of
from eval_compare.core.matching.inputs import InputText, in_the_candidates_prompt
from eval_compare.core.matching.metrics import Metrics
from eval_compare.core.matching.models import ModelNames
from eval_compare.core.matching.names import Naming
from eval_compare.core.matching.renames import RunCases, pair_leftovers, with_renames
from eval_compare.core.matching.suites import with_the_same_suites
from eval_compare.core.model import refusals
from eval_compare.core.model.columns import is_scored, joined, pick
from eval_compare.core.model.reasons import HistoryRunUnusable, ModelRenamed, Reason
from eval_compare.core.model.runs import Column, Run
from eval_compare.core.model.sparse import Sparse, among
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Policy

T = TypeVar("T")


class BaseRun:
    """The baseline or an earlier run, seen from the candidate."""

    def __init__(self, by_case: RunByCase, candidate: RunByCase, place: int) -> None:
        self.by_case = by_case
        self.place = place
        """0 for the baseline, then the run's place in the history as it was given."""
        self._candidate = candidate
        self.same_order = by_case.cases is candidate.cases

    @cached_property
    def rows(self) -> Sequence[int]:
        """For each of the candidate's rows, this run's row of the same case."""
        if self.same_order:
            return range(len(self.by_case.keys))
        rows = [ABSENT] * len(self._candidate.keys)
        for model, ours in self._candidate.cases.items():
            theirs = self.by_case.cases.get(model, {})
            for key, row in ours.items():
                rows[row] = theirs.get(key, ABSENT)
        return rows

    def pick(self, column: Sequence[T] | None, rows: Sequence[int]) -> list[T | None]:
        """This run's values of a column, for some of the candidate's rows."""
        if column is None:
            return [None] * len(rows)
        if self.same_order:
            return pick(column, rows)
        ours = map(self.rows.__getitem__, rows)
        return [None if row == ABSENT else column[row] for row in ours]

    def narrowed(self, rows: Sequence[int], theirs: Column, ours: Column) -> Sequence[int]:
        """Of the candidate's rows, at least those with a value in this run's column or its own."""
        if not isinstance(theirs, Sparse) or not isinstance(ours, Sparse):
            return rows
        filled = set(ours.cells)
        for row in theirs.cells:
            filled.add(self._candidate.row_of(self.by_case.models[row], self.by_case.keys[row]))
        return among(rows, filled)

    def value(self, metric: str, row: int) -> float | None:
        """For one of the candidate's rows. None where this run did not score it."""
        [value] = self.pick(self.by_case.outcomes.get(metric), [row])
        return value if is_scored(value) else None

    def is_a_copy(self, its_row: int) -> bool:
        """A cached result in the history repeats another, and would make the case look steady."""
        return self.place > 0 and its_row in self.by_case.cached_rows

    def left_over(self) -> list[int]:
        """This run's rows of the cases that the candidate does not have."""
        if self.same_order:
            return []
        rows: list[int] = []
        for model, theirs in self.by_case.cases.items():
            ours = self._candidate.cases.get(model, {})
            rows.extend(row for key, row in theirs.items() if key not in ours)
        return rows


class MatchedRuns(Struct, frozen=True, kw_only=True):
    """From here on a case is known by its row in the candidate."""

    candidate: RunByCase
    baseline: BaseRun
    history: list[BaseRun]
    """Newest first."""
    naming: Naming
    metrics: Metrics
    input_text: InputText
    former_keys: dict[str, str]
    """Of the cases that were renamed, by their present key."""
    notes: list[Reason]

    @property
    def base_runs(self) -> list[BaseRun]:
        return [self.baseline, *self.history]

    def name(self, row: int) -> str:
        return self.naming.name(self.candidate.keys[row])

    def spellings(self, key: str) -> set[str]:
        """Every name by which a setting may mean a case, its former one included."""
        names = self.naming.spellings(key)
        if key in self.former_keys:
            names |= self.naming.spellings(self.former_keys[key])
        return names

    def base_values(self, row: int) -> dict[str, float]:
        """A case's values in the newest base run that scored it."""
        for run in self.base_runs:
            if run.rows[row] != ABSENT and (values := run.by_case.values(run.rows[row])):
                return values
        return {}

    def with_candidate(self, candidate: RunByCase) -> "MatchedRuns":
        """Other results for the candidate's very rows."""
        return replace(self, candidate=candidate)

    def in_turn(self, turn: int) -> "MatchedRuns":
        """With another of the runs as the candidate, and the next as its baseline."""
        runs = [self.candidate, *(run.by_case for run in self.base_runs)]
        candidate, *base_runs = runs[turn:] + runs[:turn]
        baseline, *history = (BaseRun(run, candidate, n) for n, run in enumerate(base_runs))
        return replace(self, candidate=candidate, baseline=baseline, history=history)


def match_runs(
    *, baseline: Run, candidate: Run, history: Sequence[Run] = (), policy: Policy
) -> MatchedRuns:
    candidate, baseline, *history = with_the_same_suites([candidate, baseline, *history])
    metrics = Metrics(candidate, baseline, policy)
    candidate = metrics.applied_to(candidate)
    base_runs = [metrics.applied_to(run) for run in (baseline, *history)]
    base_runs = in_the_candidates_prompt(base_runs, candidate)
    text = InputText([candidate, base_runs[0]])
    candidate_keys, *base_keys = case_keys(candidate, base_runs, text)
    base_keys, former_keys = _renamed(
        RunCases(candidate, candidate_keys, text), base_runs, base_keys, text
    )
    tasks = tasks_of([candidate, baseline])
    naming = Naming(policy.show_text, frozenset(tasks if len(tasks) > 1 else ()))
    models = ModelNames(candidate, baseline, policy)
    notes: list[Reason] = [ModelRenamed(old=old, new=new) for old, new in models.renamed.items()]

    def by_case(
        run: Run, keys: Keys, model_columns: list[Sequence[str]], like: RunByCase | None = None
    ) -> RunByCase:
        found = RunByCase(run, joined(keys), joined(model_columns), policy, like)
        found.refuse_duplicates(naming, policy.repeats)
        return found

    ours = by_case(candidate, candidate_keys, models.of_candidate(candidate))
    if policy.model is not None and not ours.cases:
        raise refusals.unknown_model("--model", policy.model, "the candidate", set(ours.models))
    usable = []
    for place, (run, keys) in enumerate(zip(base_runs, base_keys, strict=True)):
        try:
            usable.append(BaseRun(by_case(run, keys, models.of_base_run(run), ours), ours, place))
        except EvalCompareError as error:
            if not usable:
                raise
            notes.append(HistoryRunUnusable(run=run.name, problem=error.problem))
    return MatchedRuns(
        candidate=ours,
        baseline=usable[0],
        history=usable[1:],
        naming=naming,
        metrics=metrics,
        input_text=text,
        former_keys=former_keys,
        notes=notes,
    )


def _renamed(
    candidate: RunCases, base_runs: Sequence[Run], base_keys: Sequence[Keys], text: InputText
) -> tuple[list[Keys], dict[str, str]]:
    """The base runs' keys as the candidate has them, and the baseline's names that changed."""
    renames = [
        pair_leftovers(RunCases(run, keys, text), candidate)
        for run, keys in zip(base_runs, base_keys, strict=True)
    ]
    renamed = [
        with_renames(keys, found.keys) for keys, found in zip(base_keys, renames, strict=True)
    ]
    return renamed, renames[0].reported
