"""Beam search for the rules that best explain a gradient: a residual, an excess or a profit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulekit.core.kernels import frozen
from rulekit.discretize.rounding import coarseness
from rulekit.mining import _beam
from rulekit.table.coded import CodedTable
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn

_SCREENED = 100  # the columns that are tried after the first level


class ScoredRule(NamedTuple):
    conditions: tuple[Condition, ...]  # in the order of the table's columns
    score: float  # in nats, after the prices of the conditions


class Beam:
    """A search over one coded table, to be run many times with different gradients.

    Each level extends the ``width`` best rules by their best condition on every other column, fits
    the earlier conditions again, and moves each cut to the roundest one that scores as well.

    Parameters
    ----------
    columns : sequence of columns
        The cuts of a numeric column are the thresholds to try.
    codes : array of shape (columns, rows)
    prices : array of shape (columns,)
        What a condition on each column costs, in nats. Each further value in a set, and the second
        end of a range, costs the same share of that as in :meth:`CodedTable.price`.
    max_length : int
        The most conditions in a rule. A range is one condition.
    width : int
        The rules kept at each level.

    Examples
    --------
    >>> age = NumericColumn("age", cuts=(30, 40, 50))
    >>> codes = np.repeat(np.arange(4, dtype=np.uint8), 25)[None]
    >>> excess = (codes[0] == 1) - 0.25
    >>> best = Beam([age], codes, np.ones(1)).search(excess, np.ones(100), min_weight=5)[0]
    >>> print(*best.conditions, round(best.score, 2))
    30 <= age < 40 5.42
    """

    def __init__(
        self,
        columns: Sequence[Column],
        codes: np.ndarray,
        prices: np.ndarray,
        max_length: int = 3,
        width: int = 6,
    ) -> None:
        self.columns, self.width = columns, width
        self.max_length = min(max_length, len(columns))
        missing = np.array([column.missing_code for column in columns], np.int64)
        listable = np.array([_listable(column) for column in columns], np.int64)
        starts = np.append(0, np.cumsum(missing + 2))
        usual = CodedTable(columns, codes, np.empty(0)).prices
        further = prices * (1 - math.log(2 * max(len(columns), 1)) / usual)
        self._codebook = _beam.Codebook(
            frozen(codes),
            frozen(starts, np.int64),
            frozen(missing),
            frozen(listable),
            frozen(np.column_stack([prices, further]), np.float64),
            frozen(_roundness(columns, starts)),
        )

    def search(
        self,
        gradients: np.ndarray,
        weights: np.ndarray,
        *,
        min_weight: float,
        smoothing: float = 0.0,
        power: float = 0.5,
        scale: float = 1.0,
        both_signs: bool = False,
    ) -> list[ScoredRule]:
        """Find the rules whose rows have the largest sum of gradients for their weight.

        With G and H the sums of ``gradients`` and ``weights`` over a rule's rows, its score is
        ``scale * G**2 / (2 * (H + smoothing))``, less the prices of its conditions.

        Parameters
        ----------
        gradients, weights : arrays of shape (rows,)
            Rows of weight 0 take no part.
        min_weight : float
            The least H of a rule.
        smoothing : float
            Counts against small rules.
        power : 0.5 or 1
            With 1, the score is ``scale * G``, less the prices.
        scale : float
            Turns the score into nats.
        both_signs : bool
            Also look for rules whose G is negative.

        Returns
        -------
        list of ScoredRule
            The members of the beam, of every length, that score above zero; the best first.
        """
        values = np.empty(len(weights), np.complex128)
        active = np.asarray(weights > 0)
        values.real, values.imag = gradients * active, weights
        total = values.sum()
        if not self.max_length or total.imag <= 0:
            return []
        goal = _beam.Objective(
            float(max(min_weight * (1 - 1e-10), total.imag * 1e-10)),
            float(smoothing),
            float(scale),
            {0.5: False, 1: True}[power],
            total.real / total.imag,
        )
        n_roots = 1 + both_signs
        members, work = self._members(n_roots), self._workspace(active)
        end = _beam.beam_search(
            self._codebook, values, goal, members, n_roots, self.width, _SCREENED, work
        )
        ranked = sorted(range(end), key=lambda i: -members.scores[i])
        return [self._rule(members, i) for i in ranked if members.scores[i] > 0]

    def _members(self, n_roots: int) -> _beam.Members:
        size = n_roots + self.width * self.max_length
        return _beam.Members(
            np.zeros((size, self.max_length, _beam.TEST_SIZE), np.int32),
            np.zeros(size, np.int64),
            np.resize([1.0, -1.0], size),
            np.full(size, -math.inf),
            np.zeros(size, np.complex128),
        )

    def _workspace(self, active: np.ndarray) -> _beam.Workspace:
        n_columns, n_rows = self._codebook.codes.shape
        n_offers = max(self.width, 2) * n_columns
        return _beam.Workspace(
            active.astype(np.uint8),
            np.empty(n_rows, np.uint8),
            np.empty(n_rows, np.uint32),
            np.empty(self._codebook.starts[-1], np.complex128),
            np.empty(self._codebook.starts[-1], np.complex128),
            np.arange(n_columns + 1, dtype=np.uint32),  # the last is room for one column alone
            np.empty((n_offers, _beam.TEST_SIZE), np.int32),
            np.empty(n_offers),
            np.empty(_beam.TEST_SIZE, np.int32),
        )

    def _rule(self, members: _beam.Members, i: int) -> ScoredRule:
        tests = sorted(members.tests[i, : members.lengths[i]].tolist())
        return ScoredRule(tuple(map(self._condition, tests)), float(members.scores[i]))

    def _condition(self, test: list[int]) -> Condition:
        position, negated, low, high, missing, *listed = test
        column, or_missing = self.columns[position], (missing >= 0) != bool(negated)
        if isinstance(column, NumericColumn):
            ends = [low, high - 1] if high else []
            return column.condition([*ends, missing] if or_missing else ends)
        values = frozenset(column.categories[code] for code in listed if code >= 0)
        return Condition(column, values, missing=or_missing, negated=bool(negated))


def _listable(column: Column) -> int:
    """Count the categories that a rule may name: not the rare ones, unless they are all."""
    if not isinstance(column, CategoricalColumn):
        return -1
    return column.rare_code or len(column.categories)


def _roundness(columns: Sequence[Column], starts: np.ndarray) -> np.ndarray:
    """Rate the cut below each code. An open end needs no number, so it is the roundest of all."""
    ranks = np.full(starts[-1], np.iinfo(np.int32).max)
    for column, start in zip(columns, starts[:-1] + 1, strict=True):
        if isinstance(column, NumericColumn):
            cuts = np.array(column.cuts, float)
            ranks[start : start + len(cuts)] = coarseness(cuts, column.dates)
    return ranks
