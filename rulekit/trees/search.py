"""Finding the best split of many nodes at once, from their histograms or from their rows."""

from itertools import pairwise

import numpy as np

from rulekit.core.kernels import frozen
from rulekit.core.threads import thread_map
from rulekit.discretize.groups import threads_for
from rulekit.table.coded import code_type
from rulekit.trees._search import MULTIWAY, BestSplits, NodeRows, Policy, Slots, Work, search

_CELLS_A_TASK = 2**19
_SMALL = np.arange(2**14)
_X_LOG_X = frozen(_SMALL * np.log2(np.maximum(_SMALL, 1)))


def search_histograms(
    histograms: np.ndarray, sizes: np.ndarray, layout: Slots, policy: Policy
) -> BestSplits:
    """Split nodes of weights ``sizes`` by their histograms, nodes x slots x classes."""
    widest = int(np.diff(layout.starts).max())
    no_rows = NodeRows(
        frozen(np.empty((0, 0)), code_type(widest)),
        *(frozen((), dtype) for dtype in (np.uint8, float, float, np.uint32, np.int64)),
    )
    n_rows = np.full(len(sizes), widest)
    return _search(histograms, no_rows, np.column_stack([sizes, n_rows]), layout, policy)


def search_rows(
    held: NodeRows, sizes: np.ndarray, n_classes: int, layout: Slots, policy: Policy
) -> BestSplits:
    """Split nodes of weights ``sizes`` by their rows."""
    extents = np.column_stack([sizes, np.diff(held.offsets)])
    return _search(np.empty((0, 0, n_classes)), held, extents, layout, policy)


def _search(
    histograms: np.ndarray, held: NodeRows, extents: np.ndarray, layout: Slots, policy: Policy
) -> BestSplits:
    """``extents`` gives each node's weight, and the most rows that a table of it can have."""
    n_classes, n_columns = histograms.shape[2], len(layout.kinds)
    widest = int(np.diff(layout.starts).max())
    room = np.minimum(extents[:, 1], widest).astype(np.int64)

    def run(nodes: slice) -> BestSplits:
        n_nodes, n_ranges = nodes.stop - nodes.start, int(room[nodes].sum())
        found = BestSplits(
            np.zeros((n_nodes, 3), np.int64),
            np.empty((n_ranges, 3), np.int64),
            np.zeros((n_ranges if MULTIWAY in layout.kinds else 2 * n_nodes, n_classes)),
            np.zeros(n_nodes),
        )
        some = held._replace(offsets=frozen(held.offsets[nodes.start : nodes.stop + 1]))
        work = _work(widest, n_classes, n_columns)
        sizes = frozen(extents[nodes, 0])
        search(frozen(histograms[nodes]), some, sizes, layout, policy, work, found)
        _, n_ranges, n_children = found.nodes.sum(axis=0)
        ranges, counts = found.ranges[:n_ranges].copy(), found.counts[:n_children].copy()
        return found._replace(ranges=ranges, counts=counts)

    cells = np.cumsum(extents[:, 1] + room * n_classes) * n_columns
    ends = np.flatnonzero(np.diff(cells // _CELLS_A_TASK)) + 1
    tasks = [slice(*bounds) for bounds in pairwise([0, *ends.tolist(), len(cells)])]
    done = thread_map(run, tasks, threads_for(cells[-1] / 4))
    return BestSplits(*map(np.concatenate, zip(*done, strict=True)))


def _work(widest: int, n_classes: int, n_columns: int) -> Work:
    return Work(
        dense=np.zeros((widest, n_classes)),
        sizes=np.zeros(widest),
        table=np.empty((widest, n_classes)),
        spans=np.empty((2, widest), np.int64),
        order=np.empty(widest, np.int64),
        keys=np.empty(widest),
        branches=np.empty(widest, np.int64),
        sums=np.empty((2, n_classes)),
        scores=np.empty((n_columns, 3)),
        x_log_x=_X_LOG_X,
    )
