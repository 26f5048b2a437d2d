"""Reading baskets from a file."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.baskets.baskets import Baskets, as_baskets, from_entries
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.files import PathLike
from rulekit.core.notices import counted, notify, recorded
from rulekit.read import basket_layouts
from rulekit.read.delimited import find_separator, split_rows
from rulekit.read.grids import ReadOptions, rows_grid
from rulekit.read.opening import STDIN, as_path, file_format, read_utf8
from rulekit.read.tables import Columns, arrow_columns, as_series, read_columns
from rulekit.read.workbooks import sheet_rows
from rulekit.text.arrays import cleaned, matches

_REMARKS = re.compile(rb"(?:[#%] [^\r\n]*[\r\n]+)+")


def read_baskets(
    path: PathLike,
    *,
    basket: Hashable | None = None,
    item: Hashable | None = None,
    sep: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    header_row: int | None = None,
    keep_empty: bool = False,
) -> Baskets:
    r"""Read a file of one basket a line, a one-hot table, or a long table; ``"-"`` is stdin.

    A long table has a line for each item of each basket, in the columns ``basket`` and ``item``.
    Empty lines between baskets are skipped, unless ``keep_empty`` counts them as empty baskets.
    The other options are those of :func:`read_table`.

    >>> from pathlib import Path
    >>> _ = Path("sales.csv").write_text("tea,jam\nwhole milk\n")
    >>> [sorted(basket) for basket in read_baskets("sales.csv")]
    [['jam', 'tea'], ['whole milk']]
    """
    path, layout = as_path(path), ReadOptions(encoding, sep, sheet, header_row, keep_empty)
    with recorded() as notices:
        if basket is not None or item is not None:
            lines = long_table(read_columns(path, layout), basket, item)
            _report_blank_items(lines.iloc[:, 1])
            baskets = as_baskets(lines, basket=lines.columns[0], item=lines.columns[1])
        elif file_format(path) in ("parquet", "arff"):
            baskets = _from_typed(read_columns(path, layout))
        else:
            baskets = _from_lines(path, layout)
    return replace(baskets, notices=tuple(notices), source=None if path == STDIN else path)


def long_table(columns: Columns, basket: Hashable | None, item: Hashable | None) -> pd.DataFrame:
    """Keep the two columns of a long table; their text stays text."""
    names = [find_name(name, columns, "column") for name in (basket, item) if name is not None]
    if len(set(names)) < 2:
        raise RulekitError(
            "basket= and item= (--basket, --item) go together: they name two different columns "
            "of a table that has a line for each item of each basket."
        )
    return pd.DataFrame({name: _stripped(columns[name]) for name in names}, copy=False)


def _stripped(column: pa.ChunkedArray | pd.Series) -> pd.Series:
    return column if isinstance(column, pd.Series) else as_series(cleaned(column))


def _report_blank_items(items: pd.Series) -> None:
    if items.isna().all():
        raise RulekitError(f"The column {items.name!r} has no items. Name another with item=.")
    if blank := int(items.isna().sum()):
        notify(f"Found no item in {items.name!r} on {counted(blank, 'line')}; the baskets count.")


def _from_lines(path: str, layout: ReadOptions) -> Baskets:
    fimi = False
    if file_format(path) == "excel":
        rows = sheet_rows(path, layout.sheet)
    else:
        layout.refuse_sheet(path)
        data = read_utf8(path, layout.encoding)
        if layout.header_row is None and (remarks := _REMARKS.match(data)):
            notify(f"Skipped the remarks from {remarks[0].splitlines()[0].decode()!r}.")
            data = data[remarks.end() :]
        fimi = layout.sep in (None, " ") and _is_fimi(data)
        data, sep = find_separator(data, " " if fimi else layout.sep, ragged=True)
        rows = split_rows(data, sep)
    if not fimi and basket_layouts.is_one_hot(rows, layout):
        return basket_layouts.one_hot_baskets(arrow_columns(rows_grid(rows, layout)))
    if layout.header_row is None and not fimi:
        rows = basket_layouts.basket_rows(rows, layout.keep_empty)
    else:
        rows = rows[layout.rows_to_header :]
    baskets = _from_rows(rows, fimi, layout.keep_empty)
    if baskets.rows.lengths.max() == 1 and layout.sep is None and not fimi:
        notify("Each line holds a single item; sep= (--sep) names another separator, such as ' '.")
    return baskets


def _is_fimi(data: bytes) -> bool:
    """Tell whether the text is whole numbers with spaces between them."""
    digits_only = not data.translate(None, b"0123456789 \t\r\n")
    return digits_only and (b" " in data or b"\t" not in data)


def _from_rows(rows: pa.LargeListArray, numbered: bool, keep_empty: bool) -> Baskets:
    encoded = rows.flatten().dictionary_encode()
    labels = cleaned(encoded.dictionary)
    if numbered and matches(labels.drop_null(), r"^(0|[1-9]\d{0,17})$").all():
        labels = labels.cast(pa.int64())
    offsets = np.asarray(rows.offsets)
    baskets = from_entries(offsets - offsets[0], labels.dictionary_encode().take(encoded.indices))
    if pc.any(pc.equal(pc.utf8_trim_whitespace(encoded.dictionary), "?")).as_py():
        notify("Took '?' for a missing item.")
    filled = np.flatnonzero(baskets.rows.lengths)
    if not len(filled):
        raise RulekitError("The file has no items. Check the export that wrote it.")
    between = np.arange(filled[0], filled[-1] + 1)
    if len(between) > len(filled) and not keep_empty:
        notify(
            f"Skipped {counted(len(between) - len(filled), 'empty line')}; "
            "keep_empty=True (--keep-empty) counts each as a basket."
        )
    kept = between if keep_empty else filled
    return baskets if len(kept) == len(baskets) else baskets.take(kept)


def _from_typed(columns: Columns) -> Baskets:
    """Read a column of lists, or else a one-hot table."""
    lists = [
        column
        for column in columns.values()
        if isinstance(column, pd.Series)
        and any(map(pd.api.types.is_list_like, column.dropna()[:1]))
    ]
    if len(lists) == 1:
        return as_baskets(pa.array(lists[0], from_pandas=True))
    return basket_layouts.one_hot_baskets(columns)
