"""What a reader should know about the runs before trusting the comparison."""

from collections.abc import Iterator

from eval_compare.core.matching.passing import has_pass_flag
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.reasons import Reason, Side, note
from eval_compare.core.verdict.set_up import set_up_changes


def notes_about(suite: Suite) -> Iterator[Reason]:
    candidate, baseline = suite.candidate.run, suite.baseline.run
    yield from suite.notes
    yield from set_up_changes(suite)
    if baseline.suites and candidate.suites and baseline.suites != candidate.suites:
        yield note("suites-differ", baseline=baseline.suites, candidate=candidate.suites)
    yield from _about_side(suite, "baseline", BASELINE, CANDIDATE)
    yield from _about_side(suite, "candidate", CANDIDATE, BASELINE)
    if cached := int(suite.candidate.cached().sum()):
        yield note("cached-results", side="candidate", rows=cached)
    if cached := sum(int(rows.cached().sum()) for rows in suite.history):
        yield note("cached-results", side="history", rows=cached)
    if suite.metrics.disputed:
        yield note("direction-disputed", names=tuple(sorted(suite.metrics.disputed)))
    yield from _about_settings(suite)
    tables = (*baseline.tables, *candidate.tables)
    for text in dict.fromkeys(warning for table in tables for warning in table.warnings):
        yield note("reader-note", text=text)


def _about_side(suite: Suite, side: Side, run: int, other_run: int) -> Iterator[Reason]:
    rows, other = suite.runs[run], suite.runs[other_run]
    if other.has.any() and (only := sorted(rows.run.metrics - other.run.metrics)):
        yield note("metrics-on-one-side", side=side, names=tuple(only))
    if missing := sum(table.missing_rows for table in rows.run.tables):
        yield note("rows-missing", side=side, rows=missing)
    if (has_trials := rows.trials > 1).any():
        errored = rows.count(rows.errored())[has_trials & suite.has_result()[:, run]]
        if errored.any():
            yield note("trials-errored", side=side, trials=int(errored.sum()))


def _about_settings(suite: Suite) -> Iterator[Reason]:
    policy, candidate = suite.policy, suite.candidate.run
    used = suite.metrics.rules.names_used_by({*suite.metrics.fields, *candidate.metrics})
    if unused := sorted(policy.metrics.keys() - used):
        yield note("unused-metric-settings", names=tuple(unused))
    stated = {labels.severity for labels in {*suite.labels, *suite.baseline_labels}}
    if unknown := sorted(name for name in stated if name and policy.severity.rank(name) is None):
        yield note("severity-off-scale", names=tuple(unknown), scale=policy.severity.scale)
    if policy.pass_threshold is not None:
        flagged = filter(has_pass_flag, (*suite.baseline.run.tables, *candidate.tables))
        if table := next(flagged, None):
            yield note("threshold-unused", file=table.file)
