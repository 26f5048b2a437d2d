import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer, log_loss
from sklearn.pipeline import make_pipeline

import rulekit as rk
from tests.trees.tables import mixed_table

X, y = mixed_table(0, 400)
TABLE = X.assign(y=y)
each_classifier = pytest.mark.parametrize("model", [rk.EntropyTree, rk.NaiveBayes])


def divided(data, *bounds):
    parts = [dask.delayed(data[a:b]) for a, b in zip((0, *bounds), (*bounds, None), strict=True)]
    return dd.from_delayed(parts, meta=data[:0])


@each_classifier
@pytest.mark.parametrize("bounds", [(150, 150, 300), (7, 390), ()])
def test_dask_rows_and_classes_pair_by_position_as_in_memory(model, bounds):
    rows, classes = divided(X, 150, 150, 300), divided(y.set_axis(y.index[::-1]), *bounds)
    fitted, expected = model().fit(rows, classes), model().fit(X, y)
    assert (fitted.predict_proba(X) == expected.predict_proba(X)).all()
    assert fitted.score(rows, classes) == expected.score(X, y)
    with pytest.raises(rk.RulekitError, match="each of 400 rows"):
        model().fit(rows, divided(y[1:], *bounds))


@each_classifier
@pytest.mark.parametrize(
    "labels", [["0", "1", "NA"], ["AAA", "Aaa", "B"], ["yes", "?", "no"], ["10", "9", "1.0"]]
)
def test_the_classes_are_numpy_s_and_those_of_analyze(model, labels):
    classes = y.map(dict(zip(["c0", "c1", "c2"], labels, strict=True)))
    fitted = model().fit(X, classes)
    assert fitted.classes_.tolist() == np.unique(classes).tolist()
    assert fitted.score(X, classes) == model().fit(X, y).score(X, y)
    loss = log_loss(y, model().fit(X, y).predict_proba(X))
    assert get_scorer("neg_log_loss")(fitted, X, classes) == pytest.approx(-loss)
    if model is rk.EntropyTree:
        assert rk.analyze(X.assign(y=classes), "y").tree.classes_.tolist() == sorted(labels)


@each_classifier
@pytest.mark.parametrize("table", [TABLE, divided(TABLE, 100)], ids=["pandas", "dask"])
def test_a_pipeline_and_its_score_take_the_name_of_the_outcome(model, table):
    def pipeline():
        return make_pipeline(rk.EqualWidth(9), rk.GainSelector(k=4), rk.ChiMerge(), model())

    named, plain = pipeline().fit(table, "y"), pipeline().fit(X, y)
    assert (named.predict_proba(X) == plain.predict_proba(X)).all()
    assert named.score(table, "y") == plain.score(X, y)


def test_a_named_outcome_is_no_column_of_a_transformer_s_result():
    for step in (rk.GainSelector(), rk.ChiMerge(), rk.EqualFrequency()):
        result = step.fit_transform(TABLE, "y")
        assert "y" not in result.columns
        result.index = result.index[::-1]
        with pytest.raises(rk.RulekitError, match="no column 'y'"):
            rk.NaiveBayes().fit(result, "y")


@each_classifier
def test_a_score_leaves_out_rows_without_a_class_and_takes_weights_by_name(model):
    table = TABLE.assign(y=y.where(y.index >= 100), n=y.index % 3)
    fitted = model().fit(table, "y", "n")
    assert fitted.feature_names_in_.tolist() == X.columns.tolist()
    right = np.average((fitted.predict(X) == y)[100:], weights=table["n"][100:])
    assert fitted.score(table, "y", "n") == pytest.approx(right)


def test_a_value_that_stands_for_missing_is_kept_apart():
    scores = pd.DataFrame({"score": [*range(100), *[-1] * 30]})
    bad = scores["score"].between(0, 29)
    tree = rk.EntropyTree(missing=-1).fit(scores, bad)
    assert (tree.n_leaves_, tree.score(scores, bad)) == (2, 1)
    assert rk.GainSelector(missing={"score": -1}).fit(scores, bad).gains_["score"] > 0.7
