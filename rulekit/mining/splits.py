"""Rules from itemsets: every way to split each one in two, with the counts looked up."""

import math
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import frozen
from rulekit.core.notices import progress
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import scramble
from rulekit.core.threads import thread_map
from rulekit.mining._splits import ItemsetIndex, Limits, SplitBuffers, index_itemsets, split
from rulekit.mining.antecedents import CountedSides
from rulekit.mining.database import Database
from rulekit.mining.running import Budget
from rulekit.rules.ruleset import RuleSet

_SPLITS_A_TASK = 2**18


class Splits(NamedTuple):
    """Rules, and where each one's parts are among the itemsets; -1 for a side that is not."""

    antecedents: Ragged
    consequents: Ragged
    itemset: np.ndarray
    antecedent: np.ndarray
    consequent: np.ndarray


def split_itemsets(sets: Ragged, counts: np.ndarray, limits: Limits, budget: Budget) -> Splits:
    """Split distinct itemsets. Rules are counted first, so a refusal costs no memory.

    >>> sets = Ragged.from_lists([[0], [1], [0, 1]])
    >>> found = split_itemsets(sets, np.array([5, 4, 4]), Limits(min_confidence=0.9), Budget())
    >>> found.antecedents.tolist(), found.consequents.tolist()
    ([[1]], [[0]])
    """
    progress("Making rules")
    table, lengths = _table(sets, counts), sets.lengths
    longest = int(lengths.max(initial=0))
    tasks = _tasks(lengths, longest, limits)
    cursors = np.zeros((len(tasks) + 1, 3), np.int64)
    seen = np.zeros(3, np.int64)

    def run(task: int, cursor: np.ndarray, out: SplitBuffers) -> None:
        span = np.array([*tasks[task], min(budget.max_results, 2**62)], np.int64)
        split(table, span, limits, np.empty(longest + 1, np.int64), cursor, out)

    def measure(task: int) -> None:
        cursor = np.zeros(3, np.int64)
        run(task, cursor, _output(0, 0, 0)[0])
        cursors[task + 1] = cursor
        # Threads may lose one another's updates here, which only delays the refusal.
        budget.check("rules", *np.add(seen, cursor, out=seen)[:2].tolist())

    thread_map(measure, range(len(tasks)), budget.n_jobs)
    cursors = np.cumsum(cursors, axis=0)
    budget.check("rules", *cursors[-1, :2].tolist())
    out, found = _output(*cursors[-1])
    busy = np.flatnonzero(np.diff(cursors[:, 0])).tolist()
    thread_map(lambda task: run(task, cursors[task].copy(), out), busy, budget.n_jobs)
    return found


def _table(sets: Ragged, counts: np.ndarray) -> ItemsetIndex:
    inputs = frozen(sets.offsets), frozen(sets.ids), frozen(counts, np.float64)
    ids = np.arange(1, sets.ids.max(initial=0) + 2)
    for seed in count():
        cells = np.full(2 << len(sets).bit_length(), -1, np.int32)
        table = ItemsetIndex(*inputs, scramble(ids, seed), np.empty(len(sets), np.uint64), cells)
        if index_itemsets(table):
            break
    return table


def _tasks(lengths: np.ndarray, longest: int, limits: Limits) -> list[tuple[int, int]]:
    """Cut the itemsets into runs with about as many splits each."""
    sizes = range(1, min(limits.max_consequent, 20) + 1)
    splits = [sum(math.comb(length, size) for size in sizes) for length in range(longest + 1)]
    work = np.cumsum(np.array([min(n, _SPLITS_A_TASK) for n in splits])[lengths])
    starts = np.flatnonzero(np.diff(work // _SPLITS_A_TASK, prepend=-1))
    return list(pairwise([*starts.tolist(), len(lengths)]))


def _output(n_rules: int, n_left: int, n_right: int) -> tuple[SplitBuffers, Splits]:
    positions = np.empty((3, n_rules), np.int32)
    left, right = (
        Ragged(np.zeros(n_rules + 1, np.int64), np.empty(n, np.int32)) for n in (n_left, n_right)
    )
    out = SplitBuffers(positions, left.offsets[1:], left.ids, right.offsets[1:], right.ids)
    return out, Splits(left, right, *positions)


def rules_within(
    database: Database,
    sets: Ragged,
    counts: np.ndarray,
    limits: Limits,
    budget: Budget,
    *,
    complete: bool = False,
) -> RuleSet:
    """Split the itemsets into rules. ``complete`` says that they include all of their subsets.

    Sides that are not among them are counted on the data, and only then held to the thresholds.
    """
    found = split_itemsets(sets, counts, limits, budget if complete else budget.interim)
    sides = found.antecedents, found.consequents
    side_counts, recounted = [], False
    for lists, positions in zip(sides, (found.antecedent, found.consequent), strict=True):
        side_counts.append(counts[positions])
        if len(unknown := np.flatnonzero(positions < 0)):
            side_counts[-1][unknown] = database.count(lists.take(unknown), budget.n_jobs)
            recounted = True
    n_antecedent, n_consequent = side_counts
    rules = CountedSides(*sides, n_antecedent, n_consequent, counts[found.itemset])
    result = rules.as_set(database.vocabulary, database.total)
    result = result[strong(result, limits)] if recounted else result
    budget.check("rules", len(result))
    return result


def strong(rules: RuleSet, limits: Limits) -> np.ndarray:
    """Tell which rules meet the thresholds on confidence and lift."""
    confident = rules.measure("confidence") >= limits.min_confidence
    return confident & (rules.measure("lift") >= limits.min_lift)
