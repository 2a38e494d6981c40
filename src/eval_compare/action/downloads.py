"""From artifacts to files that the readers take."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from eval_compare import readers
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github import artifacts
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client, GitHubError


class Downloads:
    """Artifacts on disk, so that only one file's bytes are in memory at a time.

    An artifact never changes, and its file is named by its id. So a folder that lasts is a cache
    for one repository.
    """

    def __init__(self, client: Client, folder: Path) -> None:
        self._client = client
        self._folder = folder
        self._started: dict[int, Future[Path]] = {}

    def start(self, wanted: Iterable[Artifact]) -> None:
        for artifact in wanted:
            if artifact.id not in self._started:
                self._started[artifact.id] = self._client.start(partial(self._fetch, artifact))

    def files(self, wanted: Sequence[Artifact]) -> list[readers.Found]:
        self.start(wanted)
        found = []
        for artifact in wanted:
            source = readers.on_disk(self._started[artifact.id].result(), name=artifact.name)
            found.append(readers.Found(artifact.name, [source], mixed=False))
        return found

    def _fetch(self, artifact: Artifact) -> Path:
        path = self._folder / str(artifact.id)
        if path.exists():
            return path
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        try:
            artifacts.download(self._client, artifact, draft, readers.FILE_BYTES)
            draft.replace(path)
        except OSError as error:
            problem = f"The artifact {quote(artifact.name)} cannot be saved: {error.strerror}."
            raise EvalCompareError("output", problem, "Free some disk space.") from None
        except GitHubError as error:
            if error.status != 404:
                raise
            fix = "It was probably deleted. Run the job, or the base branch's, again."
            raise GitHubError(error.problem, fix, error.status) from None
        finally:
            draft.unlink(missing_ok=True)
        return path


def shard_of(file: str) -> str:
    """Returns the artifact that a downloaded file came from. Artifact names cannot hold a slash."""
    return file.partition("/")[0]
