"""Each command: read the flags, call the library, print."""

import gc
import os
import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from eval_compare import __version__, readers
from eval_compare.api import Report, interrupts, library, outputs
from eval_compare.api.sides import load_side
from eval_compare.cli.flags import (
    PER_COMPARISON,
    READING,
    SEARCHING,
    Commands,
    given,
    search_flags,
    setting_flags,
)
from eval_compare.cli.progress import progress
from eval_compare.cli.scaffold import TOOLS, write_workflow
from eval_compare.cli.trend import show_trend
from eval_compare.core import inspection
from eval_compare.core.history import calibration
from eval_compare.errors import EvalCompareError
from eval_compare.reports import console, overviews
from eval_compare.reports.context import Context
from eval_compare.reports.terminal import inert_lines
from eval_compare.settings import Settings, as_flags, layer


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  eval-compare {line}" for line in lines)


def _configure(flags: dict[str, Any], *, in_clone: bool = False) -> tuple[Settings, Context]:
    typed = given(flags)
    file = library.settings_file(typed)
    if file is None and in_clone:
        from eval_compare.cli.clone import settings_at_root

        file = settings_at_root()
    return layer(file, typed, "--{}"), library.context_for(file)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples("init", "compare main.json pr.json", "inspect results.json"),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def commands() -> None:
    """A regression gate for LLM evals. Exit codes: 0 pass or review, 2 block, 1 error."""


@commands.command(
    epilog=_examples(
        "compare main.json pr.json --html report.html",
        "compare main.json pr.json --history monday.json --history sunday.json",
        "compare 'main/*.jsonl' 'pr/*.jsonl' --max-regression 0.05",
        "compare main.xml pr.xml --recheck-command 'pytest {select} --junitxml={output}'",
    )
)
@click.argument("baseline")
@click.argument("candidate")
@setting_flags()
def compare(baseline: str, candidate: str, **flags: Any) -> int:
    """Compare two runs, case by case.

    BASELINE is the run to compare with, and CANDIDATE the run to judge. Each, like any REF below,
    is a file, folder, glob, zip or run id, or several of them with commas between.
    """

    def judge(settings: Settings, context: Context) -> Report:
        return library.compare_sides(baseline, candidate, (), settings, context)

    return _report(judge, [baseline, candidate], flags)


def _report(
    judge: Callable[[Settings, Context], Report],
    sides: list[str],
    flags: dict[str, Any],
    *,
    in_clone: bool = False,
) -> int:
    """Writes and prints what `judge` finds. After an error no earlier report stands."""
    invocation = click.get_current_context()
    context = library.context_for(None)
    paths = {kind: flags[kind] for kind in outputs.KINDS if flags[kind]}
    inputs = []
    for side in (*sides, *flags["history"], *flags["recheck"], *flags["base_recheck"]):
        inputs += readers.split(side)
    try:
        outputs.check_paths(paths, inputs)
        with interrupts.as_errors():
            settings, context = _configure(flags, in_clone=in_clone)
            paths = outputs.paths_in(settings)
            outputs.check_paths(paths, inputs)
            words = [*invocation.command_path.split(), *sides, *as_flags(given(flags))]
            for name, value in given(flags).items():
                if name in SEARCHING:
                    words += [f"--{name}", str(value)]
            # A recheck command shows its own progress.
            with progress("Comparing", shown=not settings.recheck_command):
                report = judge(settings, replace(context, commands=(shlex.join(words),)))
                outputs.write_report(report, paths)
    except EvalCompareError as error:
        outputs.write_failure(error, context, paths)
        raise
    click.echo(console.render(report.view), err="/dev/stdout" in paths.values())
    return 0 if report.ok else 2


@commands.command(
    epilog=_examples(
        "check results.json",
        "check results.json --artifact evals --html report.html",
        "check results.xml --base-checkout auto "
        "--recheck-command 'python -m pytest {select} --junitxml={output}'",
    )
)
@click.argument("results")
@search_flags(SEARCHING)
@setting_flags()
def check(results: str, **flags: Any) -> int:
    """Judge local results before you push, as the action would.

    Run it in a clone. It compares RESULTS with the base branch's runs on GitHub, with the token of
    GH_TOKEN, GITHUB_TOKEN or gh. With --base-checkout it can run the evals on the base commit
    instead, and then needs no token and no network.
    """
    from eval_compare.cli.check import check_results

    return _report(partial(check_results, results), [results], flags, in_clone=True)


