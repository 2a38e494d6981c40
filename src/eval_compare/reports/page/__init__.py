"""The HTML report: one file that works offline. Cases travel as data, and the script draws them as text."""

import base64
import hashlib
from functools import lru_cache
from importlib.resources import files
from typing import Any

import jinja2

from eval_compare.core.result import Comparison, Pair
from eval_compare.core.runs import PASSED, as_text
from eval_compare.errors import EvalCompareError
from eval_compare.reports import phrases
from eval_compare.reports.context import Context
from eval_compare.reports.excerpt import excerpts

_MOST_CASES = 50_000
_TEXT_IN_ALL = 30_000_000
_SHORTEST_TEXT, _LONGEST_TEXT = 300, 20_000
_FULL_TEXT_CASES = 200


def render(comparison: Comparison, context: Context) -> str:
    cases, redact = comparison.cases, context.redact
    unchanged = [pair for pair in cases.still_failing if pair.status == "unchanged"]
    pairs = [
        *cases.regressed,
        *cases.removed,
        *cases.unscored,
        *cases.improved,
        *unchanged,
        *cases.added,
    ]
    shown = pairs[:_MOST_CASES]
    length = max(_SHORTEST_TEXT, min(_LONGEST_TEXT, _TEXT_IN_ALL // 5 // max(1, len(shown))))
    notes = [*context.notes, *comparison.warnings]
    if len(pairs) > len(shown):
        notes.append(
            f"This page lists the first {len(shown):,} of {len(pairs):,} cases. The JSON report has them all."
        )
    name = lru_cache(maxsize=None)(redact)

    def case(position: int, pair: Pair) -> dict[str, object]:
        room = _LONGEST_TEXT if position < _FULL_TEXT_CASES else length
        before, after = comparison.evidence(pair)
        old, new = as_text(before.output), as_text(after.output)
        metric = phrases.record_metric(pair)
        texts = {
            "input": after.input or before.input,
            "expected": after.expected or before.expected,
            "reason": after.reason,
            "error": after.error or before.error,
        }
        found: dict[str, object] = {
            "id": redact(pair.case_id),
            "model": name(pair.model),
            "status": "still failing" if pair.status == "unchanged" else pair.status,
            "severity": pair.level.name and name(pair.level.name),
            "serious": pair.level.serious,
            "flaky": pair.flaky,
            "accepted": pair.accepted and name(pair.accepted.reason),
            "tags": list(map(name, comparison.tags_of(pair))),
            "what": name(phrases.what_happened(comparison, pair)),
            "gains": {name(own.metric): own.gain for own in pair.changes},
            "record": phrases.record(comparison, pair),
            "metric": name(metric),
            "history": comparison.record(pair, metric)[::-1],
            "now": comparison.values(pair).get(metric) if pair.status != "removed" else None,
            "identical": bool(old) and old == new,
            **dict(zip(("before", "after"), excerpts(old, new, room, redact), strict=True)),
            **{key: redact.start_of(as_text(value), room) for key, value in texts.items() if value},
        }
        return {
            key: value
            for key, value in found.items()
            if value or (key == "now" and value is not None)
        }

    return _page(
        context,
        verdict=comparison.verdict.recommendation,
        reason=comparison.verdict.reason,
        sentences=[*phrases.other_failures(comparison), *phrases.noise_note(comparison)],
        notes=notes,
        counts=phrases.counts(comparison),
        rows=list(phrases.table_rows(comparison)),
        several=phrases.has_models(comparison),
        flags=comparison.flag_deltas,
        sources=phrases.sources(comparison),
        data={
            "passed": PASSED,
            "cases": [case(position, pair) for position, pair in enumerate(shown)],
        },
    )


def failure(error: EvalCompareError, context: Context) -> str:
    return _page(context, verdict="error", reason=error.problem, sentences=[error.fix])


def _page(context: Context, **values: Any) -> str:
    assets = {
        name: files(__name__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "page.js")
    }
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["redact"] = context.redact
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script_hash = base64.b64encode(hashlib.sha256(assets["page.js"].encode()).digest()).decode()
    return environment.from_string(assets["page.html"]).render(
        context=context,
        style=assets["page.css"],
        script=assets["page.js"],
        script_hash=script_hash,
        **values,
    )
