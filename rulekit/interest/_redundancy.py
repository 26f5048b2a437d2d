"""The kernel that compares each rule's rows with those of the rules kept before it."""

import numpy as np

from rulekit.core.kernels import kernel, popcount

_STRIDE = 16  # words between looks at whether a pair can still be alike


@kernel
def find_host(
    covered: np.ndarray,
    sizes: np.ndarray,
    position: int,
    hosts: np.ndarray,
    inside_counts: np.ndarray,
    min_overlap: float,
) -> int:
    """Return the first host that covers nearly the same rows as the rule; or -1.

    A host marked in ``inside_counts`` also serves if it covers all of the rule's rows.
    """
    own, size = covered[position], sizes[position]
    for k in range(len(hosts)):
        host = hosts[k]
        # From shared / (size + host's size - shared) >= min_overlap.
        spare = size - min_overlap * (size + sizes[host]) / (1 + min_overlap) + 1e-9
        if size - spare > sizes[host]:
            spare = -1.0
        if inside_counts[k] and sizes[host] >= size:
            spare = max(spare, 0.0)
        theirs, outside, start = covered[host], 0, 0
        while start < len(own) and outside <= spare:
            for word in range(start, min(start + _STRIDE, len(own))):
                outside += popcount(own[np.uint64(word)] & ~theirs[np.uint64(word)])
            start += _STRIDE
        if outside <= spare:
            return host
    return -1
