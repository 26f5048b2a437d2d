"""The one pass over the rows that every discretizer and the tree start from.

It sorts a column's values into groups, and keeps each group's class counts, least value and
greatest value. All three add up over partitions. Cuts are then chosen among the gaps between
groups, so they are exact on every row even where the groups came from a sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.core.kernels import frozen
from rulekit.core.threads import spans, thread_map
from rulekit.discretize._groups import equal_count_starts, find_groups, tally_groups
from rulekit.table.columns import NumericColumn
from rulekit.table.labelled import LabelledRows

MAX_GROUPS = 255  # with the missing code, they fit a byte
CELLS_FOR_THREADS = 2**18  # less work than this is done before a pool has started

# A block of this many rows and columns stays in the cache, in either memory order.
_BLOCK_ROWS, _BLOCK_COLUMNS = 2**14, 8
_ROWS_A_TASK = 2**17


@dataclass(frozen=True, eq=False)
class Groups:
    """A column's ascending groups of values, and last the group of missing values."""

    counts: np.ndarray  # groups x classes, float64
    ranges: np.ndarray  # groups x 2: the least and the greatest value

    def __add__(self, other: "Groups") -> "Groups":
        lows = np.minimum(self.ranges[:, 0], other.ranges[:, 0])
        highs = np.maximum(self.ranges[:, 1], other.ranges[:, 1])
        return Groups(self.counts + other.counts, np.column_stack([lows, highs]))


def equal_count_edges(values: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    """Return the least value of each group but the first. ``weights`` may be empty.

    >>> equal_count_edges(np.array([0.0] * 90 + [1, 2, 3, 4]), np.empty(0), 3).tolist()
    [1.0, 3.0]
    """
    order = np.argsort(values) if len(weights) else None
    ascending = np.sort(values) if order is None else values[order]
    ascending = ascending[: np.searchsorted(ascending, np.nan)]
    is_bound = np.ones(len(ascending) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_bound[1:-1])
    bounds = is_bound.nonzero()[0]
    if len(bounds) - 1 <= n_groups:
        return ascending[bounds[1:-1]]
    below = bounds if order is None else np.append(0, weights[order].cumsum())[bounds]
    starts = np.empty(n_groups - 1, np.int64)
    n_starts = equal_count_starts(frozen(below[1:] - below[:-1], np.float64), starts)
    return ascending[bounds[starts[:n_starts]]]


def numbers_of(frame: pd.DataFrame, column: NumericColumn) -> np.ndarray:
    """Read a column, leaving plain numbers where and as they are."""
    raw = column_of(frame, column.name)
    plain = isinstance(raw.dtype, np.dtype) and raw.dtype.kind in "iuf" and not column.dates
    return raw.to_numpy() if plain and not column.sentinels else column.values(raw)


def group_rows(
    rows: LabelledRows,
    values: Sequence[np.ndarray],
    edges: Sequence[np.ndarray],
    n_classes: int,
    codes: Sequence[np.ndarray] | None = None,
) -> list[Groups]:
    """Sum up each column's groups. With ``codes``, also write each row's group there."""
    tables = [_search_table(column_edges) for column_edges in edges]

    def run(task: tuple[slice, slice]) -> list[Groups]:
        columns, stretch = range(len(edges))[task[0]], task[1]
        sums = [_no_rows(len(edges[j]) + 2, n_classes) for j in columns]
        for start in range(stretch.start, stretch.stop, _BLOCK_ROWS):
            block = slice(start, min(start + _BLOCK_ROWS, stretch.stop))
            y, weights = rows.y[block], rows.weights[block]
            y, weights, found = frozen(y), frozen(weights), np.empty(len(y), np.uint32)
            for j, groups in zip(columns, sums, strict=True):
                numbers = frozen(values[j][block], np.float64)
                find_groups(numbers, tables[j], len(edges[j]) + 1, found)
                if n_classes:
                    tally_groups(numbers, found, y, weights, groups.counts, groups.ranges)
                if codes is not None:
                    codes[j][block] = found
        return sums

    # Each task has sums of its own, so it takes many more rows than those have entries.
    longest = max(map(len, edges), default=0)
    stretches = spans(len(rows.y), max(_ROWS_A_TASK, 8 * longest * n_classes)) or [slice(0, 0)]
    tasks = [(some, stretch) for some in spans(len(edges), _BLOCK_COLUMNS) for stretch in stretches]
    done = thread_map(run, tasks, threads_for(len(rows.y) * len(edges)))
    return [
        reduce(add, pieces)
        for same_columns in spans(len(tasks), len(stretches))
        for pieces in zip(*done[same_columns], strict=True)
    ]


def threads_for(cells: float) -> int | None:
    """Return the ``n_jobs`` for a job that reads this many cells."""
    return 1 if cells < CELLS_FOR_THREADS else None


def _search_table(edges: np.ndarray) -> np.ndarray:
    table = np.full(2 ** len(edges).bit_length(), np.nan)
    table[: len(edges)] = edges
    return frozen(table)


def _no_rows(n_groups: int, n_classes: int) -> Groups:
    ranges = np.empty((n_groups, 2))
    ranges[:] = np.inf, -np.inf
    return Groups(np.zeros((n_groups, n_classes)), ranges)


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
    rows = LabelledRows(_NO_FRAME, sample.y, sample.weights)
    groups = np.empty(len(sample.y), np.uint8)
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
