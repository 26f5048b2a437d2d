"""SQL selects the rows that the rules cover, in a database that holds the same table."""

import math
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import rulekit as rk
from rulekit.table.columns import Condition, NumericColumn
from rulekit.table.date_parts import PARTS, DatePart
from rulekit.table.roles import assign_roles
from tests.rules.naive import SIZE, every_condition, rule_pairs, rule_set, tables
from tests.sql.naive import rules_of, rules_on

AWKWARD = ["O'Brien", 'say "hi"', "back\\slash\\", "two\nlines", "a%_", "--;", "é€", ":x", "$1"]
STAMPS = pd.to_datetime(
    ["1999-12-31 23:59", "2024-01-05", "2024-01-05 00:30", "2024-07-07 12:00", "2024-11-25 18:05"],
    format="ISO8601",
)


def check(database, raw, dialects=None, **roles):
    database.load(raw.to_frame())
    database.check(rules_on(raw, **roles), raw.to_frame(), dialects)


@settings(max_examples=10)
@given(rule_pairs(), tables())
def test_spellings_that_were_new_to_the_rules(database, pairs, table):
    table = table.assign(size=table["size"].clip(-1e9, 1e9))  # MariaDB has no infinity
    database.load(table)
    database.check(rule_set(pairs, table), table)


@pytest.mark.parametrize(
    "values",
    [
        [*AWKWARD, None],
        ["Yes", " YES", "no", "?", " ", None],
        ["Émile", "ÉMILE\t", "\u00a0émile", "other one"],
        ["85123A", "85123a", "é1", "e1"],
        [True, False],
        pd.array([True, False, None], "boolean"),
        [True, False, "?"],
        [0.0, 1.0, None],
        [1, "a", 2.5, None],
        pd.Categorical(["low", "high", None], ["low", "high", "unused"], ordered=True),
        [0.1 + 0.2, 0.3, 1 / 3, 1e-300, 1e22, 123456789.12345679, None],
        np.array([0.7, 0.1, 16777216, 3], np.float32),
        pd.array([-3, 2**40, 7, None], "Int64"),
    ],
    ids=str,
)
def test_every_kind_of_column(database, values):
    check(database, pd.Series(values, name='it\'s "a" \\ name'))


@pytest.mark.parametrize(
    "values",
    [
        ["1.5", " 20 ", " ", "?", "-3", "n/a", "1e3", None],
        ["1.5", "20", "555-1234", "call me", "-", "1e-3", "e"],
        ["$1,200.50", "$5", "($7)", "-$2", ""],
        ["0,7 €", "12 €", "\u22123 €"],
        ["5-", "12", "7%", "-1"],
    ],
    ids=str,
)
def test_numbers_held_as_text(database, values):
    check(database, pd.Series(values, name="size"), numeric=["size"])


def test_rules_recounted_on_text_serve_both_tables(database):
    text = pd.DataFrame({"size": ["$1,200.50", "$0.70", "n/a", "-$6"]})
    rules = rules_of(every_condition(SIZE)).evaluate(text)
    for table in (text, pd.DataFrame({"size": [1200.5, 0.7, None, -6]})):
        database.load(table)
        database.check(rules, table)


def test_infinity(database):
    raw = pd.Series([math.inf, -math.inf, 0.1], name="x")
    if database.dialect == "mysql":
        with pytest.raises(rk.RulekitError, match="infinity"):
            rules_on(raw, categorical=["x"]).to_sql("mysql")
        return
    own = [database.dialect]
    check(database, raw)
    check(database, raw, own, categorical=["x"])
    check(database, pd.Series(["inf", "-Infinity", "3", "4", "?"], name="x"), own, numeric=["x"])


def test_cuts_are_compared_as_the_floats_they_are(database):
    cuts = np.unique(np.random.default_rng(0).random(60).round(6))
    near = np.concatenate([np.nextafter(cuts, -1), cuts, [1.000444, 16777217.0]])
    for values in (near, near.astype(np.float32)):
        table = pd.DataFrame({"x": values})
        (column,) = assign_roles(table, tidy=False).columns
        column = replace(column, cuts=(*cuts.tolist(), 1.000444, 16777217.0))
        database.load(table)
        database.check(rules_of(column.condition([i]) for i in range(len(cuts) + 3)), table)


@pytest.mark.parametrize("kind", ["REAL", "DOUBLE PRECISION", "DECIMAL(8, 2)"])
def test_a_value_on_a_cut_in_a_column_of_any_width(database, kind):
    table = pd.DataFrame({"x": [0.1, 0.7, 0.75, 70.35, 1234.56, None]})
    database.load(table, x=kind)
    rules = rules_on(table)
    database.check(rules, table)
    database.check(rules_on(table, categorical=["x"]), table)
    column = rules.vocabulary.entries[0].column
    after = np.nextafter(column.cuts, math.inf).tolist()  # x <= cut, and x > cut
    sides = [*((-math.inf, cut) for cut in after), *((cut, math.inf) for cut in after)]
    database.check(rules_of(Condition(column, interval=side) for side in sides), table)


