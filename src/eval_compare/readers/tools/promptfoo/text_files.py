"""Assertions whose value is in a text file, such as `file://rubric.txt`.

The test has only the file's name. Its text is in the result of the assertion.
"""

import posixpath

import msgspec
from msgspec.structs import replace

from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.tools.promptfoo.definitions import Definition, TextFiles
from eval_compare.readers.tools.promptfoo.shapes import CheckResult, RowWithText, unpacked


def with_text_files(definitions: list[Definition], rows: list[RowWithText]) -> list[Definition]:
    completed = list(definitions)
    for row, definition in enumerate(definitions):
        if b'.txt"' in definition.assertions and b"file://" in definition.assertions:
            grading, *_ = unpacked(rows[row].texts)
            if grading and grading.checks:
                completed[row] = _completed(definition, _files_of(grading.checks))
            else:
                # It errored before its assertions ran, which is no edit of them.
                completed[row] = replace(definition, expected=None)
    return completed


def _completed(definition: Definition, files: TextFiles) -> Definition:
    if not files:
        return definition
    expected = b"[%b,%b]" % (definition.expected or b"null", msgspec.json.encode(files))
    return replace(definition, expected=expected, text_files=files)


def _files_of(checks: list[CheckResult]) -> TextFiles:
    """A script's value is recorded in the same place, and may differ with each answer."""
    files = set()
    for check in checks:
        path = as_text(check.asserted().get("value"))
        if check.metadata and path.startswith("file://") and path.endswith(".txt"):
            text = as_text(decoded(bytes(check.metadata.rendered_assertion_value)))
            if text:
                files.add((posixpath.basename(path.replace("\\", "/")), text))
    return tuple(sorted(files))
