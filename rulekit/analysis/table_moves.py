"""How a ladder finds candidates in a table: by a beam search, and by moving its steps' cuts."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rulekit.discretize.rounding import coarseness
from rulekit.interest.candidates import Antecedent
from rulekit.mining.beam import Beam
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Condition, NumericColumn

# The search sees only the exploration rows, which hold about this much of the evidence.
BEAM_PRICE = 0.6
ROUNDNESS = 5.0  # what an unround cut weighs, beside the rest of a condition's price
_ROUND_CUTS = 10  # so many of a column's roundest cuts cost nothing extra
_FEWEST_ROWS = 5
_FAR_CUTS = 24


class TableMoves:
    """See :class:`rulekit.interest.candidates.Moves`."""

    def __init__(self, table: CodedTable, max_length: int) -> None:
        self.table = table
        prices = BEAM_PRICE * table.prices
        self.beam = Beam(table.columns, table.codes, prices, max_length) if table.columns else None
        self.price, self._grid = cache(self._price), cache(self._find_grid)
        self._plainest = cache(self._find_plainest)

    def search(self, gradients: np.ndarray, weights: np.ndarray, power: float) -> list[Antecedent]:
        if self.beam is None:
            return []
        found = self.beam.search(gradients, weights, min_weight=_FEWEST_ROWS, power=power)
        return [tuple(map(self._plainest, rule.conditions)) for rule in found]

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        return [
            (*antecedent[:i], *changed, *antecedent[i + 1 :])
            for i, condition in enumerate(antecedent)
            for changed in [(), *zip(self._changed(condition, far))]
        ]

    def _find_plainest(self, condition: Condition) -> Condition:
        """Where categories of several columns hold the same rows, name the shortest to read."""
        if len(condition.values) != 1:
            return condition
        table, twins = self.table, [condition]
        rows = table.holds(replace(condition, negated=False, missing=False))
        own = table.codes[:, rows.argmax()]
        start_alike = (table.codes[:, :256] == own[:, None]) == rows[:256]
        for j in np.flatnonzero(start_alike.all(axis=1)).tolist():
            labels = getattr(table.columns[j], "categories", ())[own[j] :][:1]
            if labels and np.array_equal(table.codes[j] == own[j], rows):
                twins.append(replace(condition, column=table.columns[j], values=frozenset(labels)))
        return min(twins, key=lambda twin: len(str(min(twin.values))))

    def _price(self, condition: Condition) -> float:
        """A cut costs the log of the number of its column's cuts that are at least as round."""
        price = self.table.price(condition)
        if condition.or_missing:
            price *= 2  # "or missing" takes as long to read as another condition
        if condition.interval and self.table.can_match(condition):
            cuts, roundness = self._grid(condition.name)
            for own in roundness[np.isin(cuts, condition.interval)]:
                price += ROUNDNESS * math.log(
                    max(np.count_nonzero(roundness >= own) / _ROUND_CUTS, 1)
                )
        return price

    def _changed(self, condition: Condition, far: bool) -> Iterator[Condition]:
        """Drop a value, an end or "or missing"; or move an end."""
        if condition.or_missing:
            yield replace(condition, missing=False)
        for value in sorted(condition.values, key=str) if len(condition.values) > 1 else ():
            yield replace(condition, values=condition.values - {value})
        if condition.interval is None or not self.table.can_match(condition):
            return
        low, high = condition.interval
        if math.isfinite(low):
            ends = [-math.inf] * math.isfinite(high) + self._other_cuts(condition.name, low, far)
            yield from (replace(condition, interval=(end, high)) for end in ends if end < high)
        if math.isfinite(high):
            ends = [math.inf] * math.isfinite(low) + self._other_cuts(condition.name, high, far)
            yield from (replace(condition, interval=(low, end)) for end in ends if end > low)

    def _other_cuts(self, name: Hashable, cut: float, far: bool) -> list[float]:
        """Take the roundest cut of each stretch: all along the column, or growing from ``cut``."""
        cuts, roundness = self._grid(name)
        steps = np.arange(len(cuts)) - np.searchsorted(cuts, cut)
        stretches = np.sign(steps) * (np.frexp(steps)[1] // 2 + 1)
        if far:
            stretches = np.arange(len(cuts)) * _FAR_CUTS // len(cuts)
        order = np.lexsort((-roundness, stretches))
        return cuts[order[np.diff(stretches[order], prepend=-np.inf) > 0]].tolist()

    def _find_grid(self, name: Hashable) -> tuple[np.ndarray, np.ndarray]:
        column = self.table.columns[self.table.positions[name]]
        assert isinstance(column, NumericColumn)
        cuts = np.array(column.cuts)
        return cuts, coarseness(cuts, column.dates)
