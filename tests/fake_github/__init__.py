"""A stateful GitHub on loopback, and a runner that starts the action against it."""

from tests.fake_github import issues
from tests.fake_github.job import Job, Outcome
from tests.fake_github.server import FAULTS, FakeGitHub
from tests.fake_github.world import BOT, FORK, TOKEN, WITH_THE_ACTION, WORKFLOW, zipped

__all__ = [
    "BOT",
    "FAULTS",
    "FORK",
    "TOKEN",
    "WITH_THE_ACTION",
    "WORKFLOW",
    "FakeGitHub",
    "Job",
    "Outcome",
    "issues",
    "zipped",
]
