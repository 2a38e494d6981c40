"""The earlier runs that `on-main` looks at: all the recent ones, and a sample of older ones."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from eval_compare.action.baseline import BaselineSearch
from eval_compare.action.uploads import Upload
from eval_compare.core.history.falls import Fall, RunId
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

_RUNS_LISTED = 100
_RECENT_RUNS = 20
_OLDER_RUNS = 10
_MOST_DOWNLOADS = 60
"""Of the sample. A run can have many shards, and a repository has 1,000 requests an hour."""
_FEWEST_RUNS = 3
_MOST_GAPS_FILLED = 3


class EarlierRuns:
    def __init__(self, search: BaselineSearch, commit: str, settings: Settings) -> None:
        self._search = search
        self._settings = settings
        self._uploads = search.recent(commit, _RUNS_LISTED)[::-1]
        self._ids = list(map(run_id, self._uploads))
        self._loaded: dict[RunId, Run] = {}
        self._load(_sample(self._uploads))

    def oldest_first(self) -> dict[RunId, Run]:
        return {run: self._loaded[run] for run in self._ids if run in self._loaded}

    def fill_gaps(self, falls: Iterable[Fall]) -> bool:
        """Load the runs that the sample skipped where a fall began. False if there are none."""
        steps = {(fall.last_good, fall.first_bad) for fall in falls if not fall.is_drift}
        gaps = []
        for before, after in pairwise(self.oldest_first()):
            skipped = self._uploads[self._ids.index(before) + 1 : self._ids.index(after)]
            if skipped and (before, after) in steps:
                gaps.append(skipped)
        for skipped in gaps[:_MOST_GAPS_FILLED]:
            self._load(skipped)
        return bool(gaps)

    def _load(self, uploads: Sequence[Upload]) -> None:
        for upload, run in self._search.load_all(uploads, self._settings):
            if isinstance(run, Run):
                self._loaded[run_id(upload)] = run


def run_id(upload: Upload) -> RunId:
    return RunId(upload.commit.sha, upload.run.id)


def _sample(uploads: list[Upload]) -> list[Upload]:
    if not uploads:
        return []
    affordable = _MOST_DOWNLOADS // len(uploads[-1].artifacts)
    older_runs = max(_FEWEST_RUNS, min(_OLDER_RUNS, affordable // 3))
    recent_runs = max(_FEWEST_RUNS, min(_RECENT_RUNS, affordable - older_runs))
    older, recent = uploads[:-recent_runs], uploads[-recent_runs:]
    if len(older) > older_runs:
        older = [older[len(older) * place // older_runs] for place in range(older_runs)]
    return [*older, *recent]
