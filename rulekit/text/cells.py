"""What a cell holds: a blank, a number, a date or a word."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.text.arrays import BLANKS, as_text
from rulekit.text.notation import Notation

_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_KINDS = {"i": "numbers", "u": "numbers", "f": "numbers", "M": "dates", "m": "durations"}
_OBJECT_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "numbers"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "dates"),
    **dict.fromkeys(["timedelta", "timedelta64"], "durations"),
    "boolean": "booleans",
}


def is_blank(value: Any) -> bool:
    """Tell whether a cell's text stands for a missing value in a column of any kind.

    >>> is_blank(" ?"), is_blank("None")
    (True, False)
    """
    return isinstance(value, str) and value.strip() in BLANKS


def plain(value: Any) -> str | int | float:
    """Return a value as text, a number or a boolean, all of which JSON and SQL can hold.

    >>> plain(np.int8(3)), plain(pd.Timestamp("2024-03-01"))
    (3, '2024-03-01')
    """
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, Decimal):
        return float(value)
    return value if type(value) in (str, int, float, bool) else str(value).removesuffix(" 00:00:00")


def spelling_key(value: Any, fold_case: bool) -> str:
    """Return what all spellings of one category share.

    >>> spelling_key(" YES", True), spelling_key(1.0, False), spelling_key(True, False)
    ('yes', '1', 'true')
    """
    text = unicodedata.normalize("NFC", str(value if type(value) is str else plain(value)).strip())
    if text.endswith("0") and (whole := _WHOLE_WITH_POINT.fullmatch(text)):
        return whole[1]
    if fold_case:  # in words, a no-break space or a full-width letter is only a spelling too
        return " ".join(unicodedata.normalize("NFKC", text).lower().split())
    return text.lower() if text.lower() in ("true", "false") else text


def kind_of(raw: pd.Series) -> str:
    """Tell from their type whether values are numbers, dates, durations, booleans or text.

    >>> kind_of(pd.Series([Decimal("1.5")])), kind_of(pd.Series(["1.5"]))
    ('numbers', 'text')
    """
    dtype = raw.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return "dates"
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_decimal(dtype.pyarrow_dtype):
        return "numbers"
    if pd.api.types.is_object_dtype(dtype):
        # The head rules out text, the usual case, without a pass over all the rows.
        if pd.api.types.infer_dtype(raw.to_numpy()[:100]) == "string":
            return "text"
        return _OBJECT_KINDS.get(pd.api.types.infer_dtype(raw.dropna()), "text")
    return "booleans" if dtype.kind == "b" else _KINDS.get(dtype.kind, "text")


def is_declared(raw: pd.Series) -> bool:
    """Tell whether the column's own type makes it categorical."""
    arrow_type = getattr(raw.dtype, "pyarrow_dtype", None)
    return isinstance(raw.dtype, pd.CategoricalDtype) or isinstance(arrow_type, pa.DictionaryType)


def distinct_values(raw: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return each row's position among the distinct values, -1 if it is missing, and the values."""
    try:
        positions, values = pd.factorize(raw)
    except (TypeError, NotImplementedError) as error:
        raise RulekitError(
            f"The column {raw.name!r} holds lists or other nested values. "
            "Give each cell a single value, or leave the column out with ignore= (--ignore)."
        ) from error
    if isinstance(values, pd.CategoricalIndex):
        values = values.categories.take(values.codes)
    return positions, pd.Series(values, name=raw.name)


def zone_of(raw: pd.Series) -> str | None:
    """Name the time zone of a column of timestamps, if it has one.

    >>> zone_of(pd.Series(pd.to_datetime(["2024-05-01"], utc=True)))
    'UTC'
    """
    zone = getattr(getattr(raw.dtype, "pyarrow_dtype", raw.dtype), "tz", None)
    return None if zone is None else pa.timestamp("us", zone).tz


def to_numbers(raw: pd.Series, notation: Notation | None, *, dates: bool = False) -> np.ndarray:
    """Read a column as ``float64`` with NaN for missing; dates become microseconds since 1970.

    Durations become seconds. Text is read by ``notation``, and is an error if it does not fit.

    >>> to_numbers(pd.Series(["$1,200.5", " "]), Notation()).tolist()
    [1200.5, nan]
    """
    kind = kind_of(raw)
    if kind == "text":
        positions, values = distinct_values(raw)
        if kind_of(values) == "text":
            numbers = _read_cells(values, notation or Notation.plain(dates))
        else:
            numbers = to_numbers(values, notation, dates=dates)
        return np.append(numbers, np.nan)[positions]
    if dates != (kind == "dates"):
        if raw.isna().all():
            return np.full(len(raw), np.nan)
        wanted = "dates" if dates else "numbers"
        raise RulekitError(f"The column {raw.name!r} holds {kind}, not {wanted}. Convert it first.")
    if kind == "durations":
        return pd.to_timedelta(raw).to_numpy("timedelta64[us]") / np.timedelta64(1, "s")
    return _microseconds(_stamps(raw)) if dates else raw.to_numpy(np.float64, na_value=math.nan)


def _read_cells(values: pd.Series, notation: Notation) -> np.ndarray:
    dates = bool(notation.date_format)
    if values.dtype == object and (stored := values.map(pd.api.types.is_float)).any():
        # Among text with decimal commas, a stored 1.234 is still a fraction.
        numbers = to_numbers(values.where(stored), None, dates=dates)
        return np.where(stored, numbers, to_numbers(values.mask(stored), notation, dates=dates))
    read = notation.read(as_text(values), values.name)
    return _microseconds(read) if dates else read


def _stamps(raw: pd.Series) -> np.ndarray:
    if isinstance(raw.dtype, pd.ArrowDtype):
        return np.asarray(pa.array(raw).cast(pa.timestamp("us"), safe=False))
    if raw.dtype == object:
        positions, values = distinct_values(raw)
        starts = (pd.Timestamp(getattr(value, "start_time", value)) for value in values)
        return np.array([*(start.asm8 for start in starts), "NaT"], "datetime64[us]")[positions]
    if isinstance(raw.dtype, pd.PeriodDtype):
        raw = raw.dt.start_time
    return (raw if raw.dt.tz is None else raw.dt.tz_convert(None)).to_numpy("datetime64[us]")


def _microseconds(stamps: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(stamps), np.nan, stamps.view(np.int64))
