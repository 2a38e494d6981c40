"""The parts of a comparison that list and count, and decide nothing."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.rows import Rows
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import ABSENT, Bools
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.result import (
    Case,
    Cases,
    Change,
    File,
    FlagCount,
    SharedEdit,
    Source,
    Subset,
    Suspect,
    TagSummary,
)
from eval_compare.core.model.runs import TOLERANCE, Labels
from eval_compare.core.verdict.changes import Changes
from eval_compare.core.verdict.judge import Verdict
from eval_compare.core.verdict.means import tidy
from eval_compare.settings import Accept


def listed_cases(suite: Suite, verdict: Verdict) -> dict[int, Case]:
    """Returns every case but those that are unchanged and of no interest, worst first."""
    changes, former_keys = verdict.changes, suite.cases.former_keys
    is_listed = ~np.isin(changes.statuses, ["", "unchanged"]) | changes.still_fails
    is_listed[[*verdict.findings, *suite.edits.by_case]] = True
    if former_keys:
        is_listed |= changes.is_matched & [key in former_keys for key in suite.cases.keys]
    if suite.policy.partial:
        is_listed &= suite.candidate.has

    statuses, is_flaky = changes.statuses.tolist(), _flaky(suite, verdict).tolist()
    all_changes = _changes_by_case(changes)
    accepted = _accepted(suite, changes, all_changes)
    failed_now, was_fixed = verdict.tries.worst.failed.tolist(), verdict.tries.was_fixed.tolist()
    cases = {}
    for case in _worst_first(suite, verdict, is_listed):
        finding = verdict.findings.get(case)
        key = suite.cases.keys[case]
        former = former_keys.get(key) if changes.is_matched[case] else None
        cases[case] = Case(
            key=key,
            case_id=suite.cases.naming.name(key),
            model=suite.cases.models[case],
            status=statuses[case],
            level=suite.ratings.levels[case],
            changes=tuple(all_changes.get(case, ())),
            finding=finding,
            flaky=is_flaky[case],
            accepted=accepted.get(case),
            renamed_from=former and suite.cases.naming.name(former),
            edited=tuple([edit.part for edit in suite.edits.by_case.get(case, ())]),
            is_held=bool(finding and finding.metric and finding.tally and not failed_now[case]),
            was_fixed=was_fixed[case],
        )
    return cases


def has_effect(suite: Suite, verdict: Verdict) -> Bools:
    """Returns by case whether it blocks or asks for review."""
    found = suite.no_cases()
    found[[case for case, finding in verdict.findings.items() if finding.effect]] = True
    return found


def _changes_by_case(changes: Changes) -> dict[int, list[Change]]:
    found: dict[int, list[Change]] = {}
    for pairs in changes.pairs:
        moved = pairs.only(pairs.gains != 0)
        columns = (moved.cases, moved.values(BASELINE), moved.values(CANDIDATE), moved.gains)
        for case, was, now, gain in zip(*(column.tolist() for column in columns), strict=True):
            found.setdefault(case, []).append(Change(pairs.grid.metric, was, now, gain))
    return found


def _worst_first(suite: Suite, verdict: Verdict, is_listed: Bools) -> list[int]:
    """Returns the findings and then the rest, each by severity, size of the change and key."""
    changes = verdict.changes
    largest_gains: dict[str, float] = {}
    for pairs in changes.pairs:
        metric = pairs.grid.metric
        largest_gains[metric] = max(largest_gains.get(metric, TOLERANCE), abs(pairs.gains).max())
    passing, largest = np.zeros((2, len(suite.cases)))
    signs = np.where(changes.statuses == "improved", 1, -1)
    for pairs in changes.pairs:
        sizes = signs[pairs.cases] * pairs.gains
        if pairs.grid.is_pass_flag:
            passing[pairs.cases] = sizes
        else:
            # A share of the metric's largest change makes different units comparable.
            shares = sizes / largest_gains[pairs.grid.metric]
            largest[pairs.cases] = np.maximum(largest[pairs.cases], shares)

    ranks = np.array([level.rank for level in suite.ratings.levels])
    last_to_first = [-largest.round(9), -passing.round(9), -ranks, ~suite.ratings.is_serious]
    order = np.lexsort([suite.cases.key_numbers(), *last_to_first, ~has_effect(suite, verdict)])
    cases: list[int] = order[is_listed[order]].tolist()
    return cases


def _flaky(suite: Suite, verdict: Verdict) -> Bools:
    """Returns the cases that regressed, as they do now and then on the base branch."""
    is_flaky, is_decided = suite.no_cases(), verdict.changes.statuses != "regressed"
    for pairs in verdict.changes.pairs:
        first_losses = pairs.only((pairs.gains < 0) & ~is_decided[pairs.cases])
        is_decided[first_losses.cases] = True
        if marks := verdict.tries.marks.get(pairs.grid):
            is_usual = marks.usual.is_flaky(pairs.grid.values[:, CANDIDATE])
            is_flaky[first_losses.cases] = is_usual[first_losses.rows]
    for case, finding in verdict.findings.items():
        is_flaky[case] &= finding.kind not in (Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL)
    return is_flaky


def _accepted(
    suite: Suite, changes: Changes, all_changes: dict[int, list[Change]]
) -> dict[int, Accept | None]:
    """Returns the entry that covers each case's loss, removal or edit."""
    accepts = suite.accepts
    fails = suite.no_cases()
    for grid in suite.grids:
        if grid.is_pass_flag:
            fails[grid.cases] = grid.values[:, CANDIDATE] < 1
    is_news = (
        changes.lacks_a_value | (changes.statuses == "removed") | (fails & ~changes.is_compared)
    )

    accepted = {}
    for case in accepts.by_case:
        if changes.statuses[case] == "regressed":
            entries = [
                accepts.find(case, each.metric) for each in all_changes[case] if each.gain < 0
            ]
            accepted[case] = entries[0] if all(entries) else None
        elif is_news[case] or case in suite.edits.by_case:
            accepted[case] = accepts.find(case)
    return accepted


