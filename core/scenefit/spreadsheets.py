"""CSV files and Excel workbooks, as people and spreadsheet programs save them."""

import csv
import datetime
import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from scenefit.errors import SpecError

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm")
OTHER_WORKBOOK_EXTENSIONS = (".xls", ".xlsb", ".ods", ".numbers")
DELIMITERS = "\t;,"
"""In order of preference: a comma may also be a decimal mark."""

MAX_BYTES = 200_000_000
HEADER_SEARCH_ROWS = 100

BLANK = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL", "null")
"""What R, pandas and spreadsheets write for a missing file or number."""

DECIMAL = re.compile(r"[-+]?\d*(?P<mark>[.,])\d+(?:[eE][-+]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<gap>[., '\xa0\u202f])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d+)?")
"""A number with its thousands set apart, such as 1,720.25 or 1 720,25."""
PLAIN_NUMBER = re.compile(r"[-−]?(0|[1-9][0-9]{0,14})([.,][0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?")
"""A number that is unlikely to be a label: no leading zero, no more digits than a float holds, and not like 12e3."""

FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")
"""The apostrophe that keeps a spreadsheet program from taking text for a formula. Our own CSV files have it."""

Rows = dict[int, list[str]]
"""Cells by the number of their line, from 1. Empty rows are left out."""


@dataclass(frozen=True)
class Spreadsheet:
    """A table of text cells.

    Attributes
    ----------
    path : Path
        The file that it came from.
    header : list of str
        The columns' titles. Some may be empty.
    rows : dict
        Each row's cells, as many as the header has, by line number.
    decimal_marks : frozenset of str
        The marks that this file is known to use for decimals.
    """

    path: Path
    header: list[str]
    rows: Rows
    decimal_marks: frozenset[str]

    def cells(self, column: int) -> list[str]:
        """A column as it is written."""
        return [row[column] for row in self.rows.values()]

    def number(self, cell: str) -> str:
        """`cell` with a decimal point and a plain minus sign. Raises `ValueError` if it can be read in two ways."""
        cell = _ungrouped(cell.replace("−", "-"))
        decimal = DECIMAL.fullmatch(cell)
        if decimal is None:
            return cell
        if MAYBE_THOUSANDS.fullmatch(cell) and decimal["mark"] not in self.decimal_marks:
            whole = cell.replace(decimal["mark"], "")
            raise ValueError(f"{cell} may have a decimal mark or a thousands separator; write {cell}0 or {whole}")
        return cell.replace(",", ".")

    def numbers(self, column: int) -> list[float] | None:
        """A column of measurements, with NaN for blanks. None if any cell is text."""
        cells = self.cells(column)
        if not all(cell in BLANK or _is_number(cell) for cell in cells):
            return None
        numbers = []
        for line, cell in zip(self.rows, cells, strict=True):
            try:
                numbers.append(math.nan if cell in BLANK else float(self.number(cell)))
            except ValueError as error:
                raise SpecError(f"{self.path}, line {line}: {self.header[column]} {error}") from None
        return numbers

    def values(self, column: int) -> Sequence[str | float | None]:
        """A column as numbers if that loses nothing, or else as text: 007, and 1.1 beside 1.10, are labels."""
        cells = self.cells(column)
        given = set(cells).difference(BLANK)
        if not given or not all(map(PLAIN_NUMBER.fullmatch, given)):
            return cells
        kind = int if all(cell.lstrip("-−").isdigit() for cell in given) else float
        try:
            numbers = {cell: kind(self.number(cell)) for cell in given}
        except ValueError:
            return cells
        stay_distinct = len(set(numbers.values())) == len(given)
        return [numbers.get(cell) for cell in cells] if stay_distinct else cells


def column_key(title: str) -> str:
    """A column's title, whatever its case and spacing.

    Examples
    --------
    >>> column_key(" Depth unit")
    'depth_unit'
    """
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def decode_text(data: bytes) -> str:
    """Text in an encoding that editors and Excel save, with plain line ends.

    That is the encoding of its byte order mark, or else UTF-8, or else Windows-1252.

    Examples
    --------
    >>> decode_text("café".encode("cp1252"))
    'café'
    """
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return io.StringIO(text, newline=None).read()


def read_spreadsheet(path: Path, required: str | None = None) -> Spreadsheet:
    """Read a CSV file or an Excel workbook.

    Text may be UTF-8, UTF-16 or Windows-1252, with commas, semicolons or tabs between the cells. Titles above the
    header, empty rows and repeats of the header are dropped.

    Parameters
    ----------
    path : Path
        The file. Of a workbook, the first visible sheet that holds such a table is read.
    required : str, optional
        A column that the table must have, spelled as `column_key` gives it.

    Returns
    -------
    Spreadsheet

    Raises
    ------
    SpecError
        If the file cannot be read or is no such table. The message names the line and the cure.
    """
    data = _read_bytes(path)
    if path.suffix.lower() in WORKBOOK_EXTENSIONS:
        rows, delimiter = _workbook_rows(path, data, required), ","
    else:
        rows, delimiter = _text_rows(path, data, required)
    header = rows.pop(min(rows))
    while not header[-1]:
        header.pop()
    _check_layout(path, header, rows)
    padded = {line: (cells + [""] * len(header))[: len(header)] for line, cells in rows.items()}
    body = {line: cells for line, cells in padded.items() if cells != header}
    return Spreadsheet(path, header, body, _decimal_marks(body, delimiter))


def _read_bytes(path: Path) -> bytes:
    if path.suffix.lower() in OTHER_WORKBOOK_EXTENSIONS:
        raise SpecError(f"{path} is a kind of workbook that is not supported; save it as .xlsx or CSV")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SpecError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}; the input must be a CSV or .xlsx file") from error


