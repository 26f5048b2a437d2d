"""Folding redundant rules, and choosing the shortlist."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import rulekit as rk
from rulekit.core.partitions import Partitions
from rulekit.interest import redundancy, shortlist
from rulekit.interest.coverage import Coverage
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
        if beats and all(jaccard(rows, host) < redundancy.NEAR_DUPLICATE for host in hosts):
            kept.append(left)

    folding = redundancy.fold(rules, baskets)
    found = [left for left, _ in naive.sides(folding.kept.rules)]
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
    everything = redundancy.fold(rules, baskets).kept.rules
    monkeypatch.setattr(redundancy, "MOST_RULES", 4)
    monkeypatch.setattr(redundancy, "_LEADERS", 2)
    thinned = redundancy.fold(rules, baskets).kept.rules
    assert len(thinned) <= 8 < len(everything)
    assert thinned.rank()[0].texts() == everything.rank()[0].texts()


@pytest.mark.parametrize("cost_ratio", [None, 0.45])
@pytest.mark.parametrize("seed", range(3))
def test_each_pick_adds_most_on_the_rows_left(seed, cost_ratio):
    baskets = planted(seed, n=2000)
    rules = rk.association_rules(baskets, min_count=8, consequent="z", max_length=2)
    chooser = shortlist.Chooser(Coverage.of(rules, baskets), np.ones(len(rules)), cost_ratio)
    picks = chooser.greedy(np.arange(len(rules)))
    rows = [naive.rows_holding(baskets, left) for left, _ in naive.sides(rules)]
    cases = naive.rows_holding(baskets, "z")
    par = cost_ratio or len(cases) / len(baskets)
    sizes, hits = shortlist.additions(rules[picks], Partitions([baskets[:700], baskets[700:]]))

    assert len(picks) >= 2
    taken = set()
    for place, pick in enumerate(picks):
        gains = [len((own - taken) & cases) - par * len(own - taken) for own in rows]
        for rival in np.flatnonzero(np.array(gains) > gains[pick] + 1e-9):
            overlaps = [jaccard(rows[rival], rows[earlier]) for earlier in picks[:place]]
            assert (
                max(overlaps) > shortlist.MAX_OVERLAP
                or np.mean(overlaps) > shortlist.MAX_MEAN_OVERLAP
            )
        assert (sizes[place], hits[place]) == (
            len(rows[pick] - taken),
            len((rows[pick] - taken) & cases),
        )
        taken |= rows[pick]
    assert np.mean([jaccard(rows[i], rows[j]) for i, j in combinations(picks, 2)]) <= 0.2
    assert len(taken) < 0.6 * len(baskets)
