"""A process that loads earlier runs, and leaves each in a private folder.

Threads would not help, since the JSON parser holds Python's lock. `multiprocessing` would fork a
process that has threads, or start one that imports modules from the user's working folder.
"""

import gc
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from eval_compare.api.sides import Unread
from eval_compare.core.model.memory import without_text
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

_SHARE_OF_THE_LIMITS = 1 / 8
"""Larger runs are left to the first process, so that two of them are never in memory at once."""

_ORDER = "order"
_PROGRAM = f"""
import os, sys
if hasattr(os, "nice"):
    os.nice(10)  # Where no core is free, it must not slow the first process.
folder, *sys.path = sys.argv[1:]
from {__name__} import fill
fill(folder)
"""


class SecondProcess:
    def __init__(self, runs: Mapping[int, Unread], settings: Settings, cleanup: ExitStack) -> None:
        """`runs` are by their place in the history. Closing `cleanup` ends the process."""
        folder = tempfile.TemporaryDirectory(prefix="history-", ignore_cleanup_errors=True)
        self._folder = Path(cleanup.enter_context(folder))
        without_token = replace(settings, github_token="")
        (self._folder / _ORDER).write_bytes(pickle.dumps((runs, without_token)))
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _PROGRAM, self._folder, *sys.path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)

    def delivered(self, place: int) -> Run | None:
        try:
            run: Run = pickle.loads((self._folder / str(place)).read_bytes())
        except OSError:
            return None
        return run


def fill(folder: str) -> None:
    """The second process's work. Any error ends it, and the first process then meets that too."""
    gc.disable()
    runs, settings = pickle.loads(Path(folder, _ORDER).read_bytes())
    draft = Path(folder, "draft")
    for place in sorted(runs, reverse=True):
        draft.write_bytes(_pickled(runs[place], settings))
        draft.rename(Path(folder, str(place)))


def _pickled(unread: Unread, settings: Settings) -> bytes:
    run = unread.load(settings, text=False, share=_SHARE_OF_THE_LIMITS)
    return pickle.dumps(without_text(run, []))
