"""Reading a folder or a pattern of files as one Dask frame, with the meanings of ``read_table``."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa

from rulekit.baskets.options import BasketOptions
from rulekit.core.errors import RulekitError
from rulekit.core.frames import find_columns
from rulekit.core.notices import collect_notices, counted, notify, public
from rulekit.core.partitions import Partitions
from rulekit.read.baskets import named_frame
from rulekit.read.grids import ReadOptions
from rulekit.read.opening import NoRows, file_format
from rulekit.read.parquet_parts import Reader, check_same_columns, parquet_readers
from rulekit.read.tables import (
    Columns,
    announce,
    as_series,
    clean_texts,
    file_origins,
    finished_frame,
    read_columns,
)
from rulekit.table.missing import Missing, codes_by_column
from rulekit.table.storage import Storage
from rulekit.table.tallies import Tally, add_tallies, digest
from rulekit.text.arrays import as_text
from rulekit.text.meanings import Style, find_meaning, find_style

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")
_MOST_NOTICES = 5
# Every part gets the same type, whether or not its own numbers are whole or it has blanks.
_PART_TYPES = {"numbers": "float64", "booleans": "boolean"}


def find_files(name: str) -> list[str] | None:
    """List the files of a folder or a pattern, in order; give None for the name of one file.

    >>> find_files("sales.csv") is None
    True
    """
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        found = glob.glob(os.path.join(glob.escape(path), "**", "*"), recursive=True)
        # Spark and others leave files such as _SUCCESS beside the data.
        found = [f for f in found if os.sep + "_" not in os.sep + os.path.relpath(f, path)]
        found = [f for f in found if any(s in os.path.basename(f).lower() for s in _SUFFIXES)]
        found = [f for f in found if not f.lower().endswith(".txt")] or found
    elif os.path.exists(path) or "://" in path or not set("*?[") & set(path):
        return None
    else:
        found = glob.glob(path, recursive=True)
    if not (files := list(filter(os.path.isfile, found))):
        raise RulekitError(f"There are no CSV or Parquet files at {name!r}. Check the path.")
    return sorted(map(os.path.abspath, files), key=_natural)


def _natural(path: str) -> list[Any]:
    """Put part.2 before part.10, so that the rows come in the order they were written."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", path))]


def read_many_tables(
    paths: list[str],
    options: ReadOptions,
    given: Style,
    numeric: Collection[Hashable] = (),
    categorical: Collection[Hashable] = (),
    missing: Missing = None,
) -> Any:
    """Return a Dask frame. A first pass over the text settles one type for each column."""
    readers, surveyed = _readers(paths, options)
    first = _Digest.of_all(surveyed, missing)
    meta, codes = first.meta, codes_by_column(missing, first.meta)
    forced, kept = find_columns(meta, numeric=numeric, categorical=categorical)
    texts = {name: as_text(tally.values) for name, tally in first.texts.items() if name not in kept}
    style = find_style(list(texts.values()), given)
    meanings = {
        name: find_meaning(text, first.texts[name].counts, name, style, name in forced)
        for name, text in texts.items()
    }
    announce(meanings, paths[0])
    origins = file_origins(texts, first.storages, meanings, codes)

    def finish(columns: Columns) -> pd.DataFrame:
        typed = {name: columns[name] for name in meta} | clean_texts(columns, codes)[0]
        for name, meaning in meanings.items():
            series = as_series(meaning.convert(typed[name], name))
            typed[name] = series.astype(_PART_TYPES.get(meaning.kind, series.dtype))
        return finished_frame(typed, kept, origins)

    return _frame(readers, finish, meta)


def read_many_lines(
    paths: list[str], options: ReadOptions, baskets: BasketOptions, given: Style
) -> Any:
    """Return a Dask frame of the columns of long tables that ``baskets`` needs."""
    readers, surveyed = _readers(paths, options, lambda names: baskets.found_in(names).used)
    meta = _Digest.of_all(surveyed).meta
    return _frame(readers, partial(named_frame, options=baskets, style=given, whole=False), meta)


