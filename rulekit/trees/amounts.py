"""An amount as two classes, so that the code that grows and prunes for classes serves it too.

An amount is put on a scale from 0 to 1. A row at 0.3 then counts as 0.7 of a row of the first
class and 0.3 of one of the second, and the second's share of a node is the node's mean.
"""

import math
from dataclasses import replace

import numpy as np

from rulekit.table.coded import CodedTable
from rulekit.table.labelled import SKIPPED
from rulekit.trees._routes import Routes
from rulekit.trees.coding import TreeTable
from rulekit.trees.growth import Grown, at_root
from rulekit.trees.routes import moved
from rulekit.trees.shape import subtree_sums
from rulekit.trees.tree import AmountSums

_LEAST_DISPERSION = 1e-12  # keeps the ratios of a node of equal amounts finite


def as_two_classes(coded: TreeTable, n_extreme: int) -> TreeTable:
    """Share each row between two classes, on a scale that ends ``n_extreme`` values from each end.

    Values beyond count as that one, so fewer rows than this cannot decide a split by their size.
    """
    ends = np.sort(np.concatenate(coded.blocks.map(_extremes, n_extreme).gather()))
    n_extreme = min(n_extreme, max(len(ends) // 2, 1))
    size = coded.class_counts.sum()
    # Rounded to this power of two, shares have exact sums in whatever order they are taken.
    blocks = coded.blocks.map(_shared, ends[n_extreme - 1], ends[-n_extreme], np.spacing(2 * size))
    total, squares = blocks.map(_root_sums).sum()
    variance = squares / size - (total / size) ** 2
    # The log-likelihood that a normal error gains; rounded, so that no partitioning changes it.
    precision = float(np.float32(1 / (2 * math.log(2) * variance))) if total else 1.0
    counts = np.array([size - total, total])
    return replace(coded, blocks=blocks, class_counts=counts, precision=precision)


def node_figures(
    coded: TreeTable, shared: TreeTable, grown: Grown, unit: float
) -> tuple[AmountSums, np.ndarray]:
    """Return each node's sum of the true amounts, times ``unit``, and its dispersion.

    That is the variance of its shares over the variance that whole rows of either class would
    have. Entropy divided by it is a quasi-likelihood, which allows for skew.
    """
    sums = coded.blocks.map(_end_sums, grown.routes(grown.ranges), each=shared.blocks.parts).sum()
    totals, squares, negatives = subtree_sums(grown.parents, sums).T
    sizes = grown.counts.sum(axis=1)
    means = grown.counts[:, 1] / sizes
    whole = np.maximum(means * (1 - means), _LEAST_DISPERSION)
    dispersions = np.maximum((squares / sizes - means**2) / whole, _LEAST_DISPERSION)
    return AmountSums(totals * unit, bool(negatives[0])), dispersions


def _extremes(block: CodedTable, n: int) -> np.ndarray:
    amounts = block.amounts[block.y != SKIPPED]
    if len(amounts) <= 2 * n:
        return amounts
    return np.partition(amounts, [n, -n])[np.r_[:n, -n:0]]


def _shared(block: CodedTable, low: float, high: float, grain: float) -> CodedTable:
    known = block.y != SKIPPED
    shares = (np.where(known, block.amounts, low).clip(low, high) - low) / (high - low or 1)
    amounts = np.rint(shares * _weights(block) / grain) * grain
    return replace(block, y=np.where(known, np.uint8(0), block.y), amounts=amounts)


def _weights(block: CodedTable) -> np.ndarray | float:
    return np.where(block.weights > 0, block.weights, 1) if len(block.weights) else 1.0


def _root_sums(shared: CodedTable) -> np.ndarray:
    return np.array([shared.amounts.sum(), (shared.amounts**2 / _weights(shared)).sum()])


def _end_sums(block: CodedTable, shared: CodedTable, routes: Routes) -> np.ndarray:
    """Sum the true amounts, the squared shares and the negative amounts' number at each end."""
    ends = moved(block.codes, at_root(block), routes) + 1
    terms = (
        block.amounts * _weights(block),
        shared.amounts**2 / _weights(block),
        block.amounts < 0,
    )
    return np.column_stack([np.bincount(ends, term, len(routes.offsets))[1:] for term in terms])
