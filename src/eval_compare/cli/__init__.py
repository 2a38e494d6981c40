"""The command line."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from eval_compare.cli.commands import commands
from eval_compare.errors import EvalCompareError
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert_lines


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 for a pass, 2 for a failed gate, and 1 for any error, a usage error too."""
    colour = False if os.environ.get("NO_COLOR") else None
    try:
        code = commands.main(
            arguments, prog_name="eval-compare", standalone_mode=False, color=colour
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
    """Runs the command, and ends the process with its exit code."""
    # Results hold no cycles, and the collector would walk millions of rows again and again.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    code = main()
    _drop_unwritable_output()
    gc.freeze()  # Or it would collect once more as it exits.
    sys.exit(code)


def _drop_unwritable_output() -> None:
    """On a full disk, Python would try again as it exits, and replace the exit code with 120."""
    try:
        click.echo(nl=False)
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()
