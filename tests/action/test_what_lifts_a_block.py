"""How far an accept comment, a later attempt or a new baseline lifts what was reported."""

import pytest

from tests.command import jsonl, scores, suite
from tests.core.suites import out_of_five
from tests.fake_github import Job


@pytest.fixture
def start(github, tmp_path):
    def start(runs, **inputs):
        for run in runs:
            github.land(jsonl(run))
        return Job.of_pull(github, tmp_path, github.open_pull()).given(**inputs)

    return start


def attempts(step, *runs, **inputs):
    found = []
    for run in runs:
        found.append(step.run(jsonl(run), **inputs).verdict)
        step.again()
    return found


def accept(github):
    github.comment(github.pulls[1], "maintainer", f"/evals accept {github.pulls[1].head} Meant")


def test_accepting_four_cases_does_not_accept_the_collapse_of_all_ten(github, start, tmp_path):
    step = start([out_of_five(seed) for seed in range(6)])
    assert attempts(step, out_of_five(50, low=range(4))) == ["block"]
    accept(github)
    queue = Job.in_queue(github, tmp_path, github.pulls[1])
    assert queue.run(jsonl(scores(*[1] * 10))).verdict == "block"


def test_accepting_a_small_fall_of_a_mean_does_not_accept_its_collapse(github, start):
    step = start([out_of_five(seed) for seed in range(6)])
    assert attempts(step, out_of_five(50, mean=4.35)) == ["block"]
    accept(github)
    assert attempts(step, scores(*[1] * 10)) == ["block"]


@pytest.mark.parametrize(
    ("reported", "then"),
    [(suite(1000, range(101)), suite(1000, range(1000))), (suite(899), suite(3))],
    ids=["failures", "removals"],
)
def test_accepting_101_cases_does_not_accept_1000(github, start, reported, then):
    step = start([suite(1000)] * 2)
    assert attempts(step, reported) == ["block"]
    accept(github)
    assert attempts(step, then) == ["block"]


@pytest.mark.parametrize(
    ("limit", "first"),
    [({"max_case_regression": 10}, [20, 90]), ({"max_regression": 5}, [20, 20])],
    ids=["max-case-regression", "max-regression"],
)
def test_a_limits_block_stays_while_its_cases_are_not_run_again(start, limit, first):
    good = scores(*[90] * 10)
    step = start([good] * 3, partial="true", **limit)
    assert attempts(step, scores(*first, 90, 90, 90), good[5:]) == ["block", "block"]


def test_a_new_case_that_failed_twice_does_not_clear_by_passing_once(start):
    step = start([suite(10)] * 3, fail_on="review")
    runs = [suite(11, failing, [10], latency_ms=n) for n, failing in enumerate(([10], [10], []))]
    assert attempts(step, *runs) == ["review"] * 3


def test_one_outside_case_does_not_wipe_a_gate_that_nine_others_failed_three_times(start):
    step = start([scores(*[90] * 10)] * 3, max_regression=5)
    assert attempts(step, *[scores(*[80] * 10)] * 3) == ["block"] * 3
    step.write({"a.jsonl": jsonl(scores(60, 90)), "b.jsonl": jsonl(scores(61, 90))})
    step.write({"again.jsonl": jsonl(scores(60))})
    inputs = {"base_recheck": "a.jsonl\nb.jsonl", "recheck": "again.jsonl"}
    assert attempts(step, scores(60, *[90] * 9), **inputs) == ["block"]


def test_a_held_gate_ends_once_the_baseline_fails_it_too(github, start):
    step, bad = start([suite(10)] * 3), suite(10, range(5))
    assert attempts(step, bad, bad, bad) == ["block"] * 3
    newest = max((run for run in github.runs.values() if run.event == "push"), key=lambda r: r.id)
    github.upload(newest, jsonl(bad))  # "Did the model change? Re-run that", as the comment says.
    assert attempts(step, bad) != ["block"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("LGTM\n/evals accept {} Meant", "not at the very start"),
        ("/evals accept {}: Meant", "pass (accepted)"),
    ],
)
def test_an_accept_line_counts_or_is_named_with_its_true_reason(github, start, text, words):
    step, bad = start([suite(10, critical=[0])] * 3), suite(10, [0], [0])
    attempts(step, bad)
    github.comment(github.pulls[1], "maintainer", text.format(github.pulls[1].head[:7]))
    attempts(step, bad)
    body = github.comments[0].body
    assert words in body
