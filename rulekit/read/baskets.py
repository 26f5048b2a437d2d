"""Reading baskets from a file."""

import re
from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.baskets.baskets import Baskets, from_cells, make_baskets, wide_baskets
from rulekit.baskets.items import is_bracketed
from rulekit.baskets.layouts import BasketLayout, find_layout
from rulekit.baskets.options import BasketOptions, ColumnNames, Hierarchy
from rulekit.baskets.outcome import check_outcome
from rulekit.baskets.samples import MANY_ROWS, sample_positions
from rulekit.core.errors import RulekitError, listed
from rulekit.core.files import PathLike
from rulekit.core.id_lists import id_counts
from rulekit.core.notices import collect_notices, counted, notify, recorded
from rulekit.core.ragged import Ragged
from rulekit.read.delimited import as_columns, find_separator, split_rows
from rulekit.read.grids import ReadOptions
from rulekit.read.opening import STDIN, as_path, file_format, opened, read_utf8
from rulekit.read.tables import Columns, announce, as_series, read_columns, typed_frame
from rulekit.read.workbooks import sheet_rows
from rulekit.text.arrays import cleaned, matches
from rulekit.text.meanings import Style

_REMARKS = re.compile(rb"(?:[#%] [^\r\n]*[\r\n]+)+")
# A list that ends a line and has no quotes round it, so that its commas would part columns.
_BARE_LIST = re.compile(
    rb'(?m)^([^"\r\n\[{(]*[,;\t]|)(\[.*\]|\{.*\}|^(?:frozenset|c)?\(.*\)),?(?=\r?$)'
)
_JSON = re.compile(rb'\s*(\[\s*[\[{]|\{\s*"[^"]*"\s*:)')
_HEAD_BYTES = 2**18


