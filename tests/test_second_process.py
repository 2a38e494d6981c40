"""Large history is loaded by two processes, with the same result as by one."""

import os
import subprocess
import tempfile
import threading

import pytest

import eval_compare
from benchmarks import runs
from eval_compare.api import history
from eval_compare.readers.files import limits
from tests.command import invoke, jsonl, suite
from tests.fake_github import FakeGitHub, Job
from tests.readers.test_properties import EVERY


@pytest.fixture
def started(monkeypatch, tmp_path):
    """The second processes. Each is started however small the files are, and is first to end."""
    processes = []

    class Awaited(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            processes.append(self)
            self.wait(timeout=120)

    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setattr(history, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", Awaited)
    return processes


def write_runs(folder, writer="own_jsonl"):
    for seed in range(5):
        getattr(runs, writer)(folder / f"run{seed}", runs.cases(30, seed, changed=0.3))


def compared(folder):
    flags = ["--history", "run2", "--history", "run3", "--history", "run4"]
    result = invoke("compare", "run0", "run1", *flags, "--json", "out.json", folder=folder)
    return result, (folder / "out.json").read_text()


def compared_alone(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 1)
        return compared(folder)


@pytest.mark.parametrize("writer", EVERY)
def test_delivered_runs_give_the_same_reports(writer, tmp_path, started, monkeypatch):
    write_runs(tmp_path, writer)
    expected = compared_alone(tmp_path)
    assert not started
    # This process could now read the history only by failing.
    monkeypatch.setattr(history.Unread, "load", _only_with_text(history.Unread.load))
    assert compared(tmp_path) == expected
    assert not list((tmp_path / "temp").iterdir())


def _only_with_text(load):
    def checked(self, settings, *, text=True):
        assert text
        return load(self, settings)

    return checked


def test_a_broken_run_gives_the_same_error(tmp_path, started):
    write_runs(tmp_path)
    (tmp_path / "run3").write_text('{"case_id": "a", "passed": tr')
    result, report = compared(tmp_path)
    assert (len(started), result.code) == (1, 1)
    assert (result, report) == compared_alone(tmp_path)
    assert not list((tmp_path / "temp").iterdir())


def test_the_working_folder_cannot_replace_a_module(tmp_path, started):
    write_runs(tmp_path)
    (tmp_path / "pickle.py").write_text("raise SystemExit(3)")
    compared(tmp_path)
    assert [process.returncode for process in started] == [0]


def test_with_no_temporary_folder_one_process_does_it_all(tmp_path, started):
    write_runs(tmp_path)
    (tmp_path / "temp").rmdir()
    assert compared(tmp_path) == compared_alone(tmp_path)
    assert not started


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path, started):
    write_runs(tmp_path)
    expected = compared_alone(tmp_path)
    pipe = tmp_path / "run4"
    data = pipe.read_bytes()
    pipe.unlink()
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    assert compared(tmp_path) == expected
    assert len(started) == 1


def test_a_run_near_the_limits_is_left_to_the_first_process(tmp_path, started):
    write_runs(tmp_path)
    rows = "".join(f"extra-{number},1\n" for number in range(limits.ROWS.most // 8 + 1))
    (tmp_path / "run4").write_text("case_id,passed\n" + rows)
    result, _ = compared(tmp_path)
    assert result.code in (0, 2)
    assert [process.returncode for process in started] == [1]


def test_the_action_takes_delivered_runs(tmp_path, started, monkeypatch):
    """Case c0 fails now and then in the history, so that only the history excuses it."""
    monkeypatch.setattr(history.Unread, "load", _only_with_text(history.Unread.load))
    with FakeGitHub() as github:
        for failing in ([0], [], [0], [], [0], [], []):
            github.land({"results.jsonl": jsonl(suite(critical=[0], failing=failing))})
        job = Job.of_pull(github, tmp_path, github.open_pull())
        outcome = job.run(jsonl(suite(critical=[0], failing=[0])))
    assert (outcome.verdict, len(started)) == ("pass", 1)


def test_the_library_starts_no_process(tmp_path, started):
    write_runs(tmp_path)
    baseline, candidate, *earlier = sorted(tmp_path.glob("run*"))
    assert eval_compare.compare(baseline, candidate, history=earlier).comparison.history_runs == 3
    assert not started
