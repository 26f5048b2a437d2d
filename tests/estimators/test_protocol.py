import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import rulekit as rk
from tests.trees.tables import mixed_table

CLASSIFIERS = [rk.EntropyTree(), rk.NaiveBayes(), rk.RuleList(), rk.Scorecard()]
TRANSFORMERS = [
    rk.GainSelector(),
    rk.ChiMerge(),
    rk.EqualWidth(),
    rk.EqualFrequency(),
    rk.FixedCuts([0, 1]),
]


@pytest.mark.parametrize("estimator", CLASSIFIERS + TRANSFORMERS, ids=repr)
def test_scikit_learn_s_checks_all_pass(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_pipeline_on_text_columns_can_be_searched():
    X, y = mixed_table(0, 500)
    pipeline = make_pipeline(rk.GainSelector(k=4), rk.ChiMerge(min_intervals=3), rk.EntropyTree())
    search = GridSearchCV(pipeline, {"entropytree__max_depth": [0, 6]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"entropytree__max_depth": 6}
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 2], np.int8),
        np.array([True, False]),
        np.array([3.0, 1.0]),
        np.array(["10", "2"]),
        np.array([" b", "a "], object),
    ],
)
def test_predictions_are_the_caller_s_own_labels(model, labels):
    X, y = pd.DataFrame({"x": list("pq") * 5}), np.tile(labels, 5)
    predicted = model.fit(X, y).predict(X)
    assert predicted.tolist() == y.tolist()
    assert model.classes_.tolist() == np.unique(y).tolist()
    assert predicted.dtype == y.dtype or y.dtype.kind == "U"


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_columns_are_found_by_name_and_the_caller_s_data_is_unchanged(model):
    X, y = mixed_table(0, 200)
    y = X["colour"].isna() if isinstance(model, rk.Scorecard) else y  # it takes two classes
    X.index, before = [7] * 200, X.set_axis([7] * 200)
    predicted = model.fit(X, y).predict(X)
    assert (model.predict(X.iloc[:, ::-1].assign(more=1)) == predicted).all()
    pd.testing.assert_frame_equal(X, before)
    with pytest.raises(rk.RulekitError, match="no column 'colour'"):
        model.predict(X.drop(columns="colour"))


def test_a_scorecard_can_be_calibrated():
    X = pd.DataFrame({"age": np.arange(400) % 80})
    model = CalibratedClassifierCV(rk.Scorecard(), cv=2).fit(X, X["age"] >= 50)
    assert model.predict(pd.DataFrame({"age": [20, 70]})).tolist() == [False, True]


@pytest.mark.parametrize("kind", [rk.NaiveBayes, rk.RuleList, rk.Scorecard])
def test_one_row_is_explained_alike_as_a_frame_a_series_and_a_dict(kind):
    X = pd.DataFrame({"age": np.arange(400) % 80, "town": ["Ayr", "Bath"] * 200})
    model = kind().fit(X, X["age"] >= 50)
    for row in (X.iloc[0], X.iloc[0].to_dict()):
        pd.testing.assert_frame_equal(model.explain(row), model.explain(X[:1]))


def test_only_a_tree_is_diagnosed_for_overfitting():
    with pytest.raises(rk.RulekitError, match="must be an EntropyTree"):
        rk.diagnose_overfitting(pd.DataFrame({"x": [1, 2]}), ["a", "b"], rk.RuleList())
