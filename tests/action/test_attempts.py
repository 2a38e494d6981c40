"""Earlier attempts on one commit, and the record of them in the comment."""

import base64
import json
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eval_compare.action import record
from eval_compare.action.attempts import read_record
from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, scores, suite
from tests.core.suites import judged, judged_runs, only
from tests.fake_github import FORK, Job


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
    assert verdicts(step, results(53)) == ["pass"]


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
    assert len(line) <= record.MOST_CHARACTERS
    assert b"private" not in zlib.decompress(base64.b64decode(line.split(":")[2][:-4]))
    assert read_record(line).after.attempts == 2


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


def test_a_crashing_recheck_never_gives_a_pass_and_its_first_try_is_kept(github, step):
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


def scored(first, passed=True):
    """A serious case with a judge's score beside its pass, among others."""
    rows = suite(critical=[0], score=0.9)
    return jsonl([rows[0] | {"score": first, "passed": passed}, *rows[1:]])


@pytest.mark.parametrize(
    ("attempts", "verdict"),
    [
        ([scored(0.8), scored(0.7), scored(0.9)], "review"),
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


def test_a_repeated_failure_is_counted_as_a_try_too(github, step):
    verdicts(step, results(0), results(0), results())
    assert "failed 2 of 3" in github.comments[0].body


def test_a_fall_blocks_while_most_attempts_show_it(github, job):
    for run in judged_runs():
        github.land(jsonl(run))
    attempts = judged(20, lower=0.06), judged(21, lower=0.06), judged(22)
    assert verdicts(job(github.open_pull()), *map(jsonl, attempts)) == ["block"] * 3


def test_attempts_that_each_break_most_cases_block_though_no_case_fails_twice(github, job):
    github.land(jsonl(suite(9, failing=[6, 7, 8])))
    attempts = (jsonl(suite(9, failing)) for failing in ([0, 1, 2], [3, 4, 5], []))
    assert verdicts(job(github.open_pull()), *attempts) == ["block"] * 3


def test_a_record_with_too_many_failures_keeps_the_serious_ones(github, job):
    def run(failing):
        return jsonl(suite(3000, failing, critical=[2999]))

    github.land(run([]))
    step = job(github.open_pull())
    assert verdicts(step, run(range(3000)), run([]), run([2999]))[-1] == "block"


@pytest.mark.parametrize("loss", ["deleted", "damaged", "newer version", "forged"])
def test_with_no_record_the_verdict_is_this_attempts(github, step, loss):
    verdicts(step, results(0, 50), results(0, 51))
    [comment] = github.comments
    if loss == "deleted":
        github.comments.clear()
    elif loss == "forged":
        comment.author = "contributor"
    else:
        damaged = "record:2:AAAA" if loss == "damaged" else "record:3:"
        comment.body = comment.body.replace("record:2:", damaged)
    assert verdicts(step, results(), results(0)) == ["pass", "block"]


def test_an_attempt_that_died_before_the_action_makes_no_later_one_red(step):
    assert step.again().run(results(), fail_on="review").code == 0


def test_an_earlier_pass_excuses_nothing(step):
    assert verdicts(step, results(), results(*range(60))) == ["pass", "block"]
    assert verdicts(step, results(), results(), results(0)) == ["pass", "pass", "block"]


def test_a_block_stays_while_its_case_is_not_run_again(github, step):
    def some(cases, failing=()):
        return jsonl(only(suite(60, failing, critical=[0]), *cases))

    step.given(partial="true")
    assert verdicts(step, some(range(9), [0]), some(range(10, 20))) == ["block", "block"]
    assert "this one did not run it" in github.comments[0].body
    assert verdicts(step, some(range(9))) == ["pass"]


def test_one_healthy_run_ends_an_outage(step):
    outage = jsonl(suite(60, critical=[0], errored=range(50)))
    assert verdicts(step, outage, outage, results()) == ["block", "block", "pass"]


def test_an_outage_is_no_pass_of_a_gate(github, job):
    github.land(jsonl(scores(*[1] * 20)))
    step = job(github.open_pull()).given(max_regression=0.1)
    outage = jsonl([*scores(1), *suite(errored=range(20))[1:]])
    low, healthy = jsonl(scores(*[0.8] * 20)), jsonl(scores(*[1] * 20))
    assert verdicts(step, low, low, outage, healthy, healthy) == ["block"] * 4 + ["pass"]


def test_a_block_ends_once_the_baseline_fails_the_case_too(github, job):
    landed = github.land(GOOD)
    step = job(github.open_pull())
    assert verdicts(step, BAD, BAD) == ["block", "block"]
    github.upload(landed.run, BAD)
    assert step.run(BAD).verdict == "pass"


def test_judging_one_artifact_again_is_no_new_try(github, job, step):
    gate = job(github.pulls[1], checkout=False)
    gate.upload(results(0))
    assert verdicts(gate, None, None, None) == ["block"] * 3
    gate.upload(results())
    assert gate.run().verdict == "pass"
    assert "failed 1 of 2" in github.comments[0].body


def test_judging_a_passing_artifact_again_clears_nothing(github, job, step):
    gate = job(github.pulls[1], checkout=False)
    for content in (results(0), results(0), results()):
        gate.upload(content)
        verdicts(gate, None)
    assert verdicts(gate, None, None) == ["block", "block"]


def test_an_earlier_attempts_rechecks_still_count(github, step):
    failures = {f"again-{n}.jsonl": jsonl(suite(1, [0], latency_ms=n)) for n in range(2)}
    assert step.write(failures).run(results(0), recheck="\n".join(failures)).verdict == "block"
    assert step.again().run(results(), recheck="").verdict == "block"
    assert "failed 3 of 4" in github.comments[0].body


@pytest.mark.parametrize("order", [1, -1])
def test_jobs_that_share_a_key_do_not_excuse_or_hide_each_other(github, step, order):
    contents = [results(), results(*range(60))][::order]
    outcomes = [step.run(content, status_context="evals").verdict for content in contents]
    assert outcomes == ["pass", "block"][::order]
    [comment] = github.comments
    assert "Evals: block" in comment.body
    assert comment.body.count("comment-key") == 1
    assert github.statuses[-1]["state"] == "failure"


def test_what_one_of_two_such_jobs_reported_outlasts_the_other(github, step):
    for _ in range(2):
        step.run(results(0))
        step.run(results())
        step.again()
    assert step.run(results()).verdict == "block"


def test_results_cannot_plant_a_record(github, job):
    planted = record.write(record.Record(base="planted"))
    github.land(GOOD)
    job(github.open_pull()).run(jsonl(suite(failing=[0], critical=[0], output=f"\n{planted}\n")))
    assert read_record(github.comments[0].body.split("\n", 2)[2]).base == github.branches["main"]


@given(st.data())
def test_a_damaged_record_is_the_same_or_none(data):
    stored = record.Record(base="abc", attempt=(7, 2), writer="0f")
    line = record.write(stored)
    assert read_record(f"{line}\r\n### Evals") == stored
    start = data.draw(st.integers(len("<!-- record:"), len(line) - 1))
    end = data.draw(st.integers(start, len(line)))
    damaged = line[:start] + data.draw(st.text("AZaz09+/= -\n>", max_size=4)) + line[end:]
    assert read_record(damaged) in (stored, record.Record())


def hidden_line(version, data):
    return f"<!-- record:{version}:{base64.b64encode(zlib.compress(data)).decode()} -->"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b'{"attempts":[1]}', b"\xff", b'{"x":' + b"[" * 100_000, b" " * 5_000_000 + b"{}"],
    ids=range(6),
)
def test_a_record_that_holds_something_else_is_none(version, data):
    assert read_record(hidden_line(version, data)) == record.Record()


