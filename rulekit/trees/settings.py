"""How a tree is grown and pruned."""

from dataclasses import dataclass
from typing import Any

from rulekit.core.errors import RulekitError, check_choice, check_number, check_whole

CRITERIA = ("gain_ratio", "gain")
SPLITS = ("binary", "multiway")
PRUNINGS = ("subtree", "pessimistic", "reduced_error", None)
_CLASHES = {"majority": 0.0, "delete": 1.0}
_ROWS_PER_MIN_ROW = 20_000


@dataclass(frozen=True)
class TreeSettings:
    """The parameters of :class:`rulekit.EntropyTree`, which describes them.

    >>> TreeSettings(clash="delete").clash_threshold
    1.0
    """

    criterion: str = "gain_ratio"
    splits: str = "binary"
    pruning: str | None = "subtree"
    min_rows: int | None = None
    max_depth: int | None = None
    clash: str | float = "majority"
    discretizer: Any = None
    confidence: float = 0.25
    pruning_share: float = 1 / 3
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("splits", self.splits, SPLITS)
        check_choice("pruning", self.pruning, PRUNINGS)
        if self.min_rows is not None:
            check_whole("min_rows", self.min_rows)
        if self.max_depth is not None:
            check_whole("max_depth", self.max_depth, 0)
        if not isinstance(self.clash, str):
            check_number("clash", self.clash, 0, 1)
        elif self.clash not in _CLASHES:
            raise RulekitError(
                f"clash must be 'majority', 'delete' or a share from 0 to 1, not {self.clash!r}."
            )
        check_number("confidence", self.confidence, 0, 0.5, above=True)
        check_number("pruning_share", self.pruning_share, 0, 0.9, above=True)
        check_whole("seed", self.seed, 0)

    @property
    def clash_threshold(self) -> float:
        """The share that a leaf's majority must have for its branch to stay."""
        return _CLASHES[self.clash] if isinstance(self.clash, str) else float(self.clash)

    def rows_needed(self, n_rows: float) -> float:
        """The weight that two branches of a split must each have. One row is any row at all."""
        least = self.min_rows or max(2, n_rows // _ROWS_PER_MIN_ROW)
        return float(least) if least > 1 else 0.0
