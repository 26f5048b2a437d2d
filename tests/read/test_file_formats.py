"""Compressed text, Excel, Parquet, ARFF and standard input; and files past a limit."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import arff
from xlsxwriter import Workbook

import rulekit as rk
from rulekit.core.limits import MAX_COLUMNS, MAX_LINE_BYTES

TEXT = "town,day,size,zip\nZürich,2024-01-15,1.234,0801\nBern,2024-02-03,7,3001\n"


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("data.csv", data)
    return out.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": zipped,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture
def table(write):
    return rk.read_table(write(TEXT))


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_text(suffix, write, table):
    packed = PACKERS[suffix](TEXT.encode())
    assert_frame_equal(rk.read_table(write(packed, f"a.CSV.{suffix}")), table)
    with pytest.raises(rk.RulekitError, match="Cannot read"):
        rk.read_table(write(packed[:-12], f"cut.csv.{suffix}"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(encoding, write, table):
    assert_frame_equal(rk.read_table(write(TEXT.encode(encoding)), encoding=encoding), table)


def test_standard_input(monkeypatch, table):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    piped = rk.read_table("-")
    assert_frame_equal(piped, table)
    assert piped.attrs["source"] is None


def test_a_workbook_with_a_cover_and_a_title(tmp_path, table):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"Read me": ["Made today"]}).to_excel(book, sheet_name="Cover", index=False)
        table.to_excel(book, sheet_name="Towns", index=False, startrow=2, startcol=1)
        book.sheets["Towns"].write(0, 1, "Our towns")
    for options in ({}, {"sheet": "towns"}, {"sheet": 2}, {"header_row": 3, "decimal": ","}):
        assert_frame_equal(rk.read_table(path, **options), table)
    assert "sheet=" in rk.read_table(path).attrs["notices"][0]
    with pytest.raises(rk.RulekitError, match="Did you mean 'Towns'"):
        rk.read_table(path, sheet="Tows")


def test_parquet_keeps_its_types_and_its_text_is_read_like_any_other(tmp_path, table):
    table["grade"] = pd.Categorical(["low", "high"], ["low", "high"], ordered=True)
    table.assign(fee=[" 5", "?"]).set_axis([7, 3]).to_parquet(tmp_path / "a.parquet")
    read = rk.read_table(tmp_path / "a.parquet")
    assert_frame_equal(read, table.assign(fee=[5, None]))
    assert "'fee'" in read.attrs["notices"][0]


ARFF = """% A comment
@RELATION 'the weather'
@attribute outlook {sunny, overcast, rainy}
@attribute 'air temp' REAL
@attribute grade {1,2,3}
@data
sunny,85,1
rainy, ?, 3 % another
?,64.5,2
"""


def test_arff_agrees_with_scipy(write):
    theirs = pd.DataFrame(
        arff.loadarff(io.StringIO(ARFF.replace(" % another", "").replace(", ?, ", ",?,")))[0]
    )
    ours = rk.read_table(write(ARFF, "a.arff"))
    assert ours["air temp"].equals(theirs["air temp"])
    for name in ("outlook", "grade"):
        assert ours[name].astype(object).fillna("?").tolist() == [v.decode() for v in theirs[name]]


def test_arff_strings_dates_and_sparse_rows(write):
    text = r"""@relation r
    @attribute note string
    @attribute day date "yyyy-MM-dd"
    @attribute n numeric
    @attribute c {'no, never',yes}
    @data
    'it\'s 5%,\nok',2024-01-02,3,yes
    {0 "a b", 1 2024-01-03}
    """
    assert rk.read_table(write(text, "a.arff")).to_dict("list") == {
        "note": ["it's 5%,\nok", "a b"],
        "day": [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-03")],
        "n": [3, 0],
        "c": ["yes", "no, never"],
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("sunny,1", "Line 10"),
        ("foggy,1,1", "'foggy'"),
        ("sunny,1,1,{5}", "weight"),
        ("{7 1}", "fit"),
    ],
)
def test_a_bad_arff_row(row, message, write):
    with pytest.raises(rk.RulekitError, match=message):
        rk.read_table(write(ARFF + row, "a.arff"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff", "a.csv.gz", "a.zip"])
def test_a_file_that_is_not_what_its_name_says(name, write):
    with pytest.raises(rk.RulekitError):
        rk.read_table(write(TEXT, name))


def test_only_local_files_are_read(tmp_path):
    with pytest.raises(rk.RulekitError, match="no file"):
        rk.read_table(tmp_path / "absent.csv")
    with pytest.raises(rk.RulekitError, match="Download"):
        rk.read_table((tmp_path / "absent.csv").as_uri())
    with pytest.raises(rk.RulekitError, match="Cannot read"):
        rk.read_table(tmp_path)
    with pytest.raises(rk.RulekitError, match="path of a file"):
        rk.read_table(pd.DataFrame())


@pytest.mark.parametrize("read", [rk.read_table, rk.read_baskets])
def test_an_endless_line_is_refused_before_it_is_unpacked(read, write):
    # The last member is damaged, so an error about the limit shows that reading stopped early.
    member = gzip.compress(b"x" * MAX_LINE_BYTES, 1)
    with pytest.raises(rk.RulekitError, match="longer than the limit"):
        read(write(member * 3 + member[:20], "long.csv.gz"))


def test_too_many_columns(write):
    line = ",".join(f"c{i}" for i in range(MAX_COLUMNS + 1))
    with pytest.raises(rk.RulekitError, match="20,001 columns"):
        rk.read_table(write(f"{line}\n{line}\n"))


def test_arff_types_are_obeyed_and_never_guessed(write):
    head = '@relation r\n@attribute day date "yy/MM/dd"\n@attribute n numeric\n@data\n'
    table = rk.read_table(write(head + "24/01/15,1.200\n?,950\n", "a.arff"))
    assert table.to_dict("list") == {"day": [pd.Timestamp("2024-01-15"), pd.NaT], "n": [1.2, 950]}
    for row in ("2024-01-15,1", "24/01/15,'1,5'"):
        with pytest.raises(rk.RulekitError, match="declared type"):
            rk.read_table(write(head + row, "a.arff"))


def test_merged_cells_are_filled_and_a_hidden_sheet_is_passed_over(tmp_path):
    with Workbook(tmp_path / "book.xlsx") as book:
        lookup, sheet = book.add_worksheet("Lookup"), book.add_worksheet("Data")
        for row in range(30):
            lookup.write_row(row, 0, ["code", row])
        sheet.activate()
        lookup.hide()
        sheet.merge_range("A1:C1", "Orders of the year")
        sheet.write("A2", "order")
        sheet.merge_range("B2:C2", "size")
        sheet.merge_range("A3:A5", "first")
        for row in (2, 3, 4):
            sheet.write_row(row, 1, [row, row * 2])
        sheet.merge_range("A6:B6", "Total")
        sheet.write("C6", 18)
        sheet.merge_range("A8:C8", "Source: the till")
    expected = {"order": ["first"] * 3, "size": [2, 3, 4], "size.1": [4, 6, 8]}
    assert rk.read_table(tmp_path / "book.xlsx").to_dict("list") == expected


def test_parquet_periods_are_periods_in_a_new_process(tmp_path):
    pd.DataFrame({"month": pd.period_range("2020-01", "2020-02", freq="M")}).to_parquet(
        tmp_path / "a.pq"
    )
    code = f"import rulekit; print(rulekit.read_table({str(tmp_path / 'a.pq')!r}).month[0])"
    root = Path(rk.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"2020-01"
