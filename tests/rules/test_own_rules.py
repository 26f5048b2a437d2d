"""Rules that the user wrote, and reading back what rulekit prints."""

from contextlib import suppress

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulekit as rk
from rulekit.table.columns import Condition, NumericColumn
from rulekit.table.roles import assign_roles
from tests.releases import record
from tests.rules.naive import YES, rule_set

TABLE = pd.DataFrame(
    {
        "age": [14, 13.8, 30, None, 0, 45],
        "plan": ["basic", "plus", "Two year", None, "it's", "basic"],
        "paid": [True, False] * 3,
        "flag": [0, 1, 1, 0, 0, 1],
        "sold": pd.date_range("2024-05-01", periods=6),
        "price": [1.5, 9, 3, None, 4, 2],
        "y": ["yes", "no", "no", "yes", None, "no"],
    }
)
SQL = [
    "age <= 14",
    "age > 14",
    "age > 0 and age < 30",
    "age = 13.8",
    "age <> 14",
    "age IN (14, 30)",
    "age NOT IN (14, 30)",
    "age BETWEEN 14 AND 30",
    "14 >= age",
    "age > 40 AND age < 10",
    "age IS NULL",
    "NOT (age IS NOT NULL)",
    "NOT age < 14",
    "(age BETWEEN 1 AND 20 OR age IS NULL) AND flag = 0",
    "\"plan\" = 'it''s'",
    "plan != 'basic'",
    "plan is not null",
    "plan not in ('basic','plus')",
    "plan = 'plus' OR plan = 'Two year' OR plan IS NULL",
    "paid",
    "NOT paid AND flag>=1",
    "paid = 1 AND flag = TRUE",
    "paid IS NOT TRUE",
    "sold <= DATE '2024-05-02'",
    "sold > '2024-05-02'",
    "sold not in ('2024-05-02', '2024-05-04')",
]


def selected(wheres):
    tests = ", ".join(f"COALESCE({where}, FALSE)" for where in wheres)
    return np.array(duckdb.from_df(TABLE).query("t", f"SELECT {tests} FROM t").fetchall())


