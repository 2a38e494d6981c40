import os
from functools import partial

import pytest

from tests.command import jsonl, suite
from tests.fake_github import FakeGitHub, Job, conformance

GOOD = jsonl(suite(critical=[0]))
BAD = jsonl(suite(critical=[0], failing=[0]))
"""Blocks against GOOD, and passes against itself."""


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake
    if description := os.environ.get("GITHUB_OPENAPI"):
        conformance.check(fake.answers, description)


@pytest.fixture
def job(github, tmp_path):
    """A pull request's job."""
    return partial(Job.of_pull, github, tmp_path)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the action would have slept."""
    asked = []
    monkeypatch.setattr("time.sleep", asked.append)
    return asked


def downloads(github):
    return sum(call.path.endswith("/zip") for call in github.calls)
