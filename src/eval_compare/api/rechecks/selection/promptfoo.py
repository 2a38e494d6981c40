"""promptfoo picks tests by description or by vars, and providers and prompts by label."""

import re
from collections.abc import Iterable

import msgspec

from eval_compare.api.rechecks.selection.promptfoo_vars import Vars, configured_vars, sources_of
from eval_compare.api.rechecks.selection.request import Request, tool_id_of
from eval_compare.core.model.result import Suspect
from eval_compare.core.model.text import decoded

_PUNCTUATION = re.compile(r"[^\w \x80-\U0010ffff]")
_COLON = r"\x3a"
# The reader numbers the second of two providers that have one name.
_NUMBERED = re.compile(r" \(\d+\)$")
# The reader names a test by its position where it has no description and no vars.
_POSITION = re.compile(r"test \d+")
# With no label, a prompt is named by its whole text, which can be too long for a command line.
_LONGEST_NAME = 200


def select(request: Request) -> list[str]:
    if request.whole:
        return ["--no-cache"]
    arguments = ["--no-cache", *_tests(request)]
    if request.narrow:
        arguments += _providers(request)
        arguments += _prompts(request)
    return arguments


def _tests(request: Request) -> list[str]:
    """Returns no argument where the suspects cannot be singled out, so that every test runs."""
    if all(map(_has_description, request.suspects)):
        return ["--filter-pattern", _any_of(map(tool_id_of, request.suspects))]
    wanted = list(map(_vars_of, request.suspects))
    if not request.narrow or not all(wanted):
        return []

    # promptfoo finds the failures of a results file by their vars, so write one with just these.
    configured = configured_vars(request.first_run)
    failures = []
    for variables in wanted:
        for source in sources_of(variables, configured) or [variables]:
            failures.append({"success": False, "vars": source})
    path = request.folder / "failures.json"
    path.write_bytes(msgspec.json.encode({"results": {"results": failures}}))
    return ["--filter-failing", str(path)]


def _has_description(suspect: Suspect) -> bool:
    if suspect.tool_id is None:
        return False
    return bool(_vars_of(suspect)) or not _POSITION.fullmatch(suspect.tool_id)


def _vars_of(suspect: Suspect) -> Vars:
    variables = decoded(suspect.input) if isinstance(suspect.input, bytes) else suspect.input
    return variables if isinstance(variables, dict) else {}


def _providers(request: Request) -> list[str]:
    wanted = {suspect.tool_model for suspect in request.suspects}
    present: set[str] = set()
    for table in request.first_run.tables:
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
    for table in request.first_run.tables:
        present.update(table.variants or ())
    if present <= wanted or "" in wanted:
        return []
    return ["--filter-prompts", _any_of(wanted)]


def _any_of(names: Iterable[str]) -> str:
    """Returns a JavaScript pattern. Punctuation is given by its code, which no shell acts on."""
    choices = []
    for name in sorted(set(names)):
        choice = _PUNCTUATION.sub(lambda found: f"\\x{ord(found[0]):02x}", name[:_LONGEST_NAME])
        if len(name) <= _LONGEST_NAME:
            choice += "$"
        choices.append(choice)
    return f"^(?:{'|'.join(choices)})"
