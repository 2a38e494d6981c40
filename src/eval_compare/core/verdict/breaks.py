"""The test for broken cases, on one try of each case."""

from dataclasses import dataclass

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Ints, distinct, from_each_row, places_of
from eval_compare.core.model.grid import CANDIDATE
from eval_compare.core.model.reasons import NOISE_GATE, Group, Reason, failed_gate
from eval_compare.core.statistics import breaks
from eval_compare.core.statistics.breaks import Terms
from eval_compare.core.statistics.trials import trial_terms, worst_of_each_unit
from eval_compare.core.verdict.groups import Groups, breaks_needed, one_chance
from eval_compare.core.verdict.tries import Runs, Tries
from eval_compare.core.verdict.usual import Usuals

_FEWEST_BROKEN = 3


@dataclass(frozen=True, kw_only=True)
class BreakTest:
    chance: float
    """That an unchanged system loses this much."""
    group: Group | None
    """The group that gives this chance. None where it is the whole."""
    cases: Ints
    """That group's."""
    points: Ints
    """By case, its loss."""
    terms: Terms
    unit_of: Ints

    def chance_without(self, cases: Bools) -> float:
        """Returns that group's own chance, had these cases lost nothing."""
        units = distinct(self.unit_of[self.cases])
        left_out = places_of(
            distinct(self.unit_of[self.cases[cases[self.cases]]]), self.terms.units
        )
        return self.terms.chance(units, less=int(self.terms.observed[left_out].sum()))


def judge_breaks(suite: Suite, usuals: Usuals, groups: Groups, runs: Runs) -> BreakTest:
    """Tests the grids in `runs`, of which there is at least one."""
    losses, of_trials = [], []
    for grid, its_runs in runs.items():
        candidate = from_each_row(grid.values, its_runs)
        losses.append(breaks.run_losses(grid.cases, candidate, usuals[grid]))
        if terms := trial_terms(grid, usuals[grid], its_runs):
            of_trials.append(terms)

    def terms_by(unit_of: Ints) -> tuple[Terms, Ints]:
        found = [worst_of_each_unit(of_trials, unit_of)] if of_trials else []
        return breaks.one_for_each_unit([*found, breaks.terms_of(losses, unit_of)]), unit_of

    # One cause can break a case under every model. So across models, it counts once.
    by_case = by_key = terms_by(np.arange(len(suite.cases)))
    if len(suite.cases.numbers) > 1:
        by_key = terms_by(suite.cases.key_numbers())

    # A group that is too small ever to fail the test need not use up any of alpha.
    fewest = 1 if of_trials else breaks_needed(suite)
    tested: dict[Group | None, tuple[Ints, Terms, Ints]] = {None: (by_case[1], *by_key)}
    chances: dict[Group | None, float] = {}
    for group, cases in groups.items():
        terms, unit_of = by_case if group.kind == "model" else by_key
        units = distinct(unit_of[cases])
        if len(units) >= fewest:
            tested[group] = cases, terms, unit_of
            chances[group] = terms.chance(units)
    of_whole: dict[Group | None, float] = {None: by_key[0].chance(by_key[0].units)}
    chance, worst = one_chance(of_whole, chances)

    points = np.zeros(len(suite.cases), np.intp)
    points[by_case[0].units] = by_case[0].observed
    cases, terms, unit_of = tested[worst]
    return BreakTest(
        chance=chance, group=worst, cases=cases, points=points, terms=terms, unit_of=unit_of
    )


def most_cases_broke(suite: Suite, tries: Tries, runs: Runs) -> Reason | None:
    """Returns a failed gate if half of the good cases broke.

    A small suite has too few cases for any test, and half of it breaking is no noise.
    """
    broke = tries.broke_in(runs)
    good = broke.copy()
    for grid in runs:
        can_break = tries.marks[grid].can_break & grid.has_value(CANDIDATE)
        good[grid.cases] |= can_break & tries.was_good[grid.cases]
    keys = suite.cases.key_numbers()
    parts: dict[str | None, slice] = {None: slice(0, len(keys))}
    parts |= {model: suite.cases.of_model(model) for model in suite.cases.numbers}
    for model, part in parts.items():
        is_many = len(distinct(keys[part][broke[part]])) >= _FEWEST_BROKEN
        if is_many and 2 * broke[part].sum() >= good[part].sum():
            return failed_gate(
                "most-cases-broke",
                gate=NOISE_GATE,
                model=model,
                broke=int(broke[part].sum()),
                good=int(good[part].sum()),
            )
    return None


def lone_breaks(suite: Suite, tries: Tries) -> tuple[Bools, list[int]]:
    """Returns the cases that are bad only in the first run, and how many each base run has."""
    is_bad = tries.is_bad[:, [CANDIDATE, *suite.base_runs]]
    has_others = tries.here.bad + tries.here.good > 0
    is_lone = is_bad & (has_others & (is_bad.sum(axis=1) == 1))[:, None]
    return is_lone[:, 0] & tries.was_good, is_lone[:, 1:].sum(axis=0).tolist()
