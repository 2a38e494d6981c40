"""The first step: from runs and settings to a suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from eval_compare.core.matching import rechecks as further
from eval_compare.core.matching.accepts import Accepts
from eval_compare.core.matching.cases import Cases, find_cases
from eval_compare.core.matching.edits import find_edits
from eval_compare.core.matching.grids import grids_of
from eval_compare.core.matching.inputs import in_the_candidates_prompt
from eval_compare.core.matching.logs import refuse_a_log
from eval_compare.core.matching.mending import mend_errors
from eval_compare.core.matching.metrics import Metrics
from eval_compare.core.matching.rows import Rows
from eval_compare.core.matching.severity import labels_by_case, rate
from eval_compare.core.matching.suite import Suite
from eval_compare.core.matching.suites import with_the_same_suites
from eval_compare.core.matching.waivers import waived_drops, waived_otherwise
from eval_compare.core.model.arrays import ABSENT, Bools
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid, Limits
from eval_compare.core.model.runs import Column, Run, Table
from eval_compare.settings import Policy

NO_BASELINE = Run("", ())


@dataclass(frozen=True, kw_only=True)
class Runs:
    candidate: Run
    baseline: Run = NO_BASELINE
    history: Sequence[Run] = ()
    """Newest first."""
    rechecks: Sequence[Run] = ()
    base_rechecks: Sequence[Run] = ()
    """Both oldest first."""

    @property
    def files(self) -> tuple[str, ...]:
        runs = [self.baseline, self.candidate, *self.history, *self.rechecks, *self.base_rechecks]
        return tuple(table.file for run in runs for table in run.tables)


@dataclass(frozen=True)
class Rules:
    """The settings that a comparison is judged by."""

    policy: Policy
    today: date = date.min
    base_policy: Policy | None = None
    """The base commit's, against which the candidate's severities and accept entries are held."""
    waiver: Waiver | None = None


def match(runs: Runs, rules: Rules) -> Suite:
    policy, base_policy = rules.policy, rules.base_policy
    refuse_a_log(runs.baseline, runs.candidate)
    candidate, *base = with_the_same_suites([runs.candidate, runs.baseline, *runs.history])
    metrics = Metrics(candidate, base[0], policy)
    candidate, *base = map(metrics.applied_to, [candidate, *base])
    base[1:] = map(metrics.without_turned_metrics, base[1:])
    cases, rows, notes = find_cases([candidate, *in_the_candidates_prompt(base, candidate)], policy)
    # A cached result in the history repeats another, and would make the case look steady.
    rows[2:] = [earlier.without(earlier.cached()) for earlier in rows[2:]]

    rechecks = further.match(map(metrics.applied_to, runs.rechecks), rows[CANDIDATE], cases)
    in_its_own_prompt = rows[BASELINE].with_run(base[0])
    on_base = further.match(map(metrics.applied_to, runs.base_rechecks), in_its_own_prompt, cases)
    recheck_runs = range(len(rows), len(rows) + len(rechecks))
    copies = [n for n, each in zip(recheck_runs, rechecks, strict=True) if each.is_copy]
    whole_runs = [n for n, each in zip(recheck_runs, rechecks, strict=True) if each.is_whole]
    whole_runs = [run for run in whole_runs if run not in copies]
    for recheck in rechecks:
        rows[CANDIDATE], rest = mend_errors(rows[CANDIDATE], recheck.rows, metrics)
        rows.append(rest)
    rows += [recheck.rows for recheck in on_base]

    sides = rows[:2]
    accepts = Accepts(cases, policy.accept, base_policy.accept if base_policy else (), rules.today)
    grids = grids_of(cases, rows, lambda table: table.outcomes, metrics.sign)
    labels, baseline_labels = (labels_by_case(side, policy.severity) for side in sides)
    return Suite(
        cases=cases,
        runs=rows,
        base_runs=range(BASELINE, recheck_runs.start),
        rechecks=recheck_runs,
        base_rechecks=range(recheck_runs.stop, len(rows)),
        whole_runs=[CANDIDATE, *whole_runs],
        whole_base_run=max((n for n, each in enumerate(on_base) if each.is_whole), default=None),
        copies=copies,
        grids=_with_settings(grids, cases, accepts, metrics, rules),
        usage=grids_of(cases, sides, lambda table: table.usage, lambda _: -1),
        unknown=grids_of(cases, rows[: recheck_runs.start], lambda table: table.unknown),
        case_counts=grids_of(cases, sides, _case_counts),
        is_total=_totals(rows[CANDIDATE]) | _totals(rows[BASELINE]),
        labels=labels,
        baseline_labels=baseline_labels,
        ratings=rate(cases, labels, baseline_labels, policy, base_policy),
        edits=find_edits(cases, rows[CANDIDATE], rows[BASELINE], grids),
        accepts=accepts,
        waived=waived_otherwise(rules.waiver, cases, rows[CANDIDATE].has),
        metrics=metrics,
        policy=policy,
        notes=[*notes, *(note for each in (*rechecks, *on_base) for note in each.notes)],
    )


def _case_counts(table: Table) -> Mapping[str, Column]:
    return {"cases": table.case_counts} if table.case_counts else {}


def _totals(rows: Rows) -> Bools:
    is_total = np.zeros(len(rows.trials), bool)
    for table, cases in rows.tables():
        if table.aggregate:
            is_total[cases[cases != ABSENT]] = True
    return is_total


def _with_settings(
    grids: list[Grid], cases: Cases, accepts: Accepts, metrics: Metrics, rules: Rules
) -> list[Grid]:
    with_scores = set()
    for grid in grids:
        if not grid.is_pass_flag and (grid.has_value(CANDIDATE) & grid.has_value(BASELINE)).any():
            with_scores.add(grid.model)
    settled = []
    for grid in grids:
        limits = _limits(grid, metrics, rules.policy, has_scores=grid.model in with_scores)
        is_accepted = accepts.covers(grid.cases, grid.metric)
        is_accepted |= waived_drops(rules.waiver, cases, grid.cases, grid.metric)
        settled.append(replace(grid, limits=limits, is_accepted=is_accepted))
    return settled


def _limits(grid: Grid, metrics: Metrics, policy: Policy, *, has_scores: bool) -> Limits:
    def limit(of_metric: float | None, general: float | None) -> float | None:
        if of_metric is not None:
            return of_metric
        # A limit meant for a scale of 1 to 5 must not excuse a collapse in the pass rate.
        if grid.is_pass_flag and has_scores and general != 0:
            return None
        return general

    rule = metrics.rules.of(grid.metric)
    on_mean = limit(rule.max_regression, policy.max_regression)
    on_case = limit(rule.max_case_regression, policy.max_case_regression)
    # `max-regression` replaces the noise gate, unless `alpha` is set as well.
    has_noise_gate = policy.alpha > 0 if policy.alpha_is_set else on_mean is None
    return Limits(on_mean, on_case, has_noise_gate)
