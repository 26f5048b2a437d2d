import math
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori, association_rules
from scipy import stats

from docs.generate_measures import PAGE, current_page
from rulekit.core.errors import RulekitError
from rulekit.rules.counts import Counts
from rulekit.rules.measures import MEASURES, compute, find_measure
from tests.rules.naive import rule_set

# arules 1.7.14 on Groceries, for IF root vegetables THEN other vegetables.
GROCERIES = (466, 606, 1437, 7326)
ARULES = {
    "support": 0.0473817997, "confidence": 0.434701493, "lift": 2.24660493, "count": 466,
    "addedValue": 0.241208864, "centeredConfidence": 0.241208864, "certainty": 0.299078313,
    "chiSquared": 448.569871, "confirmedConfidence": -0.130597015, "conviction": 1.42669291,
    "cosine": 0.32626398, "counterexample": -0.300429185, "coverage": 0.108998475,
    "doc": 0.270716556, "fishersExactTest": 1.65767557e-83, "gini": 0.0142350336,
    "hyperConfidence": 1, "hyperLift": 1.97457627, "imbalance": 0.331207652,
    "implicationIndex": -8.79400049, "importance": 0.423305634, "jaccard": 0.185731367,
    "jMeasure": 0.0164557366, "kappa": 0.202000445, "kulczynski": 0.339789002, "lambda": 0,
    "laplace": 0.434823091, "lerman": 17.9538852, "leverage": 0.0262913983,
    "maxconfidence": 0.434701493, "mutualInformation": 0.0552997422, "oddsRatio": 3.92033734,
    "phi": 0.213563912, "ralambondrainy": 0.0616166751, "relativeRisk": 2.65086234,
    "rhsSupport": 0.193492628, "RLD": 0.299078313, "rulePowerFactor": 0.020596939,
    "sebag": 0.768976898, "stdLift": 0.434173669, "n01": 1437, "n10": 606, "n00": 7326,
    "varyingLiaison": 1.24660493, "yuleQ": 0.593523805, "yuleY": 0.328855497,
}  # fmt: skip
# For the cells 3, 1, 2, 4, from the published definitions.
BY_HAND = {
    "casualSupport": 0.7,
    "casualConfidence": (3 / 4 + 4 / 6) / 2,
    "collectiveStrength": (0.7 / 0.3) / (0.5 / 0.5),
    "leastContradiction": 0.4,
    "completeness": 0.6,
    "specificity": 0.8,
    "RI": 1,
    "wracc": 0.4 * (0.75 - 0.5),
    "lambda": 0.4,
}


def counts_of(*cells):
    a, b, c, d = np.array(cells, float).T
    return Counts(a + b, a + c, a, a + b + c + d)


SMALL = counts_of(
    (1, 0, 0, 200), *(cells for cells in product([0, 1, 2, 7], repeat=4) if any(cells))
)


@pytest.mark.parametrize(("cells", "known"), [(GROCERIES, ARULES), ((3, 1, 2, 4), BY_HAND)])
def test_known_values(cells, known):
    found = {name: compute(name, counts_of(cells))[0] for name in known}
    assert found == pytest.approx(known, rel=1e-8, abs=0)


def test_values_agree_with_mlxtend():
    cells = pd.DataFrame(np.random.default_rng(0).random((80, 4)) < 0.6, columns=list("abcd"))
    cells["e"] = cells["a"] & cells["b"]
    theirs = association_rules(apriori(cells, 0.05, use_colnames=True), 80, min_threshold=0)
    pairs = [(list(x), list(y)) for x, y in theirs[["antecedents", "consequents"]].to_numpy()]
    expected = theirs.drop(columns=["antecedents", "consequents", "representativity"])
    ours = rule_set(pairs, cells).to_frame(list(expected))[list(expected)]
    pd.testing.assert_frame_equal(ours, expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name, entry in MEASURES.items() if not entry.compares])
def test_the_stated_range_and_zero_value_hold(name):
    entry, values = MEASURES[name], compute(name, SMALL)
    assert entry.low - 1e-12 <= np.nanmin(values) and np.nanmax(values) <= entry.high + 1e-12
    odd = {str(value) for value in values[~np.isfinite(values)]}
    words = set(entry.at_zero.lower().replace(";", "").split())
    # Only no rows at all, which is not among the tables, makes a share of all rows undefined.
    assert odd - {"nan"} == words & {"inf", "-inf"} and odd <= words


def test_each_direction_prefers_the_rule_with_more_hits():
    ignoring_hits = {"coverage", "consequent_support", "imbalance"}
    for name, entry in MEASURES.items():
        if name not in ignoring_hits and not entry.compares:
            worse, better = compute(name, counts_of((25, 15, 20, 40), (30, 10, 15, 45)))
            assert better > worse if entry.larger_is_better else better < worse, name


