"""Settings from their layers: defaults, then the file, then flags or inputs."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.settings.fields import Model, Place
from eval_compare.settings.options import Settings, options_in
from eval_compare.settings.policy import DEFAULT_FILE, Accept, MetricRule, Severity

FILE_NAMES = [DEFAULT_FILE, "pyproject.toml"]
_TABLES: dict[object, type[Model]] = {"metrics": MetricRule, "severity": Severity, "accept": Accept}


class SettingsFile(NamedTuple):
    path: str
    values: dict[str, Any]


def find_file(
    read: Callable[[str], bytes | None], config: str | None = None
) -> SettingsFile | None:
    """The settings file of a tree, be that the working folder or a commit on GitHub."""
    for path in [config] if config else FILE_NAMES:
        data = read(path)
        if data is not None and (found := _parse(path, data)):
            return found
    return None


def _parse(path: str, data: bytes) -> SettingsFile | None:
    import tomllib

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
    return SettingsFile(path, {key.replace("_", "-"): value for key, value in values.items()})


def layer(file: SettingsFile | None, given: Mapping[str, object], spelled: str = "{}") -> Settings:
    """Validate `given` on top of the file. `spelled` is how a name is written, as `--{}`."""
    given = {key.replace("_", "-"): value for key, value in given.items()}
    stored = file.values if file else {}

    def label(name: str, top: object) -> str:
        if file and top not in given:
            return f"{quote(name)} in {quote(file.path)}"
        return spelled.format(name)

    for values, place in ((stored, Place.FILE), (given, Place.ANYWHERE)):
        known = [option.name for option in options_in(place)]
        for key in values:
            if key not in known:
                raise _unknown(label(key, key), key, known)
    try:
        settings = Settings.model_validate({**stored, **given})
    except ValidationError as error:
        # A misspelt key also makes the right one "missing"; the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise _explain(first, label(name, first["loc"][0])) from None
    return settings.read_from(file.path) if file else settings


def _explain(found: ErrorDetails, where: str) -> EvalCompareError:
    if found["type"] == "extra_forbidden":
        known = [name.replace("_", "-") for name in _TABLES[found["loc"][0]].model_fields]
        return _unknown(where, str(found["loc"][-1]), known)
    if found["type"] == "missing":
        return EvalCompareError("settings", f"{where} is missing.", "Add it.")
    rule = found["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return EvalCompareError("settings", f"{where} cannot be {quote(found['input'])}: {rule}.")


def closest(name: str, known: list[str], cutoff: float = 0.6) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), known, 1, cutoff)), None)


def _unknown(where: str, key: str, known: list[str]) -> EvalCompareError:
    fix = f"The settings there are {quote_some(known, 40)}."
    if close := closest(key, known):
        fix = f"Did you mean {quote(close)}?"
    return EvalCompareError("settings", f"{where} is not a setting.", fix)
