"""A finding's texts in the JSON report, from which a coding agent looks for the cause."""

from eval_compare.core.model.result import Case
from eval_compare.reports import json_schema as schema
from eval_compare.reports.build import texts
from eval_compare.reports.build.differ import differences
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.redact import Redactor

_LONGEST = 20_000
_MOST_CHECKS = 50


def evidence_of(case: Case, scope: Scope) -> schema.Evidence:
    details, redact = scope.comparison.details(case), scope.context.redact
    before, now = details.before, details.now
    test = now if details.candidate else before

    def text(value: object) -> str | None:
        if value is None:
            return None
        return texts.without_middle(redact(texts.readable(value)), _LONGEST)

    failed_checks = []
    for check in now.checks:
        if not check.passed:
            name = text(check.name) or ""
            failed_checks.append(schema.Check(name, check.passed, check.score, text(check.reason)))
    failed_checks.sort(key=lambda check: check.passed is None)

    changed: dict[str, tuple[object, object]] = {
        part: (getattr(before, part), getattr(now, part)) for part in case.edited
    }
    if details.baseline and details.candidate:
        if before.tool_calls != now.tool_calls:
            old, new = (texts.calls(side.tool_calls, redact, _LONGEST) for side in (before, now))
            changed["tool_calls"] = old, new
        changed |= texts.other_changes(before, now)
    turns = [f"{turn.role}: {texts.readable(turn.text)}" for turn in test.turns]
    return schema.Evidence(
        input=text(test.input),
        conversation=text("\n".join(turns) or None),
        expected=text(test.expected),
        output=_both(before.output, now.output, redact),
        checks=failed_checks[:_MOST_CHECKS],
        reason=text(now.reason),
        error=text(now.error),
        other_changes={name: _both(*values, redact) for name, values in changed.items()},
    )


def _both(before: object, now: object, redact: Redactor) -> schema.Texts:
    """Long texts are cut to where they differ."""
    sides = differences(*texts.told_apart(before, now), _LONGEST, redact, mark_words=False)
    old, new = ("".join(piece for piece, _ in pieces) for pieces in sides)
    return schema.Texts(None if before is None else old, None if now is None else new)
