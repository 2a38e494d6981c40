"""Loading runs and comparing them."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from eval_compare import readers
from eval_compare.api.rechecks import UNKNOWN_COMMIT, BaseCommit, with_rechecks
from eval_compare.api.report import Report, report_on
from eval_compare.api.sides import Reference, Side, load_history_run, load_side
from eval_compare.core import compare as core
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
from eval_compare.settings import Settings, SettingsFile, find_file, layer


def load(*references: Reference, **options: object) -> Run:
    """Read one side: files, folders, globs, zips or run ids, pooled.

    `options` are settings, such as `records="tasks[]"`. They go on top of the settings file.
    """
    settings = layer(settings_file(options), options)
    lines = [os.fspath(reference) for reference in references]
    return load_side("\n".join(lines), settings)


def compare(
    baseline: Side,
    candidate: Side,
    *,
    history: Sequence[Side] = (),
    recheck: Sequence[Side] = (),
    base_recheck: Sequence[Side] = (),
    **options: object,
) -> Report:
    """Compare two runs, each loaded or a reference.

    `history` is the runs before the baseline, newest first. `recheck` is further results of
    the candidate, and `base_recheck` of the base commit, both oldest first. `options` are
    settings, such as `max_regression=0.05`. They go on top of the settings file.
    """
    file = settings_file(options)
    settings = layer(file, options)
    return compare_sides(
        baseline, candidate, history, settings, context_for(file), recheck, base_recheck
    )


def compare_sides(
    baseline: Side,
    candidate: Side,
    history: Sequence[Side],
    settings: Settings,
    context: Context,
    recheck: Sequence[Side] = (),
    base_recheck: Sequence[Side] = (),
    commit: BaseCommit = UNKNOWN_COMMIT,
) -> Report:
    """`history`, `recheck` and `base_recheck` take the place of those in the settings."""
    baseline = load_side(baseline, settings)
    candidate = load_side(candidate, settings)
    history_runs = [load_history_run(side, settings) for side in history or settings.history]
    runs = Runs(candidate=candidate, baseline=baseline, history=history_runs)
    rules = Rules(settings, today())

    def judge(runs: Runs, reasons: Sequence[Reason]) -> Comparison:
        return compare_runs(runs, rules, Circumstances(reasons=reasons))

    judged = with_rechecks(judge, runs, settings, os.environ, recheck, base_recheck, commit)
    return report_on(judged.comparison, candidate, context, settings)


def compare_runs(runs: Runs, rules: Rules, known: Circumstances | None = None) -> Comparison:
    try:
        return core.compare(runs, rules, known or Circumstances())
    except RecursionError:
        raise readers.too_deep(runs.candidate.name) from None


def today() -> date:
    return datetime.now(UTC).date()


def context_for(file: SettingsFile | None) -> Context:
    redact = Redactor(os.environ)
    return Context(redact, settings_path=file.path) if file else Context(redact)


def settings_file(given: Mapping[str, object]) -> SettingsFile | None:
    """Returns the working folder's settings file, or the one that `config` names."""
    config = given.get("config")
    if not config or not isinstance(config, str | os.PathLike):
        return find_file(_read_if_present, None)
    path = os.fspath(config)
    if not os.path.isfile(path):
        problem = f"The settings file {quote(path)} does not exist."
        raise EvalCompareError("not-found", problem, "Check the path.")
    return find_file(_read_if_present, path)


def _read_if_present(name: str) -> bytes | None:
    if not os.path.isfile(name):
        return None
    return bytes(readers.on_disk(Path(name)).read())
