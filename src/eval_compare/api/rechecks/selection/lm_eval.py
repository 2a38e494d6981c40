"""lm-evaluation-harness picks each task's documents by position. It has no cache by default."""

import json

from eval_compare.api.rechecks.selection.request import Request, cannot_select, tool_id_of
from eval_compare.errors import quote


def select(request: Request) -> list[str]:
    if request.whole:
        return []
    wanted: dict[str, set[int]] = {}
    for suspect in request.suspects:
        position = tool_id_of(suspect)
        if not suspect.task or not position.isdecimal():
            raise cannot_select(f"the task and doc_id of {quote(suspect.case_id)} are not known")
        wanted.setdefault(suspect.task, set()).add(int(position))

    # A task with no documents listed runs whole, so a task with no suspect gets one. Dropping it
    # from --tasks would also drop the settings that its group gives the others.
    # The harness numbers the results wrongly unless the positions are in order.
    samples = {}
    for table in request.first_run.tables:
        if table.task:
            samples[table.task] = sorted(wanted.get(table.task, {0}))
    return ["--samples", json.dumps(samples)]
