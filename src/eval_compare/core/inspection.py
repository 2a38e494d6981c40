"""What is understood from one run."""

from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from eval_compare.core.compare import NO_BASELINE
from eval_compare.core.listing import source_of
from eval_compare.core.matching.matched import MatchedRuns, match_runs
from eval_compare.core.model.result import Source
from eval_compare.core.model.runs import Names, Run
from eval_compare.core.model.text import as_text
from eval_compare.settings import Policy

_EXAMPLES = 5


class Example(NamedTuple):
    case_id: str
    values: dict[str, float]
    output: str


class Inspection(Struct, frozen=True, kw_only=True):
    source: Source
    cases: int
    most_trials: int
    unscored: int
    suites: Names
    severities: Counter[str]
    usage: Names
    lower_is_better: frozenset[str]
    unknown_fields: Names
    incomplete: dict[str, str]
    """By file, the cause."""
    warnings: Names
    examples: list[Example]


def inspect(run: Run, policy: Policy) -> Inspection:
    runs = match_runs(baseline=NO_BASELINE, candidate=run, policy=policy)
    by_case = runs.candidate
    tables = by_case.run.tables
    return Inspection(
        source=source_of(by_case, with_means=True),
        cases=len({by_case.keys[row] for row in by_case.rows}),
        most_trials=max(map(len, by_case.trials.values()), default=1),
        unscored=sum(not by_case.values(row) for row in by_case.rows),
        suites=by_case.run.suites,
        severities=Counter(filter(None, (by_case.labels[row].severity for row in by_case.rows))),
        usage=tuple(by_case.usage),
        lower_is_better=frozenset(name for name in by_case.outcomes if runs.metrics.sign(name) < 0),
        unknown_fields=by_case.run.unknown_fields,
        incomplete={table.file: table.aborted for table in tables if table.aborted},
        warnings=tuple(dict.fromkeys(text for table in tables for text in table.warnings)),
        examples=_examples(runs),
    )


def _examples(runs: MatchedRuns) -> list[Example]:
    by_case = runs.candidate
    first_model = next(iter(by_case.cases.values()), {})
    examples = []
    for key in sorted(first_model)[:_EXAMPLES]:
        row = first_model[key]
        table, table_row = by_case.locate(row)
        output = as_text(table.evidence(table_row).output) if runs.naming.show_text else ""
        examples.append(Example(runs.name(row), by_case.values(row), output))
    return examples
