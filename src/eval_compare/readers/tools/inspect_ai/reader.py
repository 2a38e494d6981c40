"""A table from an Inspect log, and the logs of one folder taken together."""

import re
from collections.abc import Callable
from string import ascii_uppercase

from msgspec.structs import replace

from eval_compare.core.model.columns import is_errored
from eval_compare.core.model.runs import SERVED_MODEL, Check, Evidence, Names, Table
from eval_compare.core.model.text import as_text, decoded
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import is_numbering, labels_of, outcome_columns, seconds_to_ms
from eval_compare.readers.files.document import Document
from eval_compare.readers.tools.chat import objects_in, tool_calls_in, turns_of
from eval_compare.readers.tools.descriptions import describe, describe_arguments
from eval_compare.readers.tools.inspect_ai.epochs import reduced
from eval_compare.readers.tools.inspect_ai.grades import grades_of, values_of
from eval_compare.readers.tools.inspect_ai.shapes import (
    Error,
    Header,
    Sample,
    load,
    load_reductions,
)
from eval_compare.settings import Settings

_JUDGE_ROLE = re.compile(r"grader|judge|scorer")


class _LogTable(Table, frozen=True, kw_only=True):
    header: Header


def read(document: Document, _: Settings) -> Table:
    log = load(document)
    header = log.eval
    samples = log.samples or []
    finished = log.status == "success"
    planned = header.dataset.sample_ids if header.dataset else None
    if finished and not samples and planned == []:
        # --sample-id leaves such a log for each task in which it selects nothing.
        problem = f"{quote(document.name)} is an Inspect log for which no sample was selected."
        raise EvalCompareError("unrecognised", problem, "Check the value of --sample-id.")
    if finished and not samples:
        problem = f"{quote(document.name)} is an Inspect log with no samples."
        raise EvalCompareError("unreadable", problem, "Run the eval without --no-log-samples.")
    if not finished:
        samples += _never_run(planned or [], samples)

    fields = "case from id, or input where ids are positions; scores from each scorer"
    grades = grades_of(samples)
    if header.reducer:
        samples = reduced(samples, load_reductions(document, log), header.reducer)
        grades = grades_of(samples, grades.right_or_wrong)
        fields += f", with epochs reduced by {quote(header.reducer)}"
    if grades.right_or_wrong:
        fields += "; pass where every right-or-wrong grade is right"
    errored = [row for row, sample in enumerate(samples) if sample.error]
    if errored and not grades.scores:
        grades.scores["score"] = [None] * len(samples)

    ids = [sample.id for sample in samples]
    grader = _grader(header)
    spent = [sample.spent for sample in samples]
    table = _LogTable(
        file=document.name,
        format="Inspect AI",
        fields=fields,
        ids=list(map(str, ids)),
        inputs=[sample.input for sample in samples],
        expected=list(map(_expected, samples)),
        graders=[grader] * len(samples),
        task=header.task,
        models=[header.model] * len(samples),
        trials=True,
        outcomes=outcome_columns(grades.scores, grades.passed, errored),
        pass_from=grades.right_or_wrong,
        cached=[amount.cached for amount in spent],
        labels=labels_of([sample.metadata for sample in samples]),
        usage={
            "cost_usd": [amount.cost for amount in spent],
            "latency_ms": seconds_to_ms(amount.seconds for amount in spent),
            "tokens": [amount.tokens for amount in spent],
        },
        evidence=_evidence(samples, grader, grades.right_or_wrong),
        suites=(header.task,),
        run_id=header.eval_id,
        aborted=None if finished else f"has the status {quote(log.status)}",
        context=_context(header, samples),
        header=header,
    )
    if all(isinstance(sample_id, int) for sample_id in ids):
        id_kind = "positions" if is_numbering(planned or ids) else "numbers"
        return replace(table, id_kind=id_kind, tiebreaks=_tiebreaks(samples))
    return table


def _context(header: Header, samples: list[Sample]) -> dict[str, str]:
    served = sorted({sample.served_model for sample in samples if sample.served_model})
    texts = {SERVED_MODEL: ", ".join(served), "dataset": header.dataset and header.dataset.name}
    return {name: text for name, text in texts.items() if text}


def _never_run(planned: list[int | str], samples: list[Sample]) -> list[Sample]:
    ran = {sample.id for sample in samples}
    return [Sample(case, error=Error("It never ran.")) for case in planned if case not in ran]


def _tiebreaks(samples: list[Sample]) -> list[object]:
    """A dataset may ask one question twice. Those are two cases, told apart by their order."""
    by_id = {sample.id: sample for sample in samples}
    seen: dict[str, int] = {}
    tiebreaks: dict[int | str, object] = {}
    for sample_id, sample in sorted(by_id.items()):
        question = repr((sample.input, sample.target, sample.choices))
        seen[question] = seen.get(question, -1) + 1
        tiebreaks[sample_id] = (sample.target, sample.choices, seen[question])
    return [tiebreaks[sample.id] for sample in samples]


