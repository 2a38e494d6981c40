"""A suite of 200 cases, 15% of them flaky, each with its own chance of 10% to 90% of failing."""

import random
from dataclasses import dataclass

from benchmarks.noise.pull_requests import RECHECKS, PullRequest

CASES = 200
FLAKY = 30


@dataclass(frozen=True)
class Story:
    base_runs: int = 11
    trials: int = 1
    judged: bool = False
    """Each case has a score that jitters by 0.05 to 0.15, and no pass or fail."""
    outages: int = 0
    broken_on_main: int = 0
    serious: float = 0.0
    rechecks: bool = False
    broken: int = 0
    lower: float = 0.0

    def pull_request(self, seed):
        suite = _Suite(self, random.Random(f"{self} {seed}"))
        base_runs = [suite.run(age) for age in range(1, self.base_runs + 1)]
        looks = [suite.run(0) for _ in range(1 + RECHECKS * self.rechecks)]
        return PullRequest(base_runs, looks)


class _Suite:
    def __init__(self, story, rng):
        self.story = story
        self.rng = rng
        cases = rng.sample(range(CASES), CASES)
        self.fail_chance = {cases.pop(): rng.uniform(0.1, 0.9) for _ in range(FLAKY)}
        self.broken = {cases.pop() for _ in range(story.broken)}
        self.broken_on_main = {cases.pop() for _ in range(story.broken_on_main)}
        self.broken_since = rng.randint(1, 4)
        self.outages = rng.sample(range(2, story.base_runs + 1), story.outages)
        self.serious = set(rng.sample(range(CASES), round(CASES * story.serious)))
        self.scores = [(rng.uniform(0.65, 0.95), rng.uniform(0.05, 0.15)) for _ in range(CASES)]

    def run(self, age):
        """The candidate's age is 0, and the baseline's is 1."""
        rows = []
        for case in range(CASES):
            severity = "Critical" if case in self.serious else "Low"
            for trial in range(self.story.trials):
                row = {"case_id": f"c{case}", "trial": trial, "severity": severity}
                rows.append(row | self._outcome(case, age))
        return rows

    def _outcome(self, case, age):
        is_down = (
            age in self.outages
            or (case in self.broken and age == 0)
            or (case in self.broken_on_main and age <= self.broken_since)
        )
        if not self.story.judged:
            return {"passed": not is_down and self.rng.random() >= self.fail_chance.get(case, 0)}
        level, spread = self.scores[case]
        if is_down:
            level -= 0.6
        if age == 0:
            level -= self.story.lower
        return {"score": round(min(1, max(0, self.rng.gauss(level, spread))), 2)}
