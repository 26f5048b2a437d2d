"""Making projections a batch at a time, and counting given itemsets in them."""

from collections.abc import Iterator

import numpy as np

from rulekit.core.id_lists import slots_of, sort_keys, sorted_within
from rulekit.core.kernels import LANES, frozen
from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans, thread_map
from rulekit.mining._projection import BLOCK, RankedRows, Scratch, View, count_given, project
from rulekit.mining.buffers import Batch
from rulekit.mining.parts import Part, ranked_rows, total_weight
from rulekit.mining.running import Batches

_ROOTS_A_BATCH = 2**10
_WORDS_A_BATCH = 2**15  # 256 KB, which stays in the cache until it is searched
_ITEMSETS_A_TASK = 2**12


def projector(rows: RankedRows, view: View) -> Batches:
    """Return a function that projects roots. Each batch is overwritten by the next."""
    scratch = _scratch(rows)
    n_ranks = len(scratch.totals) + _WORDS_A_BATCH
    room = Batch(
        np.empty((_ROOTS_A_BATCH, 5), np.int64),
        np.empty(n_ranks, np.int32),
        np.empty(n_ranks, np.int64),
        np.empty(_WORDS_A_BATCH, np.uint64),
    )

    def batches(roots: np.ndarray) -> Iterator[Batch]:
        nonlocal room
        while len(roots):
            done, needed = project(rows, frozen(roots, np.int32), view, scratch, room)
            if done:
                yield room._replace(heads=room.heads[:done])
            # A root that does not fit is tallied again, so leave room for several of its size.
            if len(room.bits) < needed + min(3 * needed, 8 * _WORDS_A_BATCH):
                size = 2 * needed + min(3 * needed, 8 * _WORDS_A_BATCH)
                room = room._replace(bits=np.empty(size, np.uint64))
            roots = roots[done:]

    return batches


def _scratch(rows: RankedRows) -> Scratch:
    n_ranks = len(rows.holder_offsets)
    return Scratch(
        np.zeros(n_ranks, np.int64),
        np.zeros(n_ranks, np.int64),
        np.empty(n_ranks, np.int32),
        np.empty(54, np.int64),
        np.empty(BLOCK + n_ranks + LANES, np.int32),
        np.empty(BLOCK, np.int64),
    )


def descending_ranks(lists: Ragged, order: np.ndarray, n_ids: int) -> Ragged:
    """Spell lists of ids as the search does: by their ranks in ``order``, the highest first.

    >>> descending_ranks(Ragged.from_lists([[0, 1, 2]]), np.array([2, 0, 1]), 3).tolist()
    [[2, 1, 0]]
    """
    flipped = sorted_within(lists.renamed(slots_of(order[::-1], n_ids)), len(order))
    return flipped.renamed(np.arange(len(order))[::-1])


def search_order(ranks: Ragged) -> np.ndarray:
    """Return the positions that put lists of descending ranks in the order of the search."""
    import pyarrow.compute as pc

    return pc.sort_indices(sort_keys(ranks)).to_numpy().astype(np.int64)


def count_itemsets(part: Part, order: np.ndarray, ranks: Ragged, n_jobs: int | None) -> np.ndarray:
    """Count lists of descending ranks, which must be in the order of the search."""
    rows = ranked_rows(part, order)
    counts = np.full(len(ranks), total_weight(part))
    n_empty = np.count_nonzero(ranks.lengths == 0)
    offsets, ids, rest = frozen(ranks.offsets[n_empty:]), frozen(ranks.ids), counts[n_empty:]

    def count(task: slice) -> None:
        count_given(rows, offsets[task.start : task.stop + 1], ids, _scratch(rows), rest[task])

    thread_map(count, spans(len(rest), max(_ITEMSETS_A_TASK, len(order) // 16)), n_jobs)
    return counts
