"""The comparison, from runs to verdict."""

from collections.abc import Sequence
from datetime import date

from eval_compare.core.looks import Look, Waiver
from eval_compare.core.reasons import Reason
from eval_compare.core.result import Comparison
from eval_compare.core.runs import Run
from eval_compare.settings import Policy

NO_BASELINE = Run("", ())


class Assessment:
    """The candidate's first run against the base runs. It does the costly work once."""

    def __init__(
        self,
        *,
        baseline: Run,
        candidate: Run,
        history: Sequence[Run] = (),
        policy: Policy,
        base_policy: Policy | None = None,
        today: date,
    ) -> None:
        """`base_policy` is the base commit's, against which the candidate's settings are held."""

    def conclude(
        self,
        *,
        rechecks: Sequence[Run] = (),
        attempts: Sequence[Sequence[Look]] = (),
        reasons: Sequence[Reason] = (),
        waiver: Waiver | None = None,
    ) -> Comparison:
        """It is cheap to call again with one more recheck.

        `attempts` are the `Comparison.looks` of earlier attempts on the same commit, oldest first.
        `reasons` are what only the caller knows, such as why there is no baseline.
        """
        raise NotImplementedError
