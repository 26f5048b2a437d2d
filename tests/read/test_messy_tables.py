"""A messy file gives the table of the clean one, with a notice, or an error that names the fix."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rulekit as rk

LINES = [
    "name,sold,amount,share,code",
    "Ann,2024-01-15,1234.5,25,007",
    "Bob,2024-02-03,20000,50,010",
    "Cy Dee,2024-03-01,-3.25,12,123",
    "Zoë,2024-12-25,7,100,044",
]
CLEAN = "\n".join(LINES) + "\n"


def with_column(place, cells, sep=";"):
    rows = [line.split(",") for line in LINES]
    for row, cell in zip(rows[1:], cells, strict=True):
        row[place] = cell
    return "\n".join(map(sep.join, rows))


def below_header(line):
    return "\n".join([LINES[0], line, *LINES[1:]])


SILENT = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank lines at the ends": "\n" + CLEAN + "\n\n",
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces around values": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows only": "\n".join([LINES[0], *(f"{x}," for x in LINES[1:])]),
    "trailing separator on the header only": "\n".join([LINES[0] + ",", *LINES[1:]]),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in LINES),
    "quotes after spaces": "\n".join('"' + line.replace(",", '", "') + '"' for line in LINES),
}
NOTICED = {
    "empty row": (below_header(""), "1 empty row"),
    "row of spaces": (below_header("   "), "1 empty row"),
    "rows of separators": (CLEAN + ",,,,\n,,,,\n", "2 empty rows"),
    "title": ("Sales, by name\n\n" + CLEAN, "above the table"),
    "padded title": ("Sales,,,,\n,,,,\n" + CLEAN, "above the table"),
    "export details": ("Exported,2024-05-01\nBy,Ann\n" + CLEAN, "2 rows above"),
    "group names": ("Who,,Money,,\n" + CLEAN, "above the table"),
    "units": (below_header(",,EUR,%,"), "units"),
    "totals": (CLEAN + "Total,,21238.25,187,\n", "totals"),
    "footnote": (CLEAN + "\nSource: the till\n", "below the table"),
    "two files joined": ("\n".join([*LINES[:3], LINES[0], *LINES[3:]]), "repeated header"),
    "decimal commas": (with_column(2, ["1234,5", "20000", "-3,25", "7"]), "decimal comma"),
    "thousands commas": (with_column(2, ["1,234.5", "20,000", "-3.25", "7"]), "ignoring ','"),
    "thousands points": (with_column(2, ["1.234,5", "20.000", "-3,25", "7"]), "ignoring '.'"),
    "thousands spaces": (with_column(2, ["1\xa0234,5", "20 000", "-3,25", "7"]), "ignoring"),
    "dollars": (with_column(2, ["$1,234.50", "$20,000", "-$3.25", "$7"]), "'$'"),
    "euros": (with_column(2, ["1.234,50 €", "20.000 €", "-3,25 €", "7 €"]), "'€'"),
    "currency codes": (with_column(2, ["CHF 1'234.5", "CHF 20'000", "CHF -3.25", "CHF 7"]), "CHF"),
    "reais": (with_column(2, ["R$ 1.234,5", "R$ 20.000", "-R$ 3,25", "R$ 7"]), "'R$'"),
    "month name first": (
        with_column(1, ["Jan 15, 2024", "Feb 3, 2024", "Mar 1, 2024", "Dec 25, 2024"]),
        "Dec 31",
    ),
    "brackets": (with_column(2, ["1234.5", "20000", "(3.25)", "7"]), "for minus"),
    "trailing minus": (with_column(2, ["1234.5", "20000", "3.25-", "7"]), "for minus"),
    "typeset minus": (with_column(2, ["1234.5", "20000", "\u22123.25", "7"]), "for minus"),
    "percent": (with_column(3, ["25%", "50 %", "12%", "100%"]), "'%'"),
    "day first": (with_column(1, ["15/01/2024", "3/2/2024", "1/3/2024", "25/12/2024"]), "31/12"),
    "month first": (with_column(1, ["1/15/24", "2/3/24", "3/1/24", "12/25/24"]), "12/31/24"),
    "month names": (
        with_column(1, ["15 Jan 2024", "3 February 2024", "1 Mar 2024", "25 Dec 2024"]),
        "31 Dec",
    ),
}


@pytest.fixture
def clean(write):
    return rk.read_table(write(CLEAN, "clean.csv"))


def test_the_clean_file_is_typed_and_gives_no_notice(clean):
    assert clean.to_dict("list") == {
        "name": ["Ann", "Bob", "Cy Dee", "Zoë"],
        "sold": list(pd.to_datetime(["2024-01-15", "2024-02-03", "2024-03-01", "2024-12-25"])),
        "amount": [1234.5, 20000, -3.25, 7],
        "share": [25, 50, 12, 100],
        "code": ["007", "010", "123", "044"],
    }
    assert clean.attrs["notices"] == []
    assert clean.attrs["source"].endswith("clean.csv")


@pytest.mark.parametrize("form", SILENT)
def test_another_dress_changes_nothing(form, write, clean):
    table = rk.read_table(write(SILENT[form]))
    assert_frame_equal(table, clean)
    assert table.attrs["notices"] == []


@pytest.mark.parametrize("form", NOTICED)
def test_what_is_skipped_or_converted_is_told(form, write, clean):
    text, words = NOTICED[form]
    with pytest.warns(rk.RulekitNotice):
        table = rk.read_table(write(text))
    assert_frame_equal(table, clean)
    assert [words in notice for notice in table.attrs["notices"]] == [True]


@pytest.mark.parametrize(
    ("cells", "option", "setting", "first"),
    [
        (["1,234", "5,678"], "decimal", ".", 1234),
        (["1,234", "5,678"], "decimal", ",", 1.234),
        (["1.200", "950"], "decimal", ",", 1200),
        (["01/02/2024", "03/04/2024"], "dayfirst", True, pd.Timestamp("2024-02-01")),
        (["01/02/2024", "03/04/2024"], "dayfirst", False, pd.Timestamp("2024-01-02")),
    ],
)
def test_an_ambiguous_column_names_the_option_that_settles_it(cells, option, setting, first, write):
    path = write("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    with pytest.raises(rk.RulekitError, match=f"'{cells[0]}'.*{option}=.*--{option}"):
        rk.read_table(path)
    assert rk.read_table(path, **{option: setting})["x"][0] == first


@pytest.mark.parametrize(
    ("cell", "other", "value"),
    [
        ("1,234", "0.5", 1234),
        ("1,234", "0,5", 1.234),
        ("1.234", "0,5", 1234),
        ("1.234", "a", 1.234),
        ("01/02/2024", "25/12/2024", pd.Timestamp("2024-02-01")),
        ("01/02/2024", "12/25/2024", pd.Timestamp("2024-01-02")),
    ],
)
def test_other_columns_settle_an_ambiguous_one(cell, other, value, write):
    assert rk.read_table(write(f"x;y\n{cell};{other}\n"))["x"][0] == value


def column(write, cells, **options):
    rows = "".join(f"{cell};a\n" for cell in cells)
    table = rk.read_table(write("x;y\n" + rows), **options)
    return table["x"], " ".join(table.attrs["notices"])


def test_stray_words_among_numbers_are_missing_and_quoted(write):
    values, notices = column(write, [*range(300), "unknown", "ask Bob", "unknown"])
    assert values.sum() == sum(range(300)) and values.isna().sum() == 3
    assert "'ask Bob', 'unknown' in 3 rows" in notices


def test_many_words_among_numbers_keep_the_column_text_until_it_is_called_numeric(write):
    cells = [*range(200), *(f"no {chr(97 + i % 26) * (1 + i // 26)}" for i in range(40))]
    values, notices = column(write, cells)
    assert values[0] == "0" and "numeric=" in notices
    assert column(write, cells, numeric=["X"])[0].count() == 200


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "NA", "null", "Some"],
        ["0", "1", "2", "3+"] * 10,
        ["02134", "10001", "94110"],
        ["0x1F", "0x20", "0x21"],
        ["12345678901234567890", "12345678901234567891"],
        ["$5", "€6", "$7"],
        ["36 months", "60 months"],
        ["1.2.3", "1.10.0"],
    ],
)
def test_words_and_codes_keep_their_text(cells, write):
    assert column(write, cells)[0].tolist() == cells


def test_missing_words_are_missing_only_among_numbers_or_dates(write):
    assert column(write, ["1", "NA", "None", " ?", "2.5"])[0].isna().sum() == 3
    assert column(write, ["2024-01-01", "null"])[0].isna().tolist() == [False, True]
    assert column(write, ["a", "NA", "None", " ?", " "])[0].isna().sum() == 2


def test_values_survive_exactly(write):
    assert column(write, [2**60 + 1, ""])[0][0] == 2**60 + 1
    assert column(write, [2**60 + 1, "NA"])[0][0] == 2**60 + 1
    assert column(write, [2**60 + 1, "$5"])[0][0] == str(2**60 + 1)
    assert column(write, ["inf", "-inf", "1e300"])[0].tolist() == [np.inf, -np.inf, 1e300]
    assert column(write, ["TRUE", "false", ""])[0].tolist() == [True, False, pd.NA]
    assert column(write, [f"{n} kg" for n in range(30)])[0].tolist() == list(range(30))
    assert column(write, ["2024-01-01T02:00+02:00"])[0][0] == pd.Timestamp("2024-01-01")
    assert column(write, ["1.50", "2"], categorical=["x"])[0].tolist() == ["1.50", "2"]
    assert column(write, ['"two\nlines"', '"a;""b"""'])[0].tolist() == ["two\nlines", 'a;"b"']


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        (",a,b\n0,x,y\n1,z,w\n", ["Unnamed: 0", "a", "b"], 2),
        (",a\nr1,x\nr2,y\n", ["Unnamed: 0", "a"], 2),
        ("a,,c\nx,y,z\nu,v,w\nq,r,s\n", ["a", "Unnamed: 1", "c"], 3),
        ("a,a,a.1\n1,2,3\n", ["a", "a.2", "a.1"], 1),
        ("land,2019,2020\nPeru,5,6\nChad,7,8\n", ["land", "2019", "2020"], 2),
        ("0,1,2\n0.5,0.1,1\n0.2,0.3,0\n", ["0", "1", "2"], 2),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["column 1", "column 2", "column 3"], 2),
        ("Title\nx,y\n1,a\n2,b\n", ["x", "y"], 2),
        ("Title,\nx,y\n1,a\n2,b\n", ["x", "y"], 2),
        ("x,y\n\na,b\nc,d\n", ["x", "y"], 2),
        ("Churn, Q3\n\nhue,y\nred,no\nblue,yes\nred,no\n", ["hue", "y"], 3),
        ("By,Ann,\nhue,size,y\nred,s,no\nblue,m,yes\nred,s,no\n", ["hue", "size", "y"], 3),
        ("Sales, north, 2024\na,b,c\n1,x,2\n2,y,3\n", ["a", "b", "c"], 2),
        ("Made today; all regions\n\na;b\n1,5;x\n2,5;y\n", ["a", "b"], 2),
        ("name,note\nAnn,hi\nBob,\n\nCy,\n", ["name", "note"], 3),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ("a,b,c\n1,,\n2,,\n3,4,5\n", ["a", "b", "c"], 3),
        ("a,b\nx|y,1\nz|w,2\n", ["a", "b"], 2),
        ("Price, net;Tax\n1,5;2\n2,5;3\n", ["Price, net", "Tax"], 2),
        ("a;b;c\n" + "1,5;2;x\n2;3,5;y, z\n1;2;w\n" * 3, ["a", "b", "c"], 9),
    ],
)
def test_the_header_is_found(text, names, n_rows, write):
    table = rk.read_table(write(text))
    assert (table.columns.tolist(), len(table)) == (names, n_rows)


