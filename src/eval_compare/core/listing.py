"""The parts of a comparison that list and count, and decide nothing."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from eval_compare.core import means
from eval_compare.core.first_look import FirstLook
from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import (
    Case,
    Cases,
    File,
    FlagCount,
    SharedEdit,
    Shift,
    Source,
    Subset,
    TagSummary,
)
from eval_compare.core.rules.verdict import EFFECTS

_STATUSES = ("regressed", "improved", "unscored", "added", "removed")


class Listing:
    def __init__(self, look: FirstLook) -> None:
        self._look = look
        self._cases: dict[int, Case] = {}

    def case(self, row: int) -> Case:
        if row not in self._cases:
            self._cases[row] = self._look.statuses.case(row, flaky=self._is_flaky(row))
        return self._cases[row]

    def _is_flaky(self, row: int) -> bool:
        """It regressed, to no lower than it has been in some base run."""
        look = self._look
        if not look.runs.history or row not in look.pairs.changes:
            return False
        if look.statuses.status(row) != "regressed":
            return False
        histories = look.noise.histories_of(row)
        losses = [change.metric for change in look.pairs.changes[row] if change.gain < 0]
        signal = look.signals.by_row.get(row)
        if (signal and EFFECTS[signal.kind] is Effect.BLOCK) or losses[0] not in histories:
            return False
        return histories[losses[0]].is_flaky(row)

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        look, pairs = self._look, self._look.pairs
        groups: dict[str, list[int]] = {status: [] for status in _STATUSES}
        for row in (*pairs.changes, *pairs.unscored, *pairs.added):
            groups[self.case(row).status].append(row)
        groups["removed"] = [~row for row in look.lost.removed]
        groups["fixed"] = [row for row, fixed in look.failed_before.items() if fixed]
        groups["still_failing"] = [row for row, fixed in look.failed_before.items() if not fixed]
        groups["renamed"] = self._renamed_rows()
        listed = {row for rows in groups.values() for row in rows} | look.edits.by_row.keys()
        groups["accepted"] = (
            [row for row in listed if self.case(row).accepted] if look.accepts else []
        )
        order = {row: look.statuses.worst_first(self.case(row)) for row in listed}
        for rows in groups.values():
            rows.sort(key=order.__getitem__)
        return groups

    def _renamed_rows(self) -> list[int]:
        runs = self._look.runs
        if not runs.former_keys:
            return []
        matched = (row for rows in self._look.pairs.rows.values() for row in rows)
        return [row for row in matched if runs.candidate.keys[row] in runs.former_keys]

    def cases(self, with_findings: Mapping[int, Case]) -> Cases:
        lists = {}
        for name, rows in self._rows.items():
            lists[name] = list(map(with_findings.get, rows, map(self._cases.__getitem__, rows)))
        return Cases(matched=self._look.pairs.matched, **lists)

    def shared_edits(self, with_findings: Mapping[int, Case]) -> list[SharedEdit]:
        look = self._look
        found = []
        for edit, rows in look.edits.shared.items():
            rows = [row for row in rows if row in with_findings]
            if rows:
                rows.sort(key=lambda row: look.statuses.worst_first(with_findings[row]))
                members = [with_findings[row] for row in rows]
                metrics = self._worse_metrics(rows)
                found.append(SharedEdit(edit.part, len(rows), members[0], metrics, members))
        return found

    def _worse_metrics(self, rows: list[int]) -> tuple[str, ...]:
        """Where none got worse, one metric still, for the accept entry to name."""
        look = self._look
        changes = (change for row in rows for change in look.pairs.changes.get(row, ()))
        worse = in_reading_order({change.metric for change in changes if change.gain < 0})
        return tuple(worse or look.pairs.metrics[-1:])

    @cached_property
    def pass_rate(self) -> Shift | None:
        return means.overall_pass_rate(self._look.pairs, self._look.summaries)

    @cached_property
    def flag_deltas(self) -> dict[str, FlagCount]:
        return means.flag_deltas(self._look.runs, self._look.pairs)

    def tags(self) -> dict[str, TagSummary]:
        candidate, rows = self._look.runs.candidate, self._rows
        return means.by_tag(candidate, self._look.pairs, rows["regressed"], rows["improved"])

    @cached_property
    def subset(self) -> Subset | None:
        look = self._look
        if not look.policy.partial or not look.lost.absent:
            return None
        serious = sum(look.rater.of_removed(row).serious for row in look.lost.absent)
        return Subset(look.pairs.matched, look.pairs.matched + len(look.lost.absent), serious)

    @cached_property
    def removed_files(self) -> tuple[str, ...]:
        return self._look.lost.removed_files()


def source_of(run: RunByCase, *, with_means: bool = False) -> Source:
    tables = run.run.tables
    models: Iterable[str] = run.cases if with_means else ()
    return Source(
        files=tuple(File(t.file, t.format, t.fields, len(t.ids)) for t in tables),
        skipped=run.run.skipped,
        models=tuple(run.cases),
        means={model: means.means_of(run, model) for model in models},
    )
