"""One partition of the data, and its frequent items laid out for projection."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd

from rulekit.core._lists import set_bits
from rulekit.core.id_lists import id_counts, slots_of, transposed, transposed_back, true_cells
from rulekit.core.kernels import LANES, frozen
from rulekit.core.ragged import Ragged, firsts, number_rows
from rulekit.core.threads import spans
from rulekit.mining._cells import count_cells, list_bits, mask_cells, mask_lists
from rulekit.mining._projection import RankedRows
from rulekit.table.coded import CodedTable
from rulekit.table.columns import Condition

# With few frequent items many rows are alike, and each kind of row is mined once, with a weight.
_MOST_ITEMS_TO_MERGE = 128
_CELLS_A_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class ListPart:
    """Rows as lists of ids."""

    rows: Ragged
    n_ids: int
    weights: np.ndarray | None = None  # int64, above zero

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def counts(self) -> np.ndarray:
        return id_counts(self.rows, self.n_ids, self.weights)

    def masks(self, ids: np.ndarray) -> np.ndarray:
        """For each row, set bit ``k`` if it holds ``ids[k]``, of at most 64."""
        bits, out = np.zeros(self.n_ids, np.uint64), np.empty(len(self), np.uint64)
        bits[ids] = np.uint64(1) << np.arange(len(ids), dtype=np.uint64)
        mask_lists(frozen(self.rows.offsets), frozen(self.rows.ids), bits, out)
        return out

    def holders(self, ids: np.ndarray) -> Ragged:
        """List the rows that hold each of ``ids``."""
        return transposed(self.rows, self.n_ids, ids)

    def write_bits(self, ids: np.ndarray, out: np.ndarray) -> None:
        """Set in ``out[k]``, which is all zeros, the bit of each row that holds ``ids[k]``."""
        slots = frozen(slots_of(ids, self.n_ids))
        set_bits(frozen(self.rows.offsets), frozen(self.rows.ids), slots, out)


@dataclass(frozen=True, eq=False)
class CellPart:
    """Rows as the caller's boolean matrix, which is read in place."""

    lines: np.ndarray  # uint8: the matrix or its transpose, whichever is contiguous
    by_row: bool
    columns: np.ndarray  # of each id
    frame: pd.DataFrame  # a shallow copy, so that pandas copies the cells before changing any
    weights = None

    @classmethod
    def of(cls, frame: pd.DataFrame, cells: np.ndarray, columns: np.ndarray) -> "CellPart":
        by_row = not cells.flags.f_contiguous
        lines = frozen(cells if by_row else cells.T).view(np.uint8)
        return cls(lines, by_row, columns, frame.copy(deep=False))

    def __len__(self) -> int:
        return self.lines.shape[not self.by_row]

    @cached_property
    def counts(self) -> np.ndarray:
        counts = np.zeros(len(self.columns), np.int32)
        count_cells(self.lines, self.by_row, counts)
        return counts[self.columns].astype(np.int64)

    def masks(self, ids: np.ndarray) -> np.ndarray:
        out = np.zeros(len(self), np.uint64)
        mask_cells(self.lines, self.by_row, frozen(self.columns[ids], np.int64), out)
        return out

    def holders(self, ids: np.ndarray) -> Ragged:
        lists, columns = true_cells(self.lines.view(bool)), self.columns[ids]
        return transposed(lists, len(self.columns), columns) if self.by_row else lists.take(columns)

    def write_bits(self, ids: np.ndarray, out: np.ndarray) -> None:
        by_column = self.lines.T if self.by_row else self.lines
        octets = np.packbits(by_column[self.columns[ids]], axis=1, bitorder="little")
        out.view(np.uint8)[:, : octets.shape[1]] = octets


@dataclass(frozen=True, eq=False)
class TablePart:
    """Rows as a coded table. A search on plain bitsets never needs them as lists."""

    table: CodedTable
    conditions: list[Condition]  # of each id
    lookups: list[np.ndarray]  # for each column, codes x ids, filled up with -1
    weights = None

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def lists(self) -> ListPart:
        def block(rows: slice) -> Ragged:
            nothing = np.empty((rows.stop - rows.start, 0), np.int32)
            ids = map(np.take, self.lookups, self.table.codes[:, rows], repeat(0))
            return Ragged.from_padded(np.hstack([nothing, *ids]))

        width = sum(lookup.shape[1] for lookup in self.lookups)
        blocks = spans(len(self), _CELLS_A_BLOCK // (width + 1) + 1)
        return ListPart(Ragged.concat(map(block, blocks)), len(self.conditions))

    @cached_property
    def counts(self) -> np.ndarray:
        counts = np.zeros(len(self.conditions) + 1, np.int64)  # the last takes the filling
        for codes, lookup in zip(self.table.codes, self.lookups, strict=True):
            np.add.at(counts, lookup, np.bincount(codes, minlength=len(lookup))[:, None])
        return counts[:-1]

    def masks(self, ids: np.ndarray) -> np.ndarray:
        return self.lists.masks(ids)

    def holders(self, ids: np.ndarray) -> Ragged:
        return self.lists.holders(ids)

    def write_bits(self, ids: np.ndarray, out: np.ndarray) -> None:
        out[:] = self.table.bits([self.conditions[i] for i in ids])


Part = ListPart | CellPart | TablePart


def total_weight(part: Part) -> int:
    return len(part) if part.weights is None else int(part.weights.sum())


def ranked_rows(part: Part, order: np.ndarray) -> RankedRows:
    """Keep only the ids in ``order``, where ``order[r]`` gets rank ``r``.

    >>> rows = ranked_rows(ListPart(Ragged.from_lists([[0, 2], [1, 2, 0]]), 3), np.array([2, 0]))
    >>> rows.ranks[:-LANES].tolist(), rows.weights.tolist()
    ([0, 1], [2])
    """
    if 0 < len(order) <= _MOST_ITEMS_TO_MERGE:
        part, order = _merged(part, order), np.arange(len(order))
    holders = part.holders(order)
    rows = transposed_back(holders, len(part), LANES)
    weights = np.empty(0, np.int64) if part.weights is None else part.weights
    return RankedRows._make(
        map(frozen, (rows.offsets, rows.ids, holders.offsets, holders.ids, weights))
    )


def _merged(part: Part, order: np.ndarray) -> ListPart:
    masks = [part.masks(order[start : start + 64]) for start in range(0, len(order), 64)]
    numbers = [pd.factorize(mask, size_hint=2**12)[0] for mask in masks]
    kinds = numbers[0] if len(numbers) == 1 else number_rows(np.column_stack(numbers))
    first_rows = firsts(kinds)
    weights: np.ndarray | None = np.bincount(kinds, part.weights).astype(np.int64)
    if part.weights is None and 2 * len(first_rows) > len(part):  # weights would cost more
        first_rows, weights = np.arange(len(part)), None
    distinct = np.column_stack([mask[first_rows] for mask in masks])
    lengths = np.bitwise_count(distinct).sum(axis=1, dtype=np.int64)
    rows = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
    list_bits(frozen(distinct), rows.ids)
    return ListPart(rows, len(order), weights)
