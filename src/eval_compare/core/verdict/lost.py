"""Results that the baseline has and the candidate lacks: cases, scores and trials."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Floats, from_each_row, row_any, where
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.reasons import Reason, Side, doubt, failed_gate
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.verdict.changes import Changes, pairs_of
from eval_compare.settings import Policy

_MANY_TRIALS = 0.5
"""The share of its trials that must newly error for a case to be a finding."""


@dataclass(frozen=True, kw_only=True)
class Lost:
    """The arrays are by case, and leave out what is accepted."""

    reasons: list[Reason]
    lacks_results: Bools
    is_serious_loss: Bools
    is_errored: Bools
    """Whether it has an error for which a result could change the verdict."""


def find_lost(suite: Suite, changes: Changes) -> Lost:
    has_result, has_error = suite.has_result(), suite.has_error()
    is_open = ~suite.accepts.whole_cases() & ~suite.waived.loss
    is_removed = (changes.statuses == "removed") & (not suite.policy.partial)
    is_unscored = changes.statuses == "unscored"
    errored_share = _errored_share(suite, CANDIDATE, has_error)
    more_errors = errored_share - _errored_share(suite, BASELINE, has_error)

    was_scored = is_removed & has_result[:, BASELINE]
    is_gone = is_open & (was_scored | (is_unscored & changes.lacks_a_value))
    trials_gone = np.where(is_open & changes.is_compared, more_errors, 0.0)
    had = changes.is_compared | changes.lacks_a_value | was_scored
    too_many = list(_too_many(suite, changes, had, is_gone, trials_gone))

    is_new_error = has_error[:, CANDIDATE] & (changes.lacks_a_value | ~suite.baseline.has)
    many_errors = is_new_error | (more_errors >= _MANY_TRIALS)
    counts_each_error = any(reason.code == "too-many-lost" for reason in too_many)
    was_serious_and_good = suite.ratings.is_serious & _was_good(suite, has_result)
    # An error on the base branch must not switch a serious case off.
    stays_unscored = is_unscored & ~has_result[:, CANDIDATE] & was_serious_and_good
    still_passes_or_fails = suite.has_pass_flag() & ~is_unscored
    is_major = was_scored | (changes.lacks_a_value & ~still_passes_or_fails)
    return Lost(
        reasons=[
            *_incomplete_runs(suite),
            *too_many,
            *_dropped_metrics(suite, changes),
            *_baseline_errors(suite, changes, has_error),
        ],
        lacks_results=is_open & (is_removed | changes.lacks_a_value | many_errors | stays_unscored),
        is_serious_loss=is_open & is_major & was_serious_and_good,
        is_errored=is_open & (many_errors | (counts_each_error & (more_errors > 0))),
    )


def lost_allowance(cases: int, policy: Policy) -> float:
    if policy.max_lost is None:
        return min(max(3, cases * 0.05), cases / 4)
    if policy.max_lost.endswith("%"):
        return cases * float(policy.max_lost[:-1]) / 100
    return int(policy.max_lost)


def _errored_share(suite: Suite, run: int, has_error: Bools) -> Floats:
    """Returns the share of trials that errored, for each case that is scored on its others."""
    rows = suite.runs[run]
    return np.where(has_error[:, run], 0.0, rows.count(rows.errored()) / rows.trials.clip(min=1))


def _was_good(suite: Suite, has_result: Bools) -> Bools:
    """Returns whether a case's newest base result passed at times, or has only scores."""
    was_good = row_any(has_result[:, suite.base_runs])
    newest = BASELINE + has_result[:, suite.base_runs].argmax(axis=1)
    for grid in suite.grids:
        if grid.is_pass_flag:
            was_good[grid.cases] &= from_each_row(grid.values, newest[grid.cases]) != 0
    return was_good


def _too_many(
    suite: Suite, changes: Changes, was_there: Bools, is_gone: Bools, trials_gone: Floats
) -> Iterator[Reason]:
    """Yields a failed gate where too many cases are lost.

    The default allowance holds for each model, and the user's own over all of them.
    """
    had, missing = _with_totals(suite, changes, was_there)
    if missing.any():
        counted = int(had[suite.is_total].sum())
        yield doubt("totals-shrank", baseline=counted, candidate=counted - int(missing.sum()))

    models = suite.models_of(BASELINE)
    groups: dict[str | None, slice] = {None: slice(0, len(suite.cases))}
    if suite.policy.max_lost is None and len(models) > 1:
        groups = {model: suite.cases.of_model(model) for model in models}
    errored_trials = suite.candidate.count(suite.candidate.errored()) * changes.is_compared
    for model, group in groups.items():
        lost = is_gone[group].sum() + max(0.0, trials_gone[group].sum()) + missing[group].sum()
        allowed = lost_allowance(int(had[group].sum()), suite.policy)
        if lost > allowed + TOLERANCE:
            names = {suite.cases.name(group.start + place) for place in where(is_gone[group])}
            lost = round(float(lost), 6)
            yield failed_gate(
                "too-many-lost",
                gate="max-lost",
                change=lost,
                model=model,
                lost=lost,
                errored_trials=int(errored_trials[group].sum()),
                had=int(had[group].sum()),
                allowed=int(allowed + TOLERANCE),
                names=tuple(sorted(names)),
            )


def _with_totals(suite: Suite, changes: Changes, was_there: Bools) -> tuple[Floats, Floats]:
    """Returns how many cases each stood for in the baseline, and how many of a total's are gone."""
    had, missing = was_there.astype(float), np.zeros(len(was_there))
    if not suite.policy.partial:
        for pairs in pairs_of(suite.case_counts, changes.is_matched):
            had[pairs.cases] = pairs.values(BASELINE).round()
            missing[pairs.cases] = -pairs.gains.round().clip(max=0)
    return had, missing * ~suite.accepts.whole_cases()


def _incomplete_runs(suite: Suite) -> Iterator[Reason]:
    sides: dict[Side, int] = {"candidate": CANDIDATE, "baseline": BASELINE}
    for side, run in sides.items():
        if table := suite.runs[run].run.aborted:
            yield failed_gate(
                "incomplete-run",
                gate="incomplete-run",
                side=side,
                file=table.file,
                cause=table.aborted,
            )


def _dropped_metrics(suite: Suite, changes: Changes) -> Iterator[Reason]:
    dropped = suite.baseline.run.metrics - changes.metrics
    if suite.policy.partial:
        dropped &= set(_metrics_of_cases_that_ran(suite, changes))
    if dropped:
        yield doubt("metrics-dropped", names=tuple(sorted(dropped)))


def _metrics_of_cases_that_ran(suite: Suite, changes: Changes) -> Iterator[str]:
    for grid in suite.grids:
        if (grid.has_value(BASELINE) & changes.is_matched[grid.cases]).any():
            yield grid.metric


def _baseline_errors(suite: Suite, changes: Changes, has_error: Bools) -> Iterator[Reason]:
    never_scored = (changes.statuses == "unscored") & has_error[:, BASELINE]
    for run in suite.base_runs[1:]:
        never_scored &= has_error[:, run] | ~suite.runs[run].has
    if never_scored.sum() > lost_allowance(int(changes.is_matched.sum()), suite.policy):
        yield doubt("baseline-errored", cases=int(never_scored.sum()))
