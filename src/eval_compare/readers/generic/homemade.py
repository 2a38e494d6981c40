"""Our own format, home-made files, and Ragas, whose files are plain tables with known column names."""

from msgspec.structs import replace

from eval_compare.core.runs import ERRORED, Table
from eval_compare.errors import Code, EvalCompareError, quote
from eval_compare.readers.files.delimited import read_delimited
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic import aggregates
from eval_compare.readers.generic.layouts import read_json
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import assign
from eval_compare.readers.generic.tabular import build
from eval_compare.readers.generic.vocabulary import ROLES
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


def read(document: Document, settings: Settings) -> Table:
    named = list(settings.field.values())
    if document.kind == "json":
        records = read_json(document, settings.records, named)
    else:
        records = read_delimited(document, named)
    if not records.size:
        code: Code = (
            "unreadable" if document.kind == "json" or records.find(ROLES["id"]) else "unrecognised"
        )
        raise EvalCompareError(
            code, f"{quote(document.name)} has no rows.", "Check that the eval ran its cases."
        )
    if _is_ragas(records):
        return _ragas(records, settings)
    if not records.aggregate and "id" not in settings.field:
        aggregates.recognise(records)
    if records.aggregate:
        aggregates.counts_to_shares(records)
    roles = assign(
        records,
        settings.field,
        any_number_is_a_score=records.aggregate and not _names_a_score(settings),
    )
    if records.aggregate:
        roles.fields = {
            role: name
            for role, name in roles.fields.items()
            if role != "id" or "id" in settings.field
        }
        roles.fields.pop("suite", None)
    elif aggregates.are_averages(records, roles):
        records.aggregate = True
    ours = (
        roles.fields.get("id") in ("case_id", "id")
        and roles.fields.get("passed", "passed") == "passed"
    )
    ours = ours and all(
        name == "score" or name.startswith("scores.") for name in roles.scores.values()
    )
    return build(
        records,
        roles,
        "aggregates" if records.aggregate else "eval-compare" if ours else "home-made",
    )


def _names_a_score(settings: Settings) -> bool:
    return any(role.lower().startswith("score") for role in settings.field)


def _is_ragas(records: Records) -> bool:
    has_input = records.find(["userinput"]) and records.find(
        ["response", "reference", *_RAGAS_DATA]
    )
    has_old_input = records.find(["question"]) and records.find(["contexts"])
    return bool(has_input or has_old_input) and not records.find(
        [*ROLES["passed"], "score", "scores"]
    )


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
