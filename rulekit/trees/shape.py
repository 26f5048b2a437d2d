"""Walking a tree that is given as each node's parent, a level at a time."""

import numpy as np


def depths_of(parents: np.ndarray) -> np.ndarray:
    """Return each node's depth.

    >>> depths_of(np.array([-1, 0, 1, 0])).tolist()
    [0, 1, 2, 1]
    """
    depths, above = (parents >= 0).astype(np.int64), np.maximum(parents, 0)
    while above.any():
        depths, above = depths + depths[above], above[above]
    return depths


def depth_within(parents: np.ndarray, n_nodes: int) -> int:
    """Return the depth, of at least 1, down to which a tree has no more than so many nodes."""
    totals = np.cumsum(np.bincount(depths_of(parents)))
    return max(int(np.searchsorted(totals, n_nodes, side="right")) - 1, 1)


def levels_of(parents: np.ndarray) -> list[np.ndarray]:
    """List the nodes of each depth below the root, in ascending order.

    >>> [level.tolist() for level in levels_of(np.array([-1, 0, 1, 0]))]
    [[1, 3], [2]]
    """
    depths = depths_of(parents)
    return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])[1:]


def n_children(parents: np.ndarray) -> np.ndarray:
    """Count each node's children."""
    return np.bincount(parents[1:], minlength=len(parents))


def is_leaf(parents: np.ndarray) -> np.ndarray:
    return n_children(parents) == 0


def subtree_sums(parents: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add to each node's values those of all the nodes below it.

    >>> subtree_sums(np.array([-1, 0, 1, 0]), np.ones(4, int)).tolist()
    [4, 2, 1, 1]
    """
    sums = values.copy()
    for level in reversed(levels_of(parents)):
        np.add.at(sums, parents[level], sums[level])
    return sums


def depth_first(parents: np.ndarray) -> np.ndarray:
    """List the nodes in reading order: each node, then the subtree of each child in turn.

    >>> depth_first(np.array([-1, 0, 0, 1])).tolist()
    [0, 1, 3, 2]
    """
    sizes = subtree_sums(parents, np.ones(len(parents), np.int64))
    positions = np.zeros(len(parents), np.int64)
    for level in levels_of(parents):
        level = level[np.argsort(parents[level], kind="stable")]
        above, before = parents[level], np.cumsum(sizes[level]) - sizes[level]
        positions[level] = positions[above] + 1 + before - before[np.searchsorted(above, above)]
    return np.argsort(positions)
