"""Baskets: a set of items for each row, from any form in which users hold them."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.baskets.items import encode_lists, encode_values, relabel
from rulekit.baskets.one_hot import frame_rows, is_binary, is_one_hot, matrix_rows
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import as_weights, column_of, is_table
from rulekit.core.id_lists import transposed, true_cells
from rulekit.core.notices import notify
from rulekit.core.ragged import Ragged, firsts


@dataclass(frozen=True, eq=False)
class Baskets:
    """Baskets as ids into ``items``. No basket holds an id twice; an empty one still counts.

    >>> baskets = as_baskets([["tea", "jam", "tea"], []])
    >>> len(baskets), baskets.items, [sorted(basket) for basket in baskets]
    (2, ['jam', 'tea'], [['jam', 'tea'], []])
    """

    rows: Ragged
    items: list[Any]
    weights: np.ndarray | None = None
    notices: tuple[str, ...] = ()  # given while the file was read
    source: str | None = None  # that file
    keys: pd.Index | None = None  # each basket's value in the basket column of a long table
    places: np.ndarray | None = (
        None  # after a shuffle: partition * 2**32 + position, of first lines
    )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[list[Any]]:
        return ([self.items[i] for i in row] for row in self.rows.tolist())

    def __repr__(self) -> str:
        return f"Baskets({len(self):,} baskets, {len(self.items):,} items)"

    def take(self, positions: np.ndarray) -> "Baskets":
        weights = None if self.weights is None else self.weights[positions]
        keys = None if self.keys is None else self.keys[positions]
        return Baskets(self.rows.take(positions), self.items, weights, keys=keys)


def as_baskets(
    data: Any, *, basket: Hashable | None = None, item: Hashable | None = None, weights: Any = None
) -> Baskets:
    """Return lists of items, a one-hot frame or matrix, or a long table as baskets.

    A long table has a line for each item of each basket, in the columns ``basket`` and ``item``.
    ``weights`` has a number for each basket, or names a column of the table.

    >>> lines = pd.DataFrame({"order": [7, 8, 7], "product": ["jam", "tea", "tea"]})
    >>> list(as_baskets(lines, basket="order", item="product"))
    [['jam', 'tea'], ['tea']]
    """
    if basket is not None or item is not None:
        return _from_long(data, basket, item, weights)
    if is_table(data):
        data, weights = split_weights(data, weights)
    baskets = _unweighted(data)
    if weights is None:
        return baskets
    return replace(baskets, weights=as_weights(weights, len(baskets)))


def from_entries(offsets: np.ndarray, values: Any) -> Baskets:
    """Make basket ``i`` of ``values[offsets[i]:offsets[i + 1]]``, an Arrow or NumPy array.

    >>> list(from_entries(np.array([0, 3, 3]), pa.array(["tea", None, "tea"])))
    [['tea'], []]
    """
    codes, labels = encode_values(values[offsets[0] : offsets[-1]])
    return Baskets(*relabel(Ragged(np.asarray(offsets, np.int64) - offsets[0], codes), labels))


def split_weights(table: Any, weights: Any) -> tuple[pd.DataFrame, Any]:
    """Return a table in pandas; if ``weights`` names a column, take that column out of it.

    >>> frame, weights = split_weights(pd.DataFrame({"tea": [1], "n": [3]}), "n")
    >>> frame.columns.tolist(), weights.tolist()
    (['tea'], [3])
    """
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    if not isinstance(weights, str):
        return frame, weights
    column = column_of(frame, weights)
    return frame.drop(columns=column.name), column


def _unweighted(data: Any) -> Baskets:
    if isinstance(data, Baskets):
        return data
    if isinstance(data, pd.DataFrame):
        if not is_one_hot(data):
            raise RulekitError(
                "This table is not one-hot: it has cells other than 0 and 1. If it has a line for "
                "each item of each basket, name the two columns with basket= and item=."
            )
        return Baskets(*relabel(frame_rows(data), data.columns.tolist()))
    if hasattr(data, "tocsr"):
        return Baskets(matrix_rows(data), list(range(data.shape[1])))
    if isinstance(data, np.ndarray) and data.ndim == 2 and is_binary(data):
        return Baskets(true_cells(np.asarray(data, bool)), list(range(data.shape[1])))
    if hasattr(data, "to_arrow"):
        data = data.to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray) and hasattr(data.type, "value_field"):
        import pyarrow.compute as pc

        ends = np.cumsum(pc.list_value_length(data).fill_null(0).to_numpy(), dtype=np.int64)
        return from_entries(np.append(0, ends), pc.list_flatten(data))
    lists = _as_lists(data)
    if lists and isinstance(lists[0], list | tuple) and set(map(type, lists[0])) == {bool}:
        raise RulekitError(
            "These lists hold True and False, not items. For one-hot rows, give a DataFrame or "
            "a NumPy array."
        )
    return Baskets(*relabel(*encode_lists(lists)))


def _as_lists(data: Any) -> list[Any]:
    if isinstance(data, str | bytes | os.PathLike) or not isinstance(data, Iterable):
        raise RulekitError(
            f"Expected baskets, such as a list of lists, not a {type(data).__name__}. "
            "To read a file, use read_baskets()."
        )
    if isinstance(data, list):
        return data
    return list(data.values() if isinstance(data, Mapping) else data)


def _from_long(table: Any, basket: Hashable, item: Hashable, weights: Any) -> Baskets:
    if basket is None or item is None or not is_table(table):
        raise RulekitError(
            "basket= and item= go together: they name two columns of a table that has a line "
            "for each item of each basket."
        )
    numbers, keys = pd.factorize(_long_column(table, basket))
    codes, labels = encode_values(_long_column(table, item))
    named = numbers >= 0
    if not named.all():
        notify(f"Left out the lines with no value in {basket!r}: {(~named).sum():,} of them.")
        numbers, codes = numbers[named], codes[named]
    if isinstance(weights, str):
        weights = _basket_weights(_long_column(table, weights).to_numpy()[named], numbers)
    elif isinstance(weights, Mapping | pd.Series):
        weights = pd.Series(weights).reindex(keys)
    rows, items = relabel(group_lines(numbers, len(keys), codes), labels)
    return Baskets(rows, items, as_weights(weights, len(keys)), keys=keys)


def group_lines(numbers: np.ndarray, n_baskets: int, codes: np.ndarray) -> Ragged:
    """Gather the lines' ``codes`` by the ``numbers`` of their baskets.

    >>> group_lines(np.array([0, 1, 0]), 2, np.array([7, 8, 9])).tolist()
    [[7, 9], [8]]
    """
    if (numbers[1:] >= numbers[:-1]).all():
        return Ragged.from_lengths(np.bincount(numbers, minlength=n_baskets), codes)
    return transposed(Ragged.singles(numbers), n_baskets).renamed(codes)


def _long_column(table: Any, name: Hashable) -> pd.Series:
    names = list(
        table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else table.columns
    )
    name = find_name(name, names, "column")
    if names.count(name) > 1:
        raise RulekitError(f"Several columns are named {name!r}. Give each its own name.")
    return table[name] if isinstance(table, pd.DataFrame) else table[name].to_pandas()


def _basket_weights(of_lines: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    weights = of_lines[firsts(numbers)]
    as_weights(of_lines, len(of_lines))
    if (weights[numbers] != of_lines).any():
        raise RulekitError("The lines of a basket differ in weight. Give them all the same one.")
    return weights
