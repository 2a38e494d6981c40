"""The vars by which promptfoo finds a test: those of its configuration, and not of its results.

One configured test gives a result for each item of a list, each file that a glob matches, and each
row of its scenario.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from eval_compare.core.model.runs import Run

Vars = dict[str, Any]

_FILE = "file://"


class _Config(msgspec.Struct):
    tests: Any = None
    scenarios: Any = None


class _Results(msgspec.Struct):
    config: _Config


def configured_vars(candidate: Run) -> list[Vars]:
    """Returns the vars of each test, from the result files that hold their configuration."""
    found = []
    for file in dict.fromkeys(table.file for table in candidate.tables):
        try:
            results = msgspec.json.decode(Path(file).read_bytes(), type=_Results)
        except (OSError, ValueError):
            continue
        tests = _objects(results.config.tests)
        for scenario in _objects(results.config.scenarios):
            tests += _objects(scenario.get("tests"))
        found += _objects([test.get("vars") for test in tests])
    return found


def sources_of(result: Vars, configured: Iterable[Vars]) -> list[Vars]:
    """Returns the configured vars that can have given a result's. A result may have more."""
    sources = []
    for test in configured:
        if all(_can_give(value, result.get(name)) for name, value in test.items()):
            sources.append(test)
    return sources


def _objects(listed: object) -> list[dict[str, Any]]:
    """Returns a list's objects that are not empty. A path can stand for the list or an item."""
    if not isinstance(listed, list):
        return []
    return [item for item in listed if isinstance(item, dict) and item]


def _can_give(configured: object, value: object) -> bool:
    if configured == value:
        return True
    if isinstance(configured, list):
        return any(_can_give(item, value) for item in configured)
    pattern, name = _file_name(configured), _file_name(value)
    return bool(pattern and name) and (pattern == name or fnmatchcase(name, pattern))


def _file_name(value: object) -> str:
    """The reader leaves out a file's folders, which differ between machines."""
    if isinstance(value, str) and value.startswith(_FILE):
        return PureWindowsPath(value.removeprefix(_FILE)).name
    return ""
