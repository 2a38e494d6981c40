"""Which field of a row plays which role."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

from eval_compare.core.matching.names import glob_matches
from eval_compare.core.model.columns import scored
from eval_compare.core.model.sparse import held
from eval_compare.core.model.text import normalised_name
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.columns import is_numbering, per_distinct
from eval_compare.readers.generic import nesting
from eval_compare.readers.generic.measures import Meaning, is_measure, is_surely_a_score, meaning
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.totals import WRAPPERS
from eval_compare.readers.generic.vocabulary import (
    CASE_IDS,
    FLAG_WORDS,
    OTHER_VERDICTS,
    OUTCOME_WORDS,
    RAN_WORDS,
    ROLES,
    VERDICTS,
    are_few_words,
    last_step,
    steps,
    verdict_word,
    word,
    words,
)

_THE_CASE = ["testcase", "case", "test", "task", "sample", "example", "item", "question"]
_THE_CASE += ["scenario", "metadata", "meta", "inputs"]
_THE_ANSWER = ["result", "response", "usage", "metrics"]
_THE_JUDGE = ["result", "response", "evaluation", "judge", "grade"]
_HOLDERS = {
    **dict.fromkeys(["id", "input", "expected", "severity", "tags", "flags"], _THE_CASE),
    "model": [*_THE_CASE, "model"],
    **dict.fromkeys(["output", "cached", "cost_usd", "latency_ms", "tokens"], _THE_ANSWER),
    **dict.fromkeys(["reason", "error", "checks"], _THE_JUDGE),
}
"""The objects in which a role may be nested: "case.id" names the case, and "judge.id" does not."""
_JUDGE_FAULT = re.compile(
    r"(.* )?(judge|grader|scorer|evaluator)( [a-z]+)? (failed|failure|error|errored|timeout)"
)
_UNITS = ("ms", "seconds", "usd", "tokens")
_SMALLEST_TIMESTAMP = 1e9


@dataclass
class Roles:
    fields: dict[str, str] = field(default_factory=dict)
    """The field that has each role."""
    scores: dict[str, str] = field(default_factory=dict)
    """The field that holds each score."""
    flags: list[str] = field(default_factory=list)
    """The fields that must all say "pass" for a row to pass."""
    statuses: list[str] = field(default_factory=list)
    """Fields of verdict words, which can also mark a row as errored or skipped."""
    unknown: dict[str, str] = field(default_factory=dict)
    """The unknown fields, by the names under which they are reported."""
    not_quality: dict[str, str] = field(default_factory=dict)
    """The timings, settings and the like, by the names under which they are reported."""
    possible_scores: list[str] = field(default_factory=list)
    """The unknown fields that would be scores if the rows had no pass flag."""
    judge_faults: list[str] = field(default_factory=list)
    """The fields that say that the judge gave a row no result."""
    has_outcome: bool = True
    """Whether any field is known to say if a case did what it should."""
    given: Collection[str] = ()
    """The roles that `--field` names."""
    found_by_values: str | None = None
    """The field that names the cases, where its name did not say so."""

    def taken(self) -> set[str]:
        return {*self.fields.values(), *self.scores.values(), *self.flags, *self.judge_faults}

    def column(self, records: Records, role: str) -> list[object] | None:
        return list(records.column(self.fields[role])) if role in self.fields else None

    def describe(self, other_totals: Collection[str] = ()) -> str:
        parts = []
        if "id" not in self.fields and "input" in self.fields:
            parts.append(f"id from {quote(self.fields['input'])}")
        for role in ("id", "model", "set-up", "trial", "passed", "error"):
            if role in self.fields:
                parts.append(f"{role} from {quote(self.fields[role])}")
        if self.scores:
            parts.append(f"scores from {quote_some(sorted(self.scores.values()))}")
        if self.not_quality:
            parts.append(f"not compared: {quote_some(sorted(self.not_quality))}")
        if other_totals:
            parts.append(f"totals beside the rows, not compared: {quote_some(other_totals)}")
        return "; ".join(parts)


def role_of(spelled: str) -> str:
    """The role that `--field` names on the left of its equals sign."""
    if spelled.lower().startswith("scores."):
        return "scores." + spelled.partition(".")[2]
    role = spelled.lower().replace("-", "_").replace("case_id", "id")
    if role not in ROLES:
        fix = f"The roles are {', '.join(ROLES)} and scores.NAME."
        raise EvalCompareError("usage", f"--field has no role {quote(spelled)}.", fix)
    return role


def assign(records: Records, given: Mapping[str, str], shares: Collection[str] = ()) -> Roles:
    """`shares` are fields such as "passed" that were counts, and so are no flags."""
    roles = _given(records, given)
    for role in ROLES:
        if role in (*roles.fields, "passed", "score", "scores"):
            continue
        if found := _candidates(records, role, roles.taken()):
            roles.fields[role] = found[0]
    if records.totals:
        roles.fields.pop("trial", None)
    else:
        _find_pass_flags(records, roles, shares)
    _find_numbers(records, roles)
    return roles


def naming_field(records: Records) -> str | None:
    """Returns the field whose name says that it names the rows."""
    return next(iter(_candidates(records, "id", ()) or _candidates(records, "input", ())), None)


def says_only_that_it_ran(records: Records, roles: Roles) -> bool:
    """Whether the only pass flag is a status such as "ok", which no row fails."""
    if len(roles.flags) != 1 or roles.flags[0] not in roles.statuses:
        return False
    said = set(per_distinct(verdict_word, records.column(roles.flags[0])))
    return not any(FLAG_WORDS.get(one) in (0, 0.5, 1) for one in said - RAN_WORDS)


def weigh_scores(records: Records, roles: Roles, named: Collection[str]) -> None:
    """Takes back the scores that are none, by what else the rows hold. `named` stay scores."""
    for name in records.columns.keys() - {*roles.fields.values(), *named}:
        if _JUDGE_FAULT.fullmatch(" ".join(words(name))) and records.is_whole(name):
            roles.judge_faults.append(name)
            roles.scores.pop(name, None)
            roles.unknown.pop(name, None)

    has_flag = bool(roles.flags) and not says_only_that_it_ran(records, roles)
    chosen = [*named, *(role.removeprefix("scores.") for role in roles.given)]
    plain = [name for name in roles.scores.values() if len(words(name)) == 1]
    if has_flag or any(map(records.is_flag, plain)):
        for metric, name in list(roles.scores.items()):
            is_declared = records.is_declared_score(name) or _is_a_check(name)
            is_given = any(glob_matches(glob, metric) for glob in chosen)
            if not is_declared and not is_given and not is_surely_a_score(name):
                roles.unknown[metric] = roles.scores.pop(metric)
                roles.possible_scores.append(metric)
    roles.has_outcome = has_flag or not all(
        _counts_one_fault(records, name) for name in roles.scores.values()
    )


def _counts_one_fault(records: Records, name: str) -> bool:
    """A case may have no "parse_failure" and no "false_positive", and still be wrong."""
    return meaning(name) is Meaning.LOWER and len(words(name)) > 1 and records.is_whole(name)


def _is_a_check(name: str) -> bool:
    """Whether a field is in the row's own checks, or in those of its judge."""
    holders = ("".join(steps(name)[:depth]) for depth in (1, 2))
    return any(normalised_name(holder) in _aliases("checks") for holder in holders)


