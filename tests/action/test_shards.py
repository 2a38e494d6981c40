import pytest

from tests.action.conftest import downloads
from tests.command import jsonl, suite


def shards(failing=(), keep=range(3)):
    rows = suite(90, failing, critical=[89])
    # The last shard is so small that --max-lost would let it go.
    parts = rows[:45], rows[45:89], rows[89:]
    return {f"eval-{number}": jsonl(parts[number]) for number in keep}


def land(github, parts, **run):
    started = github.start_run(github.commit(), **run)
    for name, content in parts.items():
        github.upload(started, content, name)
    github.upload(started, "{", "coverage")
    return started


def downloaded(parts):
    return {f"out/{name}/results.jsonl": content for name, content in parts.items()}


def gate(github, job, parts, **inputs):
    step = job(github.open_pull()).write(downloaded(parts))
    return step.run(results="out", artifact="eval-*", **inputs)


def test_shards_of_one_run_are_pooled(github, job):
    land(github, shards())
    assert [gate(github, job, shards(failing)).code for failing in ([], [89])] == [0, 2]
    assert "90 cases" in github.comments[0].body


def test_a_base_run_that_lacks_a_shard_is_passed_over_not_filled_in(github, job):
    whole = land(github, shards())
    land(github, shards(keep=[0, 1]))
    outcome = gate(github, job, shards([89]))
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, whole.sha)
    assert 'lacks the shard "eval-2"' in outcome.log


def test_a_first_run_that_is_still_uploading_is_no_baseline(github, job):
    land(github, shards(keep=[0]), status="in_progress")
    assert gate(github, job, shards([89])).code == 2


@pytest.mark.parametrize("partial", [False, True])
def test_a_missing_shard_in_the_candidate_is_an_error(github, job, partial):
    land(github, shards())
    outcome = gate(github, job, shards(keep=[0, 1]), partial=partial)
    assert outcome.code == 1
    assert 'no results for the shard "eval-2"' in outcome.log


def test_a_new_shard_is_added_cases(github, job):
    land(github, shards(keep=[0, 1]))
    assert gate(github, job, shards()).code == 0
    assert "1 added" in github.comments[0].body


def test_a_page_is_not_a_shard(github, job):
    run = land(github, shards())
    github.upload(run, b"<html>", "eval-compare-page-eval-results-1.html")
    assert gate(github, job, shards()).verdict == "pass"


@pytest.mark.parametrize("inputs", [{}, {"results": "out"}], ids=["fetched", "downloaded"])
def test_the_latest_attempts_shard_is_judged_even_with_a_lower_id(github, job, inputs):
    land(github, shards())
    step = job(github.open_pull()).write(downloaded(shards()))
    for name, content in shards().items():
        step.upload(content, name)
    github.renumber(step.upload(shards([89])["eval-2"], "eval-2"), 1)
    assert step.again().run(artifact="eval-*", **inputs).verdict == "block"


def test_a_run_whose_shards_lie_on_two_pages_is_read_whole(github, job):
    for _ in range(2):
        land(github, shards())
    other = github.start_run(github.branches["main"], "other", "pull_request")
    for _ in range(94):
        github.upload(other, b"", "other")
    gate(github, job, shards(), history_runs=1)
    assert downloads(github) == 6


def timed(parts, times):
    """A shard's time tells its runs apart."""
    return {
        name: content.replace("}", f', "latency_ms": {time}}}')
        for (name, content), time in zip(parts.items(), times, strict=True)
    }


def verdicts_of(step, attempts):
    """A shard is run and uploaded again only where its results differ from the last ones."""
    verdicts = []
    for last, parts in zip([{}, *attempts], attempts, strict=False):
        for name, content in parts.items():
            if content != last.get(name):
                step.upload(content, name)
        verdicts.append(step.write(downloaded(parts)).run(results="out", artifact="eval-*").verdict)
        step.again()
    return verdicts


def rerun_verdicts(github, job, *attempts):
    """Each attempt is the cases that fail, and each shard's time."""
    for run in range(11):
        land(github, shards([45 + run, 60 + run]))
    parts = [timed(shards(failing), times) for failing, times in attempts]
    return verdicts_of(job(github.open_pull()), parts)


def test_running_one_shard_again_confirms_nothing_in_another(github, job):
    attempts = [([3], (1, time, 1)) for time in range(4)]
    found = rerun_verdicts(github, job, *attempts, ([], (2, 5, 2)))
    assert "block" not in found
    assert found[-1] == "pass"


def test_running_one_shard_again_confirms_a_break_in_it(github, job):
    attempts = [([3], (time, 1, 1)) for time in range(4)]
    assert rerun_verdicts(github, job, *attempts)[-1] == "block"


def test_a_shard_that_was_kept_is_no_new_try_of_its_serious_case(github, job):
    attempts = ([89], (1, 1, 1)), ([89], (1, 2, 1)), ([], (3, 3, 3))
    assert rerun_verdicts(github, job, *attempts) == ["block", "block", "pass"]


@pytest.mark.parametrize(("failing", "verdict"), [(0, "pass"), (44, "pass"), (45, "block")])
def test_with_two_shards_a_case_at_the_edge_belongs_to_its_own(github, job, failing, verdict):
    for _ in range(11):
        land(github, shards(keep=[0, 1]))
    attempts = []
    for time, failures in enumerate([[failing]] * 3 + [[]]):
        attempts.append(timed(shards(failures, keep=[0, 1]), (1, time)))
    assert verdicts_of(job(github.open_pull()), attempts)[-1] == verdict
