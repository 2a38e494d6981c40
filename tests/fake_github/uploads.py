"""The service that takes a job's artifacts, and the store behind it."""

import base64
import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from xml.etree import ElementTree

from tests.fake_github.api import Reply
from tests.fake_github.world import HOME, Run

_SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService/"
_STORE = "/upload"


@dataclass
class Upload:
    run: Run
    request: dict
    """The fields of CreateArtifact."""
    blocks: dict = field(default_factory=dict)
    content: bytes | None = None
    content_type: str | None = None
    finalized: dict | None = None
    """The fields of FinalizeArtifact."""


def _refusal(status, code, message):
    return Reply(status, {"code": code, "msg": message})


def _base64(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


class Uploads:
    def __init__(self, github):
        self.github = github
        self.started = {}
        """Each upload, by the signature of its address."""
        self.storage_is_full = False
        self._jobs = {}

    def variables(self, run_id):
        """What the runner gives a container action in one job of this run."""
        github = self.github
        run = github.runs.get(int(run_id))
        if run is None:
            run = Run(int(run_id), "", "", "pull_request", HOME, "in_progress", github.now())
        ids = (f"run-{run_id}", f"job-{len(self._jobs)}")
        claims = {"scp": f"Actions.ExampleScope Actions.Results:{':'.join(ids)}"}
        token = f"{_base64({'alg': 'none'})}.{_base64(claims)}.unsigned"
        self._jobs[f"Bearer {token}"] = (run, ids)
        return {"ACTIONS_RUNTIME_TOKEN": token, "ACTIONS_RESULTS_URL": f"{github.origin}/"}

    def serves(self, path):
        return path.startswith((_SERVICE, _STORE))

    def answer(self, verb, path, query, headers, body):
        if verb == "PUT" and path.startswith(_STORE):
            return self._store(query, headers, body)
        if headers.get("Authorization") not in self._jobs:
            return _refusal(401, "unauthenticated", "invalid token")
        methods = {"CreateArtifact": self._create, "FinalizeArtifact": self._finalize}
        method = methods.get(path.removeprefix(_SERVICE))
        if not method or verb != "POST" or headers.get("Content-Type") != "application/json":
            return _refusal(404, "bad_route", "no handler")
        run, ids = self._jobs[headers["Authorization"]]
        fields = json.loads(body)
        if (fields["workflow_run_backend_id"], fields["workflow_job_run_backend_id"]) != ids:
            return _refusal(403, "permission_denied", "the ids are not the token's")
        return method(run, fields)

    def _find(self, run, name):
        for upload in self.started.values():
            if (upload.run.id, upload.request["name"]) == (run.id, name):
                return upload
        return None

    def _create(self, run, fields):
        if self.storage_is_full:
            return _refusal(403, "permission_denied", "insufficient usage to create artifact")
        if fields["version"] != 7 or re.search(r'["\\/:<>|*?\r\n]', fields["name"]):
            return _refusal(400, "invalid_argument", "invalid version or name")
        if self._find(run, fields["name"]):
            return _refusal(409, "already_exists", "an artifact with this name already exists")
        signature = secrets.token_hex(12)
        self.started[signature] = Upload(run, fields)
        store = self.github.origin.replace("127.0.0.1", "localhost")
        address = f"{store}{_STORE}/artifacts/blob?sig={signature}"
        return Reply(200, {"ok": True, "signed_upload_url": address})

    def _store(self, query, headers, body):
        upload = self.started.get(query.get("sig"))
        if "Authorization" in headers or not upload:
            return Reply(403, b"<Error><Code>AuthenticationFailed</Code></Error>")
        if query["comp"] == "block":
            upload.blocks[base64.b64decode(query["blockid"], validate=True)] = body
            return Reply(201)
        upload.content = b""
        for entry in ElementTree.fromstring(body).findall("Latest"):
            upload.content += upload.blocks[base64.b64decode(entry.text)]
        upload.content_type = headers.get("x-ms-blob-content-type")
        return Reply(201)

    def _finalize(self, run, fields):
        upload = self._find(run, fields["name"])
        if not upload or upload.content is None:
            return _refusal(404, "not_found", "artifact not found")
        digest = f"sha256:{hashlib.sha256(upload.content).hexdigest()}"
        if (fields["size"], fields["hash"]) != (str(len(upload.content)), digest):
            return _refusal(400, "invalid_argument", "the size or the hash is not the content's")
        upload.finalized = fields
        artifact = self.github.upload(run, upload.content, fields["name"])
        return Reply(200, {"ok": True, "artifact_id": str(artifact.id)})