def _text_rows(path: Path, data: bytes, required: str | None) -> tuple[Rows, str]:
    """A CSV file's rows from the header on, and its delimiter."""
    lines = io.StringIO(decode_text(data)).readlines()
    tops = {delimiter: _top_rows(lines, delimiter) for delimiter in DELIMITERS}
    headers = {delimiter: line for delimiter, top in tops.items() if (line := _header_line(top, required))}
    if not headers:
        first = next((line.strip()[:80] for line in lines if line.strip()), "")
        raise SpecError(
            f"{path} has no {_wanted(required)}; it needs a header, with commas, semicolons or tabs between the "
            f"columns (it begins {first!r})"
        )

    def fit(delimiter: str) -> tuple[int, bool]:
        """How many rows have as many cells as the header. A table of one column has commas, if anything."""
        width = len(tops[delimiter][headers[delimiter]])
        agreeing = sum(len(cells) == width for cells in tops[delimiter].values())
        return (agreeing, False) if width > 1 else (0, delimiter == ",")

    delimiter = max(headers, key=fit)
    return _parse(path, lines, headers[delimiter], delimiter), delimiter


def _top_rows(lines: list[str], delimiter: str) -> Rows:
    """The first rows. Each line is split alone, so that a stray quotation mark in a title does no harm."""
    longest = csv.field_size_limit()
    readers = (
        csv.reader([line[:longest]], delimiter=delimiter, skipinitialspace=True) for line in lines[:HEADER_SEARCH_ROWS]
    )
    return _numbered(next(reader, []) for reader in readers)


def _parse(path: Path, lines: list[str], header_line: int, delimiter: str) -> Rows:
    reader = csv.reader(lines[header_line - 1 :], delimiter=delimiter, skipinitialspace=True)
    rows, line = {}, header_line
    try:
        for cells in reader:
            if any(cells := [FORMULA_GUARD.sub("", cell.strip()) for cell in cells]):
                rows[line] = cells
            line = header_line + reader.line_num
    except csv.Error as error:
        raise SpecError(f"{path}, line {line}: {error}; look for a quotation mark that is never closed") from error
    # An open quotation mark would swallow the rows below it without a word.
    last = max(rows)
    if "\n" in rows[last][-1] and "".join(lines[last - 1 :]).count('"') % 2:
        raise SpecError(f"{path}, line {last}: a quotation mark is never closed")
    return rows


def _workbook_rows(path: Path, data: bytes, required: str | None) -> Rows:
    """The rows, from the header on, of the first sheet that has a header."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and other things that hold no values.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
                rows = _numbered(map(_cell_text, row) for row in sheet.values)
                if header_line := _header_line(dict(islice(rows.items(), HEADER_SEARCH_ROWS)), required):
                    return {line: cells for line, cells in rows.items() if line >= header_line}
    except Exception as error:  # Its zip and XML readers raise many kinds.
        raise SpecError(f"cannot read {path} as a workbook ({error}); save it again, without a password") from error
    raise SpecError(f"no sheet of {path} has a {_wanted(required)}")


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else FORMULA_GUARD.sub("", str(value))


def _numbered(rows: Iterable[Iterable[str]]) -> Rows:
    stripped = ([cell.strip() for cell in cells] for cells in rows)
    return {line: cells for line, cells in enumerate(stripped, 1) if any(cells)}


def _header_line(rows: Rows, required: str | None) -> int | None:
    filled = {line: sum(map(bool, cells)) for line, cells in rows.items()}
    if required is not None:
        # A title may be that very word, so the fullest such row is the header.
        candidates = [line for line, cells in rows.items() if required in map(column_key, cells)]
        return max(candidates, key=filled.__getitem__, default=None)
    if not rows:
        return None
    # Titles fill a cell or two. The header fills about as many as the usual row: an index column has no title.
    ((usual, _),) = Counter(reversed(filled.values())).most_common(1)
    return next(line for line, count in filled.items() if count >= usual or (count == usual - 1 and not rows[line][0]))


def _wanted(required: str | None) -> str:
    return f"column called {required!r}" if required else "table"


def _check_layout(path: Path, header: list[str], rows: Rows) -> None:
    counts = Counter(column_key(title) for title in header if title)
    if repeated := sorted(name for name, count in counts.items() if count > 1):
        raise SpecError(f"{path} has more than one column called {' and '.join(repeated)}; rename or remove one")
    for line, cells in rows.items():
        if any(cells[len(header) :]):
            raise SpecError(
                f"{path}, line {line}: more cells than the header's {len(header)}; name every column, and put "
                "quotation marks around a cell that holds the separator"
            )


def _decimal_marks(rows: Rows, delimiter: str) -> frozenset[str]:
    """The marks of numbers that can be read only one way. Failing those, semicolons go with decimal commas."""
    if delimiter == ",":
        return frozenset(".")
    decimals = (DECIMAL.fullmatch(cell) for cells in rows.values() for cell in cells)
    marks = {match["mark"] for match in decimals if match and not MAYBE_THOUSANDS.fullmatch(match[0])}
    return frozenset(marks or ("," if delimiter == ";" else "."))


def _ungrouped(cell: str) -> str:
    """A number without its thousands separators, unless the only one could be a decimal mark."""
    grouped = GROUPED.fullmatch(cell)
    return cell.replace(grouped["gap"], "") if grouped and not MAYBE_THOUSANDS.fullmatch(cell) else cell


def _is_number(cell: str) -> bool:
    try:
        float(_ungrouped(cell.replace("−", "-")).replace(",", "."))
    except ValueError:
        return False
    return "_" not in cell  # Python alone reads 1_2 as twelve.
