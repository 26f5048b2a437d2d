"""Evidence about a layout: a sample of rows as text, and what its cells and names look like."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.items import is_bracketed, split_cell
from rulekit.text.numerals import ANY_NUMBER

Cells = list[list[str]]  # rows, or columns; "" is a blank

MANY_ROWS = 20  # fewer do not show that a value never recurs
_SAMPLE_CELLS = 10_000
_MOST_TITLES = 10
is_number = re.compile(ANY_NUMBER).match
has_digit = re.compile(r"\d").search
names_items = re.compile(
    r"(?i)(items?|products?|articles?|skus?|itemsets?|description)(\(s\))?"
    r"[ _.-]?(\d*|names?|ids?|codes?|desc\w*|list|bought|purchased)"
).fullmatch
names_baskets = re.compile(
    r"(?i:(tid|index|(basket|transaction|trans|order|invoice|receipt|bill|member|customer)s?)"
    r"[ _.-]?(id|no\.?|nr|number|#)?|(.*[\W_])?id)|.*[a-z]I[dD]"
).fullmatch


def sample_positions(n_rows: int, width: float) -> np.ndarray:
    """Pick runs of rows from all along the data, as sorted rows may start unlike the rest."""
    run = int(np.clip(_SAMPLE_CELLS / 4 / max(width, 1), _MOST_TITLES, 100))
    starts = np.linspace(0, max(n_rows - run, 0), 4).astype(int)
    return np.unique(starts[:, None] + np.arange(min(run, n_rows)))


def frame_sample(frame: pd.DataFrame) -> Cells:
    """Write the names and some rows of a frame as a file would have them."""
    rows = frame.iloc[sample_positions(*frame.shape)].to_numpy(object).tolist()
    return [list(map(_cell_text, row)) for row in [frame.columns.get_level_values(-1), *rows]]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int | float):
        return str(cell).removesuffix(".0") if cell == cell else ""
    if pd.api.types.is_list_like(cell):
        return str(list(cell))
    return "" if pd.isna(cell) else str(cell).removesuffix(".0")


def below_titles(rows: Cells) -> int:
    """Find the first row of the grid, below lines that are set apart or that have one cell."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    gaps = [at for before, at in pairwise(filled) if at > before + 1]
    top = max((at for at in gaps if at <= _MOST_TITLES), default=0)
    above = {cell for row in rows[:top] for cell in row if cell}
    is_rare = 2 * len(gaps) <= len(filled) - 2
    if not (top and is_rare and all(map(above.isdisjoint, rows[top:]))) or _goes_on(rows, top):
        top = 0
    wide = (at for at in filled if top <= at <= _MOST_TITLES and _is_wide(rows[at]))
    return next(wide, next((at for at in filled if at >= top), 0))


def _goes_on(rows: Cells, top: int) -> bool:
    """Tell whether rows with IDs, or the numbers under a header, go on after a gap."""
    before, after = next(filter(any, reversed(rows[:top]))), rows[top]
    heads = len(before) == len(after) > 2 and all(before[1:]) and not any(map(is_number, before))
    has_ids = has_digit(before[0]) and has_digit(after[0])
    return bool(has_ids or (heads and any(map(is_number, after))))


def _is_wide(row: list[str]) -> bool:
    """Tell a row of the grid from a title, which pandas may repeat above each column."""
    is_title = len(row) > 2 and not row[0] and len(set(row) - {""}) == 1
    return any(row[1:]) and not is_title


