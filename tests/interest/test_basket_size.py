import numpy as np
import pytest
from scipy import stats

import rulekit as rk
from rulekit.core.ragged import Ragged
from rulekit.interest.basket_size import SizedBaskets
from tests.interest import naive


def hits_of(baskets, **settings):
    rules = rk.association_rules(baskets, **settings)
    return rules, SizedBaskets.of(rk.as_baskets(baskets)).hits(rules)


@pytest.mark.parametrize("seed", range(3))
def test_adjusted_lift_matches_a_recount_and_its_test_the_exact_one(seed):
    baskets = naive.random_baskets(seed, n=400)
    rules, hits = hits_of(baskets, min_count=35, max_length=3)
    assert len(rules) > 50
    for rule, sides in list(enumerate(naive.sides(rules)))[::5]:
        tables, both = naive.strata(baskets, *sides), rules.n_both[rule]
        expected = sum(covered * cases / n for n, covered, cases, _ in tables)
        assert hits.adjusted_lift[rule] == pytest.approx(both / expected)
        chances = np.ones(1)
        for n, covered, cases, _ in tables:
            chances = np.convolve(chances, stats.hypergeom.pmf(range(n + 1), n, cases, covered))
        assert hits.p_values()[rule] == pytest.approx(chances[both:].sum(), rel=0.1)
        assert hits.p_values(-1)[rule] == pytest.approx(chances[: both + 1].sum(), rel=0.1)


def test_the_far_tail_of_a_rare_pair_is_close_to_the_exact_one():
    pairs = {"az": 8, "ab": 32, "cz": 42, "cb": 4918}
    baskets = [list(pair) for pair, count in pairs.items() for _ in range(count)]
    baskets = [basket + ["x"] * ("a" in basket) for basket in baskets]  # one stratum for all
    _, hits = hits_of(baskets, min_count=1, antecedent="a", consequent="z")
    assert hits.p_values() == pytest.approx(stats.hypergeom.sf(7, 5000, 50, 40), rel=0.6)


def test_weights_count_as_copies_and_within_as_a_selection():
    baskets, weights = naive.random_baskets(0, n=200), np.arange(200) % 3
    rules = rk.association_rules(baskets, min_count=20, max_length=2)
    within = Ragged.singles(np.full(len(rules), rules.vocabulary.entries.index("a")))
    found = SizedBaskets.of(rk.as_baskets(baskets)).weighted(weights).hits(rules, within)
    copies = [own for own, n in zip(baskets, weights, strict=True) if "a" in own for _ in range(n)]
    np.testing.assert_allclose(found, SizedBaskets.of(rk.as_baskets(copies)).hits(rules))


def test_size_alone_raises_lift_but_not_adjusted_lift():
    baskets = naive.random_baskets(0, n=4000, items="abcdefghijklmnop")
    rules, hits = hits_of(baskets, min_count=1, max_length=1)
    assert np.median(rules.measure("lift")) > 1.2
    assert np.median(hits.adjusted_lift) == pytest.approx(1, abs=0.01)


def test_a_real_pair_shows_even_if_all_baskets_are_of_one_size():
    random = np.random.default_rng(0)
    baskets = [list(random.choice(list("cdefghij"), 3, replace=False)) for _ in range(300)]
    baskets += [["a", "b", basket[0]] for basket in baskets[:60]]
    _, hits = hits_of(baskets, min_count=60, consequent="b")
    assert hits.adjusted_lift.tolist() == [6]
