"""CSV and TSV as spreadsheets and people write them."""

import contextlib
import csv
import io
import math
import re
from collections.abc import Collection, Iterator
from itertools import islice
from operator import itemgetter

from eval_compare.core.model.text import normalised_name
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits
from eval_compare.readers.files.decoding import as_str
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.measures import is_known
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.vocabulary import SUMMARIES

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 100_000
_ROWS_ABOVE_HEADER = 30
_TOTALS = (*SUMMARIES, "total", "grandtotal", "sum", "average", "avg", "mean")
_NUMBER = re.compile(r"[-+$\d.,% ]*")
_CELL = re.compile(r"-?\d+([.,]\d+)?|true|false", re.IGNORECASE)
"""What a row of results holds, and a header does not."""
_DECIMAL_COMMA = re.compile(
    r'(?m)(?:^|[;\t|])"?-?\d+,(?:\d\d?|\d{4,}|(?<=\b0,)\d+)"?(?:[;\t|]|\r?$)'
)


def read_delimited(document: Document, named: Collection[str]) -> Records:
    """`named` are fields that the user named, which help to find the header."""
    if len(document.data) > csv.field_size_limit():
        csv.field_size_limit(limits.FILE_BYTES)
    head = str(document.data[:_HEAD_BYTES], "utf-8", "replace")
    separator, header_row = _find_header(head, named)
    document.charge_values(separator.encode())
    header, rows, lines = _read_rows(document, separator, header_row)
    records = Records(document.name, len(rows), lines=lines, comma_separated=separator == ",")
    records.decimal_commas = separator != "," and _DECIMAL_COMMA.search(head) is not None
    if rows and rows[-1] == ["```"]:
        # The end of a Markdown code block, whose start was passed over as a title.
        records.size -= 1
        del rows[-1], lines[-1]
    if set(map(len, rows)) - {len(header)}:
        if not any(map(is_known, header)) and not named:
            problem = f"{quote(document.name)} is not a table of results."
            raise EvalCompareError("unrecognised", problem, "See docs/formats.md for what is read.")
        ends_in_newline = document.data[-1:] in (b"\n", b"\r")
        _fill_short_rows(records, rows, len(header), separator, ends_in_newline)
    if len(rows) > 2 and _is_total(rows):
        records.size -= 1
        del rows[-1], lines[-1]
    for position, name in enumerate(header):
        if name in records.columns and is_known(name):
            problem = f"{quote(document.name)} has two columns named {quote(name)}."
            raise EvalCompareError("unreadable", problem, "Rename or remove one.")
        if not name and rows and not _NUMBER.fullmatch(rows[0][position]):
            name = f"column {position + 1}"
        if name and name in records.columns:
            name = f"{name} ({position + 1})"
        records.columns[name] = list(map(itemgetter(position), rows))
    return records


def _read_rows(
    document: Document, separator: str, header_row: int
) -> tuple[list[str], list[list[str]], list[int]]:
    """The header, the rows that are neither empty nor the header again, and their lines."""
    text = io.TextIOWrapper(io.BytesIO(document.data), encoding="utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    lines = []
    try:
        header = next(islice(reader, header_row, None), [])
        line = reader.line_num
        for row in islice(reader, limits.ROWS.most + 1):
            if row and (row[0].strip() or "".join(row).strip()) and row != header:
                rows.append(row)
                lines.append(line + 1)
            line = reader.line_num
        if next(reader, None) is not None:
            limits.check(document.name, limits.ROWS, limits.ROWS.most + 1)
    except UnicodeDecodeError:
        as_str(document.name, document.data)
        raise
    except csv.Error as error:
        problem = (
            f"{quote(document.name)} is cut off or has a stray quote, "
            f"at or before line {reader.line_num}: {error}."
        )
        fix = "Close the quote, or write the file again."
        raise EvalCompareError("unreadable", problem, fix) from None
    limits.check_table(document.name, rows=len(rows), fields=len(header))
    return [name.strip() for name in header], rows, lines


def _fill_short_rows(
    records: Records, rows: list[list[str]], width: int, separator: str, ends_in_newline: bool
) -> None:
    """Spreadsheets leave out empty cells at a row's end. Any other difference is a fault."""
    for index, row in enumerate(rows):
        fix = ""
        if "".join(row[width:]).strip():
            fix = f"Put quotes around cells that contain {quote(separator)}."
        elif len(row) < width and row is rows[-1] and not ends_in_newline:
            fix = "The file seems cut off."
        if fix:
            problem = f"{records.place(index)} has {len(row)} cells, and the header has {width}."
            raise EvalCompareError("unreadable", problem, fix)
        row.extend([""] * (width - len(row)))


def _is_total(rows: list[list[str]]) -> bool:
    """A spreadsheet's last row. A case may be named "total" too, so the name is not enough."""
    label, *cells = rows[-1]
    if normalised_name(label) not in _TOTALS or not all(_NUMBER.fullmatch(cell) for cell in cells):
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
    """The separator and the row that give the most known names. A title above has fewer."""
    best = (0, 0)
    found = (",", 0)
    for separator in _SEPARATORS:
        for number, row in enumerate(islice(_rows(head, separator), _ROWS_ABOVE_HEADER)):
            merit = _merit(row, named)
            if merit > best or (merit == best and number < found[1]):
                best, found = merit, (separator, number)
    return found


def _merit(row: list[str], named: Collection[str]) -> tuple[int, int]:
    if not "".join(row).strip():
        return (0, 0)
    names = {cell.strip() for cell in row if len(cell) < 100}
    known = sum(name in named or is_known(name) for name in names)
    if any(_CELL.fullmatch(name) for name in names):
        known = 0
    return (known, 0) if known > 1 else (0, len(row))


def _rows(head: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
