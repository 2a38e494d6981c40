"""Seeded pull requests of many shapes, with what the gate makes of each.

The other tests say what is right. This one shows every verdict and chance that a change to the
model moves. Read the snapshot's differences before updating it.
"""

import random

import pytest

from tests.core.suites import against

METRICS = ("tone", "loss")


class System:
    """Made of whole numbers only, which every version of Python draws alike."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.models = rng.choice((1, 1, 2, 3))
        self.cases = rng.choice((6, 15, 40))
        self.trials = rng.choice((1, 1, 1, 3))
        self.has_flag = rng.randrange(3) > 0
        self.metrics = METRICS[: rng.randint(not self.has_flag, 2)]
        self.jitter = rng.choice((2, 6, 12))
        self.odds = [rng.choice((100, 100, 100, 95, 80, 50)) for _ in range(self.cases)]
        self.levels = [rng.randint(50, 90) for _ in range(self.cases)]

    def run(self, lower=0, broken=(), gaps=0):
        rows = []
        for model in range(self.models):
            for case in range(self.cases):
                if self.rng.randrange(100) < gaps and case:
                    continue
                for trial in range(self.trials):
                    row = {"case_id": f"c{case}", "model": f"m{model}", "trial": trial}
                    row["severity"] = "High" if case % 14 == 5 else "Low"
                    rows.append(row | self._outcome(case, lower, (model, case) in broken))
        return rows

    def _outcome(self, case, lower, is_broken):
        outcome = {"scores": {}}
        if self.has_flag:
            outcome["passed"] = not is_broken and self.rng.randrange(100) < self.odds[case]
        for metric in self.metrics:
            wobble = sum(self.rng.randint(-self.jitter, self.jitter) for _ in range(2))
            value = self.levels[case] + wobble - lower - 35 * is_broken
            outcome["scores"][metric] = (150 - value if metric == "loss" else value) / 100
        return outcome

    def some_cases(self, count):
        cases = [(model, case) for model in range(self.models) for case in range(self.cases)]
        return self.rng.sample(cases, min(count, len(cases)))

    def base_runs(self):
        """Also how much lower the present level is."""
        rng = self.rng
        count = rng.choice((1, 2, 4, 8, 11, 11))
        since, step = rng.randint(1, 4), rng.choice((0, 0, 0, 6, -6, 20))
        fixed = self.some_cases(rng.choice((0, 0, 3, 6)))
        runs = [self.run(step) for _ in range(min(since, count))]
        runs += [self.run(0, fixed, gaps=rng.choice((0, 0, 10, 70))) for _ in range(count - since)]
        if count > 3 and not rng.randrange(4):
            runs[rng.randrange(count)] = self.run(broken=self.some_cases(rng.choice((5, 30, 200))))
        return runs, step


def judge(seed):
    system = System(seed)
    runs, level = system.base_runs()
    rng = system.rng
    lower = level + rng.choice((0, 0, 1, 2, 4))
    broken = system.some_cases(rng.choice((0, 0, 1, 2, 4)))
    candidate = system.run(lower, broken)
    lines = []
    rechecks = []
    for _ in range(3):
        result = against(runs, candidate, rechecks=rechecks)
        findings = [f"{case}:{kind}" for case, kind in result.findings.items()]
        suspects = result.ids("suspects")
        chance = result.report["noise"]["p_value"]
        lines.append(f"{seed} {result.verdict} {chance:.3g} {findings[:4]} {len(suspects)}")
        if not suspects:
            break
        still_broken = [case for case in broken if rng.randrange(3)]
        again = system.run(lower, still_broken)
        is_whole = not rng.randrange(4)
        rechecks.append([row for row in again if is_whole or row["case_id"] in suspects])
    return lines


@pytest.mark.parametrize("first_seed", range(0, 120, 3))
def test_verdicts(first_seed, snapshot):
    lines = [line for seed in range(first_seed, first_seed + 3) for line in judge(seed)]
    assert "\n".join(lines) == snapshot


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_the_rows_plays_no_part(seed):
    system = System(seed)
    system.trials = 3
    base_runs, level = system.base_runs()
    runs = [system.run(level + 2, system.some_cases(2)), *base_runs]
    for row in system.rng.sample(runs[0], 6):
        row["scores"] = dict(list(row["scores"].items())[1:])
    shuffled = [system.rng.sample(run, len(run)) for run in runs]
    assert against(shuffled[1:], shuffled[0]).report == against(runs[1:], runs[0]).report


@pytest.mark.parametrize("seed", range(40))
def test_a_result_that_replaces_an_error_is_judged_as_if_it_had_come_first(seed):
    system = System(seed)
    runs, level = system.base_runs()
    candidate = system.run(level, system.some_cases(2))
    late = {f"c{case}" for _, case in system.some_cases(system.rng.choice((1, 3)))}
    with_errors = []
    for row in candidate:
        names = {key: row[key] for key in ("case_id", "model", "trial", "severity")}
        with_errors.append(names | {"error": "503"} if row["case_id"] in late else row)
    recheck = [row for row in candidate if row["case_id"] in late]

    at_once, mended = against(runs, candidate), against(runs, with_errors, rechecks=[recheck])
    for key in ("findings", "excused", "noise", "models", "counts"):
        assert mended.report[key] == at_once.report[key]
    assert mended.verdict == at_once.verdict
