"""Making a database of any form of input."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import as_baskets, split_weights
from rulekit.baskets.items import ids_of, sort_labels
from rulekit.baskets.one_hot import dense_cells, is_one_hot
from rulekit.baskets.parts import basket_partitions
from rulekit.core.errors import RulekitError
from rulekit.core.frames import as_frame, as_weights, is_table
from rulekit.core.notices import notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import Ragged
from rulekit.mining.database import Database
from rulekit.mining.partitioned import basket_database, holds_baskets, mixed
from rulekit.mining.parts import CellPart, ListPart
from rulekit.mining.tables import Encoding, TableOptions, fit_encoding
from rulekit.rules.recounting import origin_of
from rulekit.table.columns import NumericColumn
from rulekit.table.vocabulary import Conditions, Items, Vocabulary

_MOST_COLUMNS_IN_PLACE = 512  # a wider one-hot frame is mostly zeros, and is scanned only once


def load_database(
    data: Any, basket: Hashable, item: Hashable, weights: Any, options: TableOptions
) -> Database:
    """Read any form of input. A table is one-hot if all its cells are booleans, 0 or 1.

    >>> load_database([["jam", "tea"], ["tea"]], None, None, [2, 1], TableOptions()).counts
    array([2, 3])
    """
    return replace(_load(data, basket, item, weights, options), origin=origin_of(data))


def _load(
    data: Any, basket: Hashable, item: Hashable, weights: Any, options: TableOptions
) -> Database:
    long = basket is not None or item is not None
    if isinstance(data, Partitions) and len(data) == 1 and not data.lazy:
        data = data.parts[0]
    if is_dask(data) or isinstance(data, Partitions):
        if weights is not None:
            raise RulekitError("Weights need the data in memory. Call compute() on it first.")
        return _from_partitions(data, basket, item, options)
    if is_table(data) and not long:
        data, weights = split_weights(data, weights)
        if not is_one_hot(data):
            weights = as_weights(weights, len(data))
            encoding = fit_encoding(as_frame(data), options, weights)
            vocabulary = Conditions(encoding.conditions)
            if weights is None:
                return _of_table(
                    Database.of(vocabulary, Partitions([encoding.part(data)])), encoding
                )
            return _of_table(_from_rows(vocabulary, encoding.rows(data), weights), encoding)
        if weights is None and (database_in_place := _from_cells(data)):
            return database_in_place
    baskets = as_baskets(data, basket=basket, item=item, weights=weights)
    return _from_rows(Items(baskets.items), baskets.rows, baskets.weights)


def _of_table(database: Database, encoding: Encoding) -> Database:
    """Mark the ranges, and leave out each uncut column that has no missing value to tell by."""
    counts, is_range = database.counts.copy(), np.zeros(len(database.counts), bool)
    for column, lookup in zip(encoding.columns, encoding.lookups, strict=True):
        is_range[lookup[:, 1:][lookup[:, 1:] >= 0]] = True
        uncut = encoding.supervised and isinstance(column, NumericColumn) and not column.cuts
        if uncut and counts[lookup[0, 0]] == database.total:
            counts[lookup[0, 0]] = 0
            notify(f"Left out the column {column.name!r}: no cut of it tells the classes apart.")
    return replace(database, counts=counts, is_range=is_range)


def _from_cells(frame: pd.DataFrame) -> Database | None:
    if frame.shape[1] > _MOST_COLUMNS_IN_PLACE:
        return None
    labels = frame.columns.tolist()
    items = sort_labels(labels)
    if len(items) < len(labels) or (cells := dense_cells(frame)) is None:
        return None
    return Database.of(Items(items), Partitions([CellPart.of(frame, cells, ids_of(items, labels))]))


def _from_rows(vocabulary: Vocabulary, rows: Ragged, weights: np.ndarray | None) -> Database:
    scale: float = 1
    if weights is not None and len(weights):
        weights, scale = _whole_weights(weights)
        if not weights.all():
            rows, weights = rows.take(np.flatnonzero(weights)), weights[weights > 0]
    return Database.of(vocabulary, Partitions([ListPart(rows, len(vocabulary), weights)]), scale)


def _whole_weights(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Multiply by the least power of ten that makes weights whole, keeping at most 15 digits."""
    if weights.dtype.kind == "i":
        return weights, 1
    most = min(math.floor(15.9 - math.log10(weights.sum())), 308)
    for exponent in range(min(max(most - 16, 0), most), most + 1):
        scale = 10.0**exponent
        whole = np.rint(weights * scale)
        if (whole / scale == weights).all():
            break
    return whole.astype(np.int64), scale


def _from_partitions(
    data: Any, basket: Hashable, item: Hashable, options: TableOptions
) -> Database:
    frames = Partitions.of(data)
    if basket is None and item is None and not holds_baskets(frames):
        encoding = fit_encoding(data, options, None)
        rows = frames.map(encoding.rows).persist()
        vocabulary = Conditions(encoding.conditions)
        return _of_table(Database.of(vocabulary, mixed(rows, len(vocabulary))), encoding)
    return basket_database(basket_partitions(data, basket, item))
