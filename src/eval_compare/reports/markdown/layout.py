"""What goes into a comment, and in which order.

The verdict, the rest of the trade, what to do next, the findings, the means that really changed,
and one fold for the rest.
"""

from collections.abc import Iterator

from eval_compare.errors import plural
from eval_compare.reports.context import Context
from eval_compare.reports.markdown import cases, gfm, tables
from eval_compare.reports.markdown.detail import Detail
from eval_compare.reports.report import ErrorReport, Group, Report, Step

HEADING = "### "
"""How every comment starts."""
_SIGNS = {"block": "⛔", "review": "⚠️", "pass": "✅", "not-compared": "⚪"}
_MOST_OPEN_MEANS = 8
_LONGEST_PASTE = 20_000


def whole(report: Report, detail: Detail) -> str:
    parts = [
        _verdict_heading(report),
        _headline(report),
        gfm.sentences(report.points, detail.visible),
        _trade(report),
        *_what_to_do(report, detail),
        *_shared_edits(report, detail),
        *_findings(report, detail),
        _accept_entries(report, detail),
        _open_means(report, detail),
        _the_rest(report, detail),
        _footer(report),
    ]
    return gfm.blocks(parts) + "\n"


def verdict_only(report: Report) -> str:
    """Returns a comment that fits, whatever the names and texts."""
    return gfm.blocks([_verdict_heading(report), _headline(report), _footer(report)]) + "\n"


def failure(error: ErrorReport) -> str:
    parts = [
        _heading("❌ Evals: error", error.context),
        f"Nothing was compared: {gfm.prose(error.problem)}",
    ]
    if error.fix:
        parts.append(f"**To fix it:** {gfm.prose(error.fix)}")
    if error.to_paste:
        parts.append(gfm.fence(_whole_tables(error.to_paste), "toml"))
    if links := gfm.dotted(_links(error.context)):
        parts.append(f"<sub>{links}</sub>")
    return gfm.blocks(parts) + "\n"


def _whole_tables(toml: str) -> str:
    """Returns as many of the first tables as a comment has room for."""
    if len(toml) <= _LONGEST_PASTE:
        return toml
    return toml[:_LONGEST_PASTE].rpartition("\n\n")[0]


def _heading(text: str, context: Context) -> str:
    if context.title:
        text += f" · {gfm.code(context.title)}"
    return HEADING + text


def _verdict_heading(report: Report) -> str:
    sign = _SIGNS["block" if report.fails_a_gate else report.verdict]
    text = f"{sign} Evals: {report.verdict.replace('-', ' ')}"
    if report.qualifier:
        text += f" ({report.qualifier})"
    return _heading(text, report.context)


def _headline(report: Report) -> str:
    headline = gfm.prose(report.headline)
    if report.waiver and report.waiver.url:
        return f"{headline} [See the comment]({report.waiver.url}). It accepts this:"
    if report.waiver:
        return f"{headline} It accepts this:"
    return headline


def _trade(report: Report) -> str:
    return gfm.blocks(f"**{line.about}:** {gfm.prose(line.text)}" for line in report.trade)


def _step(step: Step) -> str:
    text = gfm.prose(step.text)
    return f"{text} [Open that run]({step.run_url})." if step.run_url else text


def _what_to_do(report: Report, detail: Detail) -> Iterator[str]:
    steps = list(map(_step, report.next_steps[: max(3, detail.visible)]))
    if report.accept_command:
        steps.append(
            "Intended? Someone with write permission can comment "
            f"{gfm.code(report.accept_command, 400)}, with a real reason, and re-run the job."
        )
    if len(steps) == 1:
        yield f"**Next:** {steps[0]}"
    elif steps:
        yield f"**Next:**\n{gfm.bullets(steps)}"

    if report.direction_lines and len(report.direction_lines) <= 40 * detail.text:
        yield (
            "**Say which way is good** for each field that is not known, by adding this to "
            f"{gfm.code(report.context.settings_path)}:"
        )
        yield gfm.fence(report.direction_lines, "toml")


def _shared_edits(report: Report, detail: Detail) -> Iterator[str]:
    for edit in report.shared_edits[: detail.visible]:
        texts = cases.exhibits(edit.exhibits(detail.text))
        yield gfm.folded(gfm.html_prose(edit.title), texts, is_open=True)


