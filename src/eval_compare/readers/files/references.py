"""From what a user typed to files: a path, a glob, a folder, or a run id."""

import glob
import os
import re
from collections.abc import Iterator
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn

from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.files import limits
from eval_compare.readers.files.decoding import Bytes
from eval_compare.readers.files.document import Source

_NEVER_RESULTS = {".git", "node_modules", "__pycache__", "__MACOSX", ".venv"}
_DATA = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".eval", ".zip")
_DATA_SUFFIXES = (*_DATA, *(f"{suffix}.gz" for suffix in _DATA))
_NOT_DATA = re.compile(
    r"(^\.[^.]*|\.(md|rst|html?|css|log|lock|py|pyc|ipynb|[cm]?js|ts|sh|toml|ini|cfg|env"
    r"|png|jpe?g|gif|svg|webp|pdf|mp[34]|wav|cast|diff|patch))$",
    re.IGNORECASE,
)
_WORTH_MAPPING = 1 << 22
_RUN_ID = re.compile(r"\w[\w.+@=-]{0,199}")


class Found(NamedTuple):
    """The files behind one reference."""

    name: str
    sources: list[Source]
    mixed: bool
    """Whether it is a folder or a glob, which may also hold other files, and copies."""


def is_readable(name: str) -> bool:
    """Whether a file among others is of a kind that is read. Some tools write no extension."""
    file = name.rpartition("/")[2].lower()
    return file.endswith(_DATA_SUFFIXES) or "." not in file.removesuffix(".gz")


def may_hold_results(name: str) -> bool:
    """Code, documents, pictures, logs and the clutter of other programs hold none."""
    *folders, file = name.replace("\\", "/").split("/")
    is_clutter = file.startswith("._") or not _NEVER_RESULTS.isdisjoint(folders)
    return not is_clutter and (is_readable(file) or not _NOT_DATA.search(file))


def split(references: str) -> list[str]:
    found: list[str] = []
    for line in map(str.strip, references.splitlines()):
        found += [line] if os.path.exists(line) else map(str.strip, line.split(","))
    return list(filter(None, found))


def resolve(reference: str, output_dir: str) -> Found:
    path = Path(os.path.expanduser(reference))
    if not os.path.exists(path):
        if matches := sorted(glob.glob(str(path), recursive=True, include_hidden=True)):
            files = dict.fromkeys(file for match in matches for file in _walk(Path(match)))
            return _mixed(reference, [on_disk(file) for file in files])
        path = _run_path(reference, Path(output_dir)) or _missing(reference, Path(output_dir))
    if path.is_dir():
        return _mixed(reference, [on_disk(file) for file in _walk(path)])
    return Found(reference, [on_disk(path)], mixed=False)


def resolve_run_id(run_id: str, root: Path) -> Found:
    """A run under `root`, for a caller who may name nothing else. Names are relative to `root`."""
    path = _run_path(run_id, root)
    if path is None or not _inside(path, root):
        problem = f"There is no run {quote(run_id)}."
        raise EvalCompareError("not-found", problem, "A run id is the name of a file or folder.")
    files = [on_disk(file, root) for file in _walk(path) if _inside(file, root)]
    return _mixed(run_id, files) if path.is_dir() else Found(run_id, files, mixed=False)


def _inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(root.resolve())


def on_disk(path: Path, root: Path | None = None, name: str | None = None) -> Source:
    """A file to read later. `root` is a server's folder, where files change while it runs."""
    shown = name or (path.relative_to(root) if root else path).as_posix()
    read = partial(_read, path, shown, may_map=root is None)
    return Source(shown, read, partial(_sibling, path, root))


def _sibling(path: Path, root: Path | None, name: str) -> Source | None:
    beside = path.with_name(name)
    if not os.path.isfile(beside) or (root and not _inside(beside, root)):
        return None
    return on_disk(beside, root)


def _read(path: Path, name: str, *, may_map: bool) -> Bytes:
    """Mapping a large file saves copying it, but kills the process if the file is rewritten."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            limits.check(name, limits.FILE, size)
            if may_map and size > _WORTH_MAPPING:
                return mmap(file.fileno(), 0, access=ACCESS_READ)
            return file.read() if size else _read_pipe(file, name)
    except OSError as error:
        problem = f"{quote(name)} cannot be read: {error.strerror}."
        raise EvalCompareError("unreadable", problem, "Check its permissions.") from None


def _read_pipe(file: BinaryIO, name: str) -> bytes:
    """A pipe does not say how long it is."""
    data = bytearray()
    while piece := file.read(_WORTH_MAPPING):
        data += piece
        limits.check(name, limits.FILE, len(data))
    return bytes(data)


def _mixed(name: str, sources: list[Source]) -> Found:
    """Where no file has a usual extension, the user means the files that are there."""
    wanted = [source for source in sources if may_hold_results(source.name.rpartition("/")[2])]
    return Found(name, wanted or sources[:1], mixed=True)


def _walk(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(set(folders) - _NEVER_RESULTS)
        for file in sorted(files):
            if os.path.isfile(os.path.join(folder, file)):
                yield Path(folder, file)


def _runs(root: Path) -> list[Path]:
    if not os.path.isdir(root):
        return []
    visible = [path for path in sorted(root.iterdir()) if not path.name.startswith(".")]
    return [
        path for path in visible if path.is_dir() or (path.is_file() and is_readable(path.name))
    ]


def _run_path(run_id: str, root: Path) -> Path | None:
    if not _RUN_ID.fullmatch(run_id):
        return None
    for suffix in ("", *_DATA_SUFFIXES):
        if os.path.exists(path := root / (run_id + suffix)):
            return path
    if run_id != "latest":
        return None
    # A tool leaves its "latest" link out where symbolic links fail.
    return max(_runs(root), key=lambda path: path.stat().st_mtime, default=None)


def _missing(reference: str, root: Path) -> NoReturn:
    if glob.has_magic(reference):
        problem = f"No file matches {quote(reference)}."
        fix = "Check the pattern, and that the eval step ran."
        raise EvalCompareError("not-found", problem, fix)
    problem = f"{quote(reference)} does not exist."
    if _RUN_ID.fullmatch(reference) and (runs := _runs(root)):
        problem += f" The runs in {quote(root)} are {quote_some(path.name for path in runs)}."
    fix = (
        "Check the path, and that the eval step wrote it. Run ids are looked up under --output-dir."
    )
    raise EvalCompareError("not-found", problem, fix)
