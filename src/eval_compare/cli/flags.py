"""Flags, derived from the settings."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import click
from click.core import ParameterSource

from eval_compare.settings import Place, common_first, is_common, options_in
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
_FIRST_COMMANDS = ("init", "compare", "check", "inspect")
_FEWEST_COMMON = 3


class _Command(click.Command):
    """A command whose help, if it is long, lists the common options by themselves and first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                rows[parameter.opts[0].removeprefix("--")] = row
        common = [rows[name] for name in sorted(filter(is_common, rows), key=common_first)]
        others = [row for row in rows.values() if row not in common]
        if len(common) < _FEWEST_COMMON:
            super().format_options(ctx, formatter)
            return
        for heading, listed in (("Common options", common), ("More options", others)):
            with formatter.section(heading):
                formatter.write_dl(listed)


class Commands(click.Group):
    """The commands, of which the help lists first those that a newcomer needs."""

    command_class = _Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        others = [name for name in self.commands if name not in _FIRST_COMMANDS]
        return [*_FIRST_COMMANDS, *others]


def setting_flags(keep: Callable[[str], bool] = lambda _: True) -> Callable[[F], F]:
    """Returns a decorator that adds flags. Their values stay text until `layer` validates them."""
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
    """Returns the flags that were typed. The others must not override the settings file."""
    context = click.get_current_context()
    typed = {}
    for name, value in values.items():
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            typed[name.replace("_", "-")] = value
    return typed
