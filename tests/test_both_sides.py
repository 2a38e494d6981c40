"""Scores, limits and errors under a recheck command that runs on both sides."""

import json
import subprocess
import sys

import pytest

from tests.command import invoke, put, scores, suite
from tests.core.suites import out_of_five

EVALS = """
import json, os, random, sys
asked = {case["case_id"] for case in json.load(open(sys.argv[1]))}
spread, seed, rows = json.load(open("truth.json"))
print(file=open("calls", "a"), flush=True)
rng = random.Random(f"{seed} {os.path.getsize('calls')}")
with open(sys.argv[2], "w") as file:
    for row in rows:
        if spread:
            row["score"] = round(min(5, rng.gauss(row["score"], spread)), 2)
        if row["case_id"] in asked:
            print(json.dumps(row | {"output": str(rng.random())}), file=file)
"""


def both_sides(folder, runs, first, here, on_base, *flags, spread=0, seed=0):
    """`compare` with a recheck command, which gives `here` and `on_base`, with fresh noise."""
    for side, rows in (("work", here), ("base", on_base)):
        put(folder / side, "truth.json", json.dumps([spread, f"{side}{seed}", rows]))
        put(folder / side, "evals.py", EVALS)
        subprocess.run(["git", "init", "-q", folder / side], check=True)
    work = folder / "work"
    baseline, *history = (put(work, f"run-{n}", run) for n, run in enumerate(runs))
    result = invoke(
        *("compare", baseline, put(work, "candidate", first), *flags),
        *(f"--history={name}" for name in history),
        *("--recheck-command", f"{sys.executable} -S evals.py {{cases}} {{output}}"),
        *("--base-checkout", folder / "base", "--json", "r.json", "--markdown", "r.md"),
        folder=work,
    )
    report = json.loads((work / "r.json").read_text())["comparison"]
    return result._replace(report=report, markdown=(work / "r.md").read_text())


def test_a_case_that_passes_on_the_base_commit_is_not_said_to_fail_there(tmp_path):
    good = suite(10, score=0.9)
    here, base = suite(1, [0], score=0.0) + good[1:], suite(1, score=0.6) + good[1:]
    result = both_sides(tmp_path, [good] * 11, here, here, base)
    assert (result.verdict, "failed 2 of 2 on the base" in result.markdown) == ("block", False)


def test_a_dip_on_the_base_commit_does_not_excuse_a_collapse_here(tmp_path):
    here, base = scores(0, 0, 0, *[90] * 7), scores(60, 60, 60, *[90] * 7)
    assert both_sides(tmp_path, [scores(*[90] * 10)] * 6, here, here, base).verdict == "block"


@pytest.mark.parametrize(("history", "mean"), [(0, 3.5), (2, 3.5), (10, 4.1)])
def test_a_provider_that_lowers_every_score_seldom_blocks(tmp_path, history, mean):
    blocked, now = [], scores(*[mean] * 10)
    for seed in range(8):
        runs = [out_of_five(1000 * seed + n) for n in range(history + 1)]
        first = out_of_five(1000 * seed + 70, mean)
        result = both_sides(tmp_path / str(seed), runs, first, now, now, spread=0.15, seed=seed)
        blocked += [seed] * (result.verdict == "block")
    assert len(blocked) <= 1, blocked


def test_a_provider_is_not_blamed_under_max_case_regression(tmp_path):
    now = suite(10, [0, 1])
    result = both_sides(tmp_path, [suite(10)] * 6, now, now, now, "--max-case-regression", "0")
    assert result.verdict == "review"


def test_a_case_that_errors_on_the_base_commit_too_is_not_confirmed(tmp_path):
    now = suite(10, errored=[1])
    assert both_sides(tmp_path, [suite(10)] * 6, now, now, now).verdict == "review"
