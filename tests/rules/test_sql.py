import math
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings

import rulekit as rk
from rulekit.table.columns import CategoricalColumn, NumericColumn
from rulekit.table.roles import assign_roles
from rulekit.table.vocabulary import Conditions
from rulekit.trees.tree import Tree
from tests.rules.naive import (
    COLOUR,
    OUTCOME,
    SIZE,
    YES,
    every_condition,
    rule_pairs,
    rule_set,
    run_sql,
    selected,
    tables,
)

NAMED = [("sqlite", "sqlite"), ("duckdb", "duckdb")]
ALL = [("sqlite", None), ("duckdb", None), *NAMED]
AWKWARD = ["O'Brien", 'say "hi"', "back\\slash\\", "two\nlines", "a%_", "--;", "é€", ":x", "$1"]
STAMPS = pd.to_datetime(
    ["1999-12-31 23:59", "2024-01-05", "2024-01-05 00:30", "2024-01-05 12:00", "2024-11-25 18:05"],
    format="ISO8601",
)


def rules_on(raw, **roles):
    """Make a rule of every condition on a column, with a cut at each of its values."""
    column = assign_roles(raw.to_frame(), tidy=False, **roles).columns[0]
    if isinstance(column, NumericColumn):
        values = column.values(raw)
        cuts = tuple(np.unique(values[np.isfinite(values)]).tolist())
        column = replace(column, cuts=cuts)
    return rule_set([([condition], []) for condition in every_condition(column)])


def check(rules, table, engines=ALL, stored=None):
    for engine, dialect in engines:
        found = selected(engine, table if stored is None else stored, rules.to_sql(dialect))
        assert np.array_equal(found, rules.covers(table)), (engine, dialect)


def test_the_common_case_is_plain():
    plan = CategoricalColumn("Contract", ("Month-to-month",), (("Month-to-month",),))
    tenure = NumericColumn("tenure", (6.0,))
    rules = rule_set([([plan.condition([0]), tenure.condition([0])], [YES]), ([], [YES])])
    assert rules.to_sql() == ['"Contract" = \'Month-to-month\' AND "tenure" < 6', "1 = 1"]


@settings(max_examples=15)
@given(rule_pairs(), tables())
def test_sql_selects_the_rows_of_covers_with_spellings_new_to_the_rules(pairs, table):
    check(rule_set(pairs, table), table.astype({"colour": "string"}))


@pytest.mark.parametrize(
    "values",
    [
        [*AWKWARD, None],
        ["Yes", " YES", "no", "?", " ", None],
        [True, False],
        pd.array([True, False, None], "boolean"),
        [True, False, "?"],
        [0.0, 1.0, None],
        [1, "a", 2.5, None],
        pd.Categorical(["low", "high", None], ["low", "high", "unused"], ordered=True),
        [-math.inf, 0.1 + 0.2, 0.3, 1 / 3, 1e-300, 1e22, 123456789.12345679, math.inf, None],
        np.array([0.7, 0.1, 16777216, 3], np.float32),
        pd.array([-3, 2**40, 7, None], "Int64"),
    ],
    ids=str,
)
def test_every_kind_of_column(values):
    raw = pd.Series(values, name='it\'s "a" \\ name')
    check(rules_on(raw), raw.to_frame())


@pytest.mark.parametrize(
    "values",
    [
        ["1.5", " 20 ", " ", "?", "-3", "n/a", "1e3", None],
        ["$1,200.50", "$5", "($7)", "-$2", ""],
        ["1.234,5 €", "0,7 €", "12 €", "\u22123 €"],
        ["5-", "12", "7%", "-1"],
    ],
    ids=str,
)
def test_numbers_held_as_text(values):
    raw = pd.Series(values, name="size")
    check(rules_on(raw, numeric=["size"]), raw.to_frame())
    typed = rule_set([([condition], []) for condition in every_condition(SIZE)])
    check(typed.evaluate(raw.to_frame()), raw.to_frame())


