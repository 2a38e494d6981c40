"""The cases of all runs, in one list. From here on a case is known by its number in that list."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.ids import case_keys, tasks_of
from eval_compare.core.matching.inputs import InputText
from eval_compare.core.matching.models import ModelNames, spellings
from eval_compare.core.matching.names import Naming
from eval_compare.core.matching.renames import RunCases, pair_leftovers, with_renames
from eval_compare.core.matching.rows import Rows, refuse_duplicates
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import ABSENT, Bools, Ints
from eval_compare.core.model.columns import joined
from eval_compare.core.model.reasons import Reason, note
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Policy


@dataclass(frozen=True, kw_only=True)
class Cases:
    """Cases are ordered by model and then key, so the order of a file's rows plays no part."""

    keys: list[str]
    models: list[str]
    numbers: dict[str, dict[str, int]]
    """By model, then key."""
    former_keys: dict[str, str]
    """Of the cases that were renamed, by their present key."""
    naming: Naming
    input_text: InputText

    def __len__(self) -> int:
        return len(self.keys)

    def name(self, case: int) -> str:
        return self.naming.name(self.keys[case])

    def spellings(self, key: str) -> set[str]:
        """Returns every name by which a setting may mean a case, its former one included."""
        names = self.naming.spellings(key)
        if key in self.former_keys:
            names |= self.naming.spellings(self.former_keys[key])
        return names

    def of_model(self, model: str) -> slice:
        first = next(iter(self.numbers[model].values()))
        return slice(first, first + len(self.numbers[model]))

    def most_of_one_model(self, mask: Bools) -> int:
        return max(int(mask[self.of_model(model)].sum()) for model in self.numbers)

    def key_numbers(self) -> Ints:
        """Returns by case a number that it shares with the same case under other models."""
        if len(self.numbers) == 1:
            return np.arange(len(self))
        numbers = dict(zip(dict.fromkeys(self.keys), count()))
        return np.array([numbers[key] for key in self.keys], np.intp)


class _Names(NamedTuple):
    """Each row's model and key."""

    models: Sequence[str]
    keys: Sequence[str]


def find_cases(runs: Sequence[Run], policy: Policy) -> tuple[Cases, list[Rows], list[Reason]]:
    """Returns the cases, each run's rows, and notes. The candidate and the baseline come first."""
    candidate, baseline, *_ = runs
    text = InputText([candidate, baseline])
    candidate_keys, *base_keys = case_keys(candidate, runs[1:], text)
    ours = RunCases(candidate, candidate_keys, text)
    models = ModelNames(candidate, baseline, policy)

    names = [_Names(joined(models.of_candidate(candidate)), joined(candidate_keys))]
    all_renames = []
    for run, keys in zip(runs[1:], base_keys, strict=True):
        renames = pair_leftovers(RunCases(run, keys, text), ours)
        all_renames.append(renames)
        keys = with_renames(keys, renames.keys)
        names.append(_Names(joined(models.of_base_run(run)), joined(keys)))

    numbers = _numbered(names, policy)
    tasks = tasks_of([candidate, baseline])
    cases = Cases(
        keys=[key for keys in numbers.values() for key in keys],
        models=[model for model, keys in numbers.items() for _ in keys],
        numbers=numbers,
        former_keys=all_renames[0].reported,
        naming=Naming(policy.show_text, frozenset(tasks if len(tasks) > 1 else ())),
        input_text=text,
    )
    notes = [note("model-renamed", old=old, new=new) for old, new in models.renamed.items()]
    all_rows: list[Rows] = []
    for run, its_names in zip(runs, names, strict=True):
        is_like_first = bool(all_rows) and its_names == names[0]
        row_cases = all_rows[0].cases if is_like_first else _row_cases(its_names, numbers)
        rows = Rows(run, row_cases, len(cases))
        try:
            refuse_duplicates(rows, cases.keys, cases.models, cases.naming, policy.repeats)
        except EvalCompareError as error:
            if len(all_rows) < 2:
                raise
            notes.append(note("history-run-unusable", run=run.name, problem=error.problem))
            rows = Rows(Run(run.name, ()), row_cases[:0], len(cases))
        all_rows.append(rows)
    return cases, all_rows, notes


def _numbered(runs: Sequence[_Names], policy: Policy) -> dict[str, dict[str, int]]:
    found: dict[str, list[str]] = {}
    for names in (runs[0], *(other for other in runs[1:] if other != runs[0])):
        for model, key in zip(*names, strict=True):
            found.setdefault(model, []).append(key)
    if policy.model is not None:
        wanted = policy.pair_model.get(policy.model, policy.model)
        found = {model: keys for model, keys in found.items() if wanted in spellings(model)}
        if found.keys().isdisjoint(runs[0].models):
            raise refusals.unknown_model(
                "--model", policy.model, "the candidate", set(runs[0].models)
            )
    numbers = count()
    return {
        model: dict(zip(sorted(dict.fromkeys(found[model])), numbers, strict=False))
        for model in sorted(found)
    }


def _row_cases(names: _Names, numbers: dict[str, dict[str, int]]) -> Ints:
    rows = zip(*names, strict=True)
    cases = [numbers[model][key] if model in numbers else ABSENT for model, key in rows]
    return np.array(cases, np.intp)
