from collections import Counter

import numpy as np
import pytest
from scipy import stats

import rulekit as rk
from rulekit.baskets.baskets import as_baskets
from rulekit.core.partitions import Partitions
from rulekit.interest.basket_size import SizeStrata, shuffle_baskets
from tests.interest import naive


def strata_of(baskets, **settings):
    rules = rk.association_rules(baskets, **settings)
    return rules, SizeStrata.of(rules, Partitions([as_baskets(baskets)]))


@pytest.mark.parametrize("seed", range(3))
def test_adjusted_lift_and_its_test_match_a_recount(seed):
    baskets = naive.random_baskets(seed, n=150)
    rules, strata = strata_of(baskets, min_count=14, max_length=3)
    exact = np.array([strata.exact_p(rule) for rule in range(len(rules))])
    assert len(rules) > 50
    for rule, sides in list(enumerate(naive.sides(rules)))[::5]:
        tables = naive.strata(baskets, *sides)
        expected = sum(covered * cases / n for n, covered, cases, _ in tables)
        assert strata.adjusted_lift[rule] == pytest.approx(rules.n_both[rule] / expected)
        chances = np.ones(1)
        for n, covered, cases, _ in tables:
            chances = np.convolve(chances, stats.hypergeom.pmf(range(n + 1), n, cases, covered))
        assert exact[rule] == pytest.approx(chances[rules.n_both[rule] :].sum())
    assert (strata.p_values(np.zeros(len(rules), bool)) >= exact - 1e-12).all()


def test_size_alone_raises_lift_but_not_adjusted_lift():
    baskets = naive.random_baskets(0, n=4000, items="abcdefghijklmnop")
    rules, strata = strata_of(baskets, min_count=1, max_length=1)
    assert np.median(rules.measure("lift")) > 1.2
    assert np.median(strata.adjusted_lift) == pytest.approx(1, abs=0.01)


def test_a_real_pair_shows_even_if_all_baskets_are_of_one_size():
    random = np.random.default_rng(0)
    baskets = [list(random.choice(list("cdefghij"), 3, replace=False)) for _ in range(300)]
    baskets += [["a", "b", basket[0]] for basket in baskets[:60]]
    _, strata = strata_of(baskets, min_count=60, consequent="b")
    assert strata.adjusted_lift.tolist() == [6]


def test_shuffling_keeps_sizes_and_item_counts_and_breaks_pairs():
    baskets = as_baskets([["a", "b"], ["c", "d"], ["e", "f", "g"]] * 100)
    shuffled = list(shuffle_baskets(baskets, np.random.default_rng(0)))
    assert [len(set(basket)) for basket in shuffled] == [2, 2, 3] * 100
    assert Counter(item for basket in shuffled for item in basket) == dict.fromkeys("abcdefg", 100)
    assert len(naive.rows_holding(shuffled, "ab")) < 40
