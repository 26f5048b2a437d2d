"""Outcomes that are amounts."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk


def houses(n=3000, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"area": random.integers(30, 200, n), "town": random.choice([*"abcde"], n)}
    )
    table["noise"] = random.normal(size=n)
    factor = np.where(table["area"] >= 150, 2, 1) * np.where(table["town"] == "a", 0.5, 1)
    return table.assign(price=(100 * factor * random.lognormal(0, 0.4, n)).round(2))


@pytest.mark.parametrize(
    ("positive", "best"),
    [("high", "area >= 150 AND town != a"), ("low", "area < 150 AND town = a")],
)
def test_the_planted_group_leads_and_figures_equal_a_recount(positive, best, tmp_path):
    table = houses()
    analysis = rk.analyze(table, "price", positive=positive)
    assert analysis.shortlist.texts()[0] == f"IF {best} THEN price is {positive}"
    frame, covers, price = analysis.rules.to_frame(), analysis.rules.covers(table), table["price"]
    assert frame["mean"].tolist() == pytest.approx(price @ covers / covers.sum(axis=0))
    assert frame["excess"].tolist() == pytest.approx((price - price.mean()) @ covers)
    assert frame["lift"].tolist() == pytest.approx(frame["mean"] / price.mean())
    assert frame["excess"].abs().is_monotonic_decreasing
    assert frame["source"].isin(["tree", "both"]).any()
    analysis.shortlist.save(tmp_path / "rules.json")
    assert rk.load(tmp_path / "rules.json").to_frame().equals(analysis.shortlist.to_frame())


def test_a_reversal_trades_mean_for_excess():
    table = houses(6000)
    table["price"] *= np.where(table["area"] >= 195, 1.6, 1)
    analysis = rk.analyze(table, "price")
    pair = analysis.reversals.iloc[0]
    assert pair["narrow_mean"] > pair["broad_mean"] and pair["narrow_excess"] < pair["broad_excess"]
    assert len(analysis.tradeoff().frontier) > 1


@pytest.mark.parametrize("draw", [lambda r, n: r.lognormal(0, 2, n), lambda r, n: r.pareto(1.1, n)])
@pytest.mark.parametrize("n", [300, 3000])
def test_skewed_noise_confirms_nothing(draw, n):
    tables = (houses(n).assign(price=draw(np.random.default_rng(seed), n)) for seed in range(1, 13))
    assert sum(bool(len(rk.analyze(table, "price").shortlist)) for table in tables) <= 1


def test_one_outlier_is_no_finding_and_hides_none():
    table = houses()
    table.loc[table["noise"].idxmax(), "price"] = 1e9
    analysis = rk.analyze(table, "price")
    assert not any("noise" in text for text in analysis.shortlist.texts())


def test_amounts_below_zero_have_no_lift():
    table = houses().assign(price=lambda t: t["price"] - 120)
    frame = rk.analyze(table, "price", budget=0.1).shortlist.to_frame()
    assert len(frame) and frame["lift"].isna().all() and frame["cumulative_coverage"].max() <= 0.1
