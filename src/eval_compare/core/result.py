"""The outcome of a comparison. Every report, output and exit code derives from it."""

from typing import Literal

from msgspec import Struct

from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.runs import PASSED, Evidence, Names, as_text, scored
from eval_compare.settings import Accept

Status = Literal["regressed", "improved", "unchanged", "unscored", "added", "removed"]
Recommendation = Literal["block", "review", "pass", "not-compared"]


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


class Pair(Struct, frozen=True, gc=False):
    """One case under one model."""

    key: str
    case_id: str
    model: str
    status: Status
    level: Level
    baseline_row: int | None
    candidate_row: int | None
    changes: tuple[Change, ...] = ()
    lost: bool = False
    """The baseline had a value that the candidate does not."""
    blocks: bool = False
    """A serious regression, or a serious case that passed and is now lost."""
    flaky: bool = False
    became_serious: bool = False
    accepted: Accept | None = None
    unchecked: bool = False
    """It does badly now, and the baseline has no score to say whether that is new."""


class Shift(Struct, frozen=True):
    """A mean before and after, over the pairs that have it on both sides."""

    baseline: float
    candidate: float
    delta: float
    pairs: int
    interval: tuple[float, float] | None = None
    """The 95% interval of `delta`."""
    lower_is_better: bool = False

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
        return ({PASSED: self.pass_rate} if self.pass_rate else {}) | self.metrics


class Tally(Struct, frozen=True):
    baseline: int
    candidate: int
    delta: int


class TagSummary(Struct, frozen=True):
    pairs: int
    regressed: int
    improved: int


class GateFailure(Struct, frozen=True):
    gate: str
    message: str


class Noise(Struct, frozen=True):
    p_value: float
    """How often an unchanged system would look this bad, over all models and metrics together."""
    exceeded: bool
    base_runs: int
    too_small: bool
    summary: str


class Verdict(Struct, frozen=True):
    recommendation: Recommendation
    serious_regressions: int
    still_failing_serious: int
    reason: str


class Cases(Struct, frozen=True):
    """Every pair but those that are unchanged and not failing. Each list is worst first."""

    matched: int
    regressed: list[Pair]
    improved: list[Pair]
    unscored: list[Pair]
    added: list[Pair]
    removed: list[Pair]
    fixed: list[Pair]
    still_failing: list[Pair]

    @property
    def counts(self) -> dict[Status, int]:
        return {
            "regressed": len(self.regressed),
            "improved": len(self.improved),
            "unchanged": self.matched
            - len(self.regressed)
            - len(self.improved)
            - len(self.unscored),
            "unscored": len(self.unscored),
            "added": len(self.added),
            "removed": len(self.removed),
        }

    @property
    def lost(self) -> list[Pair]:
        """What the baseline scored and the candidate does not, unless that is accepted."""
        return [pair for pair in (*self.removed, *self.unscored) if pair.lost and not pair.accepted]


class Comparison(Struct, frozen=True):
    verdict: Verdict
    cases: Cases
    pass_rate: Shift | None
    models: list[ModelSummary]
    flag_deltas: dict[str, Tally]
    tags: dict[str, TagSummary]
    gate_failures: list[GateFailure]
    noise: Noise | None
    warnings: list[str]
    lineup: Lineup

    def evidence(self, pair: Pair) -> tuple[Evidence, Evidence]:
        """The baseline's and the candidate's text. Of trials, its best against the candidate's worst."""
        return self._evidence(1, pair.baseline_row, -1), self._evidence(0, pair.candidate_row, 1)

    def _evidence(self, side: int, row: int | None, order: int) -> Evidence:
        run = self.lineup.runs[side]
        if row is None or not self.lineup.naming.show_text:
            return Evidence()
        if row not in run.trials:
            return run.evidence(row)

        def quality(trial: int) -> tuple[list[float], str]:
            values = [
                order * self.lineup.directions.sign(metric) * value
                if value is not None and value == value
                else 1e300
                for metric in sorted(run.trial_outcomes, key=lambda name: name != PASSED)
                for value in [run.trial_outcomes[metric][trial]]
            ]
            return values, as_text(run.evidence(trial))

        return run.evidence(min(run.trials[row], key=quality))

    def record(self, pair: Pair, metric: str) -> list[float]:
        """A case's values on the base branch, newest first."""
        return base_record(self.lineup, pair.model, pair.key, metric)

    def values(self, pair: Pair) -> dict[str, float]:
        """What the candidate scored, or for a removed case what the baseline did."""
        run, row = self._latest(pair)
        return run.values(row)

    def tags_of(self, pair: Pair) -> Names:
        run, row = self._latest(pair)
        return run.labels[row].tags

    def _latest(self, pair: Pair) -> tuple[Keyed, int]:
        rows = zip(self.lineup.runs, (pair.candidate_row, pair.baseline_row), strict=False)
        return next((run, row) for run, row in rows if row is not None)


def base_record(lineup: Lineup, model: str, key: str, metric: str) -> list[float]:
    return scored(
        run.outcomes[metric][row]
        for run in lineup.runs[1:]
        if metric in run.outcomes and (row := run.cases.get(model, {}).get(key)) is not None
    )
