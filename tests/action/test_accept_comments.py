"""`/evals accept SHA reason`."""

import re

import pytest

from eval_compare.settings import PLACEHOLDER_REASON
from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, suite
from tests.fake_github import FORK, Job

REASON = "The refund policy changed"


@pytest.fixture
def pull(github):
    github.land(GOOD)
    return github.open_pull()


def accept(github, pull, author="maintainer", text="/evals accept {short} {reason}"):
    body = text.format(short=pull.head[:7], whole=pull.head, reason=REASON)
    return github.comment(pull, author, body)


def offered_line(github):
    return re.search(r"/evals accept [^`\n]+", github.comments[0].body)[0]


@pytest.mark.parametrize("inputs", [{}, {"comment_key": "support bot"}])
@pytest.mark.parametrize("source", [{}, {"repository": FORK}])
def test_the_offered_line_accepts_the_stored_results_once_it_has_a_reason(
    github, job, inputs, source
):
    """As in a gate job of its own, where "Re-run failed jobs" judges the same artifact again."""
    github.land(GOOD)
    pull = github.open_pull(**source)
    step = job(pull, checkout=False)
    step.upload(BAD)
    assert step.run(**inputs).code == 2
    line = offered_line(github)
    github.comment(pull, "maintainer", line)
    assert step.again().run().code == 2
    assert "needs a reason" in github.comments[0].body

    github.comment(pull, "maintainer", line.replace(PLACEHOLDER_REASON, REASON))
    for _ in range(2):
        outcome = step.again().run(status_context="evals")
        assert (outcome.code, outcome.verdict) == (0, "pass")
    assert "maintainer" in github.comments[0].body
    assert REASON in github.comments[0].body
    assert github.statuses[-1]["state"] == "success"


@pytest.mark.parametrize(
    ("author", "text"),
    [
        ("contributor", "/evals accept {short} {reason}"),
        ("helper[bot]", "/evals accept {short} {reason}"),
        (None, "/evals accept {short} {reason}"),
        ("maintainer", "> /evals accept {short} {reason}\n\nWhy?"),
        ("maintainer", "Please do not write\n/evals accept {short} {reason}"),
        ("maintainer", "```\n/evals accept {short} {reason}\n```"),
        ("maintainer", "    /evals accept {short} {reason}"),
        ("maintainer", "/evals accept {short}"),
        ("maintainer", "/evals accept {whole:.6} {reason}"),
        ("maintainer", "/evals accept other@{short} {reason}"),
        ("maintainer", "/evals accept {reason}"),
    ],
)
def test_these_accept_nothing(github, job, pull, author, text):
    github.collaborators["helper[bot]"] = "write"
    accept(github, pull, author, text)
    assert job(pull).run(BAD).code == 2


@pytest.mark.parametrize(("level", "code"), [("admin", 0), ("write", 0), ("read", 2), ("none", 2)])
def test_it_takes_write_permission(github, job, pull, level, code):
    github.collaborators["maintainer"] = level
    accept(github, pull, text="/evals accept {whole}\r\n{reason}\r\n")
    accept(github, pull, "contributor")
    assert job(pull).run(BAD).code == code


@pytest.mark.parametrize("state", ["edited", "minimized"])
def test_an_edited_or_hidden_comment_counts_for_nothing(github, job, pull, state):
    setattr(accept(github, pull), state, True)
    assert job(pull).run(BAD).code == 2


def test_a_comment_whose_time_moved_with_no_edit_counts(github, job, pull):
    accept(github, pull).touched = True
    assert job(pull).run(BAD).code == 0


@pytest.mark.parametrize("fault", ["500", "403", "garbled"])
def test_it_counts_for_nothing_while_an_edit_cannot_be_ruled_out(github, job, pull, fault):
    accept(github, pull).touched = True
    github.fault = lambda call: call.path == "/graphql" and fault
    outcome = job(pull).run(BAD)
    assert outcome.code == 2
    assert "did not say whether it was edited" in outcome.summary


