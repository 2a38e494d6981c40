"""Further results of the candidate: those that the user names, and those that a command makes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from eval_compare.api.rechecks.rounds import Judge, Judged, Rounds
from eval_compare.api.rechecks.stored import load_stored
from eval_compare.api.sides import Side
from eval_compare.core.matching.match import Runs
from eval_compare.settings import Settings

__all__ = ["with_rechecks"]


def with_rechecks(
    judge: Judge,
    runs: Runs,
    settings: Settings,
    variables: Mapping[str, str],
    given: Sequence[Side] = (),
    given_on_base: Sequence[Side] = (),
) -> Judged:
    """Returns the runs with every recheck, and their comparison.

    `variables` is the environment, from which the recheck command gets its own. `given` takes the
    place of `settings.recheck`.
    """
    runs = replace(runs, rechecks=load_stored(given or settings.recheck, runs.files, settings))
    on_base = load_stored(given_on_base or settings.base_recheck, runs.files, settings)
    runs = replace(runs, base_rechecks=on_base)
    if not settings.recheck_command:
        return Judged(runs, judge(runs))
    return Rounds(settings.recheck_command, runs.candidate, settings, variables).run(judge, runs)
