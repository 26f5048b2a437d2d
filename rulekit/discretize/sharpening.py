"""Moving the edges of equal-count groups to where the class really changes.

A group that straddles a sharp change differs from both its neighbours, so ChiMerge would keep it
as a sliver between two cuts that are both a little off.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rulekit.discretize.groups import group_rows
from rulekit.table.labelled import Rows

_NO_FRAME = pd.DataFrame()


class Sample(NamedTuple):
    """What a method is shown of one column. ``y`` and ``weights`` go with sampled values only."""

    values: np.ndarray
    y: np.ndarray
    weights: np.ndarray  # empty where every row counts once
    n_classes: int
    is_whole: bool  # no row was left out


def group_sample(sample: Sample, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each sampled row's group, and the class counts of the groups of values."""
    rows, groups = Rows(_NO_FRAME, sample.y, sample.weights), np.empty(len(sample.y), np.uint8)
    (sums,) = group_rows(rows, [sample.values], [edges], sample.n_classes, [groups])
    return groups, sums.counts[:-1]


def sharpen(
    edges: np.ndarray, sample: Sample, groups: np.ndarray, counts: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Move the edge of each group in ``starts`` to the likeliest place in the two groups beside it.

    ``groups`` holds each sampled row's group, and ``counts`` each group's classes. Only cuts that
    are significant already are moved, so no more noise is cut than before.
    """
    smoothed = np.add.reduceat(counts, np.append(0, starts)) + 0.5
    log_shares = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    beside = np.zeros(len(edges) + 2, bool)
    beside[starts] = beside[starts - 1] = True
    rows = np.flatnonzero(beside.take(groups))
    rows = rows[np.argsort(sample.values[rows])]
    values, y = sample.values[rows], sample.y[rows]
    weights = sample.weights[rows] if len(sample.weights) else np.ones(len(rows))
    moved = edges.copy()
    for i, (first, stop) in enumerate(np.searchsorted(groups[rows], starts[:, None] + [-1, 1])):
        near = slice(first, stop - 1)
        evidence = np.cumsum((log_shares[i] - log_shares[i + 1])[y[near]] * weights[near])
        evidence[values[near] == values[first + 1 : stop]] = -np.inf
        # The first place that is as good as the best, whatever the platform's last digits.
        moved[starts[i] - 1] = values[first + 1 + (evidence >= evidence.max() - 1e-7).argmax()]
    return np.unique(moved)
