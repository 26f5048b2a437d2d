"""How a column writes its numbers or dates: the one place where text becomes values."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError, listed
from rulekit.text import dates, numerals
from rulekit.text.arrays import Text, cleaned, matches, narrowed, says_missing

_MEASUREMENT = r"^[-+]?\d[\d.,]* ?[^\d\s]{1,3}$"  # such as 3+ or 5 lb


@dataclass(frozen=True)
class Notation:
    """How a column of numbers or dates was written as text. ``find_meaning`` infers it, once."""

    decimal: str = "."
    dropped: tuple[str, ...] = ()  # thousands separators, currency and percent signs, and units
    date_format: str | None = None  # for strptime, or "ISO8601"
    blanks: tuple[str, ...] = ()  # raw text that stood for a missing value
    negative: tuple[str, ...] = ()  # marks that mean minus wherever they stand: "(5)", "5-"
    strays: bool = False  # text that is nothing like a value is missing too; it may be private
    wide: tuple[str, ...] = ()  # the full-width digits and signs that occurred

    @classmethod
    def plain(cls, of_dates: bool) -> "Notation":
        """Return the notation in which programs write numbers, or dates."""
        return cls(date_format=dates.ISO if of_dates else None)

    @property
    def example(self) -> str:
        if self.date_format:
            form = "%Y-%m-%d" if self.date_format == dates.ISO else self.date_format
            return datetime(2024, 12, 31, 18, 30).strftime(form)
        thousands = numerals.THOUSANDS[self.decimal]
        number = f"1{thousands * (thousands in self.dropped)}234{self.decimal}5"
        return " ".join([number, *numerals.currencies(self.dropped)[:1]])

    def parse(self, text: Text) -> np.ndarray:
        """Read cleaned text as ``float64`` or ``datetime64``; NaN or NaT where it does not fit."""
        if self.date_format:
            return dates.parse_dates(text, self.date_format)
        return numerals.parse_numbers(numerals.without_unit(text, self.dropped), self.decimal)

    def are_strays(self, raw: Text) -> np.ndarray:
        """Find the cells that are neither a usual word for missing nor anything like a value."""
        text = numerals.without_unit(narrowed(cleaned(raw)), self.dropped)
        alike = dates.ANY_DATE if self.date_format else f"{numerals.ANY_NUMBER}|{_MEASUREMENT}"
        return ~(says_missing(text) | matches(text, alike))

    def with_missing(self, raw: Text) -> "Notation":
        """Count these cells as missing. Strays are not kept, so that no saved rule quotes them."""
        # Compiling the patterns would slow down a table of many clean columns.
        strays = self.are_strays(raw) if len(raw) else np.zeros(0, bool)
        blanks = tuple(sorted(raw.filter(~strays).to_pylist()))
        return replace(self, blanks=blanks, strays=bool(strays.any()))

    def with_codes(self, codes: Iterable[Any]) -> "Notation":
        """Count as missing the words among the codes that the user names."""
        words = {code for code in codes if isinstance(code, str)}
        return replace(self, blanks=tuple(sorted(words.union(self.blanks)))) if words else self

    def read(self, raw: Text, name: Hashable) -> np.ndarray:
        """Read any cells of the column. No cell's value depends on the cells beside it.

        A cell in another notation is taken only if it has a single meaning; else it is an error.

        >>> cells = pa.array(["11/02/2024", "2024-03-01", "n/a"])
        >>> Notation(date_format="%d/%m/%Y").read(cells, "sold").astype("M8[D]")
        array(['2024-02-11', '2024-03-01', 'NaT'], dtype='datetime64[D]')
        """
        text = cleaned(raw)
        blanks = pa.array([blank.strip() for blank in self.blanks], text.type)
        gaps = says_missing(text) | np.asarray(pc.is_in(text, blanks))
        gaps = gaps | self.are_strays(text) if self.strays else gaps
        text = narrowed(pc.if_else(gaps, None, text) if gaps.any() else text)
        values = self.parse(text)
        unread = np.isnan(values) & ~gaps
        if self.date_format and unread.any():
            values[unread] = dates.parse_other_dates(text.filter(unread), self.date_format)
        elif not self.date_format:
            values = self._unmistakable(text, values)
        if (unread := np.isnan(values) & ~gaps).any():
            kind, option = ("dates", "dayfirst") if self.date_format else ("numbers", "decimal")
            raise RulekitError(
                f"The column {name!r} must hold {kind} like {self.example}, but has "
                f"{listed(pc.unique(raw.filter(unread)).to_pylist())}. Correct those cells or "
                f"leave them blank. If the whole column is written another way, say how with "
                f"read_table's {option}= (--{option})."
            )
        return values

    def _unmistakable(self, text: Text, values: np.ndarray) -> np.ndarray:
        """Take numbers with the other decimal mark, and give NaN for any that could mislead."""
        thousands = numerals.THOUSANDS[self.decimal]
        if thousands not in self.dropped and matches(text, f"[{thousands}]").any():
            others = Notation(thousands, self.dropped).parse(text)
            foreign = np.isnan(values) & ~np.isnan(others)
            twofold = (values < others) | (values > others)
            if not foreign.any():  # beside 0,5, even 1.234 is in doubt
                unsettled = matches(text, ",") & ~matches(text, numerals.ENGLISH)
                twofold &= unsettled & (self.decimal == ".")
            values = np.where(twofold, np.nan, np.where(foreign, others, values))
        if signs := numerals.currencies(self.dropped):
            rest = pc.replace_substring_regex(text, "|".join(map(re.escape, signs)), "")
            values = np.where(matches(rest, numerals.CURRENCY), np.nan, values)
        return values
