"""Settings from their layers: defaults, then the file, then flags or inputs."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from eval_compare.errors import EvalCompareError, quote
from eval_compare.settings.fields import Place
from eval_compare.settings.options import Settings, options_in
from eval_compare.settings.policy import DEFAULT_FILE
from eval_compare.settings.tables import Keys, TableReader, closest, with_hyphens

FILE_NAMES = [DEFAULT_FILE, "pyproject.toml"]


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
    return SettingsFile(path, with_hyphens(values))


def layer(file: SettingsFile | None, given: Mapping[str, object], spelled: str = "{}") -> Settings:
    """Validate `given` on top of the file. `spelled` is how a name is written, as `--{}`."""
    given = with_hyphens(given)
    stored = file.values if file else {}

    def label(keys: Keys) -> str:
        name = ".".join(keys)
        if file and keys[0] not in given:
            return f"{quote(name)} in {quote(file.path)}"
        return spelled.format(name)

    reader = TableReader(label)
    reader.refuse_unknown(stored, [option.name for option in options_in(Place.FILE)])
    values = {**stored, **given}
    settings = reader.table(Settings, values)
    path = file.path if file else DEFAULT_FILE
    return replace(settings, path=path, alpha_is_set="alpha" in values)
