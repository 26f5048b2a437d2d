"""Faults that other miners have shipped, bad input, limits, and calls from threads and forks."""

import _thread
import multiprocessing
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.core.notices import watch_progress
from tests.mining import naive


def test_support_on_the_threshold():
    assert len(rk.frequent_itemsets([["p", "q"]] * 7 + [["r"]] * 93, 0.07)) == 4


def test_confidence_on_the_threshold_and_an_empty_basket():
    rules = rk.association_rules([["p", "q"]] * 4 + [["p"], []], min_count=1, min_confidence=0.8)
    assert "IF p THEN q" in rules.texts() and rules.n_rows == 6


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ([["a"], ["b"]], "most frequent is in 1 of 2"),
        ([], "no items"),
        (pd.DataFrame(), "no items"),
    ],
)
def test_an_empty_result_has_its_columns_and_reason(data, reason):
    itemsets = rk.frequent_itemsets(data, 0.9)
    assert itemsets.to_frame().columns.tolist() == ["itemset", "count", "support"]
    assert reason in repr(itemsets)
    for rules in (rk.association_rules(data, 0.9), rk.association_rules(data, 0.9, top_k=3)):
        assert "lift" in rules.to_frame() and not len(rules) and reason in rules.reason


@pytest.mark.parametrize("support", [5.0, 0, float("nan"), "0.1"])
def test_bad_support(support):
    with pytest.raises(rk.RulekitError, match="above 0 and at most 1"):
        rk.frequent_itemsets([["a"]], support)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Give min_support or min_count"),
        ({"min_support": 0.5, "min_count": 1}, "either"),
        ({"top_k": 3, "by": "lift"}, "Give min_count"),
        ({"top_k": 0}, "top_k must be"),
        ({"top_k": 3, "by": "luck"}, "by must be"),
        ({"min_count": 1, "min_length": 3, "max_length": 2}, "above max_length"),
        ({"min_count": 1, "min_confidence": 80}, "min_confidence must be"),
        ({"min_count": 1, "consequent": "jamm"}, "Did you mean 'jam'"),
        ({"min_count": 1, "consequent": {"a": 1}}, "for tables"),
        ({"min_count": 1, "basket": "order"}, "are for a table"),
        ({"min_count": 1, "weights": [1, 2]}, "one for each"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.association_rules([["jam", "tea"]], **settings)


@pytest.mark.parametrize("data", ["baskets.csv", ["jam", "tea"], [["a"], None], [[["a"]]], 7])
def test_what_is_not_baskets(data):
    with pytest.raises(rk.RulekitError, match="must be|Expected"):
        rk.frequent_itemsets(data, 0.5)


def test_one_long_basket_is_refused():
    basket = [list(range(40))]
    with pytest.raises(rk.RulekitError, match="more than 10,000,000 itemsets.*max_results"):
        rk.frequent_itemsets(basket, min_count=1)
    with pytest.raises(rk.RulekitError, match="more than 1,000 rules"):
        rk.association_rules(basket, min_count=1, consequent=0, max_results=1000)
    assert len(rk.frequent_itemsets(basket, min_count=1, max_length=2)) == 820
    assert len(rk.frequent_itemsets(basket, min_count=1, kind="maximal").rules()) == 40


@pytest.mark.parametrize(("mine", "size"), [(rk.frequent_itemsets, 7), (rk.association_rules, 9)])
def test_the_limit_is_inclusive(mine, size):
    assert len(mine([["a", "b", "c"]], 1, max_results=size)) == size
    with pytest.raises(rk.RulekitError, match="limit"):
        mine([["a", "b", "c"]], 1, max_results=size - 1)


def test_memory_follows_the_entries():
    rows = [[0, own] for own in range(1, 200_001)]
    rk.frequent_itemsets(rows[:200], min_count=1)
    tracemalloc.start()
    try:
        assert len(rk.frequent_itemsets(rows, min_count=1)) == 400_001
        assert tracemalloc.get_traced_memory()[1] < 200 * 400_000
    finally:
        tracemalloc.stop()


def test_repeats_in_a_basket_count_once():
    frame = rk.association_rules([["a", "a", "a", "b"], ["a"], ["b"]], min_count=1).to_frame()
    assert frame["confidence"].tolist() == [0.5, 0.5]


def test_one_value_in_two_columns_is_two_items():
    table = pd.DataFrame({"x": ["yes", "no"], "y": ["no", "yes"]})
    assert (
        rk.frequent_itemsets(table, 0.5, max_length=1).to_frame()["support"].tolist() == [0.5] * 4
    )


def test_nulls_are_not_items():
    found = rk.frequent_itemsets([["tea", np.nan], ["tea", "jam"], [None, pd.NA]], min_count=1)
    assert (list(found.vocabulary.entries), found.n_rows) == (["jam", "tea"], 3)


def test_maximal_itemsets_have_their_own_support():
    found = rk.frequent_itemsets([["u", "v"], ["u", "w"], ["w"], ["v"]], 0.25, kind="maximal")
    assert naive.itemset_dict(found) == {frozenset("uv"): 1, frozenset("uw"): 1}


def test_weighted_confidence():
    table = pd.DataFrame({"x": ["a", "a"], "y": ["yes", "no"], "n": [3, 1]})
    rules = rk.association_rules(table, min_count=1, consequent="y = yes", weights="n")
    assert rules.measure("confidence").tolist() == [0.75]


def test_ctrl_c_stops_every_thread(request):
    # A shell starts background jobs with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    # Left alone, this search would end only at the limit, with another error.
    rows, before = (
        [[i for i in range(60) if i != absent] for absent in range(60)],
        threading.active_count(),
    )
    with watch_progress(lambda *_: _thread.interrupt_main()), pytest.raises(KeyboardInterrupt):
        rk.association_rules(rows, min_count=1, consequent=0, n_jobs=3)
    assert threading.active_count() == before


def count_itemsets(seed):
    return len(rk.frequent_itemsets(naive.shop(500, 200, seed), min_count=2, n_jobs=2))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_calls_from_threads_and_forks():
    expected = list(map(count_itemsets, range(4)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count_itemsets, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert forks.map(count_itemsets, range(4)) == expected


def test_too_many_consequents_name_their_own_remedy():
    with pytest.raises(rk.RulekitError, match="Lower max_consequent"):
        rk.association_rules([list(range(40))], top_k=5, max_consequent=None)


def test_an_unknown_name_is_answered_with_the_columns():
    table = pd.DataFrame({"id": [f"c{i}" for i in range(99)], "plan": list("abc") * 33})
    with pytest.raises(rk.RulekitError, match="'id', 'plan'"):
        rk.association_rules(table, top_k=5, consequent="zzz")


def test_whole_numbers_and_later_text_share_one_vocabulary():
    rows = [[1, 2]] * 20_000 + [[]] * 20_000 + [["tea"]] + [[]] * 20_000 + [[2, "tea", 2**40]]
    found = rk.frequent_itemsets(map(iter, rows), min_count=1, max_length=1)
    assert dict(found) == {(1,): 20_000, (2,): 20_001, ("tea",): 2, (2**40,): 1}


def test_one_hot_rows_as_lists_are_not_taken_for_the_items_0_and_1():
    with pytest.raises(rk.RulekitError, match="one-hot"):
        rk.frequent_itemsets([[True, False]] * 3, min_count=1)


@pytest.mark.parametrize("late", [255, 256, 2**31, 2**32, -1, "tea", 1.5])
def test_an_item_of_a_wider_kind_may_come_late(late):
    baskets = [[1, 2]] * 5000 + [[300]] * 5000 + [[late]] + [[1, late]]
    found = dict(rk.frequent_itemsets(baskets, min_count=1, max_length=1))
    assert found == {(1,): 5001, (2,): 5000, (300,): 5000, (late,): 2}


@pytest.mark.parametrize(
    "option", [{"ranges": True}, {"discretizer": "equal_width"}, {"by": "lift"}]
)
def test_an_option_that_does_not_apply_is_refused(option):
    with pytest.raises(rk.RulekitError, match=f"{next(iter(option))}="):
        rk.association_rules([["jam", "tea"]] * 3, min_count=1, **option)
