"""What `inspect` and `calibrate` print."""

from collections.abc import Iterator

from eval_compare.core.history.calibration import RUNS_FOR_RECHECKS, Calibration, FlakyCase, Replay
from eval_compare.core.inspection import Inspection
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.numbers import number
from eval_compare.reports.messages.summaries import what_was_read
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import aligned, inert
from eval_compare.settings import direction_lines

_FLAKIEST = 10


def inspection(found: Inspection, settings_path: str, redact: Redactor) -> Iterator[str]:
    for fact in _facts(found):
        yield inert(fact, redact)

    means = [("Model", "Metric", "Mean", "Better is")]
    for model, metrics in found.source.means.items():
        for metric, value in metrics.items():
            better = "lower" if metric in found.lower_is_better else "higher"
            means.append((model, metric, number(value), better))
    yield ""
    yield from aligned(means, redact)

    examples = [("First cases", "Values", "Output")]
    for case_id, values, output in found.examples:
        shown = ", ".join(f"{name} {number(value)}" for name, value in values.items())
        examples.append((case_id, shown or "unscored", redact.start_of(output, 60)))
    yield ""
    yield from aligned(examples, redact)

    if found.unknown_fields:
        yield ""
        yield inert(
            f"The meaning of these fields is not known. Give it in {settings_path}:", redact
        )
        yield ""
        for line in direction_lines(found.unknown_fields, settings_path).split("\n"):
            yield inert(line, redact)


def _facts(found: Inspection) -> Iterator[str]:
    yield from what_was_read("File", found.source.files, found.source.skipped)
    models = plural(len(found.source.models), "model")
    trials = f", with up to {found.most_trials} trials each" if found.most_trials > 1 else ""
    yield f"Cases: {found.cases:,} under {models}{trials}. Unscored: {found.unscored:,}."
    yield f"Suite: {quote_some(found.suites)}."
    levels = [f"{quote(name)} {cases:,}" for name, cases in found.severities.most_common()]
    yield f"Severity: {', '.join(levels) or 'none'}."
    yield f"Usage: {', '.join(found.usage) or 'none'}."
    for file, cause in found.incomplete.items():
        yield f"Incomplete: {quote(file)} {cause}."
    for warning in found.warnings:
        yield f"Note: {warning}"


def calibration(result: Calibration, redact: Redactor) -> Iterator[str]:
    cases = plural(result.cases, "case")
    yield f"Replayed {result.runs} runs of {cases}, each in turn as the candidate."
    yield ""
    yield "Without rechecks"
    yield from _replay(result.one_run, result)
    yield ""
    if result.with_rechecks:
        yield "With rechecks (four of the runs serve as the rechecks, so there is less history)"
        yield from _replay(result.with_rechecks, result)
        yield f"  Extra case runs: {result.with_rechecks.extra_share:.1%} of one run"
    else:
        yield f"Give at least {RUNS_FOR_RECHECKS} runs to see the same with rechecks."
    yield ""
    yield from aligned(_catches(result), redact)
    yield ""
    yield from _flakiest(result, redact)
    for run, problem in result.left_out.items():
        yield inert(f"Note: {quote(run)} was left out: {problem}", redact)


def _replay(replay: Replay, result: Calibration) -> Iterator[str]:
    for verdict in ("block", "review", "pass"):
        times = replay.verdicts[verdict]
        line = f"  An unchanged system got {verdict}: {times} of {result.runs}"
        line += f" ({times / result.runs:.0%})"
        if verdict == "block" and replay.causes:
            causes = [f"{cause} {count}" for cause, count in sorted(replay.causes.items())]
            line += f", by {', '.join(causes)}"
        yield line
    if size := replay.reliable_from:
        share = number(100 * size / result.cases, 2)
        yield f"  A break of {plural(size, 'case')} ({share}%) is blocked at least 4 times in 5."
    else:
        yield "  No break of up to half the cases is blocked reliably. Add cases or runs."


def _catches(result: Calibration) -> Iterator[list[str]]:
    replays = {"Blocked without rechecks": result.one_run}
    if result.with_rechecks:
        replays["With rechecks"] = result.with_rechecks
    yield ["Cases broken", *replays]
    rates = [
        {catch.broken: f"{catch.caught / catch.tries:.0%}" for catch in replay.catches}
        for replay in replays.values()
    ]
    for size in sorted(set().union(*rates)):
        yield [f"{size:,}", *(by_size.get(size, "") for by_size in rates)]


def _flakiest(result: Calibration, redact: Redactor) -> Iterator[str]:
    what = "pass or fail" if result.metric == PASSED else quote(result.metric)
    yield inert(f"Cases that move on {what}: {len(result.flaky):,}", redact)
    several_models = len({case.model for case in result.flaky}) > 1
    rows = []
    for case in result.flaky[:_FLAKIEST]:
        model = case.model if several_models else ""
        rows.append((case.case_id, model, _record(case, result.metric), plural(case.flips, "flip")))
    if rows:
        yield from aligned([("Flakiest", "", "", ""), *rows], redact)


def _record(case: FlakyCase, metric: str) -> str:
    if metric == PASSED:
        return f"failed {sum(value < 1 for value in case.values)} of {len(case.values)}"
    return f"{number(min(case.values))} to {number(max(case.values))}"
