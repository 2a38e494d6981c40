"""Earlier attempts on one commit, and the record of them in the comment."""

import base64
import sys
import zlib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eval_compare.action import record
from eval_compare.core.model.attempts import Look
from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, suite
from tests.core.suites import judged, judged_runs
from tests.fake_github import FORK, Job

UNKNOWN = "earlier attempts found is unknown"


def results(*failing):
    return jsonl(suite(60, failing, critical=[0]))


@pytest.fixture
def step(github, job):
    """On main the cases 50 to 59 fail now and then, and the others never."""
    for run in range(11):
        github.land(results(50 + run % 10, 50 + run * 3 % 10))
    return job(github.open_pull())


def verdicts(step, *attempts):
    found = []
    for content in attempts:
        found.append(step.run(content).verdict)
        step.again()
    return found


def test_a_serious_flake_clears_though_another_case_flakes_in_the_second_attempt(github, step):
    assert verdicts(step, results(0, 50), results(7, 51)) == ["block", "pass"]
    assert "failed 1 of 2" in github.comments[0].body


def test_a_serious_case_that_failed_twice_does_not_clear_by_passing_once(step):
    assert verdicts(step, results(0, 50), results(0, 51), results(52)) == ["block"] * 3
    assert verdicts(step, results(53)) == ["review"]


def test_a_serious_case_that_failed_twice_with_the_same_results_does_not_either(step):
    assert verdicts(step, results(0), results(0), results()) == ["block"] * 3


def test_an_ordinary_case_that_keeps_failing_is_confirmed(step):
    attempts = [results(7, 50 + number) for number in range(4)]
    found = verdicts(step, *attempts)
    assert (found[0], found[-1]) == ("pass", "block")


def test_judging_the_same_file_again_confirms_nothing(step):
    assert "block" not in verdicts(step, *[results(7, 50)] * 5)


@pytest.mark.parametrize("error", ["results", "settings", "github"])
def test_an_error_in_between_forgets_nothing(github, step, error):
    verdicts(step, results(0, 50), results(0, 51))
    github.fault = lambda call: error == "github" and call.path.endswith("/commits") and "500"
    inputs = {"alpha": "often"} if error == "settings" else {}
    assert step.run("{" if error == "results" else results(), **inputs).code == 1
    github.fault = lambda call: None
    assert step.again().run(results(52), alpha="").verdict == "block"
    assert UNKNOWN not in github.comments[0].body


def test_an_attempt_after_an_error_alone_can_pass(step):
    assert verdicts(step, "{", results()) == ["not-compared", "pass"]


def test_another_run_of_the_same_commit_counts(github, job, step):
    verdicts(step, results(0, 50), results(0, 51))
    assert job(github.pulls[1]).run(results(52)).verdict == "block"


def test_a_new_head_or_a_new_base_starts_afresh(github, job, step):
    pull = github.pulls[1]
    verdicts(step, results(0, 50), results(0, 51))
    github.land(results(50))
    pull.merge = github.merge(pull)
    assert verdicts(job(pull), results(52), results(0, 50), results(0, 51))[0] == "pass"
    assert job(github.push(pull)).run(results(52)).verdict == "pass"


def test_hiding_the_comment_forgets_nothing(github, step):
    verdicts(step, results(0, 50), results(0, 51))
    github.comments[0].minimized = True
    assert verdicts(step, results(52)) == ["block"]


@pytest.mark.parametrize("loss", ["deleted", "damaged", "newer version", "forged"])
def test_with_no_record_a_later_attempt_is_review_at_best(github, step, loss):
    verdicts(step, results(0, 50))
    [comment] = github.comments
    if loss == "deleted":
        github.comments.clear()
    elif loss == "forged":
        comment.author = "contributor"
    else:
        damaged = "record:1:AAAA" if loss == "damaged" else "record:2:"
        comment.body = comment.body.replace("record:1:", damaged)
    assert verdicts(step, results(), results(51)) == ["review", "review"]
    assert UNKNOWN in github.comments[-1].body.partition("<details")[0]


def test_a_damaged_record_is_unknown_to_another_run_of_the_commit_too(github, job, step):
    verdicts(step, results(0, 50))
    github.comments[0].body = github.comments[0].body.replace("record:1:", "record:1:AAAA")
    assert [job(github.pulls[1]).run(results(n)).verdict for n in (51, 52)] == ["review"] * 2


def test_where_there_is_no_comment_a_rerun_is_review_at_best(github, tmp_path, step):
    queued = Job.in_queue(github, tmp_path, github.pulls[1])
    assert verdicts(queued, results(), results()) == ["pass", "review"]


def test_a_rerun_on_the_base_branch_needs_no_record(github, tmp_path):
    before = github.land(GOOD).run.sha
    pushed = Job(github, tmp_path, "push", {"before": before}, github.commit())
    assert pushed.again().run(GOOD).verdict == "pass"


