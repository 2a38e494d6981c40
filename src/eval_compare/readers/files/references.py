"""From what a user typed to files: a path, a glob, a folder, or a run id."""

import glob
import os
import re
from collections.abc import Iterator
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.files import limits
from eval_compare.readers.files.decoding import Bytes
from eval_compare.readers.files.document import Source

_NEVER_RESULTS = {".git", "node_modules", "__pycache__", "__MACOSX", ".venv"}
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".eval", ".zip")
_WORTH_MAPPING = 1 << 22
_RUN_ID = re.compile(r"\w[\w.+@=-]{0,199}")


class Found(NamedTuple):
    """The files behind one reference. Those of a folder, glob or archive may include side files and copies."""

    name: str
    sources: list[Source]
    mixed: bool


def may_hold_results(name: str) -> bool:
    *folders, file = name.replace("\\", "/").split("/")
    is_data = file.lower().endswith(_DATA_SUFFIXES) or "." not in file
    return is_data and not file.startswith("._") and _NEVER_RESULTS.isdisjoint(folders)


def split(references: str) -> list[str]:
    lines = [line.strip() for line in references.splitlines()]
    return [
        part.strip()
        for line in lines
        for part in ([line] if os.path.exists(line) else line.split(","))
        if part.strip()
    ]


def resolve(reference: str, output_dir: str) -> Found:
    path = Path(os.path.expanduser(reference))
    if not os.path.exists(path):
        if matches := sorted(glob.glob(str(path), recursive=True, include_hidden=True)):
            files = dict.fromkeys(file for match in matches for file in _walk(Path(match)))
            return _mixed(reference, [on_disk(file) for file in files])
        path = _run_path(reference, Path(output_dir)) or _missing(reference, Path(output_dir))
    return (
        _mixed(reference, [on_disk(file) for file in _walk(path)])
        if path.is_dir()
        else Found(reference, [on_disk(path)], False)
    )


def resolve_run_id(run_id: str, root: Path) -> Found:
    """A run under `root`, for callers who may name nothing else. Names in messages are relative to it."""
    path = _run_path(run_id, root)
    if path is None or not _inside(path, root):
        raise EvalCompareError(
            "not-found",
            f"There is no run {quote(run_id)}.",
            "A run id is the name of a file or folder.",
        )
    files = [on_disk(file, root) for file in _walk(path) if _inside(file, root)]
    return _mixed(run_id, files) if path.is_dir() else Found(run_id, files, False)


def _inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(root.resolve())


def on_disk(path: Path, root: Path | None = None, name: str | None = None) -> Source:
    shown = name or (path.relative_to(root) if root else path).as_posix()

    def sibling(other: str) -> Source | None:
        beside = path.with_name(other)
        return (
            on_disk(beside, root)
            if os.path.isfile(beside) and (not root or _inside(beside, root))
            else None
        )

    return Source(shown, partial(_read, path, shown), sibling)


def _read(path: Path, name: str) -> Bytes:
    try:
        with path.open("rb") as file:
            limits.check_size(name, size := os.fstat(file.fileno()).st_size)
            # Mapping a large file saves copying it.
            return (
                mmap(file.fileno(), 0, access=ACCESS_READ) if size > _WORTH_MAPPING else file.read()
            )

    except OSError as error:
        raise EvalCompareError(
            "unreadable",
            f"{quote(name)} cannot be read: {error.strerror}.",
            "Check its permissions.",
        ) from None


def _mixed(name: str, sources: list[Source]) -> Found:
    return Found(
        name,
        [source for source in sources if may_hold_results(source.name.rpartition("/")[2])]
        or sources[:1],
        True,
    )


def _walk(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(set(folders) - _NEVER_RESULTS)
        yield from (
            Path(folder, file)
            for file in sorted(files)
            if os.path.isfile(os.path.join(folder, file))
        )


def _runs(root: Path) -> list[Path]:
    entries = sorted(root.iterdir()) if os.path.isdir(root) else []
    return [
        path
        for path in entries
        if not path.name.startswith(".")
        and (path.is_dir() or (path.is_file() and may_hold_results(path.name)))
    ]


def _run_path(run_id: str, root: Path) -> Path | None:
    if not _RUN_ID.fullmatch(run_id):
        return None
    named = (root / (run_id + suffix) for suffix in ("", *_DATA_SUFFIXES))
    if found := next((path for path in named if os.path.exists(path)), None):
        return found
    # PromptLens leaves the link out where symbolic links fail.
    return (
        max(_runs(root), key=lambda path: path.stat().st_mtime, default=None)
        if run_id == "latest"
        else None
    )


def _missing(reference: str, root: Path) -> Path:
    if glob.has_magic(reference):
        raise EvalCompareError(
            "not-found",
            f"No file matches {quote(reference)}.",
            "Check the pattern, and that the eval step ran.",
        )
    runs = _runs(root) if _RUN_ID.fullmatch(reference) else []
    known = (
        f" The runs in {quote(root)} are {quote_some(path.name for path in runs)}." if runs else ""
    )
    fix = (
        "Check the path, and that the eval step wrote it. Run ids are looked up under --output-dir."
    )
    raise EvalCompareError("not-found", f"{quote(reference)} does not exist.{known}", fix)
