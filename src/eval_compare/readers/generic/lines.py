"""JSON Lines, straight into columns."""

import re
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from eval_compare.core.model.sparse import Sparse
from eval_compare.core.model.text import decoded
from eval_compare.readers.columns import NULL
from eval_compare.readers.files import limits
from eval_compare.readers.files.decoding import decode_lines
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.records import Records

_LONG_TEXT = ("output", "reason")
_NEEDS_ESCAPES = re.compile(r'[\\"\x00-\x1f]')


def read_lines(document: Document) -> Records:
    """Rows with only the fields seen so far are decoded into a struct, which is much faster."""
    records = Records(document.name)
    records.packed = document.preview.keys() & _LONG_TEXT
    records.columns = {name: [] for name in sorted(document.preview)}

    def known_fields() -> Any:
        if any(isinstance(column, Sparse) for column in records.columns.values()):
            return dict
        return _shape(tuple(records.columns), frozenset(records.packed))

    for rows in decode_lines(document.name, document.data, dict, known_fields):
        if rows and isinstance(rows[0], dict):
            records.extend(rows)
            continue
        records.size += len(rows)
        limits.check_table(records.file, rows=records.size, fields=len(records.columns))
        for position, (name, column) in enumerate(records.columns.items()):
            values = map(attrgetter(f"field_{position}"), rows)
            column.extend(map(bytes, values) if name in records.packed else values)
    for name in records.packed:
        nested = [cell for cell in records.columns[name] if cell[0] in b"[{"]
        for cell in nested:
            if cell.count(b"[") + cell.count(b"{") >= limits.DEPTH:
                limits.check_depth(records.file, [decoded(cell)])
    records.lines = document.line_numbers(records.size)
    return records


@lru_cache(maxsize=16)
def _shape(names: tuple[str, ...], packed: frozenset[str]) -> Any:
    if any(map(_NEEDS_ESCAPES.search, names)):
        return dict
    fields: list[Any] = []
    for position, name in enumerate(names):
        kind, default = (msgspec.Raw, NULL) if name in packed else (Any, None)
        fields.append((f"field_{position}", kind, msgspec.field(name=name, default=default)))
    return msgspec.defstruct("Row", fields, forbid_unknown_fields=True, gc=False)
