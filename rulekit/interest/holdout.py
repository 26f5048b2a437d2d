"""Setting rows aside, so that rules can be tested on rows that did not suggest them."""

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.sampling import deal
from rulekit.interest.units import Units

USUAL_SHARE = 0.3
# Fewer held-out rows or cases than these could hardly confirm even a strong rule.
_FEWEST_ROWS, _FEWEST_CASES = 150, 15


def choose_holdout(
    strata: np.ndarray,
    cases: np.ndarray,
    holdout: float | str | np.ndarray | None,
    seed: int,
    units: Units | None = None,
    times: np.ndarray | None = None,
) -> np.ndarray:
    """Mark the held-out rows: the latest, or else a share of the units in each stratum.

    ``holdout`` is as ``analyze`` takes it, and ``cases`` marks the rows that rules must find.

    >>> classes = np.array([0] * 30 + [1] * 10)
    >>> np.bincount(classes[choose_holdout(classes, classes == 1, 0.3, seed=0)]).tolist()
    [9, 3]
    >>> choose_holdout(classes[:5], classes[:5], "auto", 0, times=np.array([5, 1, 2, 4, 3]))
    array([ True, False, False,  True, False])
    """
    if isinstance(holdout, np.ndarray):
        if holdout.all():
            raise RulekitError("holdout marks every row. Leave some to find rules in.")
        return holdout
    if holdout == "auto":
        weights = USUAL_SHARE * (np.ones(len(strata)) if units is None else units.weights)
        rows, found = (round(weights[which].sum(), 6) for which in (slice(None), cases > 0))
        enough = rows >= _FEWEST_ROWS and found >= _FEWEST_CASES
        holdout = USUAL_SHARE if enough or times is not None else 0
    if not holdout:
        return np.zeros(len(strata), bool)
    if times is not None:
        return _latest(times, float(holdout))
    if units is None:
        return deal(strata, seed) > 1 - float(holdout)
    means = np.bincount(units.numbers, strata) / np.bincount(units.numbers).clip(min=1)
    return (deal(np.rint(means).astype(int), seed) > 1 - float(holdout))[units.numbers]


def _latest(times: np.ndarray, share: float) -> np.ndarray:
    """Rows of one time stay together, and those with no time are never held out."""
    values, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(values) < 2:
        raise RulekitError("The time column needs at least two different values. Leave time out.")
    later = counts[::-1].cumsum()[::-1][1:]
    return times >= values[1 + np.abs(later - share * len(times)).argmin()]
