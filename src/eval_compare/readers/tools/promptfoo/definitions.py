"""What a promptfoo test asks and checks, without what differs between machines and runs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.tools.chat import objects_in
from eval_compare.readers.tools.descriptions import describe, describe_arguments
from eval_compare.readers.tools.promptfoo.shapes import Test

_JUDGED = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-|similar|moderation|classifier"
    r"|select-best|goal-success|redteam|^pi$"
)
_ABSOLUTE_FILE = re.compile(rb'(?<="file://)(?:/|[A-Za-z]:)[^"\\]*(?:\\\\[^"\\]*)*')
_TYPE = re.compile(rb'"type": ?"([^"]*)"')
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_JUDGE_KEYS = ("provider", "rubricPrompt")
_NOT_DETAILS = {"type", "value", "assert", *_JUDGE_KEYS}
_SET_BY_THE_RUN = {"_conversation", "sessionId", "__evalId", "__evalStepId", "__repeatIndex"}


class Options(NamedTuple):
    """A test's settings beside its assertions. Most tests of a suite have the same."""

    written: dict[str, Any]
    judge: str
    """The judge of the assertions that name none."""
    scoring: dict[str, object]
    """What else decides the result."""


TextFiles = tuple[tuple[str, str], ...]
"""The name and the text of each."""


class Definition(msgspec.Struct, frozen=True, gc=False):
    """Every test may have other assertions, so they stay JSON until they differ or are shown."""

    assertions: bytes
    options: Options
    expected: bytes | None
    grader: str | None
    text_files: TextFiles = ()

    def expected_text(self) -> str:
        lines = []
        for depth, assertion in _nested(decoded(self.assertions)):
            lines.append("  " * depth + assertion_text(assertion))
        for name, value in (*self.options.scoring.items(), *self.text_files):
            lines.append(f"{name}: {as_text(value)}")
        return "\n".join(lines)


def is_judged(assertion: dict[str, Any]) -> bool:
    return _JUDGED.search(as_text(assertion.get("type"))) is not None


def definitions_of(tests: list[Test]) -> list[Definition]:
    options_of = cache(_options)

    @cache
    def define(assertions: bytes, options: bytes, threshold: float | str | None) -> Definition:
        return _define(_with_short_paths(assertions), options_of(options, threshold))

    return [define(bytes(test.assertions), bytes(test.options), test.threshold) for test in tests]


def counters_in(definitions: list[Definition]) -> set[str]:
    """The metrics whose assertions all have weight 0. They count something, good or bad."""
    distinct = {definition.assertions for definition in definitions}
    if not any(b'"weight"' in assertions for assertions in distinct):
        return set()
    weightless = set()
    weighted = set()
    for _, assertion in chain.from_iterable(map(_nested, map(decoded, distinct))):
        if assertion.get("weight") == 0:
            weightless.add(as_text(assertion.get("metric")))
        else:
            weighted.add(as_text(assertion.get("metric")))
    return weightless - weighted


def _options(written: bytes, threshold: float | str | None) -> Options:
    options = decoded(_with_short_paths(written))
    if not isinstance(options, dict):
        options = {}
    scoring = {"threshold": threshold, "transform": options.get("transform")}
    given = {name: value for name, value in scoring.items() if value is not None}
    return Options(options, _judge_text(options), given)


def _define(assertions: bytes, options: Options) -> Definition:
    expected = assertions
    grader = None
    if b'"provider"' in assertions or b'"rubricPrompt"' in assertions:
        expected, grader = _take_out_judges(assertions, options)
    elif _has_judged_type(tuple(_TYPE.findall(assertions))):
        grader = options.judge
    if options.scoring:
        expected = b"[%b,%b]" % (expected, msgspec.json.encode(options.scoring))
    return Definition(assertions, options, expected, grader)


@lru_cache(maxsize=1024)
def _has_judged_type(types: tuple[bytes, ...]) -> bool:
    return any(is_judged({"type": name.decode(errors="replace")}) for name in types)


