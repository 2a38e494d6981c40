"""Cases in Markdown: a finding that opens to its evidence, and a table of cases."""

from collections.abc import Callable, Sequence

from eval_compare.errors import plural
from eval_compare.reports.context import Origin
from eval_compare.reports.markdown import gfm
from eval_compare.reports.report import Case, Entry, Exhibit, Report
from eval_compare.reports.terminal import first_few

_STANDARD_LEVELS = ("Low", "Medium", "High", "Critical")
_LONGEST_LEVEL = 40
_MOST_MODELS = 8
_NO_TEXT = "There is no text to show: the results hold none, or <code>show-text</code> is off."


def finding(report: Report, entry: Entry, length: int, *, is_open: bool) -> str:
    """Returns a fold with the evidence of the model on which the case did worst."""
    worst = entry[0]
    name = gfm.html_code(worst.case_id)
    if len(entry) > 1:
        name += f" on {plural(len(entry), 'model')}"
    elif report.several_models:
        name += f" on {gfm.html_code(worst.model)}"
    summary = gfm.dotted([_severity(worst, gfm.html_code), name, _html_line(worst), worst.record])

    evidence = worst.exhibits(length)
    rows = []
    if len(entry) > 1:
        rows.append(_html_row("Models", _models(entry)))
        if evidence:
            rows.append(_html_row("Text from", gfm.html_code(worst.model)))
    if worst.failing_since:
        rows.append(_html_row("Failing since", _commit_link(worst.failing_since)))
    rows += map(_exhibit_row, evidence)
    if not rows:
        return gfm.folded(summary, _NO_TEXT)
    return gfm.folded(summary, _html_table(rows), is_open=is_open)


def exhibits(rows: Sequence[Exhibit]) -> str:
    if not rows:
        return _NO_TEXT
    return _html_table([_exhibit_row(exhibit) for exhibit in rows])


def _html_line(case: Case) -> str:
    return gfm.dotted(map(gfm.html_prose, [case.what_happened, *case.remarks]))


def _models(entry: Entry) -> str:
    lines = []
    for case in entry:
        record = "" if case.record == entry[0].record else case.record
        lines.append(gfm.dotted([gfm.html_code(case.model), _html_line(case), record]))
    return "<br>".join(first_few(lines, _MOST_MODELS))


def _severity(case: Case, as_code: Callable[[str, int], str]) -> str:
    name = case.severity
    if not name:
        return ""
    if name not in _STANDARD_LEVELS:
        name = as_code(name, _LONGEST_LEVEL)
    return f"<b>{name}</b>" if case.serious else name


def _commit_link(origin: Origin) -> str:
    return f'<a href="{origin.commit_url}"><code>{origin.sha[:7]}</code></a>'


def _html_table(rows: Sequence[str]) -> str:
    return f"<table>{''.join(rows)}</table>"


def _html_row(label: str, content: str) -> str:
    return f'<tr><th align="left" valign="top">{label}</th><td>{content}</td></tr>'


def _exhibit_row(exhibit: Exhibit) -> str:
    parts = []
    if exhibit.note:
        parts.append(gfm.html_prose(exhibit.note))
    if exhibit.text:
        tag = "del" if exhibit.side == "baseline" else "ins"
        pieces = [_piece(text, tag if changed else "") for text, changed in exhibit.text]
        parts.append(f"<code>{''.join(pieces)}</code>")
    return _html_row(exhibit.label, "<br>".join(parts))


def _piece(text: str, tag: str) -> str:
    if not tag:
        return gfm.html_text(text)
    words = text.rstrip() or text
    spaces = text[len(words) :]
    return f"<{tag}>{gfm.html_text(words)}</{tag}>{gfm.html_text(spaces)}"


def table(report: Report, entries: Sequence[Entry]) -> str:
    header = ("Case", "Model", "Severity", "Result", "On the base branch")
    return gfm.table(header, [_table_row(report, entry) for entry in entries])


def _table_row(report: Report, entry: Entry) -> tuple[str, ...]:
    case = entry[0]
    model = gfm.code(case.model) if report.several_models else ""
    if len(entry) > 1:
        model += f" and {len(entry) - 1:,} more"

    record = case.record
    if case.failing_since:
        record += f"; failing since {_commit_link(case.failing_since)}"
    result = gfm.dotted(map(gfm.prose, [case.what_happened, *case.remarks, case.error]))
    return gfm.code(case.case_id), model, _severity(case, gfm.code), result, record
