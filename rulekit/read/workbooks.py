"""Reading the cells of a worksheet."""

import io
from datetime import timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa

from rulekit.core.errors import RulekitError, find_name, listed
from rulekit.core.notices import notify
from rulekit.read.delimited import LINES
from rulekit.read.opening import NoRows, opened

_COVER_CELLS = 20


def sheet_rows(path: str, sheet: str | int | None) -> pa.LargeListArray:
    """Return a sheet's rows as text. Without ``sheet``, take the first that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    with opened(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        name = _first_table(book) if sheet is None else _sheet_name(sheet, names)
        merges = ".ods" not in Path(path.lower()).suffixes  # calamine cannot list those of ODS
        page = book.get_sheet_by_name(name, load_merged_cells=merges)
        rows = page.to_python(skip_empty_area=False)
        _fill_merged(rows, page.merged_cell_ranges if merges else [])
    except CalamineError as error:
        raise RulekitError(
            f"Cannot read {path!r} as a workbook: {error}. Save it again."
        ) from error
    if not rows:
        raise NoRows(f"The sheet {name!r} of {path!r} is empty. Check the file and the sheet.")
    if sheet is None and len(names) > 1:
        others = listed([other for other in names if other != name])
        notify(f"Read the sheet {name!r}; sheet= (--sheet) picks another: {others}.")
    return pa.array([list(map(_as_text, row)) for row in rows], LINES)


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> None:
    """Put a merged value in each of its cells. A title or footnote, alone in its row, stays one."""
    for (top, left), (bottom, right) in ranges:
        first = rows[top][left : right + 1] if top < len(rows) else []
        if first and sum(cell != "" for cell in rows[top]) > 1:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = first[:1] * len(first)


def _first_table(book: Any) -> str:
    """Pass over hidden and empty sheets, and covers, which have a single column or a few cells."""
    from python_calamine import SheetVisibleEnum

    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    cells = {}
    for name in shown or book.sheet_names:
        page = book.get_sheet_by_name(name, load_merged_cells=False)
        cells[name] = page.height * page.width
        if page.width > 1 and cells[name] > _COVER_CELLS:
            return name
    return max(cells, key=cells.__getitem__)


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    numbered = {str(place): name for place, name in enumerate(names, 1)}
    if str(sheet) not in names and str(sheet) in numbered:
        return numbered[str(sheet)]
    return find_name(sheet, names, "sheet")


def _as_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    text = str(cell)
    if not isinstance(cell, float):
        return text
    # A stored 1.234 is never a thousand and more, whatever the text cells beside it suggest.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text.removesuffix(".0")
