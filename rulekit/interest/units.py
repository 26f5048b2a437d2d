"""Independent units: the rows of one customer, or the copies of one row, are evidence only once.

A unit of ``m`` rows whose outcomes correlate by ``rho`` is worth ``m / (1 + (m - 1) * rho)``
independent rows (Kish's design effect), so each of its rows gets that share as its weight.

Without an ID, units are the cells of a *key*: a set of columns. A real effect is shared by rows
that nearly agree on the key, while a customer's luck stops at the edge of the cell. So a key marks
units if rows that agree on it agree on the outcome far more than rows that differ in one column.
Less evidence of that is needed where rows repeat on the key beyond what chance gives, and the cells
settle most of the outcome.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtri

from rulekit.core.errors import listed
from rulekit.core.kernels import frozen
from rulekit.core.ragged import firsts, number_rows
from rulekit.interest._units import toggle_column
from rulekit.table.identifiers import is_id_name

Columns = Mapping[Hashable, np.ndarray]

_SURE = 3.5  # a z that the best of some hundred keys seldom reaches by chance
_NEAR_SHARE = 0.6  # of what a cell's rows share, its neighbours may share this much
_LEAST_EFFECT = 1.5  # the tests' own caution covers a variance understated by less
_SETTLED = 0.5  # a correlation at which cells settle most of the outcome
_ISOLATED = 0.2  # of the near misses that chance would give
_TOGETHER = 0.75  # of the disagreements that chance would give
FEWEST_UNITS = 20  # an ID with fewer values, such as region_id, is a category
_MOST_TRIED = 24  # columns, at each step of the search for a key
_MOST_DIVIDED = 5  # columns, in a key that is tried again without one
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
    keys = _KeySearch(values, residuals).keys()
    for key in keys:
        numbers = number_rows(np.column_stack([pd.factorize(values[place])[0] for place in key]))
        sizes, first = np.bincount(numbers), firsts(numbers)
        rho, leaders = correlation_within(numbers, residuals), first[numbers]
        usual_size = sizes @ sizes / len(numbers)  # of the cell that a row is in
        if 1 + (usual_size - 1) * rho < _LEAST_EFFECT:
            continue
        constant = [name for name in names if _is_constant(every[name], leaders)]
        isolated = rho >= _SETTLED and _are_isolated(
            [every[name][first] for name in constant], sizes
        )
        usable = [columns[name] for name in constant if name in columns]
        is_named = any(
            own.dtype.kind != "f" and len(pd.unique(own)) > len(sizes) / 2 for own in usable
        )
        if len(sizes) <= usual_size and (is_named or not isolated):
            continue  # a few large cells are segments, which rules are about
        cells = [values[place][first] for place in key]
        crossed = _crossed_column(cells, numbers, residuals, isolated)
        if crossed is not None:
            # The finest column may still mark units, which the crossed one only divides.
            if crossed < len(key) - 1 and len(key) <= _MOST_DIVIDED:
                keys.append(key[:crossed] + key[crossed + 1 :])
            continue
        # The values of one category, such as shops, are for rules to name. They are customers
        # instead if they settle most of the outcome and other columns describe them.
        if is_named and (len(usable) == 1 or rho < _SETTLED):
            continue
        shown = "every column" if len(constant) == len(names) > 1 else listed(constant)
        return Units.of(numbers, rho).described(f"that agree on {shown}", constant)
    return None


def _is_constant(values: np.ndarray, leaders: np.ndarray) -> bool:
    return np.array_equal(values, values[leaders], equal_nan=True)


def _are_isolated(constant: list[np.ndarray], sizes: np.ndarray) -> bool:
    """Tell whether rows repeat beyond chance, given each cell's value in each constant column.

    Chance makes rows agree on all columns only where it makes many more miss in just one.
    """
    if len(constant) < 2 or len(sizes) < FEWEST_UNITS:
        return False
    codes = np.column_stack([pd.factorize(own)[0] for own in constant[:_MOST_TRIED]])

    def pairs(agreeing: np.ndarray) -> float:
        rows = np.bincount(number_rows(agreeing), sizes)
        return float(rows @ (rows - 1))

    exact, every = pairs(codes), pairs(codes[:, :0])
    return all(
        pairs(np.delete(codes, j, axis=1)) / exact - 1
        <= _ISOLATED * (every / pairs(codes[:, [j]]) - 1)
        for j in range(codes.shape[1])
    )


def _crossed_column(
    key: list[np.ndarray], numbers: np.ndarray, residuals: np.ndarray, isolated: bool
) -> int | None:
    """Find a column along which rows do not share far more with their cell than with the next.

    ``key`` has each cell's value in each column, the column of fewest values first. Unless the
    cells are ``isolated``, a few large ones cannot carry the verdict: they may be real segments.
    """
    sizes, sums = np.bincount(numbers), np.bincount(numbers, residuals)
    within = (sums**2 - np.bincount(numbers, residuals**2)) / sizes
    means = sums / sizes
    reach, least_z = (sizes, 0) if isolated else (sizes[sizes > 1].mean(), _SURE)
    for place in reversed(range(len(key))[-_MOST_TRIED:]):
        neighbours, is_close = _neighbours(key, place)
        near = means * means[neighbours] * (sizes - 1)
        excess = within - near
        design_effect = 1 + (reach * excess).sum() / (residuals @ residuals)
        if design_effect < _LEAST_EFFECT or excess.sum() <= least_z * np.sqrt(excess @ excess):
            return place
        judged = is_close if is_close[sizes > 1].mean() > 0.5 else slice(None)
        if near[judged].sum() > _NEAR_SHARE * within[judged].sum():
            return place
    return None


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

    def keys(self) -> list[list[int]]:
        """List the columns, coarsest first, of each promising key, the best first."""
        singles = (self.toggled(self.empty, place) for place in range(len(self.columns)))
        scores = np.array([(key.z, key.n_cells) for key in singles]).reshape(-1, 2)
        repeating = np.flatnonzero(scores[:, 0])
        by_z = repeating[np.argsort(-scores[repeating, 0], kind="stable")][:_MOST_TRIED].tolist()
        by_size = repeating[np.argsort(scores[repeating, 1], kind="stable")].tolist()
        seeds = [self.toggled(self.empty, place) for place in by_z[:2]] + [self.widest(by_size)]
        tried = list(dict.fromkeys(by_z + by_size[:_MOST_TRIED]))
        peaks = {key.places: key for key in (self.climbed(seed, tried) for seed in seeds)}
        best = sorted(peaks.values(), key=lambda key: -key.z)
        found = [key.places for key in best if key.z > _SURE]
        found += [self.constant_with(place, tried) for place in by_size[::-1][:3]]
        return [
            sorted(places, key=lambda place: (scores[place, 1], place))
            for places in dict.fromkeys(filter(None, found))
        ]

    def constant_with(self, place: int, others: list[int]) -> frozenset[int]:
        """Give a column and those that often agree where it does, if any. No outcome is needed.

        A few large units give no key a high z, and yet one of them is enough for a false finding.
        """
        own = self.columns[place]
        order = np.argsort(own[: 8 * _ROWS_SCORED], kind="stable")
        same = np.flatnonzero(own[order[1:]] == own[order[:-1]])[:_ROWS_SCORED]
        left, right = order[same], order[same + 1]
        found = {place}
        for other in others if len(same) >= FEWEST_UNITS else ():
            values = self.columns[other]
            by_chance = np.mean(values[left] != values[np.roll(right, len(right) // 2)])
            if np.mean(values[left] != values[right]) < _TOGETHER * by_chance:
                found.add(other)
        return frozenset(found if len(found) > 1 else ())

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
