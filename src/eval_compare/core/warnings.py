"""What a reader should know about the two runs before trusting the comparison."""

import re
from collections.abc import Iterator

from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.metrics import has_pass_flag
from eval_compare.core.runs import differing
from eval_compare.errors import plural, quote, quote_some
from eval_compare.settings import Policy

_SOUNDS_BAD = re.compile(r"hallucinat|toxic|bias|harmful|violation|risk|distance", re.IGNORECASE)


def warnings_about(lineup: Lineup, policy: Policy) -> Iterator[str]:
    candidate, baseline = lineup.runs[:2]
    tables = (*baseline.run.tables, *candidate.run.tables)
    yield from lineup.notes
    old, new = (
        sorted({suite for table in run.run.tables for suite in table.suites})
        for run in (baseline, candidate)
    )
    if old and new and old != new:
        yield f"The golden sets differ: the baseline ran {quote_some(old)} and the candidate {quote_some(new)}."
    for side, own, other in (("baseline", baseline, candidate), ("candidate", candidate, baseline)):
        if other.cases and (only := sorted(own.outcomes.keys() - other.outcomes.keys())):
            yield f"Only the {side} has {quote_some(only)}, so that is not compared."
        if missing := sum(table.missing_rows for table in own.run.tables):
            yield f"The {side} lacks {plural(missing, 'result')} that its tool planned."
        if errored := _errored_trials(own):
            yield f"The {side} has {plural(errored, 'errored trial')}. Cases are scored on their other trials."
    if disputed := sorted(lineup.directions.disputed):
        yield f"The runs disagree on whether higher is better for {quote_some(disputed)}, so that is not compared."
    if unused := sorted(
        policy.metrics.keys() - candidate.outcomes.keys() - baseline.outcomes.keys()
    ):
        yield f"The settings name {quote_some(unused)}, which is not a metric of these results."
    told = {name for table in tables for name in table.lower_is_better} | policy.metrics.keys()
    if doubtful := sorted(
        name for name in candidate.outcomes.keys() - told if _SOUNDS_BAD.search(name)
    ):
        yield f'Higher is taken as better for {quote_some(doubtful)}. If it is not, set direction = "lower" for it.'
    stated = {own.severity for own in baseline.distinct_labels | candidate.distinct_labels}
    if unknown := sorted(
        level for level in stated if level and policy.severity.rank(level) is None
    ):
        scale = quote_some(policy.severity.scale)
        yield f"The severity {quote_some(unknown)} is not on the scale ({scale}) and is treated as serious."
    if policy.pass_threshold is not None and (flagged := next(filter(has_pass_flag, tables), None)):
        yield f"--pass-threshold has no effect on {quote(flagged.file)}, which has its own pass flag."
    yield from dict.fromkeys(warning for table in tables for warning in table.warnings)


def _errored_trials(run: Keyed) -> int:
    if not run.trials:
        return 0
    first_of = {row: first for first, rows in run.trials.items() for row in rows}
    return len(
        {
            row
            for metric, column in run.trial_outcomes.items()
            for row in differing(column, column)
            if row in first_of and (value := run.outcomes[metric][first_of[row]]) == value
        }
    )
