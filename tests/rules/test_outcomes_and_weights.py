"""Amounts, rows with no outcome, weights, and rules scored together."""

from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import rulekit as rk
from rulekit.rules.ruleset import OWN
from rulekit.table.columns import NumericColumn
from tests.rules.naive import COLOUR, SIZE, YES, rows_meeting, rule_pairs, rule_set, tables

PRICE = NumericColumn("price").condition([0])
RED, LARGE, SMALL = COLOUR.condition([1]), SIZE.condition([3]), SIZE.condition([0, 1, 2])
HOUSES = pd.DataFrame(
    {
        "colour": ["red", "red", "blue", "blue", "red", "blue"],
        "size": [5, 1, 5, 1, 5, 1],
        "price": [50.0, 20, 20, 5, np.nan, 5],
    }
)


def price_rules(direction=1, table=HOUSES):
    rules = rule_set([([condition], [PRICE]) for condition in (SMALL, RED, LARGE)])
    return replace(rules, direction=direction).evaluate(table)


def test_an_amount_has_means_and_an_excess():
    frame = price_rules().to_frame()
    figures = ["n_antecedent", "n_both", "n_rows", "mean", "overall_mean", "excess", "lift"]
    assert frame[figures].to_numpy().tolist()[:2] == [
        [3, 30, 5, 10, 20, -30, 0.5],
        [2, 70, 5, 35, 20, 30, 1.75],
    ]
    assert "confidence" not in frame and "overall_mean" in repr(price_rules())
    assert price_rules(table=dd.from_pandas(HOUSES, npartitions=3)).to_frame().equals(frame)


def test_amounts_rank_and_predict_in_their_direction():
    assert price_rules().rank().texts()[0] == "IF colour = red THEN price is high"
    assert price_rules(-1).rank().texts()[0] == "IF size < 3 THEN price is low"
    assert price_rules().apply(HOUSES)["prediction"].tolist()[:4] == [35, 35, 35, 10]
    assert price_rules(-1).apply(HOUSES)["prediction"].tolist()[:4] == [35, 10, 35, 10]


def test_amounts_of_both_signs_have_no_lift_and_can_be_saved(tmp_path):
    rules = price_rules(-1, HOUSES.assign(price=HOUSES["price"] - 19))
    assert np.isnan(rules.measure("lift")).all() and rules.n_both.min() < 0
    rules.save(tmp_path / "rules.json")
    assert rk.load(tmp_path / "rules.json").to_frame().equals(rules.to_frame())


@pytest.mark.parametrize(
    "use", [lambda r: r.rank("fisher_p"), lambda r: r.to_mlxtend(), lambda r: r.write("r.pmml")]
)
def test_what_needs_cases_is_refused_for_an_amount(use):
    with pytest.raises(rk.RulekitError, match="about an amount"):
        use(price_rules())


def test_an_amount_weakens_when_its_group_falls_but_not_when_all_do():
    def houses(seed, premium, scale=1.0):
        rng = np.random.default_rng(seed)
        red = rng.random(3000) < 0.3
        price = scale * rng.lognormal(size=3000) * np.where(red, premium, 1)
        return pd.DataFrame({"colour": np.where(red, "red", "blue"), "size": 1, "price": price})

    def shares(*later):
        old = (price_rules(table=houses(seed, 3))[1] for seed in range(20))
        frame = pd.concat(r.recheck(houses(100 + i, *later)) for i, r in enumerate(old))
        return (frame["status"] == "weakened").mean(), frame["overall_mean_moved"].mean()

    assert max(shares(3)) <= 0.15
    weakened, moved = shares(3, 0.5)
    assert weakened <= 0.15 and moved == 1
    assert shares(1.5) == (1, 1)


def test_an_own_rule_stays_own_when_it_is_also_found():
    found, own = rule_set([([RED], [YES])]), rule_set([([RED], [YES])], source=OWN)
    assert found.union(own).to_frame()["source"].tolist() == ["own"]


def test_rows_with_no_outcome_are_left_out_everywhere():
    y = ["yes"] * 160 + ["no"] * 40 + [None] * 200 + ["no"] * 300
    table = pd.DataFrame({"colour": ["red"] * 400 + ["blue"] * 300, "y": y})
    rules = replace(rule_set([([RED], [YES])]), has_target=True).evaluate(table)
    assert rules.measure("confidence").tolist() == [0.8] and rules.n_rows == 500
    assert rules.recheck(table).loc[0, ["confidence", "status"]].tolist() == [0.8, "not weakened"]
    assert rules.together(table)["added_rate"].tolist() == [0.8]
    assert rules.covers(table).sum() == 400
    mined = rk.association_rules(table, 0.05, min_confidence=0)
    assert mined.evaluate(table).to_frame().equals(mined.to_frame())


