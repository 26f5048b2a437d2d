import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import KBinsDiscretizer

import rulekit as rk
from rulekit.discretize.binning import cut_columns
from rulekit.discretize.groups import equal_count_edges
from rulekit.discretize.rounding import roundest
from rulekit.table.columns import NumericColumn

numbers = st.floats(allow_nan=False, max_value=1e308)


@given(st.lists(numbers | st.just(np.inf), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_cut_is_finite_and_separates_its_neighbours(pair):
    (cut,) = roundest(pair[:1], pair[1:])
    assert pair[0] < cut <= pair[1]
    assert np.isfinite(cut)


@given(st.integers(-9999, 9999), st.integers(1, 500))
def test_no_cut_has_fewer_digits(low, gap):
    def zeros(n):
        return 9 if n == 0 else len(str(n)) - len(str(n).rstrip("0"))

    (cut,) = roundest([low / 1000], [(low + gap) / 1000])
    assert cut == round(cut, 3)
    assert zeros(round(cut * 1000)) == max(map(zeros, range(low + 1, low + gap + 1)))


def test_a_printed_cut_selects_the_same_rows_in_float32():
    X = pd.DataFrame({"x": np.arange(1, 100, dtype=np.float32) / np.float32(10)})
    model = rk.EqualFrequency(99).fit(X)
    for below, cut in enumerate(model.cuts_["x"], 1):
        assert (X["x"] < cut).sum() == (X["x"].astype(float) < cut).sum() == below


def test_dates_are_cut_at_the_start_of_a_period():
    days = pd.to_datetime(["2023-11-05", "2024-02-03", "2024-03-09", "2024-03-10"])
    cuts = rk.EqualFrequency(4).fit(pd.DataFrame({"day": days})).cuts_["day"]
    assert cuts == pd.to_datetime(["2024-01-01", "2024-03-01", "2024-03-10"]).tolist()
    fixed = rk.FixedCuts({"day": ["2024-03-01"]}).fit_transform(pd.DataFrame({"day": days}))
    assert fixed["day"].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "model", [rk.ChiMerge(), rk.EqualWidth(2), rk.EqualFrequency(2), rk.FixedCuts([10.5])]
)
def test_every_value_gets_an_interval_and_missing_its_own(model):
    model.fit(pd.DataFrame({"x": range(1, 21), "word": ["a", "b"] * 10}), np.arange(20) // 10)
    new = pd.DataFrame(
        {"x": [-np.inf, -5, 1, 20, 99, np.inf, np.nan], "word": "c"}, list("abcdefg")
    )
    expected = new.assign(x=[0, 0, 0, 1, 1, 1, 2])
    pd.testing.assert_frame_equal(model.transform(new), expected)
    assert model.intervals()["n_rows"].tolist() == [10, 10]


@pytest.mark.parametrize(
    ("ours", "strategy"), [(rk.EqualWidth, "uniform"), (rk.EqualFrequency, "quantile")]
)
def test_unsupervised_methods_agree_with_scikit_learn(ours, strategy):
    X = np.random.default_rng(0).lognormal(size=(600, 11))
    peer = KBinsDiscretizer(6, encode="ordinal", strategy=strategy, quantile_method="linear")
    assert (ours(6).fit_transform(X) == peer.fit_transform(X)).all()


@given(st.lists(st.integers(1, 60) | st.just(5000), min_size=1, max_size=40), st.integers(1, 12))
def test_equal_count_groups_stay_within_their_number(sizes, n_groups):
    values = np.arange(len(sizes), dtype=float)
    edges = equal_count_edges(np.repeat(values, sizes), np.empty(0), n_groups)
    assert min(len(sizes), n_groups) // 2 <= len(edges) < n_groups
    assert edges.tolist() == equal_count_edges(values, np.array(sizes, float), n_groups).tolist()


def test_counts_are_exact_where_groups_come_from_a_sample():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(140_000, 9)), copy=False)
    model = rk.ChiMerge().fit(X, X[8] + random.normal(size=len(X)) > 0)
    recount = np.bincount(np.searchsorted(model.cuts_[8], X[8], side="right"))
    assert model.intervals().query("column == 8")["n_rows"].tolist() == recount.tolist()
    assert len(recount) == 8


def test_a_rare_extreme_that_the_sample_missed_is_still_cut_off():
    x = np.zeros(400_000)
    x[[5, 77_777, 300_001]] = 9
    assert rk.ChiMerge().fit(x[:, None], x > 0).cuts_ == {"x0": [5]}


def test_columns_with_one_value_or_none_get_no_cuts():
    X = pd.DataFrame({"one": [3.0] * 4, "none": np.nan})
    for model in (rk.ChiMerge(), rk.EqualWidth(), rk.EqualFrequency()):
        assert model.fit(X, [0, 0, 1, 1]).cuts_ == {"one": [], "none": []}


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("chimerge", "needs a target"),
        ("kmeans", "one of"),
        ({"z": [1]}, "'z'"),
        ({"x": ["a"]}, "finite"),
    ],
)
def test_a_wrong_method_is_refused(method, message):
    with pytest.raises(rk.RulekitError, match=message):
        cut_columns(pd.DataFrame({"x": [1, 2]}), [NumericColumn("x")], method)
