from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.styles import Font

from samesplit.datasets import load

WORKBOOKS = Path(__file__).with_name("workbooks")
HEADER = ["text", "label"]
# The files in workbooks/ hold these sheets too, as xlwt and odfpy write them.
SHEETS = {
    "notes": [["Made in May"]],
    "data": [
        [],
        [None, "Text", "Label"],
        [None, "good\ncafé", 1],
        [],
        [None, 2024, "1"],
        [None, "NA", True],
        [None, 0.1 + 0.2, "007"],
    ],
}


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("suffix", ["XLSX", "xlsm", "xls", "ods"])
def test_a_workbook_reads_like_its_csv_export(tmp_path, suffix):
    path = WORKBOOKS / f"reviews.{suffix}"
    if suffix not in ("xls", "ods"):
        path = save_workbook(tmp_path / path.name, **SHEETS)
    corpus = load(path, test_fraction=0)
    assert corpus.train.X == ["good\ncafé", "2024", "NA", "0.3"]
    assert corpus.train.y == ["1", "1", "TRUE", "007"]
    assert corpus.train.sources == [f"{path.name}:{row}" for row in (3, 5, 6, 7)]
    assert "only the sheet 'data'" in corpus.notes[0]


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", one=[HEADER, ["a", "x"]], two=[HEADER, ["b", "y"]])
    with pytest.raises(ValueError, match=r"'one', 'two'.*sheet="):
        load(path)
    assert load(path, sheet="two", test_fraction=0).train.X == ["b"]


def test_a_row_of_errors_is_not_taken_for_a_blank_one(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", data=[HEADER, ["a", "x"], ["#NAME?", "#N/A"]])
    corpus = load(path, test_fraction=0)
    assert (corpus.train.X, corpus.train.y) == (["a", "#NAME?"], ["x", "#N/A"])
    assert "2 cells with an error" in corpus.notes[0] and "row 3" in corpus.notes[0]


def test_a_far_cell_with_only_a_style_is_harmless(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (HEADER, ["a", "x"]):
        workbook.active.append(row)
    workbook.active["XFD1048576"].font = Font(bold=True)
    workbook.save(tmp_path / "a.xlsx")
    assert load(tmp_path / "a.xlsx", test_fraction=0).train.X == ["a"]


@pytest.mark.parametrize("cell", ["T1048576", "U999999", "AA800000"])
def test_a_sheet_just_over_the_limit(tmp_path, cell):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active[cell] = "text"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="over the limit of 20,000,000"):
        load(tmp_path / "a.xlsx")


def test_opendocument_sheets_count_together(tmp_path):
    sheet = (
        b'<table:table table:name="far"><table:table-row table:number-rows-repeated="11999">'
        b"<table:table-cell/></table:table-row><table:table-row>"
        b'<table:table-cell table:number-columns-repeated="999"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/>'
        b'<table:table-cell table:number-columns-repeated="24"/></table:table-row></table:table>'
    )
    end = b"</office:spreadsheet>"
    with ZipFile(WORKBOOKS / "reviews.ods") as old, ZipFile(tmp_path / "a.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(end, 2 * sheet + end))
    with pytest.raises(ValueError, match=r"row 12,000 .* column 1,000\..* over the limit"):
        load(tmp_path / "a.ods")


def test_an_empty_or_damaged_workbook(tmp_path, read):
    path = save_workbook(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="holds no examples"):
        load(path)
    with pytest.raises(ValueError, match="cannot be opened as a workbook"):
        read("b.xlsx", path.read_bytes()[:500])


def test_damage_that_makes_the_library_panic(read, monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(*args):
        raise PanicException("index out of range")

    monkeypatch.setattr("samesplit.datasets.formats.sheets._choose_sheet", panic)
    with pytest.raises(ValueError, match="cannot be opened as a workbook"):
        read("a.xls", (WORKBOOKS / "reviews.xls").read_bytes())


def test_a_cell_merged_over_rows_counts_in_each_that_has_data(tmp_path):
    rows = [["text", "labels"], ["a", "x|y"], ["b"], [], ["c"], ["d"], ["e", "y"], [], ["f", "x"]]
    path = save_workbook(tmp_path / "a.xlsx", data=[[], *([None, *row] for row in rows)])
    workbook = openpyxl.load_workbook(path)
    for cells in ("C3:C6", "B8:B9", "C8:C9", "A1:A4", "H3:H4", "B20:B21"):
        workbook["data"].merge_cells(cells)
    workbook.save(path)
    corpus = load(path, test_fraction=0)
    assert list("abcdef") == corpus.train.X
    assert corpus.train.y.tolist() == [[1, 1], [1, 1], [1, 1], [0, 0], [0, 1], [1, 0]]


def test_opendocument_cells_merged_over_rows_are_refused(tmp_path):
    cell, merged = b"<table:table-cell ", b'<table:table-cell table:number-rows-spanned="2" '
    with ZipFile(WORKBOOKS / "reviews.ods") as old, ZipFile(tmp_path / "a.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(cell, merged, 1))
    with pytest.raises(ValueError, match="merged over several rows"):
        load(tmp_path / "a.ods")
