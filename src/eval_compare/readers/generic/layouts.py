"""Finds the rows of a home-made JSON file, wherever they are nested."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic import totals
from eval_compare.readers.generic.measures import (
    SETTINGS,
    Meaning,
    is_known,
    is_measure,
    is_outcome,
    meaning,
)
from eval_compare.readers.generic.nesting import is_excerpt
from eval_compare.readers.generic.records import SAMPLE, Records, compiled
from eval_compare.readers.generic.vocabulary import (
    CASE_IDS,
    COUNTS,
    FLAG_WORDS,
    GROUPS,
    NAMING,
    OUTCOME_WORDS,
    ROLES,
    SUMMARIES,
    value_of,
    word,
    words,
)

Row = dict[str, Any]

_CASES = {"cases", "case", "testcases", "questions", "question", "samples", "examples", "tasks"}
_ROWS = {*_CASES, "results", "tests", "rows", "records", "items", "evals", "data", "details"}
_TRIALS = {"runs", "trials", "attempts", "repeats", "repetitions", "epochs"}
_PARTS_OF_A_CASE = {*ROLES["checks"], *ROLES["turns"], "steps", "scores", "metrics", "toolcalls"}
_INHERITED = {
    alias: role
    for role in ("model", "suite", "trial", "grader", "severity")
    for alias in ROLES[role]
}
_OUR_REPORTS = ({"ok", "schema_version", "comparison"}, {"ok", "error"})


class _Place(NamedTuple):
    """The rows at one place in the file."""

    path: tuple[str, ...]
    rows: list[Row]
    keys: list[str] | None = None
    repeated: bool = False


def read_json(document: Document, selector: str | None, named: Collection[str]) -> Records:
    """`named` are the fields that the user named, which show where the rows are."""
    file = document.name
    document.charge_values()
    if document.is_lines and not selector and not _inner_key(document.preview):
        return _read_lines(document)
    top = document.rows(object) if document.is_lines else document.whole
    value = compiled(selector, "--records")(top) if selector else top
    if isinstance(value, list) and set(map(type, value)) == {list}:
        # A list of rows for each run or batch.
        value = list(chain.from_iterable(value))
    is_report = isinstance(value, dict) and value.keys() in _OUR_REPORTS
    if is_report or not isinstance(value, dict | list) or _is_list_of_others(file, value):
        keys = f" Its keys are {quote_some(top, 25)}." if isinstance(top, dict) else ""
        problem = f"There are no results in {quote(file)}.{keys}"
        if selector:
            problem = f"--records {quote(selector)} selects no rows in {quote(file)}.{keys}"
        fix = "Select a list of objects with --records, or see docs/formats.md for what is read."
        raise EvalCompareError("unrecognised", problem, fix)
    around = _inherited(top) if selector and isinstance(top, dict) else {}
    if isinstance(value, dict):
        return _read_object(file, value, around, named)
    place = _Place((), _with(around, value))
    return _joined(file, [place] if selector else list(_innermost(place)))


def _read_lines(document: Document) -> Records:
    records = Records(document.name)
    for rows in document.chunks(dict):
        records.extend(rows)
    records.lines = document.line_numbers(records.size)
    return records


def _is_list_of_others(file: str, value: object) -> bool:
    if not isinstance(value, list) or set(map(type, value)) <= {dict}:
        return False
    if dict in map(type, value):
        row = next(row for row, item in enumerate(value, 1) if not isinstance(item, dict))
        problem = f"Row {row} of {quote(file)} is not an object."
        raise EvalCompareError("unreadable", problem, "Remove it.")
    return True


def _read_object(file: str, top: Row, around: Row, named: Collection[str]) -> Records:
    if columns := _by_column(top):
        return Records(file, len(next(iter(columns.values()))), dict(columns))
    if _is_one_case(top):
        return _joined(file, list(_innermost(_Place((), [top]))))
    places: list[_Place] = []
    for place in _places((), top, around, named):
        places += _innermost(place)
    if places := _without_excerpts(places):
        records = _joined(file, places)
        records.beside = _without(top, [place.path for place in places])
        apart = [key for key in top if records.beside.get(key) is top[key]]
        records.other_totals = [key for key in apart if _has_measure(key, top[key])]
        return records
    if any(value == [] and normalised_name(key) in _ROWS for key, value in top.items()):
        return Records(file)
    return totals.of_object(file, around | top)


def _without(value: object, paths: list[tuple[str, ...]]) -> Row:
    """Returns what an object holds beside these places."""
    rest = {}
    for key, inner in value.items() if isinstance(value, dict) and all(paths) else ():
        below = [path[1:] for path in paths if path[0] == key]
        rest[key] = _without(inner, below) if below else inner
    return rest


def _has_measure(name: str, value: object) -> bool:
    if isinstance(value, dict):
        return any(_has_measure(key, inner) for key, inner in value.items())
    return isinstance(value, int | float) and is_measure(name)


def _places(
    path: tuple[str, ...], value: object, around: Row, named: Collection[str]
) -> Iterator[_Place]:
    """Yields every list or object in `value` that holds cases."""
    if path and normalised_name(path[-1]) in SETTINGS:
        return
    place = _as_rows(path, value, around)
    if place and _holds_cases(place, named):
        yield place
    elif isinstance(value, dict):
        around = around | _inherited(value)
        for key, inner in value.items():
            yield from _places((*path, key), inner, around, named)
    elif place:
        for number, row in enumerate(place.rows, 1):
            yield from _places((*path, _name_of(row) or str(number)), row, around, named)


def _as_rows(path: tuple[str, ...], value: object, around: Row) -> _Place | None:
    if isinstance(value, list) and set(map(type, value)) == {dict}:
        return _Place(path, _with(around, value))
    if not isinstance(value, dict) or not value:
        return None
    if set(map(type, value.values())) == {dict}:
        return _Place(path, _with(around, list(value.values())), list(value))
    if (not path or _ROWS.intersection(words(path[-1]))) and _is_flags(value):
        return _Place(path, _with(around, [{"passed": one} for one in value.values()]), list(value))
    return None


def _is_flags(value: Row) -> bool:
    """An object such as `{"greeting": true, "refund": "FAIL"}`."""
    if not set(map(type, value.values())) <= {bool, str, type(None)} or all(map(is_known, value)):
        return False
    said = set(map(word, value.values()))
    return said <= OUTCOME_WORDS.keys() and any(said)


def _holds_cases(place: _Place, named: Collection[str]) -> bool:
    """Whether these rows have results of single cases: not totals, and not only a test set."""
    rows = place.rows[:SAMPLE]
    sample = Records("").extend(rows)
    if any(path.partition(".")[0] in sample.columns for path in named):
        return True
    if not _has_results(rows) or (place.keys and not totals.are_alike(rows)):
        return False
    are_measures = list(map(is_measure, place.keys or map(_name_of, rows)))
    if any(are_measures) and sample.find(["value"]):
        return False
    if totals.are_of_single_cases(sample) or _inner_key(rows[0]):
        return True
    if all(are_measures) or totals.are_averages(sample, have_labels=True):
        return False
    title = set(words(place.path[-1])) if place.path else set()
    is_per_case = "per" in title and bool(title & {"query", "sample", "example", "item", "task"})
    if title & _CASES or is_per_case or sample.find(["score", "scores"]):
        return True
    if place.keys:
        return False
    if sample.find(["id"]):
        return bool(title & _ROWS) or any(map(is_outcome, sample.columns))
    return bool(title & _ROWS) and not sample.find(GROUPS)


def _has_results(value: object, name: str = "") -> bool:
    if isinstance(value, dict):
        return any(_has_results(inner, key) for key, inner in value.items())
    if isinstance(value, list):
        return any(_has_results(inner, name) for inner in value[:SAMPLE])
    if isinstance(value, str):
        is_verdict = FLAG_WORDS.get(word(value)) is not None and not value.isdigit()
        return is_verdict or is_measure(name) or normalised_name(name) in ROLES["error"]
    return value is not None and (is_measure(name) or meaning(name) is Meaning.UNKNOWN)


def _name_of(row: Row) -> str:
    name = value_of(row, [*ROLES["id"], *ROLES["suite"], *ROLES["model"]])
    return as_text(name) if isinstance(name, str | int) else ""


def _has_outcome(row: Row) -> bool:
    has_flag = isinstance(value_of(row, ROLES["passed"]), bool | str)
    return has_flag or value_of(row, ["score", "scores"]) is not None


def _inner_places(row: Row) -> Iterator[tuple[str, _Place]]:
    """The lists in a row that could be cases or trials, and not the parts of one case."""
    for key, value in row.items():
        inner = _as_rows((key,), value, {})
        if inner and normalised_name(key) not in _PARTS_OF_A_CASE and not is_excerpt(key):
            yield key, inner


def _are_surely_cases(place: _Place) -> bool:
    """Retrieved documents have an id and a score too, but no input, and they do not pass."""
    sample = Records("").extend(place.rows[:SAMPLE])
    is_named = bool(place.keys or sample.find(["id", *CASE_IDS, *ROLES["input"], *ROLES["output"]]))
    return is_named and (totals.has_pass_flag(sample) or bool(sample.find(ROLES["input"])))


def _is_one_case(top: Row) -> bool:
    """Whether a file's one object is a case, and not a run with its cases or its totals."""
    inner = dict(_inner_places(top))
    if any(map(_are_surely_cases, inner.values())):
        return False
    if isinstance(value_of(top, CASE_IDS), str | int):
        return _has_outcome(top) or _ROWS.isdisjoint(map(normalised_name, inner))
    is_run = value_of(top, COUNTS) is not None or not _ROWS.isdisjoint(map(normalised_name, inner))
    has_result = _has_outcome(top) or isinstance(value_of(top, ROLES["error"]), str)
    return not is_run and has_result and value_of(top, ["id", *ROLES["input"]]) is not None


