"""Kernels that AND the bitsets of a rule's conditions."""

import numpy as np

from rulekit.core.kernels import kernel, lowest_bit, popcount


@kernel
def intersect(bits: np.ndarray, ids: np.ndarray, everyone: np.ndarray, out: np.ndarray) -> None:
    for word in range(len(out)):
        out[word] = everyone[word]
    for i in ids:
        held = bits[i]
        for word in range(len(out)):
            out[word] &= held[word]


@kernel
def match_lists(
    bits: np.ndarray, offsets: np.ndarray, ids: np.ndarray, everyone: np.ndarray, out: np.ndarray
) -> None:
    """Write to ``out[i]`` the rows that hold every id of list ``i``."""
    for i in range(len(offsets) - 1):
        intersect(bits, ids[offsets[i] : offsets[i + 1]], everyone, out[i])


@kernel
def count_lists(
    bits: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    everyone: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to ``out[i]`` the rows that hold every id of list ``i``; their weights, if any."""
    for i in range(len(offsets) - 1):
        intersect(bits, ids[offsets[i] : offsets[i + 1]], everyone, rows)
        if len(weights) == 0:
            count = 0
            for word in range(len(rows)):
                count += popcount(rows[word])
            out[i] += count
            continue
        for word in range(len(rows)):
            rest = rows[word]
            while rest:
                out[i] += weights[64 * word + lowest_bit(rest)]
                rest &= rest - np.uint64(1)
