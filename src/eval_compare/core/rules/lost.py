"""Results that the baseline has and the candidate lacks: cases, scores and trials."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from eval_compare.core.matching.by_case import ABSENT, RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs, paired_column
from eval_compare.core.model.columns import is_errored, is_scored
from eval_compare.core.model.reasons import (
    BaselineErrored,
    IncompleteRun,
    MetricsDropped,
    Reason,
    Side,
    TooManyLost,
    TotalsShrank,
)
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.rules.accepts import Accepts
from eval_compare.settings import Policy


class Lost:
    def __init__(self, runs: MatchedRuns, pairs: Pairs, accepts: Accepts, policy: Policy) -> None:
        self._runs = runs
        self._pairs = pairs
        self._accepts = accepts
        self._policy = policy
        self.absent = runs.baseline.left_over()
        """The baseline's rows of the cases that the candidate lacks."""
        self.removed = [] if policy.partial else self.absent
        self.errored_shares = _errored_shares(runs.candidate)
        """For each case that is scored though some of its trials errored, their share."""
        self._errored_before = _errored_shares(runs.baseline.by_case)

    def more_trials_errored(self, row: int) -> float:
        before = self._errored_before.get(self._runs.baseline.rows[row], 0.0)
        return self.errored_shares.get(row, 0.0) - before

    @cached_property
    def errored(self) -> list[int]:
        """The cases with an error that the baseline does not have, and that is not accepted."""
        candidate = self._runs.candidate
        rows = {row for row in self._pairs.lost | {*self._pairs.added} if _errored(candidate, row)}
        rows.update(row for row in self.errored_shares if self.more_trials_errored(row) > 0)
        return [row for row in rows if not self._accepts.for_row(row)]

    @property
    def errored_beyond_a_few_trials(self) -> list[int]:
        shares = self.errored_shares
        return [
            row for row in self.errored if row not in shares or self.more_trials_errored(row) >= 0.5
        ]

    @property
    def errors_that_count(self) -> list[int]:
        """Those for which a result could change the verdict."""
        too_many = any(isinstance(reason, TooManyLost) for reason in self.reasons)
        return self.errored if too_many else self.errored_beyond_a_few_trials

    @cached_property
    def reasons(self) -> list[Reason]:
        return [
            *self._incomplete_runs(),
            *self._too_many(),
            *self._dropped_metrics(),
            *self._baseline_errors(),
        ]

    def _incomplete_runs(self) -> Iterator[Reason]:
        sides: dict[Side, RunByCase] = {
            "candidate": self._runs.candidate,
            "baseline": self._runs.baseline.by_case,
        }
        for side, by_case in sides.items():
            if table := by_case.run.aborted:
                yield IncompleteRun(side=side, file=table.file, cause=table.aborted or "")

    def _too_many(self) -> Iterator[Reason]:
        """The default allowance holds for each model, and the user's own over all of them."""
        counts = self._counts()
        if shrunk := [count for count in counts.values() if count.missing_from_totals]:
            had = sum(count.had for count in shrunk)
            missing = sum(count.missing_from_totals for count in shrunk)
            yield TotalsShrank(baseline=had, candidate=had - missing)
        groups: dict[str | None, list[_Count]] = {None: list(counts.values())}
        if self._policy.max_lost is None and len(counts) > 1:
            groups = {model: [count] for model, count in counts.items()}
        for model, group in groups.items():
            lost, had = sum(count.lost for count in group), sum(count.had for count in group)
            allowed = lost_allowance(had, self._policy)
            if lost > allowed + TOLERANCE:
                yield TooManyLost(
                    model=model,
                    lost=round(lost, 6),
                    errored_trials=sum(count.errored_trials for count in group),
                    had=had,
                    allowed=int(allowed + TOLERANCE),
                    case_ids=tuple(sorted({name for count in group for name in count.names})),
                )

    def _counts(self) -> dict[str, "_Count"]:
        runs, pairs, accepts = self._runs, self._pairs, self._accepts
        candidate, baseline = runs.candidate, runs.baseline.by_case
        counts = {model: _Count() for model in baseline.cases}
        for model, rows in pairs.rows.items():
            counts[model].had = len(rows)
        for row in pairs.unscored:
            count = counts[candidate.models[row]]
            if row not in pairs.lost:
                count.had -= 1
            elif not accepts.for_row(row):
                count.names.append(runs.name(row))
        for row in filter(baseline.values, self.removed):
            count = counts[baseline.models[row]]
            count.had += 1
            if not accepts.find(baseline.keys[row], baseline.models[row]):
                count.names.append(runs.naming.name(baseline.keys[row]))
        self._count_trials(counts)
        self._count_totals(counts)
        return counts

    def _count_trials(self, counts: dict[str, "_Count"]) -> None:
        if not self.errored_shares:
            return
        candidate = self._runs.candidate
        for model, rows in self._pairs.rows.items():
            for row in rows:
                if row not in self._pairs.unscored and not self._accepts.for_row(row):
                    counts[model].share_of_trials += self.more_trials_errored(row)
                    trials = self.errored_shares.get(row, 0.0) * len(candidate.trial_rows(row))
                    counts[model].errored_trials += round(trials)

    def _count_totals(self, counts: dict[str, "_Count"]) -> None:
        before = self._runs.baseline.by_case.column("case_counts")
        after = self._runs.candidate.column("case_counts")
        if before is None or after is None or self._policy.partial:
            return
        for model, rows in self._pairs.rows.items():
            for row, was, now in zip(*paired_column(self._runs, rows, before, after), strict=True):
                counts[model].had += round(was) - 1
                if now < was and not self._accepts.for_row(row):
                    counts[model].missing_from_totals += round(was - now)

    def _dropped_metrics(self) -> Iterator[Reason]:
        baseline = self._runs.baseline
        dropped = baseline.by_case.outcomes.keys() - set(self._pairs.metrics)
        if self._policy.partial:
            ran = self._runs.candidate.rows
            columns = {
                name: baseline.pick(baseline.by_case.outcomes[name], ran) for name in dropped
            }
            dropped = {name for name, column in columns.items() if any(map(is_scored, column))}
        if dropped:
            yield MetricsDropped(metrics=tuple(sorted(dropped)))

    def _baseline_errors(self) -> Iterator[Reason]:
        runs = self._runs
        cases = 0
        for row in self._pairs.unscored:
            if _errored(runs.baseline.by_case, runs.baseline.rows[row]):
                earlier = [run for run in runs.history if run.rows[row] != ABSENT]
                cases += all(_errored(run.by_case, run.rows[row]) for run in earlier)
        if cases > lost_allowance(self._pairs.matched, self._policy):
            yield BaselineErrored(cases=cases)

    def removed_files(self) -> tuple[str, ...]:
        baseline = self._runs.baseline.by_case
        gone = Counter(
            baseline.locate(row)[0].file
            for row in self.absent
            if not self._accepts.find(baseline.keys[row], baseline.models[row])
        )
        if not gone:
            return ()
        cases = Counter(baseline.locate(row)[0].file for row in baseline.rows)
        return tuple(sorted(file for file, count in gone.items() if count == cases[file]))


class _Count:
    """One model's results that are lost, out of those that the baseline had."""

    def __init__(self) -> None:
        self.had = 0
        self.names: list[str] = []
        self.share_of_trials = 0.0
        self.errored_trials = 0
        self.missing_from_totals = 0

    @property
    def lost(self) -> float:
        return len(self.names) + max(0.0, self.share_of_trials) + self.missing_from_totals


def lost_allowance(cases: int, policy: Policy) -> float:
    if policy.max_lost is None:
        return min(max(3, cases * 0.05), cases / 4)
    if policy.max_lost.endswith("%"):
        return cases * float(policy.max_lost[:-1]) / 100
    return int(policy.max_lost)


def _errored(run: RunByCase, row: int) -> bool:
    return any(is_errored(run.outcomes[metric][row]) for metric in run.metrics_of(row))


def _errored_shares(run: RunByCase) -> dict[int, float]:
    if not run.trials:
        return {}
    shares = {}
    for first, rows in run.trials.items():
        errored = len(run.errored_rows.intersection(rows))
        if errored and not _errored(run, first):
            shares[first] = errored / len(rows)
    return shares
