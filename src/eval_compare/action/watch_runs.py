"""The runs that `on-main` reads: all the recent ones, and a sample of older ones."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from eval_compare.action.baseline import BaselineSearch
from eval_compare.action.uploads import Upload
from eval_compare.core.history.falls import Fall, RunId
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

_RUNS_LISTED = 1000
"""GitHub lists no more of a workflow's runs on a branch."""
_RECENT_RUNS = 20
_OLDER_RUNS = 10
_MOST_DOWNLOADS = 60
"""Of the sample. A run can have many shards, and a repository has 1,000 requests an hour."""
_FEWEST_RUNS = 3
_MOST_GAPS = 3
_RUNS_OF_A_GAP = 4
_MOST_NARROWINGS = 4


class EarlierRuns:
    def __init__(self, search: BaselineSearch, commit: str, settings: Settings) -> None:
        self._search = search
        self._settings = settings
        self._uploads = search.recent(commit, _RUNS_LISTED)[::-1]
        self._ids = list(map(run_id, self._uploads))
        self._loaded: dict[RunId, Run] = {}
        self._narrowings = 0
        self._load(_sample(self._uploads))

    def oldest_first(self) -> dict[RunId, Run]:
        return {run: self._loaded[run] for run in self._ids if run in self._loaded}

    def narrow_gaps(self, falls: Iterable[Fall]) -> bool:
        """Loads some of the runs that were skipped where a fall began. False if it found none."""
        steps = {(fall.last_good, fall.first_bad) for fall in falls if fall.kind != "slide"}
        gaps = []
        for before, after in pairwise(self.oldest_first()):
            skipped = self._uploads[self._ids.index(before) + 1 : self._ids.index(after)]
            if skipped and (before, after) in steps:
                gaps.append(skipped)
        had = len(self._loaded)
        self._narrowings += 1
        if self._narrowings <= _MOST_NARROWINGS:
            for skipped in gaps[:_MOST_GAPS]:
                self._load(_spread_through(skipped))
        return len(self._loaded) > had

    def _load(self, uploads: Sequence[Upload]) -> None:
        for upload, run in self._search.load_all(uploads, self._settings):
            if isinstance(run, Run):
                self._loaded[run_id(upload)] = run


def run_id(upload: Upload) -> RunId:
    return RunId(upload.commit.sha, upload.run.id)


def _sample(uploads: list[Upload]) -> list[Upload]:
    """Returns some of the older runs.

    The older runs lie further apart the older they are, and the oldest is among them.
    """
    if not uploads:
        return []
    affordable = _MOST_DOWNLOADS // len(uploads[-1].artifacts)
    older_runs = max(_FEWEST_RUNS, min(_OLDER_RUNS, affordable // 3))
    recent_runs = max(_FEWEST_RUNS, min(_RECENT_RUNS, affordable - older_runs))
    if len(uploads) <= older_runs + recent_runs:
        return uploads
    ages = np.geomspace(recent_runs, len(uploads), older_runs + 1).round().astype(int)
    ages_wanted = {*range(1, recent_runs), *ages.tolist()}
    return [uploads[-age] for age in sorted(ages_wanted, reverse=True)]


def _spread_through(uploads: list[Upload]) -> list[Upload]:
    parts = _RUNS_OF_A_GAP + 1
    places = {len(uploads) * part // parts for part in range(1, parts)}
    return [uploads[place] for place in sorted(places)]
