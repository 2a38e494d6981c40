"""The text of promptfoo's rows. It is kept as compact JSON, and decoded for the rows shown."""

from collections.abc import Callable, Sequence

from msgspec import Raw

from eval_compare.core.model.runs import Check, Evidence
from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.generic.evidence import parsed
from eval_compare.readers.tools.chat import objects_in, tool_calls_in, turns_of
from eval_compare.readers.tools.promptfoo.definitions import Definition, assertion_text
from eval_compare.readers.tools.promptfoo.shapes import (
    CheckResult,
    Grading,
    Prompt,
    RowWithText,
    unpacked,
)


def evidence_of(
    rows: list[RowWithText],
    inputs: Sequence[object],
    definitions: Sequence[Definition],
    errors: dict[int, object],
    heads: Sequence[Prompt],
) -> Callable[[int], Evidence]:
    packed = [row.texts for row in rows]
    columns = [row.prompt_idx for row in rows]
    templates = {column: _value(head.raw) for column, head in enumerate(heads)}

    def evidence(row: int) -> Evidence:
        grading, raw_output, metadata, prompt = unpacked(packed[row])
        grading = grading or Grading()
        output = _value(raw_output)
        notes = next(iter(objects_in(_value(metadata))), {})
        messages = objects_in(notes.get("messages")) or _conversation(prompt, output)
        checks = [result for result in grading.checks or () if not result.is_group]
        recorded_calls = {"tool_calls": notes.get("toolCalls")}
        return Evidence(
            input=inputs[row],
            expected=definitions[row].expected_text(),
            output=output,
            reason=None if checks else _value(grading.reason),
            error=errors.get(row),
            grader=definitions[row].grader,
            checks=tuple(map(_check, checks)),
            tool_calls=tool_calls_in(parsed(output)) or tool_calls_in(recorded_calls),
            turns=turns_of(messages),
            others={"prompt": templates[columns[row]]} if columns[row] in templates else {},
        )

    return evidence


def _value(raw: Raw) -> object:
    return decoded(bytes(raw))


def _conversation(prompt: Raw, output: object) -> list[object]:
    messages = objects_in(parsed(_value(prompt)))
    return [*messages, {"role": "assistant", "content": output}]


def _check(result: CheckResult) -> Check:
    assertion = result.asserted()
    name = assertion_text({key: assertion[key] for key in ("type", "value") if key in assertion})
    score = _value(result.score)
    reason = _value(result.reason)
    return Check(
        name=as_text(assertion.get("metric")) or name,
        passed=None if assertion.get("weight") == 0 else result.passed,
        score=score if isinstance(score, int | float) else None,
        reason=None if reason == "Assertion passed" else reason,
    )
