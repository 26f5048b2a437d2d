"""The report's figures against a recount of the rows, and what stands on its first screen."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.interest.validation import TRIMMED
from rulekit.report.compose import compose
from rulekit.report.content import Paragraph
from rulekit.report.plans import StepSums, Terms
from tests.analysis.tables import customers
from tests.report.kinds import KINDS, OWN, analysis_of, churn, dated, people, priced, spending


def flat(text):
    return " ".join(text.split())


def section(analysis, title):
    return next(each for each in compose(analysis).sections if each.title.startswith(title))


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_has_every_step_and_the_same_advice(kind, tmp_path):
    analysis = analysis_of(kind)
    analysis.write(tmp_path / "r.md", tmp_path / "r.html")
    markdown = (tmp_path / "r.md").read_text("utf-8").replace("\\", "")
    blocks = compose(analysis).sections[0].blocks
    advice = [block.text for block in blocks if isinstance(block, Paragraph) and block.is_shown]
    for text in (flat(analysis.summary()), markdown):
        assert all(part in text for part in [*advice, *analysis.shortlist.texts()])
        assert not re.search(r"\b(nan|None|inf)\b", text)
    assert all((tmp_path / name).exists() for name in re.findall(r"\]\((.+)\)", markdown))
    assert max(map(len, analysis.summary(width=80).splitlines())) <= 80
    assert (tmp_path / "r.html").stat().st_size < 1_500_000
    assert "overfitting" not in vars(analysis)


def test_the_advice_is_a_recount_of_the_rows():
    analysis, left = analysis_of("money"), churn()["churn"] == "Yes"
    picked = analysis.shortlist.covers(churn()).any(axis=1)
    rows, found, text = picked.sum(), left[picked].sum(), flat(repr(analysis))
    assert f"Act on {rows:,} of the 7,043 customers" in text
    assert f"include {found:,} of the {left.sum():,} with churn = Yes" in text
    everyone = 200 * left.sum() - 60 * len(left)
    assert (
        f"earns {200 * found - 60 * rows:,}, against {everyone * rows / len(left):,.0f} at" in text
    )
    assert f"{everyone:,} for acting on everyone and 0 for no one. This assumes that acting" in text
    assert not re.search(r"\b(rows?|cases?|support|confidence)\b", text)


def test_how_sure_is_a_recount_of_the_held_out_rows():
    table, held = customers(), np.arange(3000) % 3 == 0
    analysis = rk.analyze(table, "churn", holdout=held)
    left = (table["churn"] == "yes")[held]
    rate = left[analysis.shortlist.covers(table[held]).any(axis=1)].mean()
    assert f"among 1,000 rows that the search never saw, {rate:.1%} of" in flat(repr(analysis))
    assert f"against {left.mean():.1%} of all" in flat(repr(analysis))


def test_money_by_the_row_is_a_recount():
    analysis, table = analysis_of("by row"), priced()
    earned = table["loss"] * (table["churn"] == "yes") - table["fee"]
    picked, text = analysis.shortlist.covers(table).any(axis=1), flat(repr(analysis))
    assert f"earns {earned[picked].sum():,.0f}," in text
    assert f"{earned.sum():,.0f} for acting on everyone" in text


@pytest.mark.parametrize(("kind", "shift", "side"), [("high", 0, "above"), ("low", 80, "below")])
def test_an_amount_is_told_in_its_own_units(kind, shift, side):
    analysis, spend = analysis_of(kind), spending()["spend"] - shift
    picked = spend[analysis.shortlist.covers(spending()).any(axis=1)]
    text, excess = flat(repr(analysis)), abs((picked - spend.mean()).sum())
    assert f"mean spend is {picked.mean():.3g}, against {spend.mean():.3g} for all" in text
    assert f"{excess:,.0f} {side} average" in text and ("Lift" in analysis.summary()) <= (not shift)


def test_a_plan_is_the_best_of_every_number_of_rows_within_the_budget():
    random = np.random.default_rng(0)
    for _ in range(200):
        rows, rates = random.integers(1, 20, 4), random.random(4)
        found = [*(rows * rates), 100.0]
        terms = Terms(int(random.integers(0, 70)), 10, random.uniform(0, 10))
        plan = StepSums([*rows, 500], found, found, [0] * 5, [0] * 5).plan(terms)
        each = np.repeat(10 * rates - terms.cost, rows)[: terms.budget]
        assert plan["profit"] == pytest.approx(np.cumsum([0, *each]).max())


def test_the_gains_curve_says_what_the_weaker_steps_bring():
    steps = analysis_of("money").shortlist.to_frame()
    weaker = steps["added_rate"] < steps["cumulative_precision"].iloc[-1]
    share = steps["added_cases"][weaker].sum() / steps["added_cases"].sum()
    assert f"than the rest, yet worth {share:.1%} of all" in flat(repr(analysis_of("money")))


def test_with_money_by_the_row_the_weaker_steps_are_those_that_earn_less_a_row():
    steps, text = analysis_of("by row").shortlist.to_frame(), flat(repr(analysis_of("by row")))
    profit, rows = steps["added_profit"], steps["added_rows"]
    share = profit[profit / rows < profit.sum() / rows.sum()].sum() / profit.sum()
    assert f"less profitable than the rest, yet worth {share:.1%} of the profit" in text
    assert "sure" not in text.replace("How sure", "")


def test_many_classes_leave_the_first_screen_short_and_keep_all_their_steps():
    table = pd.DataFrame({"shelf": np.arange(1400) % 14})
    table["kind"] = "kind " + table["shelf"].astype(str)
    analysis = rk.analyze(table.astype(str), "kind", categorical=["shelf"])
    assert repr(analysis).count("step 1 of 1: IF") == 8 and "the first 8 values" in flat(
        repr(analysis)
    )
    assert analysis.summary().count("== To find") == 14


def test_a_lucky_rule_is_named_only_as_luck_and_never_on_the_first_screen():
    analysis = analysis_of("money")
    top = analysis.rules[analysis.tradeoff().positions].rank("lift")[[0]]
    assert top.extras["verdict"][0] == "unconfirmed"
    assert top.texts()[0] not in flat(analysis.summary())
    assert section(analysis, "Reach").blocks[1].text.endswith(f"for luck: {top.texts()[0]}")


def test_what_changes_the_meaning_is_on_the_first_screen():
    table = customers(600)
    assert "assume that the rows are independent" in flat(repr(rk.analyze(table, "churn")))
    table = pd.concat([table.assign(client=range(600))] * 3, ignore_index=True)
    table["closed"] = table["churn"]
    table.loc[:9, "churn"] = None
    analysis = rk.analyze(table, "churn", group="client")
    text = flat(repr(analysis))
    assert "Left out 10 rows" in text and "closed all but gives the outcome away" in text
    assert analysis.method.grouping in text and "assume" not in text and "give or take" not in text


def test_each_step_has_its_lift_in_each_period():
    analysis, table = analysis_of("time"), dated()
    grid = section(analysis, "Period").blocks[1]
    march = table[table["day"].dt.month == 3]
    lifts = analysis.shortlist.evaluate(march).measure("lift")
    assert [str(cell) for cell in grid.rows[2]] == ["2024-03", *(f"{lift:.2f}" for lift in lifts)]
    assert grid.rows[-1][0] == "2024-12 *" and "the latest" in repr(analysis)


def test_a_mean_in_a_period_stands_beside_that_of_all_its_rows():
    table = spending().eval("spend = spend - 80").assign(day=dated()["day"])
    grid = section(rk.analyze(table, "spend", time="day"), "Period").blocks[1]
    assert grid.header[-1] == "All rows"
    assert grid.rows[2][-1].value == pytest.approx(
        table["spend"][table["day"].dt.month == 3].mean()
    )


def test_own_rules_are_judged_and_the_shortlist_is_credited_with_what_it_adds_to_them():
    analysis, table = analysis_of("own"), people()
    assert "Your own rules: 1 useful, 1 redundant, 2 useless." in flat(repr(analysis))
    judged, added, _ = section(analysis, "Your own").blocks
    assert [row[0] for row in judged.rows] == ["useful", "redundant", "useless", "useless"]
    assert judged.header[3] == "Share with churn = yes"
    profits = [(100 * (table.query(rule)["churn"] == "yes") - 30).sum() for rule in OWN]
    assert [row[-2].value for row in judged.rows] == profits
    mine = table.eval(" or ".join(OWN)).to_numpy()
    more, earned = (
        analysis.shortlist.covers(table).any(axis=1) & ~mine,
        100 * (table["churn"] == "yes") - 30,
    )
    assert added.rows[0][-1].value == earned[mine].sum()
    assert sum(row[-1].value for row in added.rows[1:]) == earned[more].sum()


def test_a_step_that_was_cut_to_fit_the_budget_says_so():
    analysis = analysis_of("budget")
    verdicts = [*["broad"] * (len(analysis.shortlist) - 1), TRIMMED]
    trimmed = replace(analysis, shortlist=analysis.shortlist.with_extras(verdict=verdicts))
    assert f"Step {len(verdicts)} was cut to fit the budget" in flat(repr(trimmed))


def test_baskets_with_values_lead_with_money_and_name_substitutes():
    analysis = analysis_of("revenue")
    assert "Extra value" in repr(analysis) and "also hold tonic" in flat(repr(analysis))
    assert set(section(analysis, "Substitutes").blocks[0].rows[0][0].conditions) == {
        "cola",
        "lemonade",
    }
    assert "IF salsa THEN chips" in analysis_of("item").summary().split("What sells with")[1]


def test_each_source_is_credited_with_what_its_own_rules_earn():
    analysis = analysis_of("money")
    rows = section(analysis, "Tree rules").blocks[0].rows
    for row, (source, steps) in zip(rows, analysis.by_source.items(), strict=False):
        assert row[0] == source
        assert row[-1].value == steps.together(churn(), benefit=200, cost=60)["added_profit"].sum()
    paths, steps = (
        [set(text.split(" AND ")) for text in rules.to_frame()["antecedent"]]
        for rules in (analysis.tree.node_rules("Yes"), analysis.by_source["The tree alone"])
    )
    # A step may have dropped the idle conditions of its path, but has none from elsewhere.
    assert steps and all(any(step <= path for path in paths) for step in steps)


def test_the_tree_is_counted_on_all_rows():
    analysis = analysis_of("money")
    rows = section(analysis, "The tree").blocks[0].rows
    assert sum(size.value for branch, size, _ in rows if not branch.depth) == len(churn())


def test_nothing_confirmed_recommends_nothing_and_a_lone_leaf_is_no_verdict_on_overfitting():
    analysis = analysis_of("nothing")
    text = flat(repr(analysis))
    assert "Nothing confirmed" in text and "IF " not in text and "Acting on everyone earns" in text
    assert analysis.tree.n_leaves_ == 1
    assert section(analysis, "The tree").blocks[0].text.startswith("The tree has no branches")


def test_a_budget_that_ends_inside_a_step_takes_part_of_it():
    text = flat(repr(replace(analysis_of("money"), budget=100)))
    assert "Act on 100 of" in text and "ends inside a step" in text


@pytest.mark.parametrize("kind", ["plain", "high", "low", "baskets"])
def test_figures_show_themselves_in_a_new_notebook(kind):
    figures = analysis_of(kind).figures()
    assert list(figures)[:2] == ["support-lift", "ranks"]
    assert all(figures[name]._repr_png_().startswith(b"\x89PNG") for name in list(figures)[:2])
    assert figures._repr_html_().count("<img") == len(figures)


def test_a_tree_and_a_tradeoff_show_themselves_in_a_new_notebook():
    model = rk.EntropyTree().fit(customers(), "churn")
    assert model.plot()._repr_png_().startswith(b"\x89PNG")
    assert "<table" in analysis_of("plain").tradeoff()._repr_html_()
