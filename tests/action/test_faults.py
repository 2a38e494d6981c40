import itertools

import pytest

from tests.action.conftest import BAD, GOOD
from tests.fake_github import FAULTS, TOKEN, WORKFLOW

_PASSING = ("500", "stored, then 502", "dropped", "garbled", "retry-after", "secondary limit")


@pytest.mark.parametrize("has_comment", [False, True], ids=["first run", "later run"])
@pytest.mark.parametrize("lasting", [False, True], ids=["once", "lasting"])
@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_at_any_request_gives_a_pass_or_a_second_comment(
    github, job, fault, lasting, has_comment
):
    """The trap is set: the run before the baseline would pass, and so would having no baseline."""
    github.land(BAD)
    github.land(GOOD)
    pull = github.open_pull({WORKFLOW: "name: New"})
    if has_comment:
        job(pull).run(GOOD)
        github.push(pull)
    existing = [(comment, comment.body) for comment in github.comments]
    job(pull).run(BAD, status_context="evals")
    github.comments[:] = [comment for comment, _ in existing]

    # A request is known by what it asks, because downloads run in parallel and arrive in any order.
    requests = list(dict.fromkeys((call.verb, call.path, call.query) for call in github.calls))
    for request, skipped in itertools.product(requests, range(2)):
        if skipped and "comments" not in request[1]:
            continue
        github.comments[:] = [comment for comment, _ in existing]
        for comment, body in existing:
            comment.body = body
        seen = itertools.count()

        def inject(call, request=request, skipped=skipped, seen=seen):
            if (call.verb, call.path, call.query) != request:
                return None
            turn = next(seen)
            return fault if turn == skipped or (lasting and turn > skipped) else None

        github.fault = inject
        outcome = job(pull).run(BAD, status_context="evals")
        assert outcome.code in (1, 2), (request, outcome.log)
        assert len(github.comments) <= 1, request
        assert "success" not in [own["state"] for own in github.statuses]
        shown = outcome.log + outcome.summary + "".join(own.body for own in github.comments)
        assert not any(secret in shown for secret in (TOKEN, "Traceback", *github.signatures)), (
            request
        )
        if fault in _PASSING and not lasting:
            assert outcome.code == 2, request
            assert "Evals: block" in github.comments[0].body, request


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
