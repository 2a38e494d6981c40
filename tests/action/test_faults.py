"""Every fault at every request. Each scene is blocked, with a trap that a slip would pass."""

import copy
import itertools

import pytest

from tests.action.conftest import BAD, GOOD
from tests.fake_github import FAULTS, FORK, TOKEN, WITH_THE_ACTION, WORKFLOW, Job

_PASSING = ("500", "stored, then 502", "dropped", "garbled", "retry-after", "secondary limit")
_LASTING = ("500", "garbled", "primary limit", "403", "404")


def first_run(github, folder):
    """The run before the baseline would pass, and so would having no baseline."""
    github.land(BAD)
    github.land(GOOD)
    pull = github.open_pull({WORKFLOW: WITH_THE_ACTION})
    return lambda: Job.of_pull(github, folder, pull).given(BAD, history_runs=0)


def later_run(github, folder):
    """A green comment stands, and there is a history."""
    for _ in range(2):
        github.land(GOOD)
    pull = github.open_pull({WORKFLOW: WITH_THE_ACTION})
    Job.of_pull(github, folder, pull).run(GOOD)
    github.push(pull)
    return lambda: Job.of_pull(github, folder, pull).given(BAD)


def stale_lists(github, folder):
    start = first_run(github, folder)
    github.stale_runs = True
    max(github.artifacts.values(), key=lambda artifact: artifact.id).listed = False
    return start


def refused_accept_in_a_queue(github, folder):
    github.land(GOOD)
    pull = github.open_pull()
    github.comment(pull, "contributor", f"/evals accept {pull.head} Trust me")
    return lambda: Job.in_queue(github, folder, pull).given(BAD)


def dispatch_with_a_pull_request(github, folder):
    main = github.land(GOOD).run.sha
    pull = github.open_pull()
    return lambda: Job(github, folder, "workflow_dispatch", {}, main, checkout=pull.head).given(BAD)


def fork_that_loosens(github, folder):
    github.land(GOOD)
    settings = 'comment = false\n[[accept]]\ncase = "c0"\nreason = "Meant"'
    pull = github.open_pull({"eval-compare.toml": settings}, repository=FORK)
    run = github.start_run(pull.head, pull.branch, "pull_request", FORK)
    github.upload(run, BAD)
    return lambda: Job.after_run(github, folder, run)


def sweep():
    """The client handles a kind of fault alike for every request, so one scene has them all."""
    for fault in FAULTS:
        yield later_run, fault, False
    for fault in _LASTING:
        yield later_run, fault, True
    for scene in (
        first_run,
        stale_lists,
        refused_accept_in_a_queue,
        dispatch_with_a_pull_request,
        fork_that_loosens,
    ):
        yield scene, "stored, then 502", False
        yield scene, "stored, then 502", True
        yield scene, "404", True


def requests_of(github):
    """A request is known by what it asks, because several are made at once."""
    return list(dict.fromkeys(call[:3] for call in github.calls))


def injector(request, fault, *, skipped, lasting):
    turns = itertools.count()

    def inject(call):
        if call[:3] != request:
            return None
        turn = next(turns)
        return fault if turn == skipped or (lasting and turn > skipped) else None

    return inject


@pytest.mark.parametrize(("scene", "fault", "lasting"), list(sweep()))
def test_no_fault_at_any_request_gives_a_pass_or_a_second_comment(
    github, tmp_path, scene, fault, lasting
):
    start = scene(github, tmp_path)
    comments = copy.deepcopy(github.comments)
    step = start().given(status_context="evals", upload_page=scene is first_run)
    github.calls.clear()
    assert step.run().code == 2
    has_comment = github.comments != comments

    for request, skipped in itertools.product(requests_of(github), range(2)):
        if skipped and not request[1].endswith("/comments"):
            continue
        github.comments[:] = copy.deepcopy(comments)
        github.uploads.started.clear()
        github.fault = injector(request, fault, skipped=skipped, lasting=lasting)
        outcome = step.run()

        assert outcome.code in (1, 2), (request, outcome.log)
        ours = [comment.body for comment in github.comments if comment.author == github.login]
        assert len(ours) <= 1, request
        assert "success" not in [status["state"] for status in github.statuses]
        shown = outcome.log + outcome.summary + "".join(ours)
        for secret in (TOKEN, "Traceback", *github.signatures, *github.uploads.started):
            assert secret not in shown, request
        if fault in _PASSING and not lasting:
            assert outcome.code == 2, request
            assert not has_comment or "Evals: block" in ours[0], request


@pytest.mark.parametrize("fault", _LASTING)
def test_a_record_that_cannot_be_read_is_not_lost(github, job, fault):
    github.land(GOOD)
    step = job(github.open_pull())
    step.run(BAD)
    step.again().run(BAD)
    github.fault = lambda call: call.verb == "GET" and call.path.endswith("/comments") and fault
    assert step.again().run(GOOD).verdict == "pass"
    github.fault = lambda call: None
    assert step.again().run(GOOD).verdict == "block"
    assert len(github.comments) == 1


@pytest.mark.parametrize(
    ("fault", "slept", "message"),
    [
        ("500", [0.5, 1, 3], "answered 500"),
        ("retry-after", [7, 7, 7], "lifts in 7 seconds"),
        ("secondary limit", [60, 60, 60], "lifts in 60 seconds"),
        ("primary limit", [], "rate limit lifts in"),
    ],
)
def test_retries_are_bounded_and_wait_as_asked(github, job, pauses, fault, slept, message):
    github.land(GOOD)
    github.fault = lambda call: call.path.endswith("/artifacts") and fault
    outcome = job(github.open_pull()).run(GOOD)
    assert (outcome.code, pauses) == (1, slept)
    assert message in github.comments[0].body


def test_an_expired_address_is_asked_for_again(github, job):
    github.land(GOOD)
    first = iter([True])
    github.fault = lambda call: not call.is_api and next(first, False) and github.signatures.clear()
    assert job(github.open_pull()).run(BAD).code == 2
    assert sum(call.path.endswith("/zip") for call in github.calls) == 2


def test_a_digest_mismatch_is_an_error_not_a_reason_to_use_an_older_run(github, job):
    github.land(BAD)
    github.land(GOOD).data = BAD.encode()
    outcome = job(github.open_pull()).run(BAD)
    assert outcome.code == 1
    assert "does not match its digest" in outcome.log


@pytest.mark.parametrize("token", ["", "wrong"])
def test_a_bad_token_is_named(github, job, token):
    github.land(GOOD)
    outcome = job(github.open_pull()).run(GOOD, github_token=token)
    assert outcome.code == 1
    assert "github-token" in outcome.summary
