"""Deciding how rows of cells hold their baskets. This is the only place that does.

The evidence is the same for a file and for a frame: a sample of the rows as text, with a frame's
column names as the first. So a frame whose reader took a basket for the header loses nothing.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, zip_longest
from typing import Any

from rulekit.baskets.items import is_bracketed, split_cell
from rulekit.baskets.one_hot import TOTAL, answer_pair
from rulekit.baskets.options import BasketOptions
from rulekit.baskets.samples import (
    MANY_ROWS,
    Cells,
    are_sets,
    below_titles,
    digit_share,
    find_padding,
    has_digit,
    is_number,
    is_packed,
    is_series,
    is_worded,
    names_baskets,
    names_items,
    names_places,
    share_values,
)
from rulekit.core.errors import RulekitError, listed
from rulekit.core.notices import notify

_DESCRIPTIONS = {
    "rows": "one basket a row",
    "lists": "one basket a row, listed in one cell",
    "one-hot": "a column for each item",
}


@dataclass(frozen=True)
class BasketLayout:
    """Where the items are."""

    kind: str  # "rows", "lists", "one-hot", or "table", which includes long tables
    start: int = 0  # the first row of baskets
    names: tuple[str, ...] | None = None  # the header
    others: tuple[int, ...] = ()  # the columns that hold no items
    padding: str | None = None  # a word that fills up short rows
    unmistakable: bool = False  # whether no table of attributes looks like this

    def announce(self) -> None:
        names = dict(enumerate(self.names or ()))
        others = [names.get(at) or f"column {at + 1}" for at in self.others]
        notify(
            f"Read baskets with {_DESCRIPTIONS[self.kind]}"
            + (f", leaving out {listed(others, 3)}" if others else "")
            + (f" and the padding {self.padding!r}" if self.padding else "")
            + "; layout= (--layout) names another layout, or 'table'."
        )

    def refusal(self) -> RulekitError:
        """Say how to read as baskets what looks like a table."""
        names = [name for name in self.names or () if name]
        start = f" that starts with {listed(names)}" if names else ""
        return RulekitError(
            f"This looks like a table{start}, not like baskets. If it has a line for each item, "
            f"name two columns with basket= and item= ({self.long_options or '--basket, --item'}). "
            "If each row is a basket, say layout='rows' (--layout rows); or 'id-rows' if the first "
            "cell is no item, 'lists' if one cell lists the items, 'one-hot' if each has a column. "
            "columns= (--basket-column) sets aside other columns that hold no items."
        )

    @property
    def long_options(self) -> str | None:
        """The options that would read a long table, if its header suggests any."""
        names = self.names or ()
        item = next(filter(names_items, names), None)
        basket = next((name for name in names if names_baskets(name) and name != item), None)
        return f"--basket {basket!r} --item {item!r}" if basket and item else None


def find_layout(
    sample: Cells, options: BasketOptions, header_row: int | None = None, *, frame: bool = False
) -> BasketLayout:
    """Decide the layout from a ``sample`` of rows, as far as the user has not.

    >>> find_layout([["tea", "jam"], ["bun"]], BasketOptions()).kind
    'rows'
    >>> pivot = [["order", "tea", "jam"], ["71", "2", ""], ["72", "", "1"]]
    >>> layout = find_layout(pivot, BasketOptions())
    >>> layout.kind, layout.start, layout.others
    ('one-hot', 1, (0,))
    """
    given, blanks = options.layout, options.no_items
    rows = [[_blanked(cell.strip(), blanks) for cell in row] for row in sample]
    top = (0 if frame else below_titles(rows)) if header_row is None else max(header_row - 1, 0)
    grid = _Grid(rows, top, None if header_row is None else header_row > 0, frame)
    if not grid.body:
        return BasketLayout("rows", int(frame or bool(header_row)))
    if given in ("rows", "id-rows"):
        return grid.as_rows(given)
    if given is None:
        return grid.as_lists(False) or grid.as_one_hot(False) or grid.as_rows(None)
    found = grid.as_lists(True) if given == "lists" else grid.as_one_hot(True)
    if found is None:
        raise RulekitError(
            "Name the column that lists the items with item= (--item)."
            if given == "lists"
            else "The layout 'one-hot' needs a header that names the items, above numbers or "
            "answers such as yes and no. Name its row with header_row= (--header-row)."
        )
    return found


def _blanked(cell: str, blanks: frozenset[Any]) -> str:
    return "" if cell in blanks or cell.startswith("Unnamed: ") else cell


class _Grid:
    """The sample from the row that may be its header. Each ``as_`` method tries one layout."""

    def __init__(self, rows: Cells, top: int, has_header: bool | None, frame: bool) -> None:
        if frame and is_series(rows[0]) and rows[0][0] == "0" and names_places(rows[1:]):
            top, frame = 1, False  # its reader numbered the columns and kept the header as a row
        self.rows, self.top, self.has_header, self.frame = rows, top, has_header, frame
        self.start = top + (has_header is not False)
        # Below a header of several rows, pandas puts the name of the index on a row of its own.
        if 0 < top < len(rows) - 1 and rows[top - 1][:1] == [""] and any(rows[top - 1]):
            self.start += not any(rows[top + 1][1:])
        self.body = [row for row in rows[self.start :] if any(row)]
        self.columns: Cells = [list(cells) for cells in zip_longest(*self.body, fillvalue="")]
        first = rows[top] if top < len(rows) and has_header is not False else []
        # R writes no name above its row labels.
        short = len(first) + 1 == len(self.columns) == min(map(len, self.body), default=0)
        self.first = [""] * (short and len(self.body) > 2) + first
        self.names = (self.first + [""] * len(self.columns))[: len(self.columns)]

    def layout(self, kind: str, header: bool, others: Sequence[int], **more: Any) -> BasketLayout:
        if header if self.has_header is None else self.has_header:
            return BasketLayout(kind, self.start, tuple(self.first), tuple(others), **more)
        # With no header, the lines of one cell just above are baskets, unless those have labels.
        start = self.top
        while start and any(self.rows[start - 1]) and not others:
            start -= 1
        return BasketLayout(kind, start, None, tuple(others), **more)

    def is_key(self, at: int) -> bool:
        """Tell whether a column gives each row a name of its own."""
        cells, name = self.columns[at], self.names[at]
        if not all(cells) or len(set(cells)) < len(cells):
            return False
        leads = at == 0 and "0" not in cells[1:] and not answer_pair(cells)
        if all(map(is_number, cells)):  # a measurement may be different in each row too
            leads = leads and all(map(str.isdecimal, cells))
            leads = leads and (len(set(map(len, cells))) == 1 or cells == sorted(cells, key=int))
        return leads or (not name and any(self.names)) or bool(names_baskets(name))

    def as_lists(self, forced: bool) -> BasketLayout | None:
        filled = [at for at, cells in enumerate(self.columns) if any(cells)]
        keys = next((self.columns[at] for at in filled if names_baskets(self.names[at])), [])
        found = [at for at in filled if is_packed(self.columns[at], keys)]
        if forced and not found:
            found = [at for at in filled if len(filled) == 1 or not self.is_key(at)]
        if len(found) > 1:
            found = [at for at in found if names_items(self.names[at])]
        if len(found) != 1:
            return None
        cells, name = self.columns[found[0]], self.names[found[0]]
        others = [at for at in filled if at not in found]
        attributes = [at for at in others if not self.is_key(at)]
        items = {item for cell in cells for item in split_cell(cell)}
        elsewhere = {cell for at in attributes for cell in self.columns[at]}
        if not forced and 4 * len(items & elsewhere) > len(items) and not is_bracketed(cells[0]):
            return None  # one basket a row, and some names have a comma
        is_basket = is_bracketed(name) or len(split_cell(name)) > 1 or name in items
        worded = bool(others) and not any(has_digit(self.names[at]) for at in others)
        named = self.frame or worded or name == "0" or names_items(name) or names_baskets(name)
        # A wider table may have a column of tags or of coordinates among its attributes.
        quoted = len(attributes) <= 3 and all(re.match(r"\w*[\[({]+[\]'\"]", c) for c in cells if c)
        keyed = all(names_baskets(self.names[at]) for at in attributes)
        plain = (keyed or quoted or names_items(name)) and len(self.body) > 1
        return self.layout("lists", bool(named) and not is_basket, others, unmistakable=bool(plain))

    def as_one_hot(self, forced: bool) -> BasketLayout | None:
        if self.has_header is False or not any(self.names):
            return None
        places = range(len(self.columns))
        values = [set(cells) - {""} for cells in self.columns]
        margins = {at for at in places if self._is_margin(at, values[at])}
        worded = {at for at in places if is_worded(self.columns[at])} - margins
        others = sorted(margins | {at for at in worded if not answer_pair(values[at])})
        held = [at for at in places if at not in others]
        if forced or not held:
            return self.layout("one-hot", True, others) if held else None
        names = [self.names[at] for at in held if values[at]]
        if len(set(names)) < max(2, len(others)) or not all(names):
            return None
        absent = {at: sum(not cell.strip("0.,") for cell in self.columns[at]) for at in held}
        cells = Counter(c.lower().removesuffix(".0") for at in held for c in self.columns[at])
        marks, blanks = set(cells) - {""}, cells[""]
        zeros = sum(cells[mark] for mark in marks if not mark.strip("0.,"))
        if answer_pair(marks) and (len(marks) > 1 or blanks or marks == {"1"}):
            # In a table of answers, a no says as much as a yes, and a blank is unknown.
            plain = len(marks) == 1 or (marks <= {"0", "1", "true", "false"} and not blanks)
        else:
            if not worded.isdisjoint(held) or 4 * (zeros + blanks) < cells.total():
                return None
            rows = [list(row) for row in zip(*(self.columns[at] for at in held), strict=True)]
            if (any(map(is_number, names)) or is_series(names)) and are_sets(rows):
                return None  # one basket a row, of numbered items
            # Each item is absent from some baskets; among dummies, a measurement never is.
            plain = 2 * max(zeros, blanks) >= cells.total() and min(len(held), len(rows)) > 2
            plain = plain and 5 * min(absent.values()) > len(rows)
            plain = plain and any(sum(bool(c.strip("0.,")) for c in row) > 1 for row in rows)
        plain = plain and all(self.is_key(at) or TOTAL.fullmatch(self.names[at]) for at in others)
        if len(self.body) >= MANY_ROWS:  # a number in every row, such as a week, is no item
            others += [at for at in held if absent[at] <= 1 and len(values[at]) > 2]
        return self.layout("one-hot", True, sorted(others), unmistakable=plain)

    def _is_margin(self, at: int, values: set[str]) -> bool:
        """Tell whether a column of a one-hot table names the rows or adds them up."""
        name = self.names[at]
        is_total = at == len(self.columns) - 1 and TOTAL.fullmatch(name)
        is_id = names_baskets(name) and not answer_pair(values) and all(self.columns[at])
        return bool(is_total or is_id or self.is_key(at))

    def as_rows(self, given: str | None) -> BasketLayout:
        n_labels = int(given == "id-rows")
        while n_labels < len(self.columns) - 1 and self._is_label(n_labels, given is not None):
            n_labels += 1
        rows, columns = [row[n_labels:] for row in self.body], self.columns[n_labels:]
        padding = find_padding(rows) if given is None and len(rows) > 4 else None
        items = {cell for row in rows for cell in row} - {"", padding or ""}
        names = self.first[n_labels:]
        recur = not items.isdisjoint(names)
        places = names_places([names, *rows]) or (self.frame and is_series(names))
        unlike = n_labels and not has_digit(self.names[0]) and has_digit(self.columns[0][0])
        header = places or (not recur and (self.frame or bool(unlike)))
        # Some tables put each item in a column of its own name.
        own = [set(cells) - {""} <= {name} for cells, name in zip(columns, names, strict=False)]
        holes = any(not left and right for row in rows for left, right in pairwise(row))
        if len(own) > 1 and all(own) and holes:
            return self.layout("rows", True, range(n_labels), unmistakable=True)
        if given is None and self._is_table(n_labels, padding, places, recur):
            has_names = self.has_header is not False and not recur
            return BasketLayout("table", names=tuple(self.first) if has_names else None)
        # A table of attributes has a header, gaps here and there, and values for each column.
        n_gapped = sum(not all(cells) or padding in cells for cells in columns)
        numbered = all(map(is_number, items))
        ragged = n_gapped > numbered
        placed = places or not header or (n_gapped > 1 and not numbered)
        plain = ragged or (places and bool(names_items(names[-1]))) or self._is_long_and_bare(recur)
        plain = plain and placed and are_sets(rows) and share_values(columns)
        return self.layout("rows", header, range(n_labels), padding=padding, unmistakable=plain)

    def _is_long_and_bare(self, recur: bool) -> bool:
        """Tell whether many rows of words have no header."""
        worded = not any(map(is_number, self.first))
        return recur and worded and not self.frame and len(self.body) >= MANY_ROWS

    def _is_label(self, at: int, only_by_name: bool) -> bool:
        """Tell whether a leading column names, dates or counts the baskets."""
        cells, name, names = self.columns[at], self.names[at], self.names[at + 1 :]
        entries = [cell for column in self.columns[at + 1 :] for cell in column if cell]
        later, distinct = set(entries), len(set(cells)) == len(cells)
        if 10 * cells.count("") > len(cells) or not later:
            return False
        unnamed = distinct and not name and any(names)
        unnamed = unnamed and (later.isdisjoint(cells) or digit_share(cells) == 1)
        if unnamed or (names_baskets(name) and name not in later | set(cells)):
            return True
        if only_by_name:
            return False
        if 5 * sum(not any(row[at + 1 :]) for row in self.body) > len(cells):
            return False  # too many baskets would be empty
        if len(cells) > 2 and all(map(str.isdecimal, cells)):
            numbers = list(map(int, cells))
            sizes = [sum(map(bool, row[at + 1 :])) for row in self.body]
            steps = {after - before for before, after in pairwise(numbers)}
            counts_up = min(steps) > 0 if len(cells) >= MANY_ROWS else steps == {1}
            if (numbers == sizes and len(set(sizes)) > 1) or (counts_up and len(cells) > 4):
                return True
        if not later.isdisjoint(cells):
            return False
        return (
            (digit_share(cells) > 0.9 and digit_share(entries) < 0.5)
            or (distinct and len(cells) >= MANY_ROWS and len(later) < len(entries))
            or (names_places([names, *self.body]) and not names_places([[name], *self.body]))
        )

    def _is_table(self, n_labels: int, padding: str | None, places: bool, recur: bool) -> bool:
        columns = self.columns[n_labels:]
        if n_labels and len(columns) == 1:
            return not self.is_key(0)  # a long table
        if (self.has_header is False and not n_labels) or (places and share_values(columns)):
            return False
        named = [at for at in range(n_labels, len(self.columns)) if names_baskets(self.names[at])]
        if len(columns) > 1 and any(not recur or self.is_key(at) for at in named):
            return True
        full = [c for c in columns if 10 * sum(cell in ("", padding) for cell in c) < len(c)]
        apart = any(set(a).isdisjoint(b) for a, b in combinations(full[:20], 2))
        if n_labels:
            return apart and (len(full) == len(columns) or not share_values(columns))
        if recur or len(self.body) < MANY_ROWS:
            return False
        return apart or (len(full) == len(columns) > 1 and not are_sets(self.body))
