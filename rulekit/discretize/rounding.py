"""Placing a cut at the roundest value that separates its two neighbours."""

import numpy as np
from numpy.typing import ArrayLike

from rulekit.core.kernels import frozen
from rulekit.discretize._rounding import roundest_numbers

_POWERS = frozen([float(f"1e{exponent}") for exponent in range(309)])
_DATE_UNITS = ("ms", "s", "m", "h", "D", "M", "Y")


def roundest(lows: ArrayLike, highs: ArrayLike, dates: bool = False) -> np.ndarray:
    """Pick a value in each ``(low, high]``: the fewest digits, then a final 5, then the middle.

    Of dates, the roundest is the start of a year, or else of a month, a day, an hour and so on.

    >>> roundest([6849, 41, 0.002], [7298, 47, 0.003]).tolist()
    [7000.0, 45.0, 0.003]
    """
    lows, highs = frozen(lows, np.float64), frozen(highs, np.float64)
    cuts = highs.copy()
    if not dates:
        roundest_numbers(lows, highs, _POWERS, cuts)
        return cuts
    stamps = highs.astype(np.int64).view("datetime64[us]")
    for unit in _DATE_UNITS:
        starts = stamps.astype(f"datetime64[{unit}]").astype("datetime64[us]").view(np.int64)
        cuts = np.where(starts > lows, starts, cuts)
    return cuts
