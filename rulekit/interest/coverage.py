"""The rows that rules cover, as bitsets, for the steps that compare rules by their rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.matching import count_bits, matching_rows
from rulekit.rules.ruleset import RuleSet


@dataclass(frozen=True, eq=False)
class Coverage:
    """Rules with the rows that they were counted on.

    >>> from rulekit import association_rules
    >>> baskets = [["jam", "tea"], ["tea"]]
    >>> coverage = Coverage.of(association_rules(baskets, min_count=1), baskets)
    >>> coverage.overlap(0, np.array([0, 1])).tolist()
    [1.0, 0.5]
    """

    rules: RuleSet
    covered: np.ndarray  # rules x words
    consequent: np.ndarray  # for each rule, a row of `cases`
    cases: np.ndarray  # distinct consequents x words

    @classmethod
    def of(cls, rules: RuleSet, rows: Any) -> "Coverage":
        consequent = rules.consequents.groups()
        lists = Ragged.concat([rules.antecedents, rules.consequents.take(firsts(consequent))])
        bits, _ = matching_rows(rules.vocabulary, lists, rows)
        return cls(rules, bits[: len(rules)], consequent, bits[len(rules) :])

    def take(self, positions: np.ndarray) -> "Coverage":
        return Coverage(
            self.rules[positions], self.covered[positions], self.consequent[positions], self.cases
        )

    def count(self, positions: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Count the rows of a bitset that each of these rules covers."""
        return count_bits(self.covered, Ragged.singles(positions), among)

    def overlap(self, position: int, others: np.ndarray) -> np.ndarray:
        """Return the Jaccard overlap of one rule's rows with those of each other rule."""
        shared = self.count(others, self.covered[position])
        sizes = self.rules.n_antecedent
        return shared / np.maximum(sizes[position] + sizes[others] - shared, 1)
