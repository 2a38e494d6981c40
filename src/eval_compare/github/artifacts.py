"""Listing and downloading artifacts."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

import requests
from pydantic import BaseModel

from eval_compare.errors import quote
from eval_compare.github.client import TIMEOUT, Client, Need, TransientError, connection_failure
from eval_compare.github.page_upload import is_page

EXPIRED = 410
"""The status with which GitHub refuses to download an expired artifact."""
UNKNOWN_TIME = datetime.min.replace(tzinfo=UTC)

_LIST = Need("list artifacts", "actions: read")


class Uploader(BaseModel):
    """What an artifact tells of its run."""

    id: int = 0
    repository_id: int | None = None
    head_repository_id: int | None = None
    head_branch: str | None = None
    head_sha: str = ""


class Artifact(BaseModel):
    id: int
    name: str
    expired: bool
    created_at: datetime | None = None
    digest: str | None = None
    workflow_run: Uploader | None = None

    @property
    def created(self) -> datetime:
        return self.created_at or UNKNOWN_TIME


class _Artifacts(BaseModel):
    artifacts: list[Artifact]


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def is_named(artifact: Artifact, pattern: str) -> bool:
    """A report's page is never a shard, however wide the glob."""
    if is_page(artifact.name):
        return False
    return artifact.name == pattern or fnmatchcase(artifact.name, pattern)


def other_names(artifacts: Iterable[Artifact], pattern: str) -> set[str]:
    """Returns the names to suggest for a missing artifact. An unzipped one has its file's name."""
    names = set()
    for artifact in artifacts:
        if not is_named(artifact, pattern) and not is_page(artifact.name):
            names.add(artifact.name)
    return names


def repository_pages(client: Client, pattern: str) -> Iterator[tuple[list[Artifact], bool]]:
    """Yields each page, and whether another follows. GitHub filters only by an exact name."""
    query = {} if is_glob(pattern) else {"name": pattern}
    for page, has_more in client.pages("/actions/artifacts", _Artifacts, _LIST, **query):
        yield page.artifacts, has_more


def of_run(client: Client, run_id: int) -> list[Artifact]:
    found = []
    for page, _ in client.pages(f"/actions/runs/{run_id}/artifacts", _Artifacts, _LIST):
        found += page.artifacts
    return found


def newest(artifacts: Iterable[Artifact], pattern: str) -> list[Artifact]:
    """Returns the newest of each matching name. A re-run's artifact can have the lower id."""
    by_name = {}
    for artifact in sorted(artifacts, key=lambda artifact: (artifact.created, artifact.id)):
        if is_named(artifact, pattern):
            by_name[artifact.name] = artifact
    return [by_name[name] for name in sorted(by_name)]


def download(client: Client, artifact: Artifact, path: Path, most_bytes: int) -> None:
    """Saves the artifact. It stops just past `most_bytes`, and the readers refuse such a file."""
    name = quote(artifact.name)
    need = Need(f"download the artifact {name}", _LIST.permission)

    def attempt() -> None:
        # The address lasts a minute, so each try asks for a new one. It is a secret.
        _, headers = client.once("GET", f"/actions/artifacts/{artifact.id}/zip", object, need)
        try:
            _save(headers.get("location", ""), artifact, path, most_bytes)
        except requests.RequestException as error:
            raise connection_failure(need.purpose, error) from None

    client.retrying(attempt)


def _save(address: str, artifact: Artifact, path: Path, most_bytes: int) -> None:
    name = quote(artifact.name)
    digest = hashlib.sha256()
    # The store refuses credentials, and with no `auth` requests would add those of a .netrc file.
    reply = requests.get(address, stream=True, timeout=TIMEOUT, auth=lambda request: request)
    with reply, path.open("wb") as file:
        if reply.status_code != 200:
            raise TransientError(f"The artifact store answered {reply.status_code} for {name}.")
        for chunk in reply.iter_content(1 << 20):
            digest.update(chunk)
            file.write(chunk)
            if file.tell() > most_bytes:
                return
    if artifact.digest and artifact.digest != f"sha256:{digest.hexdigest()}":
        raise TransientError(f"The download of {name} does not match its digest.")
