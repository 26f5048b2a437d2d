"""Names, literals and numbers in SQL, written so that each engine reads what rulekit meant."""

import math
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np
from sqlglot import Dialects, exp

from rulekit.core.errors import RulekitError, check_choice, find_name
from rulekit.table.columns import CategoricalColumn, Column, source_of
from rulekit.table.storage import Storage, are_short, missing_words
from rulekit.text.arrays import BLANKS
from rulekit.text.cells import plain
from rulekit.text.notation import Notation

STANDARD = ""
# The engines that rulekit is run against, with their names for text and for floats of 64 and 32
# bits. Others get nothing but plain conditions.
_TYPES = {
    STANDARD: ("VARCHAR", "DOUBLE PRECISION", "REAL"),
    "duckdb": ("VARCHAR", "DOUBLE", "REAL"),
    "mysql": ("CHAR", "DOUBLE", "FLOAT"),
    "postgres": ("TEXT", "DOUBLE PRECISION", "REAL"),
    "spark": ("STRING", "DOUBLE", "FLOAT"),
    "sqlite": ("TEXT", "REAL", None),
}
_IS_NAN = {
    **dict.fromkeys(["clickhouse", "databricks", "duckdb", "spark"], "isNaN({})"),
    **dict.fromkeys(["athena", "bigquery", "presto", "trino"], "IS_NAN({})"),
    **dict.fromkeys(["postgres", "redshift", "snowflake"], "{} = CAST('NaN' AS FLOAT)"),
}
_NUMBER = "^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?{}) *$"


