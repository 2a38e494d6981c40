"""How many requests a step spends. A repository's jobs share 1,000 an hour."""

import pytest

from tests.action.conftest import BAD, GOOD, downloads
from tests.command import jsonl, suite


@pytest.mark.parametrize("first_time", [True, False])
@pytest.mark.parametrize("history", [0, 10])
def test_a_step_spends_11_and_one_per_download(github, job, pauses, history, first_time):
    for _ in range(15):
        github.land(GOOD)
    pull = github.open_pull()
    if not first_time:
        job(pull).run(GOOD)
        github.push(pull)
        github.calls.clear()
    assert job(pull).run(BAD, history_runs=history, status_context="evals").code == 2
    assert downloads(github) == 1 + history
    assert len(github.api_calls) <= 11 + downloads(github)
    assert pauses == []


def test_other_workflows_that_crowd_the_list_of_runs_cost_two_more(github, job):
    for _ in range(11):
        sha = github.land(GOOD).run.sha
        for number in range(40):
            github.start_run(sha, workflow=f".github/workflows/other-{number}.yml")
    assert job(github.open_pull()).run(BAD).code == 2
    assert downloads(github) == 11
    assert len(github.api_calls) <= 11 + 11


def sharded(github, job, count):
    rows = suite(2 * count, critical=[0])
    parts = {f"eval-{n}": jsonl(rows[2 * n : 2 * n + 2]) for n in range(count)}
    for _ in range(12):
        run = github.start_run(github.commit())
        for name, content in parts.items():
            github.upload(run, content, name)
    step = job(github.open_pull()).write({f"out/{n}.jsonl": text for n, text in parts.items()})
    return step.run(results="out", artifact="eval-*", status_context="evals")


@pytest.mark.parametrize(("shards", "history"), [(3, 10), (5, 8), (10, 3)])
def test_with_many_shards_the_history_shrinks_and_says_so(github, job, shards, history):
    assert sharded(github, job, shards).verdict == "pass"
    assert downloads(github) == shards * (1 + history)
    assert len(github.api_calls) <= min(60, 11 + downloads(github))
    said = f"history was shortened to {history} runs" in github.comments[0].body
    assert said == (history < 10)


def test_some_history_is_kept_however_many_shards_there_are(github, job):
    sharded(github, job, 20)
    assert downloads(github) == 20 * (1 + 3)
    assert len(github.api_calls) <= 92


@pytest.mark.parametrize(("left", "history"), [(50, 3), (16, 1)])
def test_a_low_rate_limit_shrinks_the_history(github, job, left, history):
    for _ in range(12):
        github.land(GOOD)
    github.requests_left = left
    assert job(github.open_pull()).run(BAD).code == 2
    assert 1 <= downloads(github) <= 1 + history
    assert "little is left of GitHub's rate limit" in github.comments[0].body
