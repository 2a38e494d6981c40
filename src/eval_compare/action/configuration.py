"""The step's settings: its inputs, the tested commit's file, and what follows the base commit's."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from eval_compare.action.target import Target
from eval_compare.api import library
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github import pulls
from eval_compare.github.client import Client
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.settings import (
    FILE_NAMES,
    PLACEHOLDER_REASON,
    Place,
    Policy,
    Settings,
    SettingsFile,
    closest,
    find_file,
    layer,
    options_in,
)
from eval_compare.settings.fields import options_of

Values = Mapping[str, object]

FOLLOW_THE_BASE = (
    # Where the baseline comes from.
    "artifact",
    "baseline",
    "baseline-branch",
    "history",
    "history-runs",
    "on-missing-baseline",
    # Where the report goes.
    "comment",
    "comment-key",
    "status-context",
    "upload-page",
    "json",
    "markdown",
    "html",
    # What a verdict leads to.
    "fail-on",
    "max-rechecks",
    "accept-comments",
)
"""A pull request's edit of these counts once it is merged."""

_SHAPE_THE_COMPARISON = {*options_of(Policy), "records", "field"}


@dataclass(frozen=True, kw_only=True)
class Configuration:
    settings: Settings
    base: str | None
    """The commit that the run stood on. None where nothing needs it."""
    path: str | None
    """Of the settings file, in the tested commit or else in the base."""
    values: Values
    """The tested commit's file, as it is written."""
    base_values: Values | None
    """The base commit's. None where it is not TOML."""
    base_policy: Policy | None
    """The base commit's severities and accept entries."""


