"""Pull requests drawn from repeated runs of a real system, in a `case,trial,score` file."""

import csv
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.noise.pull_requests import RECHECKS, PullRequest

BASE_RUNS = 11
RUNS_FOR_RECHECKS = 15


@cache
def runs_of(path):
    """Each run maps a case to its scores. A `metric` column names them where there are several."""
    runs = {}
    with path.open(newline="", encoding="utf-8") as file:
        for line in csv.DictReader(file):
            scores = runs.setdefault(line["trial"], {}).setdefault(f"case-{line['case']}", {})
            scores[line.get("metric", "score")] = float(line["score"])
    return list(runs.values())


@cache
def values_of(path):
    """By metric, the values that occur, in order."""
    values = {}
    for run in runs_of(path):
        for scores in run.values():
            for metric, value in scores.items():
                values.setdefault(metric, set()).add(value)
    return {metric: sorted(found) for metric, found in values.items()}


@dataclass(frozen=True)
class Replay:
    path: Path
    cases: int | None = None
    """How many of its cases are drawn. None is all of them."""
    serious: float = 0.0
    rechecks: bool = False
    broken_share: float = 0.0
    """Of all cases. They are drawn from those that do well in the baseline."""
    one_steady_case: bool = False
    """One case breaks that does well in every base run."""

    def pull_request(self, seed):
        """Each run in turn is the candidate. No run is used twice in one pull request."""
        rng = random.Random(f"{self.path.name} {seed}")
        others = self._with_some_cases(runs_of(self.path), rng)
        first = others.pop(seed % len(others))
        rng.shuffle(others)
        tries = [first, *(others.pop() for _ in range(RECHECKS * self.rechecks))]
        base_runs = others[:BASE_RUNS]
        worst = {metric: values[0] for metric, values in values_of(self.path).items()}
        broken = dict.fromkeys(self._victims(base_runs, rng), worst)
        serious = {case for case in first if rng.random() < self.serious}
        return PullRequest(
            [self._rows(run, serious) for run in base_runs],
            [self._rows(run | broken, serious) for run in tries],
        )

    def _with_some_cases(self, runs, rng):
        cases = rng.sample(list(runs[0]), self.cases or len(runs[0]))
        return [{case: run[case] for case in cases} for run in runs]

    def _victims(self, base_runs, rng):
        count = round(self.broken_share * len(base_runs[0]))
        runs = base_runs[:1]
        if self.one_steady_case:
            count, runs = 1, base_runs
        good = [case for case in runs[0] if all(self._does_well(run[case]) for run in runs)]
        return rng.sample(good, min(count, len(good)))

    def _does_well(self, scores):
        values = values_of(self.path)
        return all(2 * scores[name] >= values[name][0] + values[name][-1] for name in scores)

    def _rows(self, run, serious):
        is_pass_or_fail = values_of(self.path) == {"score": [0, 1]}
        rows = []
        for case, scores in run.items():
            outcome = {"passed": bool(scores["score"])} if is_pass_or_fail else {"scores": scores}
            rows.append(
                {"case_id": case, "severity": "High" if case in serious else "Low"} | outcome
            )
        return rows
