"""The pull request comment and the job summary: what goes in, in which order, and what gives way."""

from collections.abc import Iterator

from eval_compare.core.means import means_of
from eval_compare.core.result import Comparison
from eval_compare.core.runs import PASSED
from eval_compare.core.wording import number
from eval_compare.errors import EvalCompareError, plural
from eval_compare.reports import phrases
from eval_compare.reports.context import Context
from eval_compare.reports.gfm import Writer, bullets, folded, table
from eval_compare.reports.markdown_cases import CaseSections, Detail

COMMENT_CHARACTERS = 65_000
"""GitHub takes 65,536, and the rest is for the sticky comment's marker."""
SUMMARY_BYTES = 1_000_000

HEADING = "### "
"""How every comment starts."""
_SIGNS = {"block": "⛔", "review": "⚠️", "pass": "✅", "not-compared": "⚪"}
_VISIBLE_MEANS = 12

# Each step gives up the least important detail that is left. The last fits whatever the text.
_COMMENT = (
    Detail(opened=10, text=700, regressions=100, visible=25, folded=50),
    Detail(opened=10, text=700, regressions=50, visible=10, folded=10),
    Detail(opened=10, text=300, regressions=30, visible=10, folded=0),
    Detail(opened=5, text=300, regressions=10, visible=5, folded=0),
    Detail(opened=2, text=200, regressions=3, visible=2, folded=0),
    Detail(opened=1, text=100, regressions=0, visible=1, folded=0),
)
_SUMMARY = (
    Detail(opened=100, text=2000, regressions=2000, visible=200, folded=300),
    Detail(opened=100, text=700, regressions=2000, visible=100, folded=100),
    Detail(opened=40, text=700, regressions=500, visible=50, folded=50),
    *_COMMENT,
)


def comment(comparison: Comparison, context: Context) -> str:
    rest = (
        "The job summary and the HTML report have more."
        if context.job_url
        else "The JSON and HTML reports have them all."
    )
    drafts = (_render(comparison, context, detail, rest) for detail in _COMMENT)
    return next(text for text in drafts if len(text) <= COMMENT_CHARACTERS)


def summary(comparison: Comparison, context: Context) -> str:
    drafts = (
        _render(comparison, context, detail, "The JSON and HTML reports have them all.")
        for detail in _SUMMARY
    )
    return next(text for text in drafts if len(text.encode()) <= SUMMARY_BYTES)


def failure(error: EvalCompareError, context: Context) -> str:
    write = Writer(context.redact)
    lines = [
        _heading("❌ Evals: error", context, write),
        f"Nothing was compared: {write.prose(error.problem)}",
    ]
    lines += [f"**To fix it:** {write.prose(error.fix)}"] if error.fix else []
    lines += [f"<sub>{footer}</sub>"] if (footer := " · ".join(_where(context))) else []
    return "\n\n".join(lines) + "\n"


def _heading(text: str, context: Context, write: Writer) -> str:
    return HEADING + text + (f" · {write.code(context.title)}" if context.title else "")


def _render(comparison: Comparison, context: Context, detail: Detail, rest: str) -> str:
    write = Writer(context.redact)
    sections = CaseSections(comparison, context, detail, rest)

    def some(sentences: list[str], prefix: str) -> str:
        shown = [prefix + write.prose(sentence) for sentence in sentences[: detail.visible]]
        return bullets(shown + sections.left_out(len(sentences) - len(shown)))

    verdict = comparison.verdict.recommendation
    sign = _SIGNS["block" if comparison.gate_failures else verdict]
    blocks = [
        _heading(f"{sign} Evals: {verdict.replace('-', ' ')}", context, write),
        write.prose(comparison.verdict.reason),
        some(phrases.other_failures(comparison), "**Gate failed:** "),
        *_means(comparison, write, sections, detail),
        " ".join(
            [f"{phrases.counts(comparison)}.", *map(write.prose, phrases.noise_note(comparison))]
        )
        if comparison.models
        else "",
        some([*context.notes, *comparison.warnings], "**Note:** "),
        *sections.blocks(),
        folded(
            "What was read, and how to reproduce this",
            "\n\n".join(
                [some(phrases.sources(comparison), ""), *_commands(context, write, detail)]
            ),
        ),
        f"<sub>{_footer(comparison, context, write)}</sub>",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _means(
    comparison: Comparison, write: Writer, sections: CaseSections, detail: Detail
) -> Iterator[str]:
    several, most = phrases.has_models(comparison), 2 * detail.visible + detail.folded
    if not comparison.models:
        run = comparison.lineup.runs[0]
        means = [(model, *item) for model in run.cases for item in means_of(run, model).items()]
        cells = (
            (
                write.code(model) if several else "",
                *(
                    ("pass rate", f"{number(value * 100)}%")
                    if metric == PASSED
                    else (write.code(metric), number(value))
                ),
            )
            for model, metric, value in means[:most]
        )
        yield from (
            table(("Model", "Metric", "This run"), cells),
            *sections.left_out(len(means) - most),
        )
        return

    def tabled(rows: list[phrases.Row]) -> str:
        cells = (
            (
                write.code(row.model) if several else "",
                write.code(row.metric) if row.is_users_name else row.metric,
                f"{row.before} → {row.after}",
                f"**{row.change}**" if row.gain < 0 else row.change,
                row.interval,
            )
            for row in rows[:most]
        )
        header = ("Model", "Metric", "Baseline → now", "Change", "95% interval")
        return "\n\n".join([table(header, cells), *sections.left_out(len(rows) - most)])

    rows = list(phrases.table_rows(comparison))
    room = _VISIBLE_MEANS // 2 if comparison.verdict.recommendation == "pass" else _VISIBLE_MEANS
    if len(rows) > room:
        telling = set(
            sorted((row for row in rows if row.gain), key=lambda row: row.gain > 0)[:room]
        )
        hidden = [row for row in rows if row not in telling]
        yield tabled([row for row in rows if row in telling]) if telling else ""
        yield folded(plural(len(hidden), "more mean" if telling else "mean"), tabled(hidden))
    else:
        yield tabled(rows)


def _commands(context: Context, write: Writer, detail: Detail) -> list[str]:
    script = "\n".join(context.commands)
    return [write.fence(script, "sh")] if script and len(script) <= 40 * detail.text else []


def _footer(comparison: Comparison, context: Context, write: Writer) -> str:
    baseline, *history = comparison.lineup.runs[1:]
    if origin := context.origin:
        behind = f", {plural(origin.behind, 'commit')} behind" if origin.behind else ""
        named = (
            f"Baseline: [`{origin.sha[:7]}`]({origin.commit_url}) on {write.code(origin.branch)}, "
            f"from [a run]({origin.run_url}) {origin.age}{behind}"
        )
    else:
        named = (
            f"Baseline: {write.code(baseline.run.name)}" if baseline.run.tables else "No baseline"
        )
    model = phrases.only_model(comparison)
    parts = [
        named,
        plural(len(history), "earlier run") if history else "",
        f"model {write.code(model)}" if model else "",
    ]
    return " · ".join(filter(None, [*parts, *_where(context)]))


def _where(context: Context) -> Iterator[str]:
    if context.head_sha:
        yield f"for `{context.head_sha[:7]}`"
    if context.job_url:
        yield f"[job summary]({context.job_url})"
