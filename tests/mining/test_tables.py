"""Mining tables: conditions, ranges, and the entry that a report uses."""

import math
from itertools import combinations

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulekit as rk
from rulekit.mining.loading import load_database
from rulekit.mining.tables import TableOptions
from rulekit.mining.targeted import class_rules
from tests.mining import naive

CUTS = {"age": [30, 45, 60]}
TABLE = naive.customers(300)


def as_rows(vocabulary):
    bits = next(vocabulary.bitsets(TABLE, range(len(vocabulary))))[1]
    cells = np.unpackbits(bits.view(np.uint8), axis=1, count=len(TABLE), bitorder="little")
    return bits, [np.array(vocabulary.texts())[row == 1].tolist() for row in cells.T]


def one_for_each_column(rules):
    return {rule: n for rule, n in rules.items() if sum("age" in c for c in rule[0] | rule[1]) < 2}


@pytest.mark.parametrize("ranges", [False, True])
def test_rules_equal_brute_force_on_the_conditions(ranges):
    classes = ["churn = no", "churn = yes"]
    found = rk.association_rules(
        TABLE, min_count=5, consequent="churn", discretizer=CUTS, ranges=ranges
    )
    expected = naive.rules(as_rows(found.vocabulary)[1], 5, consequent=classes)
    assert naive.rule_dict(found) == one_for_each_column(expected)
    assert ("IF age >= 45 AND plan = b THEN churn = yes" in found.texts()) == ranges
    assert "IF site is missing THEN churn = no" in found.texts()


def test_counts_hold_on_the_raw_rows():
    found = rk.association_rules(TABLE, 0.03, max_consequent=2, ranges=True)
    assert len(found) and found.evaluate(TABLE).to_frame().equals(found.to_frame())


@pytest.mark.parametrize("consequent", ["churn = yes", {"Churn": "yes"}, [{"churn": ["yes"]}]])
@pytest.mark.parametrize("table", [TABLE, pl.from_pandas(TABLE)])
def test_ways_to_name_a_consequent(table, consequent):
    found = rk.association_rules(table, consequent=consequent, top_k=1)
    assert found.texts() == ["IF age >= 48 THEN churn = yes"]


def test_a_range_is_a_consequent_only_by_name():
    settings = {"min_count": 5, "discretizer": CUTS, "ranges": True, "max_consequent": 2}
    named = ["age >= 45", "age >= 30"]
    sides = rk.association_rules(TABLE, consequent=named, **settings).to_frame()["consequent"]
    assert set(sides) == set(named)
    sides = rk.association_rules(TABLE, consequent="age", **settings).to_frame()["consequent"]
    assert set(sides) == {
        "age < 30",
        "30 <= age < 45",
        "45 <= age < 60",
        "age >= 60",
        "age is missing",
    }


def test_columns_required_and_barred():
    found = rk.association_rules(
        TABLE,
        0.02,
        consequent={"age": 50},
        antecedent_has="plan",
        antecedent_lacks="site",
        discretizer=CUTS,
    ).to_frame()
    assert set(found["consequent"]) == {"45 <= age < 60"}
    assert found["antecedent"].str.fullmatch(r"plan = \w( AND churn = \w+)?").all()


def test_numbered_classes_are_not_cut():
    table = pd.DataFrame({"x": list("aabbcc"), "grade": [1, 1, 2, 2, 3, 3]})
    found = rk.association_rules(table, min_count=1, consequent={"grade": 2})
    assert found.texts() == ["IF x = b THEN grade = 2"]


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ("chrun", "Did you mean 'churn'"),
        ({"churn": "yess"}, "'yes'"),
        ({"age": "old"}, "'age'.*numbers"),
    ],
)
def test_unknown_names(named, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.association_rules(TABLE, 0.1, consequent=named)


def targeted(min_z):
    vocabulary = load_database(TABLE, None, None, TableOptions(CUTS, True)).vocabulary
    bits, rows = as_rows(vocabulary)
    ids = [vocabulary.texts().index(text) for text in ("churn = no", "churn = yes")]
    found = class_rules(vocabulary, bits, len(TABLE), ids, [20, 4], max_length=3, min_z=min_z)
    return naive.rule_dict(found), rows


def test_class_rules_include_every_productive_rule():
    found, rows = targeted(0)
    every, productive = (
        naive.rules(rows, 20, consequent=["churn = no"], max_length=3, productive=p)
        | naive.rules(rows, 4, consequent=["churn = yes"], max_length=3, productive=p)
        for p in (False, True)
    )
    assert (
        one_for_each_column(productive).items()
        <= found.items()
        <= one_for_each_column(every).items()
    )


def test_class_rules_beat_a_parent_by_min_z():
    (every, rows), found = targeted(0), targeted(2)[0]
    n = naive.all_counts(rows)

    def z_scores(left, right):
        for parent in map(frozenset, combinations(left, len(left) - 1)):
            size, p = n[parent], n[parent | right] / n[parent]
            variance = n[left] * p * (1 - p) * (size - n[left]) / (size - 1)
            yield (n[left | right] - n[left] * p) / math.sqrt(variance) if variance else 0

    assert {rule for rule in every if min(z_scores(*rule)) >= 2} <= found.keys()
    assert found.keys() <= {rule for rule in every if max(z_scores(*rule)) >= 2} != every.keys()


def test_a_column_with_no_useful_cut_is_left_out():
    with pytest.warns(rk.RulekitNotice, match="'noise'"):
        found = rk.association_rules(
            TABLE.assign(noise=np.arange(300) % 37), 0.1, consequent="churn"
        )
    assert found.texts() == rk.association_rules(TABLE, 0.1, consequent="churn").texts()


@pytest.mark.parametrize("form", ["frame", "weighted", "dask"])
def test_rows_with_no_outcome_are_left_out(form):
    outcomes = ["yes"] * 160 + ["no"] * 40 + [None] * 200 + ["no"] * 100
    table = pd.DataFrame({"plan": ["a"] * 400 + ["b"] * 100, "churn": outcomes})
    data = dd.from_pandas(table, 3) if form == "dask" else table
    options = {"counts": np.ones(500)} if form == "weighted" else {}
    with pytest.warns(rk.RulekitNotice, match="Skipped 200 of 500 rows"):
        rules = rk.association_rules(data, min_count=1, consequent="churn", **options).rank()
    assert (rules.n_rows, len(rules)) == (300, 3)
    assert rules.rank("confidence").measure("confidence").tolist() == [1, 0.8, 0.2]
    pd.testing.assert_frame_equal(rules.evaluate(table).to_frame(), rules.to_frame())


def test_a_missing_outcome_can_be_asked_for():
    table = pd.DataFrame({"plan": list("aabb"), "churn": [None, None, "yes", "no"]})
    for named in ("churn is missing", {"churn": None}):
        rules = rk.association_rules(table, min_count=1, consequent=named)
        assert rules.texts() == ["IF plan = a THEN churn is missing"]
