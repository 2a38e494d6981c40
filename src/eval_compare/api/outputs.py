"""Writing report files: all of them whole, or none. After an error no earlier report stands."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from eval_compare.api.report import Report
from eval_compare.api.sides import load_side
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers import on_disk
from eval_compare.reports import json, markdown, page
from eval_compare.reports.build import build_error
from eval_compare.reports.context import Context
from eval_compare.settings import Settings

KINDS = ("json", "markdown", "html")

Paths = Mapping[str, str]
"""The path of each kind of report."""


class PathsTakenError(EvalCompareError):
    def __init__(self, paths: list[str]) -> None:
        problem = (
            f"A report would overwrite {quote(paths[0])}, which is also an input or another report."
        )
        super().__init__("output", problem, "Write it somewhere else.")
        self.paths = paths


def paths_in(settings: Settings) -> dict[str, str]:
    named = {"json": settings.json_file, "markdown": settings.markdown, "html": settings.html}
    return {kind: path for kind, path in named.items() if path}


def check_paths(paths: Paths, inputs: Iterable[str]) -> None:
    in_use = {os.path.realpath(reference) for reference in inputs}
    taken = []
    for path in paths.values():
        real_path = os.path.realpath(path)
        if real_path in in_use and not _is_device(path):
            taken.append(path)
        in_use.add(real_path)
    if taken:
        raise PathsTakenError(taken)


def write_report(report: Report, paths: Paths, rendered: Mapping[str, str] | None = None) -> None:
    """`rendered` has the text of each kind that the caller has made already."""
    check_paths(paths, report.comparison.input_files)
    renderers: dict[str, Callable[[], str | bytes]] = {
        "json": lambda: json.render(report.view),
        "markdown": report.markdown,
        "html": report.html,
    }
    texts: dict[str, str | bytes] = dict(rendered or {})
    for kind in paths.keys() - texts.keys():
        texts[kind] = renderers[kind]()
    write_files({path: texts[kind] for kind, path in paths.items()})


def write_failure(error: EvalCompareError, context: Context, paths: Paths) -> None:
    """Writes the error to each report in turn, since it may be that one cannot be written."""
    taken = error.paths if isinstance(error, PathsTakenError) else []
    for kind, path in paths.items():
        if path in taken or _holds_results(path):
            continue
        try:
            write_files({path: _failure_text(kind, error, context)})
        except EvalCompareError:
            _discard(path)


def _failure_text(kind: str, error: EvalCompareError, context: Context) -> str | bytes:
    report = build_error(error, context)
    if kind == "html":
        return page.failure(report)
    if kind == "json":
        return json.failure(report)
    return markdown.failure(report)


def _discard(path: str) -> None:
    """Empties and removes a file. Emptying works on a full disk and in a read-only folder."""
    if _is_device(path):
        return
    with contextlib.suppress(OSError):
        os.truncate(path, 0)
    with contextlib.suppress(OSError):
        os.unlink(path)


def _holds_results(path: str) -> bool:
    """Returns whether the file may be an input. After an error, the inputs are not known."""
    if _is_device(path) or not os.path.isfile(path):
        return False
    heading = markdown.HEADING.encode()
    try:
        # A comment with commas in it could pass for CSV.
        if on_disk(Path(path)).read()[: len(heading)] == heading:
            return False
        return bool(load_side(path, Settings()).tables)
    except EvalCompareError:
        return False


def write_files(texts: Mapping[str, str | bytes]) -> None:
    """Every text goes to a draft, and then the drafts take the files' places."""
    drafts: dict[str, Path] = {}
    name = ""
    try:
        for name, text in texts.items():
            data = text if isinstance(text, bytes) else text.encode(errors="replace")
            if _is_device(name):
                with open(name, "ab") as device:
                    device.write(data)
                continue
            path = Path(name)
            _make_folder(path.parent)
            drafts[name] = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            drafts[name].write_bytes(data)
            _hand_over(drafts[name])
        for name, draft in drafts.items():
            draft.replace(name)
    except OSError as error:
        problem = f"{quote(name)} cannot be written: {error.strerror}."
        fix = "Choose a file in a folder that you can write to, on a disk with room."
        raise EvalCompareError("output", problem, fix) from None
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _is_device(path: str) -> bool:
    """Returns whether no file can take the path's place, as with a device or a pipe."""
    if os.path.exists(path) and not os.path.isfile(path):
        return True
    # /dev/stdout leads to a plain file where the output is redirected.
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _hand_over(folder)


def _hand_over(path: Path) -> None:
    """Gives root's file to the folder's owner, so that the job's later steps can delete it."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = path.parent.stat()
        with contextlib.suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid)
