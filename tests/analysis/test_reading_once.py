"""A table is interpreted once, and its figures mean the same everywhere."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.analysis import tables
from tests.analysis.tables import customers, shop


def test_each_raw_column_of_text_is_read_at_most_twice(monkeypatch):
    table, reads, factorize = customers(), Counter(), pd.factorize
    table["tenure"] = table["tenure"].map("${:,}".format)

    def counting(values, *args, **options):
        is_whole_column = isinstance(values, pd.Series) and len(values) == len(table)
        if is_whole_column and values.dtype == table["plan"].dtype:
            reads[values.name] += 1
        return factorize(values, *args, **options)

    monkeypatch.setattr(pd, "factorize", counting)
    rk.analyze(table, "churn")
    assert set(reads) == {"plan", "tenure", "region", "churn"} and max(reads.values()) <= 2


def test_the_tree_is_cross_validated_only_when_asked(monkeypatch):
    calls, diagnose = [], tables.diagnose
    monkeypatch.setattr(tables, "diagnose", lambda *a, **k: calls.append(1) or diagnose(*a, **k))
    analysis = rk.analyze(customers(), "churn")
    repr(analysis)
    assert not calls
    assert analysis.overfitting.accuracy == analysis.overfitting.accuracy > 0.7 and len(calls) == 1


def test_rows_with_no_outcome_are_left_out_everywhere():
    outcomes = ["yes"] * 160 + ["no"] * 40 + [None] * 200 + ["no"] * 500 + ["yes"] * 50
    table = pd.DataFrame({"plan": ["a"] * 400 + ["b"] * 550, "churn": outcomes})
    shortlist = rk.analyze(table, "churn").shortlist
    assert shortlist.measure("confidence") == shortlist.evaluate(table).measure("confidence") == 0.8
    assert shortlist.recheck(table)["status"].tolist() == ["not weakened"]


def test_a_selection_keeps_no_totals_that_are_untrue_of_it():
    shortlist = rk.analyze(customers(6000), "churn").shortlist
    assert "cumulative_recall" in shortlist[0].to_frame()
    assert not shortlist[1].to_frame().columns.str.match("added|cumulative").any()


def test_options_apply_to_baskets_or_are_refused():
    one_hot = pd.DataFrame([dict.fromkeys(basket, True) for basket in shop()]).notna()
    assert not any("chips" in text for text in rk.analyze(one_hot, ignore=["chips"]).rules.texts())
    with pytest.raises(rk.RulekitError, match="target_bins"):
        rk.analyze(one_hot, target_bins=-3)
    with pytest.raises(rk.RulekitError, match="seed"):
        rk.analyze(rk.association_rules(one_hot, min_count=99), seed=np.int64(3))
