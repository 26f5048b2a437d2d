"""Counting, transposing and sorting lists of ids, and packing sets of rows into bits."""

import numpy as np
import pyarrow as pa

from rulekit.core._lists import scatter, scatter_ascending, tally
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans, thread_map

_CELLS_A_TASK = 2**20
_ENTRIES_A_BLOCK = 2**17


def id_counts(lists: Ragged, n_ids: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Count the lists that hold each id, or add up their whole weights.

    >>> id_counts(Ragged.from_lists([[2, 0], [2]]), 3).tolist()
    [1, 0, 2]
    """
    counts = np.zeros(n_ids, np.int64)
    row_weights = frozen(() if weights is None else weights, np.int64)
    tally(frozen(lists.offsets), frozen(lists.ids), row_weights, counts)
    return counts


def slots_of(ids: np.ndarray, n_ids: int) -> np.ndarray:
    """Give each id its position in ``ids``, or -1.

    >>> slots_of(np.array([2, 0]), 3).tolist()
    [1, -1, 0]
    """
    slots = np.full(n_ids, -1, np.int32)
    slots[ids] = np.arange(len(ids))
    return slots


def transposed(lists: Ragged, n_ids: int, ids: np.ndarray | None = None) -> Ragged:
    """For each of ``ids`` (all, by default), give the lists that hold it, in ascending order.

    >>> transposed(Ragged.from_lists([[2, 0], [2]]), 3).tolist()
    [[0], [], [0, 1]]
    """
    ids = np.arange(n_ids) if ids is None else ids
    lengths = id_counts(lists, n_ids)[ids]
    out = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
    cursors = out.offsets[:-1].copy()
    scatter(frozen(lists.offsets), frozen(lists.ids), slots_of(ids, n_ids), cursors, out.ids)
    return out


def transposed_back(lists: Ragged, n_ids: int, spare: int = 0) -> Ragged:
    """Do as :func:`transposed` for lists whose ids ascend, and faster when ids are many.

    ``spare`` entries follow the last list, for kernels that read ahead.

    >>> transposed_back(Ragged.from_lists([[0, 2], [2]]), 3).tolist()
    [[0], [], [0, 1]]
    """
    out = np.zeros(n_ids + 1, np.int64), np.empty(len(lists.ids) + spare, np.int32)
    # Each block looks at every list, so it must hold several entries for each.
    block = n_ids * max(_ENTRIES_A_BLOCK, 32 * len(lists)) // (len(lists.ids) + 1) + 1
    cursors = lists.offsets[:-1].copy()
    scatter_ascending(frozen(lists.offsets[1:]), frozen(lists.ids), cursors, block, out)
    return Ragged(*out)


def sorted_within(lists: Ragged, n_ids: int) -> Ragged:
    """Put the ids of each list in ascending order.

    >>> sorted_within(Ragged.from_lists([[2, 0], [2]]), 3).tolist()
    [[0, 2], [2]]
    """
    return transposed_back(transposed(lists, n_ids), len(lists))


def sort_keys(lists: Ragged) -> pa.Array:
    """Spell each list as bytes that compare as the lists do, for Arrow to sort or match.

    >>> sort_keys(Ragged.from_lists([[1, 2]]))[0].as_py().hex()
    '0000000100000002'
    """
    buffers = map(pa.py_buffer, (lists.offsets * 4, lists.ids.astype(">u4")))
    return pa.Array.from_buffers(pa.large_binary(), len(lists), [None, *buffers])


def list_numbers(lists: Ragged) -> np.ndarray:
    """Number the lists by first appearance, alike for those with the same ids in the same order.

    >>> list_numbers(Ragged.from_lists([[2], [1, 3], [2]])).tolist()
    [0, 1, 0]
    """
    return sort_keys(lists).dictionary_encode().indices.to_numpy().astype(np.int64)


def distinct_lists(lists: Ragged) -> Ragged:
    """Keep one of each list, in dictionary order.

    >>> distinct_lists(Ragged.from_lists([[2], [1, 3], [2], [1]])).tolist()
    [[1], [1, 3], [2]]
    """
    keys = sort_keys(lists).unique().sort()
    _, offsets, octets = keys.buffers()
    ends = np.frombuffer(offsets, np.int64, len(keys) + 1) // 4
    return Ragged(ends, np.frombuffer(octets, ">u4", ends[-1]).astype(np.int32))


def true_cells(matrix: np.ndarray) -> Ragged:
    """For each row of a boolean matrix in either memory order, list the columns that are true.

    >>> true_cells(np.array([[False, True], [True, True]])).tolist()
    [[1], [0, 1]]
    """
    n_rows, width = matrix.shape
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return transposed_back(true_cells(matrix.T), n_rows)

    def scan(rows: slice) -> Ragged:
        cells = np.flatnonzero(matrix[rows])
        starts = np.arange(rows.stop - rows.start + 1) * width
        offsets = np.searchsorted(cells, starts)
        return Ragged(offsets, (cells - np.repeat(starts[:-1], np.diff(offsets))).astype(np.int32))

    return Ragged.concat(thread_map(scan, spans(n_rows, _CELLS_A_TASK // (width + 1) + 1)))


def pack(mask: np.ndarray) -> np.ndarray:
    """Pack a boolean vector into ``uint64`` words, row 0 in the lowest bit.

    >>> pack(np.array([True, False, True])).tolist()
    [5]
    """
    octets = np.zeros(-(-len(mask) // 64) * 8, np.uint8)
    octets[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return octets.view(np.uint64)


def unpack(bits: np.ndarray, n_rows: int) -> np.ndarray:
    """Undo :func:`pack` along the last axis.

    >>> unpack(np.array([5], np.uint64), 3).tolist()
    [True, False, True]
    """
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=n_rows, bitorder="little").view(bool)
