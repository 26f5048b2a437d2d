"""Finding the frequent, closed or maximal itemsets of a database."""

import numpy as np

from rulekit.core.id_lists import sorted_within
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.core.threads import thread_map
from rulekit.mining._itemsets import Wanted, search_all, search_closed, spell_out
from rulekit.mining._projection import View
from rulekit.mining.buffers import Harvest
from rulekit.mining.constraints import ANY_LENGTH, Query
from rulekit.mining.database import Database
from rulekit.mining.partitioned import mine_partitions, pooled
from rulekit.mining.parts import Part, ranked_rows
from rulekit.mining.projection import descending_ranks, projector, search_order
from rulekit.mining.running import Budget, RootedSearch, Step, run_search

_ITEMSETS_A_TASK = 2**16


def find_itemsets(
    database: Database, query: Query, budget: Budget, among: np.ndarray | None = None
) -> tuple[Ragged, np.ndarray]:
    """Return itemsets of the ids in the mask ``among``, with their counts, in search order."""
    order = database.order(query.min_count, among)
    database = pooled(database, query.min_count)
    if len(database.parts) == 1:
        return database.parts.map(_mine, order, query, budget).gather()[0]
    return mine_partitions(_mine, database, order, query, budget)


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

    found = run_search(RootedSearch(lambda: projector(rows, view), step, roots), budget)
    if query.kind == "all":
        return _spelt_out(found, order, budget.n_jobs), found.figures[:, 0]
    sets = sorted_within(Ragged.from_lengths(found.lengths, order[found.ranks]), len(counts))
    positions = search_order(descending_ranks(sets, order, len(counts)))
    return sets.take(positions), found.figures[positions, 0]


def _spelt_out(found: Harvest, order: np.ndarray, n_jobs: int | None) -> Ragged:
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
