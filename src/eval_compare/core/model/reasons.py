"""Why a verdict is what it is, as data. `reports.messages` puts each reason into words."""

from enum import IntEnum
from typing import ClassVar, Literal

from msgspec import Struct

Side = Literal["baseline", "candidate"]
Names = tuple[str, ...]
GroupKind = Literal["model", "suite", "tag"]
Unused = Literal["errored", "cached", "another-test"]


class Effect(IntEnum):
    """What a reason or a finding does to the verdict. The highest one decides."""

    NONE = 0
    REVIEW = 1
    BLOCK = 2


class Reason(Struct, frozen=True, kw_only=True):
    """A fact about the whole comparison. With no effect, it is a note to the reader."""

    effect: ClassVar[Effect] = Effect.NONE
    gate: ClassVar[str | None] = None
    """The name under which a failed gate is reported. A failed gate exits with 2."""

    @property
    def subject(self) -> Names:
        """What tells this reason from others of its type, and stays the same between attempts."""
        return ()

    @property
    def change(self) -> float:
        """For a gate with a numeric limit, the size of what failed it."""
        return 0.0


class FailedGate(Reason, frozen=True):
    effect = Effect.BLOCK


class Doubt(Reason, frozen=True):
    effect = Effect.REVIEW


class MetricGate(FailedGate, frozen=True):
    """A gate that failed for one metric of one model."""

    model: str
    metric: str

    @property
    def subject(self) -> Names:
        return (self.model, self.metric)


# The tests against noise. `Comparison.noise` has their counts.


class Group(Struct, frozen=True):
    """Some of the cases, tested by themselves. A reason with no group is about the whole."""

    kind: GroupKind
    name: str


class NoiseGate(FailedGate, frozen=True):
    """The noise gate is one gate, whichever of its tests fails."""

    gate = "alpha"


class CasesBroke(NoiseGate, frozen=True):
    """More cases broke than the base runs explain."""

    group: Group | None


class MostCasesBroke(NoiseGate, frozen=True):
    """Three or more cases broke, and they are at least half of those that were good."""

    model: str | None
    broke: int
    good: int


class ScoresFell(NoiseGate, frozen=True):
    """A score fell across the board, by more than the base runs explain."""

    group: Group | None
    metric: str
    usual: float
    candidate: float
    base_runs: int

    @property
    def model(self) -> str | None:
        return _model_of(self.group)


class ManyDrops(Doubt, frozen=True):
    """The candidate's cases did worse than those of nearly all base runs."""

    group: Group | None


class ScoresMayHaveFallen(Doubt, frozen=True):
    """A score is lower across the board than in nearly all base runs."""

    group: Group | None
    metric: str
    usual: float
    candidate: float
    base_runs: int

    @property
    def model(self) -> str | None:
        return _model_of(self.group)


def _model_of(group: Group | None) -> str | None:
    return group.name if group and group.kind == "model" else None


class BlockedEarlier(Doubt, frozen=True):
    """Several whole runs of this candidate were worse than noise explains, though not most."""

    runs: int
    of: int


# What base rechecks showed.


class BaseFellToo(Doubt, frozen=True):
    """A whole run on the base commit is worse than the base runs, and is now the baseline."""


class SeriousNotExcused(FailedGate, frozen=True):
    """Serious cases that block against the stored baseline."""

    gate = "serious"
    case_ids: Names


# What earlier attempts on the same commit reported.


class FailedEarlier(FailedGate, frozen=True):
    """A gate that passes now has failed in most attempts."""

    name: str
    hashed_name: str
    failed: int
    attempts: int

    @property
    def gate(self) -> str:  # type: ignore[override]
        return self.name


class BlockNotRunAgain(FailedGate, frozen=True):
    """Cases that blocked an earlier attempt, and that this one did not run."""

    gate = "earlier-attempt"
    case_ids: Names


class DoubtNotRunAgain(Doubt, frozen=True):
    case_ids: Names


# The user's limits, and the few that always hold.


class IncompleteRun(FailedGate, frozen=True):
    gate = "incomplete-run"
    side: Side
    file: str
    cause: str
    """The reader's words, which follow the file's name."""


class MeanFell(MetricGate, frozen=True):
    gate = "max-regression"
    baseline: float
    candidate: float
    limit: float

    @property
    def change(self) -> float:
        return abs(self.candidate - self.baseline)


class CaseGate(MetricGate, frozen=True):
    """A gate on each single case's drop."""

    worst_case: str
    cases: int
    largest_drop: float
    limit: float | None
    """None for totals where the user set no limit, so that any drop blocks."""

    @property
    def change(self) -> float:
        return self.largest_drop


class CasesFell(CaseGate, frozen=True):
    gate = "max-case-regression"


