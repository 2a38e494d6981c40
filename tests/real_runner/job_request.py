"""A job in the form in which GitHub hands it to a runner."""

import json
import re
from pathlib import Path
from uuid import uuid4

_TEXT, _MAPPING, _EXPRESSION = 0, 2, 3
_LIST_DATA, _MAPPING_DATA = 1, 2
_SET_BY_THE_RUNNER = ("actions", "event_path", "output", "step_summary", "workspace")


def job_request(job, steps, service_url):
    """`job` is the fake's. `steps` are as in a workflow, and each has an id."""
    given = job.variables
    connection = {
        "name": "SystemVssConnection",
        "url": service_url,
        "data": {"ResultsServiceUrl": given["ACTIONS_RESULTS_URL"]},
        "authorization": {
            "scheme": "OAuth",
            "parameters": {"AccessToken": given["ACTIONS_RUNTIME_TOKEN"]},
        },
    }
    contexts = {"github": _context(_github_context(given)), "matrix": None}
    for name in ("strategy", "needs", "vars", "inputs"):
        contexts[name] = _context({})
    return {
        "messageType": "RunnerJobRequest",
        "requestId": 1,
        "jobId": str(uuid4()),
        "jobName": "evals",
        "jobDisplayName": "evals",
        "timeline": {"id": str(uuid4())},
        "plan": {"planId": str(uuid4()), "planType": "actions", "version": 12},
        "resources": {"endpoints": [connection]},
        "variables": {
            "system.culture": {"value": "en-US"},
            "system.github.job": {"value": "evals"},
            "system.github.launch_endpoint": {"value": service_url},
            "system.github.results_endpoint": {"value": service_url},
            "system.github.token": {"value": given["INPUT_GITHUB-TOKEN"], "isSecret": True},
        },
        "contextData": contexts,
        "steps": list(map(_step, steps)),
    }


def _github_context(variables):
    context = {"event": json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_text())}
    for variable, value in variables.items():
        name = variable.removeprefix("GITHUB_").lower()
        if variable.startswith("GITHUB_") and name not in _SET_BY_THE_RUNNER:
            context[name] = value
    return context


def _step(step):
    if "run" in step:
        reference = {"type": "script"}
        inputs = {"script": step["run"]}
    else:
        reference = _action(step["uses"])
        inputs = step["with"]
    return {
        "type": "action",
        "id": str(uuid4()),
        "name": step["id"],
        "contextName": step["id"],
        "reference": reference,
        "condition": step.get("if", "success()"),
        "inputs": _template(inputs),
        "environment": _template(step.get("env", {})),
    }


def _action(uses):
    place, ref = uses.split("@")
    owner, name, *folders = place.split("/")
    return {
        "type": "repository",
        "repositoryType": "GitHub",
        "name": f"{owner}/{name}",
        "path": "/".join(folders),
        "ref": ref,
    }


def _template(value):
    """Returns a workflow's value as the runner reads it. An expression must be the whole text."""
    if isinstance(value, dict):
        pairs = [{"Key": _template(key), "Value": _template(item)} for key, item in value.items()]
        return {"type": _MAPPING, "map": pairs}
    if expression := re.fullmatch(r"\$\{\{ (.*) \}\}", value):
        return {"type": _EXPRESSION, "expr": expression[1]}
    return {"type": _TEXT, "lit": value}


def _context(value):
    if isinstance(value, dict):
        pairs = [{"k": key, "v": _context(item)} for key, item in value.items()]
        return {"t": _MAPPING_DATA, "d": pairs}
    if isinstance(value, list):
        return {"t": _LIST_DATA, "a": list(map(_context, value))}
    return value