@dataclass(frozen=True)
class Engine:
    """The database that SQL is written for, and how the caller says that it holds values.

    >>> engine = Engine.of("MariaDB")
    >>> print(engine.name("first name"), "=", engine.literal("Ann"))
    `first name` = 'Ann'
    """

    dialect: str
    stored: str | None = None

    @classmethod
    def of(cls, dialect: str | None, stored: str | None = None) -> "Engine":
        known = [*(entry.value for entry in Dialects if entry.value), "mariadb"]
        name = find_name(dialect, known, "SQL dialect") if dialect else STANDARD
        stored = check_choice("stored", stored, ["typed", "text", None])
        return cls("mysql" if name == "mariadb" else name, stored)

    @property
    def is_run(self) -> bool:
        return self.dialect in _TYPES

    def name(self, name: Hashable) -> str:
        return exp.to_identifier(_checked(str(name)), quoted=True).sql(self.dialect)

    def literal(self, value: Any) -> str:
        """Write a category, an item or a class."""
        value = plain(value) if value is not None else None
        if isinstance(value, str):
            national = self.dialect == "tsql" and not value.isascii()
            return "N" * national + exp.Literal.string(_checked(value)).sql(self.dialect)
        if isinstance(value, bool):
            return str(int(value) if self.dialect in ("oracle", "tsql") else value).upper()
        if isinstance(value, float):
            return self.number(value)
        return "NULL" if value is None else str(value)

    def number(self, value: float) -> str:
        """Write a float in its shortest form that engines read as that very float."""
        if math.isinf(value):
            sign = "-" * (value < 0)
            if self.dialect in (STANDARD, "sqlite"):
                return f"{sign}9e999"
            if self.dialect not in ("duckdb", "postgres", "spark"):
                raise RulekitError(f"rulekit cannot write infinity for {self.dialect}. Replace it.")
            return self.to_double(f"'{sign}Infinity'")
        text = repr(float(value) + 0.0).removesuffix(".0")
        if abs(Fraction(text) - Fraction(value)) > Fraction(499, 1000) * Fraction(math.ulp(value)):
            # SQLite rounds twice, so digits all but midway between two floats can go the wrong way.
            return f"{value:.17e}"
        return text

    def bound(self, value: float, storage: Storage, test: str) -> str:
        """Write the number on the right of a ``test`` such as ``>=``, for floats of either width.

        >>> [Engine("").bound(x, Storage(short=True), ">=") for x in (6.0, 0.1, 0.7, 1 / 3)]
        ['6', '0.1', 'CAST(0.7 AS REAL)', '0.3333333333333333e0']
        """
        text = self.number(value)
        if "e" in text or not self.is_run or not abs(value) < 1e38:
            return text
        single, real = float(np.float32(value)), _TYPES[self.dialect][2]
        # Whether this number, once a 32-bit float, would fall on the other side of the test.
        slips = single != value and (test == "=" or (single < value) == (test in (">=", "<")))
        if slips and real and storage.short and are_short(np.array([value])):
            # No value lies between the number and its 32-bit float, so that serves both widths.
            return text if storage.whole else f"CAST({text} AS {real})"
        # DuckDB takes digits without an exponent for a DECIMAL, and casts it to the column's type.
        long = len(text.lstrip("-")) > 8 and not (single == value and value.is_integer())
        exact = storage.whole and value.is_integer()
        return text + "e0" * (self.dialect in (STANDARD, "duckdb") and (slips or long) > exact)

    def one_of(self, value: str, options: Iterable[str], negated: bool = False) -> str:
        first, *more = dict.fromkeys(options)
        if more:
            return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join([first, *more])})"
        return f"{value} {'<>' if negated else '='} {first}"

    def is_nan(self, value: str, storage: Storage) -> str | None:
        """Test for NaN, where the column may hold it and the engine keeps it apart from NULL."""
        test = None if storage.whole else _IS_NAN.get(self.dialect)
        return test and test.format(value)

    def to_text(self, value: str) -> str:
        return f"CAST({value} AS {_TYPES[self.dialect][0]})" if self.is_run else value

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS {_TYPES[self.dialect][1]})"

    def replaced(self, text: str, swaps: Iterable[tuple[str, str]]) -> str:
        for old, new in swaps:
            if old != new:
                text = f"REPLACE({text}, {self.literal(old)}, {self.literal(new)})"
        return text

    def trimmed(self, text: str, padding: str) -> str:
        """Strip text. TRIM takes off only spaces, so other padding becomes spaces first."""
        return f"TRIM({self.replaced(text, ((mark, ' ') for mark in padding))})"

    def exactly(self, text: str) -> str:
        """Keep letter case and accents apart, as MySQL's usual collations do not."""
        binary = f"CONVERT({text} USING utf8mb4) COLLATE utf8mb4_bin"
        return binary if self.dialect == "mysql" else text

    def notation(self, column: Column) -> Notation | None:
        """Return how a column's values may be written in the database, or None if it is typed."""
        storage, plainly = storage_of(column), Notation.plain(getattr(column, "dates", False))
        written = getattr(column, "notation", None) or getattr(column, "source_notation", None)
        written = replace(written or plainly, blanks=(), strays=False)
        if storage.whole and not written.dropped:
            written = replace(written, decimal=".")
        if self.stored == "typed" or not (self.stored or storage.as_text or written != plainly):
            return None
        if not self.is_run:
            self.refuse(column.name, "was read from text", TYPED)
        if written.wide and written.date_format:
            self.refuse(column.name, "has dates in full-width digits", TYPED)
        return written

    def ask_form(self, name: Hashable, what: str) -> None:
        """Have the caller say how a column is held, where no expression serves both ways."""
        if self.stored is None:
            raise RulekitError(
                f"The column {name!r} was read from text, with {what}. Say how the database holds "
                "it: stored='typed' (--stored typed) if it was converted, or stored='text' if not."
            )

    def refuse(self, name: Hashable, reason: str, remedy: str) -> NoReturn:
        if self.dialect == STANDARD:
            remedy = f"Name the engine with dialect= (--dialect). {remedy}"
        raise RulekitError(
            f"The column {name!r} {reason}, which rulekit cannot write for "
            f"{self.dialect or 'standard SQL'}. {remedy}"
        )

    def numbers(self, column: Column) -> str:
        """Read a column of numbers, whether it is held as numbers or as its source's text.

        >>> from rulekit.table.columns import NumericColumn
        >>> Engine("duckdb").numbers(NumericColumn("fee", notation=Notation(blanks=("?",))))
        'TRY_CAST("fee" AS DOUBLE)'
        """
        name, storage = source_of(column.name), storage_of(column)
        digits, notation = self.name(name), self.notation(column)
        if notation is None:
            # Other engines refuse or convert text beside a number. SQLite would sort 10 before 6.
            loose = storage.in_file and not self.stored and self.dialect in (STANDARD, "sqlite")
            return digits + " + 0" * loose
        if "." in notation.dropped:
            self.ask_form(name, "points between thousands")
        swaps = [(sign, unicodedata.normalize("NFKC", sign)) for sign in notation.wide]
        swaps += [(mark, "") for mark in (*notation.dropped, *storage.padding.replace(" ", ""))]
        swaps += [(notation.decimal, "."), *((mark, "-") for mark in notation.negative)]
        if any(old != new for old, new in swaps):
            digits = self.replaced(self.to_text(digits), swaps)
        elif not (storage.blanks or storage.strays or notation.negative or self.stored):
            return self.to_double(digits)
        if storage.infinite and self.dialect == "sqlite":  # it reads no word as a number
            digits = self.replaced(f"LOWER({digits})", [("inity", ""), ("inf", "9e999")])
        value = self._number_or_null(digits, name, storage)
        if "-" not in notation.negative:
            return value
        text = self.to_text(digits)
        unsigned = self._number_or_null(f"REPLACE({text}, '-', '')", name, storage)
        return f"CASE WHEN TRIM({text}) LIKE '%-' THEN -{unsigned} ELSE {value} END"

    def _number_or_null(self, digits: str, name: Hashable, storage: Storage) -> str:
        value = self.to_double(digits)
        text = digits if digits.startswith("REPLACE(") else self.to_text(digits)
        if self.dialect in ("duckdb", "spark"):
            return f"TRY_{value}"
        if self.dialect == "sqlite":  # its CAST takes any text, but its = converts only numbers
            test = f"{value} = {digits}"
        elif self.dialect == "postgres":
            test = f"{text} ~* '{_NUMBER.format('|inf|infinity')}'"
        elif self.dialect == "mysql":
            test = f"LOWER({text}) REGEXP '{_NUMBER.format('')}'"
        elif storage.strays:  # they may be private, so they are told by shape and never listed
            rest = f"RTRIM(LTRIM(LTRIM(LOWER(TRIM({text})), '+-'), '.0123456789'), '0123456789')"
            test = f"{rest} IN ('', 'e', 'e+', 'e-') AND LTRIM({text}, ' +-.eE') <> ''"
        else:
            blanks = map(self.literal, sorted({*BLANKS, *storage.blanks}))
            cell = self.trimmed(self.to_text(self.name(name)), storage.padding)
            test = self.one_of(cell, blanks, negated=True)
        return f"CASE WHEN {test} THEN {value} END"


TYPED = "If the database holds it converted, say so with stored='typed' (--stored typed)."


def storage_of(column: Column) -> Storage:
    """Return a column's storage, with the words for missing that it knows of itself."""
    if isinstance(column, CategoricalColumn):
        return column.storage | missing_words(column.blanks, column.strays)
    if column.notation is None:
        return column.storage
    return column.storage | missing_words(
        [*BLANKS, *column.notation.blanks], column.notation.strays
    )


def _checked(text: str) -> str:
    if "\0" in text:
        raise RulekitError(f"SQL cannot hold the NUL character in {text!r}. Remove it first.")
    return text
