"""How serious a case is. Wherever two sources disagree, the higher holds."""

from eval_compare.core.matching.by_case import ABSENT
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.names import Globs
from eval_compare.core.model.result import Level
from eval_compare.settings import Severity

_UNRATED = Level(None, -1, serious=False)


class Rater:
    """Rates by this tree's settings and the base commit's, so a pull request lowers nothing."""

    def __init__(self, runs: MatchedRuns, *scales: Severity) -> None:
        self._runs = runs
        self._scales = scales
        self._globs = Globs(dict.fromkeys(item for scale in scales for item in scale.cases.items()))
        self._has_globs = bool(self._globs)
        self._by_row: dict[int, Level] = {}
        self._levels: dict[tuple[str | None, ...], Level] = {}

    def of_case(self, row: int) -> Level:
        if row not in self._by_row:
            candidate = self._runs.candidate
            stated = (candidate.labels[row].severity, self._in_baseline(row))
            self._by_row[row] = self._rate(candidate.keys[row], stated)
        return self._by_row[row]

    def of_removed(self, baseline_row: int) -> Level:
        baseline = self._runs.baseline.by_case
        return self._rate(baseline.keys[baseline_row], (baseline.labels[baseline_row].severity,))

    def became_serious(self, row: int) -> bool:
        if not self.of_case(row).serious:
            return False
        return not self._rate(self._runs.candidate.keys[row], (self._in_baseline(row),)).serious

    def _in_baseline(self, row: int) -> str | None:
        baseline = self._runs.baseline
        baseline_row = baseline.rows[row]
        return None if baseline_row == ABSENT else baseline.by_case.labels[baseline_row].severity

    def _rate(self, key: str, stated: tuple[str | None, ...]) -> Level:
        if self._has_globs:
            stated += tuple(self._globs.matching(self._runs.spellings(key)))
        if stated not in self._levels:
            levels = [self._level(name) for name in stated if name]
            self._levels[stated] = max(levels, key=_height, default=_UNRATED)
        return self._levels[stated]

    def _level(self, name: str) -> Level:
        scale = self._scales[0]
        rank = scale.rank(name)
        serious = any(_is_serious(each, name) for each in self._scales)
        if rank is None:
            return Level(name, scale.rank(scale.serious) or 0, serious)
        return Level(scale.scale[rank], rank, serious)


def _height(level: Level) -> tuple[bool, int]:
    return level.serious, level.rank


def _is_serious(scale: Severity, name: str) -> bool:
    rank = scale.rank(name)
    return rank is None or rank >= (scale.rank(scale.serious) or 0)
