"""Artifacts and the runs that uploaded them."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

import requests
from msgspec import Struct

from eval_compare.errors import quote
from eval_compare.github.client import TIMEOUT, Client, GitHubError, Need, TransientError
from eval_compare.github.events import WorkflowRun

_LIST = Need("list artifacts", "actions: read")
_RUNS = Need("read workflow runs", "actions: read")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class _Uploader(Struct):
    id: int = 0
    repository_id: int | None = None
    head_repository_id: int | None = None
    head_branch: str | None = None
    head_sha: str = ""


class Artifact(Struct):
    id: int
    name: str
    expired: bool
    created_at: datetime | None = None
    digest: str | None = None
    workflow_run: _Uploader | None = None

    @property
    def created(self) -> datetime:
        return self.created_at or _LONG_AGO


class _Artifacts(Struct):
    artifacts: list[Artifact]


class _Runs(Struct):
    workflow_runs: list[WorkflowRun]


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def is_named(artifact: Artifact, pattern: str) -> bool:
    return artifact.name == pattern or fnmatchcase(artifact.name, pattern)


def repository_pages(client: Client, pattern: str) -> Iterator[tuple[list[Artifact], bool]]:
    query = {} if is_glob(pattern) else {"name": pattern}
    return (
        (page.artifacts, more)
        for page, more in client.pages("/actions/artifacts", _Artifacts, _LIST, **query)
    )


def of_run(client: Client, run_id: int, pattern: str) -> list[Artifact]:
    pages = client.pages(f"/actions/runs/{run_id}/artifacts", _Artifacts, _LIST)
    return newest(
        artifact for page, _ in pages for artifact in page.artifacts if is_named(artifact, pattern)
    )


def newest(artifacts: Iterable[Artifact]) -> list[Artifact]:
    """One per name. A re-run adds a second of the same name, not always with a higher id."""
    by_name = {own.name: own for own in sorted(artifacts, key=lambda own: (own.created, own.id))}
    return [by_name[name] for name in sorted(by_name)]


def run(client: Client, run_id: int) -> WorkflowRun:
    return client.get(f"/actions/runs/{run_id}", WorkflowRun, _RUNS)


def runs_of_commit(client: Client, sha: str) -> list[WorkflowRun]:
    return client.get("/actions/runs", _Runs, _RUNS, head_sha=sha, per_page=100).workflow_runs


def download(client: Client, artifact: Artifact, path: Path, most_bytes: int) -> None:
    """Stops just past `most_bytes`, which leaves a file that the readers refuse by its size."""
    need = Need(f"download the artifact {quote(artifact.name)}", _LIST.permission)

    def attempt() -> None:
        # The address lasts a minute, so each try asks for a new one. It is a secret, and so is never told.
        _, headers = client.once("GET", f"/actions/artifacts/{artifact.id}/zip", object, need)
        digest = hashlib.sha256()
        try:
            with (
                requests.get(
                    headers.get("location", ""),
                    stream=True,
                    timeout=TIMEOUT,
                    auth=lambda request: request,
                ) as reply,
                path.open("wb") as file,
            ):
                if reply.status_code != 200:
                    raise TransientError(
                        f"The artifact store answered {reply.status_code} for {quote(artifact.name)}."
                    )
                for chunk in reply.iter_content(1 << 20):
                    digest.update(chunk)
                    file.write(chunk)
                    if file.tell() > most_bytes:
                        return
        except requests.RequestException as error:
            raise TransientError(
                f"The download of {quote(artifact.name)} failed ({type(error).__name__})."
            ) from None
        except OSError as error:
            raise GitHubError(
                f"{quote(artifact.name)} cannot be saved: {error.strerror}.",
                "Free some disk space.",
            ) from None
        if artifact.digest and artifact.digest != f"sha256:{digest.hexdigest()}":
            raise TransientError(
                f"The download of {quote(artifact.name)} does not match its digest."
            )

    client.retrying(attempt)
