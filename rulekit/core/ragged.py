"""Many short lists of ids, held as two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np


@dataclass(frozen=True, eq=False)
class Ragged:
    """List ``i`` is ``ids[offsets[i]:offsets[i + 1]]``. Baskets, itemsets and rule sides are these.

    >>> lists = Ragged.from_lists([[3, 1], [], [2]])
    >>> lists.lengths.tolist(), lists.take(np.array([2, 0])).tolist()
    ([2, 0, 1], [[2], [3, 1]])
    """

    offsets: np.ndarray  # int64, from 0 to len(ids)
    ids: np.ndarray  # int32

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, ids: np.ndarray) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, np.asarray(ids, np.int32))

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> "Ragged":
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls.from_lengths(lengths, np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def singles(cls, ids: np.ndarray) -> "Ragged":
        """Make one list of each id."""
        return cls(np.arange(len(ids) + 1, dtype=np.int64), np.asarray(ids, np.int32))

    @classmethod
    def from_padded(cls, matrix: np.ndarray) -> "Ragged":
        """Make one list of each row, without its negative entries."""
        real = matrix >= 0
        return cls.from_lengths(real.sum(axis=1), matrix[real])

    @classmethod
    def concat(cls, parts: Iterable["Ragged"]) -> "Ragged":
        parts = [cls.from_lists([]), *parts]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.ids for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, position: int) -> np.ndarray:
        return self.ids[self.offsets[position] : self.offsets[position + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The list that each id is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def span(self, lists: slice) -> "Ragged":
        """Keep a run of lists, without copying their ids."""
        offsets = self.offsets[lists.start : lists.stop + 1]
        return Ragged(offsets - offsets[0], self.ids[offsets[0] : offsets[-1]])

    def take(self, positions: np.ndarray) -> "Ragged":
        """Keep the lists at these positions, which must not be negative."""
        starts = self.offsets[positions]
        lengths = self.offsets[positions + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return Ragged.from_lengths(lengths, self.ids[shifts + np.arange(len(shifts))])

    def renamed(self, new_ids: np.ndarray) -> "Ragged":
        """Replace each id ``i`` by ``new_ids[i]``."""
        return Ragged(self.offsets, np.asarray(new_ids, np.int32)[self.ids])

    def joined(self, other: "Ragged") -> "Ragged":
        """Append to each list the other's list at the same position."""
        return Ragged.from_padded(np.hstack([self.padded(), other.padded()]))

    def dropping_one(self) -> "Ragged":
        """For each id in turn, give the rest of its list: a rule's next simpler versions."""
        owners = self.owners
        matrix = self.padded()[owners]
        matrix[np.arange(len(owners)), np.arange(len(owners)) - self.offsets[owners]] = -1
        return Ragged.from_padded(matrix)

    def padded(self) -> np.ndarray:
        """Return one row a list, filled up with -1."""
        lengths = self.lengths
        width = lengths.max(initial=0)
        matrix = np.full((len(self), width), -1, np.int32)
        matrix[np.arange(width) < lengths[:, None]] = self.ids
        return matrix

    def groups(self) -> np.ndarray:
        """Number the lists by first appearance, alike for those that hold the same ids."""
        return number_rows(np.sort(self.padded(), axis=1))

    def tolist(self) -> list[list[int]]:
        ids = self.ids.tolist()
        return [ids[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def number_rows(matrix: np.ndarray) -> np.ndarray:
    """Number the distinct rows of an integer matrix (entries from -1) by first appearance.

    >>> number_rows(np.array([[5, 1], [2, 2], [5, 1]])).tolist()
    [0, 1, 0]
    """
    from pandas import factorize

    numbers, span = np.zeros(len(matrix), np.int64), 1
    for column in matrix.T:
        width = int(column.max(initial=0)) + 2
        if span * width >= 2**63:  # columns are packed into one number for as long as they fit
            numbers, span = factorize(numbers)[0], len(matrix)
        numbers, span = numbers * width + column, span * width
    return factorize(numbers)[0]


def firsts(numbers: np.ndarray) -> np.ndarray:
    """Return where each group first appears, for groups numbered in that order.

    >>> firsts(np.array([0, 1, 0, 2])).tolist()
    [0, 1, 3]
    """
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def used_ids(lists: Ragged, n_ids: int) -> tuple[np.ndarray, Ragged]:
    """Return the ids that occur, and the lists as positions among those.

    >>> ids, lists = used_ids(Ragged.from_lists([[7, 2], [7]]), 9)
    >>> ids.tolist(), lists.tolist()
    ([2, 7], [[1, 0], [1]])
    """
    used = np.zeros(n_ids, bool)
    used[lists.ids] = True
    return np.flatnonzero(used), lists.renamed(np.cumsum(used) - 1)
