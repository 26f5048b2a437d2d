import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import rulekit as rk
from rulekit.discretize.coding import code_table
from rulekit.table.labelled import label_rows
from rulekit.table.roles import assign_roles
from rulekit.table.target import find_classes
from rulekit.trees.fit import fit_coded
from tests.trees import naive
from tests.trees.tables import mixed_table


def loans(seed, n_rows=6000):
    """About 5% are bad, and nowhere are they the majority."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, 100, (n_rows, 6)), columns=list("abcdef"))
    risk = 0.015 + 0.06 * (X["a"] >= 70) + 0.2 * ((X["a"] >= 70) & (X["b"] < 30))
    return X, pd.Series(random.random(n_rows) < risk, name="bad")


def tree_for_rules(X, y):
    target = find_classes(y)
    coding = code_table(label_rows(X.assign(**{y.name: y}), target), assign_roles(X).columns)
    return fit_coded(coding, target).tree()


def test_the_default_tree_ranks_a_class_that_is_never_the_majority():
    (X, y), (new, truth) = loans(0), loans(1)
    ours, peer = rk.EntropyTree(), DecisionTreeClassifier(max_leaf_nodes=11, random_state=0)
    areas = [roc_auc_score(truth, m.fit(X, y).predict_proba(new)[:, 1]) for m in (ours, peer)]
    assert areas[0] >= areas[1] - 0.005
    assert (ours.n_leaves_, ours.predict(new).any()) == (3, False)


def test_inner_nodes_give_rules_with_their_true_counts():
    X, y = loans(0)
    tree = tree_for_rules(X, y)
    rules = tree.node_rules(True)
    assert rules.antecedents.lengths.tolist() == [1, 2, 2]
    assert rules.evaluate(X.assign(bad=y)).n_both.tolist() == rules.n_both.tolist()
    assert (tree.node_rules().measure("lift") > 1).all()
    assert len(tree.node_rules()) == len(tree.parents) - 1


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.97, 0.03], [1 / 8] * 8])
def test_noise_is_seldom_split(shares):
    X, random = mixed_table(0, 2000)[0], np.random.default_rng(0)
    outcomes = [pd.Series(random.choice(len(shares), 2000, p=shares), name="y") for _ in range(20)]
    for fit in (tree_for_rules, rk.EntropyTree().fit):
        assert sum(fit(X, y).n_leaves_ > 1 for y in outcomes) <= 4


@pytest.mark.parametrize("splits", ["binary", "multiway"])
def test_fewer_leaves_give_a_subtree_that_is_not_much_smaller_than_asked(splits):
    X, y = mixed_table(0, 3000)
    paths = [
        set(tree.paths_to(np.arange(len(tree.parents))).texts())
        for most in (None, 9, 4, 1)
        for tree in [rk.EntropyTree(splits=splits, max_leaves=most).fit(X, y).tree_]
        if tree.n_leaves_ <= (most or np.inf)
    ]
    assert paths[0] > paths[1] > paths[2] >= paths[3]


def test_class_weights_move_the_predictions_and_add_no_evidence():
    (X, y), (new, truth) = loans(0), loans(1)
    balanced = rk.EntropyTree(class_weight="balanced").fit(X, y)
    assert recall_score(truth, balanced.predict(new)) > 0.6
    assert balanced.n_leaves_ <= 6
    assert balanced.tree_.class_counts[0] == pytest.approx([3000, 3000])
    on_dask = rk.EntropyTree(class_weight="balanced").fit(dd.from_pandas(X.assign(y=y), 3), "y")
    assert on_dask.to_text() == balanced.to_text()
    weighed = rk.EntropyTree(class_weight={True: 4}).fit(X, y, np.full(len(y), 2))
    assert weighed.tree_.class_counts[0] == pytest.approx([2 * (~y).sum(), 8 * y.sum()])


@pytest.mark.parametrize("bad", ["equal", {"maybe": 2}, {True: -1}, {True: 0, False: 0}])
def test_bad_class_weights_are_refused(bad):
    with pytest.raises(rk.RulekitError, match="class"):
        rk.EntropyTree(class_weight=bad).fit(*loans(0, 200))


def test_importances_are_the_shares_of_the_gain():
    X, y = mixed_table(0, 600)
    model = rk.EntropyTree().fit(X, y)
    tree, gains = model.tree_, pd.Series(0.0, X.columns)
    reached = naive.rows_of_nodes(tree, X)
    for node in np.unique(tree.parents[1:]):
        children = np.flatnonzero(tree.parents == node)
        name = tree.vocabulary.entries[tree.conditions[children[0]]].name
        gains[name] += reached[node].sum() * naive.gain([y[reached[c]].tolist() for c in children])
    assert model.feature_importances_ == pytest.approx(gains / gains.sum())
    assert not rk.EntropyTree(max_depth=0).fit(X, y).feature_importances_.any()
