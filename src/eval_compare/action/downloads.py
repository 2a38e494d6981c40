"""From a run's artifacts to results."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from eval_compare import readers
from eval_compare.core.runs import Table
from eval_compare.github import artifacts
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client

_SHARDS_AT_ONCE = 4


def download_all(client: Client, wanted: Sequence[Artifact], folder: Path) -> list[readers.Found]:
    """To disk, so that only one file's bytes are in memory at a time."""

    def one(artifact: Artifact) -> readers.Found:
        path = folder / str(artifact.id)
        artifacts.download(client, artifact, path, readers.FILE_BYTES)
        return readers.Found(
            artifact.name, [readers.on_disk(path, name=artifact.name)], mixed=False
        )

    if len(wanted) == 1:
        return [one(wanted[0])]
    with ThreadPoolExecutor(_SHARDS_AT_ONCE) as pool:
        return list(pool.map(one, wanted))


def shard_of(table: Table) -> str:
    """The artifact that a table came from. Artifact names cannot hold a slash."""
    return table.file.partition("/")[0]
