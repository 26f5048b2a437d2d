import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import rulekit as rk
from tests.discretize.naive import follow_merges


def lowest_values(model, values):
    values = pd.Series(values, name="x")
    return values.groupby(model.transform(values)["x"]).min().tolist()


def fitted(values, y, weights=None, **settings):
    return rk.ChiMerge(**settings).fit(pd.DataFrame({"x": values}), y, weights)


@pytest.mark.parametrize(
    ("column", "lowest"),
    list(
        enumerate(
            [
                [4.3, 5.5, 5.8, 6.3, 7.1],
                [2.0, 2.5, 3.0, 3.4],
                [1.0, 3.0, 4.8, 5.2],
                [0.1, 1.0, 1.4, 1.8],
            ]
        )
    ),
)
def test_iris_gives_the_published_intervals(column, lowest):
    X, y = load_iris(return_X_y=True)
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # as in the UCI copy
    assert lowest_values(fitted(X[:, column], y, alpha=0.1, guard=False), X[:, column]) == lowest


def test_twelve_value_exercise():
    x, y = [1, 3, 7, 8, 9, 11, 23, 37, 39, 45, 46, 59], [1, 2, 1, 1, 1, 2, 2, 1, 2, 1, 1, 1]
    assert lowest_values(fitted(x, y, alpha=0.1, guard=False), x) == [1, 11, 45]


def test_trace_shows_the_table_and_each_merge():
    counts = [
        (1, 0, 4),
        (0, 1, 0),
        (1, 1, 1),
        (6, 0, 2),
        (3, 2, 4),
        (6, 0, 1),
        (7, 2, 3),
        (0, 0, 1),
        (2, 4, 0),
        (0, 1, 3),
        (1, 1, 2),
    ]
    x, y = np.repeat(np.arange(1, 12), 3), list("abc") * 11
    model = fitted(x, y, np.ravel(counts), alpha=0.1, guard=False)
    trace = model.trace("x")
    table, merges, threshold = trace.frequencies, trace.merges, trace.threshold
    assert table[["n_a", "n_b", "n_c"]].to_numpy().tolist() == list(map(list, counts))
    assert table["chi_square"][:-1].tolist() == pytest.approx(
        [3.11, 1.08, 2.44, 3.62, 4.62, 1.89, 1.73, 3.20, 6.67, 1.20], abs=0.006
    )
    assert (merges["value"][0], merges["intervals_left"].iloc[-1]) == (3, 3)
    assert threshold == pytest.approx(4.605, abs=0.001)
    assert model.cuts_ == {"x": [9, 10]}


def test_identical_pure_intervals_do_not_differ_among_many_classes():
    table = fitted(range(11), [0, *range(10)], guard=False).trace("x").frequencies
    assert table["chi_square"][0] == 0


@given(
    st.lists(st.tuples(st.integers(0, 25), st.integers(0, 2)), min_size=1, max_size=60),
    st.sampled_from([0.01, 0.2, 0.7]),
    st.integers(1, 5),
    st.integers(0, 25),
)
def test_plain_chimerge_follows_the_paper(rows, alpha, least, more):
    x, y = map(list, zip(*rows, strict=True))
    model = fitted(x, y, alpha=alpha, min_intervals=least, max_intervals=least + more, guard=False)
    removed = model.trace("x").merges["value"].tolist()
    assert lowest_values(model, x) == follow_merges(x, y, removed, alpha, least, least + more)


@pytest.mark.parametrize("n_rows", [1_000, 10_000])
@pytest.mark.parametrize("share", [0.3, 0.02])
def test_the_guard_leaves_noise_uncut(n_rows, share):
    X = np.random.default_rng(0).normal(size=(n_rows, 200))
    cuts = rk.ChiMerge().fit(X, np.arange(n_rows) < share * n_rows).cuts_
    assert sum(map(bool, cuts.values())) <= 10


def test_heavy_ties_leave_groups_for_a_small_tail():
    random = np.random.default_rng(0)
    x = np.where(random.random(100_000) < 0.92, 0, random.integers(1, 8000, 100_000))
    y = random.random(100_000) < np.where(x >= 7000, 0.98, 0.2)
    assert min(abs(np.array(fitted(x, y).cuts_["x"]) - 7000)) < 40


@pytest.mark.parametrize("n_rows", [600, 3_000, 60_000])
def test_a_sharp_threshold_is_found_exactly(n_rows):
    x = np.random.default_rng(1).random(n_rows)
    (cut,) = fitted(x, x > 0.3712).cuts_["x"]
    assert ((x >= cut) == (x > 0.3712)).all()


@pytest.mark.parametrize(("least", "most"), [(3, None), (12, None), (300, 300), (1, 2)])
def test_limits_hold_under_the_guard(least, most):
    x = np.arange(2000)
    n = len(fitted(x, x // 400 % 2, min_intervals=least, max_intervals=most).cuts_["x"]) + 1
    assert n == min(max(5, least), most or 99)


@pytest.mark.parametrize(
    "bad", [{"alpha": 0}, {"alpha": 5}, {"min_intervals": 3, "max_intervals": 2}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(rk.RulekitError, match=list(bad)[-1]):
        fitted([1, 2], [0, 1], **bad)


def test_the_guard_parts_many_small_classes_and_still_leaves_noise():
    y = np.arange(1000) // 25
    assert fitted(np.arange(1000), y).cuts_["x"] == list(range(25, 1000, 25))
    noise = np.random.default_rng(0).normal(size=(1000, 100))
    assert sum(map(bool, rk.ChiMerge().fit(noise, y).cuts_.values())) <= 5