def test_the_header_row_can_be_named(write):
    path = write("a,b\nc,d\ne,f\n")
    assert rk.read_table(path, header_row=2).to_dict("list") == {"c": ["e"], "d": ["f"]}
    assert rk.read_table(path, header_row=0)["column 1"].tolist() == ["a", "c", "e"]


def test_short_rows_are_filled_and_rows_of_question_marks_stay(write):
    table = rk.read_table(write("a,b,c\n1,2\n?,?,?\n4,5,6\n"))
    assert table.isna().sum().tolist() == [1, 1, 2]
    assert "1 short row" in table.attrs["notices"][0]


def test_a_wide_table_gives_a_few_notices(write):
    rows = [[f"c{i}" for i in range(60)], *([f"{n}"] * 60 for n in range(20))]
    rows.append([f"odd {chr(97 + i % 26)}" for i in range(60)])
    (notice,) = rk.read_table(write("\n".join(map(",".join, rows)))).attrs["notices"]
    assert "55 more" in notice


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "Row 3 has 3 cells"),
        ('a,b\n1,"x\n' + "2,y\n" * 100, {}, "line 2 is never closed"),
        ("a,b\n" + "2,y\n" * 100 + '1,"x\n2,y\n', {}, "line 102 is never closed"),
        ('a,b\n1,"x\n2,y\n3,"z\n4,w\n', {}, "line 2 is never closed"),
        ("a,b\né,1\n".encode("cp1252"), {}, "encoding="),
        ("a,b\nx,1\n".encode("utf-16"), {}, "encoding="),
        ("a,b\nx,1\n", {"header_row": 10**20}, "header_row"),
        ("a;b\nx;1.234 €\ny;2.567 €\n", {}, "'1.234 €' could hold"),
        ("a;b\nx;R$ 1.200\ny;R$ 950\n", {}, "decimal="),
        (CLEAN, {"encoding": "klingon"}, "encoding="),
        (CLEAN, {"sep": "::"}, "one character"),
        (CLEAN, {"decimal": "x"}, "decimal must be"),
        (CLEAN, {"header_row": 99}, "Row 99"),
        (CLEAN, {"header_row": -1}, "header_row must be"),
        (CLEAN, {"sheet": "One"}, "not a workbook"),
        (CLEAN, {"numeric": ["name"]}, "no numbers"),
        (CLEAN, {"numeric": ["amout"]}, "Did you mean 'amount'"),
        (CLEAN, {"numeric": ["code"], "categorical": ["code"]}, "both"),
    ],
)
def test_bad_input_gets_a_clear_error(content, options, message, write):
    with pytest.raises(rk.RulekitError, match=message):
        rk.read_table(write(content), **options)


