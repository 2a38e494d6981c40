"""What `inspect` and `calibrate` print."""

from collections import Counter
from collections.abc import Iterator

from eval_compare.core.calibration import Calibration
from eval_compare.core.keyed import Lineup
from eval_compare.core.means import means_of
from eval_compare.core.runs import PASSED, as_text
from eval_compare.core.wording import metric_of, number
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports import phrases
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import aligned, inert

_EXAMPLES = 5
_FLAKIEST = 10


def inspection(lineup: Lineup, redact: Redactor) -> Iterator[str]:
    run = lineup.runs[0]
    tables = run.run.tables
    cases = sorted(
        (key, model, row) for model, rows in run.cases.items() for key, row in rows.items()
    )
    unscored = sum(not run.values(row) for _, _, row in cases)
    severities = Counter(run.labels[row].severity for _, _, row in cases)
    trials = f", with up to {max(map(len, run.trials.values()))} trials each" if run.trials else ""
    facts = [
        *phrases.what_was_read("File", run.run),
        f"Cases: {len({key for key, _, _ in cases}):,} under "
        f"{plural(len(run.cases), 'model')}{trials}. Unscored: {unscored:,}.",
        f"Suite: {quote_some(sorted({suite for table in tables for suite in table.suites}))}.",
        "Severity: "
        + (
            ", ".join(f"{quote(name)} {n:,}" for name, n in severities.most_common() if name)
            or "none"
        )
        + ".",
        f"Usage: {', '.join(run.usage) or 'none'}.",
        *(f"Incomplete: {quote(table.file)} {table.aborted}." for table in tables if table.aborted),
        *(f"Note: {warning}" for table in tables for warning in table.warnings),
    ]
    yield from (inert(fact, redact) for fact in facts)
    means = [
        (model, metric, number(value), "lower" if lineup.directions.sign(metric) < 0 else "higher")
        for model in run.cases
        for metric, value in means_of(run, model).items()
    ]
    yield from ("", *aligned([("Model", "Metric", "Mean", "Better is"), *means], redact), "")

    def example(key: str, row: int) -> tuple[str, str, str]:
        values = ", ".join(f"{name} {number(value)}" for name, value in run.values(row).items())
        output = as_text(run.evidence(row).output) if lineup.naming.show_text else ""
        return lineup.naming.name(key), values or "unscored", redact.start_of(output, 60)

    first_model = [(key, row) for key, model, row in cases if model == cases[0][1]]
    yield from aligned(
        [("First cases", "Values", "Output"), *(example(*own) for own in first_model[:_EXAMPLES])],
        redact,
    )


def calibration(result: Calibration, redact: Redactor) -> Iterator[str]:
    blocked = result.verdicts["block"]
    causes = ", ".join(f"{cause} {times}" for cause, times in result.causes.items())
    yield f"Replayed {result.runs} runs of {plural(result.cases, 'case')}, each in turn as the candidate."
    yield ""
    yield (
        f"Blocked an unchanged system: {blocked} of {result.runs} ({blocked / result.runs:.0%})"
        + (f", by {causes}" if causes else "")
    )
    yield f"Asked for review: {result.verdicts['review']} of {result.runs}"
    yield ""
    yield inert(f"Cases that move on {metric_of(result.metric)}: {len(result.flaky):,}", redact)
    if result.flaky:
        several = len({own.model for own in result.flaky}) > 1
        rows = [
            (
                own.case_id,
                own.model if several else "",
                f"failed {sum(value < 1 for value in own.values)} of {len(own.values)}"
                if result.metric == PASSED
                else f"{number(min(own.values))} to {number(max(own.values))}",
                plural(own.flips, "flip"),
            )
            for own in result.flaky[:_FLAKIEST]
        ]
        yield from aligned([("Flakiest", "", "", ""), *rows], redact)
    yield ""
    if result.reliable_from:
        share = result.reliable_from / result.cases
        yield (
            f"A break of {plural(result.reliable_from, 'case')} "
            f"({number(share * 100, 2)}%) is caught at least 4 times in 5."
        )
    else:
        yield "No break of up to half the cases is caught reliably. Add cases or runs, or set a limit."
    yield from aligned(
        [
            ("Cases broken", "Caught"),
            *((f"{own.broken:,}", f"{own.caught / own.tries:.0%}") for own in result.catches),
        ],
        redact,
    )
    yield from (inert(f"Note: {warning}", redact) for warning in result.warnings)
