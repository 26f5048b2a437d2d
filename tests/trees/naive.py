"""Slow, plain versions of what the tree does."""

from collections import Counter
from itertools import combinations
from math import log2

import pandas as pd


def entropy(labels):
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def gain(branches):
    labels = [label for branch in branches for label in branch]
    return entropy(labels) - sum(len(b) / len(labels) * entropy(b) for b in branches)


def split_information(branches):
    return entropy([i for i, branch in enumerate(branches) for _ in branch])


def possible_splits(column, labels, multiway):
    """Yield every split of a column as lists of labels. Missing is a value of its own."""
    by_value = {}
    for value, label in zip(column, labels, strict=True):
        by_value.setdefault(None if pd.isna(value) else value, []).append(label)
    values = sorted(v for v in by_value if v is not None)
    if multiway:
        sides = []
        yield from [list(by_value.values())] * (len(by_value) > 1)
    elif column.dtype.kind in "if":
        sides = [values[:i] + extra for i in range(len(values) + 1) for extra in ([], [None])]
    else:
        sides = [side for n in range(len(by_value)) for side in combinations(by_value, n)]
    for side in sides:
        left = [label for v in by_value if v in side for label in by_value[v]]
        right = [label for v in by_value if v not in side for label in by_value[v]]
        if left and right:
            yield [left, right]


def holds(condition, frame):
    """Test a condition with pandas alone."""
    raw = frame[condition.name]
    met = raw.isna() & condition.missing
    if condition.interval:
        low, high = condition.interval
        if condition.column.dates:
            raw = (raw - pd.Timestamp(0)) / pd.Timedelta(1, "us")
        return met | ((raw >= low) & (raw < high))
    return met | raw.isin(
        [
            s
            for v in condition.values
            for s in condition.column.spellings[condition.column.numbers[v]]
        ]
    )


def rows_of_nodes(tree, frame):
    reached = [pd.Series(True, frame.index)]
    for parent, test in zip(tree.parents[1:], tree.conditions[1:], strict=True):
        reached.append(reached[parent] & holds(tree.vocabulary.entries[test], frame))
    return reached
