"""What the author should do next."""

from collections.abc import Iterator

from eval_compare.core.reasons import Effect
from eval_compare.core.result import Kind
from eval_compare.errors import plural, quote
from eval_compare.reports.messages.limits import LOST_CASES_STEP
from eval_compare.reports.messages.message import describe
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope

_CHECK_THE_EDIT = "Check that the edit of the test is intended."
_LOST_KINDS = (Kind.LOST, Kind.SERIOUS_LOST)


def next_steps(scope: Scope) -> list[str]:
    comparison = scope.comparison
    if comparison.waiver:
        return []
    leading, others = [], []
    for reason in comparison.reasons:
        message = describe(reason, scope)
        if message.next_step and message.leads:
            leading.append(message.next_step)
        elif message.next_step:
            others.append(message.next_step)
    steps = [*leading, *_about_cases(scope), *others]
    if comparison.suspects and comparison.verdict != "pass":
        steps.append(_second_look(scope))
    return list(dict.fromkeys(steps))


def _about_cases(scope: Scope) -> Iterator[str]:
    comparison = scope.comparison
    if comparison.shared_edits:
        yield _CHECK_THE_EDIT
    kinds: dict[Kind, Effect] = {}
    for case in comparison.findings:
        if case.finding:
            kinds[case.finding.kind] = max(case.effect, kinds.get(case.finding.kind, Effect.NONE))
    several = len({case.key for case in comparison.findings}) > 1
    which = "the cases" if several else "the case"
    told_to_look = False
    for kind, effect in kinds.items():
        if kind is Kind.EDITED:
            yield _CHECK_THE_EDIT
        elif kind in _LOST_KINDS:
            yield LOST_CASES_STEP
        elif not told_to_look:
            told_to_look = True
            yield f"Fix {which} below." if effect is Effect.BLOCK else f"Look at {which} below."


def _second_look(scope: Scope) -> str:
    comparison = scope.comparison
    count = len({suspect.case_id for suspect in comparison.suspects})
    suspects = agreeing(count, "the suspect case", f"the {plural(count, 'suspect case')}")
    if scope.context.rerun_is_recheck:
        step = "If this may be bad luck, re-run the job: a flake clears, and a real break stays."
        if comparison.rechecks.runs:
            return step
        return f"{step} Set {quote('recheck-command')} to run only {suspects} again, by itself."
    if scope.context.job_url:
        return f"To rule out bad luck, set {quote('recheck-command')} to run {suspects} again."
    return (
        f"To rule out bad luck, run {suspects} again and add the results with --recheck, "
        "or let --recheck-command do that."
    )
