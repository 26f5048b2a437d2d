"""The kernel that keeps each candidate's sums over the rows of each step of a ladder."""

import numpy as np

from rulekit.core.kernels import lean_kernel, lowest_bit

_BLOCK = 128  # words at a time, so that their rows' values stay in the cache


@lean_kernel
def move_rows(
    covered: np.ndarray,
    moved: np.ndarray,
    slots: tuple[np.ndarray, np.ndarray],
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each candidate, carry its rows in the bitset ``moved`` from one slot to another.

    ``slots`` has each row's old and new slot, ``values`` is rows x 3, and ``out`` is candidates x
    slots x 3.
    """
    old, new = slots
    for start in range(0, len(moved), _BLOCK):
        for rule in range(len(covered)):
            sums = out[rule]
            for word in range(start, min(start + _BLOCK, len(moved))):
                rest = covered[rule, word] & moved[word]
                while rest:
                    row = np.uint64(64 * word + lowest_bit(rest))
                    rest &= rest - np.uint64(1)
                    for k in range(3):
                        sums[old[row], k] -= values[row, k]
                        sums[new[row], k] += values[row, k]