def test_every_spelling_finds_its_own_measure():
    for name, entry in MEASURES.items():
        assert all(find_measure(spelling) is entry for spelling in (name, *entry.aliases))
    with pytest.raises(RulekitError, match="Did you mean 'conviction'"):
        find_measure("convction")


def test_equal_ratios_give_equal_floats():
    scale = np.arange(1.0, 300)
    assert len(set(compute("lift", Counts(7 * scale, 1903.0 + 0 * scale, 3 * scale, 9835.0)))) == 1


def test_exact_tests_agree_with_scipy():
    drawn = np.random.default_rng(0).integers(0, [40, 300, 300, 3000], (150, 4))
    for counts in (SMALL, counts_of(*drawn)):
        x, y, hits, n = counts
        chance = stats.hypergeom(n, x, y)
        with np.errstate(all="ignore"):
            quantile_ratio = hits / chance.ppf(0.99)
        np.testing.assert_allclose(compute("fisher_p", counts), chance.sf(hits - 1), 1e-10)
        np.testing.assert_allclose(compute("hyperConfidence", counts), chance.cdf(hits - 1), 1e-10)
        np.testing.assert_allclose(compute("hyper_lift", counts), quantile_ratio)


@pytest.mark.parametrize("cells", [(400, 2, 3, 400), (30, 70, 5000, 10**10), (1, 99, 10**6, 10**9)])
def test_fisher_p_keeps_its_digits_in_far_tails_and_huge_tables(cells):
    a, b, c, d = cells
    ways = sum(math.comb(a + c, k) * math.comb(b + d, a + b - k) for k in range(a, a + b + 1))
    exact = float(Fraction(ways, math.comb(sum(cells), a + b)))
    assert compute("fisher_p", counts_of(cells))[0] == pytest.approx(exact, rel=1e-11, abs=0)


def test_exact_tests_refuse_fractional_counts():
    with pytest.raises(RulekitError, match="whole counts"):
        compute("fisher_p", counts_of((1.5, 1, 1, 1)))


@pytest.mark.parametrize(("hits", "rows"), [(0, 9), (31, 35), (12, 12)])
def test_the_confidence_interval_is_wilsons(hits, rows):
    counts = counts_of((hits, rows - hits, 5, 5))
    ends = [compute(name, counts)[0] for name in ("confidence_low", "confidence_high")]
    assert ends == pytest.approx(stats.binomtest(hits, rows).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("share", "inside", "outside"), [(0.02, 0.3, 0.05), (0.3, 0.99, 0.001), (0.5, 0.5, 0.3)]
)
def test_the_lift_interval_holds_the_true_lift_95_times_in_100(share, inside, outside):
    chances = np.array([[inside, 1 - inside], [outside, 1 - outside]]) * [[share], [1 - share]]
    counts = counts_of(*np.random.default_rng(0).multinomial(1000, chances.ravel(), 4000))
    true = inside / chances[:, 0].sum()
    held = (compute("lift_low", counts) <= true) & (true <= compute("lift_high", counts))
    assert 0.935 < held.mean() < 0.975


@given(st.lists(st.tuples(st.permutations("abcd"), st.integers(0, 4), st.sampled_from("xy"))))
def test_improvement_compares_with_every_simpler_rule_in_the_set(drawn):
    cells = pd.DataFrame(np.random.default_rng(1).random((90, 6)) < 0.7, columns=list("abcdxy"))
    pairs = [(order[:length], [then]) for order, length, then in drawn]
    rules = rule_set(pairs, cells)
    confidence = rules.measure("confidence")
    best = [
        max(
            [cells[y[0]].mean()]
            + [confidence[i] for i, (u, v) in enumerate(pairs) if v == y and set(u) < set(x)]
        )
        for x, y in pairs
    ]
    np.testing.assert_allclose(rules.measure("improvement"), confidence - best, atol=1e-12)
    np.testing.assert_allclose(rules.measure("LIC"), confidence / best)


def test_a_users_function_works_wherever_a_name_does():
    def misses(n_antecedent, n_consequent, n_both, n_rows):
        return n_antecedent - n_both

    rules = rule_set([(["b"], ["a"]), (["a"], ["b"])], [["a", "b"], ["a"]], weights=[0.5, 2])
    assert rules.rank(misses).measure(misses).tolist() == [2, 0]
    assert rules.to_frame([misses, "table"]).eval("misses == n10").all()
    assert rules.to_frame({"size": lambda *counts: counts[3]})["size"].tolist() == [2.5, 2.5]
    for bad in (lambda x: x, lambda *counts: [1, 2, 3], lambda x, *rest: x.__imul__(2)):
        with pytest.raises(RulekitError, match="A measure takes"):
            rules.measure(bad)


def test_the_reference_page_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "Run python docs/generate_measures.py"
