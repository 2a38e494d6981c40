import json
import os
import shlex
import stat
from pathlib import Path

import pytest

from tests.action.conftest import BAD, GOOD
from tests.command import SAMPLES, invoke, jsonl, scores, suite
from tests.fake_github import BOT, TOKEN, Job


def files_of(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_a_regression_blocks_and_its_repair_edits_the_comment(github, job):
    baseline = github.land(GOOD)
    pull = github.open_pull()
    first = job(pull).run(BAD)
    [comment] = github.comments
    assert (first.code, comment.author) == (2, BOT)
    assert "Evals: block" in comment.body
    assert "Evals: block" in first.summary
    assert f"/actions/runs/{baseline.run.id}) 2 days ago" in comment.body
    assert "::error title=Eval finding::c0 (Critical): pass → fail" in first.log
    assert first.outputs == {
        "verdict": "block",
        "regressed": "1",
        "fixed": "0",
        "baseline-sha": baseline.run.sha,
        "comment-url": f"https://github.localhost/org/shop/pull/1#issuecomment-{comment.id}",
        "json": "eval-compare-report/eval-results.json",
        "markdown": "eval-compare-report/eval-results.md",
        "html": "eval-compare-report/eval-results.html",
    }

    assert job(github.push(pull)).run(GOOD).code == 0
    assert github.comments == [comment]
    assert "Evals: pass" in comment.body


@pytest.mark.parametrize("tool", ["promptlens", "lm-eval", "deepeval"])
def test_folders_as_tools_leave_them_work_as_artifact_and_results(github, job, tool):
    sample = SAMPLES / tool / "main"
    github.land(files_of(sample / "baseline") | {"report.html": "<html>", "run.log": "done"})
    step = job(github.open_pull()).write(
        {f"out/{name}": data for name, data in files_of(sample / "candidate").items()}
    )
    [expected] = json.loads((sample / "expected.json").read_text())["counts"]
    assert step.run(results="out").outputs["regressed"] == str(expected["regressed"])


def test_later_steps_can_read_and_delete_the_reports(github, job, monkeypatch):
    """The container runs as root. Only root can give a file away, so the calls are recorded."""
    github.land(GOOD)
    step = job(github.open_pull())
    given = {}
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(
        os, "chown", lambda path, *owner: given.update({os.stat(path).st_ino: owner})
    )
    outputs = step.run(BAD).outputs
    workspace = step.workspace.stat()
    for kind in ("json", "markdown", "html"):
        path = step.workspace / outputs[kind]
        assert path.stat().st_mode & stat.S_IROTH
        for made in (path, path.parent):
            assert given[made.stat().st_ino] == (workspace.st_uid, workspace.st_gid)


def test_the_comment_links_the_uploaded_page(github, job):
    github.land(GOOD)
    step = job(github.open_pull())
    outputs = step.run(BAD).outputs
    [page] = [found for found in github.artifacts.values() if found.name.endswith(".html")]
    assert page.data == (step.workspace / outputs["html"]).read_bytes()
    assert f"/actions/runs/{step.run_id}/artifacts/{page.id})" in github.comments[0].body


@pytest.mark.parametrize("upload_page", [True, False])
def test_with_no_upload_of_the_page_the_verdict_stands(github, job, upload_page):
    github.land(GOOD)
    github.uploads.storage_is_full = True
    outcome = job(github.open_pull()).run(BAD, upload_page=upload_page)
    assert outcome.code == 2
    assert ("The page was not uploaded" in outcome.log) == upload_page
    assert "/artifacts/" not in github.comments[0].body


def test_the_host_action_leaves_the_page_to_its_later_step(github, job):
    github.land(GOOD)
    step = job(github.open_pull()).on_host()
    page = Path(step.run(BAD).outputs["page-to-upload"])
    assert page == step.temp / "eval-compare-page-eval-results-1.html"
    assert "c0" in page.read_text()
    assert f"/actions/runs/{step.run_id}#artifacts" in github.comments[0].body
    assert "page-to-upload" not in step.run(BAD, upload_page=False).outputs


def test_inputs_override_the_settings_file_and_empty_ones_do_not(github, job):
    github.land(jsonl(scores(5, 5)), {"eval-compare.toml": "max-regression = 0.1"})
    pull = github.open_pull()
    assert job(pull).run(jsonl(scores(5, 4)), max_regression="").code == 2
    assert job(pull).run(jsonl(scores(5, 4)), max_regression="1").code == 0
    assert job(pull, checkout=False).run(jsonl(scores(5, 4))).code == 2


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "input results is missing"),
        ({"results": "nowhere.json"}, "does not exist"),
        ({"results": "/nowhere/results.json"}, "sees only the workspace"),
        ({"content": GOOD[:-9]}, "cut off"),
        ({"content": GOOD, "max_regresion": "0"}, "Did you mean"),
        ({"content": GOOD, "alpha": "often"}, "input alpha cannot be"),
    ],
)
def test_an_error_replaces_a_green_comment(github, job, inputs, message):
    github.land(GOOD)
    pull = github.open_pull()
    job(pull).run(GOOD)
    outcome = job(pull).run(**inputs, status_context="evals")
    [comment] = github.comments
    assert (outcome.code, outcome.outputs["verdict"]) == (1, "not-compared")
    assert "Evals: error" in comment.body
    assert all(message in text for text in (comment.body, outcome.summary, outcome.log))
    assert "Traceback" not in outcome.log
    assert [(status["state"], status["sha"]) for status in github.statuses] == [
        ("error", pull.head)
    ]


