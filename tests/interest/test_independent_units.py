"""Rows and baskets that belong together are found, and those that merely look alike are not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.structures import customers, few_values, oversampled, random_baskets, visits
from rulekit.baskets.baskets import as_baskets
from rulekit.interest.basket_units import basket_units_of, find_copies, find_runs
from rulekit.interest.units import _KeySearch, correlation_within, find_units, units_of


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def units_in(table, left_out=()):
    columns = {
        name: cells.to_numpy(float) if cells.dtype.kind in "if" else pd.factorize(cells)[0]
        for name, cells in table.drop(columns=["y", *left_out]).items()
    }
    ids = {name: table[name].to_numpy() for name in left_out}
    return find_units(columns, ids, pd.factorize(table["y"])[0])


def test_the_correlation_is_the_upper_limit_from_scipys_analysis_of_variance(random):
    values = random.normal(size=(30, 1)) + random.normal(size=(30, 4))
    ratio = stats.f_oneway(*values).statistic * stats.f.ppf(0.9, 90, 29)
    found = correlation_within(np.arange(30).repeat(4), values.ravel())
    assert found == pytest.approx((ratio - 1) / (ratio + 3))


def test_a_key_is_scored_on_the_covariance_within_its_cells(random):
    table = pd.DataFrame(random.integers(9, size=(200, 2)).astype(float)).replace(0, np.nan)
    residuals = random.normal(size=200)
    search = _KeySearch([table[0].to_numpy(), table[1].to_numpy()], residuals)
    key = search.toggled(search.toggled(search.empty, 0), 1)
    cells = [residuals[rows.index] for _, rows in table.groupby([0, 1], dropna=False)]
    shared = np.array([(np.outer(own, own).sum() - own @ own) / len(own) for own in cells])
    assert (key.z, key.n_cells) == pytest.approx(
        (shared.sum() / np.hypot.reduce(shared), len(cells))
    )


def test_an_id_whose_rows_are_unrelated_costs_little_evidence(random):
    units = units_of(np.arange(1000).repeat(5), random.random(5000))
    assert units.count == 1000 and units.weights.mean() > 0.85


def test_a_repeating_id_is_used(random):
    units = units_in(customers(random, False), ["customer_id"])
    assert units.columns == ("customer_id",)
    assert units.weights.sum() == pytest.approx(600)


@pytest.mark.parametrize("n_visits", [2, 5, None])
@pytest.mark.parametrize("planted", [False, True])
def test_customers_are_found_without_their_id(random, n_visits, planted):
    table = customers(random, planted, n_visits)
    table["income"] = table["income"].round(-3)
    units = units_in(table.drop(columns="customer_id"))
    assert table.groupby(units.numbers)["customer_id"].nunique().mean() < 1.2
    assert pd.Series(units.numbers).groupby(table["customer_id"]).nunique().max() == 1
    assert units.weights.sum() == pytest.approx(600, rel=0.1)


def test_oversampling_and_joins_add_no_evidence(random):
    table = few_values(random, True)
    assert units_in(pd.concat([table] * 3)).weights.sum() < 2000
    copied = oversampled(random, False)
    n_originals = (copied["y"][:2000] == "yes").sum()
    assert units_in(copied).weights[copied["y"] == "yes"].sum() < 1.5 * n_originals


@pytest.mark.parametrize("n_columns", [2, 4, 7])
def test_rows_that_repeat_by_nature_stand_alone(random, n_columns):
    assert units_in(few_values(random, True, n_columns)) is None


def test_shops_with_real_effects_are_not_units(random):
    shop = random.integers(200, size=5000)
    table = pd.DataFrame({"shop": shop.astype(str), "area": random.normal(size=200)[shop]})
    table["till"] = random.choice(list("abc"), 5000)
    assert units_in(table.assign(y=random.random(5000) < np.where(shop < 30, 0.6, 0.1))) is None


def test_an_ignored_column_that_drives_the_outcome_marks_no_units(random):
    table = pd.DataFrame({"seconds": random.integers(900, size=9000), "x": random.random(9000)})
    table["y"] = random.random(9000) < table["seconds"] / 900
    assert units_in(table, ["seconds"]) is None


@pytest.mark.parametrize("n_rows", [0, 1, 50])
def test_a_constant_outcome_has_no_units(n_rows):
    assert find_units({"x": np.arange(n_rows) // 2.0}, {}, np.zeros(n_rows, int)) is None


@pytest.mark.parametrize("n_items", [6, 40])
@pytest.mark.parametrize("times", [2, 5])
def test_copied_baskets_count_once(random, n_items, times):
    baskets = random_baskets(random, True, n_items=n_items)
    assert find_copies(as_baskets(baskets).rows) is None
    assert find_copies(as_baskets(baskets * times).rows).weights.sum() == pytest.approx(600)


def test_baskets_copied_unevenly_count_about_once(random):
    originals = random_baskets(random, False)
    baskets = [own for own in originals for _ in range(random.integers(1, 7))]
    assert find_copies(as_baskets(baskets).rows).weights.sum() == pytest.approx(600, rel=0.05)


def test_a_customers_baskets_count_for_less_the_more_alike_they_are(random):
    baskets, owners = visits(random, random_baskets(random, False))
    rows = as_baskets(baskets).rows
    assert basket_units_of(owners, rows).weights.mean() == pytest.approx(1 / 3.7, rel=0.1)
    assert basket_units_of(random.permutation(owners), rows).weights.mean() > 0.85


def test_a_file_sorted_by_customer_shows_them_and_one_sorted_by_kind_does_not(random):
    baskets, owners = visits(random, random_baskets(random, False))
    assert find_runs(as_baskets(baskets).rows) is None
    assert find_runs(as_baskets(sorted(baskets)).rows) is None
    units = find_runs(as_baskets([baskets[place] for place in np.argsort(owners)]).rows)
    assert units.weights.mean() == pytest.approx(1 / 3.7, rel=0.25)


def people(random, n):
    """Customers whose outcome has nothing to do with what is known of them."""
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "income": random.lognormal(10, 0.5, n).round(-2),
            "region": random.choice(list("NESW"), n),
            "y": random.random(n) < 0.2,
        }
    )


@pytest.mark.parametrize("spread", ["long tail", "a tenth", "few customers"])
def test_customers_are_found_where_few_of_them_have_most_rows(random, spread):
    n_visits = {
        "long tail": np.minimum(random.zipf(1.8, 700), 300),
        "a tenth": np.where(np.arange(700) < 70, 10, 1),
        "few customers": np.full(80, 10),
    }[spread]
    table = people(random, len(n_visits)).take(np.arange(len(n_visits)).repeat(n_visits))
    table = table.assign(amount=random.lognormal(3, 1, len(table)).round(2))
    units = units_in(table.sample(frac=1, random_state=random))
    assert units.weights.sum() == pytest.approx(len(n_visits), rel=0.2)


def test_one_column_written_in_three_ways_marks_no_units(random):
    table = people(random, 3000).eval("born = 2024 - age").eval("band = age // 10")
    table["y"] = random.random(3000) < np.where(table["age"] < 30, 0.9, 0.05)
    assert units_in(table) is None


def test_a_panel_is_found_though_its_people_change_jobs(random):
    table = people(random, 500).assign(nr=np.arange(500)).take(np.arange(500).repeat(8))
    moves = (random.random(4000) < 0.2).cumsum()
    table["job"] = random.choice(list("abcdefgh"), moves[-1] + 1)[moves]
    table["y"] ^= (random.random(moves[-1] + 1) < 0.04)[moves]
    assert units_in(table).weights.sum() < 900


def test_a_few_baskets_that_are_copied_often_count_about_once(random):
    originals = random_baskets(random, False)
    baskets = [*originals, *originals[:45] * 11]
    assert find_copies(as_baskets(baskets).rows).weights.sum() == pytest.approx(600, rel=0.05)


def test_a_bundle_that_is_sold_often_is_no_copy(random):
    baskets = [*random_baskets(random, False), *[["pen", "ink", "pad"]] * 200]
    assert find_copies(as_baskets(baskets).rows) is None


def test_towns_with_strong_effects_are_not_units(random):
    town = random.integers(80, size=20_000)
    table = pd.DataFrame({"town": town.astype(str), "people": town * 1234, "state": town // 8})
    table["y"] = random.random(20_000) < np.where(town % 13, 0.05, 0.9)
    assert units_in(table) is None
