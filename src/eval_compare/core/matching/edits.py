"""Edits to the tests themselves: a case's input, expected answer or grader."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.inputs import shared_start
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model.columns import differing, pick
from eval_compare.core.model.result import TestPart
from eval_compare.core.model.runs import PASSED
from eval_compare.core.model.text import as_text

COLUMNS: dict[TestPart, str] = {"input": "inputs", "expected": "expected", "grader": "graders"}

_FEWEST_SHARED = 3


class Edit(NamedTuple):
    """What was taken out of one part of a test, and what was put in."""

    part: TestPart
    removed: str
    added: str


class Edits:
    def __init__(self, runs: MatchedRuns, pairs: Pairs) -> None:
        self.by_row: dict[int, list[Edit]] = {}
        rows_by_edit: dict[Edit, list[int]] = {}
        for part in COLUMNS:
            for row, edit in _edits_of(part, runs, pairs):
                self.by_row.setdefault(row, []).append(edit)
                rows_by_edit.setdefault(edit, []).append(row)
        keys = runs.candidate.keys
        self.shared = {
            edit: rows
            for edit, rows in sorted(rows_by_edit.items())
            if len(set(pick(keys, rows))) >= _FEWEST_SHARED
        }
        """The edits that many cases have in common, such as a new judge."""


def text_of(part: TestPart, runs: MatchedRuns) -> Callable[[object], str]:
    """A part of a test as text. Spacing and the order of keys make no difference to it."""
    read = runs.input_text if part == "input" else as_text
    return lambda value: " ".join(read(value).split())


def _edits_of(part: TestPart, runs: MatchedRuns, pairs: Pairs) -> Iterator[tuple[int, Edit]]:
    ours = runs.candidate.column(COLUMNS[part])
    theirs = runs.baseline.by_case.column(COLUMNS[part])
    if theirs is None or _formats(runs.candidate) != _formats(runs.baseline.by_case):
        return
    ours = ours or [None] * len(runs.candidate.keys)
    text = text_of(part, runs)
    for rows in pairs.rows.values():
        before, after = runs.baseline.pick(theirs, rows), pick(ours, rows)
        if before == after:
            continue
        for index in differing(before, after):
            row = rows[index]
            if before[index] is None or (after[index] is None and not _deleted(part, row, runs)):
                continue
            was, now = text(before[index]), text(after[index])
            if was != now and not _only_reordered(row, ours, theirs, runs, text):
                yield row, _edit(part, was, now)


def _deleted(part: TestPart, row: int, runs: MatchedRuns) -> bool:
    """Whether a part that is not recorded is gone. A test that stops early records less."""
    values = runs.candidate.values(row)
    ran_through = bool(values) and values.get(PASSED, 1) == 1
    return part != "input" and ran_through and row not in runs.candidate.errored_rows


def _formats(run: RunByCase) -> set[str]:
    """Two formats write one test in different words."""
    return {table.format for table in run.run.tables}


def _only_reordered(
    row: int,
    ours: Sequence[object],
    theirs: Sequence[object],
    runs: MatchedRuns,
    text: Callable[[object], str],
) -> bool:
    """A case's trials may differ in their tests, and come in any order."""
    now = pick(ours, runs.candidate.trial_rows(row))
    before = pick(theirs, runs.baseline.by_case.trial_rows(runs.baseline.rows[row]))
    return len(now) > 1 and set(map(text, now)) == set(map(text, before))


def _edit(part: TestPart, was: str, now: str) -> Edit:
    start = len(shared_start([was, now]))
    was, now = was[start:], now[start:]
    end = len(shared_start([was[::-1], now[::-1]]))
    return Edit(part, was[: len(was) - end], now[: len(now) - end])
