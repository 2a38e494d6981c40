"""Which field of a home-made row plays which role."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from eval_compare.core.columns import differing
from eval_compare.core.runs import plain
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.columns import per_distinct, transposed
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import (
    FLAG_WORDS,
    LOOSE_OUTCOMES,
    OUTCOME_WORDS,
    ROLES,
    is_bookkeeping,
    is_quality,
    word,
)

_SCORE_PREFIX = "scores."


@dataclass
class Roles:
    fields: dict[str, str] = field(default_factory=dict)
    """Role to field."""
    scores: dict[str, str] = field(default_factory=dict)
    """Metric to field."""
    statuses: list[str] = field(default_factory=list)
    """Fields whose words can mark a row as errored or skipped."""

    def describe(self, records: Records) -> str:
        parts = [
            f"{role} from {quote(self.fields[role])}"
            for role in ("id", "model", "trial", "passed", "error")
            if role in self.fields
        ]
        if self.scores:
            parts.append(f"scores from {quote_some(self.scores.values())}")
        used = {*self.fields.values(), *self.scores.values(), ""}
        unread = [
            name
            for name in records.columns
            if name not in used
            and any(value not in (None, "") for value in records.column(name)[:100])
            if records.is_numeric(name)
        ]
        return "; ".join(parts + [f"not read: {quote_some(unread)}"] * bool(unread))


def assign(
    records: Records, given: Mapping[str, str], any_number_is_a_score: bool = False
) -> Roles:
    roles = _given(records, given)
    taken = {*roles.fields.values(), *roles.scores.values()}
    _lift_metadata(records)
    for role, aliases in ROLES.items():
        found = [name for name in records.find(aliases) if name not in taken]
        if role not in roles.fields and role != "passed" and found:
            roles.fields[role] = found[0]
    if not records.aggregate:
        roles.statuses = [
            name
            for name in records.find(LOOSE_OUTCOMES)
            if name not in taken and _holds_words(records, name)
        ]
        if "passed" not in roles.fields and (flag := _pass_flag(records, roles.statuses, taken)):
            roles.fields["passed"] = flag
    elif "error" in roles.fields and isinstance(records.column(roles.fields["error"])[0], float):
        del roles.fields["error"]
    if "score" in roles.fields:
        roles.scores["score"] = roles.fields.pop("score")
    if "scores" in roles.fields:
        roles.scores = _expand(records, roles.fields.pop("scores")) | roles.scores
    for holder in records.find(["metrics"]):
        if set(map(type, records.column(holder))) <= {dict, type(None)}:
            roles.scores = {
                name: path for name, path in _expand(records, holder).items() if is_quality(name)
            } | roles.scores
    taken = {*roles.fields.values(), *roles.scores.values(), *roles.statuses}
    for name in list(records.columns):
        if name in taken or (is_bookkeeping(name) and not name.lower().startswith(_SCORE_PREFIX)):
            continue
        if name.lower().startswith(_SCORE_PREFIX):
            roles.scores.setdefault(name[len(_SCORE_PREFIX) :], name)
        elif (is_quality(name) or any_number_is_a_score) and _holds_numbers(
            records, name, any_number_is_a_score
        ):
            roles.scores.setdefault(name, name)
    return roles


def _given(records: Records, given: Mapping[str, str]) -> Roles:
    roles = Roles()
    for spelled, path in given.items():
        role = {"case_id": "id"}.get(spelled.lower(), spelled.lower().replace("-", "_"))
        if role not in ROLES and not role.startswith(_SCORE_PREFIX):
            fix = f"The roles are {', '.join(ROLES)} and scores.NAME."
            raise EvalCompareError("usage", f"--field has no role {quote(spelled)}.", fix)
        name = records.select(path)
        if name is None:
            # An error field is absent from a run without errors.
            if role in ("error", "flags"):
                continue
            problem = (
                f"No row of {quote(records.file)} has {quote(path)}, which --field "
                f"names. Its fields are {records.found()}."
            )
            raise EvalCompareError(
                "unrecognised", problem, "Correct the path after the equals sign."
            )
        if role in ROLES:
            roles.fields[role] = name
        else:
            roles.scores[spelled[len(_SCORE_PREFIX) :]] = name
    return roles


def _lift_metadata(records: Records) -> None:
    for holder in records.find(["metadata", "meta"]):
        rows = [own if isinstance(own, dict) else {} for own in records.column(holder)]
        for name in set[str]().union(*rows):
            if plain(name) in ("severity", "flags", *ROLES["tags"]) and not records.find(
                [plain(name)]
            ):
                records.columns[name] = [row.get(name) for row in rows]


def _holds_words(records: Records, name: str) -> bool:
    words = per_distinct(
        lambda value: word(value) if isinstance(value, str | bool | None) else "?",
        records.column(name)[:2000],
    )
    said = [own for own in words if own]
    return 2 * sum(own in OUTCOME_WORDS for own in said) > len(said)


def _holds_numbers(records: Records, name: str, unknown_name: bool) -> bool:
    if unknown_name and not is_quality(name):
        kinds = set(map(type, records.column(name)))
        # In JSON, a number in a string is a label such as a version. In CSV everything is a string.
        if kinds & {bool, dict, list} or (str in kinds and records.lines is None):
            return False
    return records.is_numeric(name)


def _pass_flag(records: Records, statuses: list[str], taken: set[str]) -> str | None:
    flags = [name for name in records.find(ROLES["passed"]) if name not in taken]
    if flags and plain(flags[0]) == "passed":
        return flags[0]
    # Beside a flag, a status says only whether the case ran.
    others = [name for name in statuses if not flags or plain(name) != "status"]
    flags += [name for name in others if {0, 1} & set(per_distinct(_meaning, records.column(name)))]
    for other in flags[1:]:
        first, second = (per_distinct(_meaning, records.column(name)) for name in (flags[0], other))
        if any({first[row], second[row]} == {0, 1} for row in differing(first, second)):
            problem = (
                f"Both {quote(flags[0])} and {quote(other)} of {quote(records.file)} could say "
                "whether a case passed, and they disagree."
            )
            raise EvalCompareError(
                "unreadable", problem, f"Choose with --field {quote(f'passed={flags[0]}')}."
            )
    return next(iter(flags), None)


def _meaning(value: object) -> float | None:
    return FLAG_WORDS.get(word(value))


def _expand(records: Records, holder: str) -> dict[str, str]:
    """Make a field of each name in an object of scores."""

    def parse(value: object) -> dict[str, object]:
        try:
            value = (
                json.loads(value.replace("'", '"') if '"' not in value else value)
                if isinstance(value, str) and value.strip()
                else value
            )
        except ValueError:
            raise ValueError("not an object of names and numbers") from None
        if isinstance(value, list) and all(
            isinstance(own, dict) and "name" in own for own in value
        ):
            value = {str(own["name"]): own for own in value}
        if value and not isinstance(value, dict):
            raise ValueError("not an object of names and numbers")
        return value if isinstance(value, dict) else {}

    rows = records.column(holder)
    if set(map(type, rows)) != {dict}:
        rows = records.converted(holder, parse, 'Write it as {"accuracy": 0.9}.')
    expanded = {}
    for name, column in transposed(rows).items():
        expanded[name] = f"{holder}.{name}"
        records.columns[expanded[name]] = column
    del records.columns[holder]
    return expanded
