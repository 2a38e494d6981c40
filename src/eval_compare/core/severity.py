"""How serious a case is. Wherever two sources disagree, the higher holds."""

from eval_compare.core.identity import Naming
from eval_compare.core.result import Level
from eval_compare.settings import Severity

_UNRATED = Level(None, -1, serious=False)


class Rater:
    """Rates by this tree's severity settings and the base commit's, so a pull request cannot lower one."""

    def __init__(self, naming: Naming, *scales: Severity) -> None:
        self._naming = naming
        self._scales = scales
        self._globs = list(dict.fromkeys(item for scale in scales for item in scale.cases.items()))
        self._levels: dict[tuple[str | None, ...], Level] = {}

    def rate(self, key: str, *stated: str | None) -> Level:
        if self._globs:
            stated += tuple(level for glob, level in self._globs if self._naming.matches(glob, key))
        if stated not in self._levels:
            levels = [self._level(name) for name in stated if name]
            self._levels[stated] = max(
                levels, key=lambda level: (level.serious, level.rank), default=_UNRATED
            )
        return self._levels[stated]

    def _level(self, name: str) -> Level:
        own = self._scales[0]
        rank = own.rank(name)
        serious = any(_is_serious(scale, name) for scale in self._scales)
        if rank is None:
            return Level(name, own.rank(own.serious) or 0, serious)
        return Level(own.scale[rank], rank, serious)


def _is_serious(scale: Severity, name: str) -> bool:
    rank = scale.rank(name)
    return rank is None or rank >= (scale.rank(scale.serious) or 0)
