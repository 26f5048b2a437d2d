"""Growing a tree level by level.

Large nodes are split from class histograms, which are summed over the partitions. Small ones are
set aside, and then grown to the end from their own rows, a batch at a time. Both ways build the
same tables from exact sums, so the tree does not depend on which was used.
"""

from dataclasses import dataclass

import numpy as np

from rulekit.core.kernels import frozen
from rulekit.core.notices import progress
from rulekit.core.partitions import Partitions
from rulekit.core.threads import spans, thread_map
from rulekit.discretize.groups import threads_for
from rulekit.table.coded import CodedTable
from rulekit.table.labelled import SKIPPED
from rulekit.trees._routes import Routes, fill_histograms
from rulekit.trees._search import BestSplits, NodeRows, Policy
from rulekit.trees.coding import TreeTable
from rulekit.trees.routes import gather_rows, make_routes, moved, slots_of
from rulekit.trees.search import search_histograms, search_rows
from rulekit.trees.settings import TreeSettings

HISTOGRAM_BYTES = 2**25  # of all the large nodes of a level
BATCH_CELLS = 2**27  # codes of small nodes that are brought together at once
SMALL_TABLE_CELLS = 2**20  # a table with no more codes than this is grown from its rows alone


@dataclass(eq=False)
class Grown:
    """A tree in terms of codes. A node's children are numbered in a row, after it."""

    parents: np.ndarray
    depths: np.ndarray
    counts: np.ndarray  # nodes x classes
    columns: np.ndarray  # the column that leads to each node
    ranges: np.ndarray  # first code, last code, node: the codes that lead to it; ascending by split
    costs: np.ndarray  # the bits that naming each node's split within its column takes

    def __len__(self) -> int:
        return len(self.parents)

    def add(self, nodes: np.ndarray, found: BestSplits) -> tuple[np.ndarray, Routes]:
        """Give ``nodes`` the children that were found. Return those, and the routes to them."""
        columns, n_ranges, n_children = found.nodes.T
        first, parents = len(self), np.repeat(nodes, n_children)
        ranges = found.ranges.copy()
        ranges[:, 2] += np.repeat(first + np.cumsum(n_children) - n_children, n_ranges)
        self.parents = np.append(self.parents, parents)
        self.depths = np.append(self.depths, self.depths[parents] + 1)
        self.counts = np.vstack([self.counts, found.counts])
        self.columns = np.append(self.columns, np.repeat(columns, n_children))
        self.ranges = np.vstack([self.ranges, ranges])
        self.costs = np.append(self.costs, np.zeros(len(parents)))
        self.costs[nodes] = found.costs
        return np.arange(first, len(self)), self.routes(ranges)

    def routes(self, ranges: np.ndarray) -> Routes:
        """Index some or all of :attr:`ranges`."""
        led_to = ranges[:, 2]
        return make_routes(len(self), self.parents[led_to], self.columns[led_to], ranges)


def grow(coded: TreeTable, settings: TreeSettings) -> Grown:
    """Split until every leaf is pure, too small, too deep or without a split worth making."""
    return _Grower(coded, settings).grow()


