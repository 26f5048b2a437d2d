"""Cutting Parquet files into parts of a size that a worker can hold, all with one schema."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from rulekit.core.errors import RulekitError, listed
from rulekit.read.tables import PANDAS_INDEX, Columns, arrow_columns, is_text, register_pandas_types

Reader = Callable[[], Columns]

_PART_CELLS = 10_000_000


def parquet_readers(
    paths: list[str], only: Callable[[list[str]], list[str]] | None
) -> tuple[list[Reader], list[Reader]]:
    """Return a reader for each part, and those of a first pass, which needs only the text.

    Folders such as ``year=2024`` give a column. ``only`` picks the columns to read.
    """
    from pyarrow import dataset

    register_pandas_types()
    base = os.path.commonpath(list(map(os.path.dirname, paths)))
    while "=" in os.path.basename(base):  # all the files are in one such folder
        base = os.path.dirname(base)
    try:
        files = dataset.dataset(paths, partitioning="hive", partition_base_dir=base)
        fragments = list(files.get_fragments())
        schemas = [files.schema, *(fragment.physical_schema for fragment in fragments)]
        schema = pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
    except (pa.ArrowException, OSError) as error:
        raise RulekitError(f"Cannot read the Parquet files as one table: {error}") from error
    check_same_columns(
        *(part.physical_schema.names for part in fragments if part.metadata.num_rows)
    )
    names = only(schema.names) if only else schema.names
    most_rows = _PART_CELLS // max(len(names), 4)
    parts = [part for fragment in fragments for part in _cut(fragment, most_rows)]
    if not parts:
        raise RulekitError("None of the files has any rows. Check the export that wrote them.")
    texts = [] if only else [name for name in names if is_text(schema.field(name).type)]
    meta = arrow_columns(schema.empty_table().select(names))
    return (
        [partial(_read, part, schema, names) for part in parts],
        [partial(_read, part, schema, texts, meta) for part in (parts if texts else parts[:1])],
    )


def check_same_columns(*names: Iterable[str]) -> None:
    """Refuse files that do not all have the same columns. An index that pandas stored is none."""
    sets = [{name for name in own if not name.startswith(PANDAS_INDEX)} for own in names]
    if sets and (odd := sorted(set.union(*sets) - set.intersection(*sets))):
        raise RulekitError(
            f"Only some of the files have the columns {listed(odd)}. Give all the same columns."
        )


def _cut(fragment: Any, most_rows: int) -> Iterator[Any]:
    """Join a file's row groups while they fit. One row group is the least that can be read."""
    run: list[int] = []
    rows = 0
    for group in fragment.row_groups:
        if rows and rows + group.num_rows > most_rows:
            yield fragment.subset(row_group_ids=run)
            run, rows = [], 0
        run.append(group.id)
        rows += group.num_rows
    if rows:
        yield fragment.subset(row_group_ids=run)


def _read(part: Any, schema: pa.Schema, names: list[str], rest: Columns | None = None) -> Columns:
    register_pandas_types()
    try:
        return (rest or {}) | arrow_columns(part.to_table(schema=schema, columns=names))
    except (pa.ArrowException, OSError) as error:
        raise RulekitError(f"Cannot read {part.path!r} as Parquet: {error}") from error
