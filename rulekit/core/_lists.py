"""Kernels that tidy, count and transpose lists of ids."""

import numpy as np

from rulekit.core.kernels import kernel, lean_kernel


@lean_kernel
def tally(offsets: np.ndarray, ids: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add to ``out[i]`` the lists that hold ``i``; their weights, if any."""
    if len(weights) == 0:
        for i in ids:
            out[np.uint32(i)] += 1
        return
    for row in range(len(weights)):
        for i in ids[offsets[row] : offsets[row + 1]]:
            out[np.uint32(i)] += weights[row]


@lean_kernel
def rename_once(
    offsets: np.ndarray, codes: np.ndarray, new_ids: np.ndarray, last_row: np.ndarray
) -> None:
    """Rename codes in place, closing up over repeats in a list and over those renamed to -1."""
    start = kept = 0
    for row in range(len(offsets) - 1):
        for code in codes[start : offsets[row + 1]]:
            i = new_ids[code]
            if i >= 0 and last_row[i] != row:
                last_row[i] = row
                codes[np.uint64(kept)] = i
                kept += 1
        start = offsets[row + 1]
        offsets[row + 1] = kept


@lean_kernel
def scatter(
    offsets: np.ndarray, ids: np.ndarray, slots: np.ndarray, cursors: np.ndarray, out: np.ndarray
) -> None:
    """Write each list's number at the cursor of each of its ids' slots, but for slot -1."""
    for row in range(len(offsets) - 1):
        for i in ids[offsets[row] : offsets[row + 1]]:
            slot = slots[np.uint32(i)]
            if slot >= 0:
                out[np.uint64(cursors[slot])] = row
                cursors[slot] += 1


@lean_kernel
def scatter_ascending(
    ends: np.ndarray,
    ids: np.ndarray,
    cursors: np.ndarray,
    block: int,
    out: tuple[np.ndarray, np.ndarray],
) -> None:
    """Transpose lists of ascending ids into ``out``: offsets, which start as zeros, and entries.

    Taking ``block`` ids at a time keeps the scattered writes within the cache.
    """
    offsets, entries = out[0][1:], out[1]
    total = 0
    for first in range(0, len(offsets), block):
        stop = min(first + block, len(offsets))
        for row in range(len(ends)):
            for i in ids[cursors[row] : ends[row]]:
                if i >= stop:
                    break
                offsets[np.uint32(i)] += 1
        for i in range(first, stop):
            offsets[i], total = total, total + offsets[i]
        for row in range(len(ends)):
            at = cursors[row]
            for i in ids[at : ends[row]]:
                if i >= stop:
                    break
                entries[np.uint64(offsets[np.uint32(i)])] = row
                offsets[np.uint32(i)] += 1
                at += 1
            cursors[row] = at


@kernel
def set_bits(offsets: np.ndarray, ids: np.ndarray, slots: np.ndarray, bits: np.ndarray) -> None:
    """Set bit ``row`` of ``bits[slots[item]]`` for each item of each row, but for slot -1."""
    for row in range(len(offsets) - 1):
        bit = np.uint64(1) << np.uint64(row & 63)
        for position in range(offsets[row], offsets[row + 1]):
            slot = slots[ids[position]]
            if slot >= 0:
                bits[slot, row >> 6] |= bit
