"""What the caller asked of an analysis, checked once."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, check_number, check_whole
from rulekit.rules.ruleset import RuleSet

# These say how a table holds baskets, and are passed on to `as_baskets`.
FOR_BASKETS = ("basket", "item", "layout", "quantity", "value", "price", "columns", "hierarchy")


@dataclass(frozen=True, eq=False)
class Settings:
    """The arguments of :func:`rulekit.analyze`, with the value that means "not given"."""

    target: Hashable | None = None
    positive: Any = None
    budget: float | None = None
    benefit: Any = None
    cost: Any = None
    rules: Any = None
    group: Any = None
    time: Any = None
    counts: Any = None
    weights: Any = None
    holdout: Any = "auto"
    seed: int = 0
    min_support: float | None = None
    min_confidence: float | None = None
    max_length: int | None = None
    discretizer: Any = None
    target_bins: int | Sequence[float] | None = None
    ignore: Collection[Hashable] = ()
    numeric: Collection[Hashable] = ()
    categorical: Collection[Hashable] = ()
    missing: Any = None
    basket: Any = None
    item: Hashable | None = None
    layout: str | None = None
    quantity: Hashable = None
    value: Hashable = None
    price: Hashable = None
    columns: Any = None
    hierarchy: Any = None
    unit: str | None = None

    def __post_init__(self) -> None:
        for name in ("budget", "benefit", "cost", "holdout", "min_support", "min_confidence"):
            if isinstance(value := getattr(self, name), np.generic):
                self._set(name, value.item())
        self._check_money()
        if isinstance(self.rules, RuleSet):
            self._set("rules", self.rules.texts())
        if np.ndim(self.holdout):
            self._set("holdout", np.asarray(self.holdout))
            if self.holdout.dtype != bool or self.holdout.ndim > 1:
                raise RulekitError("holdout must be a share, or True or False for each row.")
        elif self.holdout not in ("auto", None, False):
            check_number("holdout", self.holdout, 0, 0.9)
        if self.min_support is not None:
            check_number("min_support", self.min_support, 0, 1, above=True)
        if self.min_confidence is not None:
            check_number("min_confidence", self.min_confidence, 0, 1)
        if self.max_length is not None:
            self._set("max_length", check_whole("max_length", self.max_length))
        if self.unit is not None and not (isinstance(self.unit, str) and self.unit.strip()):
            raise RulekitError(f"unit must be a noun such as 'customers', not {self.unit!r}.")
        self._set("seed", check_whole("seed", self.seed, 0))
        for name in ("ignore", "numeric", "categorical"):
            names = getattr(self, name)
            self._set(
                name, (names,) if isinstance(names, str) else tuple(() if names is None else names)
            )

    def _check_money(self) -> None:
        if self.budget is not None and check_number("budget", self.budget, above=True) >= 1:
            check_whole("A budget of 1 or more is a number of rows, and", self.budget)
        if (self.benefit is None) != (self.cost is None) and None in (self.budget, self.benefit):
            raise RulekitError(
                "Give both benefit (what a case is worth) and cost (of acting on a row), or "
                "neither. With a budget, benefit alone is enough."
            )
        for name, value in (("benefit", self.benefit), ("cost", self.cost)):
            if isinstance(value, Real):
                check_number(name, value, above=name == "benefit")

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def refuse(self, why: str, *names: str, remedy: str = "Leave it out.") -> None:
        """Refuse any of these options that was given, as it would have no effect."""
        for name in names:
            value, default = getattr(self, name), getattr(Settings, name)
            if value is not default and not (type(value) is type(default) and value == default):
                option = name.replace("_", "-")
                raise RulekitError(f"{name}= (--{option}) does not apply {why}. {remedy}")

    def shown(self) -> dict[str, Any]:
        """Return the settings that a report states. One given row by row is shown by its name."""
        values = {name: getattr(self, name) for name in ("budget", "benefit", "cost", "unit")}
        values["has_item"] = self.positive is not None
        return {name: f"({name})" if np.ndim(value) else value for name, value in values.items()}

    def budget_share(self, n_rows: float) -> float | None:
        return self.budget if self.budget is None or self.budget < 1 else self.budget / n_rows

    def allows(self, rules: RuleSet) -> np.ndarray:
        """Mark the rules that meet the user's thresholds."""
        sizes, _, hits, n_rows = rules.counts
        meets = rules.antecedents.lengths <= (self.max_length or np.inf)
        if self.min_support is not None:
            meets &= (sizes if rules.direction else hits) / n_rows >= self.min_support
        if self.min_confidence is not None:
            meets &= hits / np.maximum(sizes, 1e-12) >= self.min_confidence
        return meets
