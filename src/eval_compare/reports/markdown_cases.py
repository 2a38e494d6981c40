"""The cases in a comment: regressions with their evidence, what must stay visible, and what is folded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eval_compare.core.result import Comparison, Pair
from eval_compare.core.runs import as_text
from eval_compare.errors import plural, quote
from eval_compare.reports import phrases
from eval_compare.reports.context import Context
from eval_compare.reports.excerpt import Marked, excerpts, marked
from eval_compare.reports.gfm import Writer, folded, html_text, table

_LONGEST_GLOB = 300


class Detail(NamedTuple):
    opened: int
    """Regressions that open to their evidence."""
    text: int
    """Characters of each text."""
    regressions: int
    """Further regressions, as rows."""
    visible: int
    """Items of each list that is never folded."""
    folded: int
    """Rows of each folded list."""


class CaseSections:
    def __init__(self, comparison: Comparison, context: Context, detail: Detail, rest: str) -> None:
        self._comparison = comparison
        self._context = context
        self._detail = detail
        self._rest = rest
        self._write = Writer(context.redact)
        self._several = phrases.has_models(comparison)

    def left_out(self, count: int) -> list[str]:
        return [f"_{count:,} more not shown. {self._rest}_"] if count > 0 else []

    def blocks(self) -> Iterator[str]:
        cases, detail = self._comparison.cases, self._detail
        open_cases = [
            pair
            for pair in cases.regressed
            if not pair.accepted and (not pair.flaky or pair.level.serious)
        ]
        # What blocks comes first, so that the case behind the verdict is never the one left out.
        open_cases.sort(key=lambda pair: not pair.blocks)
        if open_cases:
            yield f"#### Regressions ({len(open_cases):,})"
            yield from (
                self._evidence(pair, first=pair is open_cases[0])
                for pair in open_cases[: detail.opened]
            )
            if others := open_cases[detail.opened :]:
                yield self._fold(plural(len(others), "more regression"), others, detail.regressions)

        gone = sorted(
            (pair for pair in (*cases.removed, *cases.unscored) if not pair.accepted),
            key=lambda pair: (not pair.blocks, not pair.level.serious, not pair.lost),
        )
        known = [
            pair
            for pair in cases.still_failing
            if pair.level.serious and pair.status != "regressed"
        ]
        accepted = [
            pair for pair in (*cases.regressed, *cases.removed, *cases.unscored) if pair.accepted
        ]
        for title, pairs in (
            ("Removed or unscored", gone),
            ("Serious and still failing", known),
            ("Accepted", accepted),
        ):
            if pairs:
                serious = min(detail.regressions, sum(pair.level.serious for pair in pairs))
                yield from (
                    f"#### {title} ({len(pairs):,})",
                    self._rows(pairs, max(detail.visible, serious)),
                )
        yield from self._how_to_accept(open_cases, gone)

        flaky = [
            pair
            for pair in cases.regressed
            if pair.flaky and not pair.accepted and not pair.level.serious
        ]
        failing = [
            pair
            for pair in cases.still_failing
            if not pair.level.serious and pair.status == "unchanged"
        ]
        for title, pairs in (
            (f"{plural(len(flaky), 'flaky case')} fell", flaky),
            (f"{len(cases.improved):,} improved", cases.improved),
            (f"{len(cases.added):,} added", cases.added if self._comparison.models else []),
            (f"{len(failing):,} {'more ' * bool(known)}still failing", failing),
        ):
            if pairs:
                yield self._fold(title, pairs, detail.folded)
        yield from self._breakdowns()

    def _fold(self, title: str, pairs: Sequence[Pair], most: int) -> str:
        return folded(title, self._rows(pairs, most))

    def _rows(self, pairs: Sequence[Pair], most: int) -> str:
        write, comparison = self._write, self._comparison

        def why(pair: Pair) -> str:
            error = phrases.error_of(comparison, pair) if pair.status == "unscored" else ""
            text = pair.accepted.reason if pair.accepted else error.strip().partition("\n")[0]
            return write.code(text) if text else ""

        rows = [
            (
                write.code(pair.case_id),
                write.code(pair.model) if self._several else "",
                self._severity(pair, in_html=False),
                write.prose(phrases.what_happened(comparison, pair, 2)),
                phrases.record(comparison, pair),
                why(pair),
            )
            for pair in pairs[:most]
        ]
        header = ("Case", "Model", "Severity", "Result", "On the base branch", "Why")
        return "\n\n".join(
            [*([table(header, rows)] if rows else []), *self.left_out(len(pairs) - len(rows))]
        )

    def _severity(self, pair: Pair, *, in_html: bool) -> str:
        if not pair.level.name:
            return ""
        name = pair.level.name
        if name not in ("Low", "Medium", "High", "Critical"):
            name = self._write.html_code(name, 40) if in_html else self._write.code(name, 40)
        return f"<b>{name}</b>" if pair.level.serious else name

    def _evidence(self, pair: Pair, *, first: bool) -> str:
        write, comparison, length = self._write, self._comparison, self._detail.text
        parts = (
            self._severity(pair, in_html=True),
            write.html_code(pair.case_id)
            + (f" on {write.html_code(pair.model)}" if self._several else ""),
            write.prose(phrases.what_happened(comparison, pair, 2), in_html=True),
            "flaky" if pair.flaky else "",
            phrases.record(comparison, pair),
        )
        before, after = comparison.evidence(pair)

        def cell(value: object) -> str:
            text = self._context.redact.start_of(as_text(value), length)
            return f"<code>{html_text(text)}</code>" if text.strip() else ""

        old, new = as_text(before.output), as_text(after.output)
        if old and old == new:
            outputs = [("Output", f"Identical: only the grade moved.<br>{cell(new)}")]
        else:
            was, now = marked(*excerpts(old, new, length, self._context.redact))
            outputs = (
                [("Before", _marks(was, "del")), ("After", _marks(now, "ins"))]
                if old or new
                else []
            )
        changes = "<br>".join(
            write.prose(phrases.change(own), in_html=True)
            for own in pair.changes[: 2 * self._detail.visible]
        )
        rows = [
            ("Input", cell(after.input or before.input)),
            ("Expected", cell(after.expected)),
            *outputs,
            ("Reason", cell(after.reason)),
            ("Error", cell(after.error)),
            (
                "Scores",
                changes if len(pair.changes) > min(2, len(phrases.main_changes(pair))) else "",
            ),
        ]
        body = "".join(
            f'<tr><th align="left" valign="top">{name}</th><td>{text}</td></tr>'
            for name, text in rows
            if text
        )
        no_text = (
            "The results hold no text for this case."
            if comparison.lineup.naming.show_text
            else "Text is hidden by `show-text = false`."
        )
        return folded(
            " · ".join(filter(None, parts)),
            f"<table>{body}</table>" if body else no_text,
            is_open=first and bool(body),
        )

    def _how_to_accept(self, regressed: Sequence[Pair], gone: Sequence[Pair]) -> Iterator[str]:
        comparison, path = self._comparison, self._context.settings_path
        gates = {own.gate for own in comparison.gate_failures}
        by_gate = bool(gates & {"alpha", "max-regression", "max-case-regression"})
        pairs = [
            *(pair for pair in regressed if pair.blocks or by_gate),
            *(
                pair
                for pair in gone
                if (pair.status == "removed" or pair.unchecked)
                and (pair.blocks or "max-lost" in gates)
            ),
        ]
        if not pairs:
            return
        header = "[[tool.eval-compare.accept]]" if path.endswith("pyproject.toml") else "[[accept]]"
        shown = pairs[: self._detail.visible]
        entries = [
            f"{header}\ncase = {quote(_glob(pair.case_id))}\n"
            + (f"model = {quote(_glob(pair.model))}\n" if self._several else "")
            + 'reason = "Say why this is intended"'
            for pair in shown
        ]
        more = (
            f"\n\nThat leaves {len(pairs) - len(shown):,} more. One entry with a glob covers many."
            if len(pairs) > len(shown)
            else ""
        )
        body = f"Add this to {self._write.code(path)}. It holds for this pull request only.\n\n"
        yield folded(
            "Intended? Accept it", body + self._write.fence("\n\n".join(entries), "toml") + more
        )

    def _breakdowns(self) -> Iterator[str]:
        code, most = self._write.code, self._detail.folded
        tags = [
            (tag, own)
            for tag, own in self._comparison.tags.items()
            if own.regressed or own.improved
        ]
        flags = sorted(self._comparison.flag_deltas.items(), key=lambda item: -item[1].delta)
        if tags and most:
            rows = [
                (code(tag), f"{own.pairs:,}", f"{own.regressed:,}", f"{own.improved:,}")
                for tag, own in tags[:most]
            ]
            yield folded(
                "By tag",
                "\n\n".join(
                    [
                        table(("Tag", "Cases", "Regressed", "Improved"), rows),
                        *self.left_out(len(tags) - most),
                    ]
                ),
            )
        if any(own.delta for _, own in flags) and most:
            moves = [
                (code(flag), f"{own.baseline:,} → {own.candidate:,}", f"{own.delta:+,}")
                for flag, own in flags[:most]
            ]
            yield folded(
                "By flag",
                "\n\n".join(
                    [
                        table(("Flag", "Baseline → now", "Change"), moves),
                        *self.left_out(len(flags) - most),
                    ]
                ),
            )


def _glob(name: str) -> str:
    """A glob that covers the name, and that survives being shown and pasted."""
    if len(name) > _LONGEST_GLOB:
        name = (name[:_LONGEST_GLOB].rpartition(" ")[0] or name[:_LONGEST_GLOB]) + "*"
    return "".join(char if char.isprintable() else "?" for char in name)


def _marks(pieces: Marked, tag: str) -> str:
    def mark(piece: str) -> str:
        words = piece.rstrip() or piece
        return f"<{tag}>{html_text(words)}</{tag}>{html_text(piece[len(words) :])}"

    text = "".join(mark(piece) if changed else html_text(piece) for piece, changed in pieces)
    return f"<code>{text}</code>" if text.strip() else "(empty)"
