"""Flags, derived from the settings."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import click
from click.core import ParameterSource

from eval_compare.settings import Place, options_in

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
    "recheck-command",
    "max-rechecks",
    "partial",
)


def setting_flags(keep: Callable[[str], bool] = lambda _: True) -> Callable[[F], F]:
    """Values stay text here. The settings validate them, as they do the file's and the action's."""

    def decorate(command: F) -> F:
        for option in reversed(options_in(Place.FLAG)):
            if keep(option.name):
                is_switch = isinstance(option.default, bool)
                default = f" Default: {option.default}." if option.default and not is_switch else ""
                click.option(
                    f"--{option.name}/--no-{option.name}" if is_switch else f"--{option.name}",
                    metavar=None if is_switch else option.metavar,
                    multiple=option.repeatable,
                    help=option.description + default,
                )(command)
        return command

    return decorate


def given(values: Mapping[str, object]) -> dict[str, object]:
    """Only the flags that were typed, so that the others leave the settings file's values alone."""
    context = click.get_current_context()
    typed = (
        name for name in values if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    )
    return {name.replace("_", "-"): values[name] for name in typed}