def _findings(report: Report, detail: Detail) -> Iterator[str]:
    entries = report.findings
    if not entries:
        return
    yield f"#### {report.findings_title} ({len(entries):,})"
    opened = list(entries[: detail.opened])
    if not any(entry[0].exhibits(detail.text, mark_words=False) for entry in opened):
        # A fold with nothing in it only costs a click.
        yield cases.table(report, opened)
    else:
        for position, entry in enumerate(opened):
            is_open = position == 0 and not report.waiver and not report.shared_edits
            yield cases.finding(report, entry, detail.text, is_open=is_open)
    if others := entries[detail.opened :]:
        table = cases.table(report, others[: detail.findings])
        rows = gfm.blocks([table, gfm.left_out(len(others) - detail.findings)])
        yield gfm.folded(plural(len(others), "more case"), rows) if opened else rows


def _accept_entries(report: Report, detail: Detail) -> str:
    if report.accept_entries is None or (report.accept_command and not detail.is_summary):
        return ""
    toml, remarks = report.accept_entries.first(detail.visible)
    path = gfm.code(report.context.settings_path)
    how_long = "It holds until you remove it."
    if report.context.on_base_branch:
        how_long = "It covers this change, and no later one."
    elif report.context.job_url:
        how_long = "It holds for this pull request only."
    parts = [
        f"Add this to {path}, and write the reason. {how_long}",
        gfm.fence(toml, "toml"),
        *remarks,
    ]
    return gfm.folded("Intended? Accept it in the settings", gfm.blocks(parts))


def _open_means(report: Report, detail: Detail) -> str:
    if not report.counts:
        return tables.means(report, report.means, 2 * detail.visible)
    changed = [row for row in report.means if row.direction]
    changed.sort(key=lambda row: row.direction != "worse")
    return tables.means(report, changed, min(_MOST_OPEN_MEANS, detail.visible))


def _the_rest(report: Report, detail: Detail) -> str:
    parts = [gfm.sentences(report.notes, detail.visible)]
    contents = []
    if report.notes:
        contents.append(plural(len(report.notes), "note"))
    if report.counts:
        contents.append("means")
        most = 2 * detail.visible + detail.folded
        parts.append(tables.means(report, report.means, most, intervals=True))
        parts.append(report.counts)
    groups = [group for group in report.groups if detail.is_summary or group.weight != "jitter"]
    if groups:
        contents.append("other cases" if report.findings else "cases")
    for group in groups:
        parts += _group(report, group, detail)
    if detail.is_summary:
        parts.append(tables.tags(report, detail.folded))
    parts.append(tables.flags(report, detail.folded))

    contents.append("what was read")
    parts += ["**What was read**", gfm.sentences(report.sources, detail.visible)]
    script = "\n".join(report.context.commands)
    repeat_title = "To repeat this comparison"
    if report.rechecks and " --recheck " not in script:
        repeat_title += " without the rechecks"
    if script and len(script) <= 40 * detail.text:
        parts += [f"**{repeat_title}**", gfm.fence(script, "sh")]
    return gfm.folded(f"Details: {', '.join(contents)}", gfm.blocks(parts))


def _group(report: Report, group: Group, detail: Detail) -> Iterator[str]:
    yield f"**{group.title}**"
    most = detail.visible if group.weight == "weighty" else detail.folded
    if most:
        entries = [[case] for case in group.cases[:most]]
        yield cases.table(report, entries)
        yield gfm.left_out(len(group.cases) - most)


def _footer(report: Report) -> str:
    parts = [_baseline(report)]
    if report.history_runs:
        parts.append(f"{plural(report.history_runs, 'run')} of history")
    parts.append(report.rechecks)
    if report.only_model:
        parts.append(f"model {gfm.code(report.only_model)}")
    parts += _links(report.context)
    return f"<sub>{gfm.dotted(parts)}</sub>"


def _baseline(report: Report) -> str:
    if report.baseline_is_new:
        return "Baseline: a new run of the base commit"
    if origin := report.context.origin:
        text = (
            f"Baseline: [`{origin.sha[:7]}`]({origin.commit_url}) on {gfm.code(origin.branch)}, "
            f"from [a run]({origin.run_url}) {origin.age}"
        )
        if origin.behind:
            text += f", {plural(origin.behind, 'commit')} behind"
        return text
    files = report.baseline_files
    if not files:
        return "No baseline"
    text = f"Baseline: {gfm.code(files[0])}"
    if len(files) > 1:
        text += f" and {plural(len(files) - 1, 'more file')}"
    return text


def _links(context: Context) -> Iterator[str]:
    if context.head_sha:
        yield f"for `{context.head_sha[:7]}`"
    if context.page_url:
        yield f"[full report]({context.page_url})"
    if context.job_url:
        yield f"[job summary]({context.job_url})"
