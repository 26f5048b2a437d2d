"""Names, literals and numbers in SQL, written so that each engine reads what rulekit meant."""

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from sqlglot import Dialects, exp

from rulekit.core.errors import RulekitError, find_name
from rulekit.text.arrays import BLANKS
from rulekit.text.cells import Notation, plain

Sql = Any  # a SQLGlot expression; the name of their base class differs between its versions

STANDARD = ""
_NAN_FUNCTION = ("bigquery", "clickhouse", "databricks", "duckdb", "spark")
_NAN_EQUALS_ITSELF = ("postgres", "redshift", "snowflake")


def find_dialect(dialect: str | None) -> str:
    """Check the name of a SQLGlot dialect.

    >>> find_dialect("DuckDB"), find_dialect(None)
    ('duckdb', '')
    """
    known = [entry.value for entry in Dialects if entry.value]
    return find_name(dialect, known, "SQL dialect") if dialect else STANDARD


def column_sql(name: Hashable) -> Sql:
    return exp.Column(this=exp.to_identifier(_checked(str(name)), quoted=True))


def literal(value: Any, dialect: str) -> Sql:
    """Write a category, an item or a class.

    >>> literal("O'Brien", STANDARD).sql(), literal(True, STANDARD).sql()
    ("'O''Brien'", 'TRUE')
    """
    value = plain(value)
    if isinstance(value, str):
        national = dialect == "tsql" and not value.isascii()
        return exp.National(this=value) if national else exp.Literal.string(_checked(value))
    return number(value, dialect) if isinstance(value, float) else exp.convert(value)


def number(value: float, dialect: str) -> Sql:
    """Write a float in its shortest form that engines compare as that very float.

    >>> [number(value, STANDARD).sql() for value in (6.0, 0.1, 0.7, 1 / 3)]
    ['6', '0.1', '0.7e0', '0.3333333333333333e0']
    """
    if math.isinf(value):
        if dialect in (STANDARD, "sqlite"):
            return exp.Literal(this="9e999" if value > 0 else "-9e999", is_string=False)
        return to_double(exp.Literal.string("Infinity" if value > 0 else "-Infinity"))
    text = repr(float(value) + 0.0).removesuffix(".0")
    if abs(Fraction(text) - Fraction(value)) > Fraction(499, 1000) * Fraction(math.ulp(value)):
        # SQLite rounds twice, so digits all but midway between two floats can go the wrong way.
        text = f"{value:.17e}"
    # DuckDB takes digits without an exponent for a DECIMAL and casts that to the column's type.
    # That is harmless if they are few, and do not round down in a column of 32-bit floats.
    if "e" not in text and dialect in (STANDARD, "duckdb"):
        single = float(np.float32(value))
        exact = single == value and value.is_integer() and abs(value) < 2**53
        if not exact and (single < value or len(text.lstrip("-")) > 8):
            text += "e0"
    return exp.Literal(this=text, is_string=False)


def one_of(value: Sql, options: Iterable[Sql]) -> Sql:
    first, *more = dict.fromkeys(options)
    return exp.In(this=value.copy(), expressions=[first, *more]) if more else value.eq(first)


def is_nan(value: Sql, dialect: str) -> Sql | None:
    """Test for NaN, in the engines that keep it apart from NULL."""
    if dialect in _NAN_EQUALS_ITSELF:
        return to_double(value).eq(to_double(exp.Literal.string("NaN")))
    if dialect in ("athena", "presto", "trino"):
        return exp.Anonymous(this="IS_NAN", expressions=[value.copy()])
    return exp.IsNan(this=value.copy()) if dialect in _NAN_FUNCTION else None


def to_double(value: Sql) -> Sql:
    return exp.cast(value, exp.DataType.Type.DOUBLE)


def replaced(text: Sql, old: str, new: str) -> Sql:
    return exp.Replace(this=text, expression=exp.convert(old), replacement=exp.convert(new))


def unless_blank(text: Sql, notation: Notation, value: Sql) -> Sql:
    """Give ``value``, or NULL where the text stands for missing."""
    blanks = sorted({*BLANKS, *(blank.strip(" ") for blank in notation.blanks)})
    is_blank = one_of(exp.Trim(this=text.copy()), map(exp.Literal.string, blanks))
    return exp.case().when(is_blank, exp.null()).else_(value)


def text_to_number(text: Sql, notation: Notation, dialect: str) -> Sql:
    """Read a column of numbers that are held as text.

    >>> print(text_to_number(column_sql("fee"), Notation(dropped=("$",)), STANDARD))
    CASE WHEN TRIM("fee") IN ('', '?') THEN NULL ELSE CAST(REPLACE("fee", '$', '') AS DOUBLE) END
    """
    digits = text.copy()
    swaps = [(mark, "") for mark in notation.dropped] + [(notation.decimal, ".")]
    for old, new in swaps + [(mark, "-") for mark in notation.negative]:
        digits = digits if old == new else replaced(digits, old, new)
    if dialect == "sqlite":  # it casts "inf" to 0
        digits = replaced(replaced(exp.Lower(this=digits), "inity", ""), "inf", "9e999")
    value = to_double(digits)
    if "-" in notation.negative:
        trailing = exp.Trim(this=digits.copy()).like(exp.Literal.string("%-"))
        value = exp.case().when(trailing, -to_double(replaced(digits, "-", ""))).else_(value)
    return unless_blank(text, notation, value)


def _checked(text: str) -> str:
    if "\0" in text:
        raise RulekitError(f"SQL cannot hold the NUL character in {text!r}. Remove it first.")
    return text
