"""The data to be mined, with its item counts, and the results in the caller's units."""

import math
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, check_number
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.mining.parts import total_weight
from rulekit.mining.projection import count_itemsets, descending_ranks, search_order
from rulekit.rules.ruleset import RuleSet
from rulekit.table.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Database:
    """All counts here are whole: weights have been multiplied by ``scale``."""

    vocabulary: Vocabulary
    parts: Partitions
    counts: np.ndarray  # of each id
    totals: list[int]  # of each part
    is_range: np.ndarray  # for each id, whether it joins several intervals
    scale: float = 1
    squared: "Database | None" = None  # with each weight squared, if weights add no evidence
    origin: str | None = None  # the file that the data came from
    has_target: bool = False  # the rows with no outcome were left out

    @classmethod
    def of(cls, vocabulary: Vocabulary, parts: Partitions) -> "Database":
        counts = parts.map(attrgetter("counts")).sum()
        totals = parts.map(total_weight).gather()
        return cls(vocabulary, parts, counts, totals, np.zeros(len(counts), bool))

    @property
    def total(self) -> int:
        return sum(self.totals)

    def unscaled(self, counts: Any) -> Any:
        """Return counts in the units of the caller's weights."""
        return counts if self.scale == 1 else counts / self.scale

    def least_count(self, min_support: float | None, min_count: float | None) -> int:
        """Turn whichever threshold was given into the least count that meets it."""
        if (min_support is None) == (min_count is None):
            raise RulekitError(
                "Give either min_support, a share of the rows, or min_count, a number of rows."
            )
        if min_count is None:
            wanted = check_number("min_support", min_support, 0, 1, above=True)
            unit: float = max(self.total, 1)
        else:
            wanted, unit = check_number("min_count", min_count, above=True), self.scale
        # 0.07 * 100 is just over 7, but 7 / 100 is 0.07: the division decides.
        near = math.floor(min(wanted * unit, 2**53))
        return max(next((n for n in range(near - 1, near + 2) if n / unit >= wanted), near + 2), 1)

    def order(self, min_count: int, among: np.ndarray | None = None) -> np.ndarray:
        """Return the frequent ids, the most frequent first, and in their own order on a tie."""
        frequent = self.counts >= min_count
        ids = np.flatnonzero(frequent if among is None else frequent & among)
        return ids[np.argsort(-self.counts[ids], kind="stable")]

    def count(self, lists: Ragged, n_jobs: int | None = None) -> np.ndarray:
        """Count the rows that hold each list of ids."""
        used = np.zeros(len(self.counts), bool)
        used[lists.ids] = True
        order = self.order(0, used)
        ranks = descending_ranks(lists, order, len(used))
        positions = search_order(ranks)
        counts = np.empty(len(lists), np.int64)
        counts[positions] = self.count_ranked(order, ranks.take(positions), n_jobs)
        return counts

    def count_ranked(self, order: np.ndarray, ranks: Ragged, n_jobs: int | None) -> np.ndarray:
        """Count lists of descending ranks that are in the order of the search."""
        threads = n_jobs if len(self.parts) == 1 else 1  # else Dask keeps the cores busy
        return self.parts.map(count_itemsets, order, ranks, threads).sum()


def why_nothing(database: Database, min_count: int) -> str | None:
    """Say why no item is frequent, or return None if one is."""
    most = database.counts.max(initial=0)
    if most >= min_count:
        return None
    if most == 0:
        return "The data holds no items."
    least, most, total = (
        f"{database.unscaled(n):,.15g}" for n in (min_count, most, database.total)
    )
    return (
        f"No item is in {least} rows: the most frequent is in {most} of {total}. "
        "Lower min_support or min_count."
    )


def finished(rules: RuleSet, database: Database, reason: str) -> RuleSet:
    """Undo the scaling of weights, say what they are worth, and give no rules their ``reason``."""
    if squared := database.squared:
        sides = [rules.antecedents, rules.consequents, rules.antecedents.joined(rules.consequents)]
        squares = squared.unscaled(squared.count(Ragged.concat(sides))).reshape(3, -1).T
        n_effective = database.unscaled(database.total) ** 2 / squared.unscaled(squared.total)
        rules = replace(rules, squares=squares, n_effective=n_effective)
    return replace(
        rules,
        n_antecedent=database.unscaled(rules.n_antecedent),
        n_consequent=database.unscaled(rules.n_consequent),
        n_both=database.unscaled(rules.n_both),
        n_rows=database.unscaled(database.total),
        origin=database.origin,
        has_target=database.has_target,
        reason=None if len(rules) else reason,
    )
