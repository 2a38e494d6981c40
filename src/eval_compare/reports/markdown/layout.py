"""What goes into a comment, and in which order.

The verdict, what to do next, the findings, the means that really changed, and one fold for
the rest.
"""

from collections.abc import Iterator

from eval_compare.errors import plural
from eval_compare.reports.context import Context
from eval_compare.reports.markdown import cases, gfm, tables
from eval_compare.reports.markdown.detail import Detail
from eval_compare.reports.messages.cases import PART_NAMES
from eval_compare.reports.view import ErrorView, View

HEADING = "### "
"""How every comment starts."""
_SIGNS = {"block": "⛔", "review": "⚠️", "pass": "✅", "not-compared": "⚪"}
_MOST_OPEN_MEANS = 8
_LONGEST_PASTE = 20_000


def report(view: View, detail: Detail) -> str:
    parts = [
        _verdict_heading(view),
        _headline(view),
        gfm.sentences(view.points, detail.visible),
        *_what_to_do(view, detail),
        *_shared_edits(view, detail),
        *_findings(view, detail),
        _accept_entries(view, detail),
        _open_means(view, detail),
        _the_rest(view, detail),
        _footer(view),
    ]
    return gfm.blocks(parts) + "\n"


def verdict_only(view: View) -> str:
    """It fits, whatever the names and texts."""
    return gfm.blocks([_verdict_heading(view), _headline(view), _footer(view)]) + "\n"


def failure(error: ErrorView) -> str:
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
    """As many of the first as a comment has room for."""
    if len(toml) <= _LONGEST_PASTE:
        return toml
    return toml[:_LONGEST_PASTE].rpartition("\n\n")[0]


def _heading(text: str, context: Context) -> str:
    if context.title:
        text += f" · {gfm.code(context.title)}"
    return HEADING + text


def _verdict_heading(view: View) -> str:
    sign = _SIGNS["block" if view.failed_gates else view.verdict]
    text = f"{sign} Evals: {view.verdict.replace('-', ' ')}"
    if view.qualifier:
        text += f" ({view.qualifier})"
    return _heading(text, view.context)


def _headline(view: View) -> str:
    headline = gfm.prose(view.headline)
    if view.waiver and view.waiver.url:
        return f"{headline} [See the comment]({view.waiver.url}). It accepts this:"
    if view.waiver:
        return f"{headline} It accepts this:"
    return headline


def _what_to_do(view: View, detail: Detail) -> Iterator[str]:
    steps = [gfm.prose(step) for step in view.next_steps[: max(3, detail.visible)]]
    if view.baseline_may_be_stale and (origin := view.context.origin):
        steps.append(
            f"Did the model change? The baseline is from [a run]({origin.run_url}) {origin.age}. "
            "Re-run that, and then this job."
        )
    if view.accept_command:
        steps.append(
            "Intended? Someone with write permission can comment "
            f"{gfm.code(view.accept_command, 400)}, with a real reason, and re-run the job."
        )
    if len(steps) == 1:
        yield f"**Next:** {steps[0]}"
    elif steps:
        yield f"**Next:**\n{gfm.bullets(steps)}"

    if view.direction_lines and len(view.direction_lines) <= 40 * detail.text:
        yield (
            "**Say which way is good** for each field that is not known, by adding this to "
            f"{gfm.code(view.context.settings_path)}:"
        )
        yield gfm.fence(view.direction_lines, "toml")


def _shared_edits(view: View, detail: Detail) -> Iterator[str]:
    for edit in view.shared_edits[: detail.visible]:
        summary = (
            f"The edit of the {PART_NAMES[edit.part]} in {plural(edit.cases, 'case')}, "
            f"as in {gfm.html_code(edit.example.case_id)}"
        )
        texts = cases.exhibits(edit.example.edit(edit.part, detail.text))
        yield gfm.folded(summary, texts, is_open=True)


def _findings(view: View, detail: Detail) -> Iterator[str]:
    entries = view.findings
    if not entries:
        return
    yield f"#### {view.findings_title} ({len(entries):,})"
    for position, entry in enumerate(entries[: detail.opened]):
        is_open = position == 0 and not view.waiver and not view.shared_edits
        yield cases.finding(view, entry, detail.text, is_open=is_open)
    if others := entries[detail.opened :]:
        rows = cases.table(view, others, detail.findings)
        yield gfm.folded(plural(len(others), "more case"), rows) if detail.opened else rows


def _accept_entries(view: View, detail: Detail) -> str:
    entries = view.accept_entries(detail.visible)
    if entries is None:
        return ""
    path = gfm.code(view.context.settings_path)
    how_long = "It holds until you remove it."
    if view.context.on_base_branch:
        how_long = "It covers this change, and no later one."
    elif view.context.job_url:
        how_long = "It holds for this pull request only."
    parts = [
        f"Add this to {path}, and write the reason. {how_long}",
        gfm.fence(entries.toml, "toml"),
        *entries.remarks,
    ]
    return gfm.folded("Intended? Accept it in the settings", gfm.blocks(parts))


def _open_means(view: View, detail: Detail) -> str:
    if not view.counts:
        return tables.means(view, view.means, 2 * detail.visible)
    changed = [row for row in view.means if row.direction]
    changed.sort(key=lambda row: row.direction != "worse")
    return tables.means(view, changed, min(_MOST_OPEN_MEANS, detail.visible))


def _the_rest(view: View, detail: Detail) -> str:
    parts = [gfm.sentences(view.notes, detail.visible)]
    contents = []
    if view.notes:
        contents.append(plural(len(view.notes), "note"))
    if view.counts:
        contents.append("means")
        most = 2 * detail.visible + detail.folded
        parts.append(tables.means(view, view.means, most, intervals=True))
        parts.append(view.counts)
    if view.groups:
        contents.append("other cases" if view.findings else "cases")
        parts += _groups(view, detail)
    parts += [tables.tags(view, detail.folded), tables.flags(view, detail.folded)]

    contents.append("what was read")
    parts += ["**What was read**", gfm.sentences(view.sources, detail.visible)]
    script = "\n".join(view.context.commands)
    if script and len(script) <= 40 * detail.text:
        title = "To repeat this comparison"
        if view.rechecks and " --recheck " not in script:
            title += ", without its second look"
        parts += [f"**{title}**", gfm.fence(script, "sh")]
    return gfm.folded(f"Details: {', '.join(contents)}", gfm.blocks(parts))


def _groups(view: View, detail: Detail) -> Iterator[str]:
    for group in view.groups:
        yield f"**{plural(len(group.cases), view.unit)} {group.name}**"
        most = detail.visible if group.is_weighty else detail.folded
        if most:
            yield cases.table(view, [[case] for case in group.cases], most)


def _footer(view: View) -> str:
    parts = [_baseline(view)]
    if view.history_runs:
        parts.append(plural(view.history_runs, "earlier run"))
    parts.append(view.rechecks)
    if view.only_model:
        parts.append(f"model {gfm.code(view.only_model)}")
    parts += _links(view.context)
    return f"<sub>{gfm.dotted(parts)}</sub>"


def _baseline(view: View) -> str:
    origin = view.context.origin
    if origin:
        text = (
            f"Baseline: [`{origin.sha[:7]}`]({origin.commit_url}) on {gfm.code(origin.branch)}, "
            f"from [a run]({origin.run_url}) {origin.age}"
        )
        if origin.behind:
            text += f", {plural(origin.behind, 'commit')} behind"
        return text
    files = view.baseline_files
    if not files:
        return "No baseline"
    text = f"Baseline: {gfm.code(files[0].file)}"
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
