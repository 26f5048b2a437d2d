"""Comparing dates in SQL, whether the engine holds them as timestamps or as text."""

import re
from string import ascii_letters, digits

import pandas as pd
from sqlglot import exp

from rulekit.core.errors import RulekitError
from rulekit.export.sql_values import STANDARD, Sql, column_sql, replaced, unless_blank
from rulekit.table.columns import NumericColumn
from rulekit.text.dates import ISO

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TRIMS_SETS = (STANDARD, "duckdb", "postgres", "sqlite")  # LTRIM takes a set of characters


def date_operands(column: NumericColumn, cut: float, dialect: str) -> tuple[Sql, Sql]:
    """Return a column of dates and a cut in forms that compare rightly. NULL is missing.

    >>> [str(side) for side in date_operands(NumericColumn("day", dates=True), 0, STANDARD)]
    ['"day"', "'1970-01-01'"]
    """
    raw, notation = column_sql(column.name), column.notation
    stamp = pd.Timestamp(int(cut), unit="us")
    if notation is None and column.zone is not None and dialect == STANDARD:
        # In the column's own zone, the literal also serves an engine that compares dates as text.
        return raw, exp.Literal.string(str(stamp.tz_localize("UTC").tz_convert(column.zone)))
    if notation is None:
        return _typed(raw, stamp, dialect)
    written = notation.date_format or ISO
    text = exp.Trim(this=raw.copy())
    if written == ISO:
        value, bound = _typed(_from_iso(text, dialect), stamp, dialect)
    elif dialect in _TRIMS_SETS:
        value, bound = _as_digits(text, written, stamp)
    else:
        parsed = exp.StrToTime(this=text, format=exp.Literal.string(written))
        value, bound = _typed(parsed, stamp, dialect)
    return unless_blank(raw, notation, value), bound


def _typed(value: Sql, stamp: pd.Timestamp, dialect: str) -> tuple[Sql, Sql]:
    text = str(stamp).rstrip("0") if stamp.microsecond else str(stamp)
    if dialect == "sqlite":
        # DATETIME moves text with a zone to UTC, but drops the fraction of a second.
        utc: Sql = exp.Anonymous(this="DATETIME", expressions=[value])
        if stamp.microsecond:
            rest = exp.Substring(this=value.copy(), start=exp.convert(20))
            fraction = (
                exp.case().when(rest.like(exp.Literal.string(".%")), rest).else_(exp.convert(""))
            )
            utc = exp.DPipe(this=utc, expression=fraction)
        return utc, exp.Literal.string(text)
    # A bare literal takes the column's type. A cast to TIMESTAMP would be a number in SQLite.
    if dialect == STANDARD:
        return value, exp.Literal.string(text.removesuffix(" 00:00:00"))
    if dialect in ("duckdb", "postgres"):
        return value, exp.Literal.string(f"{text}+00:00")
    return value, exp.cast(exp.Literal.string(text), exp.DataType.Type.TIMESTAMP)


def _from_iso(text: Sql, dialect: str) -> Sql:
    text = replaced(text, " UTC", "")
    if dialect in (STANDARD, "sqlite"):
        return replaced(text, "T", " ") if dialect == STANDARD else text
    stamp = exp.cast(text, exp.DataType.Type.TIMESTAMP)
    if dialect not in ("duckdb", "postgres"):
        return stamp
    # Text without a zone must not be read in the connection's own.
    pattern = exp.Literal.string(":[0-9.]+ ?(Z|[-+][0-9:]+)$")
    zoned = exp.cast(text, exp.DataType.Type.TIMESTAMPTZ)
    utc = exp.AtTimeZone(this=zoned, zone=exp.Literal.string("UTC"))
    return exp.case().when(exp.RegexpLike(this=text.copy(), expression=pattern), utc).else_(stamp)


def _as_digits(text: Sql, written: str, stamp: pd.Timestamp) -> tuple[Sql, Sql]:
    """Compare as the number YYYYMMDD or YYYYMMDDhhmmss: there is no standard way to parse dates."""
    if stamp.microsecond:
        raise RulekitError(
            f"SQL cannot compare text written as {written!r} with a fraction of a second. "
            "Convert the column to timestamps, and evaluate() the rules on that."
        )
    fields = _fields(text, written)
    order = "Ymd" if stamp == stamp.normalize() else "YmdHMS"
    value = fields["Y"]
    for letter in order[1:]:
        value = exp.paren(value * 100 + fields[letter])
    return value, exp.convert(int(stamp.strftime("".join(f"%{letter}" for letter in order))))


def _fields(text: Sql, written: str) -> dict[str, Sql]:
    """Read the runs of digits in turn. A part of the time that is left out is 0."""
    lower = exp.Lower(this=text.copy())
    fields: dict[str, Sql] = {}
    named_month = "%b" in written.lower()
    separators = " ,./:-" + ascii_letters * named_month
    rest = text
    for letter in [*re.findall("%([Yymd])", written), *"HMS"]:
        start = _after(rest, separators)
        rest = _after(start, digits)
        size = exp.Length(this=start.copy()) - exp.Length(this=rest.copy())
        run = exp.Substring(this=start.copy(), start=exp.convert(1), length=size)
        padded = exp.DPipe(this=exp.Literal.string("0"), expression=run)
        fields[letter] = exp.cast(padded, exp.DataType.Type.BIGINT)
    if "y" in fields:  # strptime's rule: 69 is 1969, and 68 is 2068
        fields["Y"] = exp.paren((fields["y"] + 31) % 100 + 1969)
    if named_month:
        fields["m"] = exp.case()
        for month, name in enumerate(_MONTHS, 1):
            fields["m"] = fields["m"].when(lower.like(exp.convert(f"%{name}%")), exp.convert(month))
    if "%p" in written:
        afternoon = exp.case().when(lower.like(exp.convert("%pm")), exp.convert(12))
        fields["H"] = fields["H"] % 12 + afternoon.else_(exp.convert(0))
    return fields


def _after(text: Sql, characters: str) -> Sql:
    return exp.Trim(this=text.copy(), expression=exp.convert(characters), position="LEADING")
