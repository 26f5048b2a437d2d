import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import rulekit as rk
from rulekit.discretize.targets import find_target
from rulekit.table.labelled import label_rows
from rulekit.table.roles import attribute_roles
from rulekit.trees import growth
from rulekit.trees.fit import fit_rows
from rulekit.trees.settings import TreeSettings
from tests.trees import naive
from tests.trees.tables import mixed_table


def fit(table, weights=None, positive=None, **options):
    target = find_target(table, "pay", positive=positive)
    columns = attribute_roles(table, ["pay"]).columns
    settings = TreeSettings(**{"criterion": "gain", "pruning": "rates"} | options)
    return fit_rows(label_rows(table, target, weights), columns, target, settings).tree()


def paid(seed, n_rows):
    X, _ = mixed_table(seed, n_rows)
    noise = np.random.default_rng(seed + 1).normal(size=n_rows)
    pay = 3 * (X["size"] > 0.3) - 2 * (X["colour"] == "red") + noise
    return X.assign(pay=pay.mask(X.index % 11 == 0))


def squared_error(branches):
    return sum(((np.array(branch) - np.mean(branch)) ** 2).sum() for branch in branches)


@pytest.mark.parametrize("splits", ["binary", "multiway"])
@pytest.mark.parametrize("seed", range(3))
def test_every_split_leaves_the_least_squared_error(seed, splits):
    table = paid(seed, 60).dropna(subset="pay")[["size", "count", "colour", "pay"]]
    tree = fit(table, splits=splits, pruning=None, min_rows=1, max_depth=3, discretizer="local")
    reached = naive.rows_of_nodes(tree, table)
    for node in np.unique(tree.parents[1:]):
        rows = table[reached[node]]
        errors = [
            squared_error(split)
            for name in ("size", "count", "colour")
            for split in naive.possible_splits(
                rows[name], rows["pay"], splits == "multiway" and name == "colour"
            )
        ]
        branches = [table["pay"][reached[child]] for child in np.flatnonzero(tree.parents == node)]
        assert squared_error(branches) == pytest.approx(min(errors))


def test_predictions_are_those_of_scikit_learn_s_regression_tree():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1000, 3)).astype(np.float32), columns=list("abc"))
    pay, weights = X["a"] * X["b"] + X["c"] + random.normal(size=1000), 1 + random.random(1000)
    ours = fit(
        X.assign(pay=pay), weights, pruning=None, min_rows=1, max_depth=4, discretizer="local"
    )
    peer = DecisionTreeRegressor(max_depth=4).fit(X, pay, weights)
    assert ours.predict(X) == pytest.approx(peer.predict(X))


def test_means_rules_sql_and_the_saved_file_agree(tmp_path):
    table = paid(0, 2000)
    tree = fit(table, positive="low")
    means = [table["pay"][rows].mean() for rows in naive.rows_of_nodes(tree, table)]
    assert tree.predictions == pytest.approx(means)
    assert 4 <= tree.n_leaves_ <= 6
    assert tree.rules_.evaluate(table).n_both == pytest.approx(tree.rules_.n_both)
    assert len(tree.node_rules()) == sum(mean < means[0] for mean in means)
    assert set(tree.importances()) == {"size", "colour"}
    by_sql = duckdb.from_df(table).select(tree.to_sql("duckdb")).fetchall()
    assert np.array(by_sql, float)[:, 0] == pytest.approx(tree.predict(table))
    tree.save(tmp_path / "tree.json")
    loaded = rk.load(tmp_path / "tree.json")
    assert (loaded.predict(table) == tree.predict(table)).all()
    pd.testing.assert_frame_equal(loaded.rules_.to_frame(), tree.rules_.to_frame())
    with pytest.raises(rk.RulekitError, match="amount"):
        loaded.predict_proba(table)


def test_one_huge_value_changes_no_split():
    table = paid(0, 2000)
    table.loc[table["pay"].idxmax(), "pay"] = 1e12
    assert fit(table).rules_.texts() == fit(paid(0, 2000)).rules_.texts()


@pytest.mark.parametrize("draw", ["normal", "lognormal", "pareto", "claims"])
def test_noise_is_seldom_split_however_skewed(draw):
    X, random = mixed_table(0, 1500)[0], np.random.default_rng(0)
    amounts = {
        "normal": lambda: random.normal(size=1500),
        "lognormal": lambda: random.lognormal(0, 2, 1500),
        "pareto": lambda: random.pareto(1.1, 1500),
        "claims": lambda: random.lognormal(size=1500) * (random.random(1500) < 0.05),
    }[draw]
    assert sum(fit(X.assign(pay=amounts())).n_leaves_ > 1 for _ in range(20)) <= 3


def test_histograms_and_partitions_give_the_same_tree(monkeypatch):
    table = paid(1, 5000)
    expected = fit(table, pruning=None, max_depth=5).to_text()
    monkeypatch.setattr(growth, "SMALL_TABLE_CELLS", 0)
    assert fit(dd.from_pandas(table, 3), pruning=None, max_depth=5).to_text() == expected
