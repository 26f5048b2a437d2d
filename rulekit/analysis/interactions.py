"""Cuts for numeric columns that say nothing alone, but matter together with another column."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rulekit.core.sampling import sample_positions
from rulekit.discretize.binning import cut_columns
from rulekit.interest.validation import evidence
from rulekit.rules.counts import Counts
from rulekit.table.columns import Column, NumericColumn

_ALPHA = 0.01  # for all pairs together
_FEWEST_ROWS = 200
_MOST_ROWS = 20_000
_MOST_COLUMNS = 100
_MOST_COLUMNS_WHEN_SHUFFLING = 20  # the work grows with their square
_MOST_CLASSES = 8
_CATEGORIES = 4  # the commonest of each column


def cut_within_groups(
    frame: pd.DataFrame, columns: list[Column], y: np.ndarray, shuffling: bool = False
) -> list[Column]:
    """Cut each column that has no cut within the group of rows where it says most, if any.

    >>> frame = pd.DataFrame([(a, b) for a in range(20) for b in range(20)], columns=["a", "b"])
    >>> y = ((frame["a"] < 10) ^ (frame["b"] < 10)).to_numpy(int)
    >>> [c.cuts for c in cut_within_groups(frame, [NumericColumn("a"), NumericColumn("b")], y)]
    [(10.0,), (10.0,)]
    """
    tried = columns[: _MOST_COLUMNS_WHEN_SHUFFLING if shuffling else _MOST_COLUMNS]
    uncut = [i for i, c in enumerate(tried) if isinstance(c, NumericColumn) and not c.cuts]
    if not uncut or len(frame) < _FEWEST_ROWS:
        return columns
    if len(frame) > _MOST_ROWS:
        few = sample_positions(len(frame), _MOST_ROWS)
        frame, y = frame.take(few), y[few]
    marks = [(i, rows) for i, c in enumerate(tried) for rows in _groups(c, frame[c.name])]
    owners = np.array([i for i, _ in marks], np.int64)
    groups = np.array([rows for _, rows in marks], bool).reshape(-1, len(frame))
    is_side = np.isin(owners, uncut)
    strength = _strength(groups[is_side], groups, y)
    strength[owners[is_side, None] == owners] = 0
    # The chance of a G statistic this large is below exp(-G / 2).
    needed = 2 * np.log(max(strength.size, 1) * min(int(y.max()) + 1, _MOST_CLASSES) / _ALPHA)
    columns = list(columns)
    for i in uncut:
        by_group = strength[owners[is_side] == i].max(axis=0, initial=0)
        if by_group.max(initial=0) > needed:
            rows = groups[by_group.argmax()]
            columns[i] = cut_columns(frame[rows], [columns[i]], None, y[rows])[0]
    return columns


def _groups(column: Column, raw: pd.Series) -> Iterator[np.ndarray]:
    """Mark the rows on either side of each quartile, or those of each common category."""
    if not isinstance(column, NumericColumn):
        codes = column.codes(raw)
        for code in np.argsort(-np.bincount(codes), kind="stable")[:_CATEGORIES]:
            yield codes == code
        return
    values = column.values(raw)
    known = np.sort(values[~np.isnan(values)])
    for cut in np.unique(known[len(known) * np.arange(1, 4) // 4] if len(known) else known):
        yield values < cut
        yield values >= cut


def _strength(sides: np.ndarray, groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Give each side's evidence for some class, among the rows of each group: sides x groups."""

    def count(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        # Counts of up to _MOST_ROWS are exact in float32, whatever the order of adding.
        both = sides[:, rows].astype(np.float32) @ groups[:, rows].T.astype(np.float32)
        return both.astype(np.float64), groups[:, rows].sum(axis=1)

    sizes, n_rows = count(slice(None))
    strength = np.zeros(sizes.shape)
    for k in np.argsort(-np.bincount(y), kind="stable")[:_MOST_CLASSES]:
        hits, cases = count(y == k)
        strength = np.maximum(strength, evidence(Counts(sizes, cases, hits, n_rows)))
    return strength
