"""All that an analysis found, in the form that reports read."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from rulekit.interest.tradeoff import Tradeoff
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.text import JOINER
from rulekit.table.columns import Condition

if TYPE_CHECKING:
    from rulekit.models.overfitting import Diagnosis
    from rulekit.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Outcome:
    """A class or an item that the analysis is about."""

    entries: tuple[Any, ...]  # the consequent's conditions or items
    n_cases: float
    tradeoff: Tradeoff

    @classmethod
    def all_of(cls, rules: RuleSet) -> list["Outcome"]:
        """List the consequents of the rules, by first appearance."""
        consequent = rules.consequents.groups()
        order = np.argsort(consequent, kind="stable")
        return [
            cls(
                tuple(rules.vocabulary.entries[i] for i in rules.consequents[own[0]]),
                rules.n_consequent[own[0]].item(),
                Tradeoff(rules, own),
            )
            for own in np.split(order, np.cumsum(np.bincount(consequent)))[:-1]
        ]

    @property
    def text(self) -> str:
        """The consequent as rules show it."""
        return JOINER.join(map(str, self.entries))

    @property
    def label(self) -> Any:
        """The consequent as ``positive`` would name it."""
        match self.entries:
            case [Condition(values=values)] if len(values) == 1:
                return min(values)
            case [item] if not isinstance(item, Condition):
                return item
        return self.text


@dataclass(frozen=True)
class Thresholds:
    """What the search for association rules required, on the rows that it looked at."""

    min_counts: dict[str, int]  # by consequent
    max_length: int
    min_support: float | None  # None where the counts were picked from the data
    min_confidence: float | None


@dataclass(frozen=True)
class Method:
    validation: Literal["holdout", "permutation"]
    thresholds: Thresholds
    n_exploration: int
    n_searched: int  # fewer than n_exploration where the search took a sample
    n_held: int
    n_found: int  # before folding
    seed: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings:
    rules: RuleSet
    shortlist: RuleSet
    reversals: pd.DataFrame
    outcomes: list[Outcome]  # the most rewarding first
    method: Method | None = None  # None for rules that came without their data
    target: Any = None  # None for baskets
    folded: RuleSet | None = None  # counted on the rows searched
    notices: list[str] = field(default_factory=list)
    benefit: float | None = None
    cost: float | None = None
    tree: "Tree | None" = None
    overfitting: "Diagnosis | None" = None
    columns: pd.DataFrame | None = None  # column, role, n_values, reason
    intervals: pd.DataFrame | None = None  # column, interval, n_rows and each class's cases
    giveaways: dict[Any, float] = field(default_factory=dict)  # column: entropy that it removes
    basket_sizes: np.ndarray | None = None  # how many baskets there are of each size
