"""The comparison for a terminal, in the comment's order, with the findings' evidence."""

from collections.abc import Iterator, Sequence

from click import style

from eval_compare.errors import plural
from eval_compare.reports.case_lists import Entry
from eval_compare.reports.case_view import CaseView
from eval_compare.reports.evidence import Exhibit
from eval_compare.reports.messages.cases import PART_NAMES
from eval_compare.reports.terminal import columns, log_line
from eval_compare.reports.view import SharedEditView, View

_COLOURS = {
    "block": "red",
    "review": "yellow",
    "pass": "green",
    "not-compared": "cyan",
    "better": "green",
    "worse": "red",
}
_QUALIFIERS = {
    "confirmed": "A recheck confirmed this block.",
    "unconfirmed": "This block is unconfirmed: more results of a few cases could change it.",
}
_WITH_EVIDENCE = 10
_MOST_FINDINGS = 200
_MOST_OTHER_CASES = 20
_TEXT_LENGTH = 600
_MOST_LINES = 12


def render(view: View) -> str:
    sections = [
        _verdict(view),
        _what_to_do(view),
        *map(_shared_edit, view.shared_edits[:_WITH_EVIDENCE]),
        _findings(view),
        _accept_entries(view),
        _means(view),
        *_groups(view),
        _flags(view),
        _closing(view),
    ]
    texts = ["\n".join(section) for section in sections]
    return "\n\n".join(filter(None, texts))


def _title(text: str) -> str:
    return style(log_line(text), bold=True)


def _indented(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        yield log_line(f"  {line}".rstrip())


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"  and {count:,} more, which --json and --html list"


def _verdict(view: View) -> Iterator[str]:
    aside = f" ({view.qualifier})" if view.context.is_only_reported and view.qualifier else ""
    word = style(f"{view.verdict.upper()}{aside}:", fg=_COLOURS[view.verdict], bold=True)
    yield f"{word} {log_line(view.headline)}"
    if view.qualifier in _QUALIFIERS:
        yield _QUALIFIERS[view.qualifier]
    for point in view.points:
        yield log_line(f"- {point}")


def _what_to_do(view: View) -> Iterator[str]:
    for step in view.next_steps:
        yield f"{_title('Next:')} {log_line(step)}"
    if view.direction_lines:
        path = view.context.settings_path
        yield _title(f"Say which way is good for each field that is not known, in {path}:")
        yield from _indented(view.direction_lines.rstrip())


def _shared_edit(edit: SharedEditView) -> Iterator[str]:
    cases = plural(edit.cases, "case")
    yield _title(
        f"The edit of the {PART_NAMES[edit.part]} in {cases}, as in {edit.example.case_id}"
    )
    yield from _exhibits(edit.example.edit(edit.part, _TEXT_LENGTH))


def _findings(view: View) -> Iterator[str]:
    entries = view.findings
    if not entries:
        return
    yield _title(f"{view.findings_title} ({len(entries):,})")
    for entry in entries[:_WITH_EVIDENCE]:
        yield from _finding(view, entry)

    others = entries[_WITH_EVIDENCE:_MOST_FINDINGS]
    if others:
        yield ""
        yield from _case_lines(view, [case for entry in others for case in entry])
    yield from _more(len(entries) - _MOST_FINDINGS)


def _finding(view: View, entry: Entry) -> Iterator[str]:
    evidence = entry[0].evidence(_TEXT_LENGTH)
    if evidence:
        yield ""
    yield from _case_lines(view, entry)
    if evidence and len(entry) > 1:
        yield log_line(f"    On {entry[0].model}:")
    yield from _exhibits(evidence)


def _exhibits(exhibits: Sequence[Exhibit]) -> Iterator[str]:
    width = max((len(exhibit.label) for exhibit in exhibits), default=0)
    for exhibit in exhibits:
        lines = "".join(piece for piece, _ in exhibit.text).splitlines()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [" ".join(lines[_MOST_LINES - 1 :])]
        if exhibit.note:
            lines.insert(0, exhibit.note)
        label = exhibit.label
        for line in lines:
            # The bar keeps a line of users' text from passing for one of ours.
            yield log_line(f"    {label:<{width}} | {line}".rstrip())
            label = ""


def _case_lines(view: View, cases: Sequence[CaseView]) -> list[str]:
    rows = []
    for case in cases:
        remarks = [*case.remarks, case.record, case.error]
        if since := case.failing_since:
            remarks.append(f"failing since {since.sha[:7]}")
        model = case.model if view.several_models else ""
        said = "; ".join(filter(None, remarks))
        rows.append((case.severity or "", case.case_id, model, case.what_happened, said))
    return columns(rows)


def _accept_entries(view: View) -> Iterator[str]:
    entries = view.accept_entries(_WITH_EVIDENCE)
    if entries is None or view.verdict != "block":
        return
    yield _title(f"Intended? Add this to {view.context.settings_path}, and write the reason:")
    yield from _indented(entries.toml)
    yield from entries.remarks


def _means(view: View) -> Iterator[str]:
    if not view.means:
        return
    named = view.several_models or view.only_model
    rows = [("Model", "Metric", "Baseline", "Candidate", "Change", "95% interval")]
    for mean in view.means:
        rows.append((mean.model, mean.metric, mean.before, mean.after, mean.change, mean.interval))
    header, *lines = columns(rows if named else [row[1:] for row in rows])
    yield style(header, bold=True)
    for mean, line in zip(view.means, lines, strict=True):
        yield style(line, fg=_COLOURS[mean.direction]) if mean.direction else line
    if view.counts:
        yield ""
        yield view.counts


def _groups(view: View) -> Iterator[list[str]]:
    for group in view.lists.weighty_groups:
        yield [
            _title(f"{plural(len(group.cases), view.unit)} {group.name}"),
            *_case_lines(view, group.cases[:_MOST_OTHER_CASES]),
            *_more(len(group.cases) - _MOST_OTHER_CASES),
        ]


def _flags(view: View) -> Iterator[str]:
    rows = []
    for name, flag in view.flags.items():
        if flag.delta:
            rows.append((name, f"{flag.baseline:,} → {flag.candidate:,}"))
    if rows:
        yield _title("Flags")
        yield from columns(rows)


def _closing(view: View) -> Iterator[str]:
    if view.rechecks:
        yield f"The second look took {view.rechecks}."
    for note in view.notes:
        yield f"{style('Note:', fg='yellow')} {log_line(note)}"
    for source in view.sources:
        yield style(log_line(source), dim=True)
