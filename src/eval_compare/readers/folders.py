"""How the tables of one folder belong together: as suites, as copies, or as summaries."""

import posixpath
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat
from pathlib import PurePosixPath

from msgspec.structs import replace

from eval_compare.core.model.runs import Table
from eval_compare.errors import quote
from eval_compare.readers.generic.homemade import HOME_MADE, OURS, TOTALS
from eval_compare.readers.generic.measures import SETTINGS
from eval_compare.readers.generic.vocabulary import SUMMARIES, words

_OF_THE_RUN = re.compile(
    r"\d{4}-?\d\d-?\d\d([T_ -]?\d[\d:._-]*Z?)?|\d{8,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<![a-z0-9])((?=[a-f]*\d)[0-9a-f]{7,}|latest"
    r"|(run|shard|part|chunk|worker|trial|attempt|repeat|seed)[_-]?\d+(.?of.?\d+)?)(?![a-z0-9])",
    re.IGNORECASE,
)
"""The parts of a name that are new in each run, or that number shards and trials."""
_GENERAL = {"metrics", "result", "results", "scores", "report", "eval", "run", "all", "final"}
_ABOUT_THE_RUN = {*SETTINGS, "metadata", "meta", "manifest", "info", "timing", "usage", "package"}
_ABOUT_THE_RUN |= {"env", "environment"}


def arrange(tables: list[Table]) -> tuple[list[Table], list[str]]:
    """The tables to compare, and a sentence for each that is set aside."""
    tables = [replace(table, file_names=_file_names(table)) for table in tables]
    if len(tables) == 1:
        return tables, []
    tables = _without_copies(tables)
    # A file that gave both its rows and its totals needs them both.
    files = Counter(table.file for table in tables)
    reasons = {file: reason for file, reason in _side_files(tables) if files[file] == 1}
    kept = [table for table in tables if table.file not in reasons]
    notes = [f"{quote(file)} {reason}." for file, reason in reasons.items()]
    return _in_suites(_named_totals(kept)), notes


def holds_settings(table: Table) -> bool:
    """Whether this is a file such as config.json, with no known outcome."""
    return not table.outcomes and not _ABOUT_THE_RUN.isdisjoint(words(_stem(table)))


def _stem(table: Table) -> str:
    name = posixpath.basename(table.file).removesuffix(".gz")
    return posixpath.splitext(name)[0]


def _lasting(path: str) -> str:
    """A path without what is new in each run, so that it is the same on both sides."""
    names = [_OF_THE_RUN.sub("", name).strip("_-. ") for name in path.split("/")]
    return "/".join(filter(None, names))


def _file_names(table: Table) -> tuple[str, ...]:
    """Returns each name that the file would have as a suite, depending on the files beside it."""
    folders = _lasting(posixpath.dirname(table.file)).split("/")
    names = ["/".join(folders[start:]) for start in range(len(folders))]
    if table.is_one_total:
        stem = _lasting(_stem(table))
        names = [*(f"{name}/{stem}" for name in names), *names, stem]
    return tuple(names)


def _suite_names(paths: Sequence[str]) -> list[str]:
    """Returns the paths without the folders that all of them share."""
    split = [path.split("/") for path in paths]
    shared = len(posixpath.commonprefix(split))
    return [_lasting("/".join(names[shared:])) for names in split]


def _folders(tables: list[Table]) -> list[str]:
    return _suite_names([posixpath.dirname(table.file) for table in tables])


def _cases(table: Table) -> Iterator[tuple[Hashable, ...]]:
    trials = repeat("") if isinstance(table.trials, bool) else map(str, table.trials)
    variants = table.variants or repeat("")
    return zip(repeat(table.task), table.rough_names(), table.models, variants, trials)


def _without_copies(tables: list[Table]) -> list[Table]:
    """A run that was written twice, as in two formats or under "latest", counts once."""
    alike: dict[Hashable, list[Table]] = {}
    for table, folder in zip(tables, _folders(tables), strict=True):
        # Home-made suites may hold so little that two of them are the same to the last value.
        place = folder if table.format in (OURS, HOME_MADE, TOTALS) else ""
        if table.is_one_total:
            place += "/" + _lasting(_stem(table))
        first_case = min(filter(None, table.ids), default="")
        alike.setdefault((table.run_id or place, len(table.ids), first_case), []).append(table)
    kept = []
    for group in alike.values():
        kept += group if len(group) == 1 else _distinct(group)
    return sorted(kept, key=lambda table: table.file)


