"""Baskets: a set of items for each row, from any form in which users hold them."""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.baskets.items import encode_lists, encode_values, relabel, split_cells, tidy_labels
from rulekit.baskets.layouts import BasketLayout, find_layout
from rulekit.baskets.long_tables import gather_lines, notify_lines, number_keys
from rulekit.baskets.one_hot import (
    TOTAL,
    frame_rows,
    is_binary,
    is_one_hot,
    matrix_rows,
    pivot_rows,
)
from rulekit.baskets.options import GO_TOGETHER, BasketOptions, ColumnNames, Hierarchy
from rulekit.baskets.outcome import check_outcome, check_split
from rulekit.baskets.samples import frame_sample, is_packed
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import BasketsLike, Weights, as_weights, column_of, is_table
from rulekit.core.id_lists import true_cells
from rulekit.core.notices import notify
from rulekit.core.partitions import is_dask
from rulekit.core.ragged import Ragged

_MOST_COLUMNS_JUDGED = 200  # to tell a table from baskets; more would tell nothing new


@dataclass(frozen=True, eq=False)
class Baskets:
    """Baskets as ids into ``items``. No basket holds an id twice; an empty one still counts.

    Iterating gives each basket as a list of its items.

    Attributes
    ----------
    rows
        The ids of each basket's items.
    items
        The distinct items, in order.
    weights
        A weight for each basket, or None.
    notices, source
        What was said while the baskets were read, and the file that they were read from.
    keys
        What names each basket in its table, or None.
    values
        What each entry of ``rows.ids`` is worth, or None.
    columns
        A frame with a row for each basket, of the columns that describe it as a whole, or None.
    hierarchy
        The category of each item that has one, or None.

    Examples
    --------
    >>> baskets = as_baskets([["tea", "jam", "tea"], []])
    >>> len(baskets), baskets.items, [sorted(basket) for basket in baskets]
    (2, ['jam', 'tea'], [['jam', 'tea'], []])
    """

    rows: Ragged
    items: list[Any]
    weights: np.ndarray | None = None
    notices: tuple[str, ...] = ()
    source: str | None = None
    keys: pd.Index | None = None
    places: np.ndarray | None = None  # after a shuffle: partition * 2**32 + position of first line
    values: np.ndarray | None = None
    columns: pd.DataFrame | None = None
    hierarchy: Mapping[Any, Any] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[list[Any]]:
        return ([self.items[i] for i in row] for row in self.rows.tolist())

    def __repr__(self) -> str:
        return f"Baskets({len(self):,} baskets, {len(self.items):,} items)"

    def take(self, positions: np.ndarray) -> "Baskets":
        """Keep some of the baskets, with all that is known of them.

        Parameters
        ----------
        positions
            An array of the baskets' positions, counted from 0.

        Returns
        -------
        Baskets
            Those baskets in that order, with the same ``items``.

        Examples
        --------
        >>> list(as_baskets([["tea"], ["jam"]]).take(np.array([1])))
        [['jam']]
        """
        values, columns = self.values, self.columns
        if values is not None:
            values = values[Ragged(self.rows.offsets, np.arange(len(values))).take(positions).ids]
        return Baskets(
            self.rows.take(positions),
            self.items,
            weights=None if self.weights is None else self.weights[positions],
            keys=None if self.keys is None else self.keys[positions],
            places=None if self.places is None else self.places[positions],
            values=values,
            columns=None if columns is None else columns.iloc[positions].reset_index(drop=True),
            hierarchy=self.hierarchy,
        )


def as_baskets(
    data: BasketsLike,
    *,
    layout: str | None = None,
    basket: ColumnNames = None,
    item: Hashable = None,
    quantity: Hashable = None,
    value: Hashable = None,
    price: Hashable = None,
    columns: ColumnNames = None,
    hierarchy: Hierarchy = None,
    placeholders: Collection[Any] | None = None,
    keep_empty: bool = False,
    weights: Weights = None,
) -> Baskets:
    """Return lists of items, a frame in any layout, or a one-hot matrix as baskets.

    Parameters
    ----------
    data
        Lists of items, a pandas, Polars or Arrow table, a NumPy array or a SciPy matrix.
    layout : {"rows", "id-rows", "lists", "one-hot", "long"}, optional
        How a table holds its baskets: one a row with an item in each cell, the same after a first
        cell that is no item, one a row listed in a single cell, a column for each item, or a line
        for each item of each basket. By default this is decided from the cells.
    basket
        The column that names the basket, or a list of columns that do so together.
    item
        The column of items. With ``basket``, it makes the table a long one.
    quantity
        A long table's column of quantities. Lines with 0 or less, such as returns, are left out.
        By default it is the column with a name such as ``Quantity`` or ``qty``; False keeps all.
    value, price
        A long table's column of what each line is worth in all, or else of what one unit is.
    columns
        Columns that describe the whole basket, such as its customer, date or country.
    hierarchy
        A mapping from items to categories, or the long table's column of categories.
    placeholders
        The words that stand for no item; by default ``NONE``, ``nan``, ``N/A`` and the like.
    keep_empty
        Count a basket that has only returns or placeholders as an empty one.
    weights
        A number for each basket, or the name of their column.

    Returns
    -------
    Baskets
        The baskets, in the order in which they first appear.

    Examples
    --------
    >>> lines = pd.DataFrame({"order": [7, 8, 7], "product": ["jam", "tea", "tea"]})
    >>> list(as_baskets(lines, basket="order", item="product"))
    [['jam', 'tea'], ['tea']]
    """
    options = BasketOptions(
        layout, basket, item, quantity, value, price, columns, hierarchy, placeholders, keep_empty
    )
    return make_baskets(data, options, weights)


