"""Real rules are confirmed, and noise is not."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from tests.analysis.tables import customers, shop


def test_a_broad_and_a_niche_rule_are_found_and_set_against_each_other():
    analysis = rk.analyze(customers(6000), target="churn")
    shortlist = analysis.shortlist.to_frame()
    assert shortlist[["antecedent", "verdict"]].to_numpy().tolist() == [
        ["region = isle", "niche but confirmed"],
        ["plan = monthly AND tenure < 30", "broad"],
    ]
    sharpest = analysis.reversals.iloc[0]
    assert sharpest["broad_antecedent"] == "plan = monthly AND tenure < 30"
    assert "isle" in sharpest["narrow_antecedent"]
    assert "both" in set(analysis.rules.to_frame()["source"])


@pytest.mark.parametrize(("n", "runs", "held"), [(1500, 20, 450), (150, 20, 0)])
def test_a_shuffled_outcome_confirms_nothing(n, runs, held):
    table, found = customers(n), 0
    for seed in range(runs):
        shuffled = table.assign(churn=np.random.default_rng(seed).permutation(table["churn"]))
        analysis = rk.analyze(shuffled, target="churn", seed=seed)
        found += bool(len(analysis.shortlist))
        assert abs(analysis.method.n_held - held) <= 1
        assert bool(len(analysis.shortlist)) != ("Nothing confirmed" in analysis.summary())
    assert found <= runs // 20


def test_small_data_can_still_confirm_a_strong_rule():
    analysis = rk.analyze(customers(300), target="churn")
    assert not analysis.method.n_held
    assert "plan = monthly" in analysis.shortlist.texts()[0]


def test_held_out_rows_suggest_nothing_but_can_veto():
    table, held = customers(), np.arange(3000) % 3 == 0
    spoilt = table.copy()
    spoilt.loc[held, "churn"] = np.random.default_rng(0).permutation(table["churn"][held])
    real, fake = (rk.analyze(own, target="churn", holdout=held) for own in (table, spoilt))
    assert real.method.n_held == 1000 and real.tree.to_text() == fake.tree.to_text()
    assert set(fake.rules.texts()) <= set(real.rules.texts())
    assert len(real.shortlist) and not len(fake.shortlist)


def test_no_condition_rides_on_a_real_rule():
    confirmed = []
    for seed in range(8):
        table, random = customers(4000, seed), np.random.default_rng(seed + 100)
        table = table.assign(**{f"noise{k}": random.choice([*"abc"], 4000) for k in range(8)})
        analysis = rk.analyze(table, target="churn")
        confirmed += analysis.rules[analysis.rules.extras["verdict"] != "unconfirmed"].texts()
        assert "noise" not in str(
            [analysis.shortlist.texts(), analysis.reversals.to_numpy().tolist()]
        )
    assert len(confirmed) > 50 and np.mean(["noise" in text for text in confirmed]) <= 0.02


def test_a_second_group_is_found_behind_a_dominant_one():
    """As on the Titanic, where age matters only among the men."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"sex": random.choice(["f", "m", "m"], 900), "age": random.integers(1, 70, 900)}
    )
    table["class"] = random.integers(1, 4, 900)
    chance = np.where(table["sex"] == "f", np.where(table["class"] < 3, 0.95, 0.5), 0.15)
    table["saved"] = random.random(900) < np.where(
        (table["sex"] == "m") & (table["age"] < 10), 0.75, chance
    )
    first, *others = rk.analyze(table, "saved", positive=True).shortlist.to_frame()["antecedent"]
    assert first == "sex = f AND class < 3" and any("age <" in text for text in others)


def test_a_class_of_one_percent_gets_rules():
    table = customers(10_000)
    rare = (table["tenure"] >= 54) & (table["plan"] == "biennial") & (table["noise"] > 0)
    analysis = rk.analyze(table.assign(churn=rare), target="churn")
    assert rare.mean() < 0.012
    assert analysis.shortlist.extras["cumulative_recall"][-1] > 0.9


def test_each_of_several_classes_gets_a_shortlist_unless_one_is_named():
    table = customers().drop(columns="churn")
    table["stage"] = pd.cut(table["tenure"] + 5 * table["noise"], 3, labels=["new", "mid", "old"])
    thens = rk.analyze(table, target="stage").shortlist.to_frame()["consequent"]
    assert set(thens) == {"stage = new", "stage = mid", "stage = old"}
    named = rk.analyze(table, target="STAGE", positive="Old").shortlist.to_frame()
    assert set(named["consequent"]) == {"stage = old"}


def test_useless_columns_are_left_out_and_change_nothing():
    table = customers()
    padded = table.assign(id=[f"c{i}" for i in range(len(table))], site="one", blank=None)
    with pytest.warns(rk.RulekitNotice):
        analysis = rk.analyze(padded, target="churn")
    assert analysis.rules.to_frame().equals(rk.analyze(table, target="churn").rules.to_frame())
    for name in ("id", "site", "blank"):
        assert repr(name) in " ".join(analysis.notices)


