"""Loading runs and comparing them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from eval_compare import readers
from eval_compare.api.report import Report
from eval_compare.core import compare as core
from eval_compare.core.runs import Run, without_text
from eval_compare.errors import EvalCompareError, quote
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
from eval_compare.settings import Policy, Settings, SettingsFile, find_file, layer

Reference = str | os.PathLike[str]


def load(*references: Reference, **options: object) -> Run:
    """Read one side: files, folders, globs, zips or run ids, pooled.

    `options` are settings, such as `records="tasks[]"`. They go on top of the settings file.
    """
    return load_side(
        "\n".join(os.fspath(own) for own in references), layer(settings_file(options), options)
    )


def compare(
    baseline: Run | Reference,
    candidate: Run | Reference,
    *,
    history: Sequence[Run | Reference] = (),
    recheck: Sequence[Run | Reference] = (),
    **options: object,
) -> Report:
    """Compare two runs, each loaded or a reference.

    `history` is the base branch's earlier runs, newest first. `recheck` is further results of
    the candidate, oldest first. `options` are settings, such as `max_regression=0.05`. They go
    on top of the settings file.
    """
    file = settings_file(options)
    settings = layer(file, options)
    return compare_sides(baseline, candidate, history, settings, context_for(file), recheck)


def compare_sides(
    baseline: Run | Reference,
    candidate: Run | Reference,
    history: Sequence[Run | Reference],
    settings: Settings,
    context: Context,
    recheck: Sequence[Run | Reference] = (),
) -> Report:
    sides = [_loaded(side, settings) for side in (baseline, candidate)]
    earlier = [without_text(_loaded(run, settings), sides) for run in history or settings.history]
    rechecks = [_loaded(run, settings) for run in recheck or settings.recheck]
    comparison = assess(sides[0], sides[1], earlier, settings).conclude(rechecks=rechecks)
    return Report(comparison, context, settings.fail_on)


def compare_runs(
    baseline: Run, candidate: Run, history: Iterable[Run], settings: Settings, context: Context
) -> Report:
    comparison = assess(baseline, candidate, history, settings).conclude()
    return Report(comparison, context, settings.fail_on)


def assess(
    baseline: Run,
    candidate: Run,
    history: Iterable[Run],
    settings: Policy,
    base_policy: Policy | None = None,
) -> core.Assessment:
    try:
        return core.Assessment(
            baseline=baseline,
            candidate=candidate,
            history=list(history),
            policy=settings,
            base_policy=base_policy,
            today=today(),
        )
    except RecursionError:
        raise readers.too_deep(candidate.name) from None


def _loaded(side: Run | Reference, settings: Settings) -> Run:
    return side if isinstance(side, Run) else load_side(os.fspath(side), settings)


def load_side(references: str, settings: Settings) -> Run:
    found = [
        readers.resolve(reference, settings.output_dir) for reference in readers.split(references)
    ]
    return readers.load_run(", ".join(own.name for own in found), found, settings)


def today() -> date:
    return datetime.now(UTC).date()


def context_for(file: SettingsFile | None) -> Context:
    redact = Redactor(os.environ)
    return Context(redact, settings_path=file.path) if file else Context(redact)


def settings_file(given: Mapping[str, object]) -> SettingsFile | None:
    """The working folder's settings file, or the one that `config` names."""
    config = given.get("config")
    path = os.fspath(config) if isinstance(config, str | os.PathLike) else None
    if path and not os.path.isfile(path):
        raise EvalCompareError(
            "not-found", f"The settings file {quote(path)} does not exist.", "Check the path."
        )
    return find_file(
        lambda name: bytes(readers.on_disk(Path(name)).read()) if os.path.isfile(name) else None,
        path,
    )
