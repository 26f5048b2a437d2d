"""The four counts of a rule, from which every measure follows."""

from typing import Any, NamedTuple

import numpy as np


class Counts(NamedTuple):
    """One entry a rule, as floats, so that products cannot overflow."""

    n_antecedent: np.ndarray
    n_consequent: np.ndarray
    n_both: np.ndarray
    n_rows: Any  # one float, or an array like the others

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The 2 x 2 table: both sides, only the antecedent, only the consequent, neither."""
        neither = self.n_rows - self.n_antecedent - self.n_consequent + self.n_both
        # Sums of fractional weights can leave a cell a rounding error below zero.
        only = (self.n_antecedent - self.n_both, self.n_consequent - self.n_both, neither)
        misses, uncovered, neither = (np.maximum(cell, 0) for cell in only)
        return self.n_both, misses, uncovered, neither

    @property
    def excess(self) -> np.ndarray:
        """``n_rows`` times the hits beyond chance: a difference of exact products."""
        return self.n_both * self.n_rows - self.n_antecedent * self.n_consequent

    def scaled(self, factor: Any) -> "Counts":
        return Counts(*(count * factor for count in self))

    def rounded(self) -> "Counts":
        """Round each cell of the 2 x 2 table to whole rows."""
        a, b, c, d = map(np.rint, self.cells)
        return Counts(a + b, a + c, a, a + b + c + d)

    def effective(self, squares: "Counts", of_amount: Any = False) -> "Counts":
        """Shrink sums of weights to the number of equal rows that would say as much.

        Kish's ratio, the sum of the weights over the sum of their ``squares``, is taken for each
        rule's own rows, so that a few heavy rows count as few. It is also taken with each cell
        weighed by its part in the variance of the rule's excess, and the smaller ratio is used.

        >>> heavy = Counts(*np.array([[200.0], [300.0], [200.0]]), 1200.0)  # 2 rows of weight 100
        >>> heavy.effective(Counts(*np.array([[20_000], [20_100], [20_000]]), 21_000)).n_both
        array([2.])
        """
        with np.errstate(all="ignore"):
            ratio = self.n_antecedent / squares.n_antecedent
            if not of_amount:
                x, y = self.n_antecedent / self.n_rows, self.n_consequent / self.n_rows
                parts = np.square([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
                cells = (parts * self.cells).sum(axis=0) / (parts * squares.cells).sum(axis=0)
                ratio = np.fmin(ratio, cells)
        return self.scaled(np.where(np.isfinite(ratio), ratio, self.n_rows / squares.n_rows))
