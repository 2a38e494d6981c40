"""A file to which each run appends its rows. Its old runs would hide the new one."""

from itertools import islice

from eval_compare.core.model import refusals
from eval_compare.core.model.runs import Run, Table


def refuse_a_log(baseline: Run, candidate: Run) -> None:
    for before, after in zip(baseline.tables, candidate.tables, strict=False):
        if len(before.ids) < len(after.ids) and _appends(before, after):
            raise refusals.appended_log(after.file, len(before.ids))


def _appends(before: Table, after: Table) -> bool:
    """Returns whether a table begins with all the rows of another, and then repeats one of their
    cases.
    """
    earlier, later = (table.outcomes | table.unknown | table.usage for table in (before, after))
    for name in earlier.keys() & later.keys():
        # As text, an error equals an error.
        if repr(list(earlier[name])) != repr(list(islice(later[name], len(before.ids)))):
            return False
    old, new = before.log_rows(), after.log_rows()
    cases = {case for case, _ in old}
    return new[: len(old)] == old and any(case in cases for case, _ in new[len(old) :])