class _Grower:
    def __init__(self, coded: TreeTable, settings: TreeSettings) -> None:
        self.coded, self.settings = coded, settings
        self.n_classes, self.total = len(coded.class_counts), coded.class_counts.sum()
        self.min_rows = settings.rows_needed(self.total)
        none = np.array([-1])
        self.tree = Grown(
            none, none + 1, coded.class_counts[None], none, np.empty((0, 3), int), np.zeros(1)
        )
        self.places = coded.blocks.map(at_root)  # the node that each row has reached

    def grow(self) -> Grown:
        root = self._open(np.array([0]))
        if len(root) and self.coded.features:
            small = self._grow_large(root)
            cells = self._sizes(small) / self.total * self.coded.n_rows * len(self.coded.features)
            batches = (np.cumsum(cells) - cells) // BATCH_CELLS
            for batch in np.unique(batches):
                progress("Growing the tree", batch / (batches[-1] + 1))
                self._grow_small(small[batches == batch])
        return self.tree

    def _sizes(self, nodes: np.ndarray) -> np.ndarray:
        return self.tree.counts[nodes].sum(axis=1)

    def _open(self, nodes: np.ndarray) -> np.ndarray:
        """Keep the nodes that pre-pruning allows to be split."""
        counts, limit = self.tree.counts[nodes], self.settings.max_depth
        allowed = (np.count_nonzero(counts, axis=1) > 1) & (counts.sum(axis=1) >= 2 * self.min_rows)
        return nodes[allowed if limit is None else allowed & (self.tree.depths[nodes] < limit)]

    def _policy(self, nodes: np.ndarray) -> Policy:
        ratio, precision = self.settings.criterion == "gain_ratio", self.coded.precision
        guarded = self.settings.guarded
        until_pure = not precision and (self.settings.pruning is None or not guarded)
        # Two columns may matter only together, as in XOR, so the root is always split.
        return Policy(self.min_rows, ratio, guarded, bool(until_pure or nodes[0] == 0), precision)

    def _large_size(self) -> float:
        """The weight from which a histogram is cheaper than the rows, and fits the budget."""
        coded, n_columns = self.coded, len(self.coded.features)
        if coded.n_rows * n_columns <= SMALL_TABLE_CELLS:
            return np.inf
        cells = coded.layout.starts[-1] * self.n_classes
        return self.total * max(2 * cells / n_columns / coded.n_rows, 8 * cells / HISTOGRAM_BYTES)

    def _grow_large(self, nodes: np.ndarray) -> np.ndarray:
        """Split the large nodes, and return the small ones that are still open."""
        least = self._large_size()
        small: list[np.ndarray] = []
        if self.total < least:
            return nodes
        histograms = self._histograms(slots_of(nodes, 1))
        while len(nodes):
            progress(f"Growing the tree, level {self.tree.depths[nodes[0]] + 1}")
            sizes, policy = self._sizes(nodes), self._policy(nodes)
            found = search_histograms(histograms, sizes, self.coded.layout, policy)
            children, routes = self.tree.add(nodes, found)
            still_open = self._open(children)
            if len(still_open) or any(map(len, small)):
                blocks = self.coded.blocks
                self.places = blocks.map(_advance, routes, each=self.places.parts).persist()
            is_large = self._sizes(still_open) >= least
            small.append(still_open[~is_large])
            if is_large.any():
                histograms = self._child_histograms(
                    nodes, histograms, children, still_open[is_large]
                )
            nodes = still_open[is_large]
        return np.concatenate(small)

    def _child_histograms(
        self, parents: np.ndarray, before: np.ndarray, children: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """Count all but each parent's largest wanted child, which is the parent less the rest."""
        tree = self.tree
        by_size = np.argsort(-self._sizes(wanted), kind="stable")
        families, firsts = np.unique(tree.parents[wanted[by_size]], return_index=True)
        largest = by_size[firsts]
        # The largest child's slot first collects its unwanted siblings and the rows that stopped.
        slots = slots_of(wanted, len(tree))
        slots[families] = largest
        unwanted = children[slots[children] < 0]
        slots[unwanted] = slots[tree.parents[unwanted]]
        slots[wanted[largest]] = -1
        histograms = self._histograms(slots)
        for slot, family in enumerate(slots[tree.parents[wanted]]):
            if slot != family:
                histograms[family] += histograms[slot]
        for slot, parent in zip(largest, np.searchsorted(parents, families), strict=True):
            np.subtract(before[parent], histograms[slot], out=histograms[slot])
        return histograms

    def _histograms(self, slots: np.ndarray) -> np.ndarray:
        shared = (slots, self.coded.layout.starts, self.n_classes)
        summed = self.coded.blocks.map(_count, *shared, each=self.places.parts).sum()
        return np.require(summed, requirements="W")  # it may have come over the network

    def _grow_small(self, nodes: np.ndarray) -> None:
        slots = slots_of(nodes, len(self.tree))
        *columns, places = _joined(self.coded.blocks.map(_take, slots, each=self.places.parts))
        codes, y, weights, amounts = map(frozen, columns)
        while len(nodes):
            rows, offsets = gather_rows(places, slots_of(nodes, len(self.tree)))
            held = NodeRows(codes, y, weights, amounts, rows, offsets)
            sizes, policy = self._sizes(nodes), self._policy(nodes)
            found = search_rows(held, sizes, self.n_classes, self.coded.layout, policy)
            children, routes = self.tree.add(nodes, found)
            nodes, places = self._open(children), moved(codes, places, routes)


def at_root(block: CodedTable) -> np.ndarray:
    """Place the rows that take part at node 0, and the others at -1."""
    return -(block.y == SKIPPED).astype(np.int32)


def _advance(block: CodedTable, places: np.ndarray, routes: Routes) -> np.ndarray:
    return moved(block.codes, places, routes)


def _count(
    block: CodedTable, places: np.ndarray, slots: np.ndarray, starts: np.ndarray, n_classes: int
) -> np.ndarray:
    rows, offsets = gather_rows(places, slots)
    y, weights, amounts = map(frozen, _of_rows([block.y, block.weights, block.amounts], rows))
    histograms = np.zeros((len(offsets) - 1, starts[-1], n_classes))

    def fill(some: slice) -> None:
        codes, firsts = frozen(block.codes[some]), frozen(starts[some])
        fill_histograms(codes, y, weights, amounts, rows, offsets, firsts, histograms)

    n_columns = len(block.codes)
    thread_map(fill, spans(n_columns, n_columns // 32 + 1), threads_for(len(rows) * n_columns / 4))
    return histograms


def _take(block: CodedTable, places: np.ndarray, slots: np.ndarray) -> list[np.ndarray]:
    """Return the arrays of the rows in nodes that have a slot, and last their places."""
    arrays = [block.codes, block.y, block.weights, block.amounts, places]
    if len(slots) == 2:  # the tree is still its root, so there is nothing to leave behind
        return arrays
    return _of_rows(arrays, gather_rows(places, slots)[0])


def _of_rows(arrays: list[np.ndarray], rows: np.ndarray) -> list[np.ndarray]:
    return [array.take(rows, axis=-1) if array.size else array for array in arrays]


def _joined(parts: Partitions) -> list[np.ndarray]:
    pieces = parts.gather()
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate(same, axis=-1) for same in zip(*pieces, strict=True)]
