"""The data to be mined: its vocabulary, its partitions and its item counts."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, check_number
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.mining.parts import joined, total_weight
from rulekit.mining.projection import count_itemsets, descending_ranks, search_order
from rulekit.table.vocabulary import Vocabulary

_LEAST_LOCAL_COUNT = 32  # below this, chance makes far too many itemsets frequent in a partition


@dataclass(frozen=True, eq=False)
class Database:
    """All counts here are whole: weights have been multiplied by ``scale``."""

    vocabulary: Vocabulary
    parts: Partitions
    counts: np.ndarray  # of each id
    totals: list[int]  # of each part
    is_range: np.ndarray  # for each id, whether it joins several intervals
    scale: float = 1
    origin: str | None = None  # the file that the data came from

    @classmethod
    def of(cls, vocabulary: Vocabulary, parts: Partitions, scale: float = 1) -> "Database":
        counts = parts.map(attrgetter("counts")).sum()
        totals = parts.map(total_weight).gather()
        return cls(vocabulary, parts, counts, totals, np.zeros(len(counts), bool), scale)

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

    def pooled(self, min_count: int) -> "Database":
        """Join partitions until each one's share of ``min_count`` is large enough to mine with."""
        n_parts = max(min_count // _LEAST_LOCAL_COUNT, 1)
        if n_parts >= len(self.parts):
            return self
        runs = list(pairwise(len(self.parts) * j // n_parts for j in range(n_parts + 1)))
        groups = Partitions([self.parts.parts[start:stop] for start, stop in runs], self.parts.lazy)
        totals = [sum(self.totals[start:stop]) for start, stop in runs]
        return replace(self, parts=groups.map(joined), totals=totals)

    def shares(self, count: int) -> list[int]:
        """Split ``count`` so that whatever reaches it reaches its share in some partition."""
        return [max(-(-count * total // max(self.total, 1)), 1) for total in self.totals]

    def threads(self, n_jobs: int | None) -> int | None:
        """Return the threads for one partition: with several, Dask keeps the cores busy."""
        return n_jobs if len(self.parts) == 1 else 1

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
        return self.parts.map(count_itemsets, order, ranks, self.threads(n_jobs)).sum()
