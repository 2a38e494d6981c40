"""Whether a run of the base branch is whole. One that is not could hide a regression."""

from collections.abc import Callable, Iterable

from eval_compare.action.downloads import shard_of
from eval_compare.core.model.circumstances import Damage
from eval_compare.core.model.runs import Run, Table
from eval_compare.core.verdict.lost import lost_allowance
from eval_compare.errors import quote
from eval_compare.github import artifacts
from eval_compare.settings import Settings

EarlierRuns = Callable[[], list[Run]]
"""They cost downloads, so they are fetched only where there is a doubt."""


def find_damage(
    run: Run, *, finished: bool, candidate: Run, earlier: EarlierRuns, settings: Settings
) -> Damage | None:
    if table := run.aborted:
        return Damage("aborted", problem=f"{quote(table.file)} {table.aborted}")
    if run.errors == run.size:
        return Damage("unscored")
    if _has_unusual_errors(run, earlier, settings):
        return Damage("errors", errors=run.errors)
    if artifacts.is_glob(settings.artifact):
        return _lacking_shards(run, finished, candidate, earlier)
    return None


def _has_unusual_errors(run: Run, earlier: EarlierRuns, settings: Settings) -> bool:
    """Returns whether a run has far more errors than others.

    A suite that always has about this many errors is as whole as it gets.
    """
    errors = run.errors
    allowed = lost_allowance(run.size, settings)
    if errors <= allowed:
        return False
    for other in earlier():
        if not other.aborted and (other.errors <= allowed or errors - other.errors > allowed):
            return True
    return False


def _lacking_shards(
    run: Run, finished: bool, candidate: Run, earlier: EarlierRuns
) -> Damage | None:
    """Returns the damage if a history run had a shard that this one lacks and the candidate has."""
    absent = _cases(candidate.tables) - _cases(run.tables)
    if not absent:
        return None
    others = earlier()
    lacking = set()
    for other in others:
        for table in other.tables:
            if not absent.isdisjoint(_cases([table])):
                lacking.add(shard_of(table.file))
    lacking -= {shard_of(table.file) for table in run.tables}
    if lacking:
        return Damage("lacks-shards", shards=tuple(sorted(lacking)))
    if not finished and not others:
        return Damage("unfinished")
    return None


def _cases(tables: Iterable[Table]) -> set[tuple[str, str, str]]:
    cases = set()
    for table in tables:
        for name, model in zip(table.rough_names(), table.models, strict=True):
            cases.add((table.task, name, model))
    return cases
