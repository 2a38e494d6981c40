"""What a reviewer reads about one case, as labelled rows that are redacted and cut to length."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from eval_compare.core.model.result import Case, Details, Result, TestPart
from eval_compare.core.model.runs import Check, Evidence, ToolCall, Turn
from eval_compare.errors import plural, quote
from eval_compare.reports.differ import Marked, differences
from eval_compare.reports.messages.cases import (
    MOST_CHANGES,
    change_text,
    passing,
    telling_changes,
    trials_text,
)
from eval_compare.reports.messages.numbers import number
from eval_compare.reports.redact import Redactor
from eval_compare.reports.secret_shapes import MASK
from eval_compare.reports.texts import fields_of, readable, without_middle

_FEWEST_TURNS = 6
_FEWEST_CHECKS = 12
_MOST_INPUT_FIELDS = 12
_PART_LABELS: dict[TestPart, str] = {"input": "Input", "expected": "Expected", "grader": "Grader"}
_NO_EVIDENCE = Evidence()
_DIFFER_UNSEEN = "The two sides differ, in a part that is cut or redacted."


class Exhibit(Struct, frozen=True, gc=False):
    """One row of evidence: a sentence of ours, a text of the user's, or both."""

    label: str
    """Our own words, such as "Output before"."""
    note: str = ""
    text: Marked = []
    side: Literal["baseline", "candidate"] = "candidate"
    """The changed pieces of the baseline's text are deletions, and the candidate's insertions."""


