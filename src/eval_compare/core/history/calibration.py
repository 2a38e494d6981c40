"""Replaying a team's own runs against each other, to see what their settings would have done."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice, pairwise

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.conclusion import Conclusion
from eval_compare.core.first_look import FirstLook
from eval_compare.core.matching.by_case import ABSENT, RunByCase
from eval_compare.core.matching.matched import BaseRun, MatchedRuns, match_runs
from eval_compare.core.matching.passing import headline_scores
from eval_compare.core.matching.rechecks import Recheck, RecheckRow
from eval_compare.core.model import refusals
from eval_compare.core.model.columns import scored
from eval_compare.core.model.reasons import HistoryRunUnusable
from eval_compare.core.model.runs import PASSED, TOLERANCE, Run
from eval_compare.core.model.sparse import copied, held
from eval_compare.core.rounds import Round
from eval_compare.core.second_look.tallies import MOST_LOOKS
from eval_compare.settings import Policy

RUNS_FOR_RECHECKS = MOST_LOOKS + 3
"""One for each look, and three as base runs."""

_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1000, 5000)
_RELIABLY = 0.8
_PLANTED_CASES = 200_000
"""Replays per size shrink as the suite grows, to about this many cases in all."""


class FlakyCase(Struct, frozen=True):
    case_id: str
    model: str
    flips: int
    values: list[float]


class Catch(Struct, frozen=True):
    broken: int
    caught: int
    tries: int


class Replay(Struct, frozen=True):
    """How the gate did, with one look or with rechecks."""

    verdicts: Counter[str]
    causes: Counter[str]
    """Of the blocks: gates by name, and kinds of finding."""
    extra_share: float
    """The case runs that rechecks took, as a share of one run."""
    catches: list[Catch]

    @property
    def reliable_from(self) -> int | None:
        """The smallest break that was caught four times in five."""
        sizes = (catch.broken for catch in self.catches if catch.caught >= _RELIABLY * catch.tries)
        return next(sizes, None)


class Calibration(Struct, frozen=True):
    runs: int
    cases: int
    metric: str
    one_look: Replay
    with_rechecks: Replay | None
    flaky: list[FlakyCase]
    left_out: dict[str, str]
    """The runs that could not be used, each with the problem."""


def calibrate(runs: Sequence[Run], policy: Policy, today: date) -> Calibration:
    """Each run in turn is the candidate, the next its baseline, and the rest the history."""
    if len(runs) < 2:
        raise refusals.too_few_runs()
    policy = policy.model_copy(update={"accept": ()})
    matched = match_runs(candidate=runs[0], baseline=runs[1], history=runs[2:], policy=policy)
    replayer = _Replayer(matched, policy, today)
    one_look = replayer.replay(rechecks=0)
    with_rechecks = None
    if len(replayer.turns) >= RUNS_FOR_RECHECKS:
        with_rechecks = replayer.replay(rechecks=MOST_LOOKS - 1)
    outcomes = matched.candidate.outcomes
    metric = PASSED if PASSED in outcomes else headline_scores(outcomes)[0]
    return Calibration(
        runs=len(replayer.turns),
        cases=replayer.cases,
        metric=metric,
        one_look=one_look,
        with_rechecks=with_rechecks,
        flaky=_flaky(matched, metric),
        left_out={
            note.run: note.problem for note in matched.notes if isinstance(note, HistoryRunUnusable)
        },
    )


class _Outcome(Struct, frozen=True):
    verdict: str
    causes: set[str]
    case_runs: int
    """How many the rechecks took."""


class _Replayer:
    def __init__(self, runs: MatchedRuns, policy: Policy, today: date) -> None:
        self._policy = policy
        self._today = today
        self.turns = [runs.in_turn(turn) for turn in range(len(runs.base_runs) + 1)]
        self.cases = max(map(len, runs.candidate.cases.values()))
        self._sizes = [size for size in _SIZES if size <= max(1, self.cases // 2)]
        self._worst = _worst_values(runs)

    def replay(self, rechecks: int) -> Replay:
        tries = max(5, min(40, _PLANTED_CASES // (self.cases * len(self.turns))))
        generator = random.Random(0)
        unchanged: list[_Outcome] = []
        smallest_caught: list[float] = []
        for number, turn in enumerate(self.turns):
            # The oldest runs serve as the rechecks.
            kept = len(turn.history) - rechecks
            spare_runs = turn.history[kept:]
            runs = replace(turn, history=turn.history[:kept])
            look = FirstLook(runs, self._policy, None, self._today)
            unchanged.append(self._judge(look, spare_runs, set()))
            for _ in range(number, tries, len(self.turns)):
                victims = self._victims(turn, generator)
                smallest_caught.append(self._smallest_caught(look, spare_runs, victims))

        extra = sum(outcome.case_runs for outcome in unchanged)
        return Replay(
            verdicts=Counter(outcome.verdict for outcome in unchanged),
            causes=Counter(cause for outcome in unchanged for cause in outcome.causes),
            extra_share=extra / sum(len(turn.candidate.rows) for turn in self.turns),
            catches=list(self._catches(smallest_caught)),
        )

    def _smallest_caught(
        self, look: FirstLook, spare_runs: list[BaseRun], victims: Iterator[int]
    ) -> float:
        """Break more and more cases, until that blocks. Infinity where it never does."""
        broken: set[int] = set()
        for size in self._sizes:
            broken.update(islice(victims, size - len(broken)))
            planted = look.of(self._with_breaks(look.runs.candidate, broken))
            if self._judge(planted, spare_runs, broken).verdict == "block":
                return size
        return math.inf

    def _catches(self, smallest_caught: list[float]) -> Iterator[Catch]:
        """A break counts as caught where a part of it is."""
        for size in self._sizes:
            caught = sum(smallest <= size for smallest in smallest_caught)
            yield Catch(size, caught, len(smallest_caught))
            if caught == len(smallest_caught):
                return

    def _victims(self, runs: MatchedRuns, generator: random.Random) -> Iterator[int]:
        """In random order, the cases of one model that are not at their worst in the baseline."""
        cases = runs.candidate.cases[generator.choice(sorted(runs.candidate.cases))]
        rows = [cases[key] for key in sorted(cases)]
        generator.shuffle(rows)
        for row in rows:
            values = runs.base_values(row)
            deciding = [PASSED] if PASSED in values else values
            if any(values[metric] != self._worst.get(metric) for metric in deciding):
                yield row

    def _judge(self, look: FirstLook, spare_runs: list[BaseRun], broken: set[int]) -> _Outcome:
        latest = Round.of(look)
        conclusion = latest.conclusion()
        case_runs = 0
        for spare in spare_runs:
            suspects = latest.suspects(conclusion)
            if not suspects:
                break
            case_runs += len(suspects)
            latest = latest.after(self._recheck(spare, suspects, broken))
            conclusion = latest.conclusion()
        return _Outcome(conclusion.verdict(), _causes(conclusion), case_runs)

    def _with_breaks(self, run: RunByCase, broken: set[int]) -> RunByCase:
        rows = [trial for row in broken for trial in run.trial_rows(row)]
        columns = {metric: copied(column) for metric, column in run.trial_outcomes.items()}
        for metric, column in columns.items():
            for row in rows:
                if column[row] is not None:
                    column[row] = self._worst.get(metric, 0.0)
        return run.with_outcomes(columns)

    def _recheck(self, spare: BaseRun, rows: list[int], broken: set[int]) -> Recheck:
        results = {}
        for row in rows:
            if spare.rows[row] != ABSENT and (values := spare.by_case.values(spare.rows[row])):
                if row in broken:
                    values = {metric: self._worst.get(metric, 0.0) for metric in values}
                results[row] = [RecheckRow(*spare.by_case.locate(spare.rows[row]), values)]
        return Recheck(spare.by_case.run, results, set(), Counter())


def _causes(conclusion: Conclusion) -> set[str]:
    gates = {reason.gate for reason in conclusion.reasons if reason.gate}
    if conclusion.found.has_serious_block:
        gates.add("serious case")
    elif not gates and conclusion.verdict() == "block":
        gates.add("confirmed case")
    return gates


def _worst_values(runs: MatchedRuns) -> dict[str, float]:
    worst = {}
    for metric, column in runs.candidate.trial_outcomes.items():
        values = set(scored(held(column)))
        if runs.metrics.sign(metric) < 0:
            worst[metric] = max(values, default=0.0)
        elif metric == PASSED or len(values) < 2:
            # A suite in which nothing fails does not show the bottom of its scale.
            worst[metric] = 0.0
        else:
            worst[metric] = min(values)
    return worst


def _flaky(runs: MatchedRuns, metric: str) -> list[FlakyCase]:
    candidate = runs.candidate
    rows = candidate.rows
    columns = [run.pick(run.by_case.outcomes.get(metric), rows) for run in runs.base_runs]
    found = []
    for row, *others in zip(rows, *columns, strict=True):
        values = scored([candidate.outcomes[metric][row], *others])
        if flips := sum(abs(first - second) > TOLERANCE for first, second in pairwise(values)):
            found.append(FlakyCase(runs.name(row), candidate.models[row], flips, values))
    return sorted(found, key=_flakiest_first)


def _flakiest_first(case: FlakyCase) -> tuple[float, int, str, str]:
    return min(case.values) - max(case.values), -case.flips, case.case_id, case.model
