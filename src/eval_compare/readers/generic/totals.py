"""Rows that are totals or averages over cases, and not cases."""

from typing import Any

from eval_compare.core.model.columns import scored
from eval_compare.core.model.runs import OVERALL
from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.readers.columns import Numbers
from eval_compare.readers.generic.measures import is_measure
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import (
    CASE_IDS,
    COUNTS,
    GROUPS,
    LABELS,
    NAMING,
    OUTCOME_WORDS,
    ROLES,
    VERDICTS,
    last_step,
    steps,
    word,
    words,
)

WRAPPERS = ("metrics", "scores", "results", "summary")
"""Names that hold a file's numbers, and add nothing to the numbers' own names."""

_SUITES = ("results", "suites", "tasks", "datasets", "benchmarks")
_RATES = {"accuracy", "acc", "rate", "pct"}
_ONLY_IN_CASES = ("input", "expected", "output", "reason", "severity")
_COUNTED = {
    *("pass", "passed", "passes", "correct", "successes", "resolved", "solved", "unresolved"),
    *("fail", "failed", "failures", "incorrect", "wrong", "error", "errors", "errored"),
}
_COUNTING = {"n", "num", "count", "total", "cases", "tests", "instances"}


def of_object(file: str, top: dict[str, Any]) -> Records:
    """A row for each suite where the object has totals by suite, and one for all the rest."""
    rows = _by_suite(top)
    rest = {} if rows else dict(top)
    for key in list(rest):
        if not rows and normalised_name(key) in _SUITES and (rows := _by_suite(rest[key])):
            del rest[key]
    texts = {name: value for name, value in rest.items() if isinstance(value, str)}
    rows = {name: texts | row for name, row in rows.items()}
    if not rows or len(texts) < len(rest):
        rows[OVERALL] = rest
    return Records(file, keys=list(rows), totals=True).extend(list(rows.values()))


def _by_suite(value: object) -> dict[str, dict[str, Any]]:
    suites = value if isinstance(value, dict) else {}
    if isinstance(value, list) and set(map(type, value)) == {dict}:
        names = _names(Records("").extend(value), [*LABELS, *GROUPS])
        if len(set(names)) == len(value):
            suites = dict(zip(names, value, strict=True))
    if set(map(type, suites.values())) != {dict} or not are_alike(list(suites.values())):
        return {}
    are_metrics = all(is_measure(name) or normalised_name(name) in WRAPPERS for name in suites)
    has_metrics = all(any(map(is_measure, suite)) for suite in suites.values())
    return suites if has_metrics and not are_metrics and OVERALL not in suites else {}


def are_alike(rows: list[dict[str, Any]]) -> bool:
    return not any(rows[0].keys().isdisjoint(row) for row in rows)


def has_pass_flag(records: Records) -> bool:
    """Whether rows pass or fail. A number that passed is no flag."""
    for name in records.find([*ROLES["passed"], *VERDICTS]):
        if any(OUTCOME_WORDS.get(word(value)) is not None for value in records.sample(name)):
            return True
    return False


def are_of_single_cases(records: Records) -> bool:
    """Whether rows have a pass flag, a case's id or its text. "predicted": 131 is no text."""
    texts = records.find(name for role in _ONLY_IN_CASES for name in ROLES[role])
    has_text = not all(map(records.is_numeric, texts))
    return has_text or bool(records.find(CASE_IDS)) or has_pass_flag(records)


def are_averages(records: Records, *, have_labels: bool) -> bool:
    """Whether rows stand for many cases each. A label is a name such as "task", or a key."""
    if are_of_single_cases(records) or records.find(["id", "uid", "evalid"]):
        return False
    if max(scored(case_counts(records) or ()), default=0) > 1:
        return True
    outcomes = [name for name in records.columns if is_measure(name) and records.is_numeric(name)]
    are_rates = all(_RATES & set(words(name)) for name in outcomes)
    return have_labels and are_rates and not all(map(records.is_whole, outcomes))