class SettingsReader:
    def __init__(self, runner: Runner, client: Client, commits: Commits) -> None:
        self._runner = runner
        self._client = client
        self._commits = commits
        self._inputs = runner.inputs()
        config = self._inputs.get("config")
        self._config = runner.relative(str(config)) if config else None

    def read(self, target: Target, base: str | None) -> Configuration:
        self._refuse_misspelt_inputs()
        file = self._tested_file(target, base)
        settings = self._settings_of(file, target)
        values = file.values if file else {}
        path = self._runner.relative(file.path) if file else None
        if base is None or self._is_outside_git(target, base):
            return Configuration(
                settings=settings,
                base=base,
                path=path,
                values=values,
                base_values=values,
                base_policy=None,
            )

        base_values = self._values_at(base)
        if path is None and base_values:
            path = self._path_at(base)
        base_policy = policy_in(base_values)
        if target.gates:
            _refuse_placeholder(settings, base_policy, path)
            guarded = _following_the_base(values, base_values)
            settings = self._settings_of(SettingsFile(path or FILE_NAMES[0], guarded), target)
        return Configuration(
            settings=settings,
            base=base,
            path=path,
            values=values,
            base_values=base_values,
            base_policy=base_policy,
        )

    def settings_at(self, sha: str, target: Target) -> Settings:
        return self._settings_of(self._file_at(sha), target)

    def _settings_of(self, file: SettingsFile | None, target: Target) -> Settings:
        settings = layer(file, self._inputs, "The input {}")
        if target.gates:
            return settings
        # The base branch's runs are baselines, so they must be whole, and they wait for no verdict.
        no_commands = dict.fromkeys(("recheck_command", "base_checkout", "base_setup"))
        return settings.model_copy(update={"partial": False, **no_commands})

    def policy_at(self, sha: str) -> Policy:
        return policy_in(self._values_at(sha))

    def at_a_glance(self) -> Settings:
        """Returns the settings that need no request and cannot fail, which are enough to begin
        downloads.
        """
        return self._leniently(self._workspace_values())

    def for_an_error(self, target: Target | None) -> Settings:
        """Returns enough settings to say where a report goes, even when the rest is invalid."""
        values = self._workspace_values()
        if target and target.gates:
            base_values = None
            with suppress(EvalCompareError):
                is_committed = not self._is_outside_git(target, target.branch)
                base_values = self._values_at(target.branch) if is_committed else values
            values = _following_the_base(values, base_values)
        return self._leniently(values)

    def baseline_branch(self, default_branch: str) -> str | None:
        """Returns the branch that baselines come from.

        A branch cannot name itself in its own file, and so become one that only reports.
        """
        named = self.at_a_glance().baseline_branch
        is_default = self._runner.get("REF") == f"refs/heads/{default_branch}"
        if named is None or is_default or "baseline-branch" in self._inputs:
            return named
        return self._leniently(self._values_at(default_branch) or {}).baseline_branch

    def _refuse_misspelt_inputs(self) -> None:
        known = [option.name for option in options_in(Place.INPUT)]
        for name in self._runner.unknown_inputs():
            if meant := closest(name, known, cutoff=0.8):
                problem = f"The input {quote(name)} does not exist."
                raise EvalCompareError("settings", problem, f"Did you mean {quote(meant)}?")

    def _tested_file(self, target: Target, base: str | None) -> SettingsFile | None:
        if target.relayed and base:
            return self._relayed_file(target, base)
        if self._runner.checked_out():
            return library.settings_file(self._inputs)
        # A gate job with no checkout must not run without the repository's limits.
        if self._config is None or os.path.isfile(self._config):
            file = library.settings_file(self._inputs)
            if file:
                return file
        return self._committed_file(target, base) or library.settings_file(self._inputs)

    def _relayed_file(self, target: Target, base: str) -> SettingsFile | None:
        """Returns the settings file of the run that evaluated.

        The pull request's file is data. It may shape the comparison, and name no path.
        """
        if self._is_outside_git(target, base):
            return library.settings_file(self._inputs)
        file = self._committed_file(target, base)
        values = _without(self._values_at(base) or {}, _SHAPE_THE_COMPARISON)
        if file:
            values |= _only(file.values, _SHAPE_THE_COMPARISON)
        path = file.path if file else self._path_at(base)
        return SettingsFile(path, values) if path else None

    def _committed_file(self, target: Target, base: str | None) -> SettingsFile | None:
        if target.pull is None or base is None:
            return self._file_at(target.tested_sha)
        changed = pulls.changed_paths(self._client, target.pull.number)

        def read(path: str) -> bytes | None:
            return self._commits.file(target.tested_sha if path in changed else base, path)

        return find_file(read, self._config)

    def _is_outside_git(self, target: Target, base: str) -> bool:
        """Returns whether `config` names a file that the workflow makes, which no pull request
        edits.
        """
        if self._config is None:
            return False
        if os.path.isabs(self._config):
            return True
        return all(
            self._commits.file(ref, self._config) is None for ref in (base, target.tested_sha)
        )

    def _file_at(self, ref: str) -> SettingsFile | None:
        return find_file(partial(self._commits.file, ref), self._config)

    def _values_at(self, ref: str) -> Values | None:
        try:
            file = self._file_at(ref)
        except EvalCompareError as error:
            if error.code != "settings":
                raise
            return None
        return file.values if file else {}

    def _path_at(self, ref: str) -> str | None:
        if not self._values_at(ref):
            return None
        file = self._file_at(ref)
        return file.path if file else None

    def _workspace_values(self) -> Values:
        try:
            file = library.settings_file(self._inputs)
        except EvalCompareError:
            return {}
        return file.values if file else {}

    def _leniently(self, values: Values) -> Settings:
        names = (*FOLLOW_THE_BASE, "results")
        return layer(None, _valid(_only(values, names)) | _valid(_only(self._inputs, names)))


def _following_the_base(values: Values, base_values: Values | None) -> dict[str, object]:
    if base_values is None:
        # The base's file is broken, and this may be its repair. Its report must be seen.
        return _without(values, ["comment"])
    return _without(values, FOLLOW_THE_BASE) | _valid(_only(base_values, FOLLOW_THE_BASE))


def policy_in(values: Values | None) -> Policy:
    return layer(None, _valid(_only(values or {}, ("severity", "accept"))))


def _only(values: Values, names: Collection[str]) -> dict[str, object]:
    return {name: value for name, value in values.items() if name in names}


def _without(values: Values, names: Collection[str]) -> dict[str, object]:
    return {name: value for name, value in values.items() if name not in names}


def _valid(values: Values) -> dict[str, object]:
    valid = {}
    for name, value in values.items():
        with suppress(EvalCompareError):
            layer(None, {name: value})
            valid[name] = value
    return valid


def _refuse_placeholder(settings: Settings, base_policy: Policy, path: str | None) -> None:
    for entry in settings.accept:
        if is_placeholder(entry.reason) and entry not in base_policy.accept:
            raise EvalCompareError(
                "settings",
                f"The accept entry for {quote(entry.case)} in {quote(path)} still has the "
                f"placeholder {quote(PLACEHOLDER_REASON)} as its reason.",
                "Write why the change is intended.",
            )


def is_placeholder(reason: str) -> bool:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    return letters(reason) == letters(PLACEHOLDER_REASON)
