"""Folding redundant rules, and choosing the shortlist."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import rulekit as rk
from rulekit.interest import redundancy
from rulekit.interest._redundancy import NEAR_DUPLICATE
from rulekit.interest.ladder import choose_ladder
from tests.interest import naive


def planted(seed, n=600):
    """Baskets in which z follows a, b with c, and d; and e is nearly a."""
    random = np.random.default_rng(seed)
    baskets = [{item for item in "abcdfg" if random.random() < 0.3} for _ in range(n)]
    for basket in baskets:
        if "a" in basket and random.random() < 0.97:
            basket.add("e")
        if random.random() < 0.05 + 0.5 * ("a" in basket or basket >= {"b", "c"}) + 0.3 * (
            "d" in basket
        ):
            basket.add("z")
    return baskets


def z_score(rows, wider, cases):
    hits = stats.hypergeom(len(wider), len(wider & cases), len(rows))
    return (
        (len(rows & cases) - hits.mean()) / hits.std()
        if len(wider - rows) > 0 and wider - cases
        else 0
    )


def jaccard(one, other):
    return len(one & other) / len(one | other)


@pytest.mark.parametrize("seed", range(4))
def test_folding_matches_a_rule_by_rule_version(seed):
    baskets = planted(seed)
    rules = rk.association_rules(baskets, min_count=8, consequent="z", max_length=3)
    cases = naive.rows_holding(baskets, "z")
    kept = []
    order = np.lexsort((-rules.measure("extra_cases"), rules.antecedents.lengths))
    for left, _ in naive.sides(rules[order]):
        rows = naive.rows_holding(baskets, left)
        wider = [naive.rows_holding(baskets, left - {item}) for item in left]
        hosts = [naive.rows_holding(baskets, host) for host in kept]
        wider += [host for host in hosts if rows <= host]
        beats = all(z_score(rows, other, cases) >= redundancy.MIN_Z for other in wider)
        if beats and all(jaccard(rows, host) < NEAR_DUPLICATE for host in hosts):
            kept.append(left)

    folding = redundancy.fold(rules, naive.evidence_of(baskets))
    found = [left for left, _ in naive.sides(folding.kept)]
    assert sorted(map(sorted, found)) == sorted(map(sorted, kept))
    assert {"b", "c"} in found
    assert ({"a"} in found) != ({"e"} in found)
    for (left, _), under in zip(
        naive.sides(folding.folded), folding.folded.extras["under"], strict=True
    ):
        rows, host = (naive.rows_holding(baskets, items) for items in (left, found[under]))
        assert len(rows & host) > 0.8 * len(rows)


def test_a_crowd_is_thinned_but_keeps_its_leaders(monkeypatch):
    baskets = planted(0, n=3000)
    rules = rk.association_rules(baskets, min_count=8, max_length=3)
    everything = redundancy.fold(rules, naive.evidence_of(baskets)).kept
    monkeypatch.setattr(redundancy, "MOST_RULES", 4)
    monkeypatch.setattr(redundancy, "_LEADERS", 2)
    thinned = redundancy.fold(rules, naive.evidence_of(baskets)).kept
    assert len(thinned) <= 8 < len(everything)
    assert thinned.rank()[0].texts() == everything.rank()[0].texts()


class NoMoves:
    def search(self, gradients, weights, power):
        return []

    def near(self, antecedent, far=False):
        return []

    def price(self, item):
        return 1.0


def ladder_of(baskets, budget=None, **money):
    rules = rk.association_rules(baskets, min_count=8, consequent="z", max_length=2)
    money = {name: np.full(len(baskets), float(value)) for name, value in money.items()}
    evidence = naive.evidence_of(baskets, price=2, **money)
    confirmed = rules[evidence.test(rules).adjusted <= 0.025]
    steps = choose_ladder(rules, "z", evidence, NoMoves(), lambda own: own.n_both > 0, budget).steps
    return [
        [naive.rows_holding(baskets, left) for left, _ in naive.sides(own)]
        for own in (steps, confirmed)
    ]


def unions(options):
    return (set().union(*some) for n in range(5) for some in combinations(options, n))


@pytest.mark.parametrize("seed", range(3))
def test_the_set_earns_about_what_the_best_of_all_sets_does(seed):
    baskets = planted(seed, n=2000)
    cases = naive.rows_holding(baskets, "z")
    steps, options = ladder_of(baskets, benefits=100, costs=45)

    def profit(rows):
        return 100 * len(rows & cases) - 45 * len(rows)

    assert profit(set().union(*steps)) >= 0.98 * max(map(profit, unions(options)))


@pytest.mark.parametrize("budget", [0.1, 0.2, 0.4])
def test_a_budget_finds_about_what_the_best_set_within_it_does(budget):
    baskets = planted(1, n=2000)
    cases = naive.rows_holding(baskets, "z")
    steps, options = ladder_of(baskets, budget)

    def extra(rows):
        return len(rows & cases) - len(rows) * len(cases) / 2000

    best = max(extra(rows) for rows in unions(options) if len(rows) <= budget * 2000)
    flagged = set().union(*steps)
    assert len(flagged) <= budget * 2000 and extra(flagged) >= 0.93 * best


def test_each_step_is_less_sure_than_the_one_before_and_above_the_base_rate():
    baskets = planted(0, n=4000)
    cases, taken, rates = naive.rows_holding(baskets, "z"), set(), []
    for rows in ladder_of(baskets)[0]:
        rates.append(len(rows - taken & cases) / len(rows - taken))
        taken |= rows
    assert len(rates) >= 3 and rates == sorted(rates, reverse=True)
    assert rates[-1] > len(cases) / len(baskets)