def recognise(records: Records, named_by: str | None) -> None:
    """Marks rows as totals. `named_by` is the field that is known to name each row."""
    have_labels = bool(records.keys) or last_step(named_by or "") in LABELS
    records.totals = are_averages(records, have_labels=have_labels)
    if named_by or records.keys or are_of_single_cases(records):
        return
    # With no id, there is one row, or one for each model or data set.
    names = _names(records, GROUPS) or [OVERALL] * records.size
    models = _names(records, ROLES["model"]) or names
    is_one_each = len(set(zip(names, models, strict=True))) == records.size
    if is_one_each and not records.find([*ROLES["output"], "error"]):
        records.keys, records.totals = names, True


def _names(records: Records, aliases: list[str]) -> list[str]:
    found = records.find(aliases)
    return list(map(as_text, records.column(found[0]))) if found else []


def drop_summary_line(records: Records) -> None:
    """A script may end its rows with one of totals, which has a number of cases and no name."""
    names = records.find(NAMING)
    if records.size < 2 or records.keys or not names:
        return

    def in_last_row(fields: list[str]) -> bool:
        return any(records.column(name)[records.size - 1] is not None for name in fields)

    if in_last_row(records.find([*COUNTS, "summary"])) and not in_last_row(names):
        records.keep(range(records.size - 1))
        for name in list(records.columns):
            if records.columns[name].count(None) == records.size:
                del records.columns[name]


def pivot(records: Records) -> None:
    """Turns a row per metric, with its name and its value, into a column per metric."""
    if len(records.columns) == 2 and records.find(["value"]):
        for name in records.find(["name", "key"]):
            records.columns["metric"] = records.columns.pop(name)
    metrics = _names(records, ["metric", "metricname"])
    values = records.find(["value", "score"])
    if not metrics or not values or has_pass_flag(records):
        return
    identity = [*NAMING, *ROLES["model"], *ROLES["trial"], *GROUPS]
    columns = [map(as_text, records.column(name)) for name in records.find(identity)]
    cases = list(zip(*columns, strict=True)) or [()] * records.size
    cells = dict(zip(zip(cases, metrics, strict=True), records.column(values[0]), strict=True))
    if len(cells) < records.size:
        return
    first_rows: dict[tuple[str, ...], int] = {}
    for row, case in enumerate(cases):
        first_rows.setdefault(case, row)
    if len(first_rows) == records.size and records.find(NAMING):
        return
    del records.columns[values[0]]
    records.keep(list(first_rows.values()))
    by_case: dict[tuple[str, ...], dict[str, object]] = {case: {} for case in first_rows}
    for (case, metric), value in cells.items():
        by_case[case][metric] = value
    holder = "scores" if normalised_name(values[0]) == "score" else "metrics"
    records.columns[holder] = list(by_case.values())


def case_counts(records: Records) -> Numbers | None:
    """Returns how many cases each row of totals stands for."""
    sizes = _sizes(records)
    name = next((sizes[holder] for holder in ("", *WRAPPERS) if holder in sizes), None)
    return records.numbers(name, lenient=True) if name else None


def _sizes(records: Records) -> dict[str, str]:
    """Returns the fields that hold a number of cases, by the object that each is in."""
    sizes: dict[str, str] = {}
    named_so = [name for name in records.columns if last_step(name) in COUNTS]
    for name in sorted(named_so, key=lambda name: COUNTS.index(last_step(name))):
        kinds = records.kinds(name)
        is_number = bool(kinds) and not kinds & {list, bool} and records.is_numeric(name)
        if is_number and records.is_whole(name):
            sizes.setdefault(_holder(name), name)
    return sizes


def _holder(name: str) -> str:
    return ".".join(steps(name)[:-1]).casefold()


def counts_to_shares(records: Records) -> set[str]:
    """Divides counts by the total beside them, since 48 of 50 is better than 50 of 100."""
    totals = _sizes(records)
    divided = set()
    for name in records.columns if totals else ():
        counted = set(words(steps(name)[-1])) - _COUNTING
        if _holder(name) not in totals or len(counted) != 1 or not counted <= _COUNTED:
            continue
        counts = records.numbers(name, lenient=True)
        numbers = scored(counts)
        is_whole = records.is_whole(name) and bool not in records.kinds(name)
        if numbers and is_whole and (records.totals or max(numbers) > 1):
            sizes = records.numbers(totals[_holder(name)], lenient=True)
            records.columns[name] = list(map(_share, counts, sizes))
            divided.add(name)
    return divided


def _share(count: float | None, size: float | None) -> float | None:
    return None if count is None or not size else count / size
