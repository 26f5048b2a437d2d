"""Placing a cut at the roundest value that separates its two neighbours."""

import numpy as np
from numpy.typing import ArrayLike

from rulekit.core.kernels import frozen
from rulekit.discretize._rounding import roundest_numbers
from rulekit.table.labelled import bits_of

_POWERS = frozen([float(f"1e{exponent}") for exponent in range(309)])
_DATE_UNITS = ("ms", "s", "m", "h", "D", "M", "Y")
_FREE = 1.92 / np.log(2)  # the bits lost at the ends of a 95% interval for where a cut falls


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


def coarseness(cuts: np.ndarray, dates: bool = False) -> np.ndarray:
    """Rate how round each cut is, by the largest step of which it is a multiple.

    >>> coarseness(np.array([1240.5, 1240, 1250, 1200, 0])).argsort().tolist()
    [0, 1, 2, 3, 4]
    """
    if dates:
        stamps = cuts.astype(np.int64).view("datetime64[us]")
        return np.sum([stamps == stamps.astype(f"datetime64[{u}]") for u in _DATE_UNITS], axis=0)
    sizes = np.clip(np.abs(cuts), 1e-290, 1e290)
    exponents = np.floor(np.log10(sizes)).astype(np.int64) - 14
    digits = np.rint(sizes / 10.0**exponents).astype(np.int64)  # the first 15
    for n_zeros in (8, 4, 2, 1):
        ending = digits % 10**n_zeros == 0
        digits[ending] //= 10**n_zeros
        exponents += n_zeros * ending
    return np.where(cuts == 0, 2 * len(_POWERS), 2 * exponents + (digits % 10 == 5))


def roundest_free(
    counts: np.ndarray, starts: np.ndarray, edges: np.ndarray, dates: bool
) -> np.ndarray:
    """Move each start of an interval to the roundest edge that fits the classes about as well.

    ``edges[i]`` lies between rows ``i`` and ``i + 1`` of the frequency table ``counts``.

    >>> counts = np.array([[50.0, 0], [1, 1], [0, 50]])
    >>> roundest_free(counts, np.array([1]), np.array([1180.0, 1200.0]), False).tolist()
    [2]
    """
    below, bounds = np.cumsum(counts, axis=0), [0, *starts.tolist(), len(counts)]
    for i in range(1, len(bounds) - 1):
        low, high = bounds[i - 1], bounds[i + 1]
        left = below[low : high - 1] - (below[low - 1] if low else 0)
        fit = -bits_of(left) - bits_of(left[-1] + counts[high - 1] - left)
        free = np.flatnonzero(fit >= fit.max() - _FREE)
        roundest_last = np.lexsort((fit[free], coarseness(edges[low + free], dates)))
        bounds[i] = low + 1 + free[roundest_last[-1]]
    return np.array(bounds[1:-1])
