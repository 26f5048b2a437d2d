"""Finding the frequent, closed or maximal itemsets of a database."""

from typing import NamedTuple

import numpy as np

from rulekit.core.id_lists import distinct_lists, sorted_within
from rulekit.core.kernels import frozen
from rulekit.core.notices import progress
from rulekit.core.ragged import Ragged
from rulekit.core.threads import thread_map
from rulekit.mining._itemsets import Wanted, search_all, search_closed, spell_out
from rulekit.mining._projection import View
from rulekit.mining.buffers import Found
from rulekit.mining.database import Database
from rulekit.mining.parts import Part, ranked_rows
from rulekit.mining.projection import descending_ranks, projector, search_order
from rulekit.mining.running import Budget, Search, Step, run_search
from rulekit.mining.splits import Limits, split_itemsets

KINDS = ("all", "closed", "maximal")
ANY_LENGTH = 2**31
_ITEMSETS_A_TASK = 2**16


class Query(NamedTuple):
    min_count: int
    max_length: int = ANY_LENGTH
    kind: str = "all"


def find_itemsets(
    database: Database, query: Query, budget: Budget, among: np.ndarray | None = None
) -> tuple[Ragged, np.ndarray]:
    """Return itemsets of the ids in the mask ``among``, with their counts, in search order."""
    order = database.order(query.min_count, among)
    database = database.pooled(query.min_count)
    if len(database.parts) == 1:
        return database.parts.map(_mine, order, query, budget).gather()[0]
    if query.kind == "all":
        sets, counts = _mine_partitions(database, order, query, budget)
    else:
        longer = Query(query.min_count, query.max_length + 1)
        every = _mine_partitions(database, order, longer, budget.interim)
        sets, counts = _condensed(*every, query, budget.interim)
    budget.check("itemsets", len(sets))
    return sets, counts


def _mine(part: Part, order: np.ndarray, query: Query, budget: Budget) -> tuple[Ragged, np.ndarray]:
    counts = part.counts
    roots = np.flatnonzero(counts[order] >= query.min_count)
    if query.kind == "all" and query.max_length == 1:
        budget.check("itemsets", len(roots))
        return Ragged.singles(order[roots]), counts[order[roots]]
    rows = ranked_rows(part, order)
    wanted = Wanted(query.min_count, query.max_length, query.kind == "maximal")
    if query.kind == "all":
        # Pairs are counted in projecting, so only longer itemsets need bitsets.
        view = View(query.min_count, False, 3 if query.max_length > 2 else ANY_LENGTH)
        search = search_all
    else:
        view, search = View(query.min_count, True, 1), search_closed

    def step() -> Step:
        return lambda batch, stack, found: search(batch, stack, found, wanted)

    found = run_search(Search(lambda: projector(rows, view), step, roots), budget)
    if query.kind == "all":
        return _spelt_out(found, order, budget.n_jobs), found.figures[:, 0]
    sets = sorted_within(Ragged.from_lengths(found.lengths, order[found.ranks]), len(counts))
    positions = search_order(descending_ranks(sets, order, len(counts)))
    return sets.take(positions), found.figures[positions, 0]


def _spelt_out(found: Found, order: np.ndarray, n_jobs: int | None) -> Ragged:
    sets = Ragged.from_lengths(found.lengths, np.empty(found.lengths.sum(), np.int32))
    offsets, last, ids = frozen(sets.offsets), frozen(found.ranks), frozen(order, np.int32)
    # A task starts at a root, as every other itemset is written from an earlier one.
    roots = np.flatnonzero(found.lengths == 1)
    starts = roots[np.diff(roots // _ITEMSETS_A_TASK, prepend=-1) > 0].tolist()
    depth = found.lengths.max(initial=0) + 1

    def write(task: slice) -> None:
        spell_out(offsets[task.start :], last[task], ids, np.zeros(depth, np.uint64), sets.ids)

    thread_map(write, map(slice, starts, [*starts[1:], len(sets)]), n_jobs)
    return sets


def _mine_partitions(
    database: Database, order: np.ndarray, query: Query, budget: Budget
) -> tuple[Ragged, np.ndarray]:
    """Mine each partition for candidates, then count those in all (Savasere and others' method)."""
    queries = [query._replace(min_count=share) for share in database.shares(query.min_count)]
    local = Budget(2 * budget.interim.max_results, 1)
    progress("Mining each partition")
    candidates = database.parts.map(_candidates, order, local, each=queries).sum(_union)
    progress("Counting candidates")
    counts = database.count_ranked(order, candidates, budget.n_jobs)
    kept = np.flatnonzero(counts >= query.min_count)
    return sorted_within(candidates.take(kept).renamed(order), len(database.counts)), counts[kept]


def _candidates(part: Part, query: Query, order: np.ndarray, budget: Budget) -> Ragged:
    sets, _ = _mine(part, order, query, budget)
    return descending_ranks(sets, order, order.max(initial=0) + 1)


def _union(first: Ragged, second: Ragged) -> Ragged:
    return distinct_lists(Ragged.concat([first, second]))


def _condensed(
    sets: Ragged, counts: np.ndarray, query: Query, budget: Budget
) -> tuple[Ragged, np.ndarray]:
    """Keep the closed or maximal ones among all frequent itemsets."""
    # An itemset is not closed if it implies another item with a confidence of 1.
    limits = Limits(min_confidence=float(query.kind == "closed"))
    every = Budget(max(len(sets.ids), 1), budget.n_jobs)
    kept = sets.lengths <= query.max_length
    kept[split_itemsets(sets, counts, limits, every).antecedent] = False
    return sets.take(np.flatnonzero(kept)), counts[kept]
