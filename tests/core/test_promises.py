"""What the verdict promises under default settings, at every size and length of history."""

import json
import random
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eval_compare
from tests.command import compare, put

MILDNESS = ["block", "review", "pass"]


class System:
    """Cases that pass or fail, or score about 0.9 or 0.1. Some are flaky, and some serious."""

    def __init__(self, folder, seed):
        self.folder = folder
        self.rng = rng = random.Random(seed)
        self.has_scores = rng.random() < 0.5
        self.jitter = rng.choice((0, 0.02))
        self.cases = [f"c{n}" for n in range(rng.choice((3, 5, 10, 30)))]
        self.odds = {case: rng.choice((1, 1, 1, 0.95, 0.8, 0.5, 0.1)) for case in self.cases}
        self.labels = {
            case: {"severity": rng.choice(["High"] + ["Low"] * 15), "tags": [rng.choice("ab")]}
            for case in self.cases
        }
        self.base = [self.run() for _ in range(1 + rng.choice((0, 1, 2, 3, 5, 10)))]

    def result(self, is_good):
        if self.has_scores:
            return (0.9 if is_good else 0.1) + self.rng.uniform(-self.jitter, self.jitter)
        return float(is_good)

    def run(self):
        return {case: self.result(self.rng.random() < self.odds[case]) for case in self.cases}

    def some(self, cases):
        return self.rng.sample(cases, self.rng.randint(1, len(cases))) if cases else []

    def good_in(self, *runs):
        return [case for case in self.cases if all(run[case] > 0.5 for run in runs)]

    def compare(self, candidate, *rechecks):
        def write(name, run):
            rows = []
            for case, value in run.items():
                outcome = {"score": value} if self.has_scores else {"passed": value == 1}
                rows.append({"case_id": case, "output": name, **outcome, **self.labels[case]})
            return self.folder / put(self.folder, name, rows)

        baseline, *history = (write(f"base-{n}", run) for n, run in enumerate(self.base))
        again = [write(f"again-{n}", run) for n, run in enumerate(rechecks)]
        report = eval_compare.compare(
            baseline, write("new", candidate), history=history, recheck=again
        )
        return json.loads(report.json())["comparison"]

    def mildness(self, *runs):
        return MILDNESS.index(self.compare(*runs)["verdict"]["recommendation"])

    def suspects(self, *runs):
        return [case["case_id"] for case in self.compare(*runs)["suspects"]["cases"]]


@pytest.fixture(scope="module")
def system_of(tmp_path_factory):
    return partial(System, tmp_path_factory.mktemp("runs"))


def for_any_system(test):
    return settings(max_examples=60)(given(seed=st.integers(0, 10**9))(test))


@for_any_system
def test_a_worse_candidate_never_gets_a_milder_verdict(system_of, seed):
    system = system_of(seed)
    better = system.run()
    rechecks = [{case: system.run()[case] for case in system.some(system.cases)}]
    rechecks = rechecks[: system.rng.randint(0, 1)]
    case = system.rng.choice(system.cases)
    lower = system.rng.uniform(0, better[case]) if system.has_scores else 0.0
    assert system.mildness(better | {case: lower}, *rechecks) <= system.mildness(better, *rechecks)


@for_any_system
def test_one_more_bad_try_never_gives_a_milder_verdict(system_of, seed):
    system = system_of(seed)
    runs = [system.run()]
    for _ in range(system.rng.randint(0, 2)):
        runs.append({case: system.run()[case] for case in system.some(system.cases)})
    bad_try = {system.rng.choice(system.cases): 0.0}
    assert system.mildness(*runs, bad_try) <= system.mildness(*runs)


@for_any_system
def test_a_pass_means_that_the_base_branch_has_been_this_bad(system_of, seed):
    system = system_of(seed)
    candidate = system.run() | dict.fromkeys(system.some(system.good_in(*system.base))[:2], 0.0)

    def lone_breaks(run):
        others = [other for other in (candidate, *system.base) if other is not run]
        return sum(run[case] < 0.5 for case in system.good_in(*others))

    if lone_breaks(candidate) > max(map(lone_breaks, system.base)):
        assert system.mildness(candidate) < MILDNESS.index("pass")


@for_any_system
def test_a_case_that_broke_is_a_suspect_until_the_verdict_is_settled(system_of, seed):
    system = system_of(seed)
    for case in system.good_in(system.base[0])[:1]:
        if 2 * sum(run[case] > 0.5 for run in system.base) >= len(system.base):
            runs = [system.run() | {case: 0.0}, *[{case: 0.0}] * system.rng.randint(0, 5)]
            is_settled = system.compare(*runs)["verdict"]["confirmed"]
            assert is_settled or case in system.suspects(*runs)


@for_any_system
def test_three_broken_cases_that_are_half_of_the_good_ones_block(system_of, seed):
    system = system_of(seed)
    good = system.good_in(system.base[0])
    if len(good) >= 3:
        broken = system.rng.sample(good, max(3, (len(good) + 1) // 2))
        assert system.mildness(system.run() | dict.fromkeys(broken, 0.0)) == 0


@for_any_system
def test_breaking_a_case_that_was_fixed_after_nine_runs_is_at_least_review(system_of, seed):
    system = system_of(seed)
    case, since = system.cases[0], system.rng.randint(1, 2)
    system.labels[case]["severity"] = system.rng.choice(("Low", "High"))
    system.base = [system.run() | {case: system.result(run < since)} for run in range(since + 9)]
    found = system.compare(system.run() | {case: 0.0})["findings"]["cases"]
    [effect] = [finding["effect"] for finding in found if finding["case_id"] == case]
    if since == 2 and system.labels[case]["severity"] == "High" and not system.has_scores:
        assert effect == "block"


def losses(*values):
    return [{"case_id": f"c{n}", "scores": {"loss": value}} for n, value in enumerate(values)]


def test_a_loss_that_rises_to_seven_times_any_ever_seen_is_no_pass():
    earlier = losses(0.148, 0.327, 0.151, 0.232, 0.202, 0.312, 0.166, 0.354, 0.393, 0.301)
    baseline = losses(0.399, 0.288, 0.384, 0.264, 0.207, 0.15, 0.258, 0.296, 0.298, 0.339)
    candidate = losses(3, 0.306, 0.317, 0.155, 0.151, 0.157, 0.297, 0.309, 0.279, 0.255)
    assert compare(baseline, candidate).verdict != "pass"
    assert compare(baseline, candidate, history=[earlier]).verdict != "pass"
