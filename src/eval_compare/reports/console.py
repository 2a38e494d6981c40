"""The comparison for a terminal: the verdict, the means, then every regressed case."""

from collections.abc import Iterator, Sequence

from click import style

from eval_compare.core.result import Comparison, Pair
from eval_compare.errors import quote
from eval_compare.reports import phrases
from eval_compare.reports.context import Context
from eval_compare.reports.terminal import aligned, inert

_COLOURS = {"block": "red", "review": "yellow", "pass": "green", "not-compared": "cyan"}
_OTHER_CASES = 20


def render(comparison: Comparison, context: Context) -> str:
    return "\n".join(_lines(comparison, context))


def _lines(comparison: Comparison, context: Context) -> Iterator[str]:
    verdict, cases, redact = comparison.verdict, comparison.cases, context.redact
    word = style(
        f"{verdict.recommendation.upper()}:", fg=_COLOURS[verdict.recommendation], bold=True
    )
    yield f"{word} {inert(verdict.reason, redact)}"
    for sentence in (*phrases.other_failures(comparison), *phrases.noise_note(comparison)):
        yield inert(sentence, redact)
    if rows := list(phrases.table_rows(comparison)):
        named = phrases.has_models(comparison) or phrases.only_model(comparison)
        header = (
            "Model" if named else "",
            "Metric",
            "Baseline",
            "Candidate",
            "Change",
            "95% interval",
        )
        cells = [
            (
                row.model if named else "",
                row.metric,
                row.before,
                row.after,
                row.change,
                row.interval,
            )
            for row in rows
        ]
        first, *others = aligned([header, *cells], redact)
        yield from ("", style(first, bold=True))
        for row, line in zip(rows, others, strict=True):
            yield style(line, fg="green" if row.gain > 0 else "red") if row.gain else line
        yield from ("", phrases.counts(comparison))
    for title, pairs, most in (
        ("Regressed, worst first", cases.regressed, len(cases.regressed)),
        ("Removed", cases.removed, _OTHER_CASES),
        ("Unscored", cases.unscored, _OTHER_CASES),
        (
            "Serious and still failing",
            [pair for pair in cases.still_failing if pair.level.serious],
            _OTHER_CASES,
        ),
        ("Added", cases.added if rows else [], _OTHER_CASES),
    ):
        if pairs:
            yield from ("", style(f"{title} ({len(pairs):,})", bold=True))
            yield from _case_lines(comparison, pairs[:most], context)
            if len(pairs) > most:
                yield f"  and {len(pairs) - most:,} more, which --json and --html list"
    if moved := {flag: own for flag, own in comparison.flag_deltas.items() if own.delta}:
        yield from ("", style("Flags", bold=True))
        yield from aligned(
            ((flag, f"{own.baseline} → {own.candidate}") for flag, own in moved.items()), redact
        )
    yield ""
    for warning in (*context.notes, *comparison.warnings):
        yield f"{style('Note:', fg='yellow')} {inert(warning, redact)}"
    yield from (style(inert(line, redact), dim=True) for line in phrases.sources(comparison))


def _case_lines(comparison: Comparison, pairs: Sequence[Pair], context: Context) -> list[str]:
    several = phrases.has_models(comparison)

    def remarks(pair: Pair) -> str:
        error = phrases.error_of(comparison, pair) if pair.status == "unscored" else ""
        parts = (
            "flaky" if pair.flaky else "",
            phrases.record(comparison, pair),
            f"accepted: {quote(pair.accepted.reason)}" if pair.accepted else "",
            context.redact.start_of(error, 100),
        )
        return "; ".join(filter(None, parts))

    rows = (
        (
            pair.level.name or "",
            pair.case_id,
            pair.model if several else "",
            phrases.what_happened(comparison, pair),
            remarks(pair),
        )
        for pair in pairs
    )
    return aligned(rows, context.redact)
