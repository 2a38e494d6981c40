"""The outcome of a comparison. Every report, output and exit code derives from it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from eval_compare.core.model.attempts import Earlier, Reported, Waiver
from eval_compare.core.model.findings import Finding, Kind
from eval_compare.core.model.reasons import Effect, Group, Reason
from eval_compare.core.model.runs import PASSED, Evidence, Names
from eval_compare.settings import Accept

Status = Literal["regressed", "improved", "unchanged", "unscored", "added", "removed"]
Recommendation = Literal["block", "review", "pass", "not-compared"]
TestPart = Literal["input", "expected", "grader"]


class Change(Struct, frozen=True, gc=False):
    metric: str
    baseline: float
    candidate: float
    gain: float
    """The difference, signed so that a loss is negative whichever way the metric runs."""


class Level(Struct, frozen=True, gc=False):
    name: str | None
    rank: int
    serious: bool


class Case(Struct, frozen=True, gc=False):
    """One case under one model."""

    key: str
    case_id: str
    model: str
    status: Status
    level: Level
    changes: tuple[Change, ...] = ()
    """The changes against the baseline alone, with passing first."""
    finding: Finding | None = None
    flaky: bool = False
    """It regressed, as it does now and then on the base branch."""
    accepted: Accept | None = None
    renamed_from: str | None = None
    edited: tuple[TestPart, ...] = ()
    is_held: bool = False
    """Its finding is an earlier attempt's, and it failed no try of this one."""
    was_fixed: bool = False
    """The base branch had fixed it, after a long break."""

    @property
    def effect(self) -> Effect:
        return self.finding.effect if self.finding else Effect.NONE


class Result(Struct, frozen=True):
    """One side of a case."""

    values: dict[str, float]
    """The metrics on which it is scored. With trials, their means."""
    evidence: Evidence
    """It is empty where `show-text` is off."""
    trials: int = 1
    passed_trials: int | None = None
    """It is None where there is no pass or fail."""
    errored_trials: int = 0
    shown_trial: int = 1
    """Whose evidence this is, from 1. The candidate's worst trial is shown. The baseline's is
    its best where the case regressed, and otherwise also its worst."""


class Details(Struct, frozen=True):
    baseline: Result | None
    candidate: Result | None
    tags: Names

    @property
    def before(self) -> Evidence:
        return self.baseline.evidence if self.baseline else Evidence()

    @property
    def now(self) -> Evidence:
        return self.candidate.evidence if self.candidate else Evidence()


class Shift(Struct, frozen=True):
    """A mean before and after, over the pairs that have it on both sides."""

    baseline: float
    candidate: float
    delta: float
    pairs: int
    interval: tuple[float, float] | None = None
    """The 95% interval of `delta`."""
    lower_is_better: bool = False
    beyond_noise: bool = False
    """Only then may the change be called better or worse."""

    @property
    def gain(self) -> float:
        return -self.delta if self.lower_is_better else self.delta


class ModelSummary(Struct, frozen=True):
    model: str
    pass_rate: Shift | None
    metrics: dict[str, Shift]
    usage: dict[str, Shift]

    @property
    def outcomes(self) -> dict[str, Shift]:
        if self.pass_rate is None:
            return self.metrics
        return {PASSED: self.pass_rate} | self.metrics


class FlagCount(Struct, frozen=True):
    baseline: int
    candidate: int
    delta: int


class TagSummary(Struct, frozen=True):
    pairs: int
    regressed: int
    improved: int


class Noise(Struct, frozen=True, kw_only=True):
    """The candidate against what the base runs do to each other."""

    p_value: float
    """How often an unchanged system would look this bad, over all models and metrics together."""
    exceeded: bool
    base_runs: int
    broke: int
    """How many cases are bad in the candidate and good in every base run."""
    broke_in_base_runs: tuple[int, int] | None
    """The fewest and the most of those in one base run. None with no history."""
    cases: int
    breaks_needed: int
    """The fewest broken cases that could block, with no recheck."""
    too_small: bool
    """That is more than a quarter of the cases."""


class SharedEdit(Struct, frozen=True):
    """One edit of the test across many cases, such as a new judge. Reports say it once."""

    part: TestPart
    cases: int
    example: Case
    metrics: Names
    """The metrics on which those cases got worse."""
    members: list[Case]


class UsageChange(Struct, frozen=True):
    model: str
    metric: str
    shift: Shift


class Cluster(Struct, frozen=True):
    """A model, suite or tag that has most of the findings."""

    group: Group
    findings: int
    cases: int


