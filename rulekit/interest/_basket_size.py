"""The kernel for comparing baskets of like size."""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import lean_kernel, popcount


class Runs(NamedTuple):
    """Baskets of one size and one weight that share a word of the bitsets."""

    words: np.ndarray
    masks: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray


@lean_kernel
def tally_strata(
    bits: np.ndarray,
    fills: np.ndarray,
    tests: np.ndarray,
    runs: Runs,
    stratum_of: np.ndarray,
    holding: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the baskets, the covered ones, the cases and the hits to ``out[test, stratum]``.

    A test is a row of ids: the consequent, an item that every basket must hold or -1, and so on in
    the first half; in the second half, the items tested or -1. A basket's stratum is that of its
    size, less the tested items that it holds and that ``fills`` counts. ``holding`` is work space.
    """
    half = tests.shape[1] // 2
    for test in range(len(tests)):
        ids = tests[test]
        for run in range(len(runs.words)):
            word, among = runs.words[run], runs.masks[run]
            for item in ids[1:half]:
                if item >= 0:
                    among &= bits[item, word]
            if not among:
                continue
            covered, most, holding[0] = among, 0, among  # holding[k]: those with k tested items
            for item in ids[half:]:
                if item >= 0:
                    own = bits[item, word]
                    covered &= own
                    if fills[item]:
                        most += 1
                        holding[most] = 0
                        for k in range(most, 0, -1):
                            holding[k] = (holding[k] & ~own) | (holding[k - 1] & own)
                        holding[0] &= ~own
            cases, weight = bits[ids[0], word], runs.weights[run]
            for k in range(most + 1):
                if holding[k]:
                    counts = out[test, stratum_of[max(runs.sizes[run] - k, 0)]]
                    counts[0] += weight * popcount(holding[k])
                    counts[1] += weight * popcount(holding[k] & covered)
                    counts[2] += weight * popcount(holding[k] & cases)
                    counts[3] += weight * popcount(holding[k] & covered & cases)
