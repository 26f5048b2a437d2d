"""Rules for the classes of a table, from the bitsets of its conditions."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from rulekit.core.limits import MAX_RESULTS
from rulekit.core.ragged import Ragged
from rulekit.mining._antecedents import CONFIDENCE, Goal
from rulekit.mining.antecedents import Bar, Sides, column_numbers, find_rules, unprojected
from rulekit.mining.running import Budget
from rulekit.rules.ruleset import RuleSet
from rulekit.table.vocabulary import Conditions

_WORDS_WORTH_THREADS = 2**25


def class_rules(
    vocabulary: Conditions,
    bits: np.ndarray,
    n_rows: int,
    consequents: ArrayLike,
    min_counts: ArrayLike,
    *,
    max_length: int,
    min_z: float = 0,
    max_results: int = MAX_RESULTS,
) -> RuleSet:
    """Find rules for each of the ids ``consequents``, with at least its ``min_counts`` hits.

    ``bits`` has the rows of each condition. A rule is kept if it is more confident than the base
    rate and than each shorter rule on its search path, and beats the last of those by a
    hypergeometric z-score of ``min_z``. With ``min_z=0``, every productive rule is among them.

    >>> from rulekit.table.columns import NumericColumn
    >>> x, y = NumericColumn("x", (5,)), NumericColumn("y", (1,))
    >>> vocabulary = Conditions([x.condition([0]), x.condition([1]), y.condition([1])])
    >>> bits = np.array([[0b0011], [0b1100], [0b1100]], np.uint64)
    >>> class_rules(vocabulary, bits, 4, [2], [1], max_length=2).texts()
    ['IF x >= 5 THEN y >= 1']
    """
    ids, least = np.asarray(consequents, np.int64), np.ceil(min_counts).astype(np.int64)
    counts = np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    order = np.argsort(-counts, kind="stable")
    order = order[counts[order] >= max(least.min(initial=n_rows), 1)]
    everything = np.ones(len(counts), bool)
    sides = Sides(
        column_numbers(vocabulary), everything, 0 * counts, Ragged.singles(ids), counts[ids], least
    )
    block = np.zeros((len(order) + 1, bits.shape[1]), np.uint64)
    block[1:] = bits[order]
    goal = Goal(float(n_rows), 1, int(max_length), 0, 0.0, 0.0, True, float(min_z), CONFIDENCE)
    work = len(order) ** min(max_length, 4) * (bits.shape[1] + 16) // 8
    budget = Budget(max_results, None if work > _WORDS_WORTH_THREADS else 1)
    rules = find_rules(partial(unprojected, block), order, sides, goal, Bar(), budget)
    return rules.as_set(vocabulary, n_rows)
