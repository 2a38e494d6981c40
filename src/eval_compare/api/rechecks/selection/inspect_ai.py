"""Inspect AI picks samples by id. Its cache is off unless asked for."""

import glob
import re

from eval_compare.api.rechecks.selection.request import Request, tool_id_of

# Inspect splits the list at commas and strips each id. An id is a glob, so `?` can stand for those.
_LOST_IN_THE_LIST = re.compile(r",|\A\s|\s\Z")


def select(request: Request) -> list[str]:
    if request.whole:
        return []
    tasks = {table.task for table in request.first_run.tables}
    selectors = set()
    for suspect in request.suspects:
        selector = _LOST_IN_THE_LIST.sub("?", glob.escape(tool_id_of(suspect)))
        if len(tasks) > 1 or ":" in selector:
            selector = f"{suspect.task}:{selector}"
        selectors.add(selector)
    return ["--sample-id=" + ",".join(sorted(selectors))]
