"""The search for rules with given consequents, on ready-made projections or bitsets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulekit.core.id_lists import slots_of
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.mining import _antecedents as kernels
from rulekit.mining._antecedents import Goal, Memory, Space, search_rules
from rulekit.mining.buffers import N_ITEMS, ROOT, WORDS, Batch
from rulekit.mining.running import Batches, Budget, RootedSearch, Step, run_search
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.vocabulary import Conditions, Vocabulary

NO_FLOOR = (-math.inf, 0.0, 0.0)


class Bar(NamedTuple):
    """What a rule must reach, as (value, n_both, -length). It rises to the ``k``-th best found."""

    floor: tuple[float, float, float] = NO_FLOOR
    k: int = 0


@dataclass(frozen=True, eq=False)
class Sides:
    """What each side of a rule may hold, by id."""

    columns: np.ndarray  # for each id; two ids with one column never share a rule
    allowed: np.ndarray  # for each id, whether an antecedent may hold it
    meets: np.ndarray  # for each id, a bit for each requirement on the antecedent that it meets
    consequents: Ragged
    n_consequent: np.ndarray
    min_counts: np.ndarray  # for each consequent, the least n_both


class CountedSides(NamedTuple):
    """Rules as the search finds them, with whole counts."""

    antecedents: Ragged
    consequents: Ragged
    n_antecedent: np.ndarray
    n_consequent: np.ndarray
    n_both: np.ndarray

    def as_set(self, vocabulary: Vocabulary, n_rows: int) -> RuleSet:
        source = np.full(len(self.n_both), ASSOCIATION, np.uint8)
        return RuleSet(vocabulary, *self, n_rows, source)


def column_numbers(vocabulary: Vocabulary) -> np.ndarray:
    """Number the column of each id. Each item of a basket is a column of its own.

    >>> from rulekit.table.vocabulary import Items
    >>> column_numbers(Items("ab")).tolist()
    [0, 1]
    """
    if not isinstance(vocabulary, Conditions):
        return np.arange(len(vocabulary))
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(c.name, len(numbers)) for c in vocabulary.entries], int)


def unprojected(block: np.ndarray) -> Batches:
    """Let every root share the bitsets of all rows: a row of zero shifts, and one for each rank."""
    n_ranks, words = len(block) - 1, block.shape[1]
    ranks, no_counts = np.arange(n_ranks, dtype=np.int32), np.empty(0, np.int64)

    def batches(roots: np.ndarray) -> list[Batch]:
        heads = np.zeros((len(roots), 5), np.int64)
        heads[:, ROOT], heads[:, N_ITEMS], heads[:, WORDS] = roots, n_ranks, words
        return [Batch(heads, ranks, no_counts, block.ravel())]

    return batches


def find_rules(
    batches: Callable[[], Batches],
    order: np.ndarray,
    sides: Sides,
    goal: Goal,
    bar: Bar,
    budget: Budget,
) -> CountedSides:
    """Search the projections in which the id ``order[r]`` has rank ``r``."""
    ranks = slots_of(order, len(sides.columns))
    sides = _by_first_rank(sides, ranks)
    space = _space(sides, order, ranks)
    meets, reach = space.items[:-1, kernels.MEETS], space.items[:-1, kernels.REACH]
    viable = (
        sides.allowed[order] & ((meets | reach) == goal.required) & bool(len(sides.consequents))
    )

    def step() -> Step:
        memory = Memory(np.tile(bar.floor, (bar.k + 1, 1)), np.zeros(len(order), np.int32))
        return lambda batch, stack, found: search_rules(batch, stack, found, space, goal, memory)

    search = RootedSearch(batches, step, np.flatnonzero(viable), max(len(sides.consequents), 1))
    found = run_search(search, budget)
    n_both, n_antecedent, which = found.figures.T.copy()
    antecedents = Ragged.from_lengths(found.lengths, order[found.ranks])
    # One sort puts the ids of every antecedent in order.
    shifts = antecedents.owners * len(ranks)
    antecedents.ids[:] = np.sort(shifts + antecedents.ids) - shifts
    consequents = sides.consequents.take(which)
    return CountedSides(antecedents, consequents, n_antecedent, sides.n_consequent[which], n_both)


def _by_first_rank(sides: Sides, ranks: np.ndarray) -> Sides:
    """Sort the consequents by the rank of their first id, and drop those with an unranked id."""
    lists = sides.consequents
    kept = np.setdiff1d(np.arange(len(lists)), lists.owners[ranks[lists.ids] < 0], True)
    kept = kept[np.argsort(ranks[lists.ids[lists.offsets[kept]]], kind="stable")]
    return replace(
        sides,
        consequents=lists.take(kept),
        n_consequent=sides.n_consequent[kept],
        min_counts=sides.min_counts[kept],
    )


def _space(sides: Sides, order: np.ndarray, ranks: np.ndarray) -> Space:
    lists = sides.consequents.renamed(ranks)
    items = np.zeros((len(order) + 1, 5), np.int64)
    items[:-1, kernels.COLUMN] = sides.columns[order]
    items[:-1, kernels.ALLOWED] = sides.allowed[order]
    items[:-1, kernels.MEETS] = sides.meets[order]
    items[1:, kernels.REACH] = np.bitwise_or.accumulate(sides.meets[order])
    starts = lists.ids[lists.offsets[:-1]]
    items[:, kernels.FIRST_CONSEQUENT] = np.searchsorted(starts, np.arange(len(items)))
    consequents = np.zeros((len(lists) + 1, 3), np.int64)
    consequents[:, kernels.FIRST_RANK] = lists.offsets
    consequents[:-1, kernels.N_CONSEQUENT] = sides.n_consequent
    consequents[:-1, kernels.MIN_COUNT] = np.maximum(sides.min_counts, 1)
    return Space(frozen(items), frozen(consequents), frozen(lists.ids))
