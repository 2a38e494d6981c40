"""Ragas, whose files are plain tables. Every number in one is a score."""

from eval_compare.core.model.runs import Table
from eval_compare.readers.generic import homemade, tabular
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import ROLES
from eval_compare.readers.tools.recipe import with_errors_for_gaps
from eval_compare.settings import Settings

_TEST_SET = (
    *("retrievedcontexts", "referencecontexts", "contexts"),
    *("retrievedcontextids", "referencecontextids", "multiresponses", "rubrics"),
)


def recognises(records: Records) -> bool:
    if records.find([*ROLES["passed"], "score", "scores"]):
        return False
    if records.find(["userinput"]):
        return bool(records.find(["response", "reference", *_TEST_SET]))
    return bool(records.find(["question"]) and records.find(["contexts"]))


def read(records: Records, settings: Settings) -> Table:
    texts = {name: records.columns.pop(name) for name in records.find(_TEST_SET)}
    # The keys of `to_json(orient="index")` are positions.
    records.keys = None
    roles = homemade.roles_of(records, settings.field)
    for metric, name in list(roles.unknown.items()):
        is_number = set(map(type, records.sample(name))) <= {int, float, str}
        if is_number and "." not in name:
            roles.scores[metric] = roles.unknown.pop(metric)
    records.columns |= texts
    return with_errors_for_gaps(tabular.build(records, roles, "Ragas"))
