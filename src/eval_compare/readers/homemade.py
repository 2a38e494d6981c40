"""Our own format, home-made files, and Ragas, whose files are plain tables with known column names."""

import re

from msgspec.structs import replace

from eval_compare.core.runs import ERRORED, Table
from eval_compare.errors import Code, EvalCompareError, quote
from eval_compare.readers.delimited import read_delimited
from eval_compare.readers.document import Document
from eval_compare.readers.layouts import read_json
from eval_compare.readers.records import Records
from eval_compare.readers.roles import Roles, assign
from eval_compare.readers.tabular import build
from eval_compare.readers.vocabulary import COUNTS, GROUPS, LOOSE_OUTCOMES, ROLES
from eval_compare.settings import Settings

_RAGAS_DATA = (
    "retrievedcontexts",
    "referencecontexts",
    "contexts",
    "retrievedcontextids",
    "referencecontextids",
    "multiresponses",
    "rubrics",
)
_AVERAGE = re.compile(r"rate|mean|avg|average", re.IGNORECASE)


def read(document: Document, settings: Settings) -> Table:
    named = list(settings.field.values())
    if document.kind == "json":
        records = read_json(document, settings.records, named)
    else:
        records = read_delimited(document, named)
    if not records.size:
        code: Code = "unreadable" if document.kind == "json" or records.find(ROLES["id"]) else "unrecognised"
        raise EvalCompareError(code, f"{quote(document.name)} has no rows.", "Check that the eval ran its cases.")
    if _is_ragas(records):
        return _ragas(records, settings)
    if not records.aggregate and "id" not in settings.field:
        _recognise_aggregates(records)
    roles = assign(records, settings.field, any_number_is_a_score=records.aggregate and not _names_a_score(settings))
    if records.aggregate:
        roles.fields = {role: name for role, name in roles.fields.items() if role != "id" or "id" in settings.field}
        roles.fields.pop("suite", None)
    elif _rows_are_averages(records, roles):
        records.aggregate = True
    ours = roles.fields.get("id") in ("case_id", "id") and roles.fields.get("passed", "passed") == "passed"
    ours = ours and all(name == "score" or name.startswith("scores.") for name in roles.scores.values())
    return build(records, roles, "aggregates" if records.aggregate else "eval-compare" if ours else "home-made")


def _names_a_score(settings: Settings) -> bool:
    return any(role.lower().startswith("score") for role in settings.field)


def _recognise_aggregates(records: Records) -> None:
    """Rows that name no case: one row of totals, one row per suite or model, or one row per metric."""
    if records.keys or records.find([*ROLES["id"], *ROLES["input"]]):
        return
    if any(set(map(type, records.column(name))) & {bool} for name in records.find(ROLES["passed"])):
        return
    group = records.find(GROUPS)
    if group and records.find(["metric"]) and (values := records.find(["value", "score"])):
        metrics = list(map(str, records.column(records.find(["metric"])[0])))
        if len(set(metrics)) == len(metrics):
            records.columns = {name: [value] for name, value in zip(metrics, records.column(values[0]), strict=True)}
            records.size, records.keys, records.aggregate = 1, ["overall"], True
            return
    keys = [str(value) for value in records.column(group[0])] if group else ["overall"] * records.size
    models = map(str, records.column(next(iter(records.find(ROLES["model"])), "")))
    if len(set(zip(keys, models, strict=True))) == records.size and not records.find(LOOSE_OUTCOMES):
        records.keys, records.aggregate = keys, True
        for name in group[:1]:
            del records.columns[name]


def _rows_are_averages(records: Records, roles: Roles) -> bool:
    if roles.fields.keys() & {"passed", "input", "output", "trial"}:
        return False
    return bool(records.find(COUNTS[3:]) or any(_AVERAGE.search(name) for name in roles.scores.values()))


def _is_ragas(records: Records) -> bool:
    has_input = records.find(["userinput"]) and records.find(["response", "reference", *_RAGAS_DATA])
    has_old_input = records.find(["question"]) and records.find(["contexts"])
    return bool(has_input or has_old_input) and not records.find([*ROLES["passed"], "score", "scores"])


def _ragas(records: Records, settings: Settings) -> Table:
    for name in records.find(_RAGAS_DATA):
        del records.columns[name]
    # The keys of `to_json(orient="index")` are positions.
    records.keys = None
    table = build(records, assign(records, settings.field, any_number_is_a_score=True), "Ragas")
    outcomes = {
        name: [ERRORED if value is None else value for value in column]
        if 0 < column.count(None) < len(column)
        else column
        for name, column in table.outcomes.items()
    }
    return replace(table, outcomes=outcomes)
