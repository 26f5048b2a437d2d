"""Making a database of any form of input."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import checked_baskets, holds_table, split_weights
from rulekit.baskets.items import ids_of, sort_labels
from rulekit.baskets.one_hot import dense_cells, is_one_hot
from rulekit.baskets.options import BasketOptions, ColumnNames
from rulekit.baskets.parts import basket_partitions
from rulekit.core.errors import RulekitError
from rulekit.core.frames import Weights, as_frame, as_weights, is_table
from rulekit.core.notices import notify
from rulekit.core.partitions import Partitions, check_in_memory, is_dask
from rulekit.core.ragged import Ragged
from rulekit.discretize.targets import find_target
from rulekit.mining.database import Database
from rulekit.mining.partitioned import basket_database, holds_baskets, mixed
from rulekit.mining.parts import CellPart, ListPart
from rulekit.mining.tables import Encoding, TableOptions, fit_encoding
from rulekit.rules.recounting import origin_of
from rulekit.table.columns import NumericColumn
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions, Items, Vocabulary

RowWeights: TypeAlias = Weights | Mapping[Hashable, float]

_MOST_COLUMNS_IN_PLACE = 512  # a wider one-hot frame is mostly zeros, and is scanned only once


def load_database(
    data: Any,
    basket: ColumnNames,
    item: Hashable,
    options: TableOptions,
    weights: RowWeights = None,
    counts: RowWeights = None,
    layout: str | None = None,
) -> Database:
    """Read any form of input. A table is one-hot if all its cells are booleans, 0 or 1.

    >>> load_database([["jam", "tea"], ["tea"]], None, None, TableOptions(), [2, 1]).counts
    array([2, 3])
    """
    check_in_memory(data, weights=weights, counts=counts)
    if weights is not None and counts is not None:
        raise RulekitError("Give weights or counts, not both.")
    options = replace(options, effective=counts is None)
    held = BasketOptions(layout, basket, item)
    database = _load(data, held, weights if counts is None else counts, options)
    if isinstance(database.vocabulary, Items) and (options.ranges or options.discretizer):
        raise RulekitError("Baskets have no numbers to cut. Leave out ranges= and discretizer=.")
    return replace(database, origin=origin_of(data))


def with_amount(
    data: Any, name: Any, direction: str, weights: Any, counts: Any
) -> tuple[pd.DataFrame, Target, Any, Any]:
    """Find the amount, and keep the rows that have one and count, with their weights or counts."""
    check_in_memory(data, direction=direction)
    name = name[0] if isinstance(name, list) and len(name) == 1 else name
    if not is_table(data) or name is None or not pd.api.types.is_hashable(name):
        raise RulekitError("direction= needs a table, and the name of one column as consequent=.")
    table, weights = split_weights(data, weights)
    table, counts = split_weights(table, counts)
    target = find_target(as_frame(table), name, positive=direction)
    if not target.direction:
        raise RulekitError(f"{target.name!r} does not hold numbers. Leave out direction=.")
    given = [as_weights(numbers, len(table)) for numbers in (weights, counts)]
    kept = np.all([~np.isnan(target.amounts(table)), *(n > 0 for n in given if n is not None)], 0)
    weights, counts = (None if numbers is None else numbers[kept] for numbers in given)
    return table if kept.all() else table[kept], target, weights, counts


def _load(data: Any, held: BasketOptions, weights: Any, options: TableOptions) -> Database:
    if isinstance(data, Partitions) and len(data) == 1 and (weights is not None or not data.lazy):
        (data,) = data.gather()
    if is_dask(data) or isinstance(data, Partitions):
        return _from_partitions(data, held, options)
    if is_table(data) and not held.used:
        data, weights = split_weights(data, weights)
        if held.layout is not None or options.amount or not is_one_hot(data):
            cuts = options.amount or options.ranges or options.discretizer is not None
            is_known = cuts or isinstance(options.consequent, Mapping)
            if holds_table(data, held.layout or ("table" if is_known else None)):
                return _from_table(as_frame(data), as_weights(weights, len(data)), options)
        elif weights is None and (database_in_place := _from_cells(data)):
            return database_in_place
    baskets = checked_baskets(data, held, weights)
    return _from_rows(Items(baskets.items), baskets.rows, baskets.weights, options.effective)


def _from_table(table: pd.DataFrame, weights: np.ndarray | None, options: TableOptions) -> Database:
    encoding = fit_encoding(table, options, weights)
    vocabulary, part = Conditions(encoding.conditions), encoding.part(table)
    _tell_skipped(encoding, len(part), len(table))
    if weights is None:
        return _of_table(Database.of(vocabulary, Partitions([part])), encoding)
    weights = weights[encoding.has_outcome(table)]
    return _of_table(_from_rows(vocabulary, part.lists.rows, weights, options.effective), encoding)


def _tell_skipped(encoding: Encoding, n_kept: int, n_rows: int) -> None:
    if encoding.outcome and n_kept < n_rows:
        encoding.outcome.tell_skipped(n_rows - n_kept, n_rows)


def _of_table(database: Database, encoding: Encoding) -> Database:
    """Mark the ranges, and leave out each uncut column that has no missing value to tell by."""
    counts, is_range = database.counts.copy(), np.zeros(len(database.counts), bool)
    for column, lookup in zip(encoding.columns, encoding.lookups, strict=True):
        is_range[lookup[:, 1:][lookup[:, 1:] >= 0]] = True
        uncut = encoding.supervised and isinstance(column, NumericColumn) and not column.cuts
        if uncut and counts[lookup[0, 0]] == database.total:
            counts[lookup[0, 0]] = 0
            notify(f"Left out the column {column.name!r}: no cut of it tells the outcomes apart.")
    return replace(database, counts=counts, is_range=is_range, has_target=bool(encoding.outcome))


def _from_cells(frame: pd.DataFrame) -> Database | None:
    if frame.shape[1] > _MOST_COLUMNS_IN_PLACE:
        return None
    labels = frame.columns.tolist()
    items = sort_labels(labels)
    if len(items) < len(labels) or (cells := dense_cells(frame)) is None:
        return None
    return Database.of(Items(items), Partitions([CellPart.of(frame, cells, ids_of(items, labels))]))


def _from_rows(
    vocabulary: Vocabulary, rows: Ragged, weights: np.ndarray | None, effective: bool
) -> Database:
    if weights is None or not len(weights):
        return Database.of(vocabulary, Partitions([ListPart(rows, len(vocabulary))]))
    if not effective and weights.dtype.kind != "i":
        raise RulekitError("counts must be whole numbers of rows. For anything else, use weights.")
    if not weights.all():
        rows, weights = rows.take(np.flatnonzero(weights)), weights[weights > 0]
    with np.errstate(over="ignore"):
        squares = np.square(weights, dtype=float)
    squared = _weighted(vocabulary, rows, squares) if effective else None
    return replace(_weighted(vocabulary, rows, weights), squared=squared)


def _weighted(vocabulary: Vocabulary, rows: Ragged, weights: np.ndarray) -> Database:
    if not 0 < weights.sum() < math.inf:
        raise RulekitError("The weights are too large or too small to square. Change their unit.")
    whole, scale = _whole_weights(weights)
    parts = Partitions([ListPart(rows, len(vocabulary), whole)])
    return replace(Database.of(vocabulary, parts), scale=scale)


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
    return np.maximum(whole, 1).astype(np.int64), scale


def _from_partitions(data: Any, held: BasketOptions, options: TableOptions) -> Database:
    frames = Partitions.of(data)
    if held.layout == "table" or not (held.layout or held.used or holds_baskets(frames)):
        encoding = fit_encoding(data, options, None)
        rows = frames.map(encoding.rows).persist()
        if encoding.outcome:
            _tell_skipped(encoding, rows.map(len).sum(), frames.map(len).sum())
        vocabulary = Conditions(encoding.conditions)
        return _of_table(Database.of(vocabulary, mixed(rows, len(vocabulary))), encoding)
    return basket_database(basket_partitions(data, **vars(held)))
