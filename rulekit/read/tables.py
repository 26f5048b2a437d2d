"""Reading a table from a file."""

import io
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError, check_choice
from rulekit.core.files import PathLike
from rulekit.core.frames import find_columns
from rulekit.core.limits import MAX_COLUMNS, check_limit
from rulekit.core.notices import Remark, notify_grouped, recorded
from rulekit.core.threads import thread_map
from rulekit.read.arff import read_arff
from rulekit.read.delimited import find_separator
from rulekit.read.grids import ReadOptions, rows_grid, text_grid
from rulekit.read.headers import column_names
from rulekit.read.opening import STDIN, as_path, file_format, opened, read_utf8
from rulekit.read.workbooks import sheet_rows
from rulekit.text import numerals
from rulekit.text.arrays import Text, cleaned, says_missing, spread
from rulekit.text.cells import kind_of, read_written
from rulekit.text.dates import plain_dates
from rulekit.text.meanings import (
    RETYPED,
    Meaning,
    Style,
    find_meaning,
    find_style,
    loss_remarks,
    plainly_text,
)

_SHORT = 50_000

# Text whose meaning is still open is in Arrow; what the file itself gave a type is a Series.
Columns = dict[str, pa.ChunkedArray | pd.Series]


def read_table(
    path: PathLike,
    *,
    sep: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
) -> pd.DataFrame:
    r"""Read delimited text, Excel, Parquet or ARFF, compressed or not; ``"-"`` is standard input.

    ``sheet`` is a name or a number, and like ``header_row`` counts from 1; ``header_row=0`` means
    that there is no header. ``decimal`` and ``dayfirst`` settle ``1,234`` and ``01/02/2024`` where
    the file does not. Columns named in ``numeric`` are read as numbers or dates whatever else they
    hold, and those in ``categorical`` keep their text. The notices about what was skipped or
    converted are also kept in ``attrs["notices"]``.

    >>> from pathlib import Path
    >>> _ = Path("fees.csv").write_text("Fees\n\nplan;fee\nbasic; 1.200,50 €\nplus;?\n", "utf-8")
    >>> read_table("fees.csv")
        plan     fee
    0  basic  1200.5
    1   plus     NaN
    """
    path, style = as_path(path), checked_style(decimal, dayfirst)
    with recorded() as notices:
        columns = read_columns(path, ReadOptions(encoding, sep, sheet, header_row))
        frame = typed_frame(columns, style, numeric, categorical)
        if file_format(path) == "parquet":  # there, text is a type that somebody chose
            texts = (name for name, column in columns.items() if not isinstance(column, pd.Series))
            notify_grouped((name, RETYPED) for name in texts if kind_of(frame[name]) != "text")
    frame.attrs.update(notices=notices, source=None if path == STDIN else path)
    return frame


def checked_style(decimal: str | None, dayfirst: bool | None) -> Style:
    return Style(
        check_choice("decimal", decimal, [".", ",", None]),
        check_choice("dayfirst", dayfirst, [True, False, None]),
    )


def read_columns(path: str, options: ReadOptions) -> Columns:
    """Read a file's columns without yet asking what their text means."""
    kind = file_format(path)
    if kind == "excel":
        return arrow_columns(rows_grid(sheet_rows(path, options.sheet), options))
    options.refuse_sheet(path)
    if kind == "parquet":
        return arrow_columns(_read_parquet(path))
    data = read_utf8(path, options.encoding)
    if kind == "arff":
        return read_arff(data)
    return arrow_columns(text_grid(*find_separator(data, options.sep), options))


def arrow_columns(table: pa.Table) -> Columns:
    check_limit(table.num_columns, MAX_COLUMNS, "columns", "Keep the ones that matter.")
    # In a short table, each chunk costs more in calls than its cells do.
    table = table.combine_chunks() if len(table) < _SHORT else table
    names = column_names([name.strip() for name in table.column_names], table.num_columns)
    return {
        name: column.cast(pa.large_string()) if is_text(column.type) else as_series(column)
        for name, column in zip(names, table.columns, strict=True)
        if not name.startswith("__index_level_")  # where pandas stores an unnamed index
    }


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _read_parquet(path: str) -> pa.Table:
    from pyarrow import parquet

    with opened(path) as stream:
        try:
            return parquet.ParquetFile(io.BytesIO(stream.read())).read()
        except pa.ArrowException as error:
            raise RulekitError(f"Cannot read {path!r} as Parquet: {error}") from error