def _inner_key(row: Row) -> str | None:
    """Returns the key under which a case keeps its trials or its models, or a suite its cases."""
    has_outcome = _has_outcome(row)
    is_case = value_of(row, [*CASE_IDS, *ROLES["input"]]) is not None
    if is_case and (has_outcome or value_of(row, ROLES["passed"]) in (0, 1)):
        return None
    is_case = is_case or (has_outcome and value_of(row, ["id"]) is not None)
    for key, inner in _inner_places(row):
        if _repeats_a_case(key, inner) and not has_outcome:
            return key
        look_like_cases = _are_surely_cases(inner) and not _are_parts_of(row, inner)
        may_be_cases = look_like_cases or not _ROWS.isdisjoint(words(key))
        is_suite = normalised_name(key) in ("cases", "testcases") or (may_be_cases and not is_case)
        if is_suite and _holds_cases(inner, ()):
            return key
    return None


def _are_parts_of(row: Row, inner: _Place) -> bool:
    """Whether these are a case's judgements. Reading them as cases would lose its own results."""
    may_be_a_case = inner.keys or value_of(row, ["id"]) is not None
    if not may_be_a_case or value_of(row, COUNTS) is not None:
        return False
    own = [key for key in row if key not in inner.path and SUMMARIES.isdisjoint(words(key))]
    return any(isinstance(row[key], bool) or _has_measure(key, row[key]) for key in own)