@pytest.mark.parametrize("odd", [" tea", "tea\t", "tea\u00a0", "?", "", "thé"])
def test_one_odd_cell_in_a_long_column_of_words_is_cleaned(odd, tmp_path):
    lines = [f"{n},{odd if n == 12_345 else 'tea'}" for n in range(20_000)]
    (tmp_path / "long.csv").write_text("\n".join(["n,drink", *lines]), "utf-8")
    drinks = rk.read_table(tmp_path / "long.csv")["drink"].fillna("none")
    assert drinks[12_345] == (odd.strip().strip("?") or "none")


def test_timestamps_that_end_in_utc_are_dates(write):
    table = rk.read_table(write("at,n\n2024-01-05 10:00:00 UTC,1\n2024-01-06 09:30:00.5 UTC,2\n"))
    assert table["at"].tolist() == [
        pd.Timestamp("2024-01-05 10:00"),
        pd.Timestamp("2024-01-06 09:30:00.5"),
    ]


@pytest.mark.parametrize(
    ("above", "names", "row"),
    [
        (",X1,X2,Y", "ID,age,sex,status", "{n},{n}1,{kind},{kind}x"),
        (",X1,X2,Y", "ID,age,limit,default", "{n},{n}1,{n}00,1"),
        ("Report,North,Final", "age,sex,status", "{n},{kind},{kind}x"),
        ("Sales, north, final", "hue,size,sold", "{kind},{kind}s,{kind}x"),
        ("Sales, north, final", "width,height,depth", "{n},{n}1,{n}2"),
    ],
)
def test_a_row_as_wide_as_the_table_gives_way_to_the_real_header(above, names, row, write):
    rows = [row.format(n=n, kind="ab"[n % 2]) for n in range(1, 13)]
    table = rk.read_table(write("\n".join([above, names, *rows])))
    assert (",".join(table), len(table)) == (names, 12)