def read_baskets(
    path: PathLike,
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
    sep: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> Baskets:
    r"""Read baskets from delimited text, Excel, Parquet or ARFF, compressed or not.

    Parameters
    ----------
    path
        The file, or ``"-"`` for standard input.
    layout, basket, item, quantity, value, price, columns, hierarchy, placeholders
        How the file holds its baskets, as for :func:`as_baskets`.
    keep_empty
        Count an empty line between baskets as an empty basket, and likewise a basket of a long
        table that has only returns or placeholders.
    sep, encoding, sheet, header_row
        Where the cells are, as for :func:`read_table`. With ``header_row=0`` no line is a header.
    decimal, dayfirst
        How ``value``, ``price`` and ``columns`` are written, as for :func:`read_table`.

    Returns
    -------
    Baskets
        The baskets, with what was decided or left out in their ``notices``.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("sales.csv").write_text("tea,jam\nwhole milk\n")
    >>> [sorted(basket) for basket in read_baskets("sales.csv")]
    [['jam', 'tea'], ['whole milk']]
    """
    options = BasketOptions(
        layout, basket, item, quantity, value, price, columns, hierarchy, placeholders, keep_empty
    )
    cells = ReadOptions(encoding, sep, sheet, header_row)
    return file_baskets(path, options, cells, Style(decimal, dayfirst))


def file_baskets(
    path: PathLike, options: BasketOptions, cells: ReadOptions, style: Style, carts: bool = False
) -> Baskets:
    """Do the work of :func:`read_baskets`. ``carts`` may be single or unknown items."""
    path = as_path(path)
    options.refuse_table()
    with recorded() as notices:
        if options.used or file_format(path) in ("parquet", "arff"):
            columns = read_columns(path, cells)
            baskets = make_baskets(named_frame(columns, options, style), options)
        else:
            baskets = _from_lines(path, options, cells, carts)
        if not baskets.items:
            where = "file" if options.item is None else f"column {options.item!r}"
            raise RulekitError(f"The {where} has no items. Check the export that wrote it.")
        if not carts:
            check_outcome(baskets.rows, baskets.items, options)
    return replace(baskets, notices=tuple(notices), source=None if path == STDIN else path)


def named_frame(
    columns: Columns, options: BasketOptions, style: Style, whole: bool = True
) -> pd.DataFrame:
    """Keep the columns that are needed. Keys and items stay text, and amounts become numbers.

    The columns that describe a basket get their types here only if this is the ``whole`` table.
    """
    found = options.found_in(columns)
    kept = {name: columns[name] for name in (found.used if options.is_long else columns)}
    frame = pd.DataFrame({name: _stripped(column) for name, column in kept.items()}, copy=False)
    names = [*found.amount_names, *(found.column_names if whole else ())]
    if open_columns := {name: kept[name] for name in names if name != found.item}:
        typed, meanings = typed_frame(open_columns, style, found.amount_names)
        announce(meanings)
        frame[list(typed)] = typed
    return frame


def _stripped(column: pa.ChunkedArray | pd.Series) -> pd.Series:
    return column if isinstance(column, pd.Series) else as_series(cleaned(column))


def holds_baskets(path: PathLike, cells: ReadOptions) -> bool:
    """Tell from its start whether a file plainly holds baskets, and not a table of attributes."""
    path = as_path(path)
    if file_format(path) in ("parquet", "arff"):
        return False  # these are frames already, and are judged as such
    try:
        with collect_notices():
            rows, numbered = _rows_of(path, cells, BasketOptions(), whole=False)
            return numbered or _layout_of(rows, BasketOptions(), cells).unmistakable
    except (RulekitError, UnicodeError, LookupError):
        return False  # reading it as a table will name the fault


def _rows_of(
    path: str, cells: ReadOptions, options: BasketOptions, whole: bool = True
) -> tuple[pa.LargeListArray, bool]:
    """Split a file into rows of cells; also tell whether it is numbers with spaces between."""
    if file_format(path) == "excel":
        rows = sheet_rows(path, cells.sheet)
    else:
        cells.refuse_sheet(path)
        data = read_utf8(path, cells.encoding) if whole else _head(path, cells.encoding)
        if _JSON.match(data):
            raise RulekitError("The file is JSON. Load it in Python, and give it to as_baskets().")
        if data.startswith(b"```"):  # copied from Markdown
            data = data.partition(b"\n")[2].removesuffix(b"```").rstrip(b"\r\n")
        if cells.header_row is None and (remarks := _REMARKS.match(data)):
            _tell_skipped(remarks[0].decode().splitlines())
            data = data[remarks.end() :]
        if cells.sep in (None, " ") and options.layout in (None, "rows") and _is_fimi(data):
            return split_rows(data, " "), whole or b" " in data.strip()
        if _BARE_LIST.match(data[-_HEAD_BYTES:].splitlines()[-1] if data else b""):
            data = _BARE_LIST.sub(lambda m: b'%b"%b"' % (m[1], m[2].replace(b'"', b'""')), data)
        rows = split_rows(*find_separator(data, cells.sep, ragged=True))
    if options.layout in (None, "id-rows", "one-hot") and _are_whole_lines(rows):
        notify("Each line is in a single cell, which was split; layout='rows' keeps it whole.")
        data = "\n".join((cells.sep or ",").join(row) for row in rows.to_pylist()).encode()
        rows = split_rows(*find_separator(data, cells.sep, ragged=True))
    return rows, False


def _head(path: str, encoding: str) -> bytes:
    with opened(path) as stream:
        start = stream.read(_HEAD_BYTES)
    text = start.decode(encoding, "ignore")
    return (text if len(start) < _HEAD_BYTES else text.rpartition("\n")[0]).rstrip().encode()


def _is_fimi(data: bytes) -> bool:
    """Tell whether the text is whole numbers with spaces between them."""
    digits_only = not data.translate(None, b"0123456789 \t\r\n")
    return digits_only and (b" " in data or b"\t" not in data)


def _are_whole_lines(rows: pa.LargeListArray) -> bool:
    """Tell whether each line was quoted whole, or pasted into a sheet's first column."""
    if np.diff(rows.offsets)[len(rows) > 2 :].max(initial=0) > 1:  # the header may be split
        return False
    cells = rows[:1000].flatten().to_pylist()
    joined = [cell for cell in cells if re.search(r"[,;|\t]", cell) and not is_bracketed(cell)]
    return 10 * len(joined) > len(cells)


def _layout_of(rows: pa.LargeListArray, options: BasketOptions, cells: ReadOptions) -> BasketLayout:
    above = max(cells.rows_to_header - 1, 0)
    below = rows[above:]
    sample = below.take(sample_positions(len(below), len(rows.values) / max(len(rows), 1)))
    return find_layout([[]] * above + sample.to_pylist(), options, cells.header_row)


def _from_lines(path: str, options: BasketOptions, cells: ReadOptions, carts: bool) -> Baskets:
    rows, numbered = _rows_of(path, cells, options)
    layout = BasketLayout("rows", cells.rows_to_header)
    if not numbered:
        layout = _layout_of(rows, options, cells)
    if layout.kind == "table":
        raise layout.refusal()
    above = rows[: layout.start].flatten().to_pylist()
    in_use = layout.names if layout.names and layout.kind != "rows" else ()
    if cells.header_row is None and (words := [c for c in above if c.strip() not in ("", *in_use)]):
        _tell_skipped(words)
    rows = rows[layout.start :]
    if layout.kind == "rows":
        baskets = _from_rows(rows, layout, options, numbered)
        filled = baskets.rows.lengths > 0
    else:
        width = max(int(np.diff(rows.offsets).max()), len(layout.names or ()))
        frame = pd.DataFrame(dict(enumerate(map(_stripped, as_columns(rows, width)))))
        if layout.names is not None:
            frame.columns = [*layout.names, *[""] * width][:width]
        baskets = wide_baskets(frame, layout, options)
        filled = frame.notna().any(axis=1).to_numpy()[: len(baskets)]
    if layout.kind != "rows" or layout.others or layout.padding:
        layout.announce()
    baskets = _without_empty_lines(baskets, np.flatnonzero(filled), options.keep_empty)
    if not (carts or numbered or layout.others or layout.names or cells.header_row is not None):
        baskets = _without_titles(baskets)
    return replace(baskets, hierarchy=options.categories)


def _tell_skipped(words: list[Any]) -> None:
    notice = "Skipped {} above or below the baskets; header_row=0 (--header-row 0) keeps it."
    notify(notice.format(listed(words, 2)), notice.format("the text"))


def _from_rows(
    rows: pa.LargeListArray, layout: BasketLayout, options: BasketOptions, numbered: bool
) -> Baskets:
    keys = None
    if layout.others:
        keys = pd.Index(_stripped(as_columns(rows, 1)[0]))
        rows = pc.list_slice(rows, len(layout.others))
    encoded = rows.flatten().dictionary_encode()
    labels = pc.utf8_trim_whitespace(encoded.dictionary)
    if numbered and matches(labels, r"^(0|[1-9]\d{0,17})?$").all():
        labels = cleaned(labels).cast(pa.int64())
    offsets = np.asarray(rows.offsets)
    codes = Ragged(offsets - offsets[0], np.array(encoded.indices, np.int32))
    return replace(from_cells(codes, labels.to_pylist(), options, layout.padding), keys=keys)


def _without_empty_lines(baskets: Baskets, filled: np.ndarray, keep_empty: bool) -> Baskets:
    if not len(filled):
        return baskets
    between = np.arange(filled[0], filled[-1] + 1)
    if len(between) > len(filled) and not keep_empty:
        notify(
            f"Skipped {counted(len(between) - len(filled), 'empty line')}; "
            "keep_empty=True (--keep-empty) counts each as a basket."
        )
    kept = between if keep_empty else filled
    return baskets if len(kept) == len(baskets) else baskets.take(kept)


def _without_titles(baskets: Baskets) -> Baskets:
    """Drop first lines, and a last sentence, that share no item, if nearly all baskets do."""
    rows, counts = baskets.rows, id_counts(baskets.rows, len(baskets.items))
    if len(rows) <= MANY_ROWS or all((counts[rows[at]] > 1).any() for at in (0, len(rows) - 1)):
        return baskets
    strange = (np.bincount(rows.owners, counts[rows.ids] > 1, len(rows)) == 0) & (rows.lengths > 0)
    start, stop = int(strange.argmin()), len(rows)
    if strange[-1] and re.search(r": |\s\S+\s", str(baskets.items[rows[stop - 1][0]])):
        stop -= 1
    if start > 3 or stop - start == len(rows) or 100 * strange[start:stop].sum() > len(rows):
        return baskets
    kept = rows.take(np.arange(start, stop))
    present = id_counts(kept, len(counts)) > 0
    _tell_skipped(list(compress(baskets.items, ~present)))
    return Baskets(kept.renamed(np.cumsum(present) - 1), list(compress(baskets.items, present)))
