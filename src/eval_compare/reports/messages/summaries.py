"""The sentences that sum a comparison up: its counts, its rechecks, and what was read."""

from collections.abc import Iterable, Sequence

from eval_compare.core.model.result import Comparison, File
from eval_compare.errors import plural, quote_some
from eval_compare.reports.messages.cases import listed
from eval_compare.reports.messages.scope import Scope

_MOST_SKIPPED = 10


def qualifier(scope: Scope) -> tuple[str, str]:
    """Returns a word to go with the verdict, and what it means. Both may be empty."""
    comparison = scope.comparison
    if comparison.verdict == "block" and scope.context.is_only_reported:
        return "only reported", ""
    if comparison.waiver:
        return "accepted", ""
    if comparison.verdict == "block" and comparison.confirmed:
        return "confirmed", "This block is confirmed: a case did badly in several tries."
    if comparison.verdict == "block" and comparison.suspects:
        return "unconfirmed", "This block is unconfirmed: more tries of some cases could lift it."
    return "", ""


def counts_sentence(scope: Scope) -> str:
    """Returns each status against the baseline alone. It is empty where nothing was compared."""
    if not scope.comparison.models:
        return ""
    cases = scope.comparison.cases
    flaky = sum(case.flaky for case in cases.regressed)
    parts = []
    for status, count in cases.counts.items():
        if not count:
            continue
        part = f"{count:,} {status}"
        if status == "regressed" and flaky:
            part += f" ({flaky:,} flaky)"
        if status == "improved" and cases.fixed:
            part += f" ({len(cases.fixed):,} fixed)"
        parts.append(part)
    unit = "Results (one per case and model)" if scope.several_models else "Cases"
    return f"{unit} against the baseline run alone: {' · '.join(parts)}."


def rechecks_sentence(comparison: Comparison) -> str:
    """Returns what the further tries cost. It is empty where there were none."""
    rechecks = comparison.rechecks
    counts = {
        "recheck": rechecks.runs,
        "base recheck": rechecks.base_runs,
        "earlier attempt": rechecks.attempts,
    }
    parts = [plural(count, noun) for noun, count in counts.items() if count]
    runs = plural(rechecks.case_runs + rechecks.base_case_runs, "extra case run")
    return f"{runs} in {listed(parts)}" if parts else ""


def sources(comparison: Comparison) -> list[str]:
    baseline, candidate = comparison.baseline, comparison.candidate
    sentences = [
        *what_was_read("Baseline", baseline.files, baseline.skipped),
        *what_was_read("Candidate", candidate.files, candidate.skipped),
    ]
    if unknown := comparison.unknown_fields:
        fields = plural(len(unknown), "field")
        sentences.append(f"Not judged: {fields} of unknown meaning ({quote_some(unknown)}).")
    return sentences


def what_was_read(side: str, files: Iterable[File], skipped: Sequence[str]) -> list[str]:
    alike: dict[tuple[str, str], list[str]] = {}
    for file in files:
        alike.setdefault((file.format, file.fields), []).append(file.file)

    sentences = []
    for (format_name, fields), names in alike.items():
        sentences.append(f"{side}: {quote_some(names, 3)}, read as {format_name}: {fields}.")
    for problem in skipped[:_MOST_SKIPPED]:
        sentences.append(f"Set aside: {problem}")
    if len(skipped) > _MOST_SKIPPED:
        sentences.append(f"Set aside: {plural(len(skipped) - _MOST_SKIPPED, 'more file')}.")
    return sentences
