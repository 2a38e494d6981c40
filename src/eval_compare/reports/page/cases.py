"""The cases as data, which the page's script filters and draws."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from eval_compare.core.model.runs import PASSED
from eval_compare.reports.page.shell import Sentence, split_sentence
from eval_compare.reports.report import Case, Exhibit, Marked, Report

_MOST_ROWS = 50_000

_TEXT_IN_ALL = 30_000_000
_TEXTS_PER_ROW = 5
_SHORTEST_TEXT, _LONGEST_TEXT = 300, 20_000
_FULL_TEXT_ROWS = 200
"""The first rows keep their texts long, however many follow."""
_MARKED_TEXT_IN_ALL = 400_000
"""Finding the changed words is slow, so it stops after this many characters of evidence."""


class ScriptExhibit(Struct, omit_defaults=True, rename="camel", gc=False):
    label: str
    note: Sentence = []
    text: Marked = []
    is_baseline: bool = False
    is_early_turn: bool = False


class Row(Struct, omit_defaults=True, kw_only=True, gc=False):
    """One case under one model. The script joins the rows of one id into one entry."""

    id: str
    model: str = ""
    group: str = ""
    """What kind of news it is, where it has no effect."""
    effect: str = ""
    kind: str = ""
    status: str
    failing: bool = False
    severity: str | None = None
    rank: int = 0
    serious: bool = False
    tags: list[str] = []
    what: Sentence
    remarks: list[Sentence] = []
    gains: dict[str, float] = {}
    metric: str = PASSED
    history: list[float | None] = []
    """The base runs' values of `metric`, newest first."""
    now: float | None = None
    evidence: list[ScriptExhibit] = []


class CaseRows(Struct):
    rows: list[Row]
    total: int
    """It is more than there are rows, where the page has no room for all."""


def for_script(exhibits: Iterable[Exhibit]) -> list[ScriptExhibit]:
    converted = []
    for exhibit in exhibits:
        note = split_sentence(exhibit.note) if exhibit.note else []
        is_baseline = exhibit.side == "baseline"
        converted.append(
            ScriptExhibit(exhibit.label, note, exhibit.text, is_baseline, exhibit.is_early_turn)
        )
    return converted


def list_cases(report: Report) -> CaseRows:
    total = report.listed_results
    share = _TEXT_IN_ALL // _TEXTS_PER_ROW // max(1, min(total, _MOST_ROWS))
    usual_length = max(_SHORTEST_TEXT, min(_LONGEST_TEXT, share))

    builder = _RowBuilder(report)
    rows = []
    for position, (group, case) in enumerate(islice(_in_order(report), _MOST_ROWS)):
        length = _LONGEST_TEXT if position < _FULL_TEXT_ROWS else usual_length
        rows.append(builder.row(case, group, length))
    return CaseRows(rows, total)


def _in_order(report: Report) -> Iterator[tuple[str, Case]]:
    for entry in report.findings:
        for case in entry:
            yield "", case
    for group in report.groups:
        for case in group.cases:
            yield group.name, case


class _RowBuilder:
    def __init__(self, report: Report) -> None:
        self._several_models = report.several_models
        self._text_to_mark = _MARKED_TEXT_IN_ALL
        self._seen: Counter[tuple[str, str]] = Counter()

    def row(self, case: Case, group: str, length: int) -> Row:
        model = case.model if self._several_models else ""
        remarks = filter(None, [*case.remarks, case.record, case.error])
        row = Row(
            id=self._distinct_id(case.case_id, model),
            model=model,
            group=group,
            effect=case.effect.name.lower() if case.effect else "",
            kind=case.kind,
            status=case.status,
            failing=case.failing,
            severity=case.severity,
            rank=case.severity_rank,
            serious=case.serious,
            tags=list(case.tags),
            what=split_sentence(case.what_happened),
            remarks=list(map(split_sentence, remarks)),
            gains=case.gains,
            evidence=self._evidence(case, length),
        )
        if case.history:
            row.metric = case.metric
            row.history = case.history
            row.now = case.now
        return row

    def _distinct_id(self, case_id: str, model: str) -> str:
        """Two ids can be the same once they are redacted."""
        self._seen[case_id, model] += 1
        count = self._seen[case_id, model]
        return case_id if count == 1 else f"{case_id} ({count})"

    def _evidence(self, case: Case, length: int) -> list[ScriptExhibit]:
        mark_words = self._text_to_mark > 0
        exhibits = case.exhibits(length, mark_words=mark_words)
        if mark_words:
            for exhibit in exhibits:
                self._text_to_mark -= sum(len(piece) for piece, _ in exhibit.text)
        return for_script(exhibits)
