"""The kernel that compares each rule's rows with those of the rules kept before it."""

import numpy as np

from rulekit.core.kernels import advantage, lean_kernel, popcount

MIN_Z = 1.645  # a condition must raise confidence by more than chance would at the 5% level
NEAR_DUPLICATE = 0.9  # Jaccard overlap
CLEAR_Z = 5.0  # a rule that does this much better is no duplicate, however few rows it sheds
# The columns of ``figures``: the rows covered, the three sums of evidence, and two flags.
ROWS, SIZE, TOTAL, SQUARES, MAY_FOLD, MAY_STAND_FOR = range(6)
_STRIDE = 16  # words between looks at whether a pair can still be alike


@lean_kernel
def find_alike(covered: np.ndarray, figures: np.ndarray, under: np.ndarray) -> None:
    """Put each rule under the first kept rule before it that has nearly the same rows.

    A rule that holds all of its rows serves too, unless it beats that rule. ``under`` starts as -1.
    """
    for rule in range(len(under)):
        own, size = covered[rule], figures[rule, ROWS]
        for other in range(rule if figures[rule, MAY_FOLD] else 0):
            if under[other] >= 0 or not figures[other, MAY_STAND_FOR]:
                continue
            theirs = figures[other]
            # From shared / (size + their size - shared) >= NEAR_DUPLICATE.
            spare = size - NEAR_DUPLICATE * (size + theirs[ROWS]) / (1 + NEAR_DUPLICATE) + 1e-9
            if size - spare > theirs[ROWS]:
                spare = -1.0
            if theirs[ROWS] >= size:
                wider = theirs[SIZE], theirs[TOTAL], theirs[SQUARES]
                z = advantage(figures[rule, SIZE], figures[rule, TOTAL], wider)
                if z < MIN_Z:
                    spare = max(spare, 0.0)
                elif z > CLEAR_Z:
                    continue
            outside, start = 0, 0
            while start < len(own) and outside <= spare:
                for word in range(start, min(start + _STRIDE, len(own))):
                    outside += popcount(own[np.uint64(word)] & ~covered[other, np.uint64(word)])
                start += _STRIDE
            if outside <= spare:
                under[rule] = other
                break
