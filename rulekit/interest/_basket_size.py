"""Kernels for comparing baskets of like size."""

import numpy as np

from rulekit.core.kernels import kernel, lowest_bit


@kernel
def tally_strata(
    bits: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    sizes: np.ndarray,
    stratum_of: np.ndarray,
    out: np.ndarray,
) -> None:
    """Correct ``out[rule, stratum]`` for the baskets that hold any of the rule's items.

    A rule's ids are its antecedent and then its consequent. The four entries count baskets,
    antecedents, consequents and both; at the start every basket is in the stratum of its size.
    """
    one = np.uint64(1)
    for rule in range(len(offsets) - 1):
        first, last = offsets[rule], offsets[rule + 1] - 1
        for word in range(bits.shape[1]):
            rest = np.uint64(0)
            for position in range(first, last + 1):
                rest |= bits[ids[position], word]
            while rest:
                bit = lowest_bit(rest)
                rest &= rest - one
                held = np.int64(0)
                for position in range(first, last):
                    held += np.int64(bits[ids[position], word] >> np.uint64(bit) & one)
                case = np.int64(bits[ids[last], word] >> np.uint64(bit) & one)
                covered = np.int64(held == last - first)
                size = sizes[64 * word + bit]
                stratum = stratum_of[size - held]
                out[rule, stratum_of[size], 0] -= 1
                out[rule, stratum, 0] += 1
                out[rule, stratum, 1] += covered
                out[rule, stratum, 2] += case
                out[rule, stratum, 3] += covered * case


@kernel
def swap_items(
    offsets: np.ndarray, owners: np.ndarray, ids: np.ndarray, ones: np.ndarray, others: np.ndarray
) -> None:
    """Swap each pair of entries, unless a basket would then hold an item twice."""
    for k in range(len(ones)):
        i, j = ones[k], others[k]
        free = True
        for position in range(offsets[owners[i]], offsets[owners[i] + 1]):
            free &= ids[position] != ids[j]
        for position in range(offsets[owners[j]], offsets[owners[j] + 1]):
            free &= ids[position] != ids[i]
        if free:
            ids[i], ids[j] = ids[j], ids[i]
