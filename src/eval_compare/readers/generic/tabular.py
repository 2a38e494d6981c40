"""Builds a table from rows whose fields have their roles."""

from eval_compare.core.model.runs import USAGE, Column, Labels, Table
from eval_compare.readers.columns import make_labels, per_distinct
from eval_compare.readers.generic import identity, totals
from eval_compare.readers.generic.evidence import evidence_of, with_check_names
from eval_compare.readers.generic.outcomes import outcomes_of
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import is_yes


def build(records: Records, roles: Roles, format_name: str) -> Table:
    def names(role: str) -> list[str]:
        return identity.names_in(records, roles.fields[role]) if role in roles.fields else []

    outcomes = outcomes_of(records, roles)
    ids = identity.ids(records, roles)
    expected = roles.column(records, "expected")
    tiebreaks = (records.groups or expected) if None in ids else None
    if "checks" in roles.fields:
        answers = records.column(roles.fields.get("expected"))
        expected = list(map(with_check_names, answers, records.column(roles.fields["checks"])))
    return Table(
        file=records.file,
        format=format_name,
        context=records.context,
        fields=roles.describe(records.other_totals),
        ids=ids,
        id_kind=identity.id_kind(ids, roles),
        inputs=roles.column(records, "input"),
        tiebreaks=tiebreaks,
        other_ids=identity.other_ids(records, roles),
        log_rows=identity.log_rows(records, roles),
        expected=expected,
        graders=roles.column(records, "grader"),
        models=identity.models(records, roles),
        trials=records.repeated or names("trial") or False,
        outcomes=outcomes.columns,
        pass_from=outcomes.pass_from,
        unknown=outcomes.unknown,
        possible_scores=tuple(roles.possible_scores),
        cached=per_distinct(is_yes, roles.column(records, "cached") or []) or None,
        labels=labels(records, roles),
        usage=usage(records, roles),
        evidence=evidence_of(records, roles, outcomes.errored),
        lines=records.lines,
        suites=tuple(sorted(set(names("suite")) - {""})),
        row_suites=names("suite") or records.groups,
        aggregate=records.totals,
        case_counts=totals.case_counts(records) if records.totals else None,
    )


def labels(records: Records, roles: Roles) -> list[Labels] | None:
    names = [roles.fields.get(role) for role in Labels.__struct_fields__]
    if not any(names):
        return None
    columns = [records.column(name) for name in names]
    return per_distinct(lambda row: make_labels(*row), list(zip(*columns, strict=True)))


def usage(records: Records, roles: Roles) -> dict[str, Column]:
    """Usage never decides a pass, so a value that is no number is left out, and not refused."""
    found = [role for role in USAGE if role in roles.fields]
    return {role: records.numbers(roles.fields[role], lenient=True) for role in found}
