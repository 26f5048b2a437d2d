"""Independent units among baskets: those of one customer, and copies beyond what chance gives."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from rulekit.core.ragged import Ragged, firsts
from rulekit.core.sampling import scramble
from rulekit.interest.units import FEWEST_UNITS, Units, intraclass, number_units

_BUNDLES = 10  # so many baskets may repeat because their items are sold only as a set
_FIRST_BASKETS = 5000  # enough to see whether a file is sorted by customer


def basket_units_of(ids: np.ndarray, baskets: Ragged, name: Hashable = "group") -> Units:
    """Make a unit of the baskets with each ID, weighed by how alike their items are.

    >>> baskets = Ragged.from_lists([[0, 1], [0, 1], [2], [2]])
    >>> basket_units_of(np.array([7, 7, 8, 8]), baskets).weights.tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    numbers = number_units(ids)
    sizes, counts = np.bincount(numbers), np.bincount(baskets.ids).astype(np.float64)
    # The sums of squares of each item's presence, added up over the items.
    pairs, bought = np.unique(numbers[baskets.owners] << 32 | baskets.ids, return_counts=True)
    common = counts @ counts / len(baskets)
    between = np.square(bought) @ (1 / sizes[pairs >> 32]) - common
    usual_size = counts.sum() / len(baskets)  # each item in a basket is another look at its unit
    units = Units.of(numbers, intraclass(sizes, between, counts.sum() - common, max(usual_size, 1)))
    return units.described(f"with the same {name}", [name], "basket")


def find_customers(ids: Mapping[Hashable, np.ndarray], baskets: Ragged) -> Units | None:
    """Of the IDs that repeat, use the one whose baskets are most alike, as a customer's are."""
    found = [basket_units_of(own, baskets, name) for name, own in ids.items()]
    found = [units for units in found if FEWEST_UNITS <= units.count < len(baskets)]

    def rho(units: Units) -> float:
        return float((1 / units.weights.min() - 1) / (np.bincount(units.numbers).max() - 1))

    return max(found, key=rho, default=None)


def find_copies(baskets: Ragged) -> Units | None:
    """Find copies of baskets, as a join leaves them, or return None if chance explains them.

    Chance repeats a basket only where it also makes baskets that differ from it in one item. So
    the baskets without such a near miss show how many copies an original has.

    >>> originals = [[item, item + 1, item + 2] for item in range(0, 90, 3)]
    >>> find_copies(Ragged.from_lists(originals * 3)).count
    30
    """
    kinds = pd.factorize(_hashes(baskets))[0]
    counts = np.bincount(kinds)
    if not FEWEST_UNITS <= len(counts) < len(kinds):
        return None
    near_misses = _near_misses(baskets.take(firsts(kinds)))
    lonely = np.sort(counts[near_misses == 0])
    # With few items every basket has near misses, but a copied file still shows in all its counts.
    copies, originals = int(np.gcd.reduce(counts)), counts
    if len(lonely) >= FEWEST_UNITS:
        usual = lonely[:-_BUNDLES]
        # Most baskets may be copied a little, or a few very often.
        common = int(np.quantile(lonely, 0.9, method="lower"))
        copies = max(copies, common, round(usual @ usual / usual.sum()))
        originals = np.minimum(counts, 1 + near_misses)
    if not 1 < copies < len(counts):
        return None
    # A common basket was bought many times before it was copied, so it makes many units,
    # though no more than its near misses bear out.
    places = pd.Series(kinds).groupby(kinds).cumcount().to_numpy()
    numbers = pd.factorize(places // copies % originals[kinds] * len(counts) + kinds)[0]
    return Units.of(numbers, 1.0).described("that are copies of one another", noun="basket")


def find_runs(baskets: Ragged) -> Units | None:
    """Find the customers of a file that is sorted by them, or return None if it shows none.

    Baskets are then much like the next, but no longer like those a few places on. The units are
    stretches of the file several times that long, so that few customers are cut in two.
    """
    head = baskets.span(slice(0, _FIRST_BASKETS))
    counts, entries = np.bincount(head.ids).astype(float), head.owners << 32 | head.ids
    common = counts @ counts / len(head)

    def correlation(lag: int) -> float:
        shared = pd.Series(entries).isin(entries + (lag << 32)).sum()
        return float((shared - common) / max(counts.sum() - common, 1))

    # Less than this between neighbours could not raise a variance by half.
    if (first := correlation(1)) < 0.25 or len(pd.unique(_hashes(baskets))) < FEWEST_UNITS:
        return None
    reach = next((lag for lag in (2, 4, 8, 16) if correlation(lag) < first / 10), None)
    if reach is None or len(baskets) < FEWEST_UNITS * 4 * reach:
        return None
    units = basket_units_of(np.arange(len(baskets)) // (4 * reach), baskets)
    return units.described("that follow each other and are alike", noun="basket")


def _hashes(baskets: Ragged) -> np.ndarray:
    totals = np.zeros(len(baskets.ids) + 1, np.uint64)
    np.cumsum(scramble(baskets.ids, seed=1), out=totals[1:])
    return np.diff(totals[baskets.offsets])


def _near_misses(distinct: Ragged) -> np.ndarray:
    """Count the baskets that each becomes when one item is added, dropped or replaced."""
    whole, owners = _hashes(distinct), distinct.owners
    shortened = whole[owners] - scramble(distinct.ids, seed=1)
    forms = pd.factorize(np.append(whole, shortened))[0]
    others = np.bincount(forms)[forms] - 1
    return np.bincount(np.append(np.arange(len(whole)), owners), others).astype(np.int64)
