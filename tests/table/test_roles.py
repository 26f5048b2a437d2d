"""Each column's role, its categories, and how later data is read by them."""

import json
from dataclasses import asdict
from datetime import date, time, timedelta
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import rulekit as rk
from rulekit.core.limits import MAX_CATEGORIES
from rulekit.core.notices import collect_notices
from rulekit.table.columns import RARE, CategoricalColumn, NumericColumn
from rulekit.table.roles import assign_roles
from rulekit.text.cells import Notation, to_numbers

DAY = 86_400e6
DAYS = ["1970-01-02", None, "1970-01-04"]


def role(values, **options):
    (column,) = assign_roles(pd.DataFrame({"x": values}), **options).columns
    return column


def test_id_constant_and_empty_columns_are_left_out_with_a_notice():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": rng.permutation(60), "kind": ["a", "b"] * 30, "paid": rng.random(60)}
    )
    extra = {
        "name": ([f"person {n}" for n in range(60)], "an ID"),
        "customer_id": (rng.permutation(60) * 7, "an ID"),
        "line": (range(5, 65), "an ID"),
        "site": ([" a", "a"] * 30, "constant"),
        "year": (2024, "constant"),
        "note": (["?", " "] * 30, "empty"),
        "size": (np.nan, "empty"),
    }
    padded = frame.assign(**{name: values for name, (values, _) in extra.items()})
    with collect_notices() as notices:
        roles = assign_roles(padded)
    assert [column.name for column in roles.columns] == list(frame)
    assert roles.left_out == {name: reason for name, (_, reason) in extra.items()}
    assert all(repr(name) in " ".join(notices) for name in extra)
    assert list(assign_roles(padded, tidy=False).left_out) == ["note", "size"]
    assert "line" not in assign_roles(padded, row_numbers=False).left_out
    kept = assign_roles(
        padded, numeric=["LINE", "customer_id"], categorical=["name"], ignore=["age"]
    )
    assert list(kept.left_out) == ["age", "site", "year", "note", "size"]


def test_a_column_that_counts_up_stays_if_it_is_all_there_is_or_the_table_is_small():
    assert isinstance(role(range(100)), NumericColumn)
    assert not assign_roles(pd.DataFrame({"x": range(20), "y": [1, 2] * 10})).left_out


def test_values_after_a_uniform_head_count():
    assert isinstance(role([0] * 5000 + [1, 7]), NumericColumn)
    assert role([0.0] * 5000 + [1.0, None]).categories == (0, 1)
    assert role(["a"] * 20 + [None]).categories == ("a",)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.array([2, None, 4], "Int64"), [2, np.nan, 4]),
        (pd.array([2, None, 4], "uint8[pyarrow]"), [2, np.nan, 4]),
        (pd.array([2, None, 4], "Float32"), [2, np.nan, 4]),
        (pd.arrays.SparseArray([2, np.nan, 4]), [2, np.nan, 4]),
        ([np.inf, -np.inf, 1], [np.inf, -np.inf, 1]),
        ([Decimal("2.5"), None, Decimal(4)], [2.5, np.nan, 4]),
        (pd.array([Decimal(2), None, Decimal(4)], pd.ArrowDtype(pa.decimal128(5))), [2, np.nan, 4]),
        (pd.Series([2, pd.NA, 4.5], dtype=object), [2, np.nan, 4.5]),
        ([2, " ", "4.5"], [2, np.nan, 4.5]),
        (pd.array(["$1,200", "NA", "$4"], pd.ArrowDtype(pa.string())), [1200, np.nan, 4]),
        ([timedelta(minutes=1), None, timedelta(0)], [60, np.nan, 0]),
        (pd.array([timedelta(1), None, timedelta(0)], "duration[s][pyarrow]"), [86400, np.nan, 0]),
    ],
)
def test_numbers_of_every_type(values, expected):
    np.testing.assert_array_equal(role(values).values(pd.Series(values)), expected)


@pytest.mark.parametrize(
    "values",
    [
        DAYS,
        pd.to_datetime(DAYS),
        pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo"),
        pd.PeriodIndex(DAYS, freq="D"),
        pd.PeriodIndex(DAYS, freq="D").astype(object),
        [date(1970, 1, 2), None, date(1970, 1, 4)],
        pd.array([date(1970, 1, 2), None, date(1970, 1, 4)], "date32[pyarrow]"),
        ["2 Jan 1970", "?", "4 Jan 1970"],
    ],
)
def test_dates_of_every_type(values):
    column = role(values)
    assert column.dates
    np.testing.assert_array_equal(column.values(pd.Series(values)), [DAY, np.nan, 3 * DAY])


