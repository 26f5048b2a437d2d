"""Independent units: the rows of one customer, or the copies of one row, are evidence only once.

A unit of ``m`` rows whose outcomes correlate by ``rho`` is worth ``m / (1 + (m - 1) * rho)``
independent rows (Kish's design effect), so each of its rows gets that share as its weight.

Without an ID, units are the cells of a *key*: a set of columns. A real effect is shared by rows
that nearly agree on the key, while a customer's luck stops at the edge of the cell. So a key marks
units if rows that agree on it agree on the outcome far more than rows that differ in one column.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtri

from rulekit.core.errors import listed
from rulekit.core.kernels import frozen
from rulekit.core.ragged import firsts
from rulekit.interest._units import toggle_column
from rulekit.table.identifiers import is_id_name

Columns = Mapping[Hashable, np.ndarray]

_SURE = 3.5  # a z that the best of some hundred keys seldom reaches by chance
_NEAR_SHARE = 0.6  # of what a cell's rows share, its neighbours may share this much
_LEAST_EFFECT = 1.5  # the tests' own caution covers a variance understated by less
FEWEST_UNITS = 20  # an ID with fewer values, such as region_id, is a category
_MOST_TRIED = 24  # columns, at each step of the search for a key
_ROWS_SCORED = 8192  # about so many rows, in whole cells, are enough to compare keys


@dataclass(frozen=True, eq=False)
class Units:
    """Which rows belong together, and how much evidence each row is."""

    numbers: np.ndarray  # each row's unit, from 0 in order of first appearance
    weights: np.ndarray  # in (0, 1]
    description: str = ""
    columns: tuple[Hashable, ...] = ()  # those that mark the units

    @property
    def count(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    @classmethod
    def of(cls, numbers: np.ndarray, rho: float) -> "Units":
        """Weigh the rows of units within which they correlate by ``rho``."""
        return cls(numbers, 1 / (1 + (np.bincount(numbers)[numbers] - 1) * rho))

    def described(self, which: str, columns: Sequence[Hashable] = (), noun: str = "row") -> "Units":
        """Add the sentence for the notice; ``which`` says what rows form a unit."""
        description = (
            f"{noun.capitalize()}s {which} are not independent, so they stay together in the "
            f"tests: the {len(self.numbers):,} {noun}s form {self.count:,} groups and count as "
            f"{self.weights.sum():,.0f} independent {noun}s."
        )
        return replace(self, description=description, columns=tuple(columns))


def units_of(ids: np.ndarray, outcome: np.ndarray, name: Hashable = "group") -> Units:
    """Make a unit of the rows with each ID; a row without one is a unit of its own.

    ``outcome`` has a float for each row, or a class code. ``name`` is that of the IDs' column.

    >>> units = units_of(np.array(["a", "a", "b", "b", None]), np.array([1, 1, 0, 0, 1]))
    >>> units.numbers.tolist(), units.weights.tolist()
    ([0, 0, 1, 1, 2], [0.5, 0.5, 0.5, 0.5, 1.0])
    """
    numbers = number_units(ids)
    units = Units.of(numbers, correlation_within(numbers, outcome))
    return units.described(f"with the same {name}", [name])


def number_units(ids: np.ndarray) -> np.ndarray:
    """Number IDs by first appearance, with a new number for each missing one."""
    codes = pd.factorize(ids)[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def correlation_within(numbers: np.ndarray, values: np.ndarray) -> float:
    """Return how far ``values`` correlate within units, erring on the high side."""
    residuals, sizes = _residuals(values), np.bincount(numbers)
    between = np.square(np.bincount(numbers, residuals)) @ (1 / sizes)
    return intraclass(sizes, float(between), float(residuals @ residuals))


def intraclass(sizes: np.ndarray, between: float, total: float, looks: float = 1) -> float:
    """Return the upper 90% limit of the intraclass correlation, from two sums of squares.

    They may be added up over several independent ``looks`` at the same rows.
    """
    n_rows, n_units = sizes.sum(), len(sizes)
    if not 1 < n_units < n_rows or total <= 0:
        return 1.0
    within = max(total - between, 0) / (n_rows - n_units)
    between *= fdtri(looks * (n_rows - n_units), looks * (n_units - 1), 0.9) / (n_units - 1)
    usual_size = (n_rows - sizes @ sizes / n_rows) / (n_units - 1)
    return float(np.clip((between - within) / (between + (usual_size - 1) * within), 0, 1))


def find_units(columns: Columns, ids: Columns, outcome: np.ndarray) -> Units | None:
    """Find the rows that belong together, or return None if each stands alone.

    ``columns`` are those that rules may use: floats for numbers, and integer codes for categories.
    ``ids`` are those left out, in any type. One that is named like an ID and repeats is used as it
    is; the others may be part of a key. Of several groupings, the most cautious is returned.

    >>> random = np.random.default_rng(0)
    >>> income, outcome = random.normal(size=200).repeat(3), random.integers(2, size=200).repeat(3)
    >>> units = find_units({"income": income, "amount": random.normal(size=600)}, {}, outcome)
    >>> units.count, units.columns
    (200, ('income',))
    """
    named = [units_of(ids[name], outcome, name) for name in ids if is_id_name(name)]
    found = [units for units in named if FEWEST_UNITS <= units.count < len(outcome)]
    others = {name: _as_numbers(ids[name]) for name in ids if not is_id_name(name)}
    marked = _marked_units(columns, others, _residuals(outcome))
    # A key that only finds the ID's units again, give or take a few, does not replace it.
    if marked and all(marked.weights.sum() < 0.8 * units.weights.sum() for units in found):
        return marked
    return min(found, key=lambda units: units.weights.sum(), default=None)


def _residuals(outcome: np.ndarray) -> np.ndarray:
    """Centre the outcome. Classes become two sides, with the largest on one up to half the rows."""
    if outcome.dtype.kind != "f":
        codes = pd.factorize(outcome, use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        order = np.argsort(-sizes, kind="stable")
        n_first = max(1, int(np.count_nonzero(np.cumsum(sizes[order]) <= len(codes) / 2)))
        outcome = (np.argsort(order) < n_first)[codes]
    return outcome - outcome.mean(dtype=np.float64) if len(outcome) else np.zeros(0)


def _as_numbers(values: np.ndarray) -> np.ndarray:
    return values if values.dtype.kind in "fiu" else number_units(values)


def _marked_units(columns: Columns, others: Columns, residuals: np.ndarray) -> Units | None:
    every = {**columns, **others}
    names, values = list(every), list(every.values())
    for key, cells in _KeySearch(values, residuals).peaks():
        numbers = pd.factorize(cells)[0]
        sizes, first = np.bincount(numbers), firsts(numbers)
        if len(sizes) <= sizes @ sizes / len(numbers):
            continue  # a few large cells are segments, which rules are about
        if not _stops_at_cells([values[place][first] for place in key], numbers, residuals):
            continue
        rho = correlation_within(numbers, residuals)
        constant = [name for name in names if _is_constant(every[name], first[numbers])]
        if _is_category([columns[name] for name in constant if name in columns], len(sizes), rho):
            continue
        shown = "every column" if len(constant) == len(names) > 1 else listed(constant)
        return Units.of(numbers, rho).described(f"that agree on {shown}", constant)
    return None


def _is_constant(values: np.ndarray, leaders: np.ndarray) -> bool:
    return np.array_equal(values, values[leaders], equal_nan=True)


def _is_category(constant: list[np.ndarray], n_cells: int, rho: float) -> bool:
    """Tell whether the cells are the values of one category, such as shops, that rules may name.

    They are customers instead if they settle most of the outcome and other columns describe them.
    """
    is_named = any(own.dtype.kind != "f" and len(pd.unique(own)) > n_cells / 2 for own in constant)
    return is_named and (len(constant) == 1 or rho < 0.5)


def _stops_at_cells(key: list[np.ndarray], numbers: np.ndarray, residuals: np.ndarray) -> bool:
    """Tell whether rows share far more with their cell than with the next, along every column.

    ``key`` has each cell's value in each column, the column of fewest values first.
    """
    sizes, sums = np.bincount(numbers), np.bincount(numbers, residuals)
    within = (sums**2 - np.bincount(numbers, residuals**2)) / sizes
    means = sums / sizes
    for place in reversed(range(len(key))[-_MOST_TRIED:]):
        neighbours, is_close = _neighbours(key, place)
        near = means * means[neighbours] * (sizes - 1)
        excess = within - near
        design_effect = 1 + sizes[sizes > 1].mean() * excess.sum() / (residuals @ residuals)
        # The cells' own scatter is the yardstick, so that a few cannot carry the verdict.
        if design_effect < _LEAST_EFFECT or excess.sum() <= _SURE * np.sqrt(excess @ excess):
            return False
        judged = is_close if is_close[sizes > 1].mean() > 0.5 else slice(None)
        if near[judged].sum() > _NEAR_SHARE * within[judged].sum():
            return False
    return True


def _neighbours(key: list[np.ndarray], place: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each cell the next along one column, and tell whether they differ in that one alone."""
    rest = key[:place] + key[place + 1 :]
    order = np.lexsort([key[place], *rest[::-1]])
    before, after = np.empty_like(order), np.empty_like(order)
    before[order], after[order] = np.roll(order, 1), np.roll(order, -1)
    is_close = np.ones(len(order), bool)
    for values in rest:
        is_close &= values == values[before]
    return np.where(is_close, before, after), is_close | is_close[after]