def test_rows_with_no_outcome_are_left_out_with_a_notice():
    table = customers()
    table.loc[:9, "churn"] = None
    before = table.copy()
    analysis = rk.analyze(table, target="churn")
    assert analysis.rules.n_rows == 2990
    assert analysis.notices == ["Left out 10 rows with no 'churn'."]
    assert table.equals(before)


def test_a_column_that_gives_the_outcome_away_is_pointed_out():
    table = customers()
    assert not rk.analyze(table, target="churn").giveaways
    table["closed"] = (table["churn"] == "yes") ^ (table["noise"] > 2.6)
    analysis = rk.analyze(table, target="churn")
    assert list(analysis.giveaways) == ["closed"]
    assert "closed all but gives the outcome away" in repr(analysis)


def test_costs_can_leave_no_rule_worth_using():
    shortlist = rk.analyze(customers(), target="churn", benefit=10, cost=20).shortlist
    assert not len(shortlist)
    assert "earns more than it costs" in shortlist.reason


@pytest.mark.parametrize("n", [400, 3000])
def test_basket_size_alone_confirms_nothing(n):
    fake = rk.analyze(shop(n, real=False))
    assert np.median(fake.rules.measure("lift")) > 1.5
    assert not len(fake.shortlist)
    real = rk.analyze(shop(n))
    assert real.shortlist.texts() == ["IF chips THEN salsa"]
    assert "IF salsa THEN chips" not in real.rules.texts()


def test_a_named_item_is_the_only_consequent():
    analysis = rk.analyze(shop(), positive="Chips")
    assert set(analysis.rules.to_frame()["consequent"]) == {"chips"}
    assert analysis.shortlist.texts() == ["IF salsa THEN chips"]


def test_dense_baskets_keep_the_search_small():
    baskets = np.random.default_rng(0).random((600, 60)) < 0.97
    found = rk.analyze(baskets)
    assert found.method.n_found < 10_000 and not len(found.shortlist)


def test_rules_without_their_data_are_ranked_but_not_confirmed():
    analysis = rk.analyze(rk.association_rules(shop(), min_count=60, max_length=2))
    assert len(analysis.reversals) and not len(analysis.shortlist)
    assert "none could be tested" in analysis.summary()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "chrun"}, "Did you mean 'churn'"),
        ({"positive": "yse"}, "no class 'yse'"),
        ({"min_support": 5.0}, "above 0 and at most 1"),
        ({"min_support": float("nan")}, "above 0 and at most 1"),
        ({"holdout": 1}, "holdout must be"),
        ({"benefit": 5}, "both benefit"),
        ({"max_length": 0}, "at least 1"),
        ({"target": "noise", "positive": 3}, "target_bins"),
        ({"budget": 2.5}, "whole number"),
        ({"budget": 0}, "above 0"),
        ({"holdout": [True, False]}, "each of 3,000 rows"),
        ({"basket": "plan"}, "does not apply"),
        ({"time": "plan"}, "order in time"),
        ({"benefit": "plan", "cost": 1}, r"\(benefit\) holds no numbers"),
        ({"group": "churn"}, "names the target"),
        ({"counts": "noise"}, "not negative"),
        ({"target": None}, "target"),
        ({"ignore": ["nosie"]}, "Did you mean 'noise'"),
    ],
)
def test_bad_settings_get_a_clear_error(settings, message):
    with pytest.raises(rk.RulekitError, match=message):
        rk.analyze(customers(), **{"target": "churn", **settings})


def test_a_sure_rule_for_a_sliver_of_a_common_class_is_found():
    random = np.random.default_rng(0)
    shop_number = random.integers(200, size=20_000)
    late = random.random(20_000) < np.where(shop_number == 7, 0.95, 0.45)
    table = pd.DataFrame({"shop": [f"shop {n}" for n in shop_number], "late": late})
    assert rk.analyze(table, "late").shortlist.texts() == ["IF shop = shop 7 THEN late = True"]


def test_a_range_does_not_ride_on_missing_values_nor_they_on_a_range():
    random = np.random.default_rng(0)
    age = np.where(random.random(4000) < 0.2, np.nan, random.integers(1, 80, 4000))
    for inside, text in [
        (np.isnan(age), "age is missing"),
        (age < 20, "age < 20"),
        (~(age >= 20), "(age < 20 or missing)"),
    ]:
        table = pd.DataFrame({"age": age, "y": random.random(4000) < np.where(inside, 0.6, 0.1)})
        assert rk.analyze(table, "y").shortlist.to_frame()["antecedent"].tolist() == [text]


def test_households_are_found_though_each_is_a_rare_value():
    random = np.random.default_rng(0)
    homes = pd.DataFrame({"home": [f"H{i}" for i in range(750)], "y": random.random(750) < 0.3})
    table = homes.take(np.arange(750).repeat(4)).assign(age=random.integers(80, size=3000))
    assert "750 groups" in rk.analyze(table, "y").method.grouping