@pytest.mark.parametrize(
    ("values", "categories"),
    [
        ([True, False, True], (False, True)),
        (pd.array([True, None, False], "boolean"), (False, True)),
        (pd.array([True, None, False], "bool[pyarrow]"), (False, True)),
        (np.array([1, 0], np.int8), (0, 1)),
        (["1", "NA", "0"], ("0", "1")),
        (pd.Categorical([10, 9, 10], [11, 10, 9]), (9, 10)),
        (pd.Categorical(["lo", "hi"], ["lo", "mid", "hi"], ordered=True), ("lo", "hi")),
        (pd.cut([12, 3], [0, 5, 20]), ("(0, 5]", "(5, 20]")),
        (pd.arrays.ArrowExtensionArray(pa.array(["2", "10"]).dictionary_encode()), ("2", "10")),
        (["b", 1, "1", 2.5, "a"], ("1", 2.5, "a", "b")),
        ([time(9), time(8)], ("08:00:00", "09:00:00")),
        (["None", "NA", " ?"], ("NA", "None")),
    ],
)
def test_categories_are_plain_values_in_order(values, categories):
    column = role(values)
    assert json.dumps(column.categories) == json.dumps(categories)
    assert set(column.codes(pd.Series(values))) - {column.missing_code} == set(
        range(len(categories))
    )


@pytest.mark.parametrize(
    "cells", [[[1], [2]], [{"a": 1}, {}], pd.arrays.ArrowExtensionArray(pa.array([[1], [2]]))]
)
def test_nested_cells_are_refused_unless_ignored(cells):
    frame = pd.DataFrame({"tags": cells, "n": [2, 3]})
    with pytest.raises(rk.RulekitError, match="'tags' holds lists"):
        assign_roles(frame)
    assert assign_roles(frame, ignore=["tags"]).left_out == {"tags": "ignored"}


def test_any_index_and_any_names_and_the_frame_is_unchanged():
    frame = pd.DataFrame({0: [" a", "b"], ("x", 1): ["2", "3"], 2.5: [4, 5]}, index=["r", "r"])
    before = frame.copy(deep=True)
    assert [column.name for column in assign_roles(frame).columns] == [0, ("x", 1), 2.5]
    assert_frame_equal(frame, before)


def categories_of(raw):
    (column,) = assign_roles(raw.to_frame(raw.name or "x"), tidy=False).columns
    return column


def test_spellings_of_words_merge_under_the_most_common():
    with collect_notices() as notices:
        column = categories_of(pd.Series(["Yes", "Yes", " YES", "no", "No"], name="paid"))
    assert column.categories == ("Yes", "no")
    assert column.spellings == ((" YES", "Yes"), ("No", "no"))
    assert column.codes(pd.Series(["yEs ", "NO", "maybe", ""])).tolist() == [0, 1, 3, 2]
    assert "'paid'" in notices[0]


@pytest.mark.parametrize(
    "codes", [["a", "A", "b"], ["85123A", "85123a"], ["AA", "Aa", "aa"], ["abc-1", "ABC-1"]]
)
def test_codes_keep_their_case(codes):
    column = categories_of(pd.Series(codes))
    assert column.categories == tuple(sorted(codes)) and not column.fold_case


@pytest.mark.parametrize(
    "forms",
    [
        ([False, True], ["False", "True"], ["false", " TRUE"]),
        ([0, 1], [0.0, 1.0], ["0", "1"], ["0.0", "1.0"]),
    ],
)
def test_categories_match_across_files(forms):
    for fitted in forms:
        for later in forms:
            column = categories_of(pd.Series(fitted))
            assert column.codes(pd.Series(later)).tolist() == list(map(column.code, fitted))


def test_rare_categories_of_a_many_valued_column_are_grouped():
    values = [f"c{n}" for n in range(400) for _ in range(20 if n < 300 else 2)] + ["c299"]
    column = role(values)
    assert len(column.categories) == MAX_CATEGORIES and column.categories[-1] == RARE
    assert [column.categories[column.code(value)] for value in ("c299", "c399")] == ["c299", RARE]
    assert len(role(values, tidy=False).categories) == 400
    assert RARE not in role([f"c{n}" for n in range(41)] + ["c0"] * 100).categories


