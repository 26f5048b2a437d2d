"""Slow, obviously right versions of the algorithms in ``rulekit.interest``."""

from collections import Counter
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy import stats

from rulekit.baskets.baskets import as_baskets
from rulekit.core.ragged import Ragged
from rulekit.interest.ledger import Ledger
from rulekit.interest.validation import Evidence
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.vocabulary import Items


def rules_of(pairs, n_cases, n_rows):
    """Rules for one consequent, from (covered, hits) pairs."""
    sizes, hits = np.array(pairs, np.int64).reshape(-1, 2).T
    n = len(pairs)
    return RuleSet(
        Items([*(f"r{i}" for i in range(n)), "z"]),
        Ragged.singles(np.arange(n)),
        Ragged.singles(np.full(n, n)),
        sizes,
        np.full(n, n_cases),
        hits,
        n_rows,
        np.full(n, ASSOCIATION, np.uint8),
    )


# (covered, hits) of rules on 200 rows with 40 cases.
count_pairs = st.lists(
    st.tuples(st.integers(1, 40), st.integers(0, 60)).map(lambda p: (p[0] + p[1], p[0])),
    min_size=1,
    max_size=14,
)


def random_baskets(seed, n=120, items="abcdef"):
    random = np.random.default_rng(seed)
    appetite = random.uniform(0.05, 0.8, n)
    return [[item for item in items if random.random() < chance] for chance in appetite]


def sides(rules):
    names = rules.vocabulary.entries
    lists = zip(rules.antecedents.tolist(), rules.consequents.tolist(), strict=True)
    return [({names[i] for i in left}, names[right]) for left, (right,) in lists]


def rows_holding(baskets, items):
    return {number for number, basket in enumerate(baskets) if set(items) <= set(basket)}


def frontier(pairs):
    points = {(hits, Fraction(hits, size)) for size, hits in pairs}
    return {p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)}


def evidence_of(baskets, held=False, price=0.0, **numbers):
    ledger = Ledger.of_baskets(as_baskets(baskets), **numbers)
    return Evidence(ledger, np.broadcast_to(held, len(baskets)), lambda item: price)


def fisher(rows, wider, cases):
    """The chance that as many rows, drawn from the wider set, hold as many cases."""
    return stats.hypergeom.sf(len(rows & cases) - 1, len(wider), len(wider & cases), len(rows))


def strata(baskets, antecedent, consequent):
    """List (baskets, covered, cases, hits) for each number of items outside the antecedent."""
    cells = Counter()
    for basket in map(set, baskets):
        covered, case = antecedent <= basket, consequent in basket
        for place, counts in enumerate((True, covered, case, covered and case)):
            cells[len(basket - antecedent), place] += counts
    pooled, carried = [], np.zeros(4, int)
    for size in range(max(map(len, baskets)) + 1):
        carried = carried + [cells[size, place] for place in range(4)]
        if 10 * (carried[0] - carried[1]) >= carried[1]:
            pooled.append(carried)
            carried = np.zeros(4, int)
    return [stratum for stratum in (*pooled, carried) if stratum[0]]
