import json
import os
import pty
import re
import subprocess
import sys

import pytest

from eval_compare import __version__
from tests.command import invoke, put, suite


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare a.jsonl", "Missing argument"),
        ("compare a.jsonl a.jsonl --max-regresion 1", "--max-regression"),
        ("compare a.jsonl a.jsonl --max-regression -1", "--max-regression cannot be"),
        ("compare a.jsonl a.jsonl --fail-under nan", "--fail-under cannot be"),
        ("compare a.jsonl a.jsonl --max-lost few", "whole number"),
        ("compare a.jsonl a.jsonl --field colour=x", "has no role"),
        ("compare a.jsonl a.jsonl --records [", "JMESPath"),
        ("compare a.jsonl a.jsonl --config none.toml", "does not exist"),
        ("compare a.jsonl missing.json", '"missing.json" does not exist'),
        ("compare a.jsonl *.csv", "No file matches"),
        ("compare a.jsonl ,", "A side is empty"),
        ("compare a.jsonl a.jsonl --json a.jsonl", "would overwrite"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_usage_error_exits_with_1(tmp_path, arguments, message):
    put(tmp_path, "a", suite())
    result = invoke(*arguments.split(), folder=tmp_path)
    assert result.code == 1
    assert message in result.text


def test_reports_are_written_together_or_not_at_all(tmp_path):
    name = put(tmp_path, "a", suite())
    result = invoke(
        "compare", name, name, "--json", "r.json", "--html", f"{name}/r.html", folder=tmp_path
    )
    assert result.code == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "r.json"]
    assert json.loads((tmp_path / "r.json").read_text())["error"]["code"] == "output"


def test_an_error_does_not_write_its_report_over_results(tmp_path):
    name = put(tmp_path, "runs/a", suite())
    kept = (tmp_path / name).read_text()
    for side in ("runs", "runs/*.jsonl"):
        assert invoke("compare", side, "missing.json", "--json", name, folder=tmp_path).code == 1
        assert (tmp_path / name).read_text() == kept


def test_a_report_inside_the_results_folder_does_not_spoil_the_next_run(tmp_path):
    put(tmp_path, "runs/a", suite())
    arguments = ("compare", "runs/a.jsonl", "runs", "--json", "runs/report.json")
    assert [invoke(*arguments, folder=tmp_path).code for _ in range(2)] == [0, 0]


def test_globs_and_lists_pool(tmp_path):
    for number in range(3):
        put(tmp_path, f"runs/{number}", [suite()[number]])
    result = invoke("compare", "runs/*.jsonl", "runs/0.jsonl, runs/[12].jsonl", folder=tmp_path)
    assert "Nothing got worse in 3 cases" in result.text


def test_version_and_help():
    assert invoke("--version").text == f"eval-compare {__version__}\n"
    for command in ("compare", "inspect", "calibrate", "init", "serve"):
        assert f"Examples:\n    eval-compare {command}" in invoke(command, "--help").text


def test_the_help_starts_with_what_most_people_need():
    assert invoke("--help").text.partition("Commands:")[2].split()[0] == "init"
    common, _, others = invoke("compare", "--help").text.partition("More options:")
    assert re.findall(r"(?m)^  --([a-z-]+)", common) == [
        "history",
        "recheck-command",
        "base-checkout",
        "base-setup",
        "fail-on",
        "html",
    ]
    assert "--max-regression" in others


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(tmp_path, variables, coloured):
    name = put(tmp_path, "a", suite())
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "eval_compare", "compare", name, name]
    subprocess.run(command, cwd=tmp_path, env=variables, stdout=theirs, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_a_plain_comparison_imports_neither_the_github_client_nor_the_server(tmp_path):
    name = put(tmp_path, "a", suite())
    command = [sys.executable, "-X", "importtime", "-m", "eval_compare", "compare", name, name]
    lines = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "msgspec" in imported
    assert imported.isdisjoint({"github", "requests", "fastapi", "scipy"})


def test_a_terminal_shows_progress_while_a_file_is_slow_to_come(tmp_path):
    name = put(tmp_path, "a", suite())
    os.mkfifo(tmp_path / "slow")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "eval_compare", "compare", name, "slow"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 4096)
        (tmp_path / "slow").write_bytes((tmp_path / name).read_bytes())
    os.close(ours)
    assert shown.startswith(b"\rComparing...")
    assert process.returncode == 0


def test_an_error_replaces_an_earlier_comment_whatever_its_name(tmp_path):
    put(tmp_path, "a", suite())
    for name in ("comment.md", "comment"):
        invoke(
            "compare",
            "a.jsonl",
            put(tmp_path, "b", {"results": suite() * 2}),
            "--markdown",
            name,
            folder=tmp_path,
        )
        invoke("compare", "a.jsonl", "missing.json", "--markdown", name, folder=tmp_path)
        assert "`missing.json` does not exist" in (tmp_path / name).read_text()


def test_it_exits_normally_so_that_a_profiler_can_write_its_results(tmp_path):
    name = put(tmp_path, "a", suite())
    profiler = [sys.executable, "-m", "cProfile", "-o", "profile"]
    subprocess.run([*profiler, "-m", "eval_compare", "compare", name, name], cwd=tmp_path)
    assert (tmp_path / "profile").stat().st_size > 0


def test_output_to_a_full_disk_is_an_error_with_no_traceback(tmp_path):
    name = put(tmp_path, "a", suite())
    command = [sys.executable, "-m", "eval_compare", "compare", name, name]
    with open("/dev/full", "w") as full:
        result = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert b"No space left" in line
