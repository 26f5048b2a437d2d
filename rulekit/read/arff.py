"""Weka's ARFF format, dense or sparse. SciPy's reader takes neither strings nor sparse rows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.core.frames import check_width
from rulekit.read.headers import column_names
from rulekit.text.dates import ISO

_VALUE = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*"""
_TOKEN = re.compile(rf"{_VALUE}|%.*|[^\s,]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_DATE_FIELDS = {
    **dict(zip("yMdHhmsSaEZXzD", (f"%{code}" for code in "YmdHIMSfpazzZj"), strict=True)),
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"},
}

Kind = str | list[str]  # a type's name, a date's format, or a nominal attribute's values


def read_arff(data: bytes) -> dict[str, pd.Series]:
    """Return the attributes: each with the type that it declares."""
    names: list[str] = []
    kinds: list[Kind] = []
    lines = _token_lines(data)
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            kinds.append(_kind(rest[1:], number))
            names.append(_unquoted(rest[0]).strip())
    check_width(len(names))
    # A sparse row leaves out zeros; a nominal attribute's zero is its first value.
    zeros = [
        kind[0] if isinstance(kind, list) else "0" if kind in _NUMERIC else "?" for kind in kinds
    ]
    rows = [_row(tokens, zeros, number) for number, tokens in lines]
    if not rows or not names:
        raise RulekitError("The ARFF file has no @attribute lines or no rows after @data.")
    columns = zip(column_names(names, len(names)), kinds, zip(*rows, strict=True), strict=True)
    return {name: _column(name, kind, tokens) for name, kind, tokens in columns}


def _token_lines(data: bytes) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(data.splitlines(), 1):
        tokens = _TOKEN.findall(line.decode())
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _kind(tokens: list[str], number: int) -> Kind:
    if len(tokens) > 2 and (tokens[0], tokens[-1]) == ("{", "}"):
        return tokens[1:-1]
    if tokens and tokens[0].lower() == "date":
        return _date_format(_unquoted(tokens[1]), number) if tokens[1:] else ISO
    if tokens and tokens[0].lower() in (*_NUMERIC, "string"):
        return tokens[0].lower()
    raise RulekitError(
        f"The attribute on line {number:,} is not numeric, nominal, string or date. Remove it."
    )


def _date_format(pattern: str, number: int) -> str:
    """Turn a pattern of Java's SimpleDateFormat into one of strptime.

    >>> _date_format("yy/MM/dd'T'HH", 1)
    '%y/%m/%dT%H'
    """

    def field(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][1:-1] or "'"
        if directive := _DATE_FIELDS.get(found[0][:4], _DATE_FIELDS.get(found[1])):
            return directive
        raise RulekitError(f"Cannot read {found[0]!r} in the date on line {number:,}. Remove it.")

    return re.sub(r"'[^']*'|([A-Za-z])\1*", field, pattern.replace("%", "%%"))


def _row(tokens: list[str], zeros: list[str], number: int) -> list[str]:
    if "{" in tokens[1:]:
        raise RulekitError(f"Line {number:,} has a weight. Put weights in an attribute instead.")
    if tokens[0] != "{" and len(tokens) == len(zeros):
        return tokens
    places, row = tokens[1:-1:2], zeros.copy()
    sparse = (tokens[0], tokens[-1]) == ("{", "}") and len(tokens) % 2 == 0
    if not sparse or not all(at.isdecimal() and int(at) < len(row) for at in places):
        raise RulekitError(
            f"Line {number:,} does not fit the {len(zeros):,} attributes. Correct the line."
        )
    for at, token in zip(places, tokens[2::2], strict=True):
        row[int(at)] = token
    return row


def _column(name: str, kind: Kind, tokens: tuple[str, ...]) -> pd.Series:
    positions, distinct = pd.factorize(np.array(tokens, object))
    values = [None if token == "?" else _unquoted(token).strip() for token in distinct]
    if not isinstance(kind, list):
        typed = _declared(name, kind, pa.array(values, pa.large_string()).to_pandas())
        return typed.take(positions).reset_index(drop=True)
    declared = pd.Index(dict.fromkeys(_unquoted(token).strip() for token in kind))
    if unknown := [value for value in values if value is not None and value not in declared]:
        raise RulekitError(f"The attribute {name!r} does not declare {unknown[0]!r}. Add it.")
    return pd.Series(pd.Categorical.from_codes(declared.get_indexer(values)[positions], declared))


def _declared(name: str, kind: str, text: pd.Series) -> pd.Series:
    if kind == "string":
        return text
    if kind in _NUMERIC:
        values = pd.to_numeric(text, errors="coerce")
        text = text.mask(text == "NaN")  # as Java writes it
    else:
        values = pd.to_datetime(text, format=kind, errors="coerce", utc=True)
        values = values.dt.tz_localize(None).dt.as_unit("us")
    if len(unfit := text[values.isna() & text.notna()]):
        raise RulekitError(
            f"The attribute {name!r} has {unfit.iloc[0]!r}, which is not of its declared type. "
            "Correct the value, or write ? for a missing one."
        )
    return values


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