@pytest.mark.parametrize("where", SQL)
def test_sql_selects_what_a_database_does(where, tmp_path):
    rules = rk.parse_rules(where, TABLE, "y", "yes")
    rules.save(tmp_path / "rules.json")
    expected = selected([where])
    for same in (rules, rk.parse_rules(rules.texts(), TABLE), rk.load(tmp_path / "rules.json")):
        assert np.array_equal(same.covers(TABLE), expected)
        assert same.texts() == rules.texts()
    assert np.array_equal(selected(rules.to_sql("duckdb")), expected)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age <= 14", [0, 1, 4]),
        ("0 < age <= 14", [0, 1]),
        ("(age > 30 or missing)", [3, 5]),
        ("age < 14 except 0", [1]),
        ("(age is missing or 0 or 45)", [3, 4, 5]),
        ("plan = Two year", [2]),
        ("plan not in {basic, plus}", [2, 4]),
        ("weekday(sold) in {Sat, Sun}", [3, 4]),
        ("hour(sold) < 1 AND sold <= 2024-05-01", [0]),
        ("(always)", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_a_rule_prints_as_it_was_written(text, rows, tmp_path):
    rk.parse_rules(text, TABLE, "y").save(tmp_path / "rules.json")
    rules = rk.load(tmp_path / "rules.json")
    assert rules.texts() == [f"IF {text} THEN y = yes"]
    assert np.flatnonzero(rules.covers(TABLE)).tolist() == rows
    assert rules.to_frame().loc[0, ["source", "n_rows"]].tolist() == ["own", 5]


def test_comments_blank_lines_and_long_rules():
    text = "# ours\n\nIF age < 20  # young\n  AND paid\n  THEN y = yes\r\nplan = plus then y = no\n"
    expected = ["IF age < 20 AND paid = True THEN y = yes", "IF plan = plus THEN y = no"]
    for texts in (text, text.splitlines(keepends=True)):
        assert rk.parse_rules(texts, TABLE).texts() == expected
    assert rk.parse_rules(text, dd.from_pandas(TABLE, npartitions=2)).n_both.tolist() == [1, 1]
    assert "no rules" in repr(rk.parse_rules("# none", TABLE))


def test_rules_for_an_amount():
    rules = rk.parse_rules("flag = 0", TABLE, "price", "low")
    assert rules.texts() == ["IF flag = 0 THEN price is low"]
    assert rk.parse_rules(rules.texts(), TABLE).to_frame().equals(rules.to_frame())
    assert rules.measure("mean").tolist() == [2.75]


def test_rules_for_baskets_in_any_form():
    lines = pd.DataFrame({"order": [1, 1, 2, 3, 3], "what": ["jam", "tea", "jam", "tea", "a=b"]})
    text = 'jam THEN tea\n"tea" <> 0 AND a=b THEN jam'
    forms = [
        rk.parse_rules(text, [["jam", "tea"], ["jam"], ["tea", "a=b"]]),
        rk.parse_rules(text, lines, basket="order", item="what"),
        rk.parse_rules(text, pd.crosstab(lines["order"], lines["what"])),
    ]
    for rules in forms:
        assert rules.texts() == ["IF jam THEN tea", "IF tea AND a=b THEN jam"]
        assert rules.measure("confidence").tolist() == [0.5, 0]
    with pytest.raises(rk.RulekitError, match="Did you mean 'jam'"):
        rk.parse_rules("jamm", [["jam", "tea"]], target="tea")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paid\nflag = 1 AND aeg < 3", r"line 2, character 14 \('aeg < 3'\).*Did you mean 'age'"),
        ("plan = basik", "character 8 .*Did you mean 'basic'"),
        ("age < ten", "compared with numbers"),
        ("sold < 01/02/2024", "compared with dates"),
        ("plan < 3", "plan"),
        ("age", "Compare this column"),
        ("age < 3 OR flag = 1", "rules of their own"),
        ("plan = 'basic", "never closed"),
        ("plan LIKE 'b%'", "Expected AND"),
        ("age < 3 AND", "is missing here"),
        ("weekday(age) = Sat", "column of dates"),
        ("paid THEN flag = 1", "such as y = no"),
        ("(" * 5000, "nested too deeply"),
        ("__import__('os').getcwd() > 0", "no column"),
    ],
)
def test_an_error_points_at_the_place(text, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.parse_rules(text, TABLE, "y", "yes")


def test_one_column_can_be_read_in_two_ways():
    table = pd.DataFrame({"grade": [1, 2, 3, 1], "y": ["yes", "no", "no", "no"]})
    rules = rk.parse_rules(["grade > 1 THEN y = no", "y = no THEN grade = 1"], table)
    assert rules.evaluate(table.astype(str).replace("1", " 1")).n_both.tolist() == [2, 1]


def test_a_rare_value_and_the_group_of_rare_values_are_both_known():
    table = record.table()
    rules = rk.parse_rules(["town = farm 4", "town = (rare values)"], table, "churn")
    assert rules.n_antecedent.tolist() == [1, 150]


@pytest.mark.parametrize("name", ["shortlist", "mined", "tree", "multiway", "baskets"])
def test_found_rules_read_back(name):
    model, data = (
        rk.load(f"{record.Path(record.__file__).parent}/0.1.0/{name}.json"),
        record.data_for(name),
    )
    rules = getattr(model, "rules_", model)
    assert np.array_equal(rk.parse_rules(rules.texts(), data).covers(data), rules.covers(data))


PIECES = [
    *[
        "AND",
        "or",
        "Then",
        "IF",
        "not",
        "is",
        "in",
        "missing",
        "null",
        "high",
        "between",
        "except",
        "like",
        "where",
        "date",
        "(always)",
    ],
    *[
        "a",
        "B",
        "é",
        "7",
        "-1",
        "<",
        "<=",
        "=",
        "!=",
        ">",
        "(",
        ")",
        "{",
        "}",
        ",",
        "#",
        '"',
        "'",
        "`",
        "\\",
        "weekday(",
    ],
    *[" "] * 12,
    *"\n\r\t\xa0",
]
ODD = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=150)
@given(st.lists(ODD, min_size=2, max_size=2, unique=True), ODD, ODD)
def test_odd_names_and_values_read_back(names, one, other):
    words, numbers = names
    table = pd.DataFrame({words: [one, other, "zz", None], numbers: [2.5, 4, None, 9], "y": "yes"})
    (column,) = assign_roles(table[[words]], categorical=[words], tidy=False).columns
    age = NumericColumn(numbers, (3.0, 5.0))
    every = range(column.missing_code + 1)
    tests = [column.condition(codes) for codes in (*zip(every), every, every[:-1], [0, every[-1]])]
    tests += [Condition(column, test.values, negated=True) for test in tests]
    spans = [age.condition(codes) for codes in ([0], [1], [2, 3], [3], [0, 1, 2])]
    sides = [*zip(tests), *zip(tests, spans, strict=False), *zip(spans, tests, strict=False)]
    rules = rule_set([(side, [YES]) for side in sides])
    assert np.array_equal(rk.parse_rules(rules.texts(), table).covers(table), rules.covers(table))


