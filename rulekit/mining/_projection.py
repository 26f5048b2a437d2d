"""Kernels that turn the rows that hold one item into bitsets no wider than those rows."""

from typing import Any, NamedTuple

import numpy as np

from rulekit.core.kernels import (
    LANES,
    copy_lanes,
    kernel,
    lean_kernel,
    lowest_bit,
    meet,
    overlap,
    prefetch,
    subroutine,
)
from rulekit.mining.buffers import FIRST_ITEM, FIRST_WORD, N_ITEMS, ROOT, WORDS, WORK_A_CALL, Batch

_AHEAD = 12  # rows
BLOCK = 2**15  # entries gathered at a time, which stay in the cache
_EVERY_PLANE = -1


class RankedRows(NamedTuple):
    """The data both ways round: the ascending ranks of each row, and the rows of each rank."""

    offsets: np.ndarray
    ranks: np.ndarray  # with LANES spare entries at the end
    holder_offsets: np.ndarray
    holders: np.ndarray
    weights: np.ndarray  # int64, above zero; empty if every row weighs 1


class Scratch(NamedTuple):
    """One rank more than there are items marks the end of a row."""

    totals: np.ndarray  # int64 for each rank, zero between uses
    starts: np.ndarray  # int64 for each rank: where its bitset is; zero between uses
    touched: np.ndarray  # int32 for each rank
    planes: np.ndarray  # int64 for each bit of a weight: how many rows have it
    block: np.ndarray  # int32: gathered rows; BLOCK entries, and room for one more row
    weights: np.ndarray  # int64, of those rows


class View(NamedTuple):
    """What a search needs to see of a projection."""

    min_count: int
    whole: bool  # also the items that rank after the root
    bits_from: int  # the fewest items for which the search looks at bitsets


@subroutine
def _gather(rows: RankedRows, held: int, stop: int, last: int, plane: int, scratch: Scratch) -> Any:
    """Copy the ranks up to ``last`` of the rows from ``holders[held]`` on, until the block is full.

    Loops over a flat block do not mispredict the end of every row. Only rows whose weight has a bit
    of ``plane`` are taken. Return the number of entries, and the next holder.
    """
    block, size, n_rows = scratch.block, 0, 0
    while held < stop and size < BLOCK:
        if held + 2 * _AHEAD < len(rows.holders):  # the rows lie far apart
            prefetch(rows.offsets, rows.holders[np.uint64(held + 2 * _AHEAD)])
            prefetch(rows.ranks, rows.offsets[np.uint32(rows.holders[np.uint64(held + _AHEAD)])])
        row = np.uint32(rows.holders[np.uint64(held)])
        held += 1
        weight = rows.weights[row] if len(rows.weights) else 1
        if weight & plane:
            at, end, taken = rows.offsets[row], rows.offsets[row + np.uint32(1)], LANES
            while taken == LANES:
                taken = min(copy_lanes(rows.ranks, at, block, size, last), end - at)
                at, size = at + taken, size + taken
            block[np.uint64(size)], scratch.weights[np.uint64(n_rows)] = (
                len(scratch.starts) - 1,
                weight,
            )
            size, n_rows = size + 1, n_rows + 1
    return size, held


@subroutine
def _frequent_with(rows: RankedRows, root: int, last: int, min_count: int, scratch: Scratch) -> Any:
    """Put first in ``touched`` the ranks up to ``last`` that are frequent with the root.

    Return how many, and the entries in the block if it holds all of the root's rows; else 0.
    """
    totals, touched, row_end = scratch.totals, scratch.touched, len(scratch.starts) - 1
    held, stop = rows.holder_offsets[root], rows.holder_offsets[root + 1]
    # Noting which ranks occur is slower than looking at them all, unless they far outnumber rows.
    noting = last > 32 * (stop - held)
    n_touched = n_frequent = n_blocks = size = 0
    while held < stop:
        size, held = _gather(rows, held, stop, last, _EVERY_PLANE, scratch)
        n_blocks, row, totals[row_end] = n_blocks + 1, np.uint64(0), 1
        if noting:
            for rank in scratch.block[:size]:
                touched[np.uint64(n_touched)] = rank
                n_touched += totals[np.uint32(rank)] == 0
                totals[np.uint32(rank)] += scratch.weights[row]
                row += np.uint64(rank == row_end)
        elif len(rows.weights):
            for rank in scratch.block[:size]:
                totals[np.uint32(rank)] += scratch.weights[row]
                row += np.uint64(rank == row_end)
        else:
            for rank in scratch.block[:size]:
                totals[np.uint32(rank)] += 1
    for k in range(n_touched if noting else last + 1):
        rank = np.uint32(touched[k] if noting else k)
        frequent = totals[rank] >= min_count
        touched[np.uint64(n_frequent)] = rank
        n_frequent += frequent
        totals[rank] *= frequent
    if noting:
        _shell_sort(touched[:n_frequent])
    return n_frequent, size if n_blocks == 1 else 0


@subroutine
def _shell_sort(values: np.ndarray) -> None:
    gap = len(values)
    while gap > 1:
        gap = gap // 3 | 1
        for end in range(gap, len(values)):
            value, at = values[end], end
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value