def make_baskets(data: Any, options: BasketOptions, weights: Any = None) -> Baskets:
    """Do the work of :func:`as_baskets`."""
    options.refuse_table()
    if is_dask(data):
        raise RulekitError("This needs the baskets in memory. Call compute() on the frame first.")
    if isinstance(data, pd.Series) and isinstance(next(iter(data.dropna()), None), str):
        data = data.to_frame("items")
    numeric = isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "iuf"
    if numeric and not is_binary(data) and 2 * np.count_nonzero(data) <= data.size:
        data = pd.DataFrame(data)  # quantities, or rows padded with 0
    if is_table(data) and options.is_long:
        return _from_long(data, options, weights)
    if is_table(data):
        data, weights = split_weights(data, weights)
        baskets = _from_frame(data, options)
    elif options.used or options.layout not in (None, "rows"):
        raise RulekitError(
            f"basket=, item=, columns= and layout= are for a table, and this is a "
            f"{type(data).__name__}. Leave them out."
        )
    else:
        baskets = _from_collection(data, options)
    if options.categories is not None:
        baskets = replace(baskets, hierarchy=options.categories)
    if weights is None:
        return baskets
    return replace(baskets, weights=as_weights(weights, len(baskets)))


def checked_baskets(data: Any, options: BasketOptions, weights: Any = None) -> Baskets:
    """Make baskets to look for rules in. Lists and one-hot frames are seldom misread."""
    baskets = make_baskets(data, options, weights)
    if is_table(data):
        if options.used or not isinstance(data, pd.DataFrame) or not is_one_hot(data):
            check_outcome(baskets.rows, baskets.items, options)
    elif not isinstance(data, Baskets):
        check_split(baskets.rows, baskets.items, options)
    return baskets


def holds_table(frame: pd.DataFrame, layout: str | None = None) -> bool:
    """Tell whether a frame that is not one-hot is a table of attributes, and not baskets.

    >>> holds_table(pd.DataFrame({"items": [["tea", "jam"], ["tea"]]}))
    False
    """
    if layout is not None or frame.empty:
        return layout in ("table", None)
    sample = frame_sample(frame.iloc[:, :_MOST_COLUMNS_JUDGED])
    found = find_layout(sample, BasketOptions(), frame=True)
    if found.kind == "table" and found.long_options:
        notify(f"Read a table. If it has a line for each item, give {found.long_options}.")
    return not found.unmistakable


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


def from_lists(lists: list[Any]) -> Baskets:
    """Take lists of items exactly as they are, with no placeholders and no other spellings."""
    return Baskets(*relabel(*encode_lists(lists)))


def from_cells(
    codes: Ragged, labels: list[Any], options: BasketOptions, padding: str | None = None
) -> Baskets:
    """Make a basket of each list of ``codes`` into ``labels``, which is rewritten in place."""
    if padding is not None:
        word = padding.removesuffix(".0")
        labels = [None if str(label).removesuffix(".0") == word else label for label in labels]
    return Baskets(*relabel(codes, tidy_labels(labels, options.no_items)))


def wide_baskets(frame: pd.DataFrame, layout: BasketLayout, options: BasketOptions) -> Baskets:
    """Make a basket of each row of a frame, but for a last one of totals."""
    keys = pd.Index(frame.iloc[:, layout.others[0]]) if 0 in layout.others else None
    held = frame.iloc[:, [at for at in range(frame.shape[1]) if at not in layout.others]]
    if layout.kind == "one-hot":
        names = [frame.index[-1], *frame.iloc[-1, list(layout.others)]]
        if any(TOTAL.fullmatch(str(name)) for name in names):
            notify("Skipped the last row, which holds totals.")
            held, keys = held[:-1], None if keys is None else keys[:-1]
        baskets = from_cells(pivot_rows(held), held.columns.get_level_values(-1).tolist(), options)
    elif layout.kind == "lists":
        cells = held.iloc[:, int(held.notna().any().argmax())]
        baskets = from_cells(*encode_lists(split_cells(cells)), options)
    else:
        codes, labels = encode_values(held.to_numpy(object).ravel())
        # pandas makes floats of whole numbers that have gaps beside them.
        labels = [int(x) if isinstance(x, float) and x.is_integer() else x for x in labels]
        lists = Ragged.from_lengths(np.full(len(held), held.shape[1]), codes)
        baskets = from_cells(lists, labels, options, layout.padding)
    return replace(baskets, keys=keys)


