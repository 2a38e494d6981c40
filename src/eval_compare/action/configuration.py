"""The step's settings, and the base commit's, against which a pull request's changes to them are held."""

import os
from contextlib import suppress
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
    Place,
    Policy,
    Settings,
    SettingsFile,
    closest,
    find_file,
    layer,
    options_in,
)

_INPUT = "The input {}"
_DELIVERY = (
    "artifact",
    "comment",
    "comment-key",
    "status-context",
    "baseline-branch",
    "json",
    "markdown",
    "html",
)
_FROM_A_FORK = {*(name.replace("_", "-") for name in Policy.model_fields), "records", "field"}


def delivery_settings(runner: Runner, commits: Commits | None = None) -> Settings:
    """Enough to say where a report goes, even when the rest is invalid: an error must replace an old comment.

    With `commits`, the base branch's file stands in for one that is broken or not checked out.
    """
    inputs, file = runner.inputs(), None
    with suppress(EvalCompareError):
        file = library.settings_file(inputs)
    if commits and not file:
        with suppress(EvalCompareError):
            file = find_file(
                partial(commits.file, runner.get("BASE_REF", runner.get("SHA"))), _config(runner)
            )
    usable: dict[str, object] = {}
    for name, value in (*(file.values.items() if file else ()), *inputs.items()):
        try:
            if name in _DELIVERY:
                layer(None, {name: value})
                usable[name] = value
        except EvalCompareError:
            continue
    return layer(None, usable)


def own_settings(
    runner: Runner, target: Target, client: Client, commits: Commits
) -> tuple[Settings, SettingsFile | None]:
    inputs = runner.inputs()
    known = [option.name for option in options_in(Place.INPUT)]
    for name in runner.unknown_inputs():
        if close := closest(name, known, cutoff=0.8):
            raise EvalCompareError(
                "settings",
                f"The input {quote(name)} does not exist.",
                f"Did you mean {quote(close)}?",
            )
    config = _config(runner)
    has_checkout = runner.checked_out() is not None
    file = (
        library.settings_file(inputs)
        if has_checkout or not config or os.path.isfile(config)
        else None
    )
    if not has_checkout and file is None:
        # A gate job with no checkout must not run without the repository's limits.
        file = find_file(
            partial(commits.file, runner.require("SHA")), config
        ) or library.settings_file(inputs)
    names = [config] if config else FILE_NAMES
    if (
        target.relayed
        and target.number
        and (changed := pulls.changes(client, target.number, *names))
    ):
        # The pull request's file is data. It may shape the comparison, and never where anything is read or written.
        ours = runner.require("SHA")
        theirs = find_file(
            lambda path: commits.file(target.head_sha if path in changed else ours, path), config
        )
        kept = {
            name: value
            for name, value in (file.values if file else {}).items()
            if name not in _FROM_A_FORK
        }
        taken = {
            name: value
            for name, value in (theirs.values if theirs else {}).items()
            if name in _FROM_A_FORK
        }
        named = theirs or file
        file = named and SettingsFile(named.path, kept | taken)
    return layer(file, inputs, _INPUT), file


def _config(runner: Runner) -> str | None:
    config = runner.inputs().get("config")
    return runner.relative(str(config)) if config else None


def base_policy(
    runner: Runner, commits: Commits, sha: str, own: SettingsFile | None
) -> tuple[Policy | None, list[str]]:
    """The base commit's severities and accept entries, and a note if the pull request changes the settings."""
    config = _config(runner)
    if config and os.path.isabs(config):
        return None, []
    try:
        file = find_file(partial(commits.file, sha), config)
        values = file.values if file else {}
        policy = layer(
            None, {name: values[name] for name in ("severity", "accept") if name in values}
        )
    except EvalCompareError as error:
        if error.code != "settings":
            raise
        return layer(None, {}), [
            f"The base commit's settings are not valid, so the defaults stand in for them: {error.problem}"
        ]
    ours = own.values if own else {}
    changed = sorted(
        name for name in values.keys() | ours.keys() if values.get(name) != ours.get(name)
    )
    named = own or file
    if not changed or not named:
        return policy, []
    return policy, [
        f"This change edits the settings in {quote(named.path)}: {', '.join(map(quote, changed))}."
    ]
