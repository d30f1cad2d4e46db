import datetime

import numpy as np
import openpyxl
import pytest

from scenefit import SpecError
from scenefit.spreadsheets import read_spreadsheet


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_spreadsheet(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "name,größe,b\né,1.5,2.25\nx,,-3\n",
        "name;größe;b\r\né;1,5;2,25\r\nx;NA;-3\r\n",
        "Ratings, 2024\n\nname\tgröße\tb\né\t1.50\t2.25\nx\t\t-3\n",
        "Ratings,,\n,,\n,größe,b\né,1.5,2.25\nx,NA,-3\n",
    ],
)
def test_the_header_and_delimiter_are_found(read, text, encoding):
    sheet = read(text, encoding)
    assert sheet.header[1:] == ["größe", "b"]
    assert sheet.values(0) == ["é", "x"]
    assert sheet.numbers(0) is None
    np.testing.assert_array_equal([sheet.numbers(1), sheet.numbers(2)], [[1.5, np.nan], [2.25, -3]])


def test_an_ambiguous_number_names_its_line(read):
    with pytest.raises(SpecError, match=r"line 3: b 1\.234 may have"):
        read("a;b\nx;2,5\ny;1.234\n").numbers(1)


def test_a_workbook_gives_the_sheet_with_the_column(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["notes"])
    sheet = workbook.create_sheet()
    for row in (["Scans"], [], ["Image", "fx", "id", "day"], ["a.png", 518.858, "007", datetime.date(2020, 1, 2)]):
        sheet.append(row)
    workbook.save(tmp_path / "list.xlsx")
    found = read_spreadsheet(tmp_path / "list.xlsx", "image")
    assert list(found.rows) == [4]
    assert [found.values(column)[0] for column in range(4)] == ["a.png", 518.858, "007", "2020-01-02"]
    with pytest.raises(SpecError, match="no sheet"):
        read_spreadsheet(tmp_path / "list.xlsx", "depth")


@pytest.mark.parametrize(("name", "cause"), [("a.xls", "not supported"), ("a.xlsx", "as a workbook"), ("a.csv", "no")])
def test_other_files_are_refused(tmp_path, name, cause):
    (tmp_path / name).touch()
    with pytest.raises(SpecError, match=cause):
        read_spreadsheet(tmp_path / name)


def test_thousands_separators_are_dropped_where_they_are_clear(read):
    sheet = read("a;b\nw;1.720,25\nx;1 720,25\ny;-1.234.567\nz;1,720.25\n")
    assert sheet.numbers(1) == [1720.25, 1720.25, -1234567, 1720.25]