def _from_frame(frame: pd.DataFrame, options: BasketOptions) -> Baskets:
    described: dict[str, Any] = {}
    if options.used:
        found = options.found_in(frame.columns)
        if found.key_names:
            numbers, keys = number_keys(frame[found.key_names])
            if len(keys) < len(numbers):
                raise RulekitError(GO_TOGETHER)
            described["keys"] = keys
        if found.column_names:
            described["columns"] = frame[found.column_names].reset_index(drop=True)
        frame = frame.drop(columns=found.used) if found.item is None else frame[[found.item]]
    if frame.empty or (options.layout in (None, "one-hot") and is_one_hot(frame)):
        return Baskets(*relabel(frame_rows(frame), frame.columns.tolist()), **described)
    layout = find_layout(frame_sample(frame), options, 1 if options.used else None, frame=True)
    if options.item is not None and layout.kind != "lists":
        raise RulekitError(GO_TOGETHER)
    if layout.kind == "table":
        raise layout.refusal()
    layout.announce()
    if layout.start == 0:
        notify("Took the names of the columns for the first basket, as they are items.")
        names = [None if str(name).startswith("Unnamed: ") else name for name in frame.columns]
        frame = pd.DataFrame([names, *frame.to_numpy(object).tolist()], dtype=object)
    baskets = wide_baskets(frame.iloc[max(layout.start - 1, 0) :], layout, options)
    return replace(baskets, **described)


def _from_collection(data: Any, options: BasketOptions) -> Baskets:
    if isinstance(data, Baskets):
        return data
    if hasattr(data, "tocsr"):
        return Baskets(matrix_rows(data), list(range(data.shape[1])))
    if isinstance(data, np.ndarray) and data.ndim == 2 and is_binary(data):
        return Baskets(true_cells(np.asarray(data, bool)), list(range(data.shape[1])))
    if hasattr(data, "to_arrow"):
        data = data.to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray) and hasattr(data.type, "value_field"):
        codes, labels = encode_values(pc.list_flatten(data))
        lengths = pc.list_value_length(data).fill_null(0).to_numpy()
        return from_cells(Ragged.from_lengths(lengths, codes), labels, options)
    if isinstance(data, str | bytes | os.PathLike) or not isinstance(data, Iterable):
        raise RulekitError(
            f"Expected baskets, such as a list of lists, not a {type(data).__name__}. "
            "To read a file, use read_baskets()."
        )
    lists = list(data.values() if isinstance(data, Mapping) else data)
    if lists and isinstance(lists[0], list | tuple) and set(map(type, lists[0])) == {bool}:
        raise RulekitError(
            "These lists hold True and False, not items. For one-hot rows, give a DataFrame or "
            "a NumPy array."
        )
    return from_cells(*encode_lists(lists), options)


def _from_long(table: Any, options: BasketOptions, weights: Any) -> Baskets:
    known = table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else table.columns
    options = options.found_in(known)
    names = options.used
    if isinstance(weights, str):
        names = list(dict.fromkeys([*names, weights := find_name(weights, known, "column")]))
    lines = table[names] if isinstance(table, pd.DataFrame) else table.select(names).to_pandas()
    if lists_items(lines, options):
        if options.amount_names:
            raise RulekitError("A line's value is that of one item, but its cell lists several.")
        notify(f"Split the cells of {options.item!r} into items; layout='long' keeps them whole.")
        lines = lines.copy(deep=False)
        lines[options.item] = pd.Series(split_cells(lines[options.item]), lines.index, object)
        lines = lines.explode(options.item)
    fields, told = gather_lines(lines, options, weights)
    notify_lines(told)
    return Baskets(**fields)


def lists_items(lines: pd.DataFrame, options: BasketOptions) -> bool:
    """Tell whether the cells in a long table's column of items each list several."""
    if options.layout is not None or lines[options.item].dtype.kind in "iuf":
        return options.layout == "lists"
    rows = frame_sample(lines[[options.item, *options.key_names]])[1:]
    return is_packed([row[0] for row in rows], [str(row[1:]) for row in rows])
