import os
import shutil
import subprocess
import sys

from tests.command import ROOT
from tests.fake_github import FakeGitHub, Job


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    def pip(*words):
        subprocess.run(
            [sys.executable, "-m", "pip", *words, "--no-deps", "--no-index", "--quiet"], check=True
        )

    pip("wheel", ROOT, "--no-build-isolation", "--wheel-dir", tmp_path)
    pip("install", *tmp_path.glob("*.whl"), "--target", tmp_path / "site")
    shutil.copytree(ROOT / "examples/runs", tmp_path / "runs")
    variables = {"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "import eval_compare; print(eval_compare.__file__)"]
    assert subprocess.check_output(where, env=variables, text=True).startswith(str(tmp_path))
    assert (tmp_path / "site/eval_compare/py.typed").is_file()

    command = tmp_path / "site/bin/eval-compare"
    subprocess.run(
        [command, "init", "--tool", "promptfoo"], cwd=tmp_path, env=variables, check=True
    )
    with FakeGitHub() as github:
        github.land((tmp_path / "runs/main.jsonl").read_text())
        job = Job.of_pull(github, tmp_path, github.open_pull()).given(
            (tmp_path / "runs/pr.jsonl").read_text()
        )
        code = subprocess.run(
            [command, "action"], cwd=job.workspace, env=variables | job.variables
        ).returncode
    assert code == 2
    assert "nut-allergy" in github.comments[0].body
    assert "nut-allergy" in (job.workspace / job.outcome(code, "").outputs["html"]).read_text()
