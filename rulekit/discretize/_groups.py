"""Kernels that put a column's values into small groups, and count the classes in each."""

import numpy as np

from rulekit.core.kernels import kernel


@kernel
def equal_count_starts(sizes: np.ndarray, out: np.ndarray) -> int:
    """Group ascending values of these ``sizes``; write where each group after the first starts.

    A value that is commoner than a group's share fills one group and counts for no more than
    that, so heavy ties leave the other groups to the other values. Returns the number written.
    """
    n_groups = len(out) + 1
    share, left, n_heavy = np.inf, 0.0, 0
    while True:
        light, heavy = 0.0, 0
        for size in sizes:
            heavy += size >= share
            light += size if size < share else 0.0
        if share < np.inf and (heavy == n_heavy or heavy >= n_groups):
            left = light + heavy * share
            break
        share, n_heavy = light / (n_groups - heavy), heavy
    written, held, target = 0, 0.0, share
    for i in range(len(sizes)):
        size = min(sizes[i], share)
        if held > 0 and written < len(out) and (size == share or held + size / 2 > target):
            out[written] = i
            written += 1
            left -= held
            held, target = 0.0, min(share, left / (n_groups - written))
        held += size
    return written


@kernel
def find_groups(values: np.ndarray, edges: np.ndarray, missing: int, out: np.ndarray) -> None:
    """Count the ``edges`` at or below each value. NaN pads them to a power of two.

    The search takes one step for a whole stretch of values at a time, so that it has no branch
    to mispredict and no load waits for the one before.
    """
    for start in range(0, len(values), 512):
        stretch, found = values[start : start + 512], out[start : start + 512]
        for i in range(len(stretch)):
            found[i] = 0
        step = len(edges) // 2
        while step:
            ahead, stride = edges[step - 1 :], np.uint32(step)
            for i in range(len(stretch)):
                found[i] += stride * np.uint32(stretch[i] >= ahead[found[i]])
            step //= 2
        for i in range(len(stretch)):
            found[i] = missing if np.isnan(stretch[i]) else found[i]


@kernel
def tally_groups(
    values: np.ndarray,
    groups: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Add rows to each group's class ``counts`` and range. A class past the last is skipped."""
    for i in range(len(values)):
        group, value = groups[i], values[i]
        if y[i] < counts.shape[1]:
            counts[group, y[i]] += weights[i] if len(weights) else 1.0
            if value < ranges[group, 0]:
                ranges[group, 0] = value
            if value > ranges[group, 1]:
                ranges[group, 1] = value