def require_dask() -> None:
    if not (find_spec("dask") and find_spec("distributed")):
        raise RulekitError(
            "Reading many files, or on a cluster, needs Dask. "
            "Install rulekit with its dask extra, or give a single file."
        )


def _readers(
    paths: list[str], options: ReadOptions, only: Callable[[list[str]], list[str]] | None = None
) -> tuple[list[Reader], list[Reader]]:
    """Return a reader for each part, and those that a first pass must call."""
    require_dask()
    parquet = [file_format(path) == "parquet" for path in paths]
    if all(parquet):
        return parquet_readers(paths, only)
    if any(parquet):
        raise RulekitError("The files mix Parquet with other formats. Give a pattern, like *.csv.")
    readers: list[Reader] = [partial(_read_file, path, options) for path in paths]
    return readers, readers


def _read_file(path: str, options: ReadOptions) -> Columns:
    try:
        return read_columns(path, options)
    except NoRows:
        return {}
    except RulekitError as error:
        raise RulekitError(f"In {os.path.basename(path)!r}: {error}") from None


@dataclass(frozen=True, eq=False)
class _Digest:
    """Enough of some parts to type their columns as if they were one file."""

    meta: Columns  # without rows
    texts: dict[str, Tally]
    notices: list[str]
    storages: dict[str, Storage]

    @classmethod
    def of_all(cls, readers: list[Reader], missing: Missing = None) -> "_Digest":
        from dask import delayed

        parts = [
            delayed(partial(cls.of, read, missing), name=f"digest-{uuid4()}")() for read in readers
        ]
        whole = Partitions(parts, lazy=True).sum()
        if not whole.meta:
            raise RulekitError("None of the files has any rows. Check the export that wrote them.")
        for notice, times in Counter(whole.notices).most_common(_MOST_NOTICES):
            files = f"In {counted(times, 'file')}: "
            notify(files + notice, files + public([notice])[0])
        return whole

    @classmethod
    def of(cls, read: Reader, missing: Missing) -> "_Digest":
        with collect_notices() as notices:
            columns = read()
        texts, storages = clean_texts(columns, codes_by_column(missing, columns) if columns else {})
        tallies = {name: digest(as_series(text)) for name, text in texts.items() if len(text)}
        return cls({n: _emptied(c) for n, c in columns.items()}, tallies, notices, storages)

    def __add__(self, other: "_Digest") -> "_Digest":
        check_same_columns(*filter(None, (self.meta, other.meta)))
        both = bool(self.texts and other.texts)
        texts = add_tallies(self.texts, other.texts) if both else self.texts or other.texts
        storages = self.storages | {
            n: s | self.storages.get(n, s) for n, s in other.storages.items()
        }
        return _Digest(self.meta or other.meta, texts, self.notices + other.notices, storages)


def _emptied(column: pa.ChunkedArray | pd.Series) -> pa.ChunkedArray | pd.Series:
    return column[:0].copy() if isinstance(column, pd.Series) else pa.chunked_array([], column.type)


def _frame(readers: list[Reader], finish: Callable[[Columns], pd.DataFrame], meta: Columns) -> Any:
    import dask
    import dask.dataframe as dd
    from dask.dataframe.utils import clear_known_categories

    empty = clear_known_categories(finish(meta))
    # Dask would otherwise turn every column of objects, such as decimals, into text.
    with dask.config.set({"dataframe.convert-string": False}):
        load = partial(_load, finish, meta)
        return dd.from_map(load, readers, meta=empty, enforce_metadata=False)


def _load(finish: Callable[[Columns], pd.DataFrame], meta: Columns, read: Reader) -> pd.DataFrame:
    with collect_notices():  # the first pass gave them
        return finish(read() or meta)
