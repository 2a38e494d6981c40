"""Each case's status against the baseline alone, and the facts that no recheck changes."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from eval_compare.core.matching.by_case import ABSENT
from eval_compare.core.matching.edits import Edits
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model.result import Case, Change, Kind, Level, Status
from eval_compare.core.model.runs import PASSED, TOLERANCE
from eval_compare.core.rules.accepts import Accepts
from eval_compare.core.rules.limits import Limits
from eval_compare.core.rules.lost import Lost
from eval_compare.core.rules.severity import Rater
from eval_compare.settings import Accept


class Statuses:
    """Cases become objects only when asked for. A removed one has a negative number."""

    def __init__(
        self,
        *,
        runs: MatchedRuns,
        pairs: Pairs,
        edits: Edits,
        lost: Lost,
        limits: Limits,
        rater: Rater,
        accepts: Accepts,
    ) -> None:
        self._runs = runs
        self._pairs = pairs
        self._edits = edits
        self._lost = lost
        self._limits = limits
        self._rater = rater
        self._accepts = accepts
        self._has_accepts = bool(accepts)

    @cached_property
    def _spans(self) -> dict[str, float]:
        return _largest_changes(self._pairs.changes.values())

    def case(self, row: int, *, flaky: bool) -> Case:
        runs = self._runs
        if row < 0:
            return self._removed(~row)
        key = runs.candidate.keys[row]
        changes = tuple(self._pairs.changes.get(row, ()))
        status = self.status(row)
        former = runs.former_keys.get(key)
        edits = self._edits.by_row.get(row)
        return Case(
            key=key,
            case_id=runs.naming.name(key),
            model=runs.candidate.models[row],
            status=status,
            level=self._rater.of_case(row),
            changes=changes,
            flaky=flaky,
            accepted=self._accepted(row, status, changes) if self._has_accepts else None,
            renamed_from=former and runs.naming.name(former),
            edited=tuple(edit.part for edit in edits) if edits else (),
        )

    def _removed(self, baseline_row: int) -> Case:
        baseline = self._runs.baseline.by_case
        key, model = baseline.keys[baseline_row], baseline.models[baseline_row]
        return Case(
            key=key,
            case_id=self._runs.naming.name(key),
            model=model,
            status="removed",
            level=self._rater.of_removed(baseline_row),
            accepted=self._accepts.find(key, model),
        )

    def status(self, row: int) -> Status:
        changes = self._pairs.changes.get(row)
        if changes:
            return _status_after(changes)
        if row in self._pairs.unscored:
            return "unscored"
        return "added" if self._runs.baseline.rows[row] == ABSENT else "unchanged"

    def _accepted(self, row: int, status: Status, changes: Sequence[Change]) -> Accept | None:
        if status == "regressed":
            entries = [self._accepts.for_row(row, c.metric) for c in changes if c.gain < 0]
            return entries[0] if all(entries) else None
        fails = self._runs.candidate.values(row).get(PASSED, 1) < 1
        is_unchecked = status in ("added", "unscored") and fails
        if is_unchecked or row in self._pairs.lost or row in self._edits.by_row:
            return self._accepts.for_row(row)
        return None

    def facts(self, still_failing: Iterable[int]) -> dict[int, Kind]:
        """Each case's gravest one. They are listed from the least grave."""
        facts = dict.fromkeys(
            filter(self._rater.became_serious, still_failing), Kind.BECAME_SERIOUS
        )
        facts |= dict.fromkeys(filter(self._edit_is_news, self._edits.by_row), Kind.EDITED)
        facts |= dict.fromkeys(self._lacking_results(), Kind.LOST)
        facts |= dict.fromkeys(self._limits.over_limit, Kind.OVER_LIMIT)
        facts |= dict.fromkeys(filter(self._is_serious_loss, self._pairs.lost), Kind.SERIOUS_LOST)
        if self._accepts:
            whole = self._accepts.for_row
            facts = {row: kind for row, kind in facts.items() if not whole(row)}
        baseline = self._runs.baseline.by_case
        for row in self._lost.removed:
            case = self._removed(row)
            if not case.accepted:
                is_serious = case.level.serious and _was_good(baseline.values(row))
                facts[~row] = Kind.SERIOUS_LOST if is_serious else Kind.LOST
        return facts

    def _lacking_results(self) -> set[int]:
        lacking = self._pairs.lost.union(self._lost.errored_beyond_a_few_trials)
        # An error on the base branch must not switch a serious case off.
        for row in self._pairs.unscored - lacking:
            has_none = self._rater.of_case(row).serious and not self._runs.candidate.values(row)
            if has_none and _was_good(self._runs.base_values(row)):
                lacking.add(row)
        return lacking

    def _edit_is_news(self, row: int) -> bool:
        """An edit that many cases share is accepted by an entry for any one metric."""
        candidate = self._runs.candidate
        is_shared = all(edit in self._edits.shared for edit in self._edits.by_row[row])
        return not (is_shared and self._accepts.entries(candidate.keys[row], candidate.models[row]))

    def _is_serious_loss(self, row: int) -> bool:
        if not self._rater.of_case(row).serious:
            return False
        values = self._runs.candidate.values(row)
        still_has_flag = row not in self._pairs.unscored and PASSED in values
        return not still_has_flag and _was_good(self._runs.base_values(row))

    def worst_first(self, case: Case) -> tuple[bool, int, int, int, str, str]:
        """By severity, then the size of the change, then id."""
        passing = largest = 0.0
        sign = 1 if case.status == "improved" else -1
        for change in case.changes:
            if change.metric == PASSED:
                passing = sign * change.gain
            else:
                largest = max(largest, sign * change.gain / self._spans[change.metric])
        serious, rank = gravest_first(case.level)
        return serious, rank, -_in_steps(passing), -_in_steps(largest), case.case_id, case.model


def _status_after(changes: Sequence[Change]) -> Status:
    """A change in passing, which comes first, decides alone."""
    for change in changes:
        if change.gain < 0:
            return "regressed"
        if change.metric == PASSED:
            break
    return "improved"


def gravest_first(level: Level) -> tuple[bool, int]:
    return not level.serious, -level.rank


def _in_steps(size: float) -> int:
    """Sizes that differ only by the rounding of floats are the same."""
    return round(size / TOLERANCE)


def _was_good(values: dict[str, float]) -> bool:
    """It passed, at least at times, or has a score and no pass or fail to say otherwise."""
    return values[PASSED] > 0 if PASSED in values else bool(values)


def _largest_changes(cases: Iterable[list[Change]]) -> dict[str, float]:
    """They make changes in different units comparable."""
    largest: dict[str, float] = {}
    for changes in cases:
        for change in changes:
            if abs(change.gain) > largest.get(change.metric, 0.0):
                largest[change.metric] = abs(change.gain)
    return largest
