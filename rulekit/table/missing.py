"""Codes that stand for a missing value: those that the user names, and those that stand out."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, find_name
from rulekit.text.cells import distinct_values, kind_of, plain, spelling_key, to_numbers

# A value, several, or those of each column; the key None stands for all columns.
Missing: TypeAlias = str | float | Iterable[Any] | Mapping[Any, Any] | None
Codes: TypeAlias = dict[Any, tuple[Any, ...]]

_CODE_LIKE = re.compile(r"-[1-9]|-?(9+[6-9]|77+|88+)(\.9+)?")
_MOST_CODES = 3  # at each end, as in a survey's 97, 98 and 99
_FEWEST = 5  # rows of a code, and other values for it to stand out from
_FAR = 3  # times the range of the other values


def codes_by_column(missing: Missing, names: Collection[Hashable]) -> Codes:
    """Return the codes that the ``missing`` argument gives each column.

    >>> codes_by_column(-9, ["a", "b"]), codes_by_column({"A": [0, "n.k."]}, ["a", "b"])
    ({'a': (-9,), 'b': (-9,)}, {'a': (0, 'n.k.')})
    """
    codes: Codes = {}
    by_key: Mapping[Any, Any] = missing if isinstance(missing, Mapping) else {None: missing}
    for key, given in by_key.items():
        values = list(given) if pd.api.types.is_list_like(given) else [given]
        if not all(map(pd.api.types.is_scalar, values)):
            raise RulekitError(
                f"missing must be values such as [-999], or those of each column, not {given!r}."
            )
        own = tuple(plain(value) for value in values if not pd.isna(value))
        for name in (names if own else ()) if key is None else [find_name(key, names, "column")]:
            codes[name] = codes.get(name, ()) + own
    return codes


def as_sentinels(codes: Iterable[Any], dates: bool) -> tuple[float, ...]:
    """Read the codes that are numbers, or dates, as a column would. The rest are only text."""
    found = set[float]()
    for code in codes:
        with suppress(RulekitError):
            found.update(to_numbers(pd.Series([code]), None, dates=dates).tolist())
    return tuple(sorted(value for value in found if value == value))


def are_codes(values: pd.Series, codes: Iterable[Any]) -> np.ndarray:
    """Find the codes among distinct values: ``" -9"`` and ``-9.0`` are both ``-9``."""
    keys = {spelling_key(code, False) for code in codes}
    return np.array([spelling_key(value, False) in keys for value in values.tolist()], bool)


def without_codes(raw: pd.Series, codes: Collection[Any]) -> pd.Series:
    """Make missing the cells that hold one of the codes.

    >>> without_codes(pd.Series([7, -999]), ["-999", "unknown"]).tolist()
    [7.0, nan]
    """
    if not codes:
        return raw
    if (kind := kind_of(raw)) in ("text", "booleans"):
        positions, values = distinct_values(raw)
        return raw.mask(np.append(are_codes(values, codes), False)[positions])
    values = to_numbers(raw, None, dates=kind == "dates")
    return raw.mask(np.isin(values, as_sentinels(codes, kind == "dates")))


def find_sentinels(values: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """Find the codes among a column's ascending distinct numbers, given the rows of each.

    A code repeats, and lies far outside the other values. That alone could be a costly product or
    a cap, so it must also look like a code, as 999 does, or be the only value of its sign.

    >>> find_sentinels(np.array([-999.0, 0, 20, 55, 80, 99]), np.full(6, 10))
    (-999.0,)
    """
    if len(values) < 3 or max(counts[0], counts[-1]) < 2:
        return ()
    low, high = _n_suspects(values[: _MOST_CODES + 1], -1), _n_suspects(values[::-1], 1)
    rest = values[low : len(values) - high]
    if not (low or high) or len(rest) < 2:
        return ()
    reach = _FAR * (rest[-1] - rest[0]) if len(rest) >= _FEWEST else np.inf
    below, above = values < rest[0] - reach, values > rest[-1] + reach
    if rest[0] >= 0 and _looks_coded(values[0]):  # below amounts that are never negative
        below |= (values < 0) & (values[0] <= rest[0] - 9)
    return tuple(
        v for end in (below, above) if counts[end].sum() >= _FEWEST for v in values[end].tolist()
    )


def _n_suspects(inward: np.ndarray, sign: int) -> int:
    """Count the values at one end that look like codes, or the one that alone has its sign."""
    run = [*map(_looks_coded, inward[:_MOST_CODES]), False].index(False)
    return run or int(sign * inward[0] > 0 >= sign * inward[1] and np.isfinite(inward[0]))


def _looks_coded(value: float) -> bool:
    return bool(_CODE_LIKE.fullmatch(repr(float(value)).removesuffix(".0")))
