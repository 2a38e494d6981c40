"""One case as reports show it. Its words are made only when a report asks for them."""

from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from eval_compare.core.model.columns import scored
from eval_compare.core.model.findings import Finding, Kind, Tally
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import Case, Change, Details, Status, TestPart
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import quote
from eval_compare.reports.context import Origin
from eval_compare.reports.evidence import Exhibit, Exhibits
from eval_compare.reports.messages import Scope
from eval_compare.reports.messages import cases as words
from eval_compare.reports.texts import readable

_LONGEST_ERROR = 160
_BLOCKING_ALONE = (Kind.CONFIRMED, Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL, Kind.SERIOUS_LOST)


class CaseView:
    """One case under one model. Every text is redacted, and in a sentence users' text is quoted."""

    def __init__(self, case: Case, scope: Scope, redact_name: Callable[[str], str]) -> None:
        """`redact_name` remembers its results, for names that many cases share."""
        self.identity = id(case)
        """The same for every view of one case."""
        self._case = case
        self._scope = scope
        self._redact_name = redact_name

    # What it is.

    @property
    def case_id(self) -> str:
        return self._redact_name(self._case.case_id)

    @property
    def model(self) -> str:
        return self._redact_name(self._case.model)

    @property
    def severity(self) -> str | None:
        name = self._case.level.name
        return name and self._redact_name(name)

    @property
    def serious(self) -> bool:
        return self._case.level.serious

    @property
    def tags(self) -> list[str]:
        return [self._redact_name(tag) for tag in self._details.tags]

    @property
    def renamed_from(self) -> str | None:
        name = self._case.renamed_from
        return name and self._redact_name(name)

    # How it was judged.

    @property
    def status(self) -> Status:
        return self._case.status

    @property
    def finding(self) -> Finding | None:
        finding = self._case.finding
        if finding is None or finding.metric is None:
            return finding
        return replace(finding, metric=self._redact_name(finding.metric))

    @property
    def blocks_alone(self) -> bool:
        """Whether it would block with no other case and no limit of the user's."""
        finding = self._case.finding
        if finding is None or self._scope.comparison.waiver:
            return False
        return finding.effect is Effect.BLOCK and finding.kind in _BLOCKING_ALONE

    @property
    def kind(self) -> Kind | None:
        finding = self._case.finding
        return finding.kind if finding else None

    @property
    def kind_label(self) -> str:
        return words.KIND_LABELS[self.kind] if self.kind else ""

    @property
    def effect(self) -> Effect:
        return self._case.effect

    @property
    def tally(self) -> Tally | None:
        finding = self._case.finding
        return finding.tally if finding else None

    @property
    def flaky(self) -> bool:
        return self._case.flaky

    @property
    def edited(self) -> tuple[TestPart, ...]:
        return self._case.edited

    @property
    def accepted(self) -> str | None:
        """The reason of the accept entry that covers it."""
        entry = self._case.accepted
        return self._redact_name(entry.reason) if entry else None

    # Its numbers.

    @property
    def changes(self) -> dict[str, Change]:
        """By the metric's redacted name."""
        return {self._redact_name(change.metric): change for change in self._case.changes}

    @property
    def metric(self) -> str:
        """The one that tells most about it. `history`, `now` and `record` are of this metric."""
        return self._redact_name(self._metric)

    @property
    def history(self) -> list[float | None]:
        """The baseline's value, then one per history run, newest first."""
        return self._scope.comparison.base_values(self._case, self._metric)

    @property
    def now(self) -> float | None:
        candidate = self._details.candidate
        return candidate.values.get(self._metric) if candidate else None

    @property
    def failing(self) -> bool:
        """Whether it fails in the candidate, whatever its status."""
        candidate = self._details.candidate
        return candidate is not None and candidate.values.get(PASSED, 1) < 1

    @property
    def failing_since(self) -> Origin | None:
        """The run of the base branch since which it has failed, where an earlier one passed."""
        context = self._scope.context
        if not context.history_origins or not self.failing:
            return None
        values = self._scope.comparison.base_values(self._case, PASSED)
        since = None
        for value, origin in zip(values, (context.origin, *context.history_origins), strict=False):
            if value == 1:
                return since
            if value is not None and value < 1:
                since = origin
        return None

    # Its words.

    @property
    def what_happened(self) -> str:
        """Such as: pass → fail."""
        changes = words.telling_changes(self._case)
        if changes:
            return self._redact_name(words.what_changed(changes, self._details))
        return self._redact_name(words.present_state(self._case, self._details))

    @property
    def remarks(self) -> list[str]:
        """What else belongs on its line, such as its tally or an edit."""
        remarks = []
        if self.kind in (Kind.CONFIRMED, Kind.CLEARED, Kind.BECAME_SERIOUS):
            remarks.append(self.kind_label)
        if tries := self._tries:
            remarks.append(tries)
        if self.edited:
            remarks.append(words.edit_text(self.edited))
        if self.renamed_from:
            remarks.append(f"renamed from {quote(self.renamed_from)}")
        if self.flaky and not self.kind and words.stopped_passing(self._case):
            remarks.append("flaky")
        if self.accepted:
            remarks.append(f"accepted: {quote(self.accepted)}")
        return remarks

    @property
    def _tries(self) -> str:
        """Such as: failed 3 of 3 tries here, and passed 3 of 3 on "main"."""
        case = self._case
        here = words.tally_text(case, self.tally) if self.tally else ""
        if not case.finding or not case.finding.base_tally:
            return here
        base = self._redact_name(self._scope.base)
        on_base = words.base_tally_text(case, case.finding.base_tally, base)
        return f"{here} here, and {on_base}" if here else on_base

    @property
    def record(self) -> str:
        """How it has done on the base branch, in our own words. Empty without history."""
        if not self._scope.comparison.history_runs:
            return ""
        return words.record_text(scored(self.history), self._metric, flaky=self.flaky)

    @property
    def error(self) -> str:
        """For an unscored case, a sentence with the start of the error, and whose it is."""
        if self.status != "unscored":
            return ""
        sides = (("error", self._details.candidate), ("baseline's error", self._details.baseline))
        for whose, result in sides:
            text = readable(result.evidence.error).strip() if result else ""
            if text:
                start = self._scope.context.redact.start_of(text, _LONGEST_ERROR)
                return f"{whose}: {quote(start.splitlines()[0])}"
        return ""

    def evidence(self, length: int, *, mark_words: bool = True) -> list[Exhibit]:
        """Each text is cut to about `length`. Marking words takes up to some milliseconds."""
        return self._exhibits(length, mark_words=mark_words).all()

    def edit(self, part: TestPart, length: int) -> list[Exhibit]:
        """Both texts of an edited part of its test."""
        return self._exhibits(length, mark_words=True).edit(part)

    def _exhibits(self, length: int, *, mark_words: bool) -> Exhibits:
        redact = self._scope.context.redact
        return Exhibits(
            self._case,
            self._details,
            shared_edits=[edit.part for edit in self._scope.shared_edits_of(self._case)],
            length=length,
            redact=redact,
            mark_words=mark_words,
        )

    @cached_property
    def _details(self) -> Details:
        return self._scope.comparison.details(self._case)

    @property
    def _metric(self) -> str:
        if changes := words.telling_changes(self._case):
            return changes[0].metric
        finding = self._case.finding
        if finding and finding.metric:
            return finding.metric
        return PASSED