def is_packed(cells: list[str], keys: Sequence[str] = ()) -> bool:
    """Tell whether cells list items, and are not names such as "milk, whole" or decimals.

    Beside ``keys`` that repeat from row to row, as a long table's do, that takes more evidence.

    >>> is_packed(["tea,jam", "jam"]), is_packed(["milk, whole", "milk, skimmed", "tea"])
    (True, False)
    """
    if not re.search(r"[,;|\t\n\[({]", "".join(cells)):
        return False
    cells = list(filter(None, cells))
    if sum(map(is_bracketed, cells)) > 0.8 * len(cells):
        return any("," in cell or cell[0] != "(" for cell in cells)
    if all(map(is_number, cells)):
        return False
    lists = {cell: split_cell(cell) for cell in set(cells)}
    # An item is found alone and in company, or at several places in a list.
    places = defaultdict(set)
    for items in lists.values():
        for at, item in enumerate(items):
            places[item].add(at if len(items) > 1 else -1)
    company = [item for cell in cells if len(lists[cell]) > 1 for item in lists[cell]]
    moving = sum(len(places[item]) > 1 for item in company)
    is_long = 4 * sum(a == b for a, b in pairwise(keys)) > len(keys)
    return 5 * len(company) > len(cells) and moving > (0.7 if is_long else 0.1) * len(company)


def is_worded(cells: list[str]) -> bool:
    """Tell a column of words from one of numbers, in which a stray word is an error."""
    counts = Counter(filter(None, cells))
    return 10 * sum(n for cell, n in counts.items() if not is_number(cell)) > counts.total()


def digit_share(cells: list[str]) -> float:
    return sum(bool(has_digit(cell)) for cell in cells) / len(cells)


def is_series(names: list[str]) -> bool:
    """Tell whether names are one stem with a running number, as ``V1, V2`` or ``0, 1, 2`` are."""
    stem = names[0][:-1] if names else ""
    series = ([f"{stem}{start + at}" for at in range(len(names))] for start in (0, 1))
    return bool(names) and names in series


def names_places(rows: Cells) -> bool:
    """Tell whether the first row only names the places in a basket, as ``Item 1, Item 2`` does."""
    first, *below = rows or [[]]
    names = [name for name in first if name and not names_baskets(name)]
    cells = {cell for row in below for cell in row} - {""}
    if not (names and cells and (all(map(names_items, names)) or is_series(names))):
        return False
    if stem := names[-1].rstrip("0123456789"):
        return not any(cell.rstrip("0123456789") == stem for cell in cells)
    # Numbers above numbers are a header only as pandas writes it: in full, above padded rows.
    padded = all(len(row) == len(first) for row in below)
    return digit_share(list(cells)) < 0.5 or (padded and len(names) > 2 and names[0] == "0")


def find_padding(rows: Cells) -> str | None:
    """Find a word, such as 0, that fills up most rows of one length and is followed by no other."""
    if len({len(row) for row in rows}) > 1 or not all(map(all, rows)) or len(rows[0]) < 2:
        return None
    word, n_rows = Counter(row[-1] for row in rows).most_common(1)[0]
    tails = [row[row.index(word) :] for row in rows if word in row]
    trails = all(set(tail) == {word} for tail in tails) and all(row[0] != word for row in rows)
    repeats = any(len(tail) > 1 for tail in tails) or word in ("0", "0.0", "-1")
    return word if trails and repeats and 2 * n_rows > len(rows) else None


def are_sets(rows: Cells) -> bool:
    """Tell whether rows keep their blanks for the end, and seldom repeat a value."""
    padding = find_padding(rows)
    kept = [[cell for cell in row if cell and cell != padding] for row in rows]
    holes = sum(row[: len(items)] != items for row, items in zip(rows, kept, strict=True))
    repeats = sum(len(set(items)) < len(items) for items in kept)
    ragged = len(set(map(len, kept))) > 2
    return 20 * holes <= len(rows) and repeats <= len(rows) * (0.3 if ragged else 0.05)


def share_values(columns: Cells) -> bool:
    """Tell whether many cells hold a value that another column has too."""
    homes = Counter(cell for column in columns for cell in set(column))
    cells = [cell for column in columns for cell in column if cell]
    return 4 * sum(homes[cell] > 1 for cell in cells) > len(cells)
