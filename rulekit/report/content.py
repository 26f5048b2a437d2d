"""The content model: what a report says, apart from how it looks. All text in it is plain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulekit.rules.text import ALWAYS, JOINER

# How far a reader goes: the first screen, the terminal summary, or the whole file.
FIRST, SUMMARY, WHOLE = range(3)


@dataclass(frozen=True)
class Number:
    """A figure. The page's controls move one that has a ``key`` or ``sums``."""

    value: float
    text: str
    key: str = ""  # its name among the figures of the plans
    sums: tuple[float, float] | None = None  # of a profit: what the rows are worth, and how many
    bar: bool = False  # drawn to the scale of its table
    is_money: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Rule:
    """A rule's conditions, or a branch of the tree, which the page opens by its ``position``."""

    conditions: Sequence[str]
    position: int | None
    then: str = ""
    depth: int = 0
    is_brief: bool = False  # the page may leave THEN out, as its heading says it

    def __str__(self) -> str:
        text = JOINER.join(self.conditions) or ALWAYS
        return "|   " * self.depth + (f"IF {text} THEN {self.then}" if self.then else text)


Span = str | Number | Rule


class Paragraph:
    """Running text, whose ``tone`` is "lead", "warning", "note" or none.

    With ``when``, a figure of the plans, it stands only while that figure is not zero.

    >>> Paragraph("Act on ", Number(1200, "1,200"), ".").text
    'Act on 1,200.'
    """

    def __init__(self, *spans: Span, tone: str = "", when: Number | None = None) -> None:
        self.spans, self.tone, self.when = spans, tone, when
        self.text = "".join(map(str, spans))
        self.is_shown = when is None or bool(when.value)


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Span]]
    caption: str = ""
    style: str = ""  # "steps", "tree" or "grid", for the page

    @classmethod
    def of(cls, rows: Sequence[dict[str, Span]], caption: str = "", style: str = "") -> "Table":
        """Make a table from rows that name their cells."""
        return cls(list(rows[0]), [list(row.values()) for row in rows], caption, style)

    @property
    def numeric(self) -> list[bool]:
        """Tell for each column whether it holds numbers."""
        columns = range(len(self.header))
        return [any(isinstance(row[i], Number) for row in self.rows) for i in columns]

    def filled(self) -> "Table":
        """Drop the columns of profits that wait for the page's controls."""
        first = self.rows[0] if self.rows else self.header
        kept = [i for i, cell in enumerate(first) if not isinstance(cell, Number) or cell.text]
        header, *rows = ([row[i] for i in kept] for row in (self.header, *self.rows))
        return Table(list(map(str, header)), rows, self.caption)


@dataclass(frozen=True)
class Chart:
    """A picture, drawn as SVG only by the formats that show it."""

    name: str
    caption: str
    draw: Callable[[], str]


@dataclass(frozen=True)
class RuleTable:
    """Every rule, for the page's script to draw; Markdown has only the ``leaders``."""

    leaders: Table
    data: Callable[[], dict[str, Any]]
    filters: dict[str, str]  # what the script filters by: its label


Block = Paragraph | Bullets | Table | Chart | RuleTable


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    depth: int = FIRST
    link: str = ""  # its name in the page's navigation, if it has one


@dataclass(frozen=True)
class Control:
    name: str  # "budget", "benefit" or "cost"
    label: str
    value: float | None


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    sections: Sequence[Section]
    controls: Sequence[Control] = ()
    sums: dict[str, Any] = field(default_factory=dict)  # what the controls' arithmetic works on

    def charts(self) -> Iterator[Chart]:
        return (b for section in self.sections for b in section.blocks if isinstance(b, Chart))
