"""A report, or any table, as text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import pandas as pd
from tabulate import tabulate

from rulekit.core.markup import printable
from rulekit.report import content as c

_NARROWEST_COLUMN = 24
_INDENT = "    "


def render_text(report: c.Report, width: int | None = None) -> str:
    """Write the summary: the sections that come before the charts and the full table.

    >>> print(render_text(c.Report("Rules", "9 rows", [c.Section("Notes", [c.Bullets(["One"])])])))
    Rules
    9 rows
    <BLANKLINE>
    == Notes ====...
    <BLANKLINE>
    - One
    """
    width = width or _terminal_width()
    parts = [f"{_wrap(report.title, width)}\n{_wrap(report.subtitle, width)}"]
    for section in report.sections:
        if section.depth < c.WHOLE:
            parts.append(f"== {printable(section.title)} ".ljust(width, "="))
            parts += [text for block in section.blocks for text in _block_text(block, width)]
    return "\n\n".join(parts)


def print_table(frame: pd.DataFrame) -> None:
    """Print a frame without its index.

    >>> print_table(pd.DataFrame({"item": ["tea"], "count": [1200], "lift": [1.5]}))
    item      count    lift
    ------  -------  ------
    tea       1,200     1.5
    """
    rows = [list(map(_cell, row)) for row in frame.itertuples(index=False)]
    print(_table_text(c.Table(list(map(str, frame.columns)), rows), _terminal_width()))


def _cell(value: Any) -> str | c.Number:
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    whole = isinstance(value, Integral) or abs(float(value)) >= 1000
    return c.Number(float(value), f"{value:,.0f}" if whole else f"{value:.4g}")


def _terminal_width() -> int:
    return min(max(shutil.get_terminal_size((120, 24)).columns, 60), 160)


def _wrap(text: str, width: int, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _block_text(block: c.Block, width: int) -> Iterator[str]:
    match block:
        case c.Paragraph() if block.is_shown:
            yield _wrap(block.text, width, "Warning: " * (block.tone == "warning"))
        case c.Bullets():
            yield "\n".join(_wrap(item, width, "- ", "  ") for item in block.items)
        case c.Table():
            table = _rules_text(block.filled(), width)
            yield f"{table}\n{_wrap(block.caption, width)}".rstrip()
        case c.Chart() if block.caption:  # of a gains curve; the other charts are in later sections
            yield _wrap(block.caption, width)


def _rules_text(table: c.Table, width: int) -> str:
    """Give each rule a line of its own, with its figures beneath; likewise any row too wide."""
    plain = _table_text(table, 1000)
    if len(plain.split("\n")[1]) <= width and not any(
        isinstance(x, c.Rule) for x in table.rows[-1]
    ):
        return plain
    at = table.numeric.index(True)
    figures = c.Table(table.header[at:], [row[at:] for row in table.rows])
    header, line, *rows = _table_text(figures, 1000).split("\n")
    if len(line) + len(_INDENT) > width:
        pairs = (zip(figures.header, row, strict=True) for row in figures.rows)
        texts = ("; ".join(f"{name}: {cell}" for name, cell in row if cell) for row in pairs)
        lines, rows = [], [_wrap(text, width - len(_INDENT), "", _INDENT) for text in texts]
    else:
        lines = [_INDENT + header, _INDENT + line]
    for row, text in zip(table.rows, rows, strict=True):
        lines += [
            _wrap(": ".join(filter(None, map(str, row[:at]))), width, "", "  "),
            _INDENT + text,
        ]
    return "\n".join(lines)


def _table_text(table: c.Table, width: int) -> str:
    header = list(map(printable, table.header))
    rows = [[printable(str(cell)) for cell in row] for row in table.rows]
    widths = [max([len(name) + 2, *(len(row[i]) for row in rows)]) for i, name in enumerate(header)]
    # The widest columns give way until the table fits.
    cap = max(widths, default=0)
    while cap > _NARROWEST_COLUMN and sum(min(own, cap) + 2 for own in widths) - 2 > width:
        cap = min(cap - 1, width)
    rows = [[cell if len(cell) <= cap else _wrap(cell, cap) for cell in row] for row in rows]
    sides = ["right" if numeric else "left" for numeric in table.numeric] if rows else None
    return tabulate(rows, header, disable_numparse=True, colalign=sides)
