"""Home-made rows that are averages over cases, and not cases."""

import re

from eval_compare.core.columns import scored
from eval_compare.core.runs import plain
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import (
    COUNTS,
    GROUPS,
    LOOSE_OUTCOMES,
    ROLES,
    counts_outcomes,
)

OVERALL = "overall"
"""The name of the one case in a file of totals."""

_AVERAGE = re.compile(r"rate|mean|avg|average", re.IGNORECASE)
_FEW = 4
"""So few rows could all fall to nothing, and the noise gate could not tell."""


def recognise(records: Records) -> None:
    """Rows that name no case: one row of totals, one row per suite or model, or one row per metric."""
    if records.keys or records.find([*ROLES["id"], *ROLES["input"]]):
        return
    if any(set(map(type, records.column(name))) & {bool} for name in records.find(ROLES["passed"])):
        return
    group = records.find(GROUPS)
    if group and records.find(["metric"]) and (values := records.find(["value", "score"])):
        metrics = list(map(str, records.column(records.find(["metric"])[0])))
        if len(set(metrics)) == len(metrics):
            records.columns = {
                name: [value]
                for name, value in zip(metrics, records.column(values[0]), strict=True)
            }
            records.size, records.keys, records.aggregate = 1, [OVERALL], True
            return
    keys = [str(value) for value in records.column(group[0])] if group else [OVERALL] * records.size
    models = map(str, records.column(next(iter(records.find(ROLES["model"])), "")))
    if len(set(zip(keys, models, strict=True))) == records.size and not records.find(
        LOOSE_OUTCOMES
    ):
        records.keys, records.aggregate = keys, True
        for name in group[:1]:
            del records.columns[name]


def are_averages(records: Records, roles: Roles) -> bool:
    """Rows that have a name, and nothing else that a single case would have."""
    if not roles.scores or roles.fields.keys() & {"passed", "input", "output", "trial"}:
        return False
    if records.find(COUNTS[3:]) or any(_AVERAGE.search(name) for name in roles.scores.values()):
        return True
    if plain(roles.fields.get("id", "name")) not in ("name", "task") or roles.fields.keys() & {
        "severity",
        "reason",
    }:
        return False
    return any(
        0 < value < 1
        for name in roles.scores.values()
        if records.size <= _FEW or plain(name) in ("accuracy", "acc")
        for value in scored(records.numbers(name))
    )


def counts_to_shares(records: Records) -> None:
    """48 of 50 is better than 50 of 100."""
    for total in [name for name in records.find(COUNTS) if records.is_numeric(name)][:1]:
        totals = records.numbers(total)
        for name in [
            name for name in records.columns if counts_outcomes(name) and records.is_numeric(name)
        ]:
            counts = records.numbers(name)
            if all(map(float.is_integer, scored(counts))):
                records.columns[name] = [
                    None if count is None or not size else count / size
                    for count, size in zip(counts, totals, strict=True)
                ]