def _given(records: Records, given: Mapping[str, str]) -> Roles:
    roles = Roles(given=set(map(role_of, given)))
    for spelled, path in given.items():
        role = role_of(spelled)
        name = records.select(path)
        if name is None and role in ("error", "flags"):
            # A run without errors has no such field.
            continue
        if name is None:
            problem = (
                f"No row of {quote(records.file)} has {quote(path)}, which --field names. "
                f"Its fields are {records.listed()}."
            )
            fix = "Correct the path after the equals sign."
            raise EvalCompareError("unrecognised", problem, fix)
        if role == "scores":
            _rename(records, name, "scores")
        elif role.startswith("score"):
            roles.scores[role.removeprefix("scores.")] = name
        else:
            roles.fields[role] = name
    return roles


def _rename(records: Records, name: str, new_name: str) -> None:
    column = records.column(name)
    for path in list(records.columns):
        if path == name or path.startswith(f"{name}."):
            del records.columns[path]
    records.columns[new_name] = column
    nesting.flatten(records)


@cache
def _aliases(role: str) -> list[str]:
    aliases = list(ROLES[role])
    for holder in _HOLDERS.get(role, ()):
        aliases += [holder + alias for alias in ROLES[role]]
    return aliases


def _candidates(records: Records, role: str, taken: Collection[str]) -> list[str]:
    """The fields that have one of the role's names and fitting values, best first."""
    found = []
    for name in records.find(_aliases(role)):
        is_named_so = last_step(name) in (*ROLES[role], "text", "name")
        if is_named_so and name not in taken and _fits(records, role, name):
            found.append(name)
    if role == "id" and len(found) > 1 and normalised_name(found[0]) in ("id", "uid"):
        # A plain "id" that is a UUID may be new on each run.
        others = list(map(str, records.sample(found[1])))
        names_a_case = normalised_name(found[1]) in CASE_IDS or len(set(others)) == len(others)
        if names_a_case and records.looks_minted(found[0]):
            return found[1:]
    return found


def _fits(records: Records, role: str, name: str) -> bool:
    kinds = records.kinds(name)
    if role in ("id", "model", "trial", "suite", "severity"):
        return not kinds & {list, dict, bool}
    if role in ("checks", "tool_calls", "turns"):
        return bool(kinds & {list, dict})
    if role == "reason" and kinds and records.is_numeric(name):
        return False
    if role == "grader":
        return not any(is_measure(path) for path in records.columns if steps(path)[0] == name)
    if role == "error":
        # An error that is a fraction, or that stands among totals, is a measurement.
        has_numbers = kinds and scored(records.numbers(name, lenient=True))
        return not has_numbers or (not records.totals and records.is_whole(name))
    return not records.totals or role not in ("input", "expected", "output", "reason")


