"""The command line."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from eval_compare.errors import EvalCompareError


def main(arguments: Sequence[str] | None = None, keep: list[object] | None = None) -> int:
    """0 is a pass and 2 a failed gate. Every error is 1, where click would give a usage error 2.

    A command adds its results to `keep`, so that the caller decides when they are freed.
    """
    # These imports are most of a short run, and go faster once `run` has stopped the collector.
    from eval_compare.cli.commands import commands
    from eval_compare.reports.redact import Redactor
    from eval_compare.reports.terminal import inert_lines

    colour = False if os.environ.get("NO_COLOR") else None
    try:
        code = commands.main(
            arguments, prog_name="eval-compare", standalone_mode=False, color=colour, obj=keep
        )
    except EvalCompareError as error:
        message = f"Error: {error}"
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        message = shown.getvalue().rstrip()
    except click.Abort:
        message = "Error: interrupted."
    except OSError as error:
        message = f"Error: the system refused to read or write: {error}."
    else:
        return int(code or 0)
    click.echo(inert_lines(message, Redactor(os.environ)), err=True)
    return 1


def run() -> NoReturn:
    """The process's entry point."""
    # Results hold no cycles, and the collector would walk millions of rows again and again.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    results: list[object] = []
    code = main(keep=results)
    _drop_unwritable_output()

    # Freeing a large run object by object would take a tenth of the whole time. A cycle that the
    # collector is told to ignore is never freed, and the process still exits normally.
    results.append(results)
    gc.freeze()
    sys.exit(code)


def _drop_unwritable_output() -> None:
    """On a full disk, Python would try again as it exits, and replace the exit code with 120."""
    try:
        click.echo(nl=False)
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()
