"""Money, one product, categories, and columns that describe a whole basket."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.interest.validation import is_confirmed

N = 8000
CATEGORIES = {
    **dict.fromkeys(["apple", "fig", "pear"], "fruit"),
    **dict.fromkeys(["brie", "edam", "feta"], "cheese"),
    **dict.fromkeys(["ale", "stout", "wine"], "drinks"),
}
PRICES = {"wine": 30.0, "candle": 0.5}
LONG = {"basket": "order", "item": "product"}


@pytest.fixture(scope="module")
def lines():
    """Any fruit brings cream, brie alone brings wine, cake brings candles, and Norway buys skis."""
    random = np.random.default_rng(0)
    names = [*CATEGORIES, "cake", *(f"n{j}" for j in range(12))]
    held = pd.DataFrame(random.random((N, len(names))) < 0.12, columns=names)
    country = random.choice(["Norway", "Spain", "Italy"], N)
    for item, cause, rates in [
        ("cream", held[["apple", "fig", "pear"]].any(axis=1), (0.4, 0.1)),
        ("wine", held["brie"], (0.35, 0.12)),
        ("candle", held["cake"], (0.6, 0.01)),
        ("skis", country == "Norway", (0.2, 0.05)),
    ]:
        held[item] = random.random(N) < np.where(cause, *rates)
    orders, ids = np.nonzero(held.to_numpy())
    table = pd.DataFrame(
        {"order": orders, "product": held.columns[ids], "country": country[orders]}
    )
    revenue = table["product"].map(PRICES).fillna(2.0)
    return table.assign(
        revenue=revenue, category=table["product"].map(CATEGORIES), week=orders // 800
    )


@pytest.fixture(scope="module")
def full(lines):
    return rk.analyze(lines, **LONG, value="revenue", hierarchy="category", columns="country")


def test_rules_are_ranked_by_the_extra_value_of_the_item_that_they_add(lines):
    assert rk.analyze(lines, **LONG).shortlist.texts()[0] == "IF candle THEN cake"
    found = rk.analyze(lines, **LONG, value="revenue")
    frame = found.rules.to_frame()
    assert found.shortlist.texts()[0] == found.rules.texts()[0] == "IF brie THEN wine"
    assert frame["extra_value"].is_monotonic_decreasing
    prices = frame["consequent"].map(PRICES).fillna(2.0)
    np.testing.assert_allclose(frame["extra_value"], prices * frame["extra_cases"])
    pair = found.reversals.iloc[0]
    assert (pair["consequent"], pair["narrow_consequent"]) == ("wine", "cake")
    assert pair["broad_lift"] < pair["narrow_lift"]
    assert f"{pair['broad_extra_value']:,.0f}" in found.summary()


def test_one_product_has_what_leads_to_it_and_what_sells_with_it(lines):
    found = rk.analyze(lines, **LONG, positive="WINE")
    assert found.shortlist.texts() == ["IF brie THEN wine"]
    assert found.companions[is_confirmed(found.companions)].texts() == ["IF wine THEN brie"]
    assert found.companions.measure("adjusted_lift")[0] > 1.5


def test_a_product_has_a_rule_only_where_it_beats_its_category(full):
    assert set(full.shortlist.texts()) == {
        "IF brie THEN wine",
        "IF cream THEN fruit",
        "IF candle THEN cake",
        'IF "country = Norway" THEN skis',
    }
    frame = full.rules.to_frame()
    for left, right in zip(frame["antecedent"], frame["consequent"], strict=True):
        names = {*left.split(" AND "), right}
        assert names.isdisjoint(map(CATEGORIES.get, names)) and "=" not in right
        assert names not in ({"apple", "cream"}, {"fig", "cream"}, {"pear", "cream"})


def test_a_category_is_worth_the_mean_of_its_lines_in_a_basket(lines, full):
    fruit = lines[lines["category"] == "fruit"].groupby("order")["revenue"].sum().mean()
    frame = full.shortlist.to_frame().set_index("consequent")
    assert frame.loc["fruit", "item_value"] == pytest.approx(fruit)


def test_a_mapping_may_have_several_levels_and_reuse_an_items_name(lines):
    baskets = rk.as_baskets(lines, **LONG)
    levels = {**CATEGORIES, "fruit": "food", "cheese": "food", "n0": "cake", "n1": "cake"}
    found = rk.analyze(baskets, hierarchy=levels, positive="cream")
    assert found.shortlist.texts() == ["IF fruit THEN cream"]
    assert {"food", "cake", "cake (category)"} <= set(found.rules.vocabulary.entries)


def test_rules_with_categories_and_columns_are_saved_and_applied(lines, full, tmp_path):
    full.shortlist.write(tmp_path / "rules.json")
    baskets, loaded = (
        rk.as_baskets(lines, **LONG, columns="country"),
        rk.load(tmp_path / "rules.json"),
    )
    assert loaded.evaluate(baskets).n_both.tolist() == full.shortlist.n_both.tolist()
    assert "edam" not in (tmp_path / "rules.json").read_text()
    with pytest.warns(UserWarning, match="no column 'country'"):
        loaded.evaluate([["skis"]])
    with pytest.raises(rk.RulekitError, match="name a category"):
        loaded.to_sql()


def test_a_column_of_measurements_is_refused(lines):
    with pytest.raises(rk.RulekitError, match="in bands"):
        rk.analyze(lines.assign(spend=lines["order"] / 7), **LONG, columns="spend")


def test_partitions_give_the_same_answers(lines, full):
    dd = pytest.importorskip("dask.dataframe")
    options = {"value": "revenue", "hierarchy": "category", "columns": "country"}
    found = rk.analyze(dd.from_pandas(lines, npartitions=3), **LONG, **options)
    pd.testing.assert_frame_equal(found.shortlist.to_frame(), full.shortlist.to_frame())


def test_the_command_takes_each_of_these(lines, tmp_path):
    lines.to_csv(tmp_path / "lines.csv", index=False)
    options = "--basket order --item product --value revenue --hierarchy category "
    options += "--basket-column country --time week --group order"
    result = CliRunner().invoke(app, ["report", str(tmp_path / "lines.csv"), *options.split()])
    assert result.exit_code == 0, result.output
    assert "IF cream THEN fruit" in result.output and "country = Norway" in result.output


def test_the_users_own_rules_are_judged_too(lines):
    own = ["IF fruit THEN cream", "IF n1 THEN wine"]
    found = rk.analyze(lines, **LONG, hierarchy="category", value="revenue", rules=own)
    assert found.own["status"].tolist() == ["useful", "useless"]


def test_one_huge_order_does_not_make_an_item_dear(lines):
    huge = lines.index == lines.index[lines["product"] == "candle"][0]
    found = rk.analyze(
        lines.assign(revenue=lines["revenue"].mask(huge, 1e6)), **LONG, value="revenue"
    )
    assert found.shortlist.texts()[0] == "IF brie THEN wine"
