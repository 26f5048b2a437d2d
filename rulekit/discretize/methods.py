"""The ways to cut a column, behind one interface."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_choice, check_number, check_whole, find_name
from rulekit.core.limits import check_limit
from rulekit.discretize.chimerge import Merges, chimerge
from rulekit.discretize.groups import MAX_GROUPS, Sample, equal_count_edges, group_sample, sharpen
from rulekit.discretize.rounding import roundest
from rulekit.table.columns import NumericColumn

_GUARDED_INTERVALS = 8
_MAX_INTERVALS = 100_000


class Method:
    """A discretizer. It sees some values, sets the edges of groups, and picks the gaps to cut."""

    supervised: ClassVar[bool] = False
    rounded: ClassVar[bool] = True  # False where the edges themselves are the cuts

    @property
    def sampled(self) -> bool:
        """Whether :meth:`edges` takes a sample of rows, and not what :meth:`survey` returns."""
        return False

    def survey(self, values: np.ndarray) -> np.ndarray:
        """Keep what :meth:`edges` needs of one partition's values."""
        return np.unique(values)

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        """Return where each group but the first starts."""
        return np.unique(sample.values[~np.isnan(sample.values)])[1:]

    def choose(self, counts: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        """Return the groups that start an interval, from their class counts and ranges."""
        return np.arange(1, len(counts))


@dataclass(frozen=True)
class Local(Method):
    """Keep every gap between two values, for a tree to choose among at each node."""


@dataclass(frozen=True)
class ChiMergeMethod(Method):
    """ChiMerge. The guard keeps it from cutting noise; without it, it is the textbook procedure."""

    alpha: float = 0.01
    min_intervals: int = 1
    max_intervals: int | None = None
    guard: bool = True

    supervised = True

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1, above=True)
        check_choice("guard", self.guard, [True, False])
        least = check_whole("min_intervals", self.min_intervals)
        if self.max_intervals is not None:
            check_whole("max_intervals", self.max_intervals, least)

    @property
    def sampled(self) -> bool:
        # More intervals than half the groups can be promised only by starting from every value.
        return self.guard and self.min_intervals <= MAX_GROUPS // 2

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        if not self.sampled:
            return super().edges(column, sample)
        edges = equal_count_edges(sample.values, sample.weights, MAX_GROUPS)
        if len(edges) < MAX_GROUPS // 2 - 1:
            return edges if sample.is_whole else _with_gaps(sample.values)
        groups, counts = group_sample(sample, edges)
        starts = self.merge(counts).starts
        return sharpen(edges, sample, groups, counts, starts) if len(starts) else edges

    def choose(self, counts: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        return self.merge(counts).starts

    def merge(self, counts: np.ndarray) -> Merges:
        most = self.max_intervals
        if self.guard and most is None:
            most = max(_GUARDED_INTERVALS, counts.shape[1])
        return chimerge(counts, self.level(counts), self.min_intervals, most, self.guard)

    def level(self, counts: np.ndarray) -> float:
        """Return the significance that one cut needs."""
        return self.alpha / max(len(counts) - 1, 1) if self.guard else self.alpha


@dataclass(frozen=True)
class RoundGrid(ChiMergeMethod):
    """Guarded ChiMerge on round edges. Where the class changes sharply, that place is one too."""

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        values = np.sort(sample.values)
        values = values[: np.searchsorted(values, np.nan)]
        # Each edge may lie anywhere from the middle of one group to the middle of the next.
        firsts = equal_count_edges(values, np.empty(0), MAX_GROUPS - _GUARDED_INTERVALS)
        bounds = np.concatenate([[0], np.searchsorted(values, firsts), [len(values)]])
        middles = values[(bounds[:-1] + bounds[1:]) // 2] if len(values) else values
        edges = roundest(middles[:-1], middles[1:], column.dates)
        groups, counts = group_sample(sample, edges)
        if not len(edges) or not len(starts := self.merge(counts).starts[:_GUARDED_INTERVALS]):
            return edges
        sharp = np.setdiff1d(sharpen(edges, sample, groups, counts, starts), edges)
        below = np.searchsorted(values, sharp)
        below = below[~np.isin(below, np.searchsorted(values, edges))]
        return np.union1d(edges, roundest(values[below - 1], values[below], column.dates))


def _with_gaps(values: np.ndarray) -> np.ndarray:
    """Give each value a group, and each gap too, for the rare values that a sample has missed."""
    finite = np.unique(values[np.isfinite(values)])
    return np.union1d(finite, np.nextafter(finite, np.inf))


@dataclass(frozen=True)
class _EqualMethod(Method):
    n_intervals: int = 5

    def __post_init__(self) -> None:
        count = check_whole("n_intervals", self.n_intervals)
        check_limit(count, _MAX_INTERVALS, "intervals", "Ask for fewer.")
        object.__setattr__(self, "n_intervals", count)


@dataclass(frozen=True)
class EqualFrequencyMethod(_EqualMethod):
    """Intervals that hold equally many rows, as far as ties allow."""

    @property
    def sampled(self) -> bool:
        return True

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        return equal_count_edges(sample.values, sample.weights, self.n_intervals)


@dataclass(frozen=True)
class EqualWidthMethod(_EqualMethod):
    """Equally wide intervals between the least and the greatest finite value."""

    rounded = False

    def survey(self, values: np.ndarray) -> np.ndarray:
        finite = values[np.isfinite(values)]
        return np.array([finite.min(), finite.max()]) if len(finite) else finite

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        values = sample.values
        if not len(values) or values.min() == values.max():
            return np.empty(0)
        shares = np.arange(1, self.n_intervals) / self.n_intervals
        cuts = values.min() * (1 - shares) + values.max() * shares
        # Enough play to print 0.3 for 0.30000000000000004, and too little to change a width.
        play = (values.max() / 1e9 - values.min() / 1e9) / self.n_intervals
        play = np.maximum(play, 2 * np.spacing(np.abs(cuts)))
        return np.unique(roundest(cuts - play, cuts + play, column.dates))


@dataclass(frozen=True)
class FixedCutsMethod(Method):
    """The user's cuts for one column."""

    cuts: Any = ()

    rounded = False

    def survey(self, values: np.ndarray) -> np.ndarray:
        return values[:0]

    def edges(self, column: NumericColumn, sample: Sample) -> np.ndarray:
        try:
            given = pd.Series(
                [str(c) if isinstance(c, str) else c for c in np.atleast_1d(self.cuts)]
            )
            if column.dates:
                given = pd.to_datetime(given.astype(str), format="ISO8601", utc=True)
            cuts = NumericColumn(column.name, dates=column.dates).values(given)
        except (TypeError, ValueError):
            cuts = np.array([np.nan])
        if not np.isfinite(cuts).all():
            kind = "dates such as '2024-01-31'" if column.dates else "finite numbers"
            raise RulekitError(f"The cuts for {column.name!r} must be {kind}, not {self.cuts!r}.")
        return np.unique(cuts)


METHODS: dict[str, type[Method]] = {
    "chimerge": ChiMergeMethod,
    "equal_frequency": EqualFrequencyMethod,
    "equal_width": EqualWidthMethod,
}


def methods_for(method: Any, names: list[Hashable], default: Method) -> list[Method]:
    """Give each named column its method, from a name, a method, an estimator or a mapping.

    A mapping gives a column its cuts or its method. The columns that it omits get ``default``.

    >>> methods_for({"age": [30]}, ["age", "pay"], Local())
    [FixedCutsMethod(cuts=[30]), Local()]
    """
    method = method.as_method() if hasattr(method, "as_method") else method
    if isinstance(method, Mapping):
        own = {
            find_name(name, names, "numeric column"): (
                cuts if _names_a_method(cuts) else FixedCutsMethod(cuts)
            )
            for name, cuts in method.items()
        }
        return [methods_for(own.get(name), [name], default)[0] for name in names]
    if method is not None and not isinstance(method, Method):
        method = METHODS[check_choice("The discretizer", method, METHODS)]()
    return [method or default] * len(names)


def _names_a_method(value: Any) -> bool:
    named = isinstance(value, str) and value in METHODS
    return named or isinstance(value, Method) or hasattr(value, "as_method")
