"""Writing report files: all of them whole, or none."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from eval_compare.api.library import load_side
from eval_compare.api.report import Report
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers import on_disk
from eval_compare.reports import json, markdown
from eval_compare.reports.context import Context
from eval_compare.settings import Settings

KINDS = ("json", "markdown", "html")

Paths = Mapping[str, str]
"""Kind of report to where it goes."""


def paths_in(settings: Settings) -> dict[str, str]:
    named = zip(KINDS, (settings.json_file, settings.markdown, settings.html), strict=True)
    return {kind: path for kind, path in named if path}


def check_paths(paths: Paths, inputs: Iterable[str]) -> None:
    taken = {os.path.realpath(reference) for reference in inputs}
    for path in paths.values():
        if (real := os.path.realpath(path)) in taken and not path.startswith("/dev/"):
            problem = (
                f"A report would overwrite {quote(path)}, which is also an input or another report."
            )
            raise EvalCompareError("output", problem, "Write it somewhere else.")
        taken.add(real)


def write_report(report: Report, paths: Paths) -> dict[str, str]:
    """Returns each kind's text."""
    check_paths(paths, report.comparison.input_files)
    renderers = {"json": report.json, "markdown": report.markdown, "html": report.html}
    texts = {kind: renderers[kind]() for kind in paths}
    _write({path: texts[kind] for kind, path in paths.items()})
    return texts


def write_failure(error: EvalCompareError, context: Context, paths: Paths) -> None:
    """An earlier report must not stand beside an error. If this cannot be written, the first error still says why."""
    if error.code == "output":
        return
    renderers = {"json": json.failure, "markdown": markdown.failure}
    if "html" in paths:
        from eval_compare.reports import page

        renderers["html"] = page.failure
    with contextlib.suppress(EvalCompareError):
        _write(
            {
                path: renderers[kind](error, context)
                for kind, path in paths.items()
                if not _holds_results(path)
            }
        )


def _holds_results(path: str) -> bool:
    """After an error it is not known which files were inputs. A comment with commas in it could pass for CSV."""
    with contextlib.suppress(EvalCompareError):
        if (
            os.path.isfile(path)
            and on_disk(Path(path)).read()[: len(markdown.HEADING)] != markdown.HEADING.encode()
        ):
            return bool(load_side(path, Settings()).tables)
    return False


def _write(texts: Mapping[str, str]) -> None:
    staged: dict[Path, Path] = {}
    name = ""
    try:
        for name, text in texts.items():
            path, data = Path(name), text.encode(errors="replace")
            if name.startswith("/dev/") or (path.exists() and not path.is_file()):
                with path.open("ab") as device:
                    device.write(data)
                continue
            _make_folder(path.parent)
            draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            staged[draft] = path
            draft.write_bytes(data)
            _hand_over(draft)
        for draft, path in staged.items():
            name = str(path)
            draft.replace(path)
    except OSError as error:
        problem = f"{quote(name)} cannot be written: {error.strerror}."
        raise EvalCompareError(
            "output", problem, "Choose a file in a folder that you can write to."
        ) from None
    finally:
        for draft in staged:
            with contextlib.suppress(OSError):
                draft.unlink()


def _make_folder(folder: Path) -> None:
    for missing in reversed([own for own in (folder, *folder.parents) if not own.exists()]):
        missing.mkdir(exist_ok=True)
        _hand_over(missing)


def _hand_over(path: Path) -> None:
    """The action's container runs as root, and the job's later steps must be able to delete what it leaves."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = path.parent.stat()
        with contextlib.suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid)