def test_text_rules_recounted_on_numbers_lose_their_casts():
    rules = rules_on(pd.Series(["1.234,5", "0,7", "3"], name="x"), numeric=["x"])
    table = pd.DataFrame({"x": [0.7, 1.5, 2000]})
    check(rules.evaluate(table), table)


def test_infinity_as_text_and_as_a_category():
    raw = pd.Series(["inf", "-Infinity", "3", "4", "?"], name="x")
    check(rules_on(raw, numeric=["x"]), raw.to_frame(), NAMED)
    raw = pd.Series([math.inf, -math.inf, 0.1], name="x")
    check(rules_on(raw, categorical=["x"]), raw.to_frame())


def test_short_cuts_are_compared_as_the_floats_they_are():
    cuts = np.unique(np.random.default_rng(0).random(300).round(6))
    column = NumericColumn("x", (*cuts.tolist(), 1.000444, 16777217.0))
    rules = rule_set([([column.condition([i])], []) for i in range(column.missing_code)])
    near = np.concatenate([np.nextafter(column.cuts, -1), column.cuts])
    for values in (near, near.astype(np.float32)):
        check(rules, pd.DataFrame({"x": values}), ALL[:2])


@pytest.mark.parametrize("roles", [{"numeric": ["x"]}, {"categorical": ["x"]}])
def test_nan_is_missing_where_the_engine_has_it(roles):
    raw = pd.Series([0.5, 2.0, math.nan, math.nan], name="x")
    stored = pa.table({"x": [0.5, 2.0, math.nan, None]})
    check(rules_on(raw, **roles), raw.to_frame(), [("duckdb", "duckdb")], stored)


@pytest.mark.parametrize(
    ("values", "engines"),
    [
        ([*STAMPS, None], ALL),
        ([*STAMPS, *(STAMPS[1:3] + pd.Timedelta("500100us")), None], ALL),
        ([date(2024, 1, 5), date(2023, 3, 1), None], ALL),
        ([*STAMPS.tz_localize("Asia/Kolkata"), None], NAMED),
        ([*STAMPS.tz_localize("Asia/Kolkata").map(pd.Timestamp.isoformat), "?"], NAMED),
        ([*STAMPS.map(pd.Timestamp.isoformat), "?"], ALL),
        ([*STAMPS.strftime("%d.%m.%y"), ""], ALL),
        ([*STAMPS[2:].strftime("%b %d, %Y %I:%M %p"), None], ALL[:2]),
        (["12/1/2010 8:26", "1/25/2011 10:05", "12/1/2010", " "], ALL[:2]),
        ([*STAMPS.strftime("%Y-%m-%d %H:%M:%S UTC"), "?"], ALL),
    ],
    ids=range(10),
)
def test_dates(values, engines):
    raw = pd.Series(values, name="when")
    rules = rules_on(raw, numeric=["when"])
    assert rules.vocabulary.entries[0].column.dates
    check(rules, raw.to_frame(), engines)


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kolkata"])
def test_standard_sql_is_right_for_timestamps_with_a_zone(zone):
    raw = pd.Series(STAMPS.tz_localize(zone), name="x")
    check(rules_on(raw), raw.to_frame())
    check(rules_on(raw.dt.tz_convert(None)).evaluate(raw.to_frame()), raw.to_frame())


@pytest.mark.parametrize("common", [[], ["north"] * 9 + ["south"] * 9])
def test_a_value_never_seen_is_a_rare_value(common):
    seen = pd.DataFrame({"x": [*common, *(f"c{i}" for i in range(60)), *["?"] * 99]})
    (column,) = assign_roles(seen).columns
    rules = rule_set([([condition], []) for condition in every_condition(column)])
    later = pd.DataFrame({"x": ["c1", "new", "?", None, *common]})
    check(rules, later)
    assert (rules.covers(later)[0] == rules.covers(later)[1]).all()
    rare = str(column.condition([column.code("new")]))
    assert rare == ("x = (rare values)" if common else "x is not missing")


