"""Generated files and frames end in a right result or a RulekitError, and in nothing else."""

import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulekit as rk
from rulekit.discretize.targets import find_target
from rulekit.table.columns import NumericColumn
from rulekit.table.roles import assign_roles

WORDS = ["red", "None", "O'Brien", "a,b", 'say "hi"', "x;y", "two\nlines", "Zoë", "a|b", "=1+1"]
ITEMS = [word for word in WORDS if word != "None"]  # which is a placeholder in a basket
PIECES = [*',,,;\t|"\n\n\n\r ?-.%$(){}\0é01x', "12", "1,234", "1.5", "NA", "id", "Total", "1/2/24"]
PIECES += ["2024-01-31", "2024-13-45", "1e999", "sep=", "inf", "true", "\ufeff", "\u0663", "9" * 25]
ARFF_TOP = "@relation r\n@attribute a numeric\n@attribute b {x,0}\n@data\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


def saved(folder, rows, sep, end):
    out = io.StringIO()
    # With both line-end characters the writer quotes every value that holds either.
    for row in rows:
        csv.writer(out, delimiter=sep, lineterminator="\r\n").writerow(row)
    (folder / "a.csv").write_bytes(out.getvalue().replace("\r\n", end).encode())
    return folder / "a.csv"


@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(WORDS),
            st.integers(-(10**9), 10**9),
            st.dates(),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
    ),
    sep=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Sales"]], [["Sales"], []], [["Sales", "", "", ""]]]),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_a_written_table_reads_back(folder, rows, sep, end, title, marks):
    local = str.maketrans(",.", marks)
    cells = [(w, f"{c / 100:,.2f}".translate(local), d, repr(x)) for w, c, d, x in rows]
    table = rk.read_table(
        saved(folder, [*title, ["word", "fee", "day", "x"], *cells], sep, end), decimal="."
    )
    words, cents, days, floats = map(list, zip(*rows, strict=True))
    assert table["word"].tolist() == words
    assert table["fee"].tolist() == [cent / 100 for cent in cents]
    assert table["day"].to_numpy().astype("datetime64[D]").tolist() == days
    assert table["x"].tolist() == floats


@given(
    baskets=st.lists(st.lists(st.sampled_from(ITEMS), min_size=1), min_size=1),
    sep=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_written_baskets_read_back(folder, baskets, sep, end):
    read = rk.read_baskets(
        saved(folder, baskets, sep, end), sep=sep, layout="rows", placeholders=[]
    )
    assert list(map(sorted, read)) == [sorted(set(basket)) for basket in baskets]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode())
    | st.binary(max_size=30)
)
def test_any_content_is_read_or_refused(folder, content):
    (folder / "a.csv").write_bytes(content)
    (folder / "a.arff").write_bytes(ARFF_TOP.encode() + content)
    n_lines = len(content.splitlines())
    for name in ("a.csv", "a.arff"):
        with suppress(rk.RulekitError):
            table = rk.read_table(folder / name)
            assert 0 < len(table) <= n_lines and table.columns.is_unique
            check_roles(table)
    with suppress(rk.RulekitError):
        assert 0 < len(rk.read_baskets(folder / "a.csv")) <= n_lines


CELLS = [
    st.integers(-3, 3),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.sampled_from(PIECES + WORDS),
    st.text(max_size=3),
    st.dates(),
    st.datetimes(),
    st.decimals(allow_nan=False, places=2),
    st.timedeltas(pd.Timedelta(days=-9999), pd.Timedelta(days=9999)),
]
CASTS = [
    lambda x: x,
    pd.Series.infer_objects,
    pd.Series.convert_dtypes,
    lambda x: x.astype("category"),
]


@settings(max_examples=200)
@given(st.data(), st.lists(st.sampled_from(CELLS), min_size=1, max_size=2), st.sampled_from(CASTS))
def test_any_column_gets_a_role_or_is_refused(data, kinds, cast):
    raw = pd.Series(data.draw(st.lists(st.one_of(st.none(), *kinds), max_size=15)), dtype=object)
    with suppress(OverflowError, TypeError):  # pandas cannot cast every mixture
        raw = cast(raw)
    with suppress(rk.RulekitError):
        check_roles(raw.to_frame("x"))
    with suppress(rk.RulekitError):
        column = find_target(raw.to_frame("x"), "x").column
        assert set(column.codes(raw)) - {column.missing_code} == set(range(column.missing_code))


def check_roles(frame):
    """Every column is accounted for, and each row can be read by its column's role."""
    roles = assign_roles(frame)
    assert {column.name for column in roles.columns} | set(roles.left_out) == set(frame)
    for column in roles.columns:
        raw = frame[column.name]
        try:
            codes = column.codes(raw)
        except rk.RulekitError as error:
            raise AssertionError("a role must fit the rows it was made from") from error
        assert (codes[raw.isna().to_numpy()] == column.missing_code).all()
        if not isinstance(column, NumericColumn):
            assert set(codes) - {column.missing_code} == set(range(column.missing_code))
        elif column.notation is None:
            np.testing.assert_array_equal(codes == column.missing_code, raw.isna())
