"""The kernel that finds the roundest number in a gap."""

import math

import numpy as np

from rulekit.core.kernels import kernel


@kernel
def _roundest(low: float, high: float, powers: np.ndarray) -> float:
    if low < 0 <= high:
        return 0.0
    if low == -np.inf:
        return high
    high = min(high, 1.7976931348623157e308, low + max(abs(low), 1.0) if high == np.inf else high)
    # pandas compares a float32 column with the cut rounded to float32, which must not be ``low``.
    single = np.float32(low) == low and np.float32(high) == high
    middle = low / 2 + high / 2
    top = int(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(min(top, 308), max(top - 18, -309), -1):
        power = powers[abs(exponent)]
        for step in (5.0, 1.0):
            nearest = np.rint((middle / power if exponent >= 0 else middle * power) / step)
            for digits in (nearest * step, (nearest + 1) * step):
                cut = digits * power if exponent >= 0 else digits / power
                if low < cut <= high and not (single and np.float32(cut) == low):
                    return cut
    return high


@kernel
def roundest_numbers(
    lows: np.ndarray, highs: np.ndarray, powers: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = _roundest(lows[i], highs[i], powers)