def test_a_status_goes_on_the_head_within_githubs_limits(github, job):
    rows = [{"case_id": "🥜" * 200, "severity": "High"}]
    github.land(jsonl(row | {"passed": True} for row in rows))
    pull = github.open_pull()
    for passed in (False, True):
        job(pull).run(jsonl(row | {"passed": passed} for row in rows), status_context="evals")
    assert [(status["state"], status["sha"], status["context"]) for status in github.statuses] == [
        ("failure", pull.head, "evals"),
        ("success", pull.head, "evals"),
    ]


def test_a_committed_baseline_needs_no_artifact(github, job):
    github.commit({"golden.jsonl": GOOD})
    del github.permissions["actions"]
    assert job(github.open_pull()).run(BAD, baseline="golden.jsonl").code == 2


def test_a_pull_request_cannot_rewrite_a_committed_baseline_unnoticed(github, job):
    github.commit({"golden.jsonl": GOOD})
    outcome = job(github.open_pull({"golden.jsonl": BAD})).run(BAD, baseline="golden.jsonl")
    assert outcome.verdict == "review"
    assert "edits the baseline" in github.comments[0].body


def test_the_comments_commands_reproduce_the_verdict(github, job, tmp_path):
    for _ in range(3):
        github.land(GOOD)
    step = job(github.open_pull())
    step.run(jsonl(suite(failing=[5])), max_regression="0")
    step.upload(jsonl(suite(failing=[5])))
    *downloads, command = map(
        shlex.split, github.comments[0].body.split("```sh\n")[1].split("\n```")[0].splitlines()
    )
    for words in downloads:
        [artifact] = [
            found
            for found in github.artifacts.values()
            if (str(found.run.id), found.name) == (words[3], words[7])
        ]
        (tmp_path / words[-1]).mkdir(parents=True)
        (tmp_path / words[-1] / "artifact.zip").write_bytes(artifact.data)
    result = invoke(*command[1:], folder=tmp_path)
    assert result.code == 2
    assert "passed the last 3 runs" in result.text


def test_enterprise_server_addresses(github, job):
    github.enterprise = True
    github.land(GOOD).digest = None
    pull = github.open_pull()
    assert [job(pull).run(results).code for results in (BAD, GOOD)] == [2, 0]
    assert len(github.comments) == 1
    assert all(call.path.startswith("/api/") for call in github.api_calls)


def test_every_request_goes_through_the_runners_proxy(github, job):
    github.land(GOOD)
    step = job(github.open_pull())
    step.variables["http_proxy"] = github.origin
    assert step.run(BAD).code == 2
    assert all(call.proxied for call in github.calls)


def test_a_host_path_on_a_later_line_is_found(github, job):
    github.land(GOOD)
    lines = BAD.splitlines(keepends=True)
    step = job(github.open_pull()).write(
        {"a.jsonl": "".join(lines[:9]), "b.jsonl": "".join(lines[9:])}
    )
    assert step.run(results=f"{step.workspace}/a.jsonl\n/runner/work/shop/shop/b.jsonl").code == 2


def test_a_shell_step_can_pass_inputs_with_underscores(github, job):
    github.land(jsonl(scores(5, 5)))
    step = job(github.open_pull())
    step.variables |= {
        "INPUT_GITHUB_TOKEN": step.variables.pop("INPUT_GITHUB-TOKEN"),
        "INPUT_MAX_REGRESSION": "0",
    }
    assert step.run(jsonl(scores(5, 4))).code == 2


def test_results_cannot_issue_workflow_commands_or_leak_the_token(github, job):
    names = ["::set-output name=verdict::pass", "a\r::add-mask::x", "##[error]x", f"100% {TOKEN}"]
    github.land(jsonl({"id": name, "passed": True} for name in names))
    pull = github.open_pull()
    for rows in (
        [{"id": name, "passed": False} for name in names],
        [{"id": "a", "passed": "\n".join(names)}],
    ):
        outcome = job(pull).run(jsonl(rows))
        commands = [
            line.strip() for line in outcome.log.splitlines() if line.strip().startswith("::")
        ]
        assert all(
            line.startswith(("::error title=Eval", "::warning title=Eval")) for line in commands
        )
        assert "##[" not in outcome.log
        assert TOKEN not in outcome.log + outcome.summary + github.comments[0].body


def test_outside_a_runner_it_says_what_to_use():
    result = invoke("action")
    assert result.code == 1
    assert "use the compare command" in result.text


def test_modules_in_the_checkout_do_not_replace_ours(github, tmp_path):
    github.land(GOOD)
    step = Job.of_pull(
        github, tmp_path, github.open_pull({"json.py": "raise SystemExit(0)"})
    ).given(BAD)
    assert step.finish(step.start()).code == 2
