"""The two action.yml files: the container's, and the host action's."""

import json

import yaml

from eval_compare.action.delivery import OUTPUTS
from eval_compare.settings import Place, common_first, options_in

# A workflow cannot pin the actions inside ours, so they are pinned here.
SETUP_PYTHON = "actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c"  # v6.0.0
UPLOAD_ARTIFACT = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f"  # v7.0.0

# setup-python's Linux builds look for libpython in the hosted runner's tool cache. Where the cache
# is elsewhere, as in a container job, they need LD_LIBRARY_PATH. run.py puts the job's own back.
# With exec, the signal of a cancelled job reaches the action.
START_PYTHON = """\
export EVAL_COMPARE_JOB_LIBRARIES="$LD_LIBRARY_PATH"
export LD_LIBRARY_PATH="${EVAL_COMPARE_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$EVAL_COMPARE_PYTHON" -I -S -u -X utf8 "$GITHUB_ACTION_PATH/run.py"
"""

HOST_STEPS = [
    {
        "name": "Find a Python, and leave the job's as it is",
        "id": "python",
        "uses": SETUP_PYTHON,
        "with": {"python-version": "3.13", "update-environment": False},
    },
    {
        "name": "Compare",
        "id": "compare",
        "shell": "bash",
        "env": {
            "EVAL_COMPARE_PYTHON": "${{ steps.python.outputs.python-path }}",
            "EVAL_COMPARE_INPUTS": "${{ toJSON(inputs) }}",
        },
        "run": START_PYTHON,
    },
    {
        "name": "Upload the page",
        "if": "${{ !cancelled() && steps.compare.outputs.page-to-upload != '' }}",
        "continue-on-error": True,
        "uses": UPLOAD_ARTIFACT,
        "with": {"path": "${{ steps.compare.outputs.page-to-upload }}", "archive": False},
    },
]


def default_text(option):
    """Empty where the option has no default that is worth telling."""
    if isinstance(option.default, bool | int | float):
        return json.dumps(option.default)
    if isinstance(option.default, str):
        return option.default
    return ""


def container_action():
    outputs = {name: {"description": text} for name, text in OUTPUTS.items()}
    return _as_yaml(
        {
            "name": "eval-compare",
            "description": "Compare a pull request's LLM evals with the base branch's, comment, "
            "and fail on a regression.",
            "branding": {"icon": "git-pull-request", "color": "purple"},
            "inputs": _inputs(),
            "outputs": outputs,
            "runs": {"using": "docker", "image": "Dockerfile"},
        }
    )


def host_action():
    outputs = {}
    for name, text in OUTPUTS.items():
        outputs[name] = {"description": text, "value": "${{ steps.compare.outputs." + name + " }}"}
    return _as_yaml(
        {
            "name": "eval-compare on the runner",
            "description": "eval-compare with no container, so that it can recheck cases "
            "with the job's eval tool.",
            "inputs": _inputs(),
            "outputs": outputs,
            "runs": {"using": "composite", "steps": HOST_STEPS},
        }
    )


def _inputs():
    """A default here would override the settings file, so defaults are only described."""
    inputs = {}
    for option in sorted(options_in(Place.INPUT), key=lambda option: common_first(option.name)):
        description = option.description
        if default := default_text(option):
            description += f" Default: {default}."
        inputs[option.name] = {"description": description}
    inputs["github-token"]["default"] = "${{ github.token }}"
    return inputs


class _Dumper(yaml.SafeDumper):
    """It writes a script as a block, line by line."""

    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _as_yaml(metadata):
    text = yaml.dump(metadata, Dumper=_Dumper, sort_keys=False, width=110)
    return f"# Written by `make generate`.\n{text}"
