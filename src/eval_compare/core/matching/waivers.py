"""What an accept comment covers: the cases and metrics that had been reported to its author."""

from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.cases import Cases
from eval_compare.core.model.arrays import Bools, Ints
from eval_compare.core.model.attempts import EDITED, ERRORED, REMOVED, Waiver


class Waived(NamedTuple):
    """By case, what is accepted beside drops."""

    loss: Bools
    """That it is removed, or lacks a result."""
    edit: Bools


def waived_drops(waiver: Waiver | None, cases: Cases, numbers: Ints, metric: str) -> Bools:
    if waiver is None:
        return np.zeros(len(numbers), bool)
    covered = [waiver.covers(cases.models[n], cases.keys[n], metric) for n in numbers.tolist()]
    return np.array(covered, bool)


def waived_otherwise(waiver: Waiver | None, cases: Cases, is_run: Bools) -> Waived:
    every_case = np.arange(len(cases))
    removal, error, edit = (
        waived_drops(waiver, cases, every_case, aspect) for aspect in (REMOVED, ERRORED, EDITED)
    )
    return Waived(loss=np.where(is_run, error, removal), edit=edit)
