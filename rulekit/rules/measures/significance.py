"""Tests of independence, and 95% intervals."""

import math

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.kernels import frozen
from rulekit.rules.counts import Counts
from rulekit.rules.measures._tails import sum_tails
from rulekit.rules.measures.catalogue import INF, INFINITE, NEVER, ROWS, WHOLE_ROWS, measure
from rulekit.rules.measures.dependence import lift, log_ratios, phi

HAHSLER_HORNIK = "Hahsler and Hornik 2007"
_Z = 1.959963984540054  # the normal quantile that leaves 2.5% above it
_HYPER_LIFT_LEVEL = 0.99
_SMALL_REMAINDERS = np.array([math.lgamma(k + 1) - k * math.log(k or 1) + k for k in range(64)])


@measure(0, INF, "Brin, Motwani and Silverstein 1997", needs=ROWS)
def chi_squared(t: Counts) -> np.ndarray:
    """`n phi²`, without a continuity correction"""
    return t.n_rows * phi(t) ** 2


@measure(
    0,
    1,
    HAHSLER_HORNIK,
    NEVER,
    larger_is_better=False,
    aliases=("fishersExactTest",),
    needs=WHOLE_ROWS,
)
def fisher_p(t: Counts) -> np.ndarray:
    """The chance of `a` or more hits under independence: Fisher's one-sided exact test"""
    return _tails(t)[1]


@measure(0, 1, HAHSLER_HORNIK, NEVER, needs=WHOLE_ROWS)
def hyper_confidence(t: Counts) -> np.ndarray:
    """`1 - fisher_p`"""
    return _tails(t)[0]


@measure(0, INF, HAHSLER_HORNIK, INFINITE, needs=WHOLE_ROWS)
def hyper_lift(t: Counts) -> np.ndarray:
    """`a` over the 99% quantile of the hits under independence"""
    x, y, hits, n = _whole(t)
    mean = x * y / np.maximum(n, 1)
    # By Cantelli's inequality the quantile is at most ten deviations above the mean.
    low = np.maximum(x + y - n, 0)
    high = np.minimum(np.minimum(x, y), np.ceil(mean + 10 * np.sqrt(mean)))
    while (low < high).any():
        middle = (low + high) // 2
        reached = _tails(Counts(x, y, middle + 1, n))[0] >= _HYPER_LIFT_LEVEL - 1e-13
        low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
    return hits / high


@measure(0, 1, "", NEVER, needs=ROWS)
def confidence_low(t: Counts) -> np.ndarray:
    """The lower end of Wilson's 95% score interval for confidence"""
    return _wilson(t.n_both, t.n_antecedent)[0]


@measure(0, 1, "", NEVER, needs=ROWS)
def confidence_high(t: Counts) -> np.ndarray:
    """Its upper end"""
    return _wilson(t.n_both, t.n_antecedent)[1]


@measure(0, INF, "", needs=ROWS)
def lift_low(t: Counts) -> np.ndarray:
    """The lower end of a 95% interval for lift (see Intervals)"""
    return np.maximum(lift(t) - np.linalg.norm(_lift_shifts(t).min(axis=1), axis=0), 0)


@measure(0, INF, "", needs=ROWS)
def lift_high(t: Counts) -> np.ndarray:
    """Its upper end"""
    return lift(t) + np.linalg.norm(_lift_shifts(t).max(axis=1), axis=0)


def _wilson(hits: np.ndarray, rows: np.ndarray | float) -> np.ndarray:
    def lower(k: np.ndarray) -> np.ndarray:
        spread = np.where(rows, k * (rows - k) / rows, 0.0) + _Z**2 / 4
        return np.where(k > 0, (k + _Z**2 / 2 - _Z * np.sqrt(spread)) / (rows + _Z**2), 0.0)

    return np.array([lower(hits), 1 - lower(rows - hits)])


def _lift_shifts(t: Counts) -> np.ndarray:
    """Move each of lift's three independent rates to its ends. Return rates x ends x rules."""
    a, b, c, d = t.cells
    share, inside = t.n_antecedent / t.n_rows, a / t.n_antecedent
    outside = np.where(c + d > 0, c / (c + d), inside)
    moved = [
        (_wilson(t.n_antecedent, t.n_rows), inside, outside),
        (share, _wilson(a, a + b), outside),
        (share, inside, _wilson(c, c + d)),
    ]
    return np.nan_to_num([p / (w * p + (1 - w) * q) - lift(t) for w, p, q in moved])


def _whole(t: Counts) -> Counts:
    if any(np.any(count != np.rint(count)) for count in t):
        raise RulekitError(
            "An exact test needs whole counts, and these rules have fractional ones. "
            "Use chi_squared, or count the rules with weights=."
        )
    return t


def _tails(t: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Return the chances of fewer hits than ``n_both``, and of at least as many.

    The tail away from the mean is summed, so a tiny chance keeps all its digits.
    """
    x, y, hits, n = _whole(t)
    above = t.excess > 0
    # Fewer hits are more misses: the same sum, with the consequent negated.
    far = Counts(x, np.where(above, y, n - y), np.where(above, hits, x - hits + 1), n)
    sums = np.empty(above.size)
    sum_tails(frozen(np.reshape(far.cells, (4, -1)), np.float64), sums)
    possible = far.n_both <= np.minimum(x, far.n_consequent)
    tail = np.where(possible, np.exp(_log_chance(far) + np.log(sums.reshape(above.shape))), 0.0)
    return np.where(above, 1 - tail, tail), np.where(above, tail, 1 - tail)


def _log_chance(t: Counts) -> np.ndarray:
    """Return the log chance of exactly this table, given its margins.

    The large parts of the nine log factorials, ``k ln k - k``, cancel to the log ratios. Taking
    differences of ``lgamma`` would lose a digit for each tenfold of rows.
    """
    x, y, _, n = t
    margins = sum(map(_remainder, (x, n - x, y, n - y))) - _remainder(n)
    return margins - sum(map(_remainder, t.cells)) - sum(log_ratios(t))


def _remainder(count: np.ndarray | float) -> np.ndarray:
    """Return ``ln k! - (k ln k - k)``, by Stirling's series where ``k`` is large."""
    k = np.asarray(count, np.float64)
    series = np.log(2 * np.pi * k) / 2 + (1 / 12 - (1 / 360 - 1 / (1260 * k**2)) / k**2) / k
    small = _SMALL_REMAINDERS.take(k.astype(np.int64), mode="clip")
    return np.where(k < len(_SMALL_REMAINDERS), small, series)
