"""What a reader should know about the runs before trusting the comparison."""

from collections.abc import Iterator

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.passing import has_pass_flag
from eval_compare.core.model import reasons
from eval_compare.core.model.reasons import Reason, Side
from eval_compare.settings import Policy


def notes_about(runs: MatchedRuns, policy: Policy) -> Iterator[Reason]:
    candidate, baseline = runs.candidate, runs.baseline.by_case
    yield from runs.notes
    old_suites, new_suites = baseline.run.suites, candidate.run.suites
    if old_suites and new_suites and old_suites != new_suites:
        yield reasons.SuitesDiffer(baseline=old_suites, candidate=new_suites)
    yield from _about_side("baseline", baseline, candidate)
    yield from _about_side("candidate", candidate, baseline)
    if candidate.cached_rows:
        yield reasons.CachedResults(side="candidate", rows=len(candidate.cached_rows))
    if cached := sum(len(run.by_case.cached_rows) for run in runs.history):
        yield reasons.CachedResults(side="history", rows=cached)
    if runs.metrics.disputed:
        yield reasons.DirectionDisputed(metrics=tuple(sorted(runs.metrics.disputed)))
    yield from _about_settings(runs, policy)
    tables = (*baseline.run.tables, *candidate.run.tables)
    for text in dict.fromkeys(warning for table in tables for warning in table.warnings):
        yield reasons.ReaderNote(text=text)


def _about_side(side: Side, run: RunByCase, other: RunByCase) -> Iterator[Reason]:
    if other.cases and (only := sorted(run.outcomes.keys() - other.outcomes.keys())):
        yield reasons.MetricsOnOneSide(side=side, metrics=tuple(only))
    if missing := sum(table.missing_rows for table in run.run.tables):
        yield reasons.RowsMissing(side=side, rows=missing)
    errored = 0
    for first, rows in run.trials.items():
        if not run.errored_rows.isdisjoint(rows) and run.values(first):
            errored += len(run.errored_rows.intersection(rows))
    if errored:
        yield reasons.TrialsErrored(side=side, trials=errored)


def _about_settings(runs: MatchedRuns, policy: Policy) -> Iterator[Reason]:
    candidate, baseline = runs.candidate, runs.baseline.by_case
    used = runs.metrics.rules.names_used_by({*runs.metrics.fields, *candidate.outcomes})
    if unused := sorted(policy.metrics.keys() - used):
        yield reasons.UnusedMetricSettings(names=tuple(unused))
    stated = {labels.severity for labels in baseline.distinct_labels | candidate.distinct_labels}
    if unknown := sorted(name for name in stated if name and policy.severity.rank(name) is None):
        yield reasons.SeverityOffScale(levels=tuple(unknown), scale=policy.severity.scale)
    if policy.pass_threshold is not None:
        flagged = filter(has_pass_flag, (*baseline.run.tables, *candidate.run.tables))
        if table := next(flagged, None):
            yield reasons.ThresholdUnused(file=table.file)
