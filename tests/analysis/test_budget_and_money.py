"""A budget is never exceeded, and money goes to the right rows."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from tests.analysis.tables import customers


def loans(n=6000):
    """Young borrowers default most often, but business loans lose far more."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 70, n),
            "purpose": random.choice(["car", "home", "business"], n),
        }
    )
    chance = 0.05 + 0.45 * (table["age"] < 30) + 0.2 * (table["purpose"] == "business")
    size = np.where(table["purpose"] == "business", 20_000, 1000) * random.uniform(0.5, 1.5, n)
    return table.assign(bad=random.random(n) < chance, loss=size.round())


@pytest.mark.parametrize("budget", [0.02, 0.1, 0.17, 250, 601])
def test_a_budget_is_nearly_used_and_never_exceeded(budget):
    table = customers()
    flagged = rk.analyze(table, "churn", budget=budget).shortlist.covers(table).any(axis=1)
    most = budget * len(table) if budget < 1 else budget
    assert 0.7 * most <= flagged.sum() <= most
    assert (table["churn"][flagged] == "yes").mean() > 0.5


def test_a_budget_that_no_rule_fits_says_so():
    shortlist = rk.analyze(customers()[["plan", "churn"]], "churn", budget=0.05).shortlist
    assert not len(shortlist) and "than the budget" in shortlist.reason
    assert "IF plan" in shortlist.reason


def test_a_benefit_by_the_row_changes_the_choice_and_is_no_attribute():
    table = loans()
    by_rows = rk.analyze(table.drop(columns="loss"), "bad", budget=0.2).shortlist
    analysis = rk.analyze(table, "bad", budget=0.2, benefit="loss")
    assert all("business" in text for text in analysis.shortlist.texts())
    assert not any("loss" in text for text in analysis.rules.texts())
    saved = [
        table["loss"][own.covers(table).any(axis=1) & table["bad"]].sum()
        for own in (by_rows, analysis.shortlist)
    ]
    assert saved[1] > 1.3 * saved[0]
    assert analysis.shortlist.extras["cumulative_profit"][-1] == saved[1]
    assert (
        analysis.reversals["broad_extra_benefit"] > analysis.reversals["narrow_extra_benefit"]
    ).all()
    assert len(analysis.reversals)


def test_profits_equal_a_recount_and_only_the_class_of_interest_has_one():
    table = loans().assign(fee=lambda t: 100 + t["age"])
    analysis = rk.analyze(table, "bad", benefit="loss", cost="fee")
    frame, each = analysis.rules.to_frame(), table["loss"] * table["bad"] - table["fee"]
    wanted = (frame["consequent"] == "bad = True").to_numpy()
    assert frame["profit"][wanted].tolist() == pytest.approx(
        each @ analysis.rules[wanted].covers(table)
    )
    assert frame["profit"][wanted].is_monotonic_decreasing and frame["profit"][~wanted].isna().all()
    assert analysis.outcomes[0].everyone_profit == each.sum()


def test_two_independent_causes_are_both_chosen_with_no_cap_on_their_overlap():
    random = np.random.default_rng(0)
    held = pd.DataFrame(random.random((4000, 8)) < 0.4, columns=["A", "B", *"cdefgh"])
    held["z"] = (held["A"] | held["B"]) & (random.random(4000) < 0.6)
    for options in ({"target": "z", "positive": True}, {"positive": "z"}):
        shortlist = rk.analyze(held, benefit=100, cost=10, **options).shortlist
        assert sorted(text[3] for text in shortlist.texts()) == ["A", "B"]
        assert (shortlist.antecedents.lengths == 1).all()


def test_counts_give_the_result_of_the_rows_that_they_stand_for():
    rows = customers()[["plan", "region", "churn"]]
    summary = rows.value_counts().reset_index(name="n")
    spelt_out = summary.loc[summary.index.repeat(summary["n"])].drop(columns="n")
    found = rk.analyze(summary, "churn", counts="n").rules.to_frame()
    pd.testing.assert_frame_equal(found, rk.analyze(spelt_out, "churn").rules.to_frame())
    assert found["n_rows"][0] == 3000 and (found["verdict"] == "broad").any()


def test_weights_change_the_figures_but_add_no_evidence():
    table = customers().assign(amount=np.random.default_rng(1).integers(1000, 30_000, 3000))
    rules = rk.analyze(table, "churn", weights="amount").rules
    assert rules.n_both.tolist() == rules.evaluate(table, "amount").n_both.tolist()
    assert rules.measure("fisher_p") == pytest.approx(
        rules.evaluate(table, "amount").measure("fisher_p")
    )
    table["churn"] = np.random.default_rng(2).permutation(table["churn"])
    assert not len(rk.analyze(table, "churn", weights="amount").shortlist)


def test_counts_do_not_hide_repeated_customers():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"income": random.lognormal(10, 1, 600), "y": random.random(600) < 0.3})
    table = people.take(np.arange(600).repeat(5)).assign(orders=random.integers(1, 4, 3000))
    found = rk.analyze(table, "y", counts="orders")
    assert not len(found.shortlist) and "600 groups" in found.method.grouping


def test_what_the_surest_group_leaves_of_a_budget_goes_to_part_of_the_next():
    random, n = np.random.default_rng(0), 8000
    table = pd.DataFrame({"age": random.integers(18, 80, n), "north": random.random(n) < 0.25})
    table["plan"] = random.choice(list("abcdef"), n)
    rate = np.select([table.eval("age < 30 and north"), table["plan"] == "c"], [0.9, 0.25], 0.03)
    steps = rk.analyze(table.assign(y=random.random(n) < rate), "y", budget=0.1).shortlist
    assert "plan = c" in steps.texts()[-1] and 0.08 < steps.extras["cumulative_coverage"][-1] <= 0.1


def test_numpys_numbers_are_numbers(tmp_path):
    options = {"budget": np.int64(300), "benefit": np.float32(3), "cost": np.int8(1)}
    rk.analyze(customers(), "churn", **options).write(tmp_path / "report.html")
    assert "300" in (tmp_path / "report.html").read_text(encoding="utf-8")
