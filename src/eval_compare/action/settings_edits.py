"""What a pull request changes in the settings file."""

import json
import re
from collections.abc import Iterator, Mapping

from eval_compare.action.configuration import FOLLOW_THE_BASE, Configuration, Values
from eval_compare.core.matching.names import glob_matches
from eval_compare.core.model.circumstances import SettingEdit
from eval_compare.core.model.reasons import Names, Reason, note
from eval_compare.core.model.runs import PASSED, Run
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Accept, MetricRule, Settings, direction_lines

_LONGEST_VALUE = 80
_WILDCARDS = re.compile(r"[*?]")


def edited_names(configuration: Configuration) -> Names:
    before = configuration.base_values or {}
    after = configuration.values
    names = sorted(before.keys() | after.keys())
    return tuple(name for name in names if before.get(name) != after.get(name))


def has_edits(configuration: Configuration) -> bool:
    """Returns whether the change edits the settings.

    Where the base commit's file is broken, any file is an edit of it.
    """
    return configuration.base_values is None or bool(edited_names(configuration))


def deferred_names(configuration: Configuration) -> Names:
    if configuration.base_values is None:
        return ()
    return tuple(name for name in edited_names(configuration) if name in FOLLOW_THE_BASE)


def notes(configuration: Configuration, *, gates: bool) -> Iterator[Reason]:
    path = configuration.path or ""
    if names := edited_names(configuration):
        yield note("settings-edited", file=path, names=names)
    if gates and (names := deferred_names(configuration)):
        yield note("settings-deferred", file=path, names=names)


def blanket_accepts(configuration: Configuration, candidate: Run) -> list[Accept]:
    """Returns the pull request's new entries, if between them they accept any case's failure."""
    merged = configuration.base_policy.accept if configuration.base_policy else ()
    wide = []
    for entry in configuration.settings.accept:
        covers_failures = entry.metric in (None, PASSED)
        if entry not in merged and covers_failures and _WILDCARDS.search(entry.case):
            wide.append(entry)
    if any(not _WILDCARDS.sub("", entry.case).strip() for entry in wide):
        return wide
    for table in candidate.tables:
        for name in table.rough_names():
            spellings = (name, f"{table.task}/{name}")
            if not any(glob_matches(entry.case, text) for entry in wide for text in spellings):
                return []
    return wide


def with_answers(base: Settings, edited: Settings, question: EvalCompareError) -> Settings:
    """Returns the base's settings with those of the edit's directions that the error asks for."""
    metrics = dict(base.metrics)
    for name, rule in edited.metrics.items():
        if direction_lines([name], base.path) in question.to_paste:
            before = metrics.get(name, MetricRule())
            metrics[name] = before.model_copy(update={"direction": rule.direction})
    return base.model_copy(update={"metrics": metrics})


def list_edits(configuration: Configuration, blanket: list[Accept]) -> tuple[SettingEdit, ...]:
    """Returns those that can have changed the verdict."""
    edits: list[SettingEdit] = []
    before = configuration.base_values or {}
    for name in edited_names(configuration):
        if name != "accept" and name not in FOLLOW_THE_BASE:
            edits += _differences(name, before.get(name), configuration.values.get(name))
    for entry in blanket:
        edits.append(SettingEdit("accept", None, f"case = {_shown(entry.case)}"))
    return tuple(edits)


def _differences(name: str, before: object, after: object) -> Iterator[SettingEdit]:
    if before == after:
        return
    tables_before, tables_after = _table(before), _table(after)
    if not tables_before and not tables_after:
        yield SettingEdit(name, _shown(before), _shown(after))
    for key in sorted(tables_before.keys() | tables_after.keys()):
        yield from _differences(f"{name}.{key}", tables_before.get(key), tables_after.get(key))


def _table(value: object) -> Values:
    return value if isinstance(value, Mapping) else {}


def _shown(value: object) -> str | None:
    if value is None:
        return None
    text = json.dumps(value, ensure_ascii=False, default=str)
    if len(text) > _LONGEST_VALUE:
        return text[:_LONGEST_VALUE] + "…"
    return text
