"""How a tree is grown and pruned."""

from dataclasses import dataclass
from typing import Any

from rulekit.core.errors import RulekitError, check_choice, check_number, check_whole

CRITERIA = ("gain_ratio", "gain")
SPLITS = ("binary", "multiway")
PRICED = ("subtree", "rates")  # the prunings under which every split has to earn its price
PRUNINGS = (*PRICED, "pessimistic", "reduced_error", None)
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
    max_leaves: int | None = None
    class_weight: Any = None

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("splits", self.splits, SPLITS)
        check_choice("pruning", self.pruning, PRUNINGS)
        if self.min_rows is not None:
            check_whole("min_rows", self.min_rows)
        if self.max_depth is not None:
            check_whole("max_depth", self.max_depth, 0)
        if self.max_leaves is not None:
            check_whole("max_leaves", self.max_leaves)
            if self.pruning not in PRICED:
                raise RulekitError("max_leaves needs the pruning 'subtree' or 'rates'.")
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

    @property
    def guarded(self) -> bool:
        """Whether a split pays for being the best of many before the columns are compared."""
        return self.criterion == "gain_ratio" or self.pruning in PRICED

    def rows_needed(self, n_rows: float) -> float:
        """The weight that two branches of a split must each have. One row is any row at all."""
        least = self.min_rows or max(2, n_rows // _ROWS_PER_MIN_ROW)
        return float(least) if least > 1 else 0.0


DEFAULTS = TreeSettings()
# A tree to read and to take rules from. Gain, unlike its ratio, puts the broad splits first.
FOR_RULES = TreeSettings("gain", pruning="rates", max_depth=6, max_leaves=30)
