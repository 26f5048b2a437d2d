"""Telling a file of one basket a line from a one-hot or a long table, which look much like one."""

import re
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.baskets.baskets import Baskets, as_baskets
from rulekit.core.errors import RulekitError, listed
from rulekit.core.notices import notify
from rulekit.read.grids import ReadOptions
from rulekit.read.tables import Columns, as_series
from rulekit.table.identifiers import is_id_name
from rulekit.text.arrays import BLANKS
from rulekit.text.cells import distinct_values, spelling_key

_ANSWERS = {"1": "0", "true": "false", "t": "f", "yes": "no", "y": "n", "x": ""}  # held: not held
_FLAGS = {*_ANSWERS, *_ANSWERS.values(), *BLANKS}
_ITEM_NAME = re.compile(
    r"(?i)(item|product|article|sku)(s|\(s\))?[ _.-]?(\d*|name|id|code|desc\w*)"
)
_BASKET_NAME = re.compile(
    r"(?i)tid|(basket|transaction|order|invoice|receipt|member|customer)[ _.-]?(no\.?|number|#)?"
)
_LONG = "If it has a line for each item, name two columns: basket= and item= (--basket, --item)."
_HEAD_CELLS = 50_000
_FEWEST_ROWS = 20  # to show that two columns have no value in common


def _head(rows: pa.LargeListArray) -> list[tuple[int, list[str]]]:
    """Return the first rows that have any cells, with their positions."""
    offsets = np.asarray(rows.offsets)
    count = np.clip(np.searchsorted(offsets, offsets[0] + _HEAD_CELLS), 5, 500)
    stripped = ([cell.strip() for cell in row] for row in rows[: int(count)].to_pylist())
    return [(at, row) for at, row in enumerate(stripped) if any(row)]


def _below_titles(head: list[list[str]]) -> list[list[str]]:
    return next((head[at:] for at, row in enumerate(head[:5]) if sum(map(bool, row)) > 1), head)


def is_one_hot(rows: pa.LargeListArray, layout: ReadOptions) -> bool:
    """Tell whether the first row names the items and the others only say yes or no to each."""
    head = _below_titles([row for _, row in _head(rows)])
    if layout.header_row == 0 or len(head) < 2 or any(len(row) != len(head[0]) for row in head):
        return False
    names, cells = (
        {spelling_key(c, True) for row in part for c in row[1:]} for part in (head[:1], head[1:])
    )
    # With two columns, "order, item" over "1, x" could as well be a long table.
    first = {spelling_key(row[0], True) for row in head[1:]}
    cells |= first if len(head[0]) == 2 else set()
    answers = any(yes in cells and cells <= {yes, no, *BLANKS} for yes, no in _ANSWERS.items())
    return answers and not names <= _FLAGS and cells != {"x"}


def one_hot_baskets(columns: Columns) -> Baskets:
    """Read a table with a column for each item, and perhaps a first one that numbers the rows."""
    held = {}
    for place, (name, column) in enumerate(columns.items()):
        positions, values = distinct_values(
            column if isinstance(column, pd.Series) else as_series(column)
        )
        keys = [spelling_key(value, True) for value in values[: 5 * len(_FLAGS)].tolist()]
        if set(keys) <= _FLAGS and len(keys) == len(values):
            held[name] = np.array([*(key in _ANSWERS for key in keys), False])[positions]
        elif place == 0 and len(values) == len(positions):
            notify(f"Took the column {name!r} for the baskets' numbers.")
        elif (
            len(held) > 2
            and place == len(columns) - 1
            and not pd.api.types.is_numeric_dtype(values)
        ):
            notify(f"Left out the last column, {name!r}: it does not say yes or no to an item.")
        else:
            raise RulekitError(
                f"The table is not one-hot: {name!r} holds {listed(values[:3].tolist())}. {_LONG}"
            )
    notify("Read the file as a one-hot table, with a column for each item.")
    return as_baskets(pd.DataFrame(held))


def basket_rows(rows: pa.LargeListArray, keep_empty: bool) -> pa.LargeListArray:
    """Return the rows without a title or a header such as ``item 1``; refuse any other table."""
    head = _head(rows)
    if len(head) < 2:
        return rows
    (at, first), *rest = head
    names = list(filter(None, first))
    below = {cell for _, row in rest for cell in row}
    header = all(map(_ITEM_NAME.fullmatch, names)) and not any(map(_ITEM_NAME.fullmatch, below))
    gaps = [later - earlier > 1 for (earlier, _), (later, _) in pairwise(head)]
    set_apart = (gaps[0] and not any(gaps[1:])) or _is_wordy(names[0], below, rows)
    title = len(names) == 1 and names[0] not in below and set_apart
    table = _below_titles([row for _, row in head])
    if header or (title and not keep_empty and len(rest) > 2 and not _is_table(table)):
        notify(f"Skipped the first line, {listed(names, 2)}; header_row=0 (--header-row) keeps it.")
        return rows[at + 1 :]
    if _is_table(table):
        raise RulekitError(
            f"The file looks like a table that starts with {listed(table[0])}, not like one basket "
            f"a line. {_LONG} header_row=0 (--header-row 0) reads every line as a basket."
        )
    return rows


def _is_wordy(cell: str, items: set[str], rows: pa.LargeListArray) -> bool:
    """Tell whether a cell has plainly more words than the items, and is in no other basket."""
    most = max(len(item.split()) for item in items)
    if len(rows) <= _FEWEST_ROWS or len(cell.split()) <= max(most, 2):
        return False
    return pc.sum(pc.match_substring(rows.flatten(), cell)).as_py() == 1


def _names_baskets(name: str) -> bool:
    return bool(_BASKET_NAME.fullmatch(name)) or (is_id_name(name) and name[-2:].lower() == "id")


def _is_table(rows: list[list[str]]) -> bool:
    first, *rest = rows
    names = list(filter(None, first))
    if len(names) < 2 or not rest:
        return False
    is_header = set(names).isdisjoint(cell for row in rest for cell in row)
    if is_header and any(map(_names_baskets, names)):
        return True
    if sum(len(row) == len(first) for row in rest) < 0.9 * len(rest):
        return False
    # A long table repeats each basket's number, and keeps the numbers and the items apart.
    columns = [list(filter(None, cells)) for cells in zip(*rest, strict=False)][:20]
    full = [set(cells) for cells in columns if len(cells) > 0.9 * len(rest)]
    apart = any(a.isdisjoint(b) for a, b in combinations(full, 2))
    numbered = any(
        1 < len(set(cells)) < len(cells)
        and all(re.search(r"\d", cell) for cell in cells)
        and len(set(cells)) == 1 + sum(a != b for a, b in pairwise(cells))
        for cells in columns
    )
    long_enough = len(rest) >= _FEWEST_ROWS
    return apart and (numbered and (is_header or long_enough) or is_header and long_enough)