def _distinct(tables: list[Table]) -> list[Table]:
    def richest_first(table: Table) -> tuple[bool, bool, bool, str]:
        return table.format.endswith("CSV"), not table.suites, "latest" in table.file, table.file

    shared = set.intersection(*(set(table.outcomes) for table in tables))
    kept: dict[Hashable, Table] = {}
    for table in sorted(tables, key=richest_first):
        metrics = sorted(shared if table.run_id else table.outcomes)
        columns = [table.outcomes[metric] for metric in metrics]
        if not table.run_id:
            others = table.unknown | table.usage
            columns += [others[name] for name in sorted(others)]
        # pandas rounds to ten decimals in JSON and not in CSV.
        values = [[str(value and round(value, 7)) for value in column] for column in columns]
        rows = frozenset(Counter(zip(_cases(table), *values, strict=True)).items())
        kept.setdefault((tuple(metrics), rows), table)
    return list(kept.values())


def _side_files(tables: list[Table]) -> Iterator[tuple[str, str]]:
    """The files that add nothing to the others, each with the reason."""
    scored = [table for table in tables if table.outcomes]
    detailed = [table for table in scored if not table.aggregate]
    above_cases = {folder for table in detailed for folder in PurePosixPath(table.file).parents}
    stems = {_lasting(_stem(table)) for table in detailed}
    has_unscored_rows = any(not table.outcomes and not table.aggregate for table in tables)
    known = {name for table in detailed if has_unscored_rows for name in table.rough_names()}
    for table in tables if scored else ():
        is_above_cases = PurePosixPath(table.file).parent in above_cases
        if holds_settings(table):
            yield table.file, "describes the run, and has no known outcome"
        elif table.may_be_no_results:
            yield table.file, "has no known id and no known outcome"
        elif table.format == TOTALS and is_above_cases and _is_summary(table, stems):
            yield table.file, "has only totals, and the files beside it have cases"
        elif not table.outcomes and not table.aborted and known.issuperset(table.rough_names()):
            yield table.file, "has no known outcome, and the files beside it have its cases"


def _is_summary(table: Table, stems: set[str]) -> bool:
    """Whether totals sum up the cases beside them. With a name of their own they are a suite."""
    stem = _lasting(_stem(table))
    said = set(words(stem))
    rest = said - _GENERAL - _ABOUT_THE_RUN
    if not rest or said & SUMMARIES:
        return True
    return any(rest <= set(words(other)) for other in stems)


def _named_totals(tables: list[Table]) -> list[Table]:
    """Files of totals side by side are suites, named for their folders and files."""
    totals = [table for table in tables if table.is_one_total]
    if len(totals) < 2 or len({table.models[0] for table in totals}) == len(totals):
        return tables
    stems = [_lasting(_stem(table)) for table in totals]
    names = {}
    for table, folder, stem in zip(totals, _folders(totals), stems, strict=True):
        parts = [folder, stem if len(set(stems)) > 1 else ""]
        names[table.file] = "/".join(filter(None, parts))
    return [one.as_suite(names[one.file]) if one.is_one_total else one for one in tables]


def _in_suites(tables: list[Table]) -> list[Table]:
    """Where subfolders use the same ids, each is a suite. Shards, models and trials do not."""
    folders = _folders(tables)
    if len(set(folders)) < 2 or not _share_cases(tables, folders):
        return tables
    named = []
    for table, folder in zip(tables, folders, strict=True):
        named.append(table if table.file_suite else table.as_suite(folder))
    return named


def _share_cases(tables: list[Table], folders: list[str]) -> bool:
    seen: dict[Hashable, str] = {}
    for table, folder in zip(tables, folders, strict=True):
        if any(seen.setdefault(case, folder) != folder for case in _cases(table)):
            return True
    return False