@given(rule_pairs(), tables())
def test_together_equals_a_walk_down_the_list(pairs, table):
    table = table.assign(w=np.resize([2, 0.5, 1], len(table)), loss=np.arange(len(table)))
    frame = rule_set(pairs).together(table, weights="w", benefit="loss", cost=3)
    flagged = {}
    for (side, outcome), row in zip(pairs, frame.itertuples(), strict=True):
        before, case = flagged.get(outcome[0], np.False_), rows_meeting(outcome, table)
        flagged[outcome[0]] = so_far = before | rows_meeting(side, table)
        new, profit = so_far & ~before, table["w"] * (case * table["loss"] - 3)
        sizes = [table["w"][rows].sum() for rows in (new, new & case, so_far, so_far & case)]
        assert [row.added_rows, row.added_cases, row.cumulative_rows, row.cumulative_cases] == sizes
        assert [row.added_profit, row.cumulative_profit] == [profit[r].sum() for r in (new, so_far)]
        expected = sizes[3] - sizes[2] * np.average(case, weights=table["w"])
        assert row.cumulative_extra_cases == pytest.approx(expected)


def test_together_on_amounts_and_partitions():
    frame = price_rules()[1:].together(HOUSES)
    assert frame.iloc[1, 2:].tolist() == [1, 20, 20, 0, 3, 0.6, 30, 30]
    assert price_rules()[1:].together(dd.from_pandas(HOUSES, npartitions=4)).equals(frame)
    assert price_rules()[:0].together(HOUSES).columns.equals(frame.columns)


def test_money_must_be_known_where_it_counts():
    table = pd.DataFrame({"colour": "red", "y": ["yes", "no"], "loss": [7, None]})
    rules = rule_set([([RED], [YES])])
    assert rules.together(table, benefit="loss")["added_profit"].tolist() == [7]
    with pytest.raises(rk.RulekitError, match="cost 'loss' is missing"):
        rules.together(table, benefit=1, cost="loss")
    with pytest.raises(rk.RulekitError, match="needs benefit"):
        rules.together(table, cost=1)


@pytest.mark.parametrize(
    ("which", "kept"),
    [([0, 1], True), ([1], True), ([0, 2], True), ([2], False), ([2, 0], False), ([0, 0], False)],
)
def test_a_selection_keeps_only_running_totals_that_are_still_true(which, kept):
    rules = rule_set([(["a"], ["y"]), (["a"], ["z"]), (["b"], ["y"])])
    extras = rules.with_extras(added_rows=[1, 2, 3], cumulative_rows=[1, 2, 4], p=[0] * 3)[
        which
    ].extras
    assert list(extras) == (["added_rows", "cumulative_rows", "p"] if kept else ["p"])


TESTS = ["fisher_p", "chi_squared", "confidence_low", "lift_high"]


def test_weights_add_no_evidence_but_counts_do():
    table = pd.DataFrame({"colour": ["red", "red", "blue"] * 9, "y": ["yes", "no", "no"] * 9})
    rules = rule_set([([RED], [YES])], table)
    for weight in (0.01, 1000):
        weighted = rules.evaluate(dd.from_pandas(table.assign(w=weight), npartitions=2), "w")
        assert np.allclose(weighted.to_frame(TESTS)[TESTS], rules.to_frame(TESTS)[TESTS])
    assert "total weight of 27,000 (27 effective rows)" in repr(weighted)
    assert weighted.recheck(table.assign(w=7), weights="w")["n_both"].tolist() == [63]
    counted = rules.evaluate(table.assign(n=3), counts="n").to_frame(TESTS)
    assert counted.equals(rules.evaluate(pd.concat([table] * 3)).to_frame(TESTS))


def test_a_rule_on_a_few_heavy_rows_is_not_certain(tmp_path):
    table = pd.DataFrame({"colour": ["red"] * 3 + ["blue"] * 20_000, "y": "yes", "w": 1})
    table.loc[3::2, "y"], table.loc[:2, "w"] = "no", 30
    rule_set([([RED], [YES])], table, weights="w").save(tmp_path / "rules.json")
    rules = rk.load(tmp_path / "rules.json")
    assert rules.n_effective > 15_000
    assert rules.measure("fisher_p") == pytest.approx(0.5**3, rel=0.01)


def test_covers_takes_partitions_and_refuses_what_cannot_fit(monkeypatch):
    rules = price_rules()
    assert np.array_equal(rules.covers(dd.from_pandas(HOUSES, npartitions=3)), rules.covers(HOUSES))
    monkeypatch.setattr("os.sysconf", lambda name: 2, raising=False)
    with pytest.raises(rk.RulekitError, match="does not fit in memory"):
        rules.covers(HOUSES)
