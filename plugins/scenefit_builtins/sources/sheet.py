"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scenefit import SpecError

DELIMITERS = ",;\t"
DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
NUMBER = re.compile(r"[-−]?(0|[1-9][0-9]{0,14})([.,][0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?")
MAX_BYTES = 200_000_000

BLANK = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL", "null")
"""What R, pandas and spreadsheets write for a missing file or number."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: dict[int, list[str]]
    """Cells by line number, as many as the header has."""
    decimal_marks: frozenset[str]
    """The marks that this file is known to use for decimals."""

    def number(self, cell: str) -> str:
        """`cell` with a decimal point and a plain minus sign."""
        cell = cell.replace("−", "-")
        match = DECIMAL.fullmatch(cell)
        if match and MAYBE_THOUSANDS.fullmatch(cell) and match[1] not in self.decimal_marks:
            whole = cell.replace(match[1], "")
            raise ValueError(f"{cell} may have a decimal mark or a thousands separator; write {cell}0 or {whole}")
        return cell.replace(",", ".") if match else cell

    def values(self, column: int) -> Sequence[str | float | None]:
        """A column as numbers if that loses nothing, or else as text: 007, and 1.1 beside 1.10, are labels."""
        cells = [row[column] for row in self.rows.values()]
        given = set(cells).difference(BLANK)
        if not given or not all(map(NUMBER.fullmatch, given)):
            return cells
        kind = int if all(cell.lstrip("-−").isdigit() for cell in given) else float
        try:
            numbers = {cell: kind(self.number(cell)) for cell in given}
        except ValueError:
            return cells
        return [numbers.get(cell) for cell in cells] if len(set(numbers.values())) == len(given) else cells


def key(title: str) -> str:
    """A column's title, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def read_sheet(path: Path, required: str) -> Sheet:
    """The table whose header is the first line with a column called `required`. Empty rows are dropped."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SpecError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB; split it")
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}; the input must be a CSV file") from error
    except UnicodeError as error:
        raise SpecError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    start, delimiter = _find_header(path, lines, required)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    rows, line = {}, start + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows[line] = cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise SpecError(f"{path}, line {line}: {error}; look for a quotation mark that is never closed") from error
    # An open quotation mark would swallow the rows below it without a word.
    if rows and "\n" in rows[last := max(rows)][-1] and "".join(lines[last - 1 :]).count('"') % 2:
        raise SpecError(f"{path}, line {last}: a quotation mark is never closed")
    header = rows.pop(start + 1)
    while not header[-1]:
        header.pop()
    _check_layout(path, header, rows)
    padded = {line: (cells + [""] * len(header))[: len(header)] for line, cells in rows.items() if cells != header}
    return Sheet(header, padded, _decimal_marks(padded, delimiter))


def _find_header(path: Path, lines: list[str], required: str) -> tuple[int, str]:
    found = []
    for index, line in enumerate(lines[:100]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            if required in map(key, cells):
                found.append((-sum(map(bool, cells)), index, DELIMITERS.index(delimiter)))
    if not found:
        first = next((line.strip()[:80] for line in lines if line.strip()), "")
        raise SpecError(
            f"{path} has no column called {required!r}; it needs a header, with commas, semicolons or tabs between "
            f"the columns (it begins {first!r})"
        )
    # A title may be that very word, so the fullest such line is the header.
    _, index, delimiter_index = min(found)
    return index, DELIMITERS[delimiter_index]


def _check_layout(path: Path, header: list[str], rows: dict[int, list[str]]) -> None:
    keys = [key(title) for title in header if title]
    if repeated := sorted({name for name in keys if keys.count(name) > 1}):
        raise SpecError(f"{path} has more than one column called {' and '.join(repeated)}; rename or remove one")
    for line, cells in rows.items():
        if any(cells[len(header) :]):
            raise SpecError(
                f"{path}, line {line}: more cells than the header's {len(header)}; name every column, and put "
                "quotation marks around a cell that holds the separator"
            )


def _decimal_marks(rows: dict[int, list[str]], delimiter: str) -> frozenset[str]:
    """The marks of numbers that can be read only one way. Failing those, semicolons go with decimal commas."""
    numbers = (DECIMAL.fullmatch(cell) for cells in rows.values() for cell in cells)
    marks = {match[1] for match in numbers if match and not MAYBE_THOUSANDS.fullmatch(match[0])}
    usual = "," if delimiter == ";" else "."
    return frozenset(marks if marks and delimiter != "," else usual)
