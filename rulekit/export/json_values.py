"""Names and labels as strict JSON, so that each comes back with its own type.

An array is a tuple. A value that JSON lacks is an object of one key, its type:
``{"date": "2024-05-01"}``.
"""

import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError


class _Form(NamedTuple):
    type: Any
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


# A subclass comes before its base.
_FORMS = {
    "float": _Form(float, str, float),
    "float32": _Form(np.float32, str, np.float32),
    "decimal": _Form(Decimal, str, Decimal),
    "timestamp": _Form(pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": _Form(dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "datetime64": _Form(np.datetime64, str, np.datetime64),
    "date": _Form(dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": _Form(dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "duration": _Form(pd.Timedelta, str, pd.Timedelta),
    "timedelta": _Form(
        dt.timedelta, lambda v: (v.days, v.seconds, v.microseconds), lambda v: dt.timedelta(*v)
    ),
    "period": _Form(pd.Period, lambda v: (str(v), v.freqstr), lambda v: pd.Period(*v)),
    "interval": _Form(
        pd.Interval, lambda v: (v.left, v.right, v.closed), lambda v: pd.Interval(*v)
    ),
    "set": _Form(frozenset, lambda v: tuple(sorted(v, key=repr)), frozenset),
    "bytes": _Form(bytes, bytes.hex, bytes.fromhex),
    "uuid": _Form(UUID, str, UUID),
}


def encode(value: Any) -> Any:
    """Return a value's JSON form.

    >>> encode(("a", 1, -math.inf, dt.date(2024, 5, 1)))
    ['a', 1, {'float': '-inf'}, {'date': '2024-05-01'}]
    """
    if isinstance(value, np.bool_ | np.integer | np.float64):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, tuple):
        return [encode(part) for part in value]
    for tag, form in _FORMS.items():
        if isinstance(value, form.type):
            return {tag: encode(form.write(value))}
    raise RulekitError(
        f"Cannot save {value!r}, a {type(value).__name__}. Turn such values into text first."
    )


def decode(saved: Any) -> Any:
    """Undo :func:`encode`.

    >>> decode(["a", {"float": "-inf"}])
    ('a', -inf)
    """
    if isinstance(saved, list):
        return tuple(map(decode, saved))
    if isinstance(saved, dict):
        ((tag, content),) = saved.items()
        return _FORMS[tag].read(decode(content))
    return saved


def encode_array(values: np.ndarray) -> dict[str, Any]:
    """Return the JSON form of a one-dimensional array.

    >>> encode_array(np.array([0.5, np.nan]))
    {'dtype': 'float64', 'values': [0.5, {'float': 'nan'}]}
    """
    values = np.asarray(values)
    kind = values.dtype.kind
    dtype = "str" if kind in "UT" else "bytes" if kind == "S" else values.dtype.name
    entries = (values.view(np.int64) if kind in "mM" else values).tolist()
    plain = kind in "biumM" or (kind == "f" and np.isfinite(values).all())
    return {"dtype": dtype, "values": entries if plain else list(map(encode, entries))}


def decode_array(saved: dict[str, Any]) -> np.ndarray:
    """Undo :func:`encode_array`.

    >>> decode_array({"dtype": "float64", "values": [0.5, {"float": "nan"}]})
    array([0.5, nan])
    """
    values, dtype = decode(saved["values"]), np.dtype(saved["dtype"])
    if dtype.itemsize > 16:
        raise ValueError(f"{dtype} is no type for a column")
    return np.fromiter(values, dtype) if dtype.itemsize else np.array(values, dtype)
