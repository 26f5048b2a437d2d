"""All that an analysis found, in the form that reports read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulekit.interest.tradeoff import Tradeoff
from rulekit.models.overfitting import Diagnosis
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.text import JOINER, entry_text
from rulekit.table.columns import Condition
from rulekit.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Outcome:
    """A class or an item that the analysis is about."""

    entries: tuple[Any, ...]  # the consequent's conditions or items
    n_cases: float  # or the sum of an amount
    tradeoff: Tradeoff
    everyone_profit: float | None = None  # of acting on every row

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
        return JOINER.join(
            entry_text(entry, self.tradeoff.rules.direction) for entry in self.entries
        )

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
class Procedure:
    """How the rules were found and tested."""

    thresholds: Thresholds
    n_exploration: int
    n_held: int  # 0 where no rows were held out
    n_found: int  # before folding
    seed: int
    sampled: bool = False  # the search and the tests saw only a sample of the rows
    time: Any = None  # the column whose latest rows were held out
    grouping: str | None = None  # which rows are not independent, in a sentence


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings:
    rules: RuleSet
    shortlist: RuleSet
    reversals: pd.DataFrame
    outcomes: list[Outcome]  # the most rewarding first
    method: Procedure | None = None  # None for rules that came without their data
    target: Any = None  # None for baskets
    folded: RuleSet | None = None  # counted on the rows searched
    notices: list[str] = field(default_factory=list)
    budget: float | None = None  # as given: a share, or a number of rows
    benefit: float | str | None = None  # a number, or a column's name
    cost: float | str | None = None
    unit: str | None = None  # the user's word for the rows
    own: pd.DataFrame | None = None  # the user's rules, each with its status and why
    with_own: RuleSet | None = None  # those, then the shortlist, with what each adds
    periods: pd.DataFrame | None = None  # each step of the shortlist in each period
    tree: Tree | None = None
    diagnose: Callable[[], Diagnosis] | None = None
    columns: pd.DataFrame | None = None  # column, role, n_values, reason
    intervals: pd.DataFrame | None = None  # column, interval, n_rows and each class's cases
    giveaways: dict[Any, float] = field(default_factory=dict)  # column: entropy that it removes
    has_item: bool = False  # ``positive`` named the consequent to look at
    simpler: RuleSet | None = None  # each rule without each of its conditions in turn
    nodes: RuleSet | None = None  # a rule for each node of the tree, counted on all rows
    held_steps: np.ndarray | None = None  # held out: each step's rows and cases, then all of both
    compare_sources: Callable[[], dict[str, RuleSet]] = dict
    basket_sizes: np.ndarray | None = None  # how many baskets there are of each size
    substitutes: RuleSet | None = None  # items in fewer baskets together than their sizes give
    companions: RuleSet | None = None  # what sells with the chosen item

    @property
    def by_source(self) -> dict[str, RuleSet]:
        """The ladder that each source of rules gives alone."""
        return self.compare_sources()

    @cached_property
    def overfitting(self) -> Diagnosis | None:
        """The tree's cross-validation, which is run when it is first asked for."""
        return self.diagnose and self.diagnose()
