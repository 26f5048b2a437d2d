import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import rulekit as rk
from rulekit.models.overfitting import _stratified_folds
from tests.trees.tables import mixed_table


def test_figures_are_those_of_refitting_in_each_fold():
    X, y = mixed_table(0, 300)
    folds = PredefinedSplit(_stratified_folds(np.unique(y, return_inverse=True)[1], 3, 0))

    def accuracy(model):
        return pytest.approx((cross_val_predict(model, X, y, cv=folds) == y).mean())

    assert rk.diagnose_overfitting(X, y, folds=3).accuracy == accuracy(rk.EntropyTree())
    found = rk.diagnose_overfitting(X, y, rk.EntropyTree(pruning=None), folds=3)
    assert found.bayes_accuracy == accuracy(rk.NaiveBayes())
    assert found.majority_accuracy == y.value_counts(normalize=True).max()
    for depth in (0, 2, 5):
        model, row = rk.EntropyTree(pruning=None, max_depth=depth), found.table.iloc[depth]
        assert row["cv_accuracy"] == accuracy(model)
        fits = [
            (model.fit(X.iloc[i], y[i]).n_leaves_, model.score(X.iloc[i], y[i]))
            for i, _ in folds.split()
        ]
        assert [row["leaves"], row["training_accuracy"]] == pytest.approx(np.mean(fits, axis=0))


def test_the_verdict_tells_an_unpruned_tree_from_a_pruned_one():
    X, y = mixed_table(1, 2000)
    unpruned = rk.diagnose_overfitting(X, y, pruning=None, min_rows=1)
    assert "The tree overfits" in unpruned.verdict
    assert "prune it more" in unpruned.verdict
    assert "does not overfit" in rk.diagnose_overfitting(X, y).verdict


def test_noise_is_no_better_than_guessing():
    X, y = mixed_table(1, 600)
    verdict = rk.diagnose_overfitting(X, y.to_numpy()[::-1]).verdict
    assert "no better than that guess" in verdict
    assert "a single leaf" in verdict
    assert "does not overfit" not in verdict


def test_class_weights_change_the_tree_and_not_how_rows_are_counted():
    X, y = mixed_table(1, 600)
    found = rk.diagnose_overfitting(X, y, class_weight={"c2": 9}, folds=2)
    assert found.table.iloc[0].tolist()[2:] == pytest.approx([(y == "c2").mean()] * 2, abs=1e-3)
    assert found.majority_accuracy == y.value_counts(normalize=True).max()


def test_the_chart_draws_the_table():
    X, y = mixed_table(1, 200)
    lines = rk.EntropyTree().plot_overfitting(X, y).axes[0].lines
    assert (
        lines[1].get_ydata().tolist() == rk.diagnose_overfitting(X, y).table["cv_accuracy"].tolist()
    )
