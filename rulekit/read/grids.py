"""The rows and columns of a text file or a worksheet, as named columns of text."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError, check_whole, listed
from rulekit.core.frames import check_width
from rulekit.core.notices import counted, notify
from rulekit.read import delimited
from rulekit.read.headers import HEAD_ROWS, column_names, find_header
from rulekit.read.opening import NoRows
from rulekit.text.arrays import cleaned, matches, says_missing, surely_clean
from rulekit.text.meanings import NUMBER_OR_DATE

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum):?")
_PROSE = re.compile(r"[:*#`]|\s\S+\s")  # what tells a footnote from a row of one value
_MOST_FOOTNOTES = 10
_MOST_PADDING = 100  # cells made for each cell that the file has


@dataclass(frozen=True)
class ReadOptions:
    """Where the cells are in a file; None leaves it to be found."""

    encoding: str = "utf-8-sig"
    sep: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None

    @property
    def rows_to_header(self) -> int:
        return check_whole("header_row", self.header_row or 0, 0)

    def refuse_sheet(self, path: str) -> None:
        if self.sheet is not None:
            raise RulekitError(f"{path!r} is not a workbook, so it has no sheets. Leave sheet out.")


def text_grid(data: bytes, sep: str, options: ReadOptions) -> pa.Table:
    """Split delimited text into a table of text."""
    if sep == "," and options.sep is None and delimited.is_one_column(data):
        sep = delimited.NO_SEPARATOR
    first_line = re.match(rb"[^\r\n]*", data)
    if first_line and b'"' not in first_line[0]:
        check_width(first_line[0].rstrip(sep.encode()).count(sep.encode()) + 1)
    head, starts = delimited.head_rows(data, sep, HEAD_ROWS + options.rows_to_header)
    lines = (data[start:stop] for start, stop in pairwise(starts))
    spaced = {at for at, line in enumerate(lines) if f"{sep} ".encode() in line}
    header, first = find_header(head, options.header_row, spaced)
    width = len(next(filter(None, head[first:]), header or ()))
    check_width(width)
    columns = None
    if header is None or width == len(header):
        columns = delimited.split_columns(data, starts[first], sep, width)
    if columns is None:
        columns = _ragged_columns(delimited.split_rows(data, sep)[first:], header, first)
    return _table(columns, header)


def rows_grid(rows: pa.LargeListArray, options: ReadOptions) -> pa.Table:
    """Make a table of text from a worksheet's rows."""
    head = rows[: HEAD_ROWS + options.rows_to_header].to_pylist()
    header, first = find_header(head, options.header_row)
    return _table(_ragged_columns(rows[first:], header, first), header)


def _ragged_columns(rows: pa.LargeListArray, header: list[str] | None, above: int) -> list[Any]:
    lengths = np.diff(rows.offsets)
    width = int(lengths.max(initial=0)) if header is None else len(header)
    check_width(width)
    long = np.flatnonzero(lengths > width)
    extra = pc.list_slice(rows.take(long), width)
    spilt = long[np.asarray(pc.list_parent_indices(extra))[matches(extra.flatten(), r"\S")]]
    if len(spilt):
        raise RulekitError(
            f"Row {above + spilt[0] + 1:,} has {lengths[spilt[0]]:,} cells, but the header has "
            f"{width:,}. Put quotes around values that hold the separator, or set sep= (--sep) "
            "or header_row= (--header-row). For baskets, use read_baskets (--baskets)."
        )
    if width * len(rows) > max(_MOST_PADDING * lengths.sum(), 10**7):
        raise RulekitError(
            f"Most rows have far fewer cells than the {width:,} columns. "
            "For baskets, use read_baskets (--baskets)."
        )
    return delimited.as_columns(rows, width)