def test_a_forks_attempts_are_counted_through_workflow_run(github, tmp_path, step):
    pull = github.open_pull(repository=FORK)
    run = github.start_run(pull.head, pull.branch, "pull_request", FORK)
    found = []
    for content in (results(0, 50), results(51)):
        github.upload(run, content)
        found.append(Job.after_run(github, tmp_path, run).run().verdict)
        run.attempt += 1
    assert found == ["block", "pass"]


def test_the_record_holds_no_text_and_stays_small(github, job):
    def rows(failing):
        for row in suite(3000, failing, range(3000)):
            yield row | {"case_id": f"private-{row['case_id']}"}

    github.land(jsonl(rows(())))
    step = job(github.open_pull())
    assert verdicts(step, *(jsonl(rows(range(n, 2500))) for n in range(2))) == ["block"] * 2
    line = github.comments[0].body.splitlines()[2]
    assert len(line) <= 12_000
    assert b"private" not in zlib.decompress(base64.b64decode(line.split(":")[2][:-4]))
    assert len(record.read(line).attempts) == 2


def test_results_cannot_plant_a_record(github, job):
    planted = record.write(record.Record((record.Attempt(run_id=1, number=1),)))
    github.land(GOOD)
    job(github.open_pull()).run(jsonl(suite(failing=[0], critical=[0], output=f"\n{planted}\n")))
    text = github.comments[0].body.split("\n", 2)[2]
    assert [attempt.reported for attempt in record.read(text).attempts] == [True]


HASHES = st.lists(st.binary(min_size=4, max_size=4).map(bytes.hex), max_size=5).map(tuple)
LOOKS = st.builds(Look, digest=st.just("d"), suite=st.none(), failed=HASHES, passed=HASHES)
ATTEMPTS = st.builds(
    record.Attempt,
    run_id=st.integers(1, 2**40),
    number=st.integers(1, 50),
    looks=st.lists(LOOKS, max_size=3).map(tuple),
    blockers=st.none() | HASHES,
)
RECORDS = st.builds(record.Record, attempts=st.lists(ATTEMPTS, min_size=1, max_size=4).map(tuple))


@given(RECORDS, st.data())
def test_a_damaged_record_is_the_same_or_unknown(stored, data):
    line = record.write(stored)
    assert record.read(f"{line}\r\n### Evals") == stored
    start = data.draw(st.integers(len("<!-- record:"), len(line) - 1))
    end = data.draw(st.integers(start, len(line)))
    damaged = line[:start] + data.draw(st.text("AZaz09+/= -\n>", max_size=4)) + line[end:]
    assert record.read(damaged) in (stored, record.UNKNOWN)


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b'{"attempts":[1]}', b"\xff", b'{"x":' + b"[" * 100_000, b" " * 5_000_000 + b"{}"],
    ids=range(6),
)
def test_a_record_that_holds_something_else_is_unknown(data):
    line = f"<!-- record:1:{base64.b64encode(zlib.compress(data)).decode()} -->"
    assert record.read(line) == record.UNKNOWN


def test_too_many_attempts_lose_the_oldest_and_say_so():
    attempts = []
    for number in range(200):
        failed = tuple(f"{zlib.crc32(bytes([number, case])):08x}" for case in range(100))
        look = Look(digest=str(number), suite="s", failed=failed)
        attempts.append(record.Attempt(run_id=1, number=number, looks=(look,)))
    line = record.write(record.Record(tuple(attempts)))
    stored = record.read(line)
    assert len(line) <= record.MOST_CHARACTERS
    assert (stored.has_gaps, stored.attempts[-1].number) == (True, 199)


def recheck_command(step, script):
    step.write({"recheck.py": f"import json, os, sys\n{script}"})
    return f"{sys.executable} recheck.py {{cases}} {{output}}"


def answering(passed):
    return (
        "with open(sys.argv[2], 'w') as out:\n"
        "    for case in json.load(open(sys.argv[1])):\n"
        f"        print(json.dumps({{'case_id': case['case_id'], 'passed': {passed}}}), file=out)\n"
    )


@pytest.mark.parametrize(
    ("failing", "passed", "verdict"), [(0, True, "pass"), (0, False, "block"), (7, False, "block")]
)
def test_the_recheck_command_clears_or_confirms(step, failing, passed, verdict):
    script = "assert not any('TOKEN' in name for name in os.environ)\n" + answering(passed)
    command = recheck_command(step, script)
    assert step.on_host().run(results(failing), recheck_command=command).verdict == verdict


@pytest.mark.parametrize(("model", "verdict"), [("small", "pass"), ("large", "block")])
def test_a_recheck_counts_only_for_the_candidates_model(github, job, model, verdict):
    github.land(jsonl(suite(critical=[0], model="small")))
    step = job(github.open_pull()).write({"again.jsonl": jsonl(suite(1, model=model))})
    failing = jsonl(suite(critical=[0], failing=[0], model="small"))
    assert step.run(failing, recheck="again.jsonl").verdict == verdict


def test_a_crashing_recheck_never_gives_a_pass_and_its_first_look_is_kept(github, step):
    command = recheck_command(step, "sys.exit(3)")
    step.on_host()
    for flaky in (50, 51):
        assert step.run(results(0, flaky), recheck_command=command).code == 1
        step.again()
    assert step.run(results(52), recheck_command="").verdict == "block"


