"""Settings from their layers: defaults, then the file, then flags or inputs."""

import difflib
import json
import tomllib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.settings.fields import Place, SettingsTable, with_hyphens
from eval_compare.settings.options import Settings, options_in
from eval_compare.settings.policy import DEFAULT_FILE, Accept, MetricRule, Severity

FILE_NAMES = [DEFAULT_FILE, "pyproject.toml"]

_TABLES: dict[object, type[SettingsTable]] = {
    "metrics": MetricRule,
    "severity": Severity,
    "accept": Accept,
}
_SHAPES = {
    "model_type": "it must be a table",
    "dict_type": "it must be a table",
    "tuple_type": "it must be a list of tables, each under a heading with double brackets",
}
"""Our words for pydantic's refusals of a value that should hold further settings."""


class SettingsFile(NamedTuple):
    path: str
    values: dict[str, Any]


def find_file(
    read: Callable[[str], bytes | None], config: str | None = None
) -> SettingsFile | None:
    """Returns the settings file. `read` gives a file of the working folder, or of a commit."""
    for path in [config] if config else FILE_NAMES:
        data = read(path)
        if data is not None and (found := _parse(path, data)):
            return found
    return None


def _parse(path: str, data: bytes) -> SettingsFile | None:
    try:
        values = tomllib.loads(data.decode(json.detect_encoding(data)))
    except (ValueError, RecursionError) as error:
        problem = f"{quote(path)} is not valid TOML: {error}."
        raise EvalCompareError("settings", problem, "Correct it, and save it as UTF-8.") from None
    if values.keys() == {"tool"} or path.endswith("pyproject.toml"):
        tools = values["tool"] if isinstance(values.get("tool"), dict) else {}
        name = closest("eval-compare", list(tools), cutoff=0.85)
        if name is None:
            return None
        if name not in ("eval-compare", "eval_compare") or not isinstance(tools[name], dict):
            problem = f"{quote(path)} has {quote(f'tool.{name}')}, which is not read."
            raise EvalCompareError("settings", problem, "Name the table [tool.eval-compare].")
        values = tools[name]
    return SettingsFile(path, with_hyphens(values))


def layer(file: SettingsFile | None, given: Mapping[str, object], spelled: str = "{}") -> Settings:
    """Returns the file's settings with `given` on top. `spelled` writes a name, as `--{}` does."""
    given = with_hyphens(given)
    stored = file.values if file else {}

    def label(*keys: str | int) -> str:
        name = ".".join(str(key + 1) if isinstance(key, int) else key for key in keys)
        if file and keys[0] not in given:
            return f"{quote(name)} in {quote(file.path)}"
        return spelled.format(name)

    for values, place in ((stored, Place.FILE), (given, Place.ANYWHERE)):
        known = [option.name for option in options_in(place)]
        for name in values:
            if name not in known:
                raise _not_a_setting(label(name), name, known)
    values = stored | given
    values["path"] = file.path if file else DEFAULT_FILE
    values["alpha-is-set"] = "alpha" in values
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better thing to tell.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _refusal(problem, label(*problem["loc"])) from None


def _refusal(problem: ErrorDetails, label: str) -> EvalCompareError:
    if problem["type"] == "missing":
        return EvalCompareError("settings", f"{label} is missing.", "Add it.")
    if problem["type"] == "extra_forbidden":
        fields = _TABLES[problem["loc"][0]].model_fields.values()
        return _not_a_setting(label, str(problem["loc"][-1]), [str(f.alias) for f in fields])
    rule = _SHAPES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return EvalCompareError("settings", f"{label} cannot be {quote(problem['input'])}: {rule}.")


def _not_a_setting(label: str, name: str, known: list[str]) -> EvalCompareError:
    fix = f"The settings there are {quote_some(known, 40)}."
    if close := closest(name, known):
        fix = f"Did you mean {quote(close)}?"
    return EvalCompareError("settings", f"{label} is not a setting.", fix)


def closest(name: str, known: list[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower(), known, 1, cutoff)), None)
