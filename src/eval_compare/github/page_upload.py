"""Uploading the HTML page as an unzipped artifact, which GitHub opens in the browser.

The protocol has no documentation. These are the requests that `@actions/artifact` 6.3 makes.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

import requests
from pydantic import BaseModel, ValidationError

from eval_compare.errors import quote
from eval_compare.github.client import (
    TIMEOUT,
    Client,
    GitHubError,
    TransientError,
    connection_failure,
)
from eval_compare.github.runner import Runner

T = TypeVar("T", bound=BaseModel)

_TOKEN = "ACTIONS_RUNTIME_TOKEN"
_ADDRESS = "ACTIONS_RESULTS_URL"
_SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService/"
_PROTOCOL_VERSION = 7
_MEDIA_TYPE = "text/html"
_BLOCK_BYTES = 8 << 20
_PREFIX, _SUFFIX = "eval-compare-page-", ".html"
_FIX = "Set upload-page to false to do without the page."


class _Claims(BaseModel):
    scp: str


class _Created(BaseModel):
    signed_upload_url: str


class _Finalized(BaseModel):
    artifact_id: int


class _Status(BaseModel):
    ok: bool = False
    msg: str = ""


def page_name(runner: Runner, key: str) -> str:
    """Returns a name for this key and attempt alone, since a run takes each name only once."""
    safe_key = re.sub(r"[^A-Za-z0-9_-]+", "-", key).strip("-")[:80]
    if safe_key != key:
        safe_key += "-" + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]
    attempt = runner.get("RUN_ATTEMPT", "1")
    return f"{_PREFIX}{safe_key}-{attempt}{_SUFFIX}"


def is_page(artifact_name: str) -> bool:
    """A page is never results, even where the glob for results matches its name."""
    return artifact_name.startswith(_PREFIX) and artifact_name.endswith(_SUFFIX)


def can_upload(runner: Runner) -> bool:
    """The runner gives these variables to a container action, and not to a `run:` step."""
    return bool(runner.variables.get(_TOKEN) and runner.variables.get(_ADDRESS))


def upload_page(runner: Runner, client: Client, key: str, html: str) -> str:
    """Returns the address at which someone who is logged in sees the page."""
    if not can_upload(runner):
        raise GitHubError("The runner does not let this step upload artifacts.", _FIX)
    service = _Service(client, runner.variables[_ADDRESS], runner.variables[_TOKEN])
    artifact = _backend_ids(service.token) | {"name": page_name(runner, key)}
    content = html.encode(errors="replace")

    kind = {"version": _PROTOCOL_VERSION, "mime_type": _MEDIA_TYPE}
    created = service.call("CreateArtifact", artifact | kind, _Created)
    _store(client, created.signed_upload_url, content)
    digest = hashlib.sha256(content).hexdigest()
    proof = {"size": str(len(content)), "hash": f"sha256:{digest}"}
    finalized = service.call("FinalizeArtifact", artifact | proof, _Finalized)
    return runner.url(f"actions/runs/{runner.get('RUN_ID')}/artifacts/{finalized.artifact_id}")


def _backend_ids(token: str) -> dict[str, str]:
    """Returns the service's own ids of the run and the job, from its token, which is a JWT."""
    try:
        _, payload, _ = token.split(".")
        claims = _Claims.model_validate_json(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        raise GitHubError(f"The runner's {_TOKEN} was not understood.", _FIX) from None
    for scope in claims.scp.split():
        match scope.split(":"):
            case ["Actions.Results", run, job]:
                return {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job}
    raise GitHubError(f"The runner's {_TOKEN} does not allow uploads.", _FIX)


@dataclass(frozen=True, repr=False)
class _Service:
    client: Client
    address: str
    token: str

    def call(self, method: str, fields: Mapping[str, object], shape: type[T]) -> T:
        url = urljoin(self.address, _SERVICE + method)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        reply = _send(self.client, "POST", url, json.dumps(fields).encode(), headers)
        if not _status_of(reply).ok:
            raise GitHubError("GitHub did not accept the page.", _FIX)
        try:
            return shape.model_validate_json(reply.content)
        except ValidationError:
            raise GitHubError("GitHub's answer to the upload was not understood.", _FIX) from None


def _store(client: Client, signed_url: str, content: bytes) -> None:
    """The store is Azure's: the blocks go first, and then the list that joins them."""
    entries = []
    for start in range(0, len(content), _BLOCK_BYTES):
        # Hexadecimal digits, in a multiple of four, are valid base64 and need no escaping.
        block_id = f"{start:016x}"
        block = content[start : start + _BLOCK_BYTES]
        _send(client, "PUT", f"{signed_url}&comp=block&blockid={block_id}", block, {})
        entries.append(f"<Latest>{block_id}</Latest>")
    block_list = f'<?xml version="1.0" encoding="UTF-8"?><BlockList>{"".join(entries)}</BlockList>'
    headers = {"Content-Type": "application/xml", "x-ms-blob-content-type": _MEDIA_TYPE}
    _send(client, "PUT", f"{signed_url}&comp=blocklist", block_list.encode(), headers)


def _send(
    client: Client, verb: str, url: str, body: bytes, headers: dict[str, str]
) -> requests.Response:
    def attempt() -> requests.Response:
        try:
            # With no `auth`, requests would take one from a .netrc file.
            reply = requests.request(
                verb, url, data=body, headers=headers, timeout=TIMEOUT, auth=lambda request: request
            )
        except OSError as error:
            raise connection_failure("upload the page", error) from None
        if not reply.ok:
            raise _refusal(reply)
        return reply

    return client.retrying(attempt)


def _status_of(reply: requests.Response) -> _Status:
    try:
        return _Status.model_validate_json(reply.content)
    except ValidationError:
        return _Status()


def _refusal(reply: requests.Response) -> GitHubError:
    status = reply.status_code
    message = _status_of(reply).msg[:300]
    problem = f"GitHub answered {status} when asked to upload the page"
    problem += f": {quote(message)}." if message else "."
    if "insufficient usage" in message:
        return GitHubError(problem, f"The storage for artifacts is full. {_FIX}", status)
    if status == 409:
        fix = "If two steps of this run compare results, give each its own comment-key."
        return GitHubError(problem, fix, status)
    if status == 429 or status >= 500:
        return TransientError(problem)
    return GitHubError(problem, _FIX, status)
