"""Further results of the candidate: those that the user names, and those that a command makes."""

from collections.abc import Callable, Mapping, Sequence

from eval_compare.api.rechecks.rounds import Rounds
from eval_compare.api.rechecks.stored import load_stored
from eval_compare.api.sides import Side
from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

__all__ = ["gather_rechecks"]


def gather_rechecks(
    conclude: Callable[[Sequence[Run]], Comparison],
    candidate: Run,
    settings: Settings,
    variables: Mapping[str, str],
    given: Sequence[Side] = (),
) -> list[Run]:
    """Every recheck, oldest first.

    `conclude` compares with the rechecks so far. `variables` is the environment, from which the
    recheck command gets its own. `given` takes the place of `settings.recheck`.
    """
    rechecks = []
    if stored := given or settings.recheck:
        rechecks = load_stored(stored, conclude([]).input_files, settings)
    if not settings.recheck_command:
        return rechecks
    return Rounds(settings.recheck_command, candidate, settings, variables).run(conclude, rechecks)
