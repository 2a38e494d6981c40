"""Where the compared runs came from, and the commands that repeat the comparison."""

import shlex
from datetime import UTC, datetime

from msgspec.structs import replace

from eval_compare import readers
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import Configuration
from eval_compare.action.job import Job
from eval_compare.errors import plural
from eval_compare.github import artifacts
from eval_compare.github.runner import Runner
from eval_compare.reports.context import Context, Origin
from eval_compare.settings import Settings, as_flags

_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60}


def context_of(
    job: Job, configuration: Configuration, base_runs: BaseRuns, context: Context
) -> Context:
    """Returns the context with where the runs came from, and how to repeat the comparison."""
    settings, target = configuration.settings, job.target
    found = origins(job.runner, base_runs)
    return replace(
        context,
        origin=found[0] if found else None,
        history_origins=tuple(found[1:]),
        commands=tuple(commands(job.runner, target.run_id, base_runs, settings)),
        settings_path=configuration.path or context.settings_path,
        rerun_is_recheck=target.pull is not None and settings.comment,
        on_base_branch=not target.gates,
    )


def origins(runner: Runner, base_runs: BaseRuns) -> list[Origin]:
    """Returns where the baseline came from, and then each history run."""
    found = []
    for upload in base_runs.uploads:
        origin = Origin(
            sha=upload.commit.sha,
            branch=base_runs.branch,
            commit_url=runner.url(f"commit/{upload.commit.sha}"),
            run_url=runner.url(f"actions/runs/{upload.run.id}"),
            age=_age(upload.created),
            behind=upload.behind,
        )
        found.append(origin)
    return found


def _age(created: datetime) -> str:
    if created == artifacts.UNKNOWN_TIME:
        return "of unknown age"
    seconds = (datetime.now(UTC) - created).total_seconds()
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def commands(runner: Runner, run_id: int, base_runs: BaseRuns, settings: Settings) -> list[str]:
    if not base_runs.baseline.tables:
        return []
    selector = "--pattern" if artifacts.is_glob(settings.artifact) else "--name"
    source = ["--repo", runner.get("REPOSITORY"), selector, settings.artifact]

    def download(run_id: int, folder: str) -> str:
        return shlex.join(["gh", "run", "download", str(run_id), *source, "--dir", folder])

    lines = [download(run_id, "candidate")]
    baseline = ",".join(readers.split(settings.baseline or "baseline"))
    compare = ["eval-compare", "compare", baseline, "candidate"]
    for number, upload in enumerate(base_runs.uploads):
        folder = f"history/{number}" if number else "baseline"
        lines.append(download(upload.run.id, folder))
        if number:
            compare += ["--history", folder]
    lines.append(shlex.join([*compare, *as_flags(runner.inputs())]))
    return lines