class TotalsFell(CaseGate, frozen=True):
    """Rows of a file of totals got worse."""

    gate = "max-regression"


class UnderFloor(MetricGate, frozen=True):
    gate = "fail-under"
    mean: float
    floor: float

    @property
    def change(self) -> float:
        return self.floor - self.mean


class NothingForFloor(FailedGate, frozen=True):
    """A model has no scored case to hold against `fail-under`."""

    gate = "fail-under"
    model: str


class TooManyLost(FailedGate, frozen=True):
    gate = "max-lost"
    model: str | None
    """None where the count is over all models."""
    lost: float
    """A case with some errored trials counts as that share of a case."""
    errored_trials: int
    had: int
    allowed: int
    case_ids: Names

    @property
    def change(self) -> float:
        return self.lost


class CostRose(MetricGate, frozen=True):
    gate = "max-cost-increase"
    baseline: float
    candidate: float
    limit_percent: float

    @property
    def change(self) -> float:
        return self.candidate - self.baseline


class LatencyRose(CostRose, frozen=True):
    gate = "max-latency-increase"


# What could not be judged.


class BaseBranchDown(Doubt, frozen=True):
    """The newest base runs are far below the earlier ones, and so is the candidate."""

    model: str
    metric: str
    usual: float
    baseline: float
    runs: int
    """How many of the newest base runs are that low."""


class BaselineErrored(Doubt, frozen=True):
    """The baseline has errors on many cases that no earlier run scored either."""

    cases: int


class TestChanged(Doubt, frozen=True):
    """Like `SetUpChanged`, of a field that names the judge or the data set."""

    field: str
    texts: tuple[str, str] | None

    @property
    def subject(self) -> Names:
        return (self.field,)


class MetricsDropped(Doubt, frozen=True):
    """Metrics of the baseline that could not be compared."""

    metrics: Names


class TotalsShrank(Doubt, frozen=True):
    """A file of totals counts fewer cases than the baseline's did."""

    baseline: int
    candidate: int


class OneResultForAll(Doubt, frozen=True):
    """Every case of a file has the same result and reason, where the baseline's varied."""

    file: str


class UnknownFieldMoved(Doubt, frozen=True):
    """Its mean shifted beyond noise. It is not known whether that is better or worse."""

    field: str
    baseline: float
    candidate: float

    @property
    def subject(self) -> Names:
        return (self.field,)


# Notes.


class SetUpChanged(Reason, frozen=True):
    """A text at the top of the files was steady in the base runs, and differs now."""

    field: str
    texts: tuple[str, str] | None
    """The baseline's and the candidate's. None where `show-text` is off."""


class NoiseGateOff(Reason, frozen=True):
    """These metrics cannot block through the noise gate."""

    metrics: Names
    because: Literal["max-regression", "alpha"]


class RunsSetAside(Reason, frozen=True):
    """Earlier runs that are far off the others, and so say nothing of the usual results."""

    runs: Names


class HistoryRunUnusable(Reason, frozen=True):
    run: str
    problem: str


class CachedResults(Reason, frozen=True):
    """Results that the tool replayed from its cache. They show nothing about noise."""

    side: Literal["candidate", "history"]
    rows: int


class RecheckResultsUnused(Reason, frozen=True):
    """Rows of a recheck that neither clear nor confirm anything."""

    run: str
    rows: int
    because: Unused
    """"another-test": no case of the candidate has its model, input, expected answer and grader."""


class ModelRenamed(Reason, frozen=True):
    old: str
    new: str


class SuitesDiffer(Reason, frozen=True):
    baseline: Names
    candidate: Names


class MetricsOnOneSide(Reason, frozen=True):
    side: Side
    metrics: Names


class RowsMissing(Reason, frozen=True):
    """The tool planned more results than it wrote."""

    side: Side
    rows: int


class TrialsErrored(Reason, frozen=True):
    """Their cases are scored on their other trials."""

    side: Side
    trials: int


class DirectionDisputed(Reason, frozen=True):
    """The runs disagree on whether higher is better, so these are not compared."""

    metrics: Names


class UnusedMetricSettings(Reason, frozen=True):
    names: Names


class SeverityOffScale(Reason, frozen=True):
    """These levels are treated as serious."""

    levels: Names
    scale: Names


class ThresholdUnused(Reason, frozen=True):
    """`pass-threshold` has no effect on a file that has its own pass flag."""

    file: str


class AcceptExpired(Reason, frozen=True):
    case: str
    until: str


class AcceptSpent(Reason, frozen=True):
    """An entry with no date held only for the pull request that added it."""

    case: str


class ReaderNote(Reason, frozen=True):
    text: str
