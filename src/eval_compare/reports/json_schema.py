"""The shape of the JSON report. Version 1 may gain keys, and never loses or changes one."""

from typing import Literal

from msgspec import Struct

from eval_compare.core.model.findings import Kind, Tally
from eval_compare.core.model.result import (
    File,
    FlagCount,
    ModelSummary,
    Rechecks,
    Recommendation,
    Shift,
    Status,
    Subset,
    TagSummary,
    TestPart,
)
from eval_compare.errors import Code


class Verdict(Struct):
    recommendation: Recommendation
    serious_regressions: int
    still_failing_serious: int
    reason: str
    confirmed: bool
    """Whether a recheck confirmed a break."""
    other_reasons: list[str]
    next_steps: list[str]


class TradeLine(Struct):
    about: Literal["Changed", "Better", "Cost and speed", "Where"]
    text: str


class Rerun(Struct):
    """Shell lines that run the eval tool on just the findings."""

    description: str
    command: str


class FailedGate(Struct):
    gate: str
    message: str


class Noise(Struct):
    p_value: float
    """How often an unchanged system would look this bad, over all models and metrics together."""
    exceeded: bool
    base_runs: int
    too_small: bool
    summary: str
    broke: int
    """How many cases are bad in the candidate and good in every base run."""
    broke_in_base_runs: tuple[int, int] | None
    """The fewest and the most of those in one base run. Null with no history."""


class Values(Struct, gc=False):
    baseline: float
    candidate: float


class CaseName(Struct, gc=False):
    case_id: str
    model: str


class Case(CaseName, gc=False):
    severity: str | None
    serious: bool
    flaky: bool
    blocks: bool
    """It blocks alone: it is serious and broke or is lost, or a recheck confirmed its break."""
    changes: dict[str, Values]
    """Each metric that moved. "passed" is the share of passing trials."""
    record: str | None
    """How the case has done on the base branch."""
    accepted: str | None
    """The reason of the accept entry that covers it."""


class Texts(Struct):
    baseline: str | None
    candidate: str | None


class Check(Struct):
    name: str
    passed: bool | None
    score: float | None
    reason: str | None


class Evidence(Struct):
    """A text is null where the results lack it, or `show-text` is off."""

    input: str | None
    conversation: str | None
    expected: str | None
    output: Texts
    checks: list[Check]
    """The checks that failed, then those that only give a score."""
    reason: str | None
    error: str | None
    other_changes: dict[str, Texts]
    """Every other text that differs: an edited test, tool calls, or any field of the results."""


class Finding(Case, gc=False):
    kind: Kind
    effect: Literal["block", "review", "none"]
    status: Status
    metric: str | None
    """The metric on which it did worst."""
    usual: float | None
    """The mean of that metric on the base branch."""
    tally: Tally | None
    base_tally: Tally | None
    """The tally of its base rechecks."""
    edited: tuple[TestPart, ...]
    evidence: Evidence | None
    """Only the first 200 findings have it."""


class Rename(CaseName, gc=False):
    renamed_from: str


class CaseList(Struct):
    count: int
    cases: list[Case]


class FindingList(Struct):
    count: int
    cases: list[Finding]


class SuspectList(Struct):
    count: int
    cases: list[CaseName]


class RenameList(Struct):
    count: int
    cases: list[Rename]


class SharedEdit(Struct):
    part: TestPart
    cases: int
    metrics: list[str]
    """The metrics on which those cases got worse."""


class Waiver(Struct):
    """A pull request comment that accepted the block or the review."""

    by: str
    reason: str
    url: str


class Sources(Struct):
    baseline: list[File]
    candidate: list[File]
    history_runs: int
    baseline_sha: str | None


class Body(Struct):
    verdict: Verdict
    trade: list[TradeLine]
    rerun: Rerun | None
    findings: FindingList
    """The cases that block or ask for review, ordered by how much each adds to the verdict."""
    suspects: SuspectList
    """The cases worth one more result, most useful first."""
    base_suspects: SuspectList
    """The cases worth a try on the base commit."""
    excused: FindingList
    """Cases that broke no more than noise explains, and those that a recheck cleared."""
    rechecks: Rechecks
    shared_edits: list[SharedEdit]
    subset: Subset | None
    waiver: Waiver | None
    matched: int
    counts: dict[Status, int]
    pass_rate: Shift | None
    models: list[ModelSummary]
    gate_failures: list[FailedGate]
    noise: Noise | None
    warnings: list[str]
    regressed: CaseList
    improved: CaseList
    fixed: CaseList
    still_failing: CaseList
    unscored: CaseList
    renamed: RenameList
    only_in_baseline: list[CaseName]
    only_in_candidate: list[CaseName]
    flag_deltas: dict[str, FlagCount]
    tags: dict[str, TagSummary]
    unknown_fields: list[str]
    sources: Sources


class Success(Struct):
    ok: bool
    schema_version: Literal[1]
    comparison: Body


class Problem(Struct):
    code: Code
    message: str


class Failure(Struct):
    ok: bool
    error: Problem