def _repeats_a_case(key: str, inner: _Place) -> bool:
    if inner.keys or not _has_results(inner.rows):
        return False
    first = inner.rows[0]
    has_name = value_of(first, ["id", *CASE_IDS, *ROLES["input"]]) is not None
    has_model = value_of(first, ["model"]) is not None
    is_per_model = normalised_name(key) in _ROWS and has_model and not has_name
    return normalised_name(key) in _TRIALS or is_per_model


def _innermost(place: _Place) -> Iterator[_Place]:
    """The cases inside suites, and the trials inside cases."""
    holder = next((row for row in place.rows[:SAMPLE] if _inner_key(row)), None)
    if holder is None:
        yield place
        return
    key = _inner_key(holder) or ""
    repeats = _repeats_a_case(key, dict(_inner_places(holder))[key])
    for number, row in enumerate(place.rows):
        name = place.keys[number] if place.keys else _name_of(row)
        inner = _as_rows((*place.path, name, key), row.get(key), _inherited(row))
        if repeats:
            case = {field: value for field, value in row.items() if _describes_a_case(field, value)}
            rows = _with(case, inner.rows) if inner else [row]
            keys = [name] * len(rows) if place.keys else None
            yield _Place(place.path, rows, keys, repeated=normalised_name(key) in _TRIALS)
        elif inner:
            yield from _innermost(inner)


