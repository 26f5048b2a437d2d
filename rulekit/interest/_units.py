"""The kernel of the search for columns that mark units."""

import numpy as np

from rulekit.core.kernels import lean_kernel


@lean_kernel
def toggle_column(
    cells: np.ndarray,
    bits: np.ndarray,
    salt: int,
    residuals: np.ndarray,
    limit: int,
    toggled: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, int]:
    """Add a column to each row's hash in ``cells``, or take it out again, and write ``toggled``.

    Return the z of the covariance of ``residuals`` within the new cells, and how many there are.
    Only the cells whose top byte is below ``limit`` count. ``slots`` (a power of two of them) and
    ``sums`` (a hash's first row, rows, sum and sum of squares for each cell) are work space.
    """
    for place in range(len(slots)):
        slots[place] = -1
    n_cells, mask = 0, len(slots) - 1
    for row in range(len(cells)):
        mixed = bits[row] + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
        toggled[row] = cells[row] ^ mixed ^ (mixed >> np.uint64(32))
    for row in range(len(cells)):
        own = toggled[row]
        if np.int64(own >> np.uint64(56)) >= limit:
            continue
        slot = np.int64(own) & mask
        while slots[slot] >= 0 and toggled[np.int64(sums[slots[slot], 0])] != own:
            slot = (slot + 1) & mask
        cell = slots[slot]
        if cell < 0:
            cell = slots[slot] = n_cells
            n_cells += 1
            sums[cell, 0], sums[cell, 1], sums[cell, 2], sums[cell, 3] = row, 0.0, 0.0, 0.0
        sums[cell, 1] += 1
        sums[cell, 2] += residuals[row]
        sums[cell, 3] += residuals[row] * residuals[row]
    total, squares = 0.0, 1e-12
    for cell in range(n_cells):
        shared = (sums[cell, 2] * sums[cell, 2] - sums[cell, 3]) / sums[cell, 1]
        total += shared
        squares += shared * shared
    return total / squares**0.5, n_cells
