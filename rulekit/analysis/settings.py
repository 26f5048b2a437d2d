"""What the caller asked of an analysis, checked once."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from rulekit.core.errors import RulekitError, check_number, check_whole

USUAL_HOLDOUT = 0.3
_ROWS_FOR_HOLDOUT = 500
_CASES_FOR_HOLDOUT = 50
_ROWS_FOR_SHUFFLING = 5000  # above this, a hundred searches cost more than they are worth


@dataclass(frozen=True)
class Settings:
    """The arguments of :func:`rulekit.analyze`."""

    target: Hashable | None
    positive: Any
    benefit: float | None
    cost: float | None
    holdout: float | str | None
    seed: int
    min_support: float | None
    min_confidence: float | None
    max_length: int | None
    discretizer: Any
    target_bins: int | Sequence[float] | None
    ignore: Collection[Hashable]
    numeric: Collection[Hashable]
    categorical: Collection[Hashable]
    basket: Hashable | None
    item: Hashable | None

    def __post_init__(self) -> None:
        if (self.benefit is None) != (self.cost is None):
            raise RulekitError(
                "Give both benefit (what a case is worth) and cost (of acting on a row), or "
                "neither."
            )
        if self.benefit is not None:
            check_number("benefit", self.benefit, above=True)
            check_number("cost", self.cost)
        if self.holdout not in ("auto", None, False):
            check_number("holdout", self.holdout, 0, 0.9)
        if self.min_support is not None:
            check_number("min_support", self.min_support, 0, 1, above=True)
        if self.min_confidence is not None:
            check_number("min_confidence", self.min_confidence, 0, 1)
        if self.max_length is not None:
            object.__setattr__(self, "max_length", check_whole("max_length", self.max_length))
        object.__setattr__(self, "seed", check_whole("seed", self.seed, 0))
        for name in ("ignore", "numeric", "categorical"):
            names = getattr(self, name)
            object.__setattr__(self, name, [names] if isinstance(names, str) else list(names or ()))

    @property
    def cost_ratio(self) -> float | None:
        return None if self.cost is None or self.benefit is None else self.cost / self.benefit

    def holdout_share(self, n_rows: int, n_cases: int) -> float:
        """Return the share of rows to hold out; 0 where a permutation test is to take its place."""
        if self.holdout != "auto":
            return float(self.holdout or 0)
        enough = n_rows >= _ROWS_FOR_HOLDOUT and n_cases >= _CASES_FOR_HOLDOUT
        return USUAL_HOLDOUT if enough or n_rows > _ROWS_FOR_SHUFFLING else 0
