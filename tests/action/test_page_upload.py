import os
import subprocess

import pytest

from eval_compare.errors import EvalCompareError
from eval_compare.github.page_upload import can_upload, is_page, page_name, upload_page
from eval_compare.github.runner import Runner
from tests.fake_github import FAULTS

PAGE = "<!doctype html><title>Evals</title>" + "é" * 100
LARGE_PAGE = PAGE + "0123456789" * 900_000
"""More than one block."""

OFFICIAL_CLIENT = os.environ.get("ARTIFACT_CLIENT")
"""A folder in which `npm install @actions/artifact` has run."""


@pytest.fixture
def variables(github, job):
    given = job(github.open_pull()).variables
    return given | github.uploads.variables(given["GITHUB_RUN_ID"])


def upload(variables, key="eval-results", page=PAGE):
    runner = Runner(variables)
    return upload_page(runner, runner.client(), key, page)


@pytest.mark.parametrize("page", [PAGE, LARGE_PAGE], ids=["small", "large"])
def test_the_page_is_stored_as_it_is_and_its_address_returned(github, variables, page):
    address = upload(variables, page=page)
    (artifact,) = github.artifacts.values()
    run = variables["GITHUB_RUN_ID"]
    assert (
        address == f"https://github.localhost/org/shop/actions/runs/{run}/artifacts/{artifact.id}"
    )
    assert artifact.data == page.encode()
    assert artifact.name == "eval-compare-page-eval-results-1.html"


def test_each_key_and_each_attempt_has_a_page_of_its_own(github, variables):
    for attempt in ("1", "2"):
        for key in ("a-b", "a/b", "a:b", "results-*", "日本語", "x" * 500):
            upload(variables | {"GITHUB_RUN_ATTEMPT": attempt}, key)
    names = {artifact.name for artifact in github.artifacts.values()}
    assert len(names) == 12
    assert all(map(is_page, names))
    assert not is_page("eval-compare-page-tests")


def test_a_name_that_is_taken_says_what_to_do(variables):
    upload(variables)
    with pytest.raises(EvalCompareError, match="its own comment-key"):
        upload(variables)


def test_full_storage_is_named_and_not_tried_again(github, variables):
    github.uploads.storage_is_full = True
    with pytest.raises(EvalCompareError, match="storage for artifacts is full"):
        upload(variables)
    assert len(github.calls) == 1


@pytest.mark.parametrize("token", ["", "opaque", "a.b.c", "e30.e30.x", "e30.eyJzY3AiOiIifQ.x"])
def test_without_a_usable_token_nothing_is_sent(github, variables, token):
    variables["ACTIONS_RUNTIME_TOKEN"] = token
    assert can_upload(Runner(variables)) == bool(token)
    with pytest.raises(EvalCompareError, match="upload-page"):
        upload(variables)
    assert github.calls == []


@pytest.mark.parametrize("request_number", [1, 2, 3, 4])
@pytest.mark.parametrize("fault", ["500", "dropped", "retry-after"])
def test_a_passing_fault_is_outlasted(github, variables, fault, request_number):
    github.fault = lambda _: fault if len(github.calls) == request_number else None
    upload(variables)
    assert len(github.calls) == 5
    assert [artifact.data for artifact in github.artifacts.values()] == [PAGE.encode()]


@pytest.mark.parametrize("step", ["CreateArtifact", "blob", "FinalizeArtifact"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_an_error_that_holds_no_secret(github, variables, fault, step):
    if (fault, step) == ("garbled", "blob"):
        fault = "403"  # The store's answer has no body to garble.
    github.fault = lambda call: fault if call.path.endswith(step) else None
    with pytest.raises(EvalCompareError) as raised:
        upload(variables)
    for secret in (variables["ACTIONS_RUNTIME_TOKEN"], *github.uploads.started):
        assert secret not in str(raised.value)


@pytest.mark.skipif(not OFFICIAL_CLIENT, reason="ARTIFACT_CLIENT is not set")
def test_the_official_client_uploads_the_same_to_the_fake(github, variables, tmp_path):
    file = tmp_path / page_name(Runner(variables), "theirs")
    file.write_text(LARGE_PAGE, encoding="utf-8")
    script = """
        import client from "@actions/artifact";
        await client.uploadArtifact("", [process.argv[1]], "/", { skipArchive: true });
    """
    subprocess.run(
        ["node", "--input-type=module", "--eval", script, file],
        cwd=OFFICIAL_CLIENT,
        env=variables | {"PATH": os.environ["PATH"], "GITHUB_SERVER_URL": ""},
        check=True,
        timeout=60,
    )
    upload(variables, "ours", LARGE_PAGE)

    theirs, ours = github.uploads.started.values()
    name = {"name": file.name}
    assert ours.request | name == theirs.request
    assert ours.finalized | name == theirs.finalized
    assert (ours.content, ours.content_type) == (theirs.content, theirs.content_type)
    assert list(map(len, ours.blocks.values())) == sorted(map(len, theirs.blocks.values()))[::-1]
