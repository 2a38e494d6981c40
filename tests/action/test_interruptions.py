"""A cancelled job, and reports that cannot be written. No earlier pass may stand."""

import errno
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.action.conftest import BAD, GOOD
from tests.command import invoke


@pytest.fixture
def step(github, job):
    """Its first attempt passed."""
    github.land(GOOD)
    step = job(github.open_pull())
    assert step.run(GOOD, status_context="evals").code == 0
    return step.again()


def reports(step):
    return {path.suffix: path.read_text() for path in step.workspace.glob("eval-compare-report/*")}


@pytest.mark.parametrize(
    ("signals", "hanging"),
    [([signal.SIGTERM], "/blob"), ([signal.SIGINT, signal.SIGTERM], "/commits")],
)
def test_a_cancelled_job_replaces_the_green_comment(github, step, signals, hanging):
    reached, released = threading.Event(), threading.Event()

    def hang(call):
        if call.path.endswith(hanging):
            reached.set()
            released.wait(120)

    github.fault = hang
    process = step.given(BAD).start()
    assert reached.wait(120)
    for number in signals:
        process.send_signal(number)
    process.wait(20)
    released.set()
    outcome = step.finish(process)
    assert (outcome.code, outcome.verdict) == (1, "not-compared")
    assert "Traceback" not in outcome.log
    assert "interrupted" in github.comments[0].body
    assert github.statuses[-1]["state"] == "error"
    assert json.loads(reports(step)[".json"])["error"]["code"] == "interrupted"


def test_a_signal_that_another_thread_receives_ends_a_wait():
    program = """
import os, signal, threading
from eval_compare.api.interrupts import raised_once

with raised_once():
    threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
    try:
        os.read(os.pipe()[0], 1)
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=20) == b"interrupted\n"


def test_a_report_that_cannot_be_written_does_not_leave_the_others_green(github, step):
    step.write({"file": ""})
    outcome = step.run(BAD, html="file/page.html")
    assert outcome.code == 1
    assert "cannot be written" in github.comments[0].body
    assert "Evals: error" in reports(step)[".md"]
    assert json.loads(reports(step)[".json"])["ok"] is False


@pytest.mark.parametrize("page", ["/dev/full", "folder", "bad.jsonl"])
def test_nor_does_it_on_the_command_line(tmp_path, page):
    (tmp_path / "good.jsonl").write_text(GOOD)
    (tmp_path / "bad.jsonl").write_text(BAD)
    (tmp_path / "folder").mkdir()
    (tmp_path / "comment.md").write_text("### Evals: pass")
    flags = ("--markdown", "comment.md", "--html", page)
    assert invoke("compare", "good.jsonl", "bad.jsonl", *flags, folder=tmp_path).code == 1
    assert "Evals: error" in (tmp_path / "comment.md").read_text()
    assert (tmp_path / "bad.jsonl").read_text() == BAD


@pytest.mark.parametrize("first_to_fail", ["tempfile.mkdtemp", "pathlib.Path.open", None])
def test_a_full_disk_is_an_error_with_no_traceback(github, step, monkeypatch, first_to_fail):
    open_file = Path.open

    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def open_to_read(path, mode="r", *arguments, **options):
        return refuse() if "w" in mode else open_file(path, mode, *arguments, **options)

    step.given(BAD)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    if first_to_fail:
        monkeypatch.setattr(first_to_fail, open_to_read if "open" in first_to_fail else refuse)
    result = invoke("action", folder=step.workspace, variables=step.variables)
    assert result.code == 1
    assert "Traceback" not in result.text
    assert "No space left" in github.comments[0].body
    assert reports(step) == {}
