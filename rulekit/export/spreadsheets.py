"""Writing a table as CSV, Excel or Parquet, with text that stays text."""

import datetime as dt
import io
import math
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.files import PathLike, atomic_write, suffix_of
from rulekit.core.limits import check_limit
from rulekit.text.arrays import Text

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 2**20 - 1, 2**14, 2**15 - 1
_OTHER_FORMATS = "Write CSV or Parquet."
_STARTS_FORMULA = r"^(?:[\t\r]|\s*[-+=@])"
_HARMLESS = r"^\s*(?:-+|[-+]?\.?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+|%)?)\s*$"


def write_table(frame: pd.DataFrame, path: PathLike, *inputs: PathLike | None) -> None:
    """Write a frame without its index, in the format of the suffix. Never replace ``inputs``.

    >>> from pathlib import Path
    >>> write_table(pd.DataFrame({"item": ["=1+1"], "count": [-2]}), "items.csv")
    >>> print(Path("items.csv").read_text())
    "item","count"
    "'=1+1",-2
    """
    writer = WRITERS[suffix_of(path, WRITERS)]
    with atomic_write(path, *inputs) as scratch, open(scratch, "wb") as stream:
        writer(frame, stream)


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """Write UTF-8, with an apostrophe before any text that a spreadsheet would run as a formula."""
    from pyarrow import csv

    columns = [_guarded(_as_arrow(column, "mM")) for _, column in frame.items()]
    names = _guarded(pa.array(map(str, frame.columns), pa.string())).to_pylist()
    csv.write_csv(pa.table(columns, names=names), stream)


def _write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from pyarrow import parquet

    columns = [_as_arrow(column) for _, column in frame.items()]
    parquet.write_table(pa.table(columns, names=list(map(str, frame.columns))), stream)


def _write_excel(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # In memory, as an archive that meets a full disk complains again when it is collected.
    archive = io.BytesIO()
    try:
        _fill_workbook(frame, archive)
    except FileCreateError as error:  # from its scratch files
        traceback.clear_frames(error.__traceback__)  # ends the archive while it can still write
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    stream.write(archive.getbuffer())


def _fill_workbook(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    check_excel_size(*frame.shape)
    columns = [_as_arrow(column, "m") for _, column in frame.items()]
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(stream, options | {"use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, list(map(str, frame.columns)), book.add_format({"bold": True}))
        row = 0
        for batch in pa.table(columns, names=[""] * len(columns)).to_batches(2**12):
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                sheet.write_row(row := row + 1, 0, map(_excel_value, cells))


WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": write_csv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}


def check_excel_size(n_rows: int, n_columns: int = 1) -> None:
    """Refuse a table that does not fit on a sheet."""
    check_limit(n_rows, _EXCEL_ROWS, "rows for one Excel sheet", _OTHER_FORMATS)
    check_limit(n_columns, _EXCEL_COLUMNS, "columns for one Excel sheet", _OTHER_FORMATS)


def _as_arrow(column: pd.Series, kinds_as_text: str = "") -> Text:
    """Convert a column. One of mixed or nested values, or of ``kinds_as_text``, becomes text."""
    if column.dtype.kind not in kinds_as_text:
        try:
            values = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
        else:
            if pa.types.is_dictionary(values.type):
                values = values.cast(values.type.value_type)
            if not values.type.num_fields and not isinstance(values.type, pa.BaseExtensionType):
                return values
    return pa.array(column.astype(str).mask(column.isna()), pa.large_string(), from_pandas=True)


def _guarded(values: Text) -> Text:
    if values.type not in (pa.string(), pa.large_string()):
        return values
    risky = pc.match_substring_regex(values, _STARTS_FORMULA)
    if not pc.any(risky).as_py():
        return values
    risky = pc.and_not(risky, pc.match_substring_regex(values, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(values, 0, 0, "'"), values)


def _excel_value(value: Any) -> Any:
    """Turn into text what a cell cannot hold."""
    if isinstance(value, float):
        fits = math.isfinite(value)
    elif isinstance(value, int):
        fits = abs(value) < 10**15
    elif isinstance(value, dt.date):
        fits = value.year > 1900 and getattr(value, "tzinfo", None) is None
    else:
        fits = not isinstance(value, bytes)
    return value if fits else str(value)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    size = len(text.encode("utf-16-le")) // 2
    check_limit(size, _EXCEL_CHARACTERS, "characters for one Excel cell", _OTHER_FORMATS)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style)
