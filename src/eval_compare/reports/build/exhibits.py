"""What a reviewer reads about one case, as labelled rows that are redacted and cut to length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eval_compare.core.model.result import Case, Details, SharedEdit, TestPart
from eval_compare.core.model.runs import Check, Evidence, Turn
from eval_compare.errors import plural, quote
from eval_compare.reports.build import texts
from eval_compare.reports.build.differ import differences
from eval_compare.reports.build.texts import readable, without_middle
from eval_compare.reports.messages import cases as words
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.redact import Redactor
from eval_compare.reports.report import Exhibit, Marked
from eval_compare.reports.secret_shapes import MASK
from eval_compare.reports.terminal import first_few

_FEWEST_TURNS = 6
_TURNS_IN_SIGHT = 2
_FEWEST_CHECKS = 12
_MOST_INPUT_FIELDS = 12
_LONGEST_NAME = 120
_PART_LABELS: dict[TestPart, str] = {"input": "Input", "expected": "Expected", "grader": "Grader"}
_DIFFER_UNSEEN = "The two sides differ, in a part that is cut or redacted."
_ONLY_SPACING = "Only the spacing differs. A space is shown as ·"


class _Cutter(NamedTuple):
    """It makes exhibits whose texts are redacted, and then cut to about `length`."""

    redact: Redactor
    length: int
    mark_words: bool

    @property
    def most_rows(self) -> int:
        return max(_FEWEST_CHECKS, self.length // 100)

    def name(self, name: str) -> str:
        return quote(self.redact.start_of(name, _LONGEST_NAME))

    def one(self, label: str, value: object, note: str = "") -> Exhibit:
        return Exhibit(label, note, _unmarked(self.redact.start_of(readable(value), self.length)))

    def pair(
        self, label: str, before: object, now: object, blank: str, note: str = ""
    ) -> list[Exhibit]:
        old, new = texts.told_apart(before, now)
        if old == new:
            return [self.one(label, new, f"{note} {_DIFFER_UNSEEN}".strip())]
        last_note = note
        if old.strip() and old.split() == new.split():
            old, new = (texts.with_spacing_shown(self.redact(text)) for text in (old, new))
            last_note = f"{note} {_ONLY_SPACING}".strip()
        marked = differences(old, new, self.length, self.redact, mark_words=self.mark_words)
        first = Exhibit(f"{label} before", note, marked[0], "baseline")
        second = Exhibit(f"{label} now", last_note, marked[1])
        if not old.strip():
            first = Exhibit(first.label, f"{note} {blank}".strip(), side="baseline")
        if not new.strip():
            second = Exhibit(second.label, f"{note} {blank}".strip())
        return [first, second]


def exhibits(
    case: Case, details: Details, scope: Scope, length: int, *, mark_words: bool = True
) -> list[Exhibit]:
    cut = _Cutter(scope.context.redact, length, mark_words)
    before, now = details.before, details.now
    # An edit that many cases share is shown once for them all.
    own_edits = set(case.edited) - {edit.part for edit in scope.shared_edits_of(case)}
    turns = now.turns if details.candidate else before.turns
    shown_turns = _turns_to_show(turns, max(_FEWEST_TURNS, length // 500))

    def test_part(part: TestPart) -> list[Exhibit]:
        if part in own_edits:
            return _edit(part, before, now, cut)
        value = getattr(before, part) if getattr(now, part) is None else getattr(now, part)
        if part == "grader" or not readable(value).strip():
            return []
        if part == "expected":
            return [cut.one("Expected", value)]
        return [] if _is_in(shown_turns, value) else [_question(value, cut)]

    return [
        *_trials(details),
        *test_part("input"),
        *_turns(shown_turns, len(turns), cut),
        *test_part("expected"),
        *test_part("grader"),
        *_other_fields(details, cut),
        *_tool_calls(details, cut),
        *_outputs(case, details, cut),
        *_checks(details, cut),
        *_reasons_and_errors(before, now, cut),
        *_scores(case, cut),
    ]


def edit_exhibits(
    edit: SharedEdit, scope: Scope, length: int, *, mark_words: bool = True
) -> list[Exhibit]:
    details = scope.comparison.details(edit.example)
    cut = _Cutter(scope.context.redact, length, mark_words)
    return _edit(edit.part, details.before, details.now, cut)


def _unmarked(text: str) -> Marked:
    return [(text, False)] if text.strip() else []


def _edit(part: TestPart, before: Evidence, now: Evidence, cut: _Cutter) -> list[Exhibit]:
    old, new = getattr(before, part), getattr(now, part)
    if old is None and new is None:
        return []
    return cut.pair(_PART_LABELS[part], old, new, "(none)")


def _trials(details: Details) -> Iterator[Exhibit]:
    for label, side in (("Trials before", details.baseline), ("Trials now", details.candidate)):
        if side and side.trials > 1:
            which = "" if side.evidence == Evidence() else f". Trial {side.shown_trial} is shown."
            yield Exhibit(label, words.trials_text(side) + which)


def _question(value: object, cut: _Cutter) -> Exhibit:
    """Long context is cut in the middle and field by field, so that the question stays."""
    lines = [cut.redact(line) for line in texts.fields_of(value, ": ")]
    if len(lines) > _MOST_INPUT_FIELDS:
        lines = ["\n".join(lines)]
    long_lines = sum(len(line) > cut.length // len(lines) for line in lines)
    room = cut.length // max(1, long_lines)
    return Exhibit("Input", text=_unmarked("\n".join(without_middle(line, room) for line in lines)))


def _is_users(turn: Turn) -> bool:
    return turn.role.lower() in ("user", "human")


def _turns_to_show(turns: Sequence[Turn], most: int) -> list[Turn]:
    """Returns the last turns, and the user's last one even where an agent took many after it."""
    shown = list(turns[-most:])
    if not any(map(_is_users, shown)):
        shown[:0] = list(filter(_is_users, turns))[-1:]
    return shown


