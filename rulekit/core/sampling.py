"""Picking rows by their number in the whole table, so that partitioning makes no difference."""

import numpy as np
import pandas as pd

from rulekit.core.partitions import Partitions


def sample_positions(n_rows: int, size: int, seed: int = 0) -> np.ndarray:
    """Pick at most ``size`` row numbers: one at random from each of that many equal stretches.

    >>> sample_positions(3, 5).tolist(), len(sample_positions(1000, 5))
    ([0, 1, 2], 5)
    """
    if n_rows <= size:
        return np.arange(n_rows)
    bounds = np.arange(size + 1) * n_rows // size
    return bounds[:-1] + (scramble(np.arange(size), seed) >> 1).astype(np.int64) % np.diff(bounds)


def scramble(numbers: np.ndarray, seed: int) -> np.ndarray:
    """Give each number a random-looking ``uint64`` (SplitMix64), the same on every platform.

    >>> scramble(np.array([1, 2, 1]), seed=0).argsort(kind="stable").tolist()
    [1, 0, 2]
    """
    mixed = numbers.astype(np.uint64) + np.uint64(seed * 0xD1B54A32D192ED03 % 2**64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def split_positions(positions: np.ndarray, lengths: list[int]) -> list[np.ndarray]:
    """Turn ascending row numbers into the positions within each part.

    >>> split_positions(np.array([0, 2, 3]), [2, 2])
    [array([0]), array([0, 1])]
    """
    starts = np.cumsum([0, *lengths[:-1]])
    pieces = np.split(positions, np.searchsorted(positions, starts[1:]))
    return [piece - start for piece, start in zip(pieces, starts, strict=True)]


def sample_frame(frames: Partitions, size: int) -> tuple[pd.DataFrame, int]:
    """Bring at most ``size`` rows into this process; also return the number of all rows.

    >>> sample, n_rows = sample_frame(Partitions([pd.DataFrame({"x": range(100)})]), 10)
    >>> len(sample), n_rows
    (10, 100)
    """
    lengths = frames.map(len).gather()
    picks = split_positions(sample_positions(sum(lengths), size), lengths)
    pieces = frames.map(pd.DataFrame.take, each=picks).gather()
    return pd.concat(pieces, ignore_index=True), sum(lengths)


def deal(strata: np.ndarray, seed: int) -> np.ndarray:
    """Give the rows of each stratum evenly spaced places between 0 and 1, in a random order.

    Any stretch of places then holds the same share of every stratum: a holdout, or a fold.

    >>> sorted(deal(np.array([0, 0, 1]), seed=0).tolist())
    [0.25, 0.5, 0.75]
    """
    order = np.argsort(scramble(np.arange(len(strata)), seed))
    order = order[np.argsort(strata[order], kind="stable")]
    sizes, own, places = np.bincount(strata), strata[order], np.empty(len(strata))
    places[order] = (np.arange(len(order)) - (np.cumsum(sizes) - sizes)[own] + 0.5) / sizes[own]
    return places