def _describes_a_case(name: str, value: object) -> bool:
    """Beside a case's trials, its numbers and its outcome only sum them up."""
    if is_outcome(name) or normalised_name(name) in _TRIALS:
        return False
    return isinstance(value, str) or is_known(name)


def _inherited(holder: Row) -> Row:
    """Returns what an object says of all the rows inside it, such as their model."""
    found = {}
    for name, value in holder.items():
        if isinstance(value, str | int) and normalised_name(name) in _INHERITED:
            found[name] = value
    return found


def _with(around: Row, rows: list[Row]) -> list[Row]:
    """Returns the rows with the fields around them, except for roles that they fill."""
    filled = {_INHERITED.get(normalised_name(name)) for row in rows[:1] for name in row} - {None}
    added = {
        name: around[name] for name in around if _INHERITED.get(normalised_name(name)) not in filled
    }
    return [added | row for row in rows] if added else rows


def _without_excerpts(places: list[_Place]) -> list[_Place]:
    """Leaves out a list that repeats some cases of another, such as the worst ones."""
    whole: list[_Place] = []
    excerpts: list[_Place] = []
    for place in places:
        is_partial = bool(place.path) and is_excerpt(place.path[-1])
        (excerpts if is_partial else whole).append(place)
    if len(places) < 2 or not whole:
        return whole
    names = {_name_or_input(row) for place in whole for row in place.rows}
    names.update(key for place in whole for key in place.keys or ())
    longest = max(whole, key=lambda place: len(place.rows))
    copies = set(map(repr, longest.rows))
    kept = []
    for place in whole:
        is_beside = len(place.path) == 1 and not place.keys and len(place.rows) < len(longest.rows)
        if not is_beside or not copies.issuperset(map(repr, place.rows)):
            kept.append(place)
    for place in excerpts:
        if not names.issuperset(place.keys or map(_name_or_input, place.rows)):
            kept.append(place)
    return kept


def _name_or_input(row: Row) -> str:
    return as_text(value_of(row, NAMING))


def _joined(file: str, places: list[_Place]) -> Records:
    records = Records(file, repeated=any(place.repeated for place in places))
    rows, keys, groups = [], [], []
    paths = {place.path for place in places}
    shared = min(len(path) for path in paths) if paths else 0
    varying = [step for step in range(shared) if len({path[step] for path in paths}) > 1]
    for place in places:
        group = [place.path[step] for step in varying] + list(place.path[shared:])
        rows += place.rows
        keys += place.keys or [""] * len(place.rows)
        groups += ["/".join(group)] * len(place.rows)
    records.keys = keys if any(keys) else None
    records.groups = groups if len(paths) > 1 else None
    return records.extend(rows)


def _by_column(top: Mapping[str, Any]) -> dict[str, list[Any]] | None:
    """Returns the columns that pandas writes by default, as "split" or as lists."""
    names, rows = top.get("columns"), top.get("data")
    if isinstance(names, list) and isinstance(rows, list) and set(map(type, rows)) == {list}:
        columns = map(list, zip_longest(*rows))
        return dict(zip(map(str, names), columns, strict=False)) or None
    first = next(iter(top.values()), None)
    if not isinstance(first, dict | list) or not first or len(top) < 2:
        return None
    if not any(normalised_name(name) in NAMING for name in top):
        return None
    if any(type(column) is not type(first) or len(column) != len(first) for column in top.values()):
        return None
    if isinstance(first, list):
        return dict(top)
    if all(map(str.isdigit, first)) and all(one.keys() == first.keys() for one in top.values()):
        return {name: [column[row] for row in first] for name, column in top.items()}
    return None
