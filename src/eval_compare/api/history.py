"""Loading the earlier runs, which are most of a comparison's bytes."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from eval_compare.api.sides import Unread
from eval_compare.core.model.memory import without_text
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

if TYPE_CHECKING:
    from eval_compare.api.second_process import SecondProcess

_WORTH_A_PROCESS = 8 * 2**20
"""Bytes on disk. Less is read in about the time that a process takes to start."""


class HistoryLoader(ExitStack):
    """Loads the runs from the first on, while a second process may load them from the last on.

    That process only saves time. Nothing waits for it, and a run that it has not delivered is
    loaded here, so results and errors are the same without it.
    """

    def __init__(
        self, runs: Sequence[Run | Unread], settings: Settings, *, may_start_process: bool
    ) -> None:
        super().__init__()
        self._runs = runs
        self._settings = settings
        self._process: SecondProcess | None = None
        if may_start_process:
            self._start_process()

    def load(self, place: int, like: Sequence[Run]) -> Run:
        """Only the run's keys and numbers, which share what they can with the runs in `like`."""
        run = self._runs[place]
        if isinstance(run, Unread):
            delivered = self._process.delivered(place) if self._process else None
            run = delivered or run.load(self._settings, text=False)
        return without_text(run, like)

    def _start_process(self) -> None:
        shared = {}
        for place, run in enumerate(self._runs):
            # A pipe has no size, and can be read only once.
            if isinstance(run, Unread) and all(run.sizes()):
                shared[place] = run
        size = sum(sum(run.sizes()) for run in shared.values())
        if size < _WORTH_A_PROCESS or os.cpu_count() == 1:
            return

        from eval_compare.api.second_process import SecondProcess

        with suppress(OSError):
            self._process = SecondProcess(shared, self._settings, self)
