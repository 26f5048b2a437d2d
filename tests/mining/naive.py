"""Slow, obviously right mining, and ways to compare results with it."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

ITEMS = "abcdefg"
baskets = st.lists(st.lists(st.sampled_from(ITEMS), max_size=7), min_size=1, max_size=14)


def subsets(items, least=0):
    sizes = range(least, len(items) + 1)
    return (frozenset(chosen) for size in sizes for chosen in combinations(items, size))


def all_counts(rows, weights=None):
    counts = Counter()
    for row, weight in zip(rows, weights or [1] * len(rows), strict=True):
        for subset in subsets(set(row)):
            counts[subset] += weight
    return counts


def itemsets(rows, min_count, kind="all", max_length=None, weights=None):
    frequent = {s: n for s, n in all_counts(rows, weights).items() if s and n >= min_count}

    def wanted(itemset):
        larger = [n for other, n in frequent.items() if other > itemset] if kind != "all" else []
        return not larger if kind == "maximal" else frequent[itemset] not in larger

    return {s: n for s, n in frequent.items() if wanted(s) and len(s) <= (max_length or len(s))}


def rules(
    rows,
    min_count=1,
    *,
    min_confidence=0,
    min_lift=0,
    antecedent=None,
    antecedent_has=(),
    antecedent_lacks=(),
    consequent=None,
    consequent_has=(),
    consequent_lacks=(),
    min_length=1,
    max_length=99,
    min_consequent=1,
    max_consequent=1,
    productive=False,
    kind="all",
    weights=None,
):
    """Map (antecedent, consequent) to (n_antecedent, n_consequent, n_both)."""
    n, found = all_counts(rows, weights), {}

    def fits(side, among, has, lacks):
        return (
            side <= set(side if among is None else among)
            and side >= set(has)
            and not side & set(lacks)
        )

    for both in itemsets(rows, min_count, kind, weights=weights):
        for right in subsets(both, 1):
            left = both - right
            confidence = Fraction(n[both], n[left])
            if (
                min_length <= len(left) <= max_length
                and min_consequent <= len(right) <= max_consequent
                and fits(left, antecedent, antecedent_has, antecedent_lacks)
                and fits(right, consequent, consequent_has, consequent_lacks)
                and confidence >= Fraction(str(min_confidence))
                and confidence * n[frozenset()] / n[right] >= Fraction(str(min_lift))
                and not (
                    productive
                    and any(
                        s != left and Fraction(n[s | right], n[s]) >= confidence
                        for s in subsets(left)
                    )
                )
            ):
                found[left, right] = (n[left], n[right], n[both])
    return found


def merit(by, rule, counts, n_rows):
    """What top-k sorts by, the best last."""
    n_antecedent, n_consequent, n_both = counts
    value = {
        "leverage": n_both * n_rows - n_antecedent * n_consequent,
        "lift": Fraction(n_both, n_antecedent * n_consequent),
        "confidence": Fraction(n_both, n_antecedent),
    }[by]
    return value, n_both, -len(rule[0])


def itemset_dict(found):
    frame = found.to_frame()
    result = dict(zip(map(frozenset, frame["itemset"]), frame["count"], strict=True))
    assert len(result) == len(found)
    return result


def rule_dict(found):
    names = found.vocabulary.texts()
    lefts, rights = (
        [frozenset(names[i] for i in side) for side in sides.tolist()]
        for sides in (found.antecedents, found.consequents)
    )
    counts = np.c_[found.n_antecedent, found.n_consequent, found.n_both].tolist()
    result = dict(zip(zip(lefts, rights, strict=True), map(tuple, counts), strict=True))
    assert len(result) == len(found)
    return result


def one_hot(rows):
    items = sorted({item for row in rows for item in row}, reverse=True)
    cells = np.array([[item in row for item in items] for row in rows], bool)
    return pd.DataFrame(cells.reshape(len(rows), len(items)), columns=items)


def long_frame(rows):
    lines = [(number, item) for number, row in enumerate(rows) for item in row or [None]]
    return pd.DataFrame(lines, columns=["order", "product"])


def shop(n_rows, n_items, seed=0, longest=8):
    """Baskets with a few popular items and many rare ones, some of which go together."""
    rng = np.random.default_rng(seed)
    drawn = (n_items * rng.random((n_rows, longest)) ** 3).astype(int)
    drawn[:, 1] = np.where(rng.random(n_rows) < 0.6, (drawn[:, 0] * 7 + 3) % n_items, drawn[:, 1])
    lengths = rng.integers(0, longest + 1, n_rows)
    return [[f"i{i}" for i in row[:n]] for row, n in zip(drawn.tolist(), lengths, strict=True)]


def customers(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    age, plan = rng.integers(18, 80, n_rows).astype(float), rng.choice(["a", "b", "c"], n_rows)
    churn = np.where(rng.random(n_rows) < 0.15 + 0.5 * (age >= 45) * (plan != "a"), "yes", "no")
    age[rng.random(n_rows) < 0.05] = np.nan
    site = rng.choice(["north", "south", None], n_rows)
    return pd.DataFrame({"age": age, "plan": plan, "site": site, "churn": churn})


def amount_rules(cells, columns, amounts, weights, max_length, min_rows, productive):
    """Map each antecedent with an excess above zero to that excess. ``cells`` is ids x rows."""

    def totals(ids):
        rows = [r for r, a in enumerate(amounts) if a == a and all(cells[i][r] for i in ids)]
        return sum(weights[r] for r in rows), sum(Fraction(amounts[r]) * weights[r] for r in rows)

    def mean(ids):
        size, total = totals(ids)
        return total / size

    found = {}
    for ids in subsets(range(len(cells)), 1):
        size = totals(ids)[0]
        if len(ids) <= max_length and len({columns[i] for i in ids}) == len(ids):
            parts = [part for part in subsets(ids) if part != ids] if productive else [()]
            if size >= min_rows and all(mean(ids) > mean(part) for part in parts):
                found[tuple(sorted(ids))] = size * (mean(ids) - mean(()))
    return found
