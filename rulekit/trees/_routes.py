"""Kernels that send rows down a tree and gather them by node."""

from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import kernel


class Routes(NamedTuple):
    """A row goes to the child whose range holds its code in the node's column, or else stays."""

    columns: np.ndarray  # int64, of each node
    offsets: np.ndarray  # int64: node ``i`` has ``ranges[offsets[i]:offsets[i + 1]]``, ascending
    ranges: np.ndarray  # int64: first code, last code, child


@kernel
def descend(codes: np.ndarray, routes: Routes, first_row: int, nodes: np.ndarray) -> None:
    """Move the rows from ``first_row`` as far down as they go. A row at node -1 takes no part."""
    columns, offsets, ranges = routes
    for i in range(len(nodes)):
        node = np.int64(nodes[i])
        while node >= 0 and offsets[node] < offsets[node + 1]:
            code = np.int64(codes[columns[node], first_row + i])
            at, left = offsets[node], offsets[node + 1] - offsets[node]
            while left > 1:
                half = left >> 1
                at += half * (code >= ranges[at + half, 0])
                left -= half
            if code < ranges[at, 0] or code > ranges[at, 1]:
                break
            node = ranges[at, 2]
        nodes[i] = node


@kernel
def rows_by_slot(
    nodes: np.ndarray, slots: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    """Counting-sort the rows by their node's slot. ``offsets`` are zero, two more than slots."""
    for node in nodes:
        offsets[np.uint32(slots[node] + 2)] += 1
    for i in range(2, len(offsets)):
        offsets[i] += offsets[i - 1]
    for row in range(len(nodes)):
        at = np.uint32(slots[nodes[row]] + 1)
        out[np.uint64(offsets[at])] = row
        offsets[at] += 1


@kernel
def fill_histograms(
    codes: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    amounts: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count some columns, whose slots begin at ``starts``, into ``out``: nodes x slots x classes.

    ``y``, ``weights`` and ``amounts`` are as for ``NodeRows``, but in the order of ``rows``.
    """
    for j in range(len(codes)):
        column = codes[j]
        for node in range(len(out)):
            counts, span = out[node, starts[j] :], slice(offsets[node], offsets[node + 1])
            some, classes, sizes, moving = rows[span], y[span], weights[span], amounts[span]
            for i in range(len(some)):
                counts[column[some[i]], classes[i]] += sizes[i] if len(sizes) else 1.0
            for i in range(len(moving)):
                counts[column[some[i]], 0] -= moving[i]
                counts[column[some[i]], 1] += moving[i]
