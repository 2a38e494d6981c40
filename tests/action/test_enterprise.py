"""A company's own server, with its own certificate authority."""

import ssl
import subprocess

import pytest

from tests.action.conftest import BAD, GOOD
from tests.action.test_check import Project
from tests.fake_github import FakeGitHub


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """It signs itself, so it is its own authority."""
    folder = tmp_path_factory.mktemp("authority")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=Company -keyout key.pem -out ca.pem "
        "-addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"


@pytest.fixture
def github(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with FakeGitHub(tls) as fake:
        yield fake


@pytest.mark.parametrize("bundle", ["", "missing.pem", "results.jsonl"])
def test_an_unknown_authority_is_named_and_the_advice_works(
    github, job, pauses, certificate, bundle
):
    github.land(GOOD)
    step = job(github.open_pull())
    step.variables["REQUESTS_CA_BUNDLE"] = bundle
    outcome = step.run(BAD)
    assert (outcome.code, pauses) == (1, [])
    assert "set REQUESTS_CA_BUNDLE" in outcome.log
    assert "again later" not in outcome.log

    step.variables["REQUESTS_CA_BUNDLE"] = str(certificate)
    assert step.run(BAD).verdict == "block"
    assert "/artifacts/" in github.comments[0].body


def test_check_names_an_unknown_authority_too(github, tmp_path, certificate):
    project = Project(github, tmp_path)
    project.land(GOOD)
    project.check_out()
    result = project.check(BAD)
    assert (result.code, "set REQUESTS_CA_BUNDLE" in result.text) == (1, True)
    project.variables["REQUESTS_CA_BUNDLE"] = str(certificate)
    assert project.check(BAD).code == 2


@pytest.mark.parametrize(
    ("server", "takes_uploads"),
    [("github.com", True), ("company.ghe.com", True), ("github.company.example", False)],
)
def test_the_page_is_linked_only_where_the_host_action_can_upload_it(
    github, job, certificate, server, takes_uploads
):
    github.land(GOOD)
    step = job(github.open_pull()).on_host()
    step.variables["GITHUB_SERVER_URL"] = f"https://{server}"
    step.variables["REQUESTS_CA_BUNDLE"] = str(certificate)
    outcome = step.run(BAD)
    assert outcome.verdict == "block"
    assert ("#artifacts" in github.comments[0].body) == takes_uploads
    assert ("page-to-upload" in outcome.outputs) == takes_uploads
