"""Which row names the columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from rulekit.core.errors import RulekitError, listed
from rulekit.core.notices import counted, notify
from rulekit.text.arrays import BLANKS, MISSING_WORDS
from rulekit.text.meanings import NUMBER_OR_DATE

Rows = Sequence[Sequence[str]]

HEAD_ROWS = 60
_MOST_TITLE_ROWS = 30
_MOST_COMPARED = 200  # columns; more would tell nothing new
_PLACEHOLDER = re.compile(r"(?i)(x|v|var|col|column|field|unnamed:)[ _]?\d+|")
_is_value = re.compile(NUMBER_OR_DATE).match


def find_header(
    head: Rows, header_row: int | None, spaced: Collection[int] = ()
) -> tuple[list[str] | None, int]:
    """Return the names, or None if the table has none, and the position of the first data row.

    ``spaced`` rows have a space after a separator, as a sentence has after a comma.

    >>> find_header([["Sales"], [], ["region", "units"], ["north", "5"]], 3)
    (['region', 'units'], 3)
    """
    rows = [[cell.strip() for cell in row] for row in head]
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise RulekitError("The table is empty. Check the export that wrote it.")
    if header_row is not None:
        if header_row == 0:
            return None, 0
        if header_row - 1 not in filled:
            raise RulekitError(f"Row {header_row} is empty, so it cannot be the header_row.")
        return rows[int(header_row) - 1], int(header_row)
    compared = [rows[at][:_MOST_COMPARED] for at in filled]
    first = _first_of_table(compared, [b - a > 1 for a, b in pairwise([-1, *filled])])
    is_prose = [at in spaced for at in filled[first:][:2]] == [True, False]
    first += _yields_to_next(compared[first:], is_prose)
    if first:
        skipped = f"Skipped {counted(first, 'row')} above the table"
        remedy = "header_row= (--header-row) names another header."
        notify(f"{skipped}, from {max(compared[0], key=len)!r}; {remedy}", f"{skipped}; {remedy}")
    if _is_data(compared[first], compared[first + 1 :]):
        notify(
            "The first row looks like data, so the columns are named 'column 1' and so on; "
            f"header_row={filled[first] + 1} (--header-row) makes it the header."
        )
        return None, filled[first]
    return rows[filled[first]], filled[first] + 1


def _first_of_table(rows: Rows, after_gap: list[bool]) -> int:
    """Pass over titles, export details and group names."""
    sizes = [sum(map(bool, row)) for row in rows]
    later = sorted(sizes[len(sizes) // 2 :])
    width = later[len(later) * 3 // 4]  # how many cells a well-filled row has
    length = Counter(map(len, reversed(rows))).most_common(1)[0][0]

    def is_whole(at: int) -> bool:  # pandas and R leave the name of the index out
        return sizes[at] + (not rows[at][0]) >= width

    def is_title(at: int) -> bool:
        remark = rows[at][0].startswith("#") and len(rows[at]) != length
        return remark or (sizes[at] == 1 and not is_whole(at))

    places = range(min(len(rows), _MOST_TITLE_ROWS))
    first = next((at for at in places if not is_title(at)), 0)
    row = rows[first]
    repeats = len(set(filter(None, row))) < sizes[first]
    odd = repeats or any(map(_is_value, row))
    if is_whole(first) and not odd and _is_names(row, rows[first + 1 :], strictly=True):
        return first
    for other in filter(is_whole, places[first + 1 :]):
        # A row that could be the header gives way only to names that plainly head data.
        slight = after_gap[other] or len(row) < length or 2 * sizes[first] <= sizes[other]
        if not is_whole(first) or after_gap[other] or (odd and other == first + 1):
            strictly = is_whole(first) or not slight
            if other + 1 < len(rows) and _is_names(rows[other], rows[other + 1 :], strictly):
                return other
        if width > 2:  # in a table of two columns, export details fill the row too
            break
    return first


def _yields_to_next(rows: Rows, is_prose: bool) -> bool:
    """Tell whether a row that fills the table's width is still only a title or placeholders.

    The row below must then be names, and neither units nor data with a stray word.
    """
    if len(rows) < 4:
        return False
    upper, lower, *below = rows
    distinct = len(set(lower)) == len(lower) >= len(upper) and not any(map(_is_gap, lower[1:]))
    if not (distinct and _is_names(lower, below, strictly=True)):
        return False
    if is_prose or 2 * sum(bool(_PLACEHOLDER.fullmatch(cell)) for cell in upper) > len(upper):
        return not all(cell[:1] in "([" for cell in lower)
    columns = [_column(below, at) for at in range(len(lower))]
    words = [at for at, column in enumerate(columns) if not _holds_values(column)]
    categories = sum(2 * len(set(columns[at])) <= len(columns[at]) for at in words)
    n_numeric, names_words = len(lower) - len(words), any(lower[at][:1].isalpha() for at in words)
    return names_words and n_numeric > 0 and n_numeric + categories > 1


def _is_names(row: Sequence[str], below: Rows, strictly: bool) -> bool:
    """Names are words that do not recur below; ``strictly``, what follows is plainly data."""
    named = [(cell, _column(below, at)) for at, cell in enumerate(row) if cell]
    if any(_is_value(cell) or cell in column for cell, column in named):
        return False
    columns = [column for _, column in named if column]
    numbers = any(_is_value(column[0]) and _holds_values(column) for column in columns)
    categories = len(columns) > 1 and all(column[0] in column[1:] for column in columns)
    return not strictly or numbers or categories


def _is_data(row: Sequence[str], below: Rows) -> bool:
    cells = [(cell, _column(below, at)) for at, cell in enumerate(row) if not _is_gap(cell)]
    if not below or any(_holds_values(column) and not _is_value(cell) for cell, column in cells):
        return False
    values = [cell for cell, _ in cells if _is_value(cell)]
    recurring = [cell in column for cell, column in cells if not _is_value(cell)]
    if not values:
        return len(set(row)) < len(row) and 2 * sum(recurring) > len(row) > 2
    if any(recurring):
        return True
    # Years, and pandas' 0, 1, 2, are names; they are whole and they ascend.
    whole = [int(value) for value in values if value.isdecimal() and len(value) < 10]
    ascending = len(whole) == len(values) and all(a < b for a, b in pairwise(whole))
    if ascending and (recurring or whole == list(range(len(whole))) or whole[0] >= 1900):
        return False
    return all(_holds_values(column) for cell, column in cells if _is_value(cell))


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and not _is_gap(row[at])]


def _is_gap(cell: str) -> bool:
    return cell in BLANKS or cell.lower() in MISSING_WORDS


def _holds_values(column: list[str]) -> bool:
    return 2 * sum(bool(_is_value(cell)) for cell in column[:20]) > len(column[:20])


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """Name every column, each differently, in pandas' way where the header does not.

    >>> column_names(["", "a"], 2), column_names(None, 2)
    (['Unnamed: 0', 'a'], ['column 1', 'column 2'])
    """
    if header is None:
        return [f"column {place + 1}" for place in range(width)]
    given = [*header, *[""] * width][:width]
    wanted = [name or f"Unnamed: {place}" for place, name in enumerate(given)]
    taken, copies, names = set(wanted), Counter[str](), []
    for name in wanted:
        while copies[name] and f"{name}.{copies[name]}" in taken:
            copies[name] += 1
        names.append(f"{name}.{copies[name]}" if copies[name] else name)
        copies[name] += 1
    if renamed := [new for new, old in zip(names, wanted, strict=True) if new != old]:
        notify(f"Several columns have the same name; the later ones are now {listed(renamed)}.")
    return names