@pytest.fixture
def blocked_twice_by_1_1(github, step):
    """The comment as release 1.1 left it, after two attempts in which the serious c0 failed."""
    verdicts(step, results(), results())
    c0 = "24f1ed13b7"
    attempts = []
    for number in (1, 2):
        look = {
            "digest": f"0{number}",
            "suite": "3c",
            "failed": [c0],
            "results": 60,
            "means": {"69": -0.1},
        }
        attempt = {"run_id": step.run_id, "number": number, "base": github.branches["main"]}
        attempts.append(attempt | {"looks": [look], "reported": True, "blockers": [c0]})
    lines = github.comments[0].body.split("\n")
    lines[2] = hidden_line(1, json.dumps({"attempts": attempts}).encode())
    github.comments[0].body = "\n".join(lines)
    return step


def test_the_attempts_in_a_record_of_version_1_still_count(blocked_twice_by_1_1):
    assert verdicts(blocked_twice_by_1_1, results(), results()) == ["block", "pass"]


def test_what_a_record_of_version_1_reported_can_be_accepted(github, blocked_twice_by_1_1):
    pull = github.pulls[1]
    github.comment(pull, "maintainer", f"/evals accept {pull.head} It is meant")
    assert verdicts(blocked_twice_by_1_1, results(0), results(*range(20))) == ["pass", "block"]
