"""Every figure of an analysis can be checked with a plain filter."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulekit as rk
from tests.analysis.tables import customers, shop


def rows_meeting(table, text):
    """Filter by a rule's printed text, as a reader would."""
    rows = pd.Series(True, table.index)
    for clause in [] if text == "(always)" else text.split(" AND "):
        or_missing = clause.endswith(" or missing)")
        clause = clause[1 : -len(" or missing)")] if or_missing else clause
        words = clause.split(" ")
        column = table[words[0] if words[0] in table else words[2]]
        if clause.endswith("missing"):
            holds = column.notna() if " not " in clause else column.isna()
        elif words[1] in ("=", "in", "!=", "not"):
            holds = column.isin(" ".join(words[2:]).removeprefix("in ").strip("{}").split(", "))
            holds = holds if words[1] in ("=", "in") else column.notna() & ~holds
        else:
            holds = table.eval(clause)
        rows &= holds | (column.isna() & or_missing)
    return rows.to_numpy()


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = draw(st.integers(40, 700))
    x = (random.normal(size=n) * 10.0 ** draw(st.integers(-4, 4))).astype(
        draw(st.sampled_from(["float64", "float32"]))
    )
    table = pd.DataFrame(
        {"x": x, "k": random.integers(0, 9, n), "c": random.choice(list("pqrs"), n)}
    )
    score = (x > 0) + 1.0 * (table["c"] == "p") + (table["k"] > 5) + random.normal(size=n) / 2
    table["y"] = pd.qcut(score, draw(st.integers(2, 4)), labels=False).map("class{}".format)
    for name in ("x", "c"):
        table.loc[random.random(n) < draw(st.sampled_from([0, 0.15])), name] = np.nan
    return table.set_axis(random.permutation(n))


@settings(max_examples=25)
@given(tables())
def test_counts_equal_a_recount_and_the_tree_gives_its_nodes(table):
    analysis = rk.analyze(table, target="y", holdout=0.3)
    frame, covers = analysis.rules.to_frame(), analysis.rules.covers(table)
    assert set(analysis.tree.node_rules().texts()) == set(
        analysis.rules[frame["source"] != "association"].texts()
    )
    assert not frame.duplicated(["antecedent", "consequent"]).any()
    for position, rule in enumerate(frame.itertuples()):
        covered, cases = rows_meeting(table, rule.antecedent), rows_meeting(table, rule.consequent)
        recount = (covered.sum(), cases.sum(), (covered & cases).sum(), len(table))
        assert (rule.n_antecedent, rule.n_consequent, rule.n_both, rule.n_rows) == recount
        assert (covers[:, position] == covered).all()


def test_shortlist_totals_equal_a_recount():
    table = customers()
    shortlist = rk.analyze(table, target="churn", benefit=200, cost=60).shortlist
    frame, cases = shortlist.to_frame(), (table["churn"] == "yes").to_numpy()
    flagged = np.logical_or.accumulate(shortlist.covers(table), axis=1)
    hits = flagged[cases].sum(axis=0)
    assert len(frame) >= 2
    assert frame["cumulative_recall"].tolist() == pytest.approx(hits / cases.sum())
    assert frame["cumulative_precision"].tolist() == pytest.approx(hits / flagged.sum(axis=0))
    assert frame["added_profit"].cumsum().tolist() == list(200 * hits - 60 * flagged.sum(axis=0))


def test_positions_point_at_the_rules_they_describe():
    analysis = rk.analyze(customers(), target="churn")
    frame = analysis.rules.to_frame()
    assert len(analysis.reversals)
    for side in ("broad", "narrow"):
        for name in ("antecedent", "n_both", "verdict"):
            own = frame[name][analysis.reversals[side]]
            assert own.tolist() == analysis.reversals[f"{side}_{name}"].tolist()
    assert analysis.rules[analysis.shortlist.extras["rule"]].texts() == analysis.shortlist.texts()
    for _, own in frame.groupby("consequent"):
        for name in ("lift", "support", "extra_cases"):
            assert own.sort_values(f"rank_{name}")[name].is_monotonic_decreasing
    hosts = frame["consequent"][analysis.folded.extras["under"]]
    assert hosts.tolist() == analysis.folded.to_frame()["consequent"].tolist()


def test_intervals_count_all_rows():
    table = customers()
    intervals = rk.analyze(table, target="churn").intervals
    assert set(intervals["column"]) == {"tenure"}
    for text, n_rows, cases in intervals[["interval", "n_rows", "churn = yes"]].to_numpy():
        rows = table.query(text)
        assert (len(rows), (rows["churn"] == "yes").sum()) == (n_rows, cases)


def test_basket_counts_equal_a_recount():
    baskets = list(map(set, shop()))
    for rule in rk.analyze(baskets).rules[:40].to_frame().itertuples():
        covered = [basket for basket in baskets if basket >= set(rule.antecedent.split(" AND "))]
        assert rule.n_antecedent == len(covered)
        assert rule.n_both == sum(rule.consequent in basket for basket in covered)


def test_given_thresholds_hold_on_all_rows():
    analysis = rk.analyze(customers(), "churn", min_support=0.05, min_confidence=0.3, max_length=1)
    mined = analysis.rules.to_frame().query("source == 'association'")
    assert len(mined)
    assert (mined["support"] >= 0.05).all() and (mined["confidence"] >= 0.3).all()
    assert (analysis.rules.antecedents.lengths == 1).all()


def test_a_binned_target_gives_rules_that_run_on_the_raw_table():
    table = customers().drop(columns="churn")
    table["spend"] = 10 * table["tenure"] + 30 * table["noise"]
    analysis = rk.analyze(table, target="spend", target_bins=[300], positive="spend >= 300")
    assert analysis.shortlist[0].to_frame()["consequent"].tolist() == ["spend >= 300"]
    assert analysis.rules.evaluate(table).n_both.tolist() == analysis.rules.n_both.tolist()
    assert len(rk.analyze(table, target="spend", target_bins=3).outcomes) == 3
