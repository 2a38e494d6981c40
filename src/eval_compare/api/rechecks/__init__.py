"""Further results of both sides: those that the user names, and those that a command makes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from eval_compare.api.rechecks.base import BaseRechecks
from eval_compare.api.rechecks.candidate import CandidateRechecks
from eval_compare.api.rechecks.checkout import BaseCommit, Checkout
from eval_compare.api.rechecks.command import Command
from eval_compare.api.rechecks.git import Remote
from eval_compare.api.rechecks.rounds import Judge, Judged
from eval_compare.api.rechecks.stored import load_stored
from eval_compare.api.sides import Side
from eval_compare.core.matching.match import Runs
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Settings

__all__ = ["UNKNOWN_COMMIT", "BaseCommit", "Judged", "Remote", "with_rechecks"]

UNKNOWN_COMMIT = BaseCommit()
_NEEDED_OPTIONS = {"base_setup": "base_checkout", "base_checkout": "recheck_command"}


def with_rechecks(
    judge: Judge,
    runs: Runs,
    settings: Settings,
    variables: Mapping[str, str],
    given: Sequence[Side] = (),
    given_on_base: Sequence[Side] = (),
    commit: BaseCommit = UNKNOWN_COMMIT,
) -> Judged:
    """Returns the runs with every recheck, and their comparison.

    `variables` is the environment, from which the commands get their own. `given` and
    `given_on_base` take the place of `settings.recheck` and `settings.base_recheck`.
    """
    _refuse_idle_options(settings)
    runs = replace(runs, rechecks=load_stored(given or settings.recheck, runs.files, settings))
    on_base = load_stored(given_on_base or settings.base_recheck, runs.files, settings)
    command = None
    if settings.recheck_command:
        command = Command(settings.recheck_command, runs.candidate, settings, variables)

    with Checkout(settings, commit, variables) as checkout:
        judged = Judged.of(judge, runs)
        candidate = CandidateRechecks(command, judged, settings)
        base = BaseRechecks(command if settings.base_checkout else None, checkout, commit, settings)
        # base-setup may point the job's environment at the base commit's code, so the candidate's
        # rechecks come before it.
        if base.can_make_the_baseline(judged):
            if settings.base_setup:
                judged = candidate.of_failing_cases(judged)
            judged = base.as_the_baseline(judged)
        if not checkout.has_run_setup:
            judged = candidate.of_suspects(judged)
        return base.of_suspects(judged, on_base)


def _refuse_idle_options(settings: Settings) -> None:
    for option, needed in _NEEDED_OPTIONS.items():
        if getattr(settings, option) and not getattr(settings, needed):
            name, needed_name = option.replace("_", "-"), needed.replace("_", "-")
            problem = f"{name} does nothing without {needed_name}."
            raise EvalCompareError("usage", problem, f"Set {needed_name}, or remove {name}.")