def _expected(sample: Sample) -> object:
    """Choices may be shuffled on each run, so they count by their text and not by their letter."""
    if not sample.choices:
        return sample.target
    by_letter = dict(zip(ascii_uppercase, sample.choices, strict=False))
    letters = sample.target if isinstance(sample.target, list) else [sample.target]
    right = [by_letter.get(letter, letter) for letter in map(as_text, letters)]
    return sorted(right), sorted(sample.choices)


def _expected_text(sample: Sample) -> object:
    if not sample.choices:
        return sample.target
    choices = zip(ascii_uppercase, sample.choices, strict=False)
    return "\n".join([as_text(sample.target), *(f"{letter}) {text}" for letter, text in choices)])


def _grader(header: Header) -> str | None:
    if not header.scorers:
        return None
    lines = []
    named_roles = set()
    for scorer in header.scorers:
        options = dict(scorer.options or {})
        options["model"] = _model_names(options.get("model")) or None
        named_roles.add(as_text(options.get("model_role")))
        lines.append(describe(scorer.name, options))
    for role, model in sorted((header.model_roles or {}).items()):
        if role in named_roles or _JUDGE_ROLE.search(role):
            lines.append(f"{role}: {_model_names(model)}")
    if header.reducer:
        lines.append(f"reducer: {header.reducer}")
    if header.task_version:
        lines.append(f"task version: {header.task_version}")
    return "\n".join(lines)


def _model_names(models: object) -> str:
    """A model is a name, or an object that also holds its address and its keys."""
    if isinstance(models, list):
        return ", ".join(map(_model_names, models))
    return as_text(models.get("model") if isinstance(models, dict) else models)


def _evidence(
    samples: list[Sample], grader: str | None, right_or_wrong: Names
) -> Callable[[int], Evidence]:
    def evidence(row: int) -> Evidence:
        sample = samples[row]
        messages = objects_in(decoded(bytes(sample.messages)))
        return Evidence(
            input=sample.input,
            expected=_expected_text(sample),
            output=sample.answer,
            error=sample.error.message if sample.error else None,
            grader=grader,
            checks=_checks(sample, right_or_wrong),
            tool_calls=tool_calls_in(messages),
            turns=turns_of([message for message in messages if message.get("role") != "tool"]),
        )

    return evidence


def _checks(sample: Sample, right_or_wrong: Names) -> tuple[Check, ...]:
    checks = []
    for scorer, score in (sample.scores or {}).items():
        # The built-in matchers repeat the output as their explanation.
        reason = None if score.explanation == sample.answer else score.explanation
        for name, value, _ in values_of(scorer, score):
            if name in right_or_wrong and value in (0, 1):
                checks.append(Check(name, passed=value == 1, reason=reason))
            else:
                number = None if is_errored(value) else value
                checks.append(Check(name, score=number, reason=reason))
            reason = None
    return tuple(checks)


def pooled(tables: list[Table]) -> tuple[list[Table], list[str]]:
    logs = [table for table in tables if isinstance(table, _LogTable)]
    others = [table for table in tables if not isinstance(table, _LogTable)]
    latest, notes = _without_retried(logs)
    return others + _with_variants(latest), notes


def _without_retried(logs: list[_LogTable]) -> tuple[list[_LogTable], list[str]]:
    """A retry keeps the task's id, and its log also holds the samples that had finished."""
    in_order = sorted(logs, key=lambda log: (log.header.created, not log.aborted))
    last = {log.header.task_id: log for log in in_order}
    kept = []
    notes = []
    for log in logs:
        retry = last[log.header.task_id]
        if log.header.task_id and log.run_id != retry.run_id:
            notes.append(f"{quote(log.file)} was retried in {quote(retry.file)}.")
        else:
            kept.append(log)
    return kept, notes


def _with_variants(logs: list[_LogTable]) -> list[Table]:
    """A task's sets of arguments are variants, like prompts: they pair even once edited."""
    variants: dict[str, set[str]] = {}
    for log in logs:
        variants.setdefault(log.task, set()).add(_arguments(log.header))
    tables: list[Table] = []
    for log in logs:
        order = tuple(sorted(variants[log.task]))
        # Among several tasks, the arguments of one are no variant of those of another.
        if len(order) == 1 and len(variants) > 1:
            order = ()
        column = [_arguments(log.header)] * len(log.ids)
        tables.append(replace(log, variants=column, variant_order=order))
    return tables


def _arguments(header: Header) -> str:
    passed = header.task_args if header.task_args_passed is None else header.task_args_passed
    parts = [describe_arguments(passed), describe(header.solver or "", header.solver_args)]
    return ", ".join(filter(None, parts)) or "default arguments"
