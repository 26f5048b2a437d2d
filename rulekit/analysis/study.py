"""What the pipeline needs from either kind of data."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from rulekit.core.partitions import Partitions
from rulekit.interest.coverage import Coverage
from rulekit.interest.holdout import Split
from rulekit.report.findings import Thresholds
from rulekit.rules.ruleset import RuleSet
from rulekit.table.columns import Column
from rulekit.trees.tree import Tree

# A search with automatic thresholds that finds more rules than this is made narrower.
MOST_FOUND = 300_000


@dataclass(frozen=True, eq=False)
class Search:
    rules: RuleSet  # counted on the rows searched
    thresholds: Thresholds
    tree: Tree | None = None
    columns: list[Column] = field(default_factory=list)  # as cut for the miner


class Study(Protocol):
    """Data that is ready to be searched: a table with its target, or baskets."""

    rows: Partitions
    source: str | None
    notices: list[str]  # given while the file was read

    def split(self) -> Split:
        """Set aside the rows to test on, if there are to be any."""

    def search(self, sample: Any, exploration: Partitions, shuffling: bool) -> Search:
        """Do everything that looks at the outcome. If ``shuffling``, it is done a hundred times."""

    def shuffled(self, sample: Any, random: np.random.Generator) -> Any:
        """Return the rows with every true association broken."""

    def evidence(self, rules: RuleSet, sample: Any) -> np.ndarray:
        """Score each rule's evidence, for comparing with a search of shuffled rows."""

    def p_values(self, rules: RuleSet, held: Partitions, candidates: np.ndarray) -> np.ndarray:
        """Test rules that were counted on the ``held`` rows."""

    def credit(self, rules: RuleSet, sample: Any) -> np.ndarray:
        """Give the share of each rule's extra cases that is the rule's own doing."""

    def groups(self, rules: RuleSet) -> list[np.ndarray]:
        """List, for each shortlist to be made, the rules that may be on it."""

    def extras(self, rules: RuleSet, coverage: Coverage) -> dict[str, np.ndarray]:
        """Return the columns of figures that only this kind of data has."""

    def describe(self, search: Search, split: Split) -> dict[str, Any]:
        """Return the fields of ``Findings`` that only this kind of data has."""
