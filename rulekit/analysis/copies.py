"""Rows that are copies of others, as oversampling or a join leaves them.

A copy among the held-out rows would confirm whatever its original suggested. Rows that are alike by
coincidence, in a table of few or coarse columns, are each evidence of their own. The two can be
told apart, as coincidence also makes many rows that differ in just one column.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rulekit.core.partitions import Partitions
from rulekit.core.sampling import scramble, split_positions
from rulekit.table.columns import Column, NumericColumn

_FEWEST_DISTINCT = 100
_LEAST_SHARE = 0.02  # of the rows, that repeat another
_NEAR_MISSES = 0.25  # for each row that is repeated


def has_copies(frame: pd.DataFrame, columns: list[Column]) -> bool:
    """Tell whether rows repeat, and not by coincidence.

    >>> frame = pd.DataFrame({"a": range(200), "b": range(200)})
    >>> columns = [NumericColumn("a"), NumericColumn("b")]
    >>> has_copies(frame, columns), has_copies(pd.concat([frame, frame]), columns)
    (False, True)
    """
    hashes = _row_hashes(frame, columns)
    if not _FEWEST_DISTINCT <= len(pd.unique(hashes)) <= (1 - _LEAST_SHARE) * len(frame):
        return False
    distinct, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    allowed = _NEAR_MISSES * np.count_nonzero(counts > 1)
    for own in _cell_hashes(frame.take(first), columns):
        allowed -= len(distinct) - len(pd.unique(distinct - own))
        if allowed < 0:
            return False
    return True


def without_copies(rows: Partitions, columns: list[Column]) -> Partitions:
    """Keep the first of each set of equal rows.

    >>> rows = Partitions([pd.DataFrame({"a": [1, 2, 1]}), pd.DataFrame({"a": [2, 3]})])
    >>> [part["a"].tolist() for part in without_copies(rows, [NumericColumn("a")]).gather()]
    [[1, 2], [3]]
    """
    hashes = rows.map(_row_hashes, columns).gather()
    first = np.sort(np.unique(np.concatenate(hashes), return_index=True)[1])
    return rows.map(pd.DataFrame.take, each=split_positions(first, list(map(len, hashes))))


def _row_hashes(frame: pd.DataFrame, columns: list[Column]) -> np.ndarray:
    return sum(_cell_hashes(frame, columns), np.zeros(len(frame), np.uint64))


def _cell_hashes(frame: pd.DataFrame, columns: list[Column]) -> Iterator[np.ndarray]:
    for place, column in enumerate(columns):
        read = column.values if isinstance(column, NumericColumn) else column.codes
        yield scramble(pd.util.hash_array(read(frame[column.name])), seed=place)
