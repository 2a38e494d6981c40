"""Random sequences of attempts, jobs, errors and accept comments on one commit."""

import random

import pytest

from tests.command import compare, jsonl, suite

SIZE = 20
BASE_RUNS = [suite(SIZE, critical=[0, 1])] * 4


def some_results(rng):
    """Returns the rows, and the cases that fail or error in them."""
    failing = set(rng.sample(range(8), rng.choice((0, 0, 1, 1, 2, 6))))
    errored = set(rng.choice(((), (), (), (), [1], range(2, SIZE))))
    rows = suite(SIZE, failing, [0, 1], errored, latency_ms=rng.choice((1, rng.random())))
    return rows, failing - errored, errored


def blocks_by_itself(failing, errored):
    rows = suite(SIZE, failing, [0, 1], errored)
    return compare(BASE_RUNS[0], rows, history=BASE_RUNS[1:]).code == 2


@pytest.mark.parametrize("seed", range(25))
def test_nothing_passes_that_would_block_by_itself_and_healthy_attempts_end_a_block(
    github, job, seed
):
    rng = random.Random(seed)
    for run in BASE_RUNS:
        github.land(jsonl(run))
    pull = github.open_pull()
    step = job(pull)
    failed, errored_before = set(), set()
    accepted, accepted_errors = set(), set()
    for _ in range(7):
        event = rng.choice(["attempt"] * 4 + ["job", "error", "accept"])
        if event == "accept" and github.comments and (failed or errored_before):
            github.comment(pull, "maintainer", f"/evals accept {pull.head} It is meant")
            accepted, accepted_errors = set(failed), set(errored_before)
        elif event == "error":
            assert step.again().run("{").code == 1
        else:
            rows, failing, errored = some_results(rng)
            outcome = (step if event == "job" else step.again()).run(jsonl(rows))
            if blocks_by_itself(failing - accepted, errored - accepted_errors):
                assert outcome.code == 2
            failed |= failing
            errored_before |= errored

    healthy = (step.again().run(jsonl(BASE_RUNS[0])).verdict for _ in range(8))
    assert "pass" in healthy
