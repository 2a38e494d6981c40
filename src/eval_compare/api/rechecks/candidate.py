"""The candidate's rechecks, which the command makes in the working folder."""

import numpy as np

from eval_compare.api.rechecks.command import Command
from eval_compare.api.rechecks.rounds import Judged, Rounds
from eval_compare.api.rechecks.usable import refuse_unchecked_pass
from eval_compare.core import listing
from eval_compare.core.matching.match import Rules, match
from eval_compare.core.model.arrays import where
from eval_compare.core.model.result import Suspect
from eval_compare.settings import Settings

_TRIES_THAT_STAND_ALONE = 4


class CandidateRechecks:
    """The rounds on the code under test. With no command there are none."""

    def __init__(self, command: Command | None, first: Judged, settings: Settings) -> None:
        self._rules = Rules(settings)
        self._rounds = None
        if command:
            self._rounds = Rounds(command, command.here, settings.max_rechecks, first.comparison)

    def of_suspects(self, judged: Judged) -> Judged:
        if self._rounds is None:
            return judged
        *_, judged = self._rounds.run(judged, lambda known: known.comparison.suspects)
        refuse_unchecked_pass(self._rounds.asked, judged.comparison)
        return judged

    def of_failing_cases(self, judged: Judged) -> Judged:
        """Rechecks the cases that fail. With no baseline yet, any of them may be a suspect."""
        if self._rounds is None:
            return judged
        *_, judged = self._rounds.run(judged, self._failing_cases)
        return judged

    def _failing_cases(self, judged: Judged) -> list[Suspect]:
        suite = match(judged.runs, self._rules)
        is_open = suite.no_cases()
        for grid in suite.grids:
            if grid.is_pass_flag:
                values = grid.values[:, suite.try_runs]
                tries, failed = np.isfinite(values).sum(axis=1), (values < 1).sum(axis=1)
                is_open[grid.cases] = (2 * failed > tries) & (tries < _TRIES_THAT_STAND_ALONE)
        cases = sorted(where(is_open), key=lambda case: not suite.ratings.is_serious[case])
        return listing.suspects(suite, suite.candidate, cases)
