"""CSV and TSV as spreadsheets and people write them."""

import contextlib
import csv
import io
import math
import re
from collections.abc import Collection, Iterator
from itertools import islice
from operator import itemgetter

from eval_compare.core.runs import plain
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits
from eval_compare.readers.files.decoding import as_str
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import is_known

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "avg", "mean")
_NUMBER = re.compile(r"[-+$\d.,% ]*")
_DECIMAL_COMMA = re.compile(
    r'(?m)(?:^|[;\t|])"?-?\d+,(?:\d\d?|\d{4,}|(?<=\b0,)\d+)"?(?:[;\t|]|\r?$)'
)

csv.field_size_limit(limits.FILE_BYTES - 1)


def read_delimited(document: Document, named: Collection[str] = ()) -> Records:
    """`named` are fields that the user named, which help to find the header."""
    text = as_str(document.name, document.data)
    separator, header_row = _find_header(text[:100_000], named)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, lines = [], []
    try:
        first = next(islice(reader, header_row, None), [])
        header, line = [name.strip() for name in first], reader.line_num
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()) and row != first:
                rows.append(row)
                lines.append(line + 1)
            line = reader.line_num
    except csv.Error as error:
        problem = f"{quote(document.name)} is cut off or has a stray quote, at or before line {reader.line_num}: {error}."
        raise EvalCompareError(
            "unreadable", problem, "Close the quote, or write the file again."
        ) from None

    records = Records(document.name, len(rows), lines=lines, comma_separated=separator == ",")
    records.decimal_commas = (
        separator != "," and _DECIMAL_COMMA.search(text, 0, 100_000) is not None
    )
    if not any(map(is_known, header)) and not named:
        records.columns = {name: [""] * len(rows) for name in header}
        return records
    for index in [index for index, row in enumerate(rows) if len(row) != len(header)]:
        row = rows[index]
        cut_off = (
            index == len(rows) - 1 and not text.endswith(("\n", "\r")) and len(row) < len(header)
        )
        if cut_off or "".join(row[len(header) :]).strip():
            problem = (
                f"{records.place(index)} has {len(row)} cells, and the header has {len(header)}."
            )
            fix = (
                "The file seems cut off."
                if cut_off
                else f"Put quotes around cells that contain {quote(separator)}."
            )
            raise EvalCompareError("unreadable", problem, fix)
        row += [""] * (len(header) - len(row))
    if len(rows) > 2 and _is_total(rows):
        records.size -= 1
        del rows[-1], lines[-1]
    for position, name in enumerate(header):
        if name in records.columns and is_known(name):
            problem = f"{quote(document.name)} has two columns named {quote(name)}."
            raise EvalCompareError("unreadable", problem, "Rename or remove one.")
        records.columns[name] = list(map(itemgetter(position), rows))
    return records


def _is_total(rows: list[list[str]]) -> bool:
    """A spreadsheet's last row. A case may be named "total" too, so the name is not enough."""
    label, *cells = rows[-1]
    if plain(label) not in _TOTALS or not all(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    for position, cell in enumerate(cells, 1):
        above = [row[position].replace(",", ".") for row in rows[:-1]]
        if not cell and all(above) and not any(map(_NUMBER.fullmatch, above)):
            return any(cells)
        with contextlib.suppress(ValueError):
            total = float(cell.replace(",", "."))
            if total > max(map(float, above)) and math.isclose(
                total, sum(map(float, above)), rel_tol=0.01
            ):
                return True
    return False


def _find_header(head: str, named: Collection[str]) -> tuple[str, int]:
    """The separator and row that give the most known names, so that a title above the header is passed over."""

    def merit(row: list[str]) -> tuple[int, int]:
        known = len(
            {cell for cell in row if len(cell) < 100 and (is_known(cell) or cell.strip() in named)}
        )
        return (known, 0) if known > 1 else (0, len(row))

    found = [
        (merit(row), -number, separator)
        for separator in _SEPARATORS
        for number, row in enumerate(islice(_rows(head, separator), _ROWS_ABOVE_HEADER))
        if "".join(row).strip()
    ]
    _, number, separator = max(found, key=itemgetter(0, 1), default=(0, 0, ","))
    return separator, -number


def _rows(head: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
