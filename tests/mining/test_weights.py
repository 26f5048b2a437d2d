"""Weights say how much rows matter and add no evidence; counts stand for real rows."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from tests.mining import naive


def noise(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.choice(list("pqrst"), 2000) for name in "abc"})
    table["x"], table["y"] = rng.random(2000), rng.choice(["no", "yes"], 2000, p=[0.9, 0.1])
    return table, rng.uniform(1000, 30_000, 2000).round(2)


def test_amounts_as_weights_do_not_make_noise_significant():
    table, amounts = noise(0)
    with pytest.warns(rk.RulekitNotice, match="Left out the column 'x'"):
        rules = rk.association_rules(table, 0.001, consequent="y = yes", weights=amounts)
    p_values = rules.measure("fisher_p")
    assert len(rules) > 100 and p_values.min() > 0.05 / len(rules)
    assert (p_values < 0.05).mean() < 0.1


@pytest.mark.parametrize("unit", [1e-3, 1, 5000])
def test_equal_weights_give_the_evidence_of_no_weights(unit):
    rows = naive.shop(300, 10)
    expected = rk.association_rules(rows, 0.05).measure("fisher_p")
    for rules in (
        rk.association_rules(rows, 0.05, weights=[unit] * 300),
        rk.frequent_itemsets(rows, 0.05, weights=[unit] * 300).rules(),
    ):
        assert rules.measure("fisher_p") == pytest.approx(expected)


def test_counts_give_the_cuts_and_evidence_of_repeated_rows():
    table = naive.customers(60).assign(n=np.arange(60) % 7 * 5)
    repeated = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    found, expected = (
        rk.association_rules(data, 0.05, consequent="churn", **how).to_frame("fisher_p")
        for data, how in ((table, {"counts": "n"}), (repeated, {}))
    )
    assert found["antecedent"].str.contains("age <").any()
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"counts": [1.5, 1]}, "whole"), ({"counts": [1, 1], "weights": [1, 1]}, "not both")],
)
def test_bad_counts(options, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.frequent_itemsets([["tea"], ["jam"]], 0.5, **options)


@pytest.mark.parametrize("option", [{"weights": "age"}, {"counts": "age"}, {"direction": "high"}])
def test_dask_frames_are_refused_by_the_name_of_the_option(option):
    table = pytest.importorskip("dask.dataframe").from_pandas(naive.customers(20), 2)
    with pytest.raises(rk.RulekitError, match=f"{next(iter(option))}= needs the data in memory"):
        rk.association_rules(table, consequent="age", top_k=1, **option)