def typed_frame(
    columns: Columns,
    given: Style,
    numeric: Collection[Hashable],
    categorical: Collection[Hashable],
    only: Collection[str] | None = None,
) -> pd.DataFrame:
    """Give each column of text, or ``only`` some, the type that its cells mean."""
    forced, kept = find_columns(columns, numeric=numeric, categorical=categorical)
    texts = {name: column for name, column in columns.items() if not isinstance(column, pd.Series)}
    style = find_style([text for name, text in texts.items() if name not in kept], given)

    def read(name: str) -> tuple[pd.Series, Iterable[Remark]]:
        column = columns[name]
        if name in kept:
            return (as_series(cleaned(column)) if name in texts else column).astype("category"), ()
        return _typed(column, name, style, name in forced) if name in texts else (column, ())

    names = [name for name in columns if only is None or name in only]
    results = dict(zip(names, thread_map(read, names), strict=True))
    notify_grouped((name, remark) for name, (_, remarks) in results.items() for remark in remarks)
    return pd.DataFrame({name: series for name, (series, _) in results.items()}, copy=False)


def written_frame(columns: Columns, plain_types: bool) -> pd.DataFrame:
    """Keep the text of each cell. ``plain_types`` converts columns of plain numbers or ISO dates.

    >>> written_frame({"fee": pa.chunked_array([["$5", " n/a"]])}, True)["fee"].tolist()
    ['$5', ' n/a']
    """

    def kept(column: pa.ChunkedArray | pd.Series) -> pd.Series:
        if isinstance(column, pd.Series):
            return column
        text = pc.if_else(pc.equal(column, ""), None, column)
        if not plain_types or pc.any(pc.starts_with(text, "+")).as_py():  # as in phone numbers
            return as_series(text)
        return as_series(numerals.plain_numbers(text) or plain_dates(text) or text)

    return pd.DataFrame({name: kept(column) for name, column in columns.items()}, copy=False)


def _typed(
    raw: pa.ChunkedArray, name: str, style: Style, force: bool
) -> tuple[pd.Series, Iterable[Remark]]:
    if (values := _plain_values(raw, name, style)) is not None:
        return as_series(values), ()
    text = cleaned(raw)
    sample = spread(text)
    if _plain_values(sample.filter(~says_missing(sample)), name, Style(".")):
        gaps = says_missing(text)
        if (values := _plain_values(pc.if_else(gaps, None, text), name, style)) is not None:
            kind = "dates" if pa.types.is_timestamp(values.type) else "numbers"
            return as_series(values), loss_remarks(pc.unique(text.filter(gaps)).drop_null(), kind)
    if not force and plainly_text(text):
        return as_series(text), ()
    encoded = text.combine_chunks().dictionary_encode()
    counts = np.bincount(encoded.indices.drop_null(), minlength=len(encoded.dictionary))
    meaning = find_meaning(encoded.dictionary, counts, name, style, force=force)
    if meaning.kind == "text":
        return as_series(text), meaning.remarks
    return converted(encoded, meaning), meaning.remarks


def _plain_values(text: Text, name: str, style: Style) -> Text | None:
    """Take the short way for numbers and dates as programs write them."""
    numbers = numerals.plain_numbers(text)
    if numbers is None:
        return plain_dates(text)
    if numbers.type != pa.int64() and style.decimal is None:
        numerals.check_points(text, name)
    return numbers if numbers.type == pa.int64() or style.decimal != "," else None


def converted(encoded: pa.DictionaryArray, meaning: Meaning) -> pd.Series:
    """Read each distinct value of cleaned text once, and hand the results out to the rows."""
    if meaning.kind == "booleans":
        values = pc.equal(pc.ascii_lower(encoded.dictionary), "true")
    else:
        values = pa.array(read_written(encoded.dictionary, meaning.notation), from_pandas=True)
    if meaning.kind == "numbers":
        with suppress(pa.ArrowInvalid):  # raised unless all are whole
            values = values.cast(pa.int64())
    return as_series(values.take(encoded.indices))


def as_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Convert as pandas would, but never to objects or floats where that loses the type."""
    if values.null_count and values.type == pa.bool_():
        return values.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
    if values.null_count and values.type == pa.int64():
        ends = pc.min_max(values).as_py().values()
        if any(abs(end or 0) > 2**53 for end in ends):
            return values.to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    return values.to_pandas(date_as_object=False)