def _find_pass_flags(records: Records, roles: Roles, shares: Collection[str]) -> None:
    """A field named "passed" decides alone. Otherwise a row passes when every flag says so."""
    taken = {*roles.taken(), *shares, *records.averaged}
    for name in records.find(VERDICTS):
        if name not in taken and _holds_verdicts(records, name):
            roles.statuses.append(name)
    flags = [name for name in records.find(ROLES["passed"]) if name not in taken]
    flags = [name for name in flags if _is_flat(records, name)]
    if "passed" in roles.fields:
        roles.flags = [roles.fields["passed"]]
    elif flags and normalised_name(flags[0]) == "passed":
        roles.flags = flags[:1]
    else:
        flags += [
            name for name in records.columns if name not in taken and _is_judged(records, name)
        ]
        roles.flags = flags + roles.statuses
    if roles.flags:
        roles.fields["passed"] = roles.flags[0]


def _is_judged(records: Records, name: str) -> bool:
    """Whether a field is a pass flag in an object such as "judge" or "result"."""
    if len(steps(name)) != 2 or normalised_name(steps(name)[0]) not in _THE_JUDGE:
        return False
    if last_step(name) in VERDICTS:
        return _holds_verdicts(records, name)
    return last_step(name) in ROLES["passed"] and _is_flat(records, name)


def _is_flat(records: Records, name: str) -> bool:
    return not records.kinds(name) & {dict, list}


def _holds_verdicts(records: Records, name: str) -> bool:
    sample = records.sample(name)
    said = [verdict_word(one) for one in sample if isinstance(one, str | bool)]
    if {"pass", "fail"} & set(said) and are_few_words(set(said)):
        return True
    return 2 * sum(one in OUTCOME_WORDS for one in said) > len(sample)


def _find_numbers(records: Records, roles: Roles) -> None:
    """Every field that is left and holds numbers is a score, or is not quality, or is unknown."""
    taken = roles.taken()
    for name in list(records.columns):
        if name in taken:
            continue
        is_score = records.is_declared_score(name) or normalised_name(name) in ("score", "scores")
        reported = _reported_name(records, name, roles)
        if is_score and _is_flat(records, name) and words(name)[-1] not in _UNITS:
            roles.scores.setdefault(reported, name)
        elif not records.is_numeric(name):
            continue
        elif _is_metric(records, name) and name not in roles.statuses:
            roles.scores.setdefault(reported, name)
        elif not name.strip() or not records.sample(name):
            continue
        elif _is_beside_the_point(records, name):
            roles.not_quality[reported] = name
        else:
            roles.unknown[reported] = name


def _is_metric(records: Records, name: str) -> bool:
    if name in records.averaged:
        # The scores in a list may be those of retrieved documents. Checks pass or fail.
        if _is_a_check(name):
            return records.is_flag(name) or last_step(name) == "score"
        return records.is_flag(name) and len(steps(name)) == 2 and is_measure(name)
    sample = records.sample(name)
    if not sample and (len(steps(name)) > 1 or [] in held(records.column(name))):
        return False
    if any(isinstance(value, str) and word(value) in OTHER_VERDICTS for value in sample):
        return False
    is_check = _is_a_check(name) and bool in map(type, sample)
    return is_check or is_measure(name)


def _is_beside_the_point(records: Records, name: str) -> bool:
    """A timing, a setting, a timestamp or an id, by its name or by its values."""
    if meaning(name) is Meaning.CONTEXT and len(steps(name)) > 1:
        return True
    if meaning(name) is Meaning.SIZE:
        return records.totals and records.is_whole(name)
    if any(word(value) in ("true", "false", "yes", "no") for value in records.sample(name)):
        return False
    numbers = scored(held(records.numbers(name, lenient=True)))
    if meaning(name) in (Meaning.NOT_QUALITY, Meaning.CONTEXT):
        # As 1 or 0, "on_time" and "date" may say whether the case got that right.
        return not (words(name)[-1:] in (("time",), ("date",)) and set(numbers) <= {0, 1})
    if numbers and min(numbers) >= _SMALLEST_TIMESTAMP:
        return True
    is_unique = len(numbers) > 3 and len(set(numbers)) == len(numbers)
    return is_unique and is_numbering(f"{number:.15g}" for number in numbers)


def _reported_name(records: Records, name: str, roles: Roles) -> str:
    """A field's path, without a wrapper such as "scores." that says nothing."""
    first, _, rest = name.partition(".")
    if normalised_name(name) == "score":
        return "score"
    wrappers = WRAPPERS if records.totals else ("scores", "metrics")
    if not rest or normalised_name(first) not in wrappers:
        return name
    is_another_field = rest in records.columns and not records.is_declared_score(name)
    return name if is_another_field or rest in roles.scores or rest in roles.unknown else rest
