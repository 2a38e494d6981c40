"""`check`: a local run against the baseline and history that the action would find."""

import os
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

import eval_compare.reports.circumstances  # noqa: F401  It has the words for the search's reasons.
from eval_compare.action import provenance
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import policy_in
from eval_compare.api import Report, library
from eval_compare.api.rechecks import with_rechecks
from eval_compare.api.sides import load_history_run, load_side
from eval_compare.cli.clone import Connection, connect
from eval_compare.cli.scaffold.repository import Repository
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model import circumstances
from eval_compare.core.model.reasons import Reason
from eval_compare.errors import EvalCompareError, plural, quote
from eval_compare.reports.context import Context
from eval_compare.settings import Policy, Settings, find_file

_MOST_COMMITS = 3000


def check_results(results: str, settings: Settings, context: Context) -> Report:
    if settings.baseline:
        return library.compare_sides(settings.baseline, results, (), settings, context)
    clone = Repository(Path())
    candidate = load_side(results, settings)
    with connect(clone, settings) as github:
        base, notes = _find_base(clone, github)
        base_runs = github.search.find(base, candidate, settings)
    origins = provenance.origins(github.site, base_runs)
    history = base_runs.history
    if settings.history:
        del origins[1:]
        history = [load_history_run(side, settings) for side in settings.history]

    base_policy = _policy_at(clone, base, context.settings_path)
    if base_runs.uploads:
        # What was accepted since the baseline still shows against it.
        at_baseline = _policy_at(clone, base_runs.uploads[0].commit.sha, context.settings_path)
        base_policy = base_policy.model_copy(update={"accept": at_baseline.accept})
    judge = partial(
        library.compare_runs,
        rules=Rules(settings, library.today(), base_policy),
        known=Circumstances(reasons=_reasons(base_runs, settings)),
    )
    runs = Runs(candidate=candidate, baseline=base_runs.baseline, history=history)
    comparison = with_rechecks(judge, runs, settings, os.environ).comparison
    context = replace(
        context,
        origin=origins[0] if origins else None,
        history_origins=tuple(origins[1:]),
        notes=notes,
    )
    return Report(comparison, context, settings.fail_on)


def _find_base(clone: Repository, github: Connection) -> tuple[str, tuple[str, ...]]:
    """The base branch's newest commit that the local one builds on, and any warning.

    GitHub is asked, since the clone's own idea of the branch is as old as its last fetch.
    """
    branch = quote(github.branch)
    local = set(clone.git("rev-list", f"--max-count={10 * _MOST_COMMITS}", "HEAD").split())
    on_branch = islice(github.commits.first_parents(github.branch), _MOST_COMMITS)
    for behind, commit in enumerate(on_branch):
        if commit.sha not in local:
            continue
        if not behind:
            return commit.sha, ()
        warning = (
            f"Your branch is {plural(behind, 'commit')} behind {branch}, so it is compared with "
            f"the commit that it builds on. A pull request is judged as merged with {branch}: "
            "merge or rebase, and run the evals again."
        )
        return commit.sha, (warning,)
    warning = (
        f"This clone has none of the recent commits of {branch}, so the results are compared "
        "with its newest. If the clone is shallow, run git fetch --unshallow."
    )
    return github.commits.get(github.branch).sha, (warning,)


def _policy_at(clone: Repository, sha: str, settings_path: str) -> Policy:
    """A commit's severities and accept entries."""

    def read(path: str) -> bytes | None:
        in_clone = os.path.relpath(os.path.realpath(path), clone.root)
        return clone.git("cat-file", "blob", f"{sha}:{Path(in_clone).as_posix()}").encode() or None

    file = None
    with suppress(EvalCompareError):
        file = find_file(read, settings_path)
    return policy_in(file.values if file else None)


def _reasons(base_runs: BaseRuns, settings: Settings) -> list[Reason]:
    absence = base_runs.absence
    if absence is None:
        return base_runs.reasons
    reason: Reason = circumstances.BaselineRequired(absence=absence)
    if settings.on_missing_baseline == "pass":
        reason = circumstances.NoBaseline(absence=absence, excuse="on-missing-baseline")
    return [*base_runs.reasons, reason]
