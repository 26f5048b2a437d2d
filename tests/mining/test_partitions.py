"""A Dask frame gives exactly the in-memory result, however it is partitioned."""

import os
from itertools import pairwise
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulekit as rk
from rulekit.baskets.parts import basket_partitions
from rulekit.core.notices import watch_progress
from rulekit.mining import partitioned
from tests.mining import naive

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

ROWS = naive.shop(6000, 40)
LONG = {"basket": "order", "item": "product"}
LINES = naive.long_frame(ROWS).sample(frac=1, random_state=0)
FORMS = {
    "long": (LINES, LONG),
    "long with text keys": (LINES.astype({"order": str}).sort_values("product"), LONG),
    "sorted one-hot": (naive.one_hot(sorted(ROWS)), {}),
    "sorted table": (naive.customers(6000).sort_values(["plan", "age"]), {}),
}


def uneven(frame):
    """Cut a frame into a tiny part, an empty one, a huge one and two more."""
    edges = [0, 1, 1, len(frame) * 3 // 4, len(frame) - 3, len(frame)]
    parts = [dask.delayed(frame.iloc[start:stop]) for start, stop in pairwise(edges)]
    return dd.from_delayed(parts, meta=frame.iloc[:0])


def assert_same(mine, frame, **settings):
    expected = mine(frame, **settings).to_frame()
    assert len(expected)
    pd.testing.assert_frame_equal(mine(uneven(frame), **settings).to_frame(), expected)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "settings",
    [
        {"min_count": 130},
        {"min_count": 70, "kind": "closed"},
        {"min_count": 130, "kind": "maximal", "max_length": 3},
        {"min_count": 2},
    ],
)
def test_itemsets(form, settings):
    frame, names = FORMS[form]
    assert_same(rk.frequent_itemsets, frame, **names, **settings)


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        ("long", {"min_count": 130, "min_confidence": 0.4, "max_consequent": 2}),
        ("long", {"min_count": 130, "kind": "maximal"}),
        ("long", {"min_count": 70, "consequent": "i3", "min_lift": 1.1, "productive": True}),
        ("long", {"top_k": 4}),
        ("sorted one-hot", {"top_k": 30, "max_consequent": 2}),
        ("sorted one-hot", {"top_k": 10, "by": "lift", "min_count": 130}),
        ("sorted table", {"top_k": 5, "consequent": "churn", "ranges": True, "productive": True}),
    ],
)
def test_rules(form, settings):
    frame, names = FORMS[form]
    assert_same(rk.association_rules, frame, **names, **settings)


@settings(max_examples=15)
@given(naive.baskets.filter(any), st.sampled_from(["leverage", "lift"]), st.integers(2, 4))
def test_a_few_baskets_in_several_partitions(rows, by, min_count):
    lines, frame = naive.long_frame(rows), naive.one_hot(rows)
    with mock.patch.object(partitioned, "_LEAST_LOCAL_COUNT", 1):
        for data, names in ((lines, LONG), (frame, {})):
            for mine, chosen in (
                (rk.frequent_itemsets, {"kind": "closed"}),
                (rk.association_rules, {"top_k": 3, "by": by}),
            ):
                found, expected = (
                    mine(form, min_count=min_count, **names, **chosen).to_frame()
                    for form in (dd.from_pandas(data, 3), data)
                )
                pd.testing.assert_frame_equal(found, expected)


def test_partitions_share_their_items_and_keep_baskets_whole():
    parts = basket_partitions(uneven(LINES), **LONG).gather()
    assert len(parts) > 1 and all(part.items == parts[0].items for part in parts)
    found = [(key, set(row)) for part in parts for key, row in zip(part.keys, part, strict=True)]
    assert sorted(found) == [(number, set(row)) for number, row in enumerate(ROWS)]


def test_partitions_of_baskets_are_mined_as_they_are():
    found = rk.frequent_itemsets(basket_partitions(uneven(LINES), **LONG), min_count=130)
    assert found.to_frame().equals(rk.frequent_itemsets(ROWS, min_count=130).to_frame())


def test_a_cluster_that_loses_a_worker():
    distributed = pytest.importorskip("distributed")
    expected = rk.frequent_itemsets(LINES, min_count=130, **LONG).to_frame()
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        lost = []

        def lose_a_worker(step, share):
            if step == "Counting candidates":
                held = client.has_what()
                address = max(held, key=lambda worker: len(held[worker]))
                lost.append(client.run(os.getpid, workers=[address])[address])
                os.kill(lost[0], 9)

        with watch_progress(lose_a_worker):
            found = rk.frequent_itemsets(uneven(LINES), min_count=130, **LONG)
        assert len(lost) == 1
    pd.testing.assert_frame_equal(found.to_frame(), expected)