@pytest.mark.parametrize("roles", [{"numeric": ["x"]}, {"categorical": ["x"]}])
def test_nan_is_missing_where_the_engine_has_it(database, roles):
    table = pd.DataFrame({"x": [0.5, 2.0, math.nan, math.nan]})
    nan = "NaN" if database.dialect in ("duckdb", "postgres") else None
    database.load(pd.DataFrame({"x": ["0.5", "2", nan, None]}), x="DOUBLE PRECISION")
    database.check(rules_on(table, **roles), table, [database.dialect])


@pytest.mark.parametrize(
    "values",
    [
        [*STAMPS, None],
        [*STAMPS, *(STAMPS[1:3] + pd.Timedelta("500100us")), None],
        [date(2024, 1, 5), date(2023, 3, 1), None],
        [*STAMPS.tz_localize("UTC"), None],
        [*STAMPS.tz_localize("Asia/Kolkata"), None],
        [*(STAMPS.tz_localize("America/New_York") + pd.Timedelta("250ms")), None],
        [*STAMPS.map(pd.Timestamp.isoformat), "?"],
    ],
    ids=range(7),
)
def test_dates(database, values):
    check(database, pd.Series(values, name="when"), numeric=["when"])


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([-999, 5, 20, 99, -999], -999),
        (pd.to_datetime(["1900-01-01", "2024-01-05", "2024-03-01"]), "1900-01-01"),
    ],
)
def test_a_code_counts_as_missing(database, values, code):
    table = pd.DataFrame({"x": values})
    rules = rules_on(table, missing=[code])
    assert rules.covers(table)[0].tolist() == [test.missing for test in rules.vocabulary.entries]
    database.load(table)
    database.check(rules, table)


def test_up_to_and_including_a_day(database):
    table = pd.DataFrame({"day": [date(2024, 1, 4), date(2024, 1, 5), date(2024, 1, 6)]})
    column, noon = NumericColumn("day", dates=True), pd.Timestamp("2024-01-05 12:00").value / 1000
    after = math.nextafter(pd.Timestamp("2024-01-05").value / 1000, math.inf)
    sides = [(-math.inf, after), (after, math.inf), (noon, math.inf)]
    database.load(table)
    rules = rules_of(Condition(column, interval=side) for side in sides)
    database.check(rules, table, [database.dialect])
    database.check(rules[:2], table)


@pytest.mark.parametrize("zone", [None, "UTC", "+05:30", "Europe/London"])
@pytest.mark.parametrize("part", PARTS)
def test_the_parts_of_a_date_are_those_of_its_own_zone(database, part, zone):
    table = pd.DataFrame({"sold": [*STAMPS.tz_localize(zone), None]})
    column = DatePart.of(assign_roles(table, tidy=False).columns[0], part).column
    if part == "hour":
        column = replace(column, cuts=(1.0, 12.0, 19.0))
    rules = rules_of(every_condition(column))
    database.load(table)
    if zone == "Europe/London" and database.dialect in ("mysql", "sqlite"):
        with pytest.raises(rk.RulekitError, match="clocks of Europe/London"):
            rules.to_sql(database.dialect)
    else:  # SQLite lacks the standard's EXTRACT
        database.check(rules, table, ["sqlite"] if database.dialect == "sqlite" else None)


@pytest.mark.parametrize("kind", ["INTERVAL", "TIME"])
def test_durations(database, kind):
    table = pd.DataFrame({"wait": pd.to_timedelta(["45s", "90.5s", "59min", "13h", None])})
    if database.dialect == "sqlite":
        with pytest.raises(rk.RulekitError, match="durations"):
            rules_on(table).to_sql("sqlite")
    else:
        database.load(table, wait=kind)
        database.check(rules_on(table), table)


@pytest.mark.parametrize("common", [[], ["north"] * 9 + ["south"] * 9])
def test_a_value_never_seen_is_a_rare_value(database, common):
    seen = pd.DataFrame({"x": [*common, *(f"c{i}" for i in range(60)), *["?"] * 99]})
    (column,) = assign_roles(seen).columns
    later = pd.DataFrame({"x": ["c1", "new", "?", None, *common]})
    database.load(later)
    database.check(rules_of(every_condition(column)), later)


def test_baskets_as_one_hot_columns_and_as_lines(database):
    cells = pd.DataFrame(np.random.default_rng(0).random((12, 9)) < 0.6, columns=AWKWARD)
    rules = rule_set([(AWKWARD[i : i + 2], []) for i in range(10)])
    for table in (cells, cells.astype(int)):
        database.load(table)
        database.check(rules, cells)
    rows, columns = np.nonzero(cells.to_numpy())
    database.load(pd.DataFrame({"order": rows, "what": cells.columns[columns] + " "}))
    for dialect in database.dialects:
        wheres = rules.to_sql(dialect, table="t", basket="order", item="what")
        assert np.array_equal(database.selected(wheres), rules.covers(cells)[rows])


@pytest.mark.parametrize(
    ("held", "item"), [([" 7", "8"], "7"), ([7, 8], "7"), (["7a", "7A"], "7a")]
)
def test_an_item_code_is_trimmed_and_keeps_its_case(database, held, item):
    database.load(pd.DataFrame({"order": [1, 2], "what": held}))
    for dialect in database.dialects:
        wheres = rule_set([([item], [])]).to_sql(dialect, table="t", basket="order", item="what")
        assert database.selected(wheres).tolist() == [[True], [False]]
