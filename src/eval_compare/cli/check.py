"""`check`: a local run against the baseline and history that the action would find."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from eval_compare.action import provenance
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import policy_in
from eval_compare.api import Report, library
from eval_compare.api.rechecks import BaseCommit, Judged, with_rechecks
from eval_compare.api.rechecks.checkout import AUTO
from eval_compare.api.report import report_on
from eval_compare.api.sides import load_history_run, load_side
from eval_compare.cli.clone import Connection, connect
from eval_compare.cli.repository import Repository
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import NO_BASELINE, Rules, Runs
from eval_compare.core.model.circumstances import Absence
from eval_compare.core.model.reasons import Reason, failed_gate, note
from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, plural, quote
from eval_compare.reports.context import Context, Origin
from eval_compare.settings import Policy, Settings, find_file

_MOST_COMMITS = 3000


class _Stored(NamedTuple):
    """What is known of the base branch before anything is run on it."""

    sha: str
    base_runs: BaseRuns
    origins: list[Origin]
    notes: tuple[str, ...]


def check_results(results: str, settings: Settings, context: Context) -> Report:
    clone = Repository(Path())
    is_auto = settings.base_checkout == AUTO
    if settings.baseline:
        commit = BaseCommit(sha=_local_base(clone, settings) if is_auto else None)
        return library.compare_sides(
            settings.baseline, results, (), settings, context, commit=commit
        )
    candidate = load_side(results, settings)
    base, base_runs, origins, notes = _find_stored(clone, candidate, settings)
    history = base_runs.history
    if settings.history:
        del origins[1:]
        history = [load_history_run(side, settings) for side in settings.history]

    base_policy = _policy_at(clone, base, context.settings_path)
    if base_runs.uploads:
        # What was accepted since the baseline still shows against it.
        at_baseline = _policy_at(clone, base_runs.uploads[0].commit.sha, context.settings_path)
        base_policy = base_policy.model_copy(update={"accept": at_baseline.accept})
    rules = Rules(settings, library.today(), base_policy)

    def judge(runs: Runs, reasons: Sequence[Reason]) -> Comparison:
        known = [*base_runs.reasons, *reasons]
        if base_runs.absence and not runs.baseline.tables:
            known.append(_without_baseline(base_runs.absence, settings))
        return library.compare_runs(runs, rules, Circumstances(reasons=known))

    runs = Runs(candidate=candidate, baseline=base_runs.baseline, history=history)
    commit = BaseCommit(sha=base if is_auto else None, may_be_baseline=True)
    judged = with_rechecks(judge, runs, settings, os.environ, commit=commit)
    if not base_runs.absence:
        _require_a_baseline(judged)
    context = replace(
        context,
        origin=origins[0] if origins else None,
        history_origins=tuple(origins[1:]),
        notes=notes,
    )
    return report_on(judged.comparison, candidate, context, settings)


def _find_stored(clone: Repository, candidate: Run, settings: Settings) -> _Stored:
    """Returns the base runs on GitHub. They are not needed where a base checkout can make one."""
    try:
        with connect(clone, settings) as github:
            base, notes = _find_base(clone, github)
            base_runs = github.search.find(base, candidate, settings)
    except EvalCompareError as error:
        if not settings.base_checkout or not settings.max_rechecks:
            raise
        note = f"No results were read from GitHub. {error.problem}"
        return _Stored(_local_base(clone, settings), BaseRuns("", NO_BASELINE), [], (note,))
    return _Stored(base, base_runs, provenance.origins(github.site, base_runs), notes)


def _local_base(clone: Repository, settings: Settings) -> str:
    """Returns the newest commit that HEAD shares with the base branch, as the clone knows it."""
    branch = settings.baseline_branch or clone.default_branch()
    # The local branch comes last, since it may hold commits that are not pushed yet.
    for ref in (f"remotes/upstream/{branch}", f"remotes/origin/{branch}", f"heads/{branch}"):
        if sha := clone.git("merge-base", "HEAD", f"refs/{ref}"):
            return sha
    raise EvalCompareError(
        "usage",
        f"The base commit is not known: git finds none that HEAD shares with {quote(branch)}.",
        "Run the command in a git clone. If the clone is shallow, run git fetch --unshallow. "
        "--baseline-branch names another branch.",
    )


def _require_a_baseline(judged: Judged) -> None:
    """Raises if none was made, since without GitHub it is not known that there is none."""
    for reason in judged.reasons:
        if reason.code == "baseline-not-made":
            problem = "No baseline was read from GitHub, and the base commit could not make one."
            raise EvalCompareError("recheck", f"{problem} {reason.facts.problem}", reason.facts.fix)


def _find_base(clone: Repository, github: Connection) -> tuple[str, tuple[str, ...]]:
    """Returns the base branch's newest commit that the local one builds on, and any warning.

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
    """Returns a commit's severities and accept entries."""

    def read(path: str) -> bytes | None:
        in_clone = os.path.relpath(os.path.realpath(path), clone.root)
        return clone.git("cat-file", "blob", f"{sha}:{Path(in_clone).as_posix()}").encode() or None

    file = None
    with suppress(EvalCompareError):
        file = find_file(read, settings_path)
    return policy_in(file.values if file else None)


def _without_baseline(absence: Absence, settings: Settings) -> Reason:
    if settings.on_missing_baseline == "pass":
        return note("no-baseline", absence=absence, excuse="on-missing-baseline")
    return failed_gate("baseline-required", gate="on-missing-baseline", absence=absence)
