"""The kernel that sums a tail of the hypergeometric distribution."""

import numpy as np

from rulekit.core.kernels import kernel


@kernel
def sum_tails(cells: np.ndarray, out: np.ndarray) -> None:
    """Sum the chances of each 2 x 2 table and of those with more hits, in units of its own."""
    for i in range(len(out)):
        a, b, c, d = cells[0, i], cells[1, i], cells[2, i], cells[3, i]
        term = total = 1.0
        while b > 0 and c > 0 and term > total * 1e-18:
            a += 1
            d += 1
            term *= b * c / (a * d)
            total += term
            b -= 1
            c -= 1
        out[i] = total