def _is_in(turns: Sequence[Turn], value: object) -> bool:
    said = "\n".join(readable(turn.text) for turn in turns)
    return bool(turns) and set(readable(value).splitlines()) <= set(said.splitlines())


def _turns(shown: Sequence[Turn], total: int, cut: _Cutter) -> Iterator[Exhibit]:
    if total > len(shown):
        yield Exhibit("Turns", f"{plural(total - len(shown), 'earlier turn')} not shown")
    users_last = max((place for place, turn in enumerate(shown) if _is_users(turn)), default=None)
    for place, turn in enumerate(shown):
        room = cut.length if _is_users(turn) else cut.length // 2
        text = without_middle(cut.redact(readable(turn.text)), room)
        is_early = place < len(shown) - _TURNS_IN_SIGHT and place != users_last
        yield Exhibit("Turn", cut.name(turn.role), _unmarked(text), is_early_turn=is_early)


def _other_fields(details: Details, cut: _Cutter) -> Iterator[Exhibit]:
    if details.baseline and details.candidate:
        changes = texts.other_changes(details.before, details.now)
        for name in list(changes)[: cut.most_rows // 4]:
            yield from cut.pair("Field", *changes[name], "(none)", note=f"{cut.name(name)}:")


def _tool_calls(details: Details, cut: _Cutter) -> list[Exhibit]:
    before, now = details.before.tool_calls, details.now.tool_calls
    if not before and not now:
        return []
    old, new = (texts.calls(calls, cut.redact, cut.length // 4) for calls in (before, now))
    if not details.baseline or not details.candidate:
        return [cut.one("Tool calls now" if now else "Tool calls before", new or old)]
    if before == now:
        return [cut.one("Tool calls", new, "The same on both sides.")]
    return cut.pair("Tool calls", old, new, "(none)")


def _outputs(case: Case, details: Details, cut: _Cutter) -> list[Exhibit]:
    before, now = details.before.output, details.now.output
    if before is None and now is None:
        return []
    if before is None or now is None:
        label, output = ("Output before", before) if now is None else ("Output now", now)
        return [cut.one(label, output, "" if readable(output).strip() else "(empty)")]
    old, new = texts.told_apart(before, now)
    if old != new or (before != now and MASK in new):
        return cut.pair("Output", before, now, "(empty)")
    if not new.strip():
        return [Exhibit("Output", "Empty on both sides.")]
    if _only_the_grade_moved(case, details):
        return [cut.one("Output", new, "The same on both sides: only the grade moved.")]
    return [cut.one("Output", new, "The same on both sides.")]


def _only_the_grade_moved(case: Case, details: Details) -> bool:
    """Returns whether the whole test and all that the system did are known to be the same."""
    sides = (details.baseline, details.candidate)
    if not case.changes or case.edited or any(side and side.trials > 1 for side in sides):
        return False
    before, now = details.before, details.now
    if now.input is None or now.grader is None or texts.other_changes(before, now):
        return False
    parts = ("input", "expected", "grader", "tool_calls", "turns", "error")
    return all(getattr(before, part) == getattr(now, part) for part in parts)


def _checks(details: Details, cut: _Cutter) -> Iterator[Exhibit]:
    earlier: dict[str, list[Check]] = {}
    for check in details.before.checks:
        earlier.setdefault(check.name, []).append(check)

    pairs = []
    for check in details.now.checks:
        namesakes = earlier.get(check.name)
        pairs.append((namesakes.pop(0) if namesakes else None, check))
    pairs.sort(key=lambda pair: pair[1].passed is not False)

    for before, now in pairs[: cut.most_rows]:
        result = words.check_result(now)
        if before and words.check_result(before) != result:
            result = f"{words.check_result(before)} → {result}"
        yield cut.one("Check", now.reason, f"{cut.name(now.name)}: {result}")
    if len(pairs) > cut.most_rows:
        yield Exhibit("Check", f"{len(pairs) - cut.most_rows:,} more not shown")

    if details.candidate and details.candidate.values:
        gone = [check for checks in earlier.values() for check in checks]
        for check in gone[: cut.most_rows]:
            yield Exhibit("Check", f"{cut.name(check.name)}: {words.check_result(check)} → not run")


def _reasons_and_errors(before: Evidence, now: Evidence, cut: _Cutter) -> Iterator[Exhibit]:
    rows = {"Reason now": now.reason, "Error now": now.error, "Error in the baseline": before.error}
    for label, value in rows.items():
        if readable(value).strip():
            yield cut.one(label, value)


def _scores(case: Case, cut: _Cutter) -> Iterator[Exhibit]:
    changes = case.changes
    if len(changes) <= min(words.MOST_CHANGES, len(words.telling_changes(case))):
        return
    said = first_few([words.change_text(change) for change in changes], cut.most_rows)
    yield Exhibit("All changes", cut.redact(", ".join(said)))