def by_status(changes: Changes, cases: dict[int, Case]) -> Cases:
    numbers = list(cases)

    def those(mask: Bools) -> list[Case]:
        return list(compress(cases.values(), mask[numbers].tolist()))

    return Cases(
        matched=int(changes.is_matched.sum()),
        regressed=those(changes.statuses == "regressed"),
        improved=those(changes.statuses == "improved"),
        unscored=those(changes.statuses == "unscored"),
        added=those(changes.statuses == "added"),
        removed=those(changes.statuses == "removed"),
        fixed=those(changes.is_fixed),
        still_failing=those(changes.still_fails),
        renamed=[case for case in cases.values() if case.renamed_from],
        accepted=[case for case in cases.values() if case.accepted],
    )


def shared_edits(suite: Suite, verdict: Verdict, cases: dict[int, Case]) -> list[SharedEdit]:
    places = {case: place for place, case in enumerate(cases)}
    found = []
    for edit, numbers in suite.edits.shared.items():
        numbers = sorted(
            (case for case in numbers if case in verdict.findings), key=places.__getitem__
        )
        if members := [cases[case] for case in numbers]:
            worse = {each.metric for case in members for each in case.changes if each.gain < 0}
            # Where none got worse, one metric still, for the accept entry to name.
            metrics = in_reading_order(worse) or in_reading_order(verdict.changes.metrics)[-1:]
            found.append(SharedEdit(edit.part, len(members), members[0], tuple(metrics), members))
    return found


def suspects(suite: Suite, rows: Rows, cases: Sequence[int]) -> list[Suspect]:
    found = []
    for case in cases:
        table, row = rows.locate(rows.rows_of(case)[0])
        suspect = Suspect(
            case_id=suite.cases.name(case),
            model=suite.cases.models[case],
            input=table.cell("inputs", row),
            format=table.format,
            task=table.task,
            tool_id=(table.tool_ids or table.ids)[row],
            tool_model=table.models[row],
            tool_variant=table.variants[row] if table.variants else None,
        )
        found.append(suspect)
    return found


def subset(suite: Suite) -> Subset | None:
    not_run = suite.baseline.has & ~suite.candidate.has
    if not suite.policy.partial or not not_run.any():
        return None
    size = int(suite.baseline.has.sum())
    return Subset(size - int(not_run.sum()), size, int((not_run & suite.ratings.is_serious).sum()))


def removed_files(suite: Suite) -> tuple[str, ...]:
    """Returns the baseline's files of which every case is gone, with no accept entry."""
    stays = suite.candidate.has | suite.accepts.whole_cases()
    kept: dict[str, bool] = {}
    for table, cases in suite.baseline.tables():
        if len(cases := cases[cases != ABSENT]):
            kept[table.file] = kept.get(table.file, False) or bool(stays[cases].any())
    return tuple(sorted(file for file in kept if not kept[file]))


def flag_deltas(suite: Suite, changes: Changes) -> dict[str, FlagCount]:
    was = _count(suite.baseline_labels, changes.is_matched, "flags")
    now = _count(suite.labels, changes.is_matched, "flags")
    return {
        flag: FlagCount(was[flag], now[flag], now[flag] - was[flag]) for flag in sorted(was | now)
    }


def tags(suite: Suite, changes: Changes) -> dict[str, TagSummary]:
    totals = _count(suite.labels, changes.is_matched, "tags")
    worse = _count(suite.labels, changes.statuses == "regressed", "tags")
    better = _count(suite.labels, changes.statuses == "improved", "tags")
    order = sorted(totals, key=lambda tag: (-worse[tag], -better[tag], tag))
    return {tag: TagSummary(totals[tag], worse[tag], better[tag]) for tag in order}


def _count(labels: Sequence[Labels], cases: Bools, field: str) -> Counter[str]:
    names: Counter[str] = Counter()
    for alike, count in Counter(compress(labels, cases.tolist())).items():
        names.update(dict.fromkeys(getattr(alike, field), count))
    return names


def source_of(suite: Suite, run: int, *, with_means: bool = False) -> Source:
    given, models = suite.runs[run].run, suite.models_of(run)
    means: dict[str, dict[str, float]] = {}
    if with_means:
        means = {model: {} for model in models}
        for grid in suite.grids:
            if len(values := grid.values[grid.has_value(run), run]):
                means[grid.model][grid.metric] = tidy(grid.sign * values.mean())
    return Source(
        files=tuple(File(t.file, t.format, t.fields, len(t.ids)) for t in given.tables),
        skipped=given.skipped,
        models=tuple(models),
        means=means,
    )