@subroutine
def _lay_planes(rows: RankedRows, root: int, planes: np.ndarray) -> int:
    """Give each bit of the weights a run of whole words, and return how many words there are.

    A row of weight 5 gets one place among the rows that count once, and one among those that
    count four times. So weighing a bitset takes one shift a word, and no look-up.
    """
    holders = rows.holders[rows.holder_offsets[root] : rows.holder_offsets[root + 1]]
    for plane in range(len(planes)):
        planes[plane] = 0
    if len(rows.weights) == 0:
        planes[0] = len(holders)
    else:
        for row in holders:
            rest = rows.weights[row]
            while rest:
                planes[lowest_bit(np.uint64(rest))] += 1
                rest &= rest - 1
    words = 0
    for size in planes:
        words += (size + 63) >> 6
    return words


@subroutine
def _fill(
    rows: RankedRows, root: int, ranks: np.ndarray, gathered: int, scratch: Scratch, out: np.ndarray
) -> None:
    """Write the shifts, and then the bitset of each of the ascending ``ranks``."""
    words, starts, row_end = len(out) // (len(ranks) + 1), scratch.starts, len(scratch.starts) - 1
    for at in range(len(out)):
        out[at] = 0
    for slot in range(len(ranks)):
        starts[ranks[slot]] = (slot + 1) * words
    first_word = 0
    for plane in range(len(scratch.planes)):
        held, stop = rows.holder_offsets[root], rows.holder_offsets[root + 1]
        row = np.uint64(64 * first_word)
        while held < stop and scratch.planes[plane]:
            if gathered and len(rows.weights) == 0:
                size, held = gathered, stop
            else:
                size, held = _gather(rows, held, stop, ranks[-1], 1 << plane, scratch)
            # Other ranks start at 0, and scribble on the shifts before those are written.
            for rank in scratch.block[:size]:
                word = np.uint64(starts[np.uint32(rank)]) + (row >> np.uint64(6))
                out[word] |= np.uint64(1) << (row & np.uint64(63))
                row += np.uint64(rank == row_end)
        for _ in range((scratch.planes[plane] + 63) >> 6):
            out[first_word] = plane
            first_word += 1
    for other in ranks:
        starts[other] = 0


@lean_kernel
def project(
    rows: RankedRows, roots: np.ndarray, view: View, scratch: Scratch, batch: Batch
) -> tuple[int, int]:
    """Project the first few ``roots``, which must be frequent.

    Return how many, and the words that the next one needs if there was no room for it.
    """
    first_item = first_word = work = 0
    for done in range(len(roots)):
        root = roots[done]
        if done == len(batch.heads) or work > WORK_A_CALL:
            return done, 0
        last = len(scratch.totals) - 2 if view.whole else root
        n_ranks, gathered = _frequent_with(rows, root, last, view.min_count, scratch)
        ranks = scratch.touched[:n_ranks]
        words = _lay_planes(rows, root, scratch.planes) if len(ranks) >= view.bits_from else 0
        size = (len(ranks) + 1) * words
        fits = first_item + len(ranks) <= len(batch.ranks) and first_word + size <= len(batch.bits)
        head = batch.heads[done]
        for slot in range(len(ranks)):
            if fits:
                batch.ranks[first_item + slot] = ranks[slot]
                batch.counts[first_item + slot] = scratch.totals[ranks[slot]]
            if ranks[slot] == root:
                head[ROOT] = slot
            scratch.totals[ranks[slot]] = 0
        if not fits:
            return done, size
        if words:
            _fill(rows, root, ranks, gathered, scratch, batch.bits[first_word : first_word + size])
        head[FIRST_ITEM], head[N_ITEMS] = first_item, len(ranks)
        head[FIRST_WORD], head[WORDS] = first_word, words
        first_item += len(ranks)
        first_word += size
        work += 64 * (rows.holder_offsets[root + 1] - rows.holder_offsets[root])
    return len(roots), 0


@kernel
def count_given(
    rows: RankedRows, offsets: np.ndarray, ranks: np.ndarray, scratch: Scratch, out: np.ndarray
) -> None:
    """Count itemsets, each a list of descending ranks. Neighbours share their root's projection."""
    first = 0
    while first < len(out):
        root, stop, n_used = ranks[offsets[first]], first, 0
        while stop < len(out) and ranks[offsets[stop]] == root:
            stop += 1
        for rank in ranks[offsets[first] : offsets[stop]]:
            scratch.touched[n_used] = rank
            n_used += scratch.totals[rank] == 0
            scratch.totals[rank] = 1
        used = scratch.touched[:n_used]
        _shell_sort(used)
        words = _lay_planes(rows, root, scratch.planes)
        bits, cover = np.empty((n_used + 1) * words, np.uint64), np.empty(words, np.uint64)
        _fill(rows, root, used, 0, scratch, bits)
        for slot in range(n_used):
            scratch.totals[used[slot]] = (slot + 1) * words
        for i in range(first, stop):
            held = bits[scratch.totals[root] :]
            for rank in ranks[offsets[i] + 1 : offsets[i + 1] - 1]:
                meet(held, bits[scratch.totals[rank] :][:words], cover)
                held = cover
            out[i] = overlap(held, bits[scratch.totals[ranks[offsets[i + 1] - 1]] :], bits[:words])
        for rank in used:
            scratch.totals[rank] = 0
        first = stop
