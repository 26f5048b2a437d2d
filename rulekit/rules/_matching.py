"""Kernels that AND the bitsets of a rule's conditions."""

import numpy as np

from rulekit.core.kernels import lean_kernel, lowest_bit, popcount, subroutine

BLOCK = 256  # words counted at a time, so that the bitsets which lists share stay in the cache


@subroutine
def _intersect(
    bits: np.ndarray, ids: np.ndarray, everyone: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Write to ``out`` the words from ``start`` on of the rows that hold all ``ids``."""
    rows = everyone[start : start + len(out)]
    for word in range(len(out)):
        out[word] = rows[word]
    for i in ids:
        held = bits[i, start : start + len(out)]
        for word in range(len(out)):
            out[word] &= held[word]


@lean_kernel
def match_lists(
    bits: np.ndarray, offsets: np.ndarray, ids: np.ndarray, everyone: np.ndarray, out: np.ndarray
) -> None:
    """Write to ``out[i]`` the rows that hold every id of list ``i``."""
    for i in range(len(offsets) - 1):
        _intersect(bits, ids[offsets[i] : offsets[i + 1]], everyone, 0, out[i])


@lean_kernel
def count_lists(
    bits: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    everyone: np.ndarray,
    weights: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to ``out[i]`` the rows that hold every id of list ``i``; their weights, if any."""
    for start in range(0, len(everyone), len(block)):
        rows, own_weights = block[: len(everyone) - start], weights[64 * start :]
        for i in range(len(offsets) - 1):
            _intersect(bits, ids[offsets[i] : offsets[i + 1]], everyone, start, rows)
            count, total = 0, out[i]
            if len(weights) == 0:
                for word in range(len(rows)):
                    count += popcount(rows[word])
            else:
                for word in range(len(rows)):
                    rest = rows[word]
                    while rest:
                        total += own_weights[np.uint64(64 * word + lowest_bit(rest))]
                        rest &= rest - np.uint64(1)
            out[i] = total + count
