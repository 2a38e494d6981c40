"""promptfoo picks tests by description or by vars, and providers and prompts by label."""

import re
from collections.abc import Iterable

import msgspec

from eval_compare.api.rechecks.selection.request import Request, cannot_select, tool_id_of
from eval_compare.core.model.text import decoded
from eval_compare.errors import quote

_PUNCTUATION = re.compile(r"[^\w \x80-\U0010ffff]")
_COLON = r"\x3a"
# The reader numbers the second of two providers that have one name.
_NUMBERED = re.compile(r" \(\d+\)$")
# With no label, a prompt is named by its whole text, which can be too long for a command line.
_LONGEST_NAME = 200


def select(request: Request) -> list[str]:
    arguments = ["--no-cache", *_tests(request)]
    if request.narrow:
        arguments += _providers(request)
        arguments += _prompts(request)
    return arguments


def _tests(request: Request) -> list[str]:
    if all(suspect.tool_id for suspect in request.suspects):
        return ["--filter-pattern", _any_of(map(tool_id_of, request.suspects))]

    # promptfoo finds the failures of a results file by their vars, so write one with just these.
    failures = []
    for suspect in request.suspects:
        variables = suspect.input
        if isinstance(variables, bytes):
            variables = decoded(variables)
        if not variables:
            raise cannot_select(f"the test {quote(suspect.case_id)} has no vars")
        failures.append({"success": False, "vars": variables})
    path = request.folder / "failures.json"
    path.write_bytes(msgspec.json.encode({"results": {"results": failures}}))
    return ["--filter-failing", str(path)]


def _providers(request: Request) -> list[str]:
    wanted = {suspect.tool_model for suspect in request.suspects}
    present: set[str] = set()
    for table in request.candidate.tables:
        present.update(table.models)
    if present <= wanted:
        return []
    unnumbered = {_NUMBERED.sub("", name) for name in wanted}
    # What the results call openai:gpt-4o, the configuration may call openai:chat:gpt-4o.
    pattern = _any_of(wanted | unnumbered).replace(_COLON, f"{_COLON}(?:.*{_COLON})?")
    return ["--filter-providers", pattern]


def _prompts(request: Request) -> list[str]:
    wanted = {suspect.tool_variant or "" for suspect in request.suspects}
    present: set[str] = set()
    for table in request.candidate.tables:
        present.update(table.variants or ())
    if present <= wanted or "" in wanted:
        return []
    return ["--filter-prompts", _any_of(wanted)]


def _any_of(names: Iterable[str]) -> str:
    """A JavaScript pattern. Punctuation goes by its code, which no shell on the way acts on."""
    choices = []
    for name in sorted(set(names)):
        choice = _PUNCTUATION.sub(lambda found: f"\\x{ord(found[0]):02x}", name[:_LONGEST_NAME])
        if len(name) <= _LONGEST_NAME:
            choice += "$"
        choices.append(choice)
    return f"^(?:{'|'.join(choices)})"
