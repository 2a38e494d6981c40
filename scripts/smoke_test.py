"""The main job through a built image, against the fake GitHub. It needs only the standard library.

usage: python -m scripts.smoke_test COMMAND...

COMMAND starts the action. In it, {folder} is the folder to mount at its own path, {workspace} is
the working folder, and {variables} becomes the runner's variables as --env options.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fake_github import FakeGitHub, Job

SAMPLE = Path(__file__).parent.parent / "tests/samples/promptlens/main"


def results(side):
    files = {}
    for path in (SAMPLE / side).rglob("results.*"):
        files[str(path.relative_to(SAMPLE / side))] = path.read_bytes()
    return files


def filled_in(command, job):
    words = []
    for word in command:
        if word == "{variables}":
            words += [f"--env={name}={value}" for name, value in job.variables.items()]
        else:
            words.append(word.format(folder=job.temp, workspace=job.workspace))
    return words


def main(command):
    with FakeGitHub() as github, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        github.land(results("baseline"))
        pull = github.open_pull({"json.py": "raise SystemExit('The checkout replaced a module.')"})
        for side, code, heading in (
            ("candidate", 2, "Evals: block"),
            ("baseline", 0, "Evals: pass"),
        ):
            job = Job.of_pull(github, folder, github.push(pull)).write(results(side))
            job.given(results="promptlens_results", max_regression=0)
            assert subprocess.run(filled_in(command, job)).returncode == code
            [comment] = github.comments
            assert heading in comment.body
            assert (job.workspace / job.outcome(code, "").outputs["html"]).is_file()
    print("The image blocked a regression, then edited its comment and passed.")


if __name__ == "__main__":
    main(sys.argv[1:])
