"""The mlxtend interface gives what mlxtend's own apriori and association_rules give."""

import inspect

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as theirs

import rulekit as rk
from rulekit import frequent_patterns as ours
from rulekit.rules.mlxtend_frames import from_mlxtend, to_mlxtend
from tests.mining import naive

ROWS = naive.shop(200, 14)
FRAME = naive.one_hot(ROWS).assign(always=True)
ITEMSETS = theirs.apriori(FRAME, 0.08, use_colnames=True)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")


def in_order(rules):
    keys = rules[["antecedents", "consequents"]].map(lambda side: str(sorted(side)))
    return rules.loc[keys.sort_values(list(keys)).index].reset_index(drop=True)


@pytest.mark.parametrize("name", ours.__all__)
def test_signatures(name):
    mine, expected = (
        [(p.name, p.default) for p in inspect.signature(getattr(m, name)).parameters.values()]
        for m in (ours, theirs)
    )
    assert mine == expected


@pytest.mark.parametrize("miner", [ours.apriori, ours.fpgrowth, ours.hmine])
@pytest.mark.parametrize("settings", [{}, {"use_colnames": True, "max_len": 2}, {"min_support": 1}])
@pytest.mark.parametrize("dtype", [bool, int, pd.SparseDtype(bool, False)])
def test_itemsets(miner, settings, dtype):
    settings = {"min_support": 0.07} | settings
    expected = theirs.apriori(FRAME, **settings)
    pd.testing.assert_frame_equal(miner(FRAME.astype(dtype), **settings), expected)


def test_maximal_itemsets():
    found = ours.fpmax(FRAME, 0.05, use_colnames=True)
    expected = naive.itemsets([[*row, "always"] for row in ROWS], 10, "maximal")
    assert dict(zip(found["itemsets"], found["support"], strict=True)) == {
        itemset: count / 200 for itemset, count in expected.items()
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"min_threshold": 0.3001},
        {"metric": "lift", "min_threshold": 1.1001},
        {"metric": "zhangs_metric", "min_threshold": -0.1001},
        {"metric": "support", "min_threshold": 0.1, "return_metrics": ["lift"]},
        {"support_only": True, "min_threshold": 0.1},
    ],
)
def test_rules(settings):
    found, expected = (m.association_rules(ITEMSETS, **settings) for m in (ours, theirs))
    assert len(found)
    pd.testing.assert_frame_equal(in_order(found), in_order(expected))


def test_a_rule_on_the_threshold_is_kept():
    itemsets = ours.apriori(naive.one_hot([["p", "q"]] * 4 + [["p"], []]), 0.1)
    assert len(ours.association_rules(itemsets, min_threshold=0.8)) == 2


def test_missing_subsets():
    maximal = ours.fpmax(FRAME, 0.2)
    with pytest.raises(KeyError, match="support_only"):
        ours.association_rules(maximal)
    found, expected = (
        m.association_rules(maximal, support_only=True, min_threshold=0) for m in (ours, theirs)
    )
    pd.testing.assert_frame_equal(in_order(found), in_order(expected))


def test_nulls_go_to_mlxtend_or_are_refused():
    frame = pd.DataFrame({"a": [True, np.nan, True], "b": [True, True, False]})
    for name in ("fpgrowth", "fpmax"):
        found, expected = (getattr(m, name)(frame, 0.3, null_values=True) for m in (ours, theirs))
        pd.testing.assert_frame_equal(found, expected)
    with pytest.raises(ValueError, match="allowed values"):
        ours.fpgrowth(frame)


def test_the_limit_can_be_set(monkeypatch):
    monkeypatch.setattr(ours, "max_results", 5)
    with pytest.raises(rk.RulekitError, match="more than 5 itemsets"):
        ours.apriori(FRAME, 0.1)


def test_rule_sets_to_and_from_mlxtend():
    rules = rk.association_rules(FRAME, 0.08, min_confidence=0.3001, max_consequent=None)
    expected = theirs.association_rules(ITEMSETS, min_threshold=0.3001)
    pd.testing.assert_frame_equal(in_order(to_mlxtend(rules)), in_order(expected))
    assert naive.rule_dict(from_mlxtend(expected, 200)) == naive.rule_dict(rules)
    with pytest.raises(rk.RulekitError, match="not whole numbers of 199 rows"):
        from_mlxtend(expected, 199)


@pytest.mark.parametrize("threshold", [np.inf, -np.inf])
def test_an_infinite_threshold(threshold):
    mine, expected = (
        m.association_rules(ITEMSETS, metric="conviction", min_threshold=threshold)
        for m in (ours, theirs)
    )
    assert len(mine) == len(expected) > 0


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([0, 2], "Found value 2 in the column 'b'"),
        (pd.arrays.SparseArray([0, 2]), "Found value 2 in"),
        ([1, np.nan], "Found value nan in .* null_values=True"),
        (["yes", "no"], "Found value 'yes' in"),
    ],
)
def test_an_error_names_the_value(cells, message):
    with pytest.raises(rk.RulekitError, match=message):
        ours.apriori(pd.DataFrame({"a": [0, 1], "b": cells}))


def test_a_metric_in_second_place_is_not_ignored():
    with pytest.raises(rk.RulekitError, match="not 'lift'. Use metric="):
        ours.association_rules(ITEMSETS, "lift")


@pytest.mark.parametrize("support_only", [False, True])
def test_no_rules_have_mlxtends_types(support_only):
    found, expected = (
        m.association_rules(ITEMSETS, min_threshold=2, support_only=support_only)
        for m in (ours, theirs)
    )
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("use_colnames", [False, True])
def test_itemsets_and_rules_read_back_from_csv(tmp_path, use_colnames):
    def read_back(frame):
        frame.to_csv(tmp_path / "saved.csv")
        return pd.read_csv(tmp_path / "saved.csv")

    itemsets = theirs.apriori(FRAME, 0.1, use_colnames=use_colnames)
    rules = ours.association_rules(itemsets)
    found = ours.association_rules(read_back(itemsets))
    sides = ["antecedents", "consequents"]
    assert set(found[sides].itertuples(index=False)) == set(rules[sides].itertuples(index=False))
    again = to_mlxtend(from_mlxtend(read_back(rules), 200))
    assert again["antecedents"].tolist() == rules["antecedents"].tolist()


@pytest.mark.parametrize("cell", ["tea, jam", "'tea'", "7", np.nan])
def test_other_text_is_not_split_into_letters(cell):
    itemsets = pd.DataFrame({"support": [0.5], "itemsets": [cell]})
    with pytest.raises(rk.RulekitError, match="is not an itemset"):
        ours.association_rules(itemsets, support_only=True)