@commands.command(epilog=_examples("trend --runs 100 --html trend.html", "trend nightly/*.json"))
@click.argument("files", nargs=-1, metavar="[RUN]...")
@click.option(
    "--runs",
    type=click.IntRange(2, 500),
    default=50,
    show_default=True,
    metavar="N",
    help="With no RUN, how many of the base branch's last runs to download.",
)
@search_flags(["artifact", "baseline-branch"])
@setting_flags((*READING, "pair-model", "html").__contains__)
def trend(files: tuple[str, ...], runs: int, **flags: Any) -> None:
    """Show whether the base branch is worse than it was.

    It says since when, and in which cases. Each RUN is one run, oldest first. With none, it takes
    the base branch's runs from GitHub.
    """
    settings, context = _configure(flags, in_clone=not files)
    # The settings file's html is the place of the comparison's page.
    show_trend(files, runs, flags["html"], settings, context)


@commands.command(
    epilog=_examples(
        "inspect results.json", "inspect runs.json --records 'tasks[]' --field passed=solved"
    )
)
@click.argument("file")
@setting_flags(READING.__contains__)
def inspect(file: str, **flags: Any) -> None:
    """Show how a result file, or a folder of them, is read."""
    settings, context = _configure(flags)
    with progress("Reading"):
        found = inspection.inspect(load_side(file, settings), settings)
    click.echo("\n".join(overviews.inspection(found, settings.path, context.redact)))


@commands.command(epilog=_examples("calibrate runs/*.json", "calibrate runs/*.json --alpha 0.01"))
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@setting_flags(lambda name: name not in (*PER_COMPARISON, "json"))
def calibrate(runs: tuple[str, ...], **flags: Any) -> None:
    """Replay runs of an unchanged system against each other.

    It shows how often these settings would have blocked, the flakiest cases, and how large a
    break would be caught. Each RUN is one run, newest first.
    """
    settings, context = _configure(flags)
    with progress("Replaying"):
        first = load_side(runs[0], settings)
        others = [load_side(run, settings).without_text() for run in runs[1:]]
        result = calibration.calibrate([first, *others], settings)
    click.echo("\n".join(overviews.calibration(result, context.redact)))


@commands.command(
    epilog=_examples("init", "init --tool inspect", "init --tool custom=quality/run.py")
)
@click.option(
    "--tool",
    multiple=True,
    metavar="NAME[=PATH]",
    help="Add only this tool's suites, or the one at PATH. Repeatable. "
    f"NAME is one of {', '.join(TOOLS)}.",
)
def init(tool: tuple[str, ...]) -> None:
    """Write a GitHub workflow with a job for each eval suite in this repository.

    Run it again to add a suite. It keeps your edits of the workflow.
    """
    lines = write_workflow(tool)
    click.echo(inert_lines("\n".join(lines), library.context_for(None).redact))


@commands.command()
def action() -> int:
    """Run as a GitHub Action, from the runner's variables."""
    from eval_compare.action import run_action

    return run_action(os.environ)


@commands.command(epilog=_examples("serve --output-dir results --port 8000"))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port to listen on.",
)
@setting_flags(lambda name: name not in (*PER_COMPARISON, "json"))
def serve(host: str, port: int, **flags: Any) -> None:
    """Serve comparisons of the runs under --output-dir over HTTP.

    Clients must send the key in EVAL_COMPARE_API_KEY as a bearer token.
    """
    try:
        from eval_compare import server
    except ModuleNotFoundError as error:
        fix = "Install it with the extra, as in: pip install '.[server]'"
        raise EvalCompareError("usage", f"The server needs {error.name}.", fix) from None
    gc.enable()
    server.serve(*_configure(flags), os.environ.get("EVAL_COMPARE_API_KEY", ""), host, port)