def test_a_frame_from_pandas_reads_like_the_file(write):
    rows = [
        f' {"AB"[n % 2] * 3 if n % 7 else "?"},"${n},200",2024-01-{n:02},{n % 9 * 1.5 or " "}'
        for n in range(1, 29)
    ]
    path = write("\n".join([" work, fee, day, total", *rows]))
    raw, read = pd.read_csv(path), rk.read_table(path)
    pairs = list(zip(assign_roles(raw).columns, assign_roles(read).columns, strict=True))
    assert len(pairs) == 4
    for columns in pairs:
        results = [
            (c.codes if isinstance(c, CategoricalColumn) else c.values)(series)
            for c in columns
            for series in (raw[columns[0].name], read[columns[1].name])
        ]
        for result in results[1:]:
            np.testing.assert_array_equal(result, results[0])


@pytest.mark.parametrize(
    ("cells", "notation", "expected"),
    [
        (["1.5", " ", "NA"], None, [1.5, np.nan, np.nan]),
        (["1.234,5 €"], None, [1234.5]),
        (["1,234"], Notation(dropped=(",",)), [1234]),
        (["1,234", "1.000"], Notation(decimal=","), [1.234, 1000]),
        (["5", "unknown"], Notation(blanks=("unknown",)), [5, np.nan]),
        ([1.234], Notation(decimal=","), [1.234]),
    ],
)
def test_new_data_is_read_however_it_is_written(cells, notation, expected):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells), notation), expected)


@pytest.mark.parametrize(
    ("cells", "dates", "message"),
    [
        (["5", "five"], False, "'five'"),
        (["1,234"], False, "decimal="),
        (["01/02/2024"], True, "dayfirst="),
        (["2024-02-30"], True, "'2024-02-30'"),
        ([45000], True, "not dates"),
        (pd.to_datetime(DAYS), False, "not numbers"),
    ],
)
def test_new_data_that_cannot_be_read_is_an_error(cells, dates, message):
    with pytest.raises(rk.RulekitError, match=message):
        to_numbers(pd.Series(cells), None, dates=dates)


@pytest.mark.parametrize("spell", [int, float, "C{}".format])
def test_a_repeating_id_is_left_out_but_a_few_stores_are_categories(spell):
    table = pd.DataFrame({"customer_id": np.arange(3000) // 5, "store_id": np.arange(3000) % 30})
    table = table.map(spell).assign(days_id_valid=np.arange(3000) % 400)
    roles = assign_roles(table)
    assert roles.left_out == {"customer_id": "a repeating ID"}
    assert [type(column) for column in roles.columns] == [CategoricalColumn, NumericColumn]
    assert not assign_roles(table, categorical=["customer_id"]).left_out


def test_two_common_words_among_numbers_stay_apart(write):
    cells = ["none"] * 400 + ["some"] * 400 + list(map(str, range(200)))
    words, numbers = assign_roles(pd.DataFrame({"x": cells})).columns
    assert (words.categories, str(numbers.name)) == (("none", "some", "(rare values)"), "number(x)")
    assert rk.read_table(write("\n".join(["x", *cells])))["x"].tolist() == cells
    assert isinstance(role(cells[400:]), NumericColumn)


@pytest.mark.parametrize("source", ["frame", "function"])
def test_objects_that_dask_turns_into_text_keep_their_roles(source):
    table = pd.DataFrame(
        {
            "fee": [Decimal("1.50"), Decimal(3), None, Decimal(7)],
            "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
            "paid": [True, None, False, True],
            "text": ["1.5", "3", None, "7"],
        }
    )
    parts = dd.from_pandas(table, 2) if source == "frame" else dd.from_map(lambda _: table, [0])
    here, there = assign_roles(table).columns, assign_roles(parts[list(table)]).columns
    assert list(map(asdict, here)) == list(map(asdict, there))
    assert there[2].codes(parts["paid"].compute()).tolist() == [1, 2, 0, 1]
    models = [rk.EntropyTree(min_rows=1, pruning=None).fit(rows, "paid") for rows in (table, parts)]
    assert models[0].to_sql("duckdb") == models[1].to_sql("duckdb")


def test_the_word_that_matters_is_named_in_the_rule():
    table = pd.DataFrame({"experience": ["none"] * 400 + ["some"] * 400 + list(range(200))})
    table["y"] = table["experience"] == "none"
    best = rk.analyze(table, "y", positive=True).shortlist.texts()[0]
    assert best == "IF experience = none THEN y = True"