@settings(max_examples=150)
@given(st.lists(st.lists(ODD, max_size=3), min_size=1, max_size=4))
def test_odd_items_read_back(carts):
    rules = rk.association_rules(carts, min_count=1, min_confidence=0, max_consequent=2)
    assert (
        rk.parse_rules(rules.texts(), carts)
        .to_frame()
        .drop(columns="source")
        .equals(rules.to_frame().drop(columns="source"))
    )


WORDS = [*PIECES, *TABLE, "basic", "yes", "2024-05-01", "1e999", "month(sold)", "Jan", "low"]


@settings(max_examples=200)
@given(st.sampled_from(SQL), st.lists(st.tuples(st.integers(0, 9), st.sampled_from(WORDS))))
def test_any_text_gives_rules_or_a_clear_error(where, changes):
    words = f"{where} THEN y = yes".split()
    for place, word in changes:
        words[place : place + place % 2] = [word]
    for data in (TABLE, [["a", "age"], ["yes"]]):
        with suppress(rk.RulekitError):
            rules = rk.parse_rules(" ".join(words), data)
            assert len(rules.texts()) == rules.covers(data).shape[1]


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_each_leaf_of_a_scikit_learn_tree_keeps_its_rows(kind):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).assign(
        late=2**40 + y * X.index * 1e3
    )
    for rows in (X, X.to_numpy()):
        model = kind(max_leaf_nodes=25, max_features=5, random_state=0).fit(rows, y)
        rules, leaves = rk.RuleSet.from_sklearn(model, rows, y), model.apply(rows)
        covered = rules.covers(rows)
        assert (covered.sum(axis=1) == 1).all()
        assert all(len(set(leaves[own])) == 1 for own in covered.T)
        assert np.allclose(rules.apply(rows)["prediction"].astype(float), model.predict(rows))
    with pytest.raises(rk.RulekitError, match="fitted"):
        rk.RuleSet.from_sklearn(kind(), X, y)


def test_rules_written_as_text_read_back(tmp_path):
    table = pd.DataFrame({"shop": ["Caf\u00e9, Ayr", "Bath"], "y": ["yes", "no"]})
    rules = rk.parse_rules(['shop = "Caf\u00e9, Ayr"', "shop != Bath"], table, "y", "yes")
    rules.write(tmp_path / "rules.txt")
    again = rk.parse_rules(tmp_path / "rules.txt", table)
    assert again.to_frame().equals(rules.to_frame())
    with pytest.raises(rk.RulekitError, match="measures= is for"):
        rules.write(tmp_path / "rules.json", measures="conviction")


def test_words_are_not_compared_by_size():
    table = pd.DataFrame({"plan": ["basic", "plus"], "y": ["yes", "no"]})
    with pytest.raises(rk.RulekitError, match="holds words, which have no order"):
        rk.parse_rules("plan > basic", table, "y")


def test_rows_that_stand_for_several_are_scored_together_as_so_many():
    table = pd.DataFrame({"plan": ["basic", "basic", "plus"], "y": ["yes", "no", "no"]})
    rules, counts = rk.parse_rules("plan = basic", table, "y"), [3, 2, 4]
    repeated = rules.together(table.loc[table.index.repeat(counts)])
    assert rules.together(table.assign(n=counts), counts="n").equals(repeated)


@pytest.mark.parametrize("method", ["evaluate", "together", "recheck"])
def test_classes_that_are_spelt_in_another_way_are_not_counted_as_misses(method):
    table = pd.DataFrame({"age": [20, 50], "pay": ["<=50K", ">50K"]})
    rules = rk.parse_rules("age > 30", table, "pay", ">50K")
    with pytest.raises(rk.RulekitError, match="Relabel"):
        getattr(rules, method)(table.assign(pay=table["pay"] + "."))
    assert rules.evaluate(table.assign(pay="other")).n_both.tolist() == [0]