@pytest.mark.parametrize(
    "text",
    [
        "name,age\nAnn,unknown\nBob,30\nCy,41\nDee,52\nEd,63\n",
        "state,city\nAK,Juneau\nAL,Mobile\nAL,Mobile\nAL,Mobile\n",
        "mass,length\nkg,cm\n1,2\n3,4\n5,6\n",
    ],
)
def test_an_odd_first_row_is_not_taken_for_the_header(text, write):
    assert ",".join(rk.read_table(write(text))) == text.split()[0]


def test_private_cells_are_quoted_to_the_analyst_and_never_in_a_report(write, tmp_path):
    rows = [f"{5_550_000 + 37 * n},{'ab'[n % 2]},{'ny'[n % 2]}" for n in range(300)]
    lines = [
        "Made by Ann Secret",
        "",
        "phone,kind,y",
        *rows,
        "Secret affair,a,n",
        "",
        "Note: Secret",
    ]
    table = rk.read_table(write("\n".join(lines)))
    assert [("Secret" in notice) for notice in table.attrs["notices"]] == [True] * 3
    analysis = rk.analyze(table, "y")
    analysis.write(tmp_path / "report.md")
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "in 1 row" in report and "Secret" not in report + " ".join(analysis.notices)


@pytest.mark.parametrize("word", ["None", "NA", "-"])
def test_a_word_that_can_mean_missing_is_a_category_where_there_is_no_number(write, word):
    table = rk.read_table(write(f"pool,fee\n{word},1\n,2\n{word},3\n"))
    assert table["pool"].dropna().tolist() == [word, word]
