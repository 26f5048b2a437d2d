"""Clashes: rows with equal attributes and different classes, which no tree can tell apart."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.core.frames import Labels, TableLike
from rulekit.core.partitions import is_dask
from rulekit.core.ragged import firsts, number_rows
from rulekit.table.columns import Column, NumericColumn, source_of
from rulekit.table.labelled import SKIPPED, LabelledRows
from rulekit.trees.gain import frequency_tables
from rulekit.trees.training import training_set


def find_clashes(X: TableLike, y: Labels, discretizer: Any = None) -> pd.DataFrame:
    """Find the sets of rows that have equal attributes and different classes.

    Parameters
    ----------
    X : table or array of shape (rows, columns)
        A table in memory.
    y : array-like or str
        The class of each row, or the name of the column of ``X`` that holds them.
    discretizer : str, discretizer or dict, optional
        With one, numbers need only lie in the same interval. Otherwise they must be equal.

    Returns
    -------
    pandas.DataFrame
        A row for each clash set, in order of first appearance, with the attributes as its index:
        the positions of its ``rows``, their classes, the ``majority`` and its ``share``.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain"]})
    >>> find_clashes(X, ["go", "go", "stay", "stay"]).round(2).reset_index()
       sky     rows  n_rows  n_go  n_stay majority  share
    0  sun  [0 1 2]       3     2       1       go   0.67
    """
    if is_dask(X):
        raise RulekitError("Listing clashes needs the data in memory. Call compute() on the frame.")
    training = training_set(X, y)
    (rows,), columns = training.data.parts.gather(), training.columns()
    if discretizer is not None:
        columns, _ = frequency_tables(training.data, columns, discretizer)
    members, sets = _clash_sets(_codes(rows, columns, discretizer is None), rows.y)
    counts = np.zeros((sets.max(initial=-1) + 1, len(training.target.labels)), np.int64)
    np.add.at(counts, (sets, rows.y[members]), 1)
    sizes = counts.sum(axis=1)
    lists = pa.LargeListArray.from_arrays(
        np.append(0, sizes.cumsum()), members[np.argsort(sets, kind="stable")]
    )
    target = training.target
    table = pd.DataFrame(counts, columns=[f"n_{label}" for label in target.classes.categories])
    table.insert(0, "n_rows", sizes, allow_duplicates=True)
    table.insert(0, "rows", pd.arrays.ArrowExtensionArray(lists))
    table["majority"] = target.labels[counts.argmax(axis=1)]
    table["share"] = counts.max(axis=1) / sizes
    if columns:
        names = list(dict.fromkeys(source_of(column.name) for column in columns))
        shown = rows.frame.iloc[members[firsts(sets)]][names]
        table.index = pd.MultiIndex.from_frame(shown.astype(object))
    return table


def _codes(rows: LabelledRows, columns: list[Column], raw_numbers: bool) -> np.ndarray:
    codes = np.empty((len(columns), len(rows.y)), np.int32)
    for column, out in zip(columns, codes, strict=True):
        raw = rows.frame[source_of(column.name)]
        if raw_numbers and isinstance(column, NumericColumn):
            out[:] = pd.factorize(column.values(raw))[0]
        else:
            out[:] = column.codes(raw)
    return codes


def _clash_sets(codes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that are in a clash set, and the number of each one's set."""
    known = np.flatnonzero(y != SKIPPED)
    groups, classes = number_rows(codes[:, known].T), y[known]
    in_clash = np.isin(groups, groups[classes != classes[firsts(groups)][groups]])
    return known[in_clash], pd.factorize(groups[in_clash])[0]
