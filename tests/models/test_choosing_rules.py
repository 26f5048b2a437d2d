"""What the two models learn: planted rules, honest probabilities, and nothing from noise."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import rulekit as rk
from rulekit.discretize.coding import code_table
from rulekit.models.stepwise import ListSearch
from rulekit.trees.training import training_set
from tests.models import naive

both_kinds = pytest.mark.parametrize("kind", [rk.RuleList, rk.Scorecard])


def customers(n=4000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(2, 8, n) * 10,
            "plan": random.choice(["basic", "plus", "pro"], n),
            "calls": random.integers(0, 6, n),
            "town": random.choice(list("abcde"), n),
            "luck": random.normal(size=n).round(2),
        }
    )
    odds = -2 + 3 * ((X["age"] < 40) & (X["plan"] == "basic")) + 2 * (X["calls"] >= 4)
    return X, pd.Series(np.where(random.random(n) < expit(odds), "yes", "no"), name="left")


def test_a_scorecard_finds_the_planted_rules_and_their_odds():
    X, y = customers(8000)
    model = rk.Scorecard().fit(X, y)
    reasons = model.rules_.to_frame()["antecedent"].tolist()
    log_odds = dict(zip(reasons, model.points_ * np.log(2) / 10, strict=True))
    assert model.points_.dtype.kind == "i"
    assert log_odds.pop("age < 40 AND plan = basic") == pytest.approx(3, abs=0.3)
    assert log_odds.pop("calls < 4") == pytest.approx(-2, abs=0.3)
    # What else helps to predict these rows is slight, and is not about the unrelated columns.
    assert sum(map(abs, log_odds.values())) < 0.5
    assert not any("town" in reason or "luck" in reason for reason in reasons)


def test_points_are_the_rounded_coefficients_of_scikit_learn_s_regression():
    X, y = customers()
    model = rk.Scorecard(5, max_length=1, penalty=0).fit(X, y)
    peer = LogisticRegression(C=100, tol=1e-8).fit(model.rules_.covers(X), y)
    expected = np.append(peer.intercept_, peer.coef_) * 10 / np.log(2)
    assert len(model.rules_) > 3
    assert [model.base_points_, *model.points_] == pytest.approx(expected, abs=0.55)


def test_points_are_the_most_probable_under_the_prior():
    X, y = customers(400)
    model = rk.Scorecard().fit(X, y)
    expected = naive.most_probable_log_odds(model.rules_.covers(X), y == "yes") * 10 / np.log(2)
    assert len(model.rules_) > 1
    assert [model.base_points_, *model.points_] == pytest.approx(expected, abs=0.55)


@pytest.mark.parametrize("n_rows", [20, 200, 20_000])
def test_a_sure_rule_is_given_once(n_rows):
    X = pd.DataFrame({"paid": np.resize(["no", "yes"], n_rows)})
    assert len(rk.Scorecard().fit(X, X["paid"] == "no").rules_) == 1


def test_a_list_puts_an_exception_before_the_rule_that_it_breaks():
    X, _ = customers()
    y = np.select(
        [X["calls"] >= 5, X["plan"] == "pro", X["age"] < 40], ["call", "keep", "mail"], "-"
    )
    model = rk.RuleList(max_length=1).fit(X, y)
    assert model.rules_.texts()[:2] == [
        "IF calls >= 5 THEN class = call",
        "IF plan = pro THEN class = keep",
    ]
    assert (len(model.rules_), model.score(X, y)) == (3, 1)


def test_a_list_s_probabilities_are_the_shares_among_the_rows_that_each_rule_decides():
    X, y = load_iris(return_X_y=True)
    model = rk.RuleList().fit(X, y)
    deciding, probabilities = model.which_rule(X), model.predict_proba(X)
    assert model.score(X, y) > 0.94
    for rule in range(-1, len(model.rules_)):
        rows = deciding == rule
        assert probabilities[rows][0] == pytest.approx(naive.smoothed_shares(y[rows], [0, 1, 2]))
        assert model.model_.sizes[rule] == rows.sum()


def test_a_new_rule_takes_the_place_that_trying_every_place_gives():
    training = training_set(*customers(1000))
    search = ListSearch(code_table(training.data, training.columns()).table, 2, 2, penalty=0.3)
    fit = search.fit([])
    for _ in range(5):
        candidates = search._candidates(fit)
        longer = search.fit(search.extend(fit, candidates))
        (added,) = set(longer.rules) - set(fit.rules)
        best = naive.best_insertion(search, fit.rules, candidates)
        assert longer.quality - added.price == pytest.approx(best)
        fit = longer


@pytest.mark.parametrize(
    ("kind", "shares"),
    [(rk.Scorecard, [0.5, 0.5]), (rk.Scorecard, [0.97, 0.03]), (rk.RuleList, [0.125] * 8)],
)
def test_noise_seldom_gives_a_rule(kind, shares):
    X, random = customers(600)[0], np.random.default_rng(0)
    models = [kind().fit(X, random.choice(len(shares), len(X), p=shares)) for _ in range(40)]
    empty = [model for model in models if not len(model.rules_)]
    assert len(empty) >= 36
    assert "chance" in empty[0].to_text()
    assert empty[0].predict_proba(X[:1])[0] == pytest.approx(shares, abs=0.06)


@both_kinds
def test_weights_that_are_not_counts_add_no_evidence(kind):
    X, random = customers(1000)[0], np.random.default_rng(0)
    noise = [(random.random(1000) < 0.3, random.uniform(1e3, 3e4, 1000)) for _ in range(10)]
    assert sum(len(kind().fit(X, y, amounts).rules_) > 0 for y, amounts in noise) <= 1


@both_kinds
def test_the_limits_are_kept_and_bad_ones_are_refused(kind):
    X, y = customers(1000)
    rules = kind(max_rules=4, max_length=2, penalty=0).fit(X, y).rules_
    assert (len(rules), rules.antecedents.lengths.max()) == (4, 2)
    for bad in ({"max_rules": 0}, {"max_length": 1.5}, {"penalty": -1}, {"class_weight": "x"}):
        with pytest.raises(rk.RulekitError, match=next(iter(bad))):
            kind(**bad).fit(X, y)


def test_a_scorecard_sends_three_classes_to_the_list():
    with pytest.raises(rk.RulekitError, match="3 classes. Use RuleList"):
        rk.Scorecard().fit(*load_iris(return_X_y=True))


@both_kinds
def test_class_weights_move_the_predictions_but_not_the_counts(kind):
    X, y = customers()
    plain, weighted = (kind(class_weight=w).fit(X, y) for w in (None, {"yes": 20}))
    assert (plain.predict(X) == "yes").mean() < 0.5 < (weighted.predict(X) == "yes").mean()
    recounted = weighted.rules_.evaluate(X.assign(left=y))
    assert weighted.rules_.n_both.tolist() == recounted.n_both.tolist()
    assert weighted.rules_.n_antecedent.tolist() == recounted.n_antecedent.tolist()


@both_kinds
def test_weights_repeats_partitions_and_unlabelled_rows_give_the_same_model(kind):
    X, y = customers(800)
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    table = X.assign(left=y).loc[X.index.repeat(weights)].reset_index(drop=True)
    expected = kind().fit(table, "left").to_text()
    assert kind().fit(X, y, weights).to_text() == expected
    assert kind().fit(pd.concat([table, X.assign(left=None)]), "left").to_text() == expected
    assert kind().fit(dd.from_pandas(table, 3), "left").to_text() == expected
