"""One finder says what an outcome column is, for analyze and the estimators alike."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.discretize.targets import find_target


def target_of(values, **options):
    return find_target(pd.DataFrame({"y": pd.Series(values)}), "y", **options)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([None, " "], "no values"),
        ([], "no values"),
        (["yes", " YES", None], "single class"),
        (pd.date_range("2024", periods=30), "target_bins=.*--target-bins"),
        ([f"class {n}" for n in range(201)], "201 classes"),
    ],
)
def test_a_column_that_cannot_be_the_target(values, message):
    with pytest.raises(rk.RulekitError, match=message):
        target_of(values)


@pytest.mark.parametrize(
    "values", [np.linspace(0, 1, 14), list(range(73)) * 20, [f"${n}.50" for n in range(500)]]
)
def test_many_numbers_are_an_amount(values):
    assert (target_of(values).direction, target_of(values, positive="low").direction) == (1, -1)


def test_a_few_numbers_are_classes_unless_the_user_says_otherwise():
    stars = [1, 2, 3, 4, 5] * 10
    assert target_of(stars).labels.tolist() == [1, 2, 3, 4, 5]
    assert (
        target_of(stars, positive="high").direction == target_of(stars, numeric="y").direction == 1
    )
    assert target_of(["high", "low"], positive="high").direction == 0


def test_many_classes_are_never_grouped():
    assert target_of([f"class {n}" for n in range(200)]).n_classes == 200
    assert target_of(list(range(26)) * 3).column.categories == tuple(range(26))


@pytest.mark.parametrize("labels", [["0", "1", "NA"], ["AAA", "Aaa"], ["?", "no", "yes"]])
def test_analyze_and_the_estimators_find_the_same_classes(labels):
    table = pd.DataFrame({"x": range(60), "y": np.repeat(labels, 60 // len(labels))})
    assert rk.EntropyTree().fit(table, "y").classes_.tolist() == np.unique(labels).tolist()
    assert rk.analyze(table, "y", numeric="x").tree.classes_.tolist() == np.unique(labels).tolist()