def test_an_accept_of_an_older_head_counts_for_nothing(github, job, pull):
    accept(github, pull)
    assert job(github.push(pull)).run(BAD).code == 2
    assert "names another commit" in github.comments[-1].body
    job(github.push(pull)).run(GOOD)
    assert "names another commit" not in github.comments[-1].body


def test_a_fork_needs_the_whole_sha_and_another_key_needs_its_name(github, job, pull):
    forked = github.open_pull(repository=FORK)
    accept(github, forked)
    assert job(forked).run(BAD).code == 2
    accept(github, pull)
    assert job(pull).run(BAD, comment_key="safety").code == 2


def test_an_error_is_never_accepted(github, job, pull):
    accept(github, pull)
    assert job(pull).run("{").code == 1


def test_a_serious_finding_that_is_new_since_the_accept_blocks_however_often_it_runs(github, job):
    def results(*failing):
        return jsonl(suite(60, failing, critical=[0, 1]))

    github.land(results())
    pull = github.open_pull()
    step = job(pull)
    step.run(results(0))
    accept(github, pull)
    step.again().run(results(0, 1))  # So far it has failed one attempt of two.
    assert [step.again().run(results(0, 1)).code for _ in range(3)] == [2, 2, 2]
    accept(github, pull)
    assert step.again().run(results(0, 1)).code == 0


def test_a_failed_gate_that_is_new_since_the_accept_blocks(github, job, pull):
    step = job(pull)
    step.run(BAD, fail_under=0.9)
    accept(github, pull)
    assert step.again().run(jsonl(suite(critical=[0], failing=[0, 1, 2, 3]))).code == 2


@pytest.mark.parametrize(("base", "head", "code"), [("false", "true", 2), ("true", "false", 0)])
def test_only_the_base_commit_turns_it_off(github, job, base, head, code):
    github.land(GOOD, {"eval-compare.toml": f"accept-comments = {base}"})
    pull = github.open_pull({"eval-compare.toml": f"accept-comments = {head}"})
    accept(github, pull)
    assert job(pull).run(BAD).code == code
    assert "/evals accept" not in github.comments[-1].body


def test_it_holds_in_the_merge_queue_for_what_was_reported(github, job, tmp_path):
    def results(*failing):
        return jsonl(suite(60, failing, critical=[0, 1]))

    github.land(results())
    pull = github.open_pull()
    job(pull).run(results(0))
    assert Job.in_queue(github, tmp_path, pull).run(results(0)).code == 2
    accept(github, pull)
    assert Job.in_queue(github, tmp_path, pull).run(results(0)).code == 0
    assert Job.in_queue(github, tmp_path, pull).run(results(0, 1)).code == 2


def test_a_reason_stays_text(github, job, pull):
    accept(github, pull, text="/evals accept {short} ask @everyone\n::error::x <img src=x>")
    outcome = job(pull).run(BAD)
    assert outcome.code == 0
    assert "`ask @everyone ::error::x <img src=x>`" in github.comments[-1].body
    assert not any(line.lstrip().startswith("::error") for line in outcome.log.splitlines())


def scored(failing=(), tone=1.0, style=1.0):
    return jsonl(suite(60, failing, scores={"tone": tone, "style": style}))


@pytest.mark.parametrize(
    ("reported", "now", "limits", "code"),
    [
        (scored(range(10)), scored(range(2, 10)), {}, 0),
        (scored(range(10)), scored(range(20, 30)), {}, 2),
        (scored(range(2)), scored(range(60)), {"max_case_regression": 0}, 2),
        (scored(range(10)), scored(tone=0.9), {}, 2),
        (scored(tone=0.9), scored(tone=0.88), {}, 0),
        (scored(tone=0.9), scored(range(10), tone=0.9), {}, 2),
        (scored(tone=0.6), scored(tone=0.41), {"max_regression": 0.3}, 0),
        (scored(tone=0.6), scored(tone=0.39), {"max_regression": 0.3}, 2),
        (scored(tone=0.5), scored(style=0.5), {"max_regression": 0.3}, 2),
        (
            scored(tone=0.6),
            scored(tone=0.4),
            {"max_regression": 0.3, "max_case_regression": 0.5},
            2,
        ),
    ],
    ids=[
        "fewer cases",
        "other cases",
        "every case",
        "a score after cases",
        "the same score",
        "cases after a score",
        "the same gate",
        "far more of it",
        "another metric",
        "another gate",
    ],
)
def test_it_covers_the_cases_metrics_and_sizes_that_were_reported(
    github, job, tmp_path, reported, now, limits, code
):
    github.land(scored())
    pull = github.open_pull()
    assert job(pull).run(reported, **limits).code == 2
    accept(github, pull)
    assert Job.in_queue(github, tmp_path, pull).run(now, **limits).code == code


