"""The best rules for an amount are those that trying every rule finds."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.mining import amounts
from rulekit.mining.amounts import amount_rules
from rulekit.table.columns import NumericColumn
from rulekit.table.vocabulary import Conditions, Items
from tests.mining import naive

COLUMNS = "aabbcde"
VOCABULARY = Conditions([NumericColumn(c, (i,)).condition([0]) for i, c in enumerate(COLUMNS)])


def packed(cells):
    cells = np.pad(cells, ((0, 0), (0, -cells.shape[1] % 64)))
    return np.packbits(cells, axis=1, bitorder="little").view(np.uint64)


@pytest.mark.parametrize("seed", range(40))
def test_the_best_rules_equal_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(amounts, "WORK_A_CALL", int(rng.choice([2**10, 2**25])))
    n_rows, k, longest, least = (
        int(rng.choice(options)) for options in ([5, 64, 200], [1, 6, 99], [1, 2, 3, 9], [1, 4, 20])
    )
    cells = rng.random((7, n_rows)) < rng.choice([0.3, 0.7, 1], (7, 1))
    values = [rng.integers(0, 2, n_rows), rng.pareto(1, n_rows), -rng.lognormal(9, 2, n_rows)]
    values = np.where(rng.random(n_rows) < 0.1, np.nan, values[seed % 3])
    weights = rng.integers(0, 4, n_rows) if seed % 4 == 0 else np.ones(n_rows, int)
    productive = seed % 5 < 2
    options = {"min_rows": least, "productive": productive, "weights": weights}
    found = amount_rules(VOCABULARY, packed(cells), values, k=k, max_length=longest, **options)
    every = naive.amount_rules(
        cells.tolist(), COLUMNS, values.tolist(), weights.tolist(), longest, least, productive
    )
    assert len(set(map(tuple, found.tolist()))) == len(found)
    excess = [float(every[tuple(ids)]) for ids in found.tolist()]
    assert excess == pytest.approx(sorted(map(float, every.values()), reverse=True)[:k], rel=1e-9)


def test_ties_go_to_the_shorter_rule_and_end_the_search():
    cells = np.tile([True, False], (40, 5))
    found = amount_rules(Items(range(40)), packed(cells), cells[0], k=41, max_length=40)
    assert found.tolist() == [[i] for i in range(40)] + [[0, 1]]


@pytest.mark.parametrize("value", [0.0, 0.1, np.nan])
def test_an_amount_that_never_varies_has_no_rules(value):
    cells = np.random.default_rng(0).random((7, 99)) < 0.5
    assert not len(amount_rules(VOCABULARY, packed(cells), [value] * 99, k=5, max_length=2))


def homes(n_rows=400):
    rng = np.random.default_rng(0)
    table = naive.customers(n_rows).drop(columns="churn")
    price = rng.lognormal(5, 0.3, n_rows) * (1 + (table["age"] >= 45) * (table["plan"] == "b"))
    return table.assign(price=price.where(rng.random(n_rows) > 0.1), n=rng.integers(0, 4, n_rows))


def best(table, **options):
    options = {"consequent": "price", "direction": "high", "top_k": 10, "max_length": 2} | options
    return rk.association_rules(table, **options)


@pytest.mark.parametrize("direction", ["high", "low"])
def test_a_table_gives_the_best_groups_in_its_own_units(direction):
    table = homes()[["plan", "site", "price"]].assign(key=[f"k{i}" for i in range(400)])
    known = table.dropna(subset="price").fillna("none")
    gaps = known["price"] - known["price"].mean()
    keys = [*combinations(["plan", "site", "key"], 1), *combinations(["plan", "site", "key"], 2)]
    sums = np.sort(np.concatenate([gaps.groupby([known[k] for k in ks]).sum() for ks in keys]))
    expected = sums[::-1][:10] if direction == "high" else sums[:10]
    found = best(table, direction=direction).to_frame()
    assert found["excess"].tolist() == pytest.approx(expected)
    assert found["overall_mean"].tolist() == pytest.approx([known["price"].mean()] * 10)


def test_a_planted_group_is_found_with_its_cut():
    found = best(homes().drop(columns="n"), ranges=True, min_support=0.05, productive=True)
    assert re.fullmatch(r"age >= [45]\d AND plan = b", found.to_frame()["antecedent"][0])
    assert found.n_antecedent.min() >= 0.05 * found.n_rows
    assert "plan" not in str(best(homes(), antecedent_lacks="plan").texts())


def test_counts_equal_repeated_rows():
    table = homes().drop(columns="age")
    repeated = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    found, expected = best(table, counts="n", min_count=30), best(repeated, min_count=30)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "direction"),
        ({"consequent": "plan"}, "'plan'.*numbers"),
        ({"consequent": None}, "consequent="),
        ({"consequent": ["price", "age"]}, "consequent="),
        ({"top_k": None, "min_count": 5}, "top_k"),
        ({"min_lift": 2}, "min_lift"),
        ({"by": "lift"}, "by="),
    ],
)
def test_what_does_not_apply_to_an_amount_is_refused(options, message):
    with pytest.raises(rk.RulekitError, match=message):
        best(homes(), **options)
