"""Tables that fool a plain search or a plain test, and settings that change the advice."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import rulekit as rk
from tests.analysis.tables import customers


def noise(n, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((n, 6)).round(3), columns=[*"abcdef"])
    return table, random.random(n)


def says_copies(analysis):
    return any("not independent" in notice for notice in analysis.notices)


@pytest.mark.filterwarnings("ignore:.*not independent")
def test_copies_of_noise_confirm_nothing_but_are_counted():
    table, luck = noise(700)
    table = table.assign(y=luck < 0.3)
    for copied in (pd.concat([table] * 6), pd.concat([table, *[table[table["y"]]] * 5])):
        analysis = rk.analyze(copied, target="y")
        assert not len(analysis.shortlist) and says_copies(analysis)
        assert analysis.rules.n_rows == len(copied)


@pytest.mark.filterwarnings("ignore:.*not independent")
def test_a_true_rule_survives_copies_in_any_partitioning():
    dask = pytest.importorskip("dask.dataframe")
    table, luck = noise(1000)
    table = table.assign(y=luck < np.where(table["a"] < 0.3, 0.8, 0.1))
    table = pd.concat([table] * 3, ignore_index=True)
    analysis = rk.analyze(table, target="y")
    assert analysis.shortlist.texts()[0].startswith("IF a < 0.")
    parted = rk.analyze(dask.from_pandas(table, npartitions=4), target="y")
    pd.testing.assert_frame_equal(parted.rules.to_frame(), analysis.rules.to_frame())


def test_rows_alike_by_coincidence_are_no_copies():
    analysis = rk.analyze(customers().drop(columns="noise"), target="churn")
    assert not says_copies(analysis)


def test_two_numbers_that_matter_only_together():
    table, luck = noise(3000)
    inside = (table["b"] < 0.5) ^ (table["e"] < 0.5)
    table["y"] = luck < np.where(inside, 0.8, 0.2)
    shortlist = rk.analyze(table, target="y", positive=True).shortlist
    assert (shortlist.covers(table).any(axis=1) == inside).mean() > 0.95


def test_the_shortlist_obeys_thresholds_that_leaves_miss():
    table, luck = noise(3000)
    table["y"] = luck < np.where(table["a"] > 0.7, 0.6, 0.3)
    analysis = rk.analyze(table, target="y", min_confidence=0.9)
    assert len(analysis.rules) and not len(analysis.shortlist)
    assert "your thresholds" in analysis.shortlist.reason


def test_the_report_says_when_acting_on_everyone_earns_more():
    table = customers()
    blanket = f"everyone earns more: {100 * (table['churn'] == 'yes').sum() - len(table):,}."
    for cost, expected in ((1, True), (30, False)):
        text = rk.analyze(table, target="churn", benefit=100, cost=cost).summary(1000)
        assert (blanket in text) == ("everyone earns more" in text) == expected


def test_bins_of_a_target_that_holds_words():
    with pytest.raises(rk.RulekitError, match="Leave out target_bins"):
        rk.analyze(customers(), target="churn", target_bins=3)


def test_the_first_screen_recommends_no_unconfirmed_rule():
    analysis = rk.analyze(customers(), target="churn")
    assert "break-even" in repr(analysis).replace("\n", " ")
    verdicts = analysis.rules.extras["verdict"].copy()
    verdicts[analysis.reversals["broad"]] = "unconfirmed"
    doubted = replace(analysis, rules=analysis.rules.with_extras(verdict=verdicts))
    assert "break-even" not in repr(doubted).replace("\n", " ")


def test_chart_labels_hide_no_point_and_not_each_other():
    for figure in rk.analyze(customers(), target="churn").figures().values():
        figure.draw_without_rendering()
        axes = figure.axes[0]
        labels = [text for text in axes.texts if text.get_text() in ("narrow", "broad")]
        first, second = map(Text.get_window_extent, labels)  # without the line to the point
        points = axes.transData.transform(np.vstack([c.get_offsets() for c in axes.collections]))
        assert not first.overlaps(second)
        assert first.count_contains(points) == second.count_contains(points) == 0


def test_of_two_conditions_with_the_same_rows_the_plainer_is_named():
    random = np.random.default_rng(0)
    line = random.choice(["none", "dsl", "fibre", "cable"], 6000)
    backup = np.where(line == "none", "no internet service", random.choice([*"abc"], 6000))
    leaves = random.random(6000) < np.where(line == "none", 0.02, 0.4)
    analysis = rk.analyze(pd.DataFrame({"backup": backup, "line": line, "y": leaves}), "y")
    assert analysis.shortlist.texts() == ["IF line != none THEN y = True"]
