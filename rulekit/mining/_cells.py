"""Kernels that turn rows into bit masks and back, so that rows which are alike can be merged.

``lines`` are the rows of a dense one-hot matrix if ``by_row``, and else its columns.
"""

import numpy as np

from rulekit.core.kernels import lean_kernel, lowest_bit


@lean_kernel
def count_cells(lines: np.ndarray, by_row: bool, out: np.ndarray) -> None:
    """Add the true cells of each column to ``out``."""
    for i in range(len(lines)):
        line = lines[i]
        if by_row:
            for column in range(len(line)):
                out[column] += line[column] != 0
        else:
            count = 0
            for row in range(len(line)):
                count += line[row] != 0
            out[i] += count


@lean_kernel
def mask_cells(lines: np.ndarray, by_row: bool, columns: np.ndarray, out: np.ndarray) -> None:
    """Set bit ``k`` of ``out[row]`` where the cell of ``columns[k]`` is true."""
    if by_row:
        for row in range(len(out)):
            mask = np.uint64(0)
            for k in range(len(columns)):
                mask |= np.uint64(lines[row, np.uint64(columns[k])] != 0) << np.uint64(k)
            out[row] = mask
        return
    for k in range(len(columns)):
        line = lines[columns[k]]
        for row in range(len(out)):
            out[row] |= np.uint64(line[row] != 0) << np.uint64(k)


@lean_kernel
def mask_lists(offsets: np.ndarray, ids: np.ndarray, bits: np.ndarray, out: np.ndarray) -> None:
    """Write to ``out[row]`` the OR of the ``bits`` of its ids."""
    for row in range(len(out)):
        mask = np.uint64(0)
        for i in ids[offsets[row] : offsets[row + 1]]:
            mask |= bits[np.uint32(i)]
        out[row] = mask


@lean_kernel
def list_bits(masks: np.ndarray, out: np.ndarray) -> None:
    """Write the positions of the set bits of each row of ``masks``, one row after another."""
    at = 0
    for row in range(len(masks)):
        for word in range(masks.shape[1]):
            rest = masks[row, word]
            while rest:
                out[at] = 64 * word + lowest_bit(rest)
                rest &= rest - np.uint64(1)
                at += 1
