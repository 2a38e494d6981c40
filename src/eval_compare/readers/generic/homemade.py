"""The steps from a home-made file to its tables."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from eval_compare.core.model.runs import Table
from eval_compare.errors import Code, EvalCompareError, quote
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic import identity, nesting, totals, verdicts
from eval_compare.readers.generic.delimited import read_delimited
from eval_compare.readers.generic.layouts import read_json
from eval_compare.readers.generic.measures import has_direction
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles, assign, naming_field, role_of, weigh_scores
from eval_compare.readers.generic.tabular import build
from eval_compare.readers.generic.vocabulary import ROLES
from eval_compare.settings import Settings

OURS = "eval-compare"
HOME_MADE = "home-made"
TOTALS = "aggregates"


def find_rows(document: Document, selector: str | None, named: Collection[str]) -> Records:
    is_json = document.kind == "json"
    records = read_json(document, selector, named) if is_json else read_delimited(document, named)
    if not records.size:
        is_results = is_json or records.find(ROLES["id"])
        code: Code = "unreadable" if is_results else "unrecognised"
        problem = f"{quote(document.name)} has no rows."
        raise EvalCompareError(code, problem, "Check that the eval ran its cases.")
    if is_json:
        totals.drop_summary_line(records)
        # What the rows hold is compared there. Of a total's texts, that is only its grader.
        held = records.find(ROLES["grader"]) if records.totals else records.columns
        of_rows = {*held, *(records.keys or ())}
        texts = document.top_texts()
        records.context = {path: texts[path] for path in texts if path.split(".")[0] not in of_rows}
    return records


def roles_of(records: Records, given: Mapping[str, str]) -> Roles:
    """Brings the rows into one shape, and gives their fields roles. `given` is `--field`."""
    given = {role_of(role): path for role, path in given.items()}
    if not given:
        totals.pivot(records)
    nesting.flatten(records)
    if not records.totals and "passed" not in given:
        totals.recognise(records, given.get("id") or given.get("input") or naming_field(records))
    if not records.totals:
        nesting.split_trials(records)
    roles = assign(records, given, shares=totals.counts_to_shares(records))
    # A key names its row, unless a field with a name such as "case_id" does.
    has_id = not records.totals and roles.fields.get("id", "").lower().endswith("id")
    if records.keys and "id" not in given and not has_id:
        roles.fields.pop("id", None)
    return roles


def tables_of(records: Records, settings: Settings) -> list[Table]:
    """Returns the rows, and also the file's own totals where the rows have no outcome."""
    roles = _settled_roles(records, settings)
    own_totals = []
    has_outcome = roles.has_outcome or any(has_direction(name, settings) for name in roles.unknown)
    if records.beside and not has_outcome:
        beside = totals.of_object(records.file, records.beside)
        beside.context = records.context
        their_roles = roles_of(beside, {})
        if their_roles.scores:
            own_totals = [build(beside, their_roles, TOTALS)]
            records.other_totals = ()
    if own_totals and not roles.scores and not roles.flags and not roles.unknown:
        return own_totals
    identity.complete(records, roles, repeats=settings.repeats)
    table = build(records, roles, TOTALS if records.totals else _format(roles))
    is_anonymous = bool(roles.found_by_values) and not has_outcome and not table.outcomes
    return [replace(table, may_be_no_results=is_anonymous), *own_totals]


def _settled_roles(records: Records, settings: Settings) -> Roles:
    roles = roles_of(records, settings.field)
    if not records.totals:
        weigh_scores(records, roles, named=settings.metrics)
        verdicts.add_unknown(records, roles, settings)
    for name, rule in settings.metrics.items():
        # A glob is meant for results. Only its exact name makes a timing or a setting a score.
        if name in roles.not_quality and rule.direction in ("higher", "lower"):
            roles.scores[name] = roles.not_quality.pop(name)
    return roles


def _format(roles: Roles) -> str:
    has_our_id = roles.fields.get("id") in ("case_id", "id")
    has_our_flag = roles.flags in ([], ["passed"])
    has_our_scores = all(
        name.partition(".")[0] in ("score", "scores") for name in roles.scores.values()
    )
    return OURS if has_our_id and has_our_flag and has_our_scores else HOME_MADE
