"""Reading a table from a file."""

import io
from collections.abc import Collection, Hashable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike
from rulekit.core.frames import check_width, find_columns
from rulekit.core.notices import notify_grouped, recorded
from rulekit.core.threads import thread_map
from rulekit.read.arff import read_arff
from rulekit.read.delimited import find_separator
from rulekit.read.grids import ReadOptions, rows_grid, text_grid
from rulekit.read.headers import column_names
from rulekit.read.opening import STDIN, as_path, file_format, opened, read_utf8
from rulekit.read.workbooks import sheet_rows
from rulekit.table.missing import Codes, Missing, codes_by_column, without_codes
from rulekit.table.storage import Origins, Storage, clean_text, converted_storage
from rulekit.text.arrays import Text
from rulekit.text.dates import plain_dates
from rulekit.text.meanings import RETYPED, Meaning, Style, find_style, interpret
from rulekit.text.numerals import plain_numbers

_SHORT = 50_000
PANDAS_INDEX = "__index_level_"  # how the name of a stored index starts, if it has none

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
    missing: Missing = None,
) -> pd.DataFrame:
    r"""Read delimited text, Excel, Parquet or ARFF, compressed or not.

    Parameters
    ----------
    path : str or path
        A local file, whose name gives its format; ``"-"`` is standard input.
    sep : str, optional
        The separator of delimited text: one character, or ``"tab"``. By default it is found.
    encoding : str, default "utf-8-sig"
        The encoding of a text file. It is never guessed.
    sheet : str or int, optional
        A worksheet's name, or its number from 1. By default, the first visible one with a table.
    header_row : int, optional
        The row of column names, from 1; 0 if there is none. By default it is found.
    decimal : {".", ","}, optional
        The decimal mark, where a column's own values do not show it, as in ``1,234``.
    dayfirst : bool, optional
        Whether ``01/02/2024`` is in February, where a column's own values do not show it.
    numeric : list of names
        Columns to read as numbers or dates; anything else in them is missing.
    categorical : list of names
        Columns that keep their text, as categories.
    missing : list or dict, optional
        Values that stand for "missing", such as ``[-999, "unknown"]``, or such a list for each
        of some columns.

    Returns
    -------
    DataFrame
        The table. ``attrs["notices"]`` lists what was skipped or converted.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("fees.csv").write_text("Fees\n\nplan;fee\nbasic; 1.200,50 €\nplus;?\n", "utf-8")
    >>> read_table("fees.csv")
        plan     fee
    0  basic  1200.5
    1   plus     NaN
    """
    path, style = as_path(path), Style(decimal, dayfirst)
    with recorded() as notices:
        columns = read_columns(path, ReadOptions(encoding, sep, sheet, header_row))
        frame, meanings = typed_frame(columns, style, numeric, categorical, missing)
        announce(meanings, path)
    frame.attrs.update(notices=notices, source=None if path == STDIN else path)
    return frame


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
        return dict(read_arff(data))
    return arrow_columns(text_grid(*find_separator(data, options.sep), options))


def arrow_columns(table: pa.Table) -> Columns:
    check_width(table.num_columns)
    # In a short table, each chunk costs more in calls than its cells do.
    table = table.combine_chunks() if len(table) < _SHORT else table
    names = column_names([name.strip() for name in table.column_names], table.num_columns)
    return {
        name: column.cast(pa.large_string()) if is_text(column.type) else as_series(column)
        for name, column in zip(names, table.columns, strict=True)
        if not name.startswith(PANDAS_INDEX)
    }


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def register_pandas_types() -> None:
    """Teach Arrow pandas' periods and intervals, which it would read as bare numbers."""
    pa.array(pd.array([], "period[D]"))  # pandas registers them all when it first converts one


def _read_parquet(path: str) -> pa.Table:
    from pyarrow import parquet

    register_pandas_types()
    with opened(path) as stream:
        try:
            return parquet.ParquetFile(io.BytesIO(stream.read())).read()
        except pa.ArrowException as error:
            raise RulekitError(f"Cannot read {path!r} as Parquet: {error}") from error


def typed_frame(
    columns: Columns,
    given: Style,
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    missing: Missing = None,
) -> tuple[pd.DataFrame, dict[str, Meaning]]:
    """Give each column of text the type that its cells mean; also return those meanings."""
    forced, kept = find_columns(columns, numeric=numeric, categorical=categorical)
    codes = codes_by_column(missing, columns)
    texts, storages = clean_texts(columns, codes)
    names = [name for name in texts if name not in kept]
    style = find_style([texts[name] for name in names], given)
    read = thread_map(lambda name: interpret(texts[name], name, style, name in forced), names)
    meanings = {name: meaning for name, (_, meaning) in zip(names, read, strict=True)}
    typed = dict(zip(names, thread_map(lambda pair: as_series(pair[0]), read), strict=True))
    origins = file_origins(texts, storages, meanings, codes)
    return finished_frame(columns | texts | typed, kept, origins), meanings


def clean_texts(columns: Columns, codes: Codes) -> tuple[dict[str, Text], dict[str, Storage]]:
    """Clean the columns of text, also of the cells that the user calls missing."""
    names = [name for name, column in columns.items() if not isinstance(column, pd.Series)]
    texts, storages = {}, {}
    for name, pair in zip(names, thread_map(clean_text, [columns[n] for n in names]), strict=True):
        texts[name], storages[name] = pair
        if name in codes:
            words = pa.array([str(code).strip() for code in codes[name]], texts[name].type)
            texts[name] = pc.if_else(pc.is_in(texts[name], words), None, texts[name])
    return texts, storages


def file_origins(
    texts: dict[str, Text], storages: dict[str, Storage], meanings: dict[str, Meaning], codes: Codes
) -> Origins:
    """Say how the file wrote each column, and how a database that loaded it might hold it."""
    converted = {
        n: converted_storage(storages[n], texts[n], m.kind, m.notation.with_codes(codes.get(n, ())))
        for n, m in meanings.items()
    }
    return Origins({n: m.notation for n, m in meanings.items()}, codes, storages | converted)


def finished_frame(columns: Columns, kept: Collection[str], origins: Origins) -> pd.DataFrame:
    """Put converted columns and ``kept`` text in a frame that knows how its file wrote them."""
    cells = {}
    for name, column in columns.items():
        column = without_codes(as_series(column), origins.codes.get(name, ()))
        cells[name] = column.astype("category") if name in kept else column
    frame = pd.DataFrame(cells, copy=False)
    origins.attach(frame)
    return frame


def announce(meanings: dict[str, Meaning], path: str = "") -> None:
    """Give the notices about what was converted."""
    notify_grouped((name, remark) for name in meanings for remark in meanings[name].remarks)
    if file_format(path) == "parquet":  # there, text is a type that somebody chose
        notify_grouped((name, RETYPED) for name in meanings if meanings[name].kind != "text")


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
        return as_series(plain_numbers(text) or plain_dates(text) or text)

    return pd.DataFrame({name: kept(column) for name, column in columns.items()}, copy=False)


def as_series(values: Text | pd.Series) -> pd.Series:
    """Convert as pandas would, but never to objects or floats where that loses the type."""
    if isinstance(values, pd.Series):
        return values
    if values.null_count and values.type == pa.bool_():
        return values.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
    if values.null_count and values.type == pa.int64():
        ends = pc.min_max(values).as_py().values()
        if any(abs(end or 0) > 2**53 for end in ends):
            return values.to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    return values.to_pandas(date_as_object=False)