class Trade(Struct, frozen=True):
    """What a reviewer weighs beside the findings."""

    now_pass: list[Case]
    """The cases that failed in every base run, and pass now."""
    usage: list[UsageChange]
    """Cost and latency, where they moved by a quarter or more and beyond noise."""
    cluster: Cluster | None


class Suspect(Struct, frozen=True, kw_only=True):
    """A case for which one more result could change the verdict."""

    case_id: str
    model: str
    input: object
    format: str
    """The rest is as the eval tool has it, for running the case again."""
    task: str
    tool_id: str | None
    tool_model: str
    tool_variant: str | None


class Controls(Struct, frozen=True):
    """The cases that are good in every base run and every try, and how they did on the base."""

    passed: int
    failed: int
    untried: list[Suspect]
    """The next one to try there, if there is one."""


class Rechecks(Struct, frozen=True):
    runs: int
    """Rechecks of this attempt."""
    attempts: int
    """Earlier attempts that count as rechecks."""
    case_runs: int
    """The results in all of them."""
    base_runs: int
    base_case_runs: int
    """The base rechecks, and the results in them."""


class Subset(Struct, frozen=True):
    """How much of the baseline's suite the candidate ran, where `partial` is set."""

    ran: int
    of: int
    serious_not_run: int


class File(Struct, frozen=True):
    file: str
    format: str
    fields: str
    rows: int


class Source(Struct, frozen=True):
    """What was read for one side."""

    files: tuple[File, ...]
    skipped: Names
    models: Names
    means: dict[str, dict[str, float]] = {}
    """The means by model and metric, only of a candidate that has nothing to be compared with."""


class Cases(Struct, frozen=True):
    """Every case but those that are unchanged and not failing. Each list is worst first."""

    matched: int
    regressed: list[Case]
    improved: list[Case]
    unscored: list[Case]
    added: list[Case]
    removed: list[Case]
    fixed: list[Case]
    still_failing: list[Case]
    renamed: list[Case]
    accepted: list[Case]

    @property
    def counts(self) -> dict[Status, int]:
        moved = len(self.regressed) + len(self.improved) + len(self.unscored)
        return {
            "regressed": len(self.regressed),
            "improved": len(self.improved),
            "unchanged": self.matched - moved,
            "unscored": len(self.unscored),
            "added": len(self.added),
            "removed": len(self.removed),
        }


class Comparison(Struct, frozen=True, kw_only=True):
    verdict: Recommendation
    reasons: list[Reason]
    """The reasons that block, then those that ask for review, then notes."""
    findings: list[Case]
    """The cases that block or ask for review, ordered by how much each adds to the verdict."""
    excused: list[Case]
    """Findings with no effect: cases that broke no more than noise explains, and cleared ones."""
    waiver: Waiver | None
    """It is set where it made the verdict a pass. The findings and reasons stay as they were."""
    suspects: list[Suspect]
    base_suspects: list[Suspect]
    """The cases that are worth a try on the base commit, as the baseline has them."""
    controls: Controls
    rechecks: Rechecks
    noise: Noise | None
    shared_edits: list[SharedEdit]
    subset: Subset | None
    trade: Trade
    wide_falls: dict[str, list[str]]
    """The scores that fell across the suite and not mainly in the findings, with their models."""
    to_run_again: list[Suspect]
    """The first findings that the candidate has, for a command that runs just those."""

    pass_rate: Shift | None
    models: list[ModelSummary]
    flag_deltas: dict[str, FlagCount]

    baseline: Source
    candidate: Source
    history_runs: int
    usual_places: tuple[int, ...]
    """The places in `base_values` of the runs that were neither set aside nor wholly cached."""
    input_files: Names
    """The files of every run that was given."""
    unknown_fields: Names
    """The candidate's numbers and flags whose meaning or direction is not known."""
    removed_files: Names
    """The baseline's files of which every case is gone, with no accept entry."""

    cases: Cases
    tags: dict[str, TagSummary]
    record: Earlier
    """What the next attempt on this commit must know."""
    reported: Reported
    """What an accept comment that answers this comparison covers."""

    details: Callable[[Case], Details]
    """Text is fetched only for the cases that a report shows."""
    base_values: Callable[[Case, str], list[float | None]]
    """A case's values of one metric: the baseline's, then one per history run, newest first."""

    @property
    def failed_gates(self) -> list[Reason]:
        if self.waiver:
            return []
        return [reason for reason in self.reasons if reason.gate]

    @property
    def blocks(self) -> bool:
        """With no baseline there is no verdict, and a gate can fail all the same."""
        return self.verdict == "block" or bool(self.failed_gates)

    @property
    def confirmed(self) -> bool:
        """Whether a recheck confirmed a break."""
        return any(case.finding and case.finding.kind is Kind.CONFIRMED for case in self.findings)