@dataclass(frozen=True, eq=False)
class _Key:
    places: frozenset[int]  # of its columns
    cells: np.ndarray  # a hash for each row
    z: float = 0.0
    n_cells: int = 0


class _KeySearch:
    """Climbs to the keys within whose cells the outcome agrees most surely."""

    def __init__(self, columns: list[np.ndarray], residuals: np.ndarray) -> None:
        n_rows = len(residuals)
        self.columns, self.residuals = columns, frozen(residuals, np.float64)
        self.limit = int(np.clip(256 * _ROWS_SCORED / max(n_rows, 1), 32, 256))
        self.slots = np.empty(2 << n_rows.bit_length(), np.int32)
        self.sums = np.empty((n_rows, 4))
        self.empty = _Key(frozenset(), np.zeros(n_rows, np.uint64))

    def peaks(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """Give the columns, coarsest first, and the cells of each promising key, the best first."""
        singles = (self.toggled(self.empty, place) for place in range(len(self.columns)))
        scores = np.array([(key.z, key.n_cells) for key in singles]).reshape(-1, 2)
        repeating = np.flatnonzero(scores[:, 0])
        by_z = repeating[np.argsort(-scores[repeating, 0], kind="stable")][:_MOST_TRIED].tolist()
        by_size = repeating[np.argsort(scores[repeating, 1], kind="stable")].tolist()
        seeds = [self.toggled(self.empty, place) for place in by_z[:2]] + [self.widest(by_size)]
        tried = list(dict.fromkeys(by_z + by_size[:_MOST_TRIED]))
        peaks = {key.places: key for key in (self.climbed(seed, tried) for seed in seeds)}
        for key in sorted(peaks.values(), key=lambda key: -key.z):
            if key.z > _SURE:
                yield sorted(key.places, key=lambda place: (scores[place, 1], place)), key.cells

    def toggled(self, key: _Key, place: int) -> _Key:
        bits = frozen(self.columns[place], np.float64).view(np.uint64)
        cells = np.empty_like(key.cells)
        z, n_cells = toggle_column(
            key.cells, bits, place, self.residuals, self.limit, cells, self.slots, self.sums
        )
        return _Key(key.places ^ {place}, cells, z, n_cells)

    def widest(self, places: list[int]) -> _Key:
        """Add column after column until no rows agree, and return the best key on the way."""
        key = best = self.empty
        for place in places:
            key = self.toggled(key, place)
            if key.z > best.z:
                best = key
            if key.z == 0 and key.n_cells:
                break
        return best

    def climbed(self, key: _Key, places: list[int]) -> _Key:
        """Add or drop one column at a time while that helps; drop one that adds nothing."""
        start = None
        while key is not start:
            start = key
            for place in places:
                other = self.toggled(key, place)
                if other.z > key.z or (other.z == key.z and place in key.places):
                    key = other
        return key
