"""The arrays that the search kernels read and write.

Items are known to the kernels by *rank*, 0 for the most frequent. A search starts from each item in
turn, its *root*, and adds only items of lower rank.
"""

from typing import NamedTuple

import numpy as np

# The columns of Batch.heads.
ROOT, FIRST_ITEM, N_ITEMS, FIRST_WORD, WORDS = range(5)
# The columns of Stack.levels.
CURSOR, STOP, KEPT, COUNT, LENGTH, N_LIVE, UNMET = range(7)
# The entries of Stack.state, and of Harvest.used.
PROJECTION, DEPTH = range(2)
N_FOUND, N_RANKS = range(2)

WORK_A_CALL = 2**25  # words: a few hundredths of a second, so that Ctrl-C is quick


class Batch(NamedTuple):
    """Projections: for a root, bitsets over the rows that hold it, of the items frequent there.

    An item's *slot* is its position among those of its projection. In ``bits``, a projection has
    one shift for each word, which weighs that word's rows, and then a bitset for each slot.
    """

    heads: np.ndarray  # int64, projections x 5; ROOT is the root's slot
    ranks: np.ndarray  # int32, ascending within a projection
    counts: np.ndarray  # int64, beside the ranks; only the searches for itemsets read them
    bits: np.ndarray  # uint64


class Stack(NamedTuple):
    """A depth-first search that can pause. The first axis is the depth, but in ``state``."""

    state: np.ndarray  # int64: the projection, and the depth in it, or -1 before it starts
    levels: np.ndarray  # int64
    covers: np.ndarray  # uint64: the rows that hold the items chosen so far
    slots: np.ndarray  # int32: the items that may come next
    counts: np.ndarray  # int64: of those items or, in a search for rules, of the live consequents
    live: np.ndarray  # int32: the consequents that a longer antecedent may still predict
    best: np.ndarray  # float64: their highest confidence on the path so far
    path: np.ndarray  # int32, flat: the ranks chosen so far

    @classmethod
    def for_batch(cls, batch: Batch, n_consequents: int) -> "Stack":
        depth = 16  # at first
        n_items, words = batch.heads[:, N_ITEMS].max(), batch.heads[:, WORDS].max()
        return cls(
            np.array([0, -1], np.int64),
            np.empty((depth, 7), np.int64),
            np.empty((depth, words), np.uint64),
            np.empty((depth, n_items), np.int32),
            np.empty((depth, max(n_items, n_consequents)), np.int64),
            np.empty((depth, n_consequents), np.int32),
            np.empty((depth, n_consequents), np.float64),
            np.empty(n_items, np.int32),
        )

    def with_room(self) -> "Stack":
        """Double the depth, if the search has come to the end of it."""
        if self.state[DEPTH] + 3 < len(self.levels):
            return self
        deeper = [np.concatenate([array, array]) for array in self[1:-1]]
        return Stack._make([self.state, *deeper, self.path])


class Harvest(NamedTuple):
    """Itemsets or antecedents, in the order in which they were found."""

    used: np.ndarray  # int64: how many, and how many ranks
    lengths: np.ndarray  # int32
    ranks: np.ndarray  # int32
    figures: np.ndarray  # int64: a count each; for rules, n_both, n_antecedent and the consequent

    @classmethod
    def with_capacity(cls, n_found: int, n_ranks: int, n_figures: int) -> "Harvest":
        lengths, ranks = np.empty(n_found, np.int32), np.empty(n_ranks, np.int32)
        return cls(np.zeros(2, np.int64), lengths, ranks, np.empty((n_found, n_figures), np.int64))

    @classmethod
    def concat(cls, pieces: list["Harvest"], n_figures: int) -> "Harvest":
        used, *arrays = zip(cls.with_capacity(0, 0, n_figures), *pieces, strict=True)
        return cls._make([sum(used), *map(np.concatenate, arrays)])

    def drain(self) -> "Harvest":
        """Copy out what was found, and make room for more."""
        used = self.used.copy()
        self.used[:] = 0
        rows, ranks = slice(used[N_FOUND]), slice(used[N_RANKS])
        copies = self.lengths[rows].copy(), self.ranks[ranks].copy(), self.figures[rows].copy()
        return Harvest(used, *copies)
