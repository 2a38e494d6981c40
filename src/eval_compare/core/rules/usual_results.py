"""Each model's cases against their usual results, over all of its metrics."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.series import base_series, candidate_series, trials_of
from eval_compare.core.model.columns import as_range
from eval_compare.core.model.runs import PASSED
from eval_compare.core.model.sparse import narrowed
from eval_compare.core.rules.accepts import Accepts
from eval_compare.core.rules.limits import Limits
from eval_compare.core.statistics import trials
from eval_compare.core.statistics.base_history import BaseHistory
from eval_compare.core.statistics.breaks import CaseLoss, Losses, case_loss
from eval_compare.core.statistics.levels import known
from eval_compare.core.statistics.losses import Low, Lows, is_break, widest_variance
from eval_compare.core.statistics.metric import MetricHistory
from eval_compare.core.statistics.tail import Term


class Drop(Struct, frozen=True, gc=False):
    """The metric on which the candidate is furthest below a case's usual result."""

    metric: str
    depth: float
    loss: int

    @property
    def is_break(self) -> bool:
        return is_break(self.depth, self.loss)


class ModelLosses(NamedTuple):
    total: Losses
    drops: dict[int, Drop]
    """By row, for the cases that add to the observed loss."""


_CaseLows = tuple[tuple[str, Lows], ...]
"""Each metric on which some run of a case is low."""


class _TrialTerm(NamedTuple):
    term: Term
    drop: Drop | None


class UsualResults:
    def __init__(
        self,
        runs: MatchedRuns,
        model: str,
        accepts: Accepts,
        limits: Limits,
        earlier: Mapping[str, MetricHistory],
    ) -> None:
        """`earlier` are the `histories` of another look, against the same base runs."""
        self._runs = runs
        self.histories: dict[str, MetricHistory] = {}
        self._trials: dict[str, dict[int, trials.Trials]] = {}
        cases = runs.candidate.cases[model].values()
        totals = runs.candidate.total_rows
        rows = as_range([row for row in cases if row not in totals] if totals else list(cases))
        for metric in _comparable_metrics(runs):
            its_rows = narrowed(rows, runs.candidate.outcomes[metric])
            series = candidate_series(runs, metric, _not_accepted(its_rows, metric, accepts))
            known_before = earlier.get(metric)
            base = self._base_history(metric, series.rows, known_before)
            if base.runs_in_common(series.values):
                self.histories[metric] = MetricHistory(
                    base,
                    series.values,
                    allowed_drop=limits.on_case(metric, model) or 0.0,
                    earlier=known_before.yardstick if known_before else None,
                )
        if runs.candidate.trials or any(run.by_case.trials for run in runs.base_runs):
            self._trials = {metric: self._independent_trials(metric) for metric in self.histories}
        self.noisy = set(filter(self._shows_noise, self.histories))
        """The metrics on which the base runs differ from each other, or between their trials."""

    def _base_history(
        self, metric: str, rows: Sequence[int], earlier: MetricHistory | None
    ) -> BaseHistory:
        if earlier and earlier.base.rows == rows:
            return earlier.base
        return BaseHistory(rows, base_series(self._runs, metric, rows), is_score=metric != PASSED)

    def _shows_noise(self, metric: str) -> bool:
        history = self.histories[metric]
        rounding = history.yardstick.rounding
        if history.largest_base_drop > rounding:
            return True
        base_runs = (
            run for case in self._trials.get(metric, {}).values() for run in case.base_runs
        )
        return any(max(run) - min(run) > rounding for run in base_runs)

    def _independent_trials(self, metric: str) -> dict[int, trials.Trials]:
        history = self.histories[metric]
        cases = {}
        for row in history.rows:
            record = history.summary(row).record
            never_varies = metric == PASSED and row not in history.moved and record[0] in (0, 1)
            if not never_varies and len(known(record)) > 1:
                cases[row] = trials_of(self._runs, metric, row, record)
        return cases if trials.are_independent(list(cases.values())) else {}

    def losses(self, metrics: Collection[str]) -> ModelLosses:
        """Each case counts once, with its worst of these metrics."""
        metrics = [metric for metric in self.histories if metric in metrics]
        by_row: dict[int, _CaseLows] = {}
        for metric in metrics:
            for row, found in self.histories[metric].lows():
                by_row[row] = (*by_row.get(row, ()), (metric, found))
        joint = {found: _over_metrics(found) for found in set(by_row.values())}
        cases = {row: joint[found] for row, found in by_row.items()}
        for row, (term, drop) in self._trial_terms(metrics).items():
            over_runs = cases[row][0] if row in cases else CaseLoss(0, ())
            cases[row] = (replace(over_runs, observed=drop.loss if drop else 0, term=term), drop)
        counted = Counter(loss for loss, _ in cases.values())
        total = Losses(len(self._runs.base_runs) + 1, counted.items())
        return ModelLosses(total, {row: drop for row, (_, drop) in cases.items() if drop})

    def _trial_terms(self, metrics: Sequence[str]) -> dict[int, _TrialTerm]:
        """Trials can be dealt out in more ways than runs, and so say more.

        A case is tested on the metric that could lose most, whichever trials the candidate drew.
        """
        terms: dict[int, _TrialTerm] = {}
        for metric in metrics:
            for row, found in self._metric_trial_terms(metric):
                if row not in terms or _largest(found.term) > _largest(terms[row].term):
                    terms[row] = found
        return terms

    def _metric_trial_terms(self, metric: str) -> Iterator[tuple[int, _TrialTerm]]:
        history, cases = self.histories[metric], self._trials.get(metric, {})
        runs = (run for case in cases.values() for run in (case.candidate, *case.base_runs))
        yardstick = history.yardstick
        prior = max(
            yardstick.prior, min(trials.within_runs(runs), widest_variance(yardstick.scale))
        )
        for row, case in cases.items():
            if all(len(run) <= 1 for run in (case.candidate, *case.base_runs)):
                continue
            loss = trials.trial_loss(case, prior, yardstick.span, yardstick.rounding)
            if loss is None:
                continue
            if not loss.loss:
                yield row, _TrialTerm(loss.term, None)
            elif history.is_to_blame(row):
                yield row, _TrialTerm(loss.term, Drop(metric, loss.depth, loss.loss))
            else:
                yield row, _TrialTerm((), None)


def _comparable_metrics(runs: MatchedRuns) -> list[str]:
    return in_reading_order(runs.candidate.outcomes.keys() - runs.metrics.disputed)


def _not_accepted(rows: Sequence[int], metric: str, accepts: Accepts) -> Sequence[int]:
    if not accepts:
        return rows
    return [row for row in rows if not accepts.for_row(row, metric)]


def _over_metrics(metrics: _CaseLows) -> tuple[CaseLoss, Drop | None]:
    worst = None
    all_lows: tuple[Low, ...] = ()
    runs = 0
    for metric, found in metrics:
        all_lows += found.by_run
        runs = max(runs, found.runs)
        loss, depth = found.observed_loss, found.observed_depth
        if loss and (worst is None or (loss, depth) > (worst.loss, worst.depth)):
            worst = Drop(metric, depth, loss)
    return case_loss(all_lows, runs), worst


def _largest(term: Term) -> int:
    return term[-1][0] if term else 0