class Exhibits:
    """The evidence of one case."""

    def __init__(
        self,
        case: Case,
        details: Details,
        *,
        shared_edits: Sequence[TestPart],
        length: int,
        redact: Redactor,
        mark_words: bool,
    ) -> None:
        """`shared_edits` are shown once for all their cases, and so are left out here."""
        self._shared_edits = shared_edits
        self._case = case
        self._details = details
        self._length = length
        self._most_checks = max(_FEWEST_CHECKS, length // 100)
        self._redact = redact
        self._mark_words = mark_words
        self._before = details.baseline.evidence if details.baseline else _NO_EVIDENCE
        self._now = details.candidate.evidence if details.candidate else _NO_EVIDENCE
        turns = self._now.turns if details.candidate else self._before.turns
        self._shown_turns = _turns_to_show(turns, max(_FEWEST_TURNS, length // 500))
        self._hidden_turns = len(turns) - len(self._shown_turns)

    def all(self) -> list[Exhibit]:
        return [
            *self._trials(),
            *self._test_part("input"),
            *self._turns(),
            *self._test_part("expected"),
            *self._test_part("grader"),
            *self._tool_calls(),
            *self._outputs(),
            *self._checks(),
            *self._reasons_and_errors(),
            *self._scores(),
        ]

    def edit(self, part: TestPart) -> list[Exhibit]:
        """Both texts of an edited part of the test."""
        before, now = getattr(self._before, part), getattr(self._now, part)
        if before is None and now is None:
            return []
        return list(self._pair(_PART_LABELS[part], readable(before), readable(now), "(none)"))

    def _exhibit(self, label: str, value: object = None, *, note: str = "") -> Exhibit:
        text = self._redact.start_of(readable(value), self._length)
        return Exhibit(label, self._redact(note), _unmarked(text))

    def _pair(self, label: str, before: str, now: str, when_blank: str) -> Iterator[Exhibit]:
        old, new = differences(before, now, self._length, self._redact, mark_words=self._mark_words)
        if before.strip():
            yield Exhibit(f"{label} before", text=old, side="baseline")
        else:
            yield Exhibit(f"{label} before", when_blank, side="baseline")
        if now.strip():
            yield Exhibit(f"{label} now", text=new)
        else:
            yield Exhibit(f"{label} now", when_blank)

    def _trials(self) -> Iterator[Exhibit]:
        sides = (("Trials before", self._details.baseline), ("Trials now", self._details.candidate))
        for label, result in sides:
            if result and result.trials > 1:
                yield Exhibit(label, trials_text(result) + _shown_trial(result))

    def _test_part(self, part: TestPart) -> Iterator[Exhibit]:
        if part in self._case.edited and part not in self._shared_edits:
            yield from self.edit(part)
            return
        value = getattr(self._now, part)
        if value is None:
            value = getattr(self._before, part)
        if part == "grader" or not readable(value).strip():
            return
        if part == "expected":
            yield self._exhibit("Expected", value)
        elif not self._is_in_the_turns(value):
            yield Exhibit("Input", text=_unmarked(self._question(value)))

    def _is_in_the_turns(self, value: object) -> bool:
        if not self._shown_turns:
            return False
        said = "\n".join(readable(turn.text) for turn in self._shown_turns)
        return set(readable(value).splitlines()) <= set(said.splitlines())

    def _question(self, value: object) -> str:
        """Long context is cut in the middle and field by field, so that the question stays."""
        lines = [self._redact(line) for line in fields_of(value, ": ")]
        if len(lines) > _MOST_INPUT_FIELDS:
            return without_middle("\n".join(lines), self._length)
        long_lines = sum(len(line) > self._length // len(lines) for line in lines)
        room = self._length // max(1, long_lines)
        return "\n".join(without_middle(line, room) for line in lines)

    def _turns(self) -> Iterator[Exhibit]:
        if self._hidden_turns:
            yield Exhibit("Turns", f"{plural(self._hidden_turns, 'earlier turn')} not shown")
        for turn in self._shown_turns:
            room = self._length if _is_users(turn) else self._length // 2
            text = without_middle(self._redact(readable(turn.text)), room)
            role = self._redact.start_of(turn.role, 40)
            yield Exhibit("Turn", quote(role), _unmarked(text))

    def _tool_calls(self) -> Iterator[Exhibit]:
        before, now = self._calls(self._before.tool_calls), self._calls(self._now.tool_calls)
        if before == now and self._before.tool_calls != self._now.tool_calls:
            yield self._exhibit("Tool calls", now, note=_DIFFER_UNSEEN)
        elif before or now:
            yield from self._both_sides("Tool calls", before, now, "(none)")

    def _calls(self, calls: Sequence[ToolCall]) -> str:
        lines = []
        for call in calls:
            line = f"{call.name}({', '.join(fields_of(call.arguments, '='))})"
            if call.result is not None:
                line += f" → {self._redact.start_of(readable(call.result), self._length // 4)}"
            lines.append(line)
        return "\n".join(lines)

    def _outputs(self) -> Iterator[Exhibit]:
        before, now = self._before.output, self._now.output
        if before is None and now is None:
            return
        if before is None or now is None:
            label, output = ("Output before", before) if now is None else ("Output now", now)
            yield self._exhibit(label, output, note="" if readable(output).strip() else "(empty)")
            return
        old, new = readable(before), readable(now)
        if old == new and before != now and MASK in new:
            yield self._exhibit("Output", new, note=_DIFFER_UNSEEN)
        else:
            yield from self._both_sides("Output", old, new, "(empty)")

    def _both_sides(self, label: str, before: str, now: str, when_blank: str) -> Iterator[Exhibit]:
        if self._details.baseline is None:
            yield self._exhibit(f"{label} now", now)
        elif self._details.candidate is None:
            yield self._exhibit(f"{label} before", before)
        elif before != now:
            yield from self._pair(label, before, now, when_blank)
        elif not now.strip():
            yield Exhibit(label, "Empty on both sides.")
        elif label == "Output" and self._only_the_grade_moved():
            yield self._exhibit(label, now, note="The same on both sides: only the grade moved.")
        else:
            yield self._exhibit(label, now, note="The same on both sides.")

    def _only_the_grade_moved(self) -> bool:
        """Whether the whole test and all that the system did are known to be the same."""
        before, now = self._before, self._now
        if not self._case.changes or self._case.edited:
            return False
        for result in (self._details.baseline, self._details.candidate):
            if result is None or result.trials > 1:
                return False
        if now.input is None or now.grader is None:
            return False
        parts = ("input", "expected", "grader", "tool_calls", "turns", "error")
        return all(getattr(before, part) == getattr(now, part) for part in parts)

    def _checks(self) -> Iterator[Exhibit]:
        earlier: dict[str, list[Check]] = {}
        for check in self._before.checks:
            earlier.setdefault(check.name, []).append(check)

        pairs = []
        for check in self._now.checks:
            namesakes = earlier.get(check.name)
            pairs.append((namesakes.pop(0) if namesakes else None, check))
        pairs.sort(key=lambda pair: pair[1].passed is not False)

        for before, now in pairs[: self._most_checks]:
            yield self._exhibit("Check", now.reason, note=self._check_note(before, now))
        if len(pairs) > self._most_checks:
            yield Exhibit("Check", f"{len(pairs) - self._most_checks:,} more not shown")

        if self._details.candidate and self._details.candidate.values:
            gone = [check for checks in earlier.values() for check in checks]
            for check in gone[: self._most_checks]:
                note = f"{self._check_name(check)}: {_check_result(check)} → not run"
                yield Exhibit("Check", note)

    def _check_note(self, before: Check | None, now: Check) -> str:
        result = _check_result(now)
        if before and _check_result(before) != result:
            result = f"{_check_result(before)} → {result}"
        return f"{self._check_name(now)}: {result}"

    def _check_name(self, check: Check) -> str:
        return quote(self._redact.start_of(check.name, 120))

    def _reasons_and_errors(self) -> Iterator[Exhibit]:
        rows = (
            ("Reason now", self._now.reason),
            ("Error now", self._now.error),
            ("Error in the baseline", self._before.error),
        )
        for label, value in rows:
            if readable(value).strip():
                yield self._exhibit(label, value)

    def _scores(self) -> Iterator[Exhibit]:
        changes = self._case.changes
        if len(changes) <= min(MOST_CHANGES, len(telling_changes(self._case))):
            return
        texts = [change_text(change) for change in changes[: self._most_checks]]
        if len(changes) > self._most_checks:
            texts.append(f"{len(changes) - self._most_checks:,} more")
        yield Exhibit("All changes", self._redact(", ".join(texts)))


def _unmarked(text: str) -> Marked:
    return [(text, False)] if text.strip() else []


def _shown_trial(result: Result) -> str:
    if result.evidence == _NO_EVIDENCE:
        return ""
    return f". Trial {result.shown_trial} is shown."


def _check_result(check: Check) -> str:
    if check.passed is None:
        return "no result" if check.score is None else number(check.score)
    result = passing(check.passed)
    if check.score is not None and check.score != check.passed:
        result += f" ({number(check.score)})"
    return result


def _is_users(turn: Turn) -> bool:
    return turn.role.lower() in ("user", "human")


def _turns_to_show(turns: Sequence[Turn], most: int) -> list[Turn]:
    """The last turns, and the user's last one even where an agent took many after it."""
    shown = list(turns[-most:])
    if not any(map(_is_users, shown)):
        shown[:0] = list(filter(_is_users, turns))[-1:]
    return shown
