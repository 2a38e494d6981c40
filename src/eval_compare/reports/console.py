"""The comparison for a terminal, in the comment's order, with the findings' evidence."""

from collections.abc import Iterator, Sequence

from click import style

from eval_compare.reports.report import Case, Entry, Exhibit, Report, SharedEdit
from eval_compare.reports.terminal import columns, log_line

_COLOURS = {
    "block": "red",
    "review": "yellow",
    "pass": "green",
    "not-compared": "cyan",
    "better": "green",
    "worse": "red",
}
_WITH_EVIDENCE = 10
_MOST_FINDINGS = 200
_MOST_OTHER_CASES = 20
_TEXT_LENGTH = 600
_MOST_LINES = 12


def render(report: Report) -> str:
    sections = [
        _verdict(report),
        _trade(report),
        _what_to_do(report),
        *map(_shared_edit, report.shared_edits[:_WITH_EVIDENCE]),
        _findings(report),
        _rerun(report),
        _accept_entries(report),
        _means(report),
        *_groups(report),
        _flags(report),
        _closing(report),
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


def _verdict(report: Report) -> Iterator[str]:
    aside = f" ({report.qualifier})" if report.context.is_only_reported and report.qualifier else ""
    word = style(f"{report.verdict.upper()}{aside}:", fg=_COLOURS[report.verdict], bold=True)
    yield f"{word} {log_line(report.headline)}"
    if report.qualifier_meaning:
        yield report.qualifier_meaning
    for point in report.points:
        yield log_line(f"- {point}")


def _trade(report: Report) -> Iterator[str]:
    for line in report.trade:
        yield f"{_title(f'{line.about}:')} {log_line(line.text)}"


def _what_to_do(report: Report) -> Iterator[str]:
    for step in report.next_steps:
        yield f"{_title('Next:')} {log_line(step.as_text())}"
    if report.direction_lines:
        path = report.context.settings_path
        yield _title(f"Say which way is good for each field that is not known, in {path}:")
        yield from _indented(report.direction_lines.rstrip())


def _shared_edit(edit: SharedEdit) -> Iterator[str]:
    yield _title(edit.title)
    yield from _exhibits(edit.exhibits(_TEXT_LENGTH))


def _findings(report: Report) -> Iterator[str]:
    entries = report.findings
    if not entries:
        return
    yield _title(f"{report.findings_title} ({len(entries):,})")
    for entry in entries[:_WITH_EVIDENCE]:
        yield from _finding(report, entry)

    others = entries[_WITH_EVIDENCE:_MOST_FINDINGS]
    if others:
        yield ""
        yield from _case_lines(report, [case for entry in others for case in entry])
    yield from _more(len(entries) - _MOST_FINDINGS)


def _finding(report: Report, entry: Entry) -> Iterator[str]:
    evidence = entry[0].exhibits(_TEXT_LENGTH)
    if evidence:
        yield ""
    yield from _case_lines(report, entry)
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


def _case_lines(report: Report, cases: Sequence[Case]) -> list[str]:
    rows = []
    for case in cases:
        remarks = [*case.remarks, case.record, case.error]
        if since := case.failing_since:
            remarks.append(f"failing since {since.sha[:7]}")
        model = case.model if report.several_models else ""
        said = "; ".join(filter(None, remarks))
        rows.append((case.severity or "", case.case_id, model, case.what_happened, said))
    return columns(rows)


def _rerun(report: Report) -> Iterator[str]:
    if report.rerun:
        yield _title(f"{report.rerun.description}:")
        yield from _indented(report.rerun.command)


def _accept_entries(report: Report) -> Iterator[str]:
    if report.accept_entries is None or report.verdict != "block":
        return
    toml, remarks = report.accept_entries.first(_WITH_EVIDENCE)
    yield _title("Accepting hides a regression and does not fix it. It is for a person to decide.")
    yield log_line(f"Intended? Add this to {report.context.settings_path}, and write the reason:")
    yield from _indented(toml)
    yield from remarks


def _means(report: Report) -> Iterator[str]:
    if not report.means:
        return
    named = report.several_models or report.only_model
    rows = [("Model", "Metric", "Baseline", "Candidate", "Change", "95% interval")]
    for mean in report.means:
        rows.append((mean.model, mean.metric, mean.before, mean.after, mean.change, mean.interval))
    header, *lines = columns(rows if named else [row[1:] for row in rows])
    yield style(header, bold=True)
    for mean, line in zip(report.means, lines, strict=True):
        yield style(line, fg=_COLOURS[mean.direction]) if mean.direction else line
    if report.counts:
        yield ""
        yield report.counts


def _groups(report: Report) -> Iterator[list[str]]:
    for group in report.groups:
        if group.weight != "weighty":
            continue
        yield [
            _title(group.title),
            *_case_lines(report, group.cases[:_MOST_OTHER_CASES]),
            *_more(len(group.cases) - _MOST_OTHER_CASES),
        ]


def _flags(report: Report) -> Iterator[str]:
    rows = []
    for name, flag in report.flags.items():
        if flag.delta:
            rows.append((name, f"{flag.baseline:,} → {flag.candidate:,}"))
    if rows:
        yield _title("Flags")
        yield from columns(rows)


def _closing(report: Report) -> Iterator[str]:
    if report.rechecks:
        yield f"The further tries took {report.rechecks}."
    for note in report.notes:
        yield f"{style('Note:', fg='yellow')} {log_line(note)}"
    for source in report.sources:
        yield style(log_line(source), dim=True)
