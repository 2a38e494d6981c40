"""Runs with noise in them, for the tests of the verdict."""

import random

from tests.command import compare, scores, suite


def steady(runs=11, size=20, **fields):
    """A baseline and its history, in which nothing ever fails."""
    return [suite(size, **fields) for _ in range(runs)]


def flaky(seed, size=100, failing=(), critical=()):
    """The last ten cases pass or fail by chance."""
    unlucky = random.Random(seed).sample(range(size - 10, size), 5)
    return suite(size, failing=[*failing, *unlucky], critical=critical)


def flaky_runs(runs=11, **options):
    return [flaky(seed, **options) for seed in range(1, runs + 1)]


def with_record(past, critical=(0,)):
    """Noisy base runs, newest first, in which c0 passes (+), fails (-) or is absent (.)."""
    runs = []
    for seed, mark in enumerate(past, 1):
        run = flaky(seed, failing=[0] if mark == "-" else [], critical=critical)
        runs.append(run[1:] if mark == "." else run)
    return runs


def judged(seed, lower=0.0, size=60, metric="score", values=None, **fields):
    """Scores about 0.7 that jitter by 0.05. `values` sets some cases' scores outright."""
    rng = random.Random(seed)
    rows = []
    for number in range(size):
        score = round(rng.gauss(0.6 + number % 3 / 10 - lower, 0.05), 3)
        score = (values or {}).get(number, score)
        rows.append({"case_id": f"c{number}", "scores": {metric: score}, **fields})
    return rows


def judged_runs(runs=11, first_seed=1, **options):
    return [judged(seed, **options) for seed in range(first_seed, first_seed + runs)]


def trials(*passes, of=5, critical=()):
    """Each case passes so many of its trials. A string gives each trial: +, - or ! for an error."""
    rows = []
    for number, marks in enumerate(passes):
        if isinstance(marks, int):
            marks = "+" * marks + "-" * (of - marks)
        for trial, mark in enumerate(marks):
            outcome = {"error": "503 from the provider"} if mark == "!" else {"passed": mark == "+"}
            severity = {"severity": "Critical"} if number in critical else {}
            rows.append({"case_id": f"c{number}", "trial": trial, **outcome, **severity})
    return rows


def on_models(*runs):
    """One run out of several, each under a model of its own."""
    return [row | {"model": f"m{number}"} for number, run in enumerate(runs) for row in run]


def only(run, *numbers):
    return [row for row in run if int(row["case_id"][1:]) in numbers]


def against(base_runs, candidate, *flags, **options):
    return compare(base_runs[0], candidate, *flags, history=base_runs[1:], **options)


def out_of_five(seed, mean=4.5, low=()):
    """Ten scores that jitter by 0.15. The cases in `low` score 1."""
    rng = random.Random(seed)
    return scores(*(1 if n in low else round(min(5, rng.gauss(mean, 0.15)), 2) for n in range(10)))
