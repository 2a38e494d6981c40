"""What is understood from one run."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from eval_compare.core.details import CaseDetails
from eval_compare.core.listing import source_of
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.grid import CANDIDATE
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
    suite = match(Runs(candidate=run), Rules(policy))
    read = suite.candidate.run
    return Inspection(
        source=source_of(suite, CANDIDATE, with_means=True),
        cases=len(set(suite.cases.keys)),
        most_trials=int(suite.candidate.trials.max(initial=1)),
        unscored=int((~suite.has_result()[:, CANDIDATE]).sum()),
        suites=read.suites,
        severities=Counter(labels.severity for labels in suite.labels if labels.severity),
        usage=tuple(sorted({name for table in read.tables for name in table.usage})),
        lower_is_better=frozenset(name for name in read.metrics if suite.metrics.sign(name) < 0),
        unknown_fields=read.unknown_fields,
        incomplete={table.file: table.aborted for table in read.tables if table.aborted},
        warnings=tuple(dict.fromkeys(text for table in read.tables for text in table.warnings)),
        examples=_examples(suite),
    )


def _examples(suite: Suite) -> list[Example]:
    first_model = next(iter(suite.cases.numbers.values()), {})
    details = CaseDetails(suite)
    examples = []
    for case in islice(first_model.values(), _EXAMPLES):
        if result := details.result(case, CANDIDATE, best=False):
            output = as_text(result.evidence.output)
            examples.append(Example(suite.cases.name(case), result.values, output))
    return examples
