"""Starts the action on the runner itself, where it can run the job's eval tool.

action.yml runs this with `python -I -S`, so it sees no package that the job installed and no
module of the checkout. The dependencies go into a folder that only this process imports from.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements" / "runtime.txt"

# The job's pip settings still say where packages come from. These would change what is installed.
PIP_OVERRIDES = {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0"}
PIP_FLAGS = (
    "--quiet",
    "--disable-pip-version-check",
    "--root-user-action=ignore",
    "--no-compile",
    "--no-deps",
    "--only-binary=:all:",
    "--require-hashes",
)


def install_dependencies() -> Path:
    """A job that uses the action twice installs them once."""
    temp = Path(os.environ["RUNNER_TEMP"])
    digest = hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()
    folder = temp / f"eval-compare-{digest[:12]}"
    if folder.exists():
        return folder

    draft = Path(tempfile.mkdtemp(dir=temp))
    pip = [sys.executable, "-I", "-m", "pip", "install", *PIP_FLAGS]
    pip += [f"--target={draft}", f"--requirement={REQUIREMENTS}"]
    if subprocess.run(pip, env=os.environ | PIP_OVERRIDES).returncode != 0:
        sys.exit(
            "Error: eval-compare's dependencies were not installed, so nothing was compared.\n"
            "pip's message is above. The runner must be able to reach a Python package index."
        )
    return draft.rename(folder)


def restore_library_path() -> None:
    """This Python has started, and a recheck command must load the job's libraries."""
    del os.environ["LD_LIBRARY_PATH"]
    if of_the_job := os.environ.pop("EVAL_COMPARE_JOB_LIBRARIES", ""):
        os.environ["LD_LIBRARY_PATH"] = of_the_job


def main() -> None:
    # The runner gives a composite action no INPUT_ variables. One JSON object stands in for them,
    # since it also holds misspelt inputs, which the action refuses.
    inputs = json.loads(os.environ.pop("EVAL_COMPARE_INPUTS"))
    dependencies = install_dependencies()
    restore_library_path()
    for name, value in inputs.items():
        os.environ[f"INPUT_{name.upper()}"] = value
    os.environ["EVAL_COMPARE_HOST"] = "true"

    sys.path[:0] = [str(ROOT / "src"), str(dependencies)]
    from eval_compare.cli import run

    sys.argv[1:] = ["action"]
    run()


if __name__ == "__main__":
    main()