def test_baskets_as_one_hot_columns_and_as_lines():
    cells = pd.DataFrame(np.random.default_rng(0).random((12, 9)) < 0.6, columns=AWKWARD)
    rules = rule_set([(AWKWARD[i : i + 2], []) for i in range(10)])
    check(rules, cells)
    check(rules, cells.astype(int))
    rows, columns = np.nonzero(cells.to_numpy())
    lines = pd.DataFrame({"order": rows, "what": cells.columns[columns] + " "})
    for engine, dialect in ALL:
        wheres = rules.to_sql(dialect, table="t", basket="order", item="what")
        assert np.array_equal(selected(engine, lines, wheres), rules.covers(cells)[rows])


@pytest.mark.parametrize(
    "dialect", ["postgres", "mysql", "tsql", "bigquery", "snowflake", "spark", "oracle", "trino"]
)
def test_other_dialects_read_the_text_back_as_written(dialect):
    rules = rules_on(pd.Series(AWKWARD, name="a b"))
    texts = set()
    for where in rules.to_sql(dialect)[: len(AWKWARD)]:
        texts.add(sqlglot.parse_one(where, dialect).expression.name)
    assert texts == set(AWKWARD)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (["a"], {"dialect": "postgresql"}, "Did you mean 'postgres'"),
        (["a"], {"basket": "order"}, "go together"),
        (["85123A", "85123a"], {}, "letter case"),
        (["a\0"], {}, "NUL"),
    ],
)
def test_what_sql_cannot_say_is_refused(items, options, message):
    with pytest.raises(rk.RulekitError, match=message):
        rule_set([(items, [])]).to_sql(**options)


@pytest.mark.parametrize("splits", ["multiway", "binary"])
@pytest.mark.parametrize("clash", ["majority", "delete"])
def test_a_trees_case_predicts_what_the_tree_does(splits, clash):
    rng = np.random.default_rng(3)

    def draw(colours, sizes):
        return pd.DataFrame({"colour": rng.choice(colours, 150), "size": rng.choice(sizes, 150)})

    table = draw(["red", "blue", "O'Brien", "?"], [1, 2, 3, 4.5])
    y = (table["size"] + table["colour"].str.len()).astype(int) % 3
    y[:4] = 0
    model = rk.EntropyTree(splits=splits, clash=clash, pruning=None, min_rows=1).fit(table, y)
    assert model.n_leaves_ > 4 and model.tree_.deleted.any() == (clash == "delete")
    new = draw(["red", "blue", "O'Brien", "?", "green", None], [-9, 2, 3, 4.5, np.nan])
    for engine, dialect in ALL:
        found = run_sql(engine, new, [model.tree_.to_sql(dialect)])[:, 0]
        assert found.tolist() == model.predict(new).tolist()


def chain(tests):
    depth = np.arange(len(tests) + 1, dtype=np.int32)
    counts = np.eye(2, dtype=np.int64)[depth % 2]
    return Tree(Conditions(tests), OUTCOME, depth - 1, depth - 1, counts, depth < 0)


def test_a_very_deep_tree_stays_within_the_engines_limits():
    column = NumericColumn("x", tuple(map(float, range(1200))))
    tree = chain([column.condition(range(i + 1, 1201)) for i in range(1200)])
    table = pd.DataFrame({"x": [-1, 0, 1, 600, 1198, 1199, None]})
    for engine in ("sqlite", "duckdb"):
        assert run_sql(engine, table, [tree.to_sql()])[:, 0].tolist() == list(tree.predict(table))


def test_a_very_long_rule_stays_within_the_engines_limits():
    cells = pd.DataFrame(np.ones((2, 1200), int)).add_prefix("item")
    cells.iloc[1, 700] = 0
    check(rule_set([(list(cells), [])]), cells, ALL[:1])


def test_a_tree_that_never_changes_its_mind_is_a_constant():
    assert chain([]).to_sql() == "'no'"
    assert "\"colour\" = 'blue' THEN 'yes'" in chain([COLOUR.condition([0])]).to_sql()
