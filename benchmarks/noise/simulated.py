"""Suites in which 15% of the cases are flaky, each failing between 10% and 90% of the time."""

import random
from dataclasses import dataclass

from benchmarks.noise.pull_requests import RECHECKS, PullRequest

FLAKY = 0.15


@dataclass(frozen=True)
class Story:
    cases: int = 100
    base_runs: int = 11
    trials: int = 1
    judged: bool = False
    """Each case has a score that jitters by 0.05 to 0.15, and no pass or fail."""
    outages: int = 0
    broken_on_main: int = 0
    serious: float = 0.0
    rechecks: bool = False
    base_rechecks: bool = False
    broken: int = 0
    broken_by_provider: int = 0
    lower: float = 0.0

    def pull_request(self, seed):
        suite = _Suite(self, random.Random(f"{self} {seed}"))
        base_runs = [suite.run(age) for age in range(1, self.base_runs + 1)]
        tries = [suite.run(0, is_candidate=True) for _ in range(1 + RECHECKS * self.rechecks)]
        on_base = [suite.run(0) for _ in range(RECHECKS * self.base_rechecks)]
        return PullRequest(base_runs, tries, on_base)


class _Suite:
    def __init__(self, story, rng):
        self.story = story
        self.rng = rng
        cases = rng.sample(range(story.cases), story.cases)
        self.broken = {cases.pop() for _ in range(story.broken)}
        self.broken_by_provider = {cases.pop() for _ in range(story.broken_by_provider)}
        self.broken_on_main = {cases.pop() for _ in range(story.broken_on_main)}
        self.fail_chance = {case: rng.uniform(0.1, 0.9) for case in cases if rng.random() < FLAKY}
        self.broken_since = rng.randint(1, 4)
        self.outages = rng.sample(range(2, story.base_runs + 1), story.outages)
        self.serious = set(rng.sample(range(story.cases), round(story.cases * story.serious)))
        self.scores = [
            (rng.uniform(0.65, 0.95), rng.uniform(0.05, 0.15)) for _ in range(story.cases)
        ]

    def run(self, age, *, is_candidate=False):
        """A run that is made now has the age 0, and the baseline has 1."""
        rows = []
        for case in range(self.story.cases):
            severity = "Critical" if case in self.serious else "Low"
            for trial in range(self.story.trials):
                row = {"case_id": f"c{case}", "trial": trial, "severity": severity}
                rows.append(row | self._outcome(case, age, is_candidate))
        return rows

    def _outcome(self, case, age, is_candidate):
        is_down = (
            age in self.outages
            or (case in self.broken and is_candidate)
            or (case in self.broken_by_provider and age == 0)
            or (case in self.broken_on_main and age <= self.broken_since)
        )
        if not self.story.judged:
            return {"passed": not is_down and self.rng.random() >= self.fail_chance.get(case, 0)}
        level, spread = self.scores[case]
        if is_down:
            level -= 0.6
        if is_candidate:
            level -= self.story.lower
        return {"score": round(min(1, max(0, self.rng.gauss(level, spread))), 2)}
