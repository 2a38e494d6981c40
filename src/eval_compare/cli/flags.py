"""Flags, derived from the settings."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import click
from click.core import ParameterSource

from eval_compare.settings import Place, options_in
from eval_compare.settings.fields import Option

F = TypeVar("F", bound=Callable[..., object])

READING = (
    "records",
    "field",
    "repeats",
    "model",
    "pass-threshold",
    "show-text",
    "output-dir",
    "config",
)
PER_COMPARISON = (
    "history",
    "fail-on",
    "markdown",
    "html",
    "recheck",
    "base-recheck",
    "recheck-command",
    "max-rechecks",
    "base-checkout",
    "base-setup",
    "partial",
)
SEARCHING = ("artifact", "baseline-branch", "history-runs")
"""The action's inputs that say which runs of the base branch to download."""


def setting_flags(keep: Callable[[str], bool] = lambda _: True) -> Callable[[F], F]:
    """Values stay text here. The settings validate them, as they do the file's and the action's."""
    return _flags(Place.FLAG, keep)


def search_flags(names: Collection[str]) -> Callable[[F], F]:
    return _flags(Place.INPUT, names.__contains__)


def _flags(place: Place, keep: Callable[[str], bool]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options_in(place)):
            if keep(option.name):
                command = _flag(option)(command)
        return command

    return decorate


def _flag(option: Option) -> Callable[[F], F]:
    if isinstance(option.default, bool):
        return click.option(f"--{option.name}/--no-{option.name}", help=option.description)
    description = option.description
    if option.default:
        description += f" Default: {option.default}."
    return click.option(
        f"--{option.name}", metavar=option.metavar, multiple=option.is_repeatable, help=description
    )


def given(values: Mapping[str, object]) -> dict[str, object]:
    """Only the flags that were typed, so that the others leave the settings file's values alone."""
    context = click.get_current_context()
    typed = {}
    for name, value in values.items():
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            typed[name.replace("_", "-")] = value
    return typed