def _table(columns: list[Any], header: list[str] | None) -> pa.Table:
    names = column_names(header, len(columns))
    # A separator at the end of each line makes a column with no name and no values.
    kept = [
        at
        for at, column in enumerate(columns)
        if (header[at] if header else at < len(columns) - 1) or matches(column, r"\S").any()
    ]
    table = pa.table([columns[at] for at in kept], [names[at] for at in kept])
    table = _without_footer(table)
    table = _without(table, _rows_of(table, [""] * len(kept)), "empty row")
    if header and len(kept) > 1:
        repeats = _rows_of(table, [header[at] for at in kept])
        table = _without(table, repeats, "repeated header row")
    table = _without_total(_without_units(table))
    if not len(table):
        raise NoRows("The table is empty: a header but no rows. Check the export that wrote it.")
    if short := table.columns[-1].null_count:
        notify(f"Counted the cells that are absent from {counted(short, 'short row')} as missing.")
    return table


def _rows_of(table: pa.Table, cells: list[str]) -> np.ndarray:
    """Find the rows that hold exactly these cells. The first column rules out nearly all."""
    rows = None
    for column, cell in zip(table.columns, cells, strict=True):
        text = column if rows is None else column.take(rows)
        text = text if surely_clean(text) else pc.utf8_trim_whitespace(text)
        found = np.flatnonzero(np.asarray(pc.equal(text, cell).fill_null(not cell)))
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.zeros(0, int) if rows is None else rows


def _without(table: pa.Table, rows: np.ndarray, what: str) -> pa.Table:
    if not len(rows):
        return table
    notify(f"Skipped {counted(len(rows), what)}.")
    keep = np.ones(len(table), bool)
    keep[rows] = False
    return table.filter(keep)


def _cells(table: pa.Table, row: int) -> list[str]:
    return [(column[row].as_py() or "").strip() for column in table.columns]


def _value_columns(table: pa.Table) -> np.ndarray:
    """Find the columns that hold only numbers or dates in these few rows."""
    text = cleaned(pa.concat_arrays([column.combine_chunks() for column in table.columns]))
    shape = (table.num_columns, len(table))
    values, gaps = matches(text, NUMBER_OR_DATE).reshape(shape), says_missing(text).reshape(shape)
    return np.logical_and(values.any(axis=1), (values | gaps).all(axis=1))


def _without_footer(table: pa.Table) -> pa.Table:
    """Drop lone lines of text that an empty row, or their lack of separators, sets apart."""
    if table.num_columns < 2:
        return table
    end = row = len(table)
    while row > max(len(table) - _MOST_FOOTNOTES, 1):
        row -= 1
        first, *others = _cells(table, row)
        if any(others) or (first and not _PROSE.search(first)) or re.match(NUMBER_OR_DATE, first):
            break
        if not first or not table.column(1)[row].is_valid:
            end = row
    notes = [cell for cell in table.column(0)[end:].to_pylist() if cell and cell.strip()]
    if notes:
        skipped = "Skipped the text below the table"
        notify(f"{skipped}: {listed(notes, 2)}.", f"{skipped}.")
    return table[:end] if notes else table


def _without_units(table: pa.Table) -> pa.Table:
    """Drop a first row that has words over all the numbers, and nothing that the rest repeat."""
    if len(table) < 4:
        return table
    cells, numeric = np.array(_cells(table, 0), object), _value_columns(table[1:21])
    over = pa.array(cells[numeric], pa.string())
    dashes = matches(over, "^-$") & matches(over, "^-?$").all()  # for "no unit"
    worded = ~says_missing(cleaned(over)) | dashes
    if not worded.any() or matches(over, NUMBER_OR_DATE).any():
        return table
    if not all(re.fullmatch(r"|-|[(\[].*[)\]]", cell) for cell in cells[~numeric]):
        return table
    units = listed(over.filter(worded).unique().to_pylist())
    skipped = "Skipped a row of units below the header"
    notify(f"{skipped}: {units}.", f"{skipped}.")
    return table[1:]


def _without_total(table: pa.Table) -> pa.Table:
    if len(table) < 3:
        return table
    cells = _cells(table, len(table) - 1)
    words = [at for at, cell in enumerate(cells) if cell and not re.match(NUMBER_OR_DATE, cell)]
    if len({cells[at] for at in words}) != 1 or not _TOTAL.fullmatch(label := cells[words[0]]):
        return table
    if sum(map(bool, cells)) < 2 or pc.sum(pc.equal(cleaned(table[words[0]]), label)).as_py() > 1:
        return table
    notify(f"Skipped the last row, which holds totals ({label!r}).")
    return table[:-1]