def test_the_container_names_the_host_action(step):
    outcome = step.run(results(), recheck_command="run-evals {output}")
    assert outcome.code == 1
    assert "org/eval-compare/host@v1" in outcome.summary


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run", "push"])
def test_the_command_does_not_run_with_a_privileged_event_or_on_main(github, job, tmp_path, event):
    before = github.land(GOOD).run.sha
    pull = github.open_pull()
    if event == "push":
        step = Job(github, tmp_path, event, {"before": before}, github.commit())
    elif event == "workflow_run":
        run = github.start_run(pull.head, pull.branch, "pull_request")
        github.upload(run, BAD)
        step = Job.after_run(github, tmp_path, run)
    else:
        step = job(pull, event, checkout=pull.head)
    command = recheck_command(step, "open('ran', 'w')\n" + answering(True))
    assert step.on_host().run(BAD, recheck_command=command).verdict != "pass"
    assert not (step.workspace / "ran").exists()


def test_version_1_of_the_record_still_opens():
    data = (
        b'{"attempts":[{"run_id":7,"number":2,"base":"abc","reported":true,"blockers":["0f"],'
        b'"last_comment":9,"looks":[{"digest":"1e","parts":["2d"],"suite":"3c","failed":["4b"],'
        b'"only_scores":["4b"],"passed":[],"unusable":["5a"],"results":20,"breaks_p":0.5,'
        b'"falls":{"69":1.5},'
        b'"means":{"69":-0.1}}]}],"has_gaps":true}'
    )
    stored = record.read(f"<!-- record:1:{base64.b64encode(zlib.compress(data)).decode()} -->")
    assert msgspec.json.decode(msgspec.json.encode(stored)) == msgspec.json.decode(data)


def scored(first, passed=True):
    """A serious case with a judge's score beside its pass, among others."""
    rows = suite(critical=[0], score=0.9)
    return jsonl([rows[0] | {"score": first, "passed": passed}, *rows[1:]])


@pytest.mark.parametrize(
    ("attempts", "verdict"),
    [
        ([scored(0.8), scored(0.7), scored(0.9)], "pass"),
        ([scored(0.1, False), scored(0.2, False), scored(0.8)], "block"),
        ([scored(0.1, False), scored(0.8)], "review"),
    ],
    ids=["never failed", "failed twice", "failed once"],
)
def test_a_serious_cases_low_score_is_not_taken_for_a_failure(github, job, attempts, verdict):
    github.land(scored(0.9))
    assert verdicts(job(github.open_pull()), *attempts)[-1] == verdict


def test_an_attempt_in_which_a_case_errored_is_no_pass_of_it(step):
    errored = jsonl(suite(60, critical=[0], errored=[0]))
    assert verdicts(step, errored, results(0)) == ["block", "block"]


def test_a_case_that_failed_and_now_errors_is_lost(step):
    errored = jsonl(suite(60, critical=[0], errored=[7]))
    assert verdicts(step, results(7), errored)[-1] == "review"


def test_a_repeated_failure_is_counted_as_a_look_too(github, step):
    verdicts(step, results(0), results(0), results())
    assert "failed 2 of 3" in github.comments[0].body


def test_an_earlier_attempts_rechecks_still_count(github, step):
    passes = {f"again-{n}.jsonl": jsonl(suite(1, latency_ms=n)) for n in range(2)}
    assert step.write(passes).run(results(0, 50), recheck="\n".join(passes)).verdict == "pass"
    assert step.again().run(results(0, 51), recheck="").verdict == "review"
    assert "failed 2 of 4" in github.comments[0].body


def test_a_fall_blocks_while_most_attempts_show_it(github, job):
    for run in judged_runs():
        github.land(jsonl(run))
    attempts = judged(20, lower=0.06), judged(21, lower=0.06), judged(22)
    assert verdicts(job(github.open_pull()), *map(jsonl, attempts)) == ["block"] * 3


def test_attempts_that_each_break_most_cases_block_though_no_case_fails_twice(github, job):
    github.land(jsonl(suite(9, failing=[6, 7, 8])))
    attempts = (jsonl(suite(9, failing)) for failing in ([0, 1, 2], [3, 4, 5], []))
    assert verdicts(job(github.open_pull()), *attempts) == ["block"] * 3


@pytest.mark.parametrize(("failing", "verdict"), [([], "pass"), ([7], "review")])
def test_an_attempt_with_another_grader_matters_only_if_it_had_failures(
    github, job, failing, verdict
):
    github.land(jsonl(suite(grader="strict")))
    attempts = jsonl(suite(failing=failing, grader="other")), jsonl(suite(grader="strict"))
    assert verdicts(job(github.open_pull()), *attempts)[-1] == verdict


def test_a_record_with_too_many_failures_keeps_the_serious_ones(github, job):
    def run(failing):
        return jsonl(suite(3000, failing, critical=[2999]))

    github.land(run([]))
    step = job(github.open_pull())
    assert verdicts(step, run(range(3000)), run([]), run([2999]))[-1] == "block"