def _take_out_judges(written: bytes, options: Options) -> tuple[bytes, str | None]:
    """The assertions without their judges' settings, which can hold keys, and those judges."""
    assertions = decoded(written)
    judges = []
    for _, assertion in _nested(assertions):
        if is_judged(assertion):
            judges.append(_judge_text(options.written | assertion))
        for key in _JUDGE_KEYS:
            assertion.pop(key, None)
    return msgspec.json.encode(assertions), "\n".join(dict.fromkeys(judges)) or None


def _nested(assertions: object, depth: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    for assertion in objects_in(assertions):
        yield depth, assertion
        if "assert" in assertion:
            yield from _nested(assertion["assert"], depth + 1)


def assertion_text(assertion: dict[str, Any]) -> str:
    """Returns a text such as `similar(threshold=0.8): Refunds take 30 days`."""
    text = str(assertion.get("type", "assertion"))
    if not assertion.keys() <= _NOT_DETAILS:
        text = describe(text, {key: assertion[key] for key in assertion.keys() - _NOT_DETAILS})
    if "value" in assertion:
        text += f": {as_text(assertion['value'])}"
    return text


def _judge_text(settings: dict[str, Any]) -> str:
    text = _provider_text(settings.get("provider")) or "promptfoo's default judge"
    if settings.get("rubricPrompt"):
        text += f", with the prompt: {as_text(settings['rubricPrompt'])}"
    return text


def _provider_text(provider: object) -> str:
    """A name, an object with a name and settings, or an object of providers by their use."""
    if not isinstance(provider, dict):
        return as_text(provider)
    name = provider.get("id") or provider.get("modelName") or provider.get("label")
    if not name:
        by_use = {use: provider.get(use) for use in ("text", "embedding", "classification")}
        return describe_arguments({use: _provider_text(by_use[use]) or None for use in by_use})
    config = provider.get("config")
    if not isinstance(config, dict):
        return as_text(name)
    return describe(as_text(name), {key: config.get(key) for key in ("model", "temperature")})


def inputs_of(tests: list[Test], definitions: list[Definition]) -> list[object]:
    inputs: list[object] = [test.vars for test in tests]
    written = msgspec.json.encode(inputs)
    shortened = _with_short_paths(written)
    if shortened is not written:
        inputs = msgspec.json.decode(shortened)
    for row, variables in enumerate(inputs):
        if not isinstance(variables, dict):
            continue
        computed = "transformVars" in definitions[row].options.written
        if computed or not _SET_BY_THE_RUN.isdisjoint(variables):
            inputs[row] = _without_minted(variables, computed=computed)
    return inputs


def _without_minted(variables: dict[str, Any], *, computed: bool) -> dict[str, Any]:
    """The vars without those that are new on each run. `transformVars` often adds an id."""
    kept = {}
    for name, value in variables.items():
        is_new_id = computed and isinstance(value, str) and _UUID.search(value)
        if name not in _SET_BY_THE_RUN and not is_new_id:
            kept[name] = value
    return kept or variables


def _with_short_paths(written: bytes) -> bytes:
    """promptfoo makes `file://` paths absolute. Only the name and telling folders are kept."""
    if b"file://" not in written:
        return written
    paths: dict[bytes, bytes] = {
        path: path.replace(b"\\\\", b"/") for path in _ABSOLUTE_FILE.findall(written)
    }
    names = Counter(map(posixpath.basename, paths.values()))
    shared_start = posixpath.commonprefix(list(paths.values())) or b""
    shared_folder = shared_start.rpartition(b"/")[0]

    def shorten(found: re.Match[bytes]) -> bytes:
        path = paths[found[0]]
        name = posixpath.basename(path)
        return name if names[name] == 1 else path[len(shared_folder) + 1 :]

    return _ABSOLUTE_FILE.sub(shorten, written)
