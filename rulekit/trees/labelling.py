"""Putting a grown tree's codes back into conditions on the raw columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from rulekit.discretize.binning import Binned
from rulekit.discretize.methods import Local
from rulekit.table.columns import CategoricalColumn, Condition
from rulekit.table.vocabulary import Conditions
from rulekit.trees._search import ORDERED
from rulekit.trees.coding import TreeTable
from rulekit.trees.growth import Grown


def label_branches(
    grown: Grown, nodes: np.ndarray, coded: TreeTable
) -> tuple[Conditions, np.ndarray]:
    """Return the vocabulary, in table order, and the id of the condition for each of ``nodes``."""
    wanted = np.zeros(len(grown), bool)
    wanted[nodes] = True
    ranges = grown.ranges[wanted[grown.ranges[:, 2]]]
    columns = grown.columns[ranges[:, 2]]
    entries: dict[Condition, int] = {}
    ids = np.full(len(grown), -1, np.int32)
    for j in np.unique(columns):
        feature, own = coded.features[j], ranges[columns == j]
        parents = grown.parents[own[:, 2]]
        if isinstance(feature, Binned):
            labels = _numeric(feature, own, parents)
        else:
            labels = _categorical(feature, own, parents, coded.layout.kinds[j] == ORDERED)
        for node, condition in labels:
            ids[node] = entries.setdefault(condition, len(entries))
    return Conditions(list(entries)), ids[nodes]


def _gaps(ranges: np.ndarray, parents: np.ndarray, missing: int) -> np.ndarray:
    """Find the ranges that follow another in the same split, with values in both."""
    return np.flatnonzero((parents[1:] == parents[:-1]) & (ranges[1:, 0] != missing)) + 1


def _numeric(
    binned: Binned, ranges: np.ndarray, parents: np.ndarray
) -> Iterator[tuple[int, Condition]]:
    """Widen each split's ranges until they meet, so that every number has a branch."""
    missing = len(binned.edges) + 1
    gaps = _gaps(ranges, parents, missing)
    below, above = ranges[gaps - 1, 1], ranges[gaps, 0]
    if isinstance(binned.method, Local):
        cuts = binned.separate(below, above)
    else:  # of the cuts that part the node's rows alike, take the middle one
        first, stop = np.searchsorted(binned.starts, [below, above], side="right")
        cuts = binned.cuts[(first + stop - 1) // 2]
    column = replace(binned.column, cuts=tuple(np.unique(cuts).tolist()))
    bounds = np.tile([-np.inf, np.inf], (len(ranges), 1))
    bounds[gaps, 0] = bounds[gaps - 1, 1] = cuts
    present = ranges[:, 0] != missing
    intervals = dict(
        zip(ranges[present, 2].tolist(), map(tuple, bounds[present].tolist()), strict=True)
    )
    with_missing = set(ranges[~present, 2].tolist())
    for node in np.unique(ranges[:, 2]).tolist():
        yield node, Condition(column, interval=intervals.get(node), missing=node in with_missing)


def _categorical(
    column: CategoricalColumn, ranges: np.ndarray, parents: np.ndarray, in_order: bool
) -> Iterator[tuple[int, Condition]]:
    if in_order:
        ranges = _widened(ranges, parents, column.missing_code)
    by_node: Sequence[list[int]] = ranges[np.argsort(ranges[:, 2], kind="stable")].tolist()
    for node, own in groupby(by_node, lambda entry: entry[2]):
        yield node, column.condition(c for first, last, _ in own for c in range(first, last + 1))


def _widened(ranges: np.ndarray, parents: np.ndarray, missing: int) -> np.ndarray:
    """Give each ordered category that a node has not seen to the nearer side."""
    gaps = _gaps(ranges, parents, missing)
    wide = ranges.copy()
    wide[ranges[:, 0] != missing, :2] = 0, missing - 1
    wide[gaps - 1, 1] = (ranges[gaps - 1, 1] + ranges[gaps, 0]) // 2
    wide[gaps, 0] = wide[gaps - 1, 1] + 1
    return wide