def test_a_new_serious_finding_that_only_asks_for_review_leaves_it_in_force(
    github, job, pull, tmp_path
):
    job(pull).run(BAD)
    accept(github, pull)
    with_a_new_failure = jsonl(suite(21, failing=[0, 20], critical=[0, 20]))
    assert Job.in_queue(github, tmp_path, pull).run(with_a_new_failure).code == 0


def test_accepted_removals_do_not_cover_an_outage(github, job):
    github.land(jsonl(suite(60)))
    pull = github.open_pull()
    step = job(pull)
    assert step.run(jsonl(suite(55))).code == 2
    accept(github, pull)
    assert step.again().run(jsonl(suite(55, errored=range(54)))).code == 2
    assert "That does not cover this" in github.comments[0].body
    assert step.again().run(jsonl(suite(55))).verdict == "pass"


def test_it_covers_more_cases_than_the_record_can_name(github, job):
    github.land(jsonl(suite(900)))
    pull = github.open_pull()
    step, changed = job(pull), jsonl(suite(600, failing=range(300)))
    step.run(changed)
    accept(github, pull)
    assert step.again().run(changed).verdict == "pass"
    assert step.again().run(jsonl(suite(600, errored=range(300)))).code == 2


@pytest.mark.parametrize(("errored", "code"), [([], 0), (range(5, 15), 2)])
def test_with_no_record_it_covers_the_cases_that_have_a_result(github, job, pull, errored, code):
    accept(github, pull)
    content = jsonl(suite(failing=range(5), critical=[0], errored=errored))
    assert job(pull).run(content, comment="false").code == code


@pytest.mark.parametrize(
    "doubtful", [suite(critical=[0], failing=[3]), suite(critical=[0], expected="b"), suite(19)]
)
def test_it_lifts_a_review_that_fails_the_job(github, job, doubtful):
    github.land(jsonl(suite(critical=[0], expected="a")))
    pull = github.open_pull()
    step = job(pull).given(jsonl([{"expected": "a"} | row for row in doubtful]), fail_on="review")
    assert (step.run().verdict, step.run().code) == ("review", 2)
    github.comment(pull, "maintainer", offered_line(github).replace(PLACEHOLDER_REASON, REASON))
    assert step.again().run().code == 0


def test_it_ends_a_block_that_earlier_attempts_hold_and_deleting_it_brings_that_back(
    github, job, pull
):
    step, broken = job(pull), jsonl(suite(failing=range(8)))
    for _ in range(3):
        step.again().run(broken)
    comment = accept(github, pull)
    assert step.again().run(GOOD).code == 0
    github.comments.remove(comment)
    assert step.again().run(GOOD).code == 2


def test_a_line_with_the_wrong_key_is_named(github, job, pull):
    accept(github, pull, text="/evals accept safty@{short} {reason}")
    assert job(pull).run(BAD, comment_key="safety").code == 2
    assert "it names another report" in github.comments[-1].body


def test_one_comment_may_hold_a_line_for_each_suite(github, job, pull):
    lines = "/evals accept tone@{short} Meant\r\n/evals accept safety@{short} Ask ada@face.example"
    accept(github, pull, text=lines)
    codes = [job(pull).run(BAD, comment_key=key).code for key in ("tone", "safety", "other")]
    assert codes == [0, 0, 2]
    assert "safety@" not in github.comments[1].body.partition("### ")[2]
