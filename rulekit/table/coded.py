"""The coded table: small integer codes, on which every later stage works."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.labelled import LabelledRows, no_values
from rulekit.text.cells import distinct_values, kind_of

# Neighbouring cuts select nearly the same rows, so the best of all a column's cuts is about as
# lucky as the best of this many unrelated ones (Miller and Siegmund 1982).
_DISTINCT_CUTS = 50
_NO_FRAME = pd.DataFrame()


@dataclass(frozen=True, eq=False)
class CodedTable:
    """A table, or one partition of it. A numeric column's cuts are the edges of its codes.

    >>> age = NumericColumn("age", cuts=(30, 45))
    >>> table = CodedTable([age], np.array([[0, 1, 2, 3]], np.uint8), np.zeros(4, np.uint8))
    >>> table.holds(Condition(age, interval=(30, math.inf))).tolist()
    [False, True, True, False]
    """

    columns: Sequence[Column]
    codes: np.ndarray  # columns x rows
    y: np.ndarray  # uint8: each row's class, or SKIPPED if it takes no part
    weights: np.ndarray = field(default_factory=no_values)  # empty where every row counts once
    amounts: np.ndarray = field(default_factory=no_values)  # empty unless the target is one

    def __len__(self) -> int:
        return len(self.y)

    def __sizeof__(self) -> int:
        # Dask plans its memory by this.
        return sum(array.nbytes for array in (self.codes, self.y, self.weights, self.amounts))

    def take(self, rows: np.ndarray) -> "CodedTable":
        arrays = (self.codes, self.y, self.weights, self.amounts)
        taken = (array.take(rows, axis=-1) if array.shape[-1] else array for array in arrays)
        return CodedTable(self.columns, *taken)

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {column.name: j for j, column in enumerate(self.columns)}

    def tally(self, j: int, n_classes: int) -> np.ndarray:
        """Count the classes of the rows with each code of a column: codes x classes."""
        rows = LabelledRows(_NO_FRAME, self.y, self.weights)
        return rows.tally(self.codes[j], self.columns[j].missing_code + 2, n_classes)

    def can_match(self, condition: Condition) -> bool:
        """Tell whether the codes say which rows meet a condition, or only the raw cells do."""
        if condition.name not in self.positions:
            return False
        column = self.columns[self.positions[condition.name]]
        if isinstance(column, NumericColumn):
            ends = filter(math.isfinite, condition.interval or ())
            return not condition.values and all(end in column.cuts for end in ends)
        return condition.column is column

    def holds(self, condition: Condition) -> np.ndarray:
        """Mark the rows that meet a condition, whose cuts must be among the table's."""
        j = self.positions[condition.name]
        runs = condition.code_runs(self.columns[j])
        if len(runs) == 1:  # which needs no look-up
            return self.codes[j] - self.codes.dtype.type(runs[0].start) < len(runs[0])
        wanted = np.zeros(self.columns[j].missing_code + 2, bool)
        wanted[[code for run in runs for code in run]] = True
        return wanted.take(self.codes[j])

    def bits(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Return the rows of each condition as a bitset: conditions x words."""
        bits = np.zeros((len(conditions), -(-len(self) // 64)), np.uint64)
        for condition, octets in zip(conditions, bits.view(np.uint8), strict=True):
            octets[: -(-len(self) // 8)] = np.packbits(self.holds(condition), bitorder="little")
        return bits

    @cached_property
    def prices(self) -> np.ndarray:
        """What it takes to name a condition on each column: the log of the choices made.

        The best of ``m`` useless conditions has a p-value near ``1 / m``, so this is also the
        evidence, in nats, that a search gets for nothing.
        """
        return np.log([len(self.columns) * _choices(column) for column in self.columns])

    def price(self, condition: Condition) -> float:
        """Price one condition. A second end or a further value is one more choice in its column."""
        if (j := self.positions.get(condition.name)) is None:
            return float(self.prices.max(initial=0))
        parts = len(condition.values) + sum(map(math.isfinite, condition.interval or ()))
        further = max(parts - 1, 0) * math.log(max(_choices(self.columns[j]) / 2, 1))
        return self.prices[j] + further + math.log(2) * bool(parts and condition.missing)


def _choices(column: Column) -> int:
    """Count the simplest conditions on a column: each value or cut, and its opposite."""
    if isinstance(column, NumericColumn):
        return 2 * max(min(len(column.cuts), _DISTINCT_CUTS), 1)
    return 2 if len(column.categories) <= 2 else 2 * len(column.categories)


def code_type(widest: int) -> type:
    """Return the type for codes below ``widest``. There are two, as each compiles the kernels."""
    return np.uint8 if widest <= 256 else np.uint32


def parsed_once(
    frame: pd.DataFrame, columns: Iterable[Column], keep_rest: bool = False
) -> pd.DataFrame:
    """Keep these columns, with text as categoricals: the raw values, but no longer to be hashed.

    >>> from rulekit.table.roles import assign_roles
    >>> frame = pd.DataFrame({"drink": ["tea", "milk", "tea"], "site": "one"})
    >>> parsed_once(frame, assign_roles(frame).columns).dtypes.astype(str).to_dict()
    {'drink': 'category'}
    """
    cells = {name: raw.array for name, raw in frame.items()} if keep_rest else {}
    for column in columns:
        raw = column_of(frame, column.name)
        cells[column.name] = raw.array
        if kind_of(raw) == "text":
            positions, values = distinct_values(raw)
            cells[column.name] = pd.Categorical.from_codes(positions, values, validate=False)
    return pd.DataFrame(cells, index=range(len(frame)), copy=False)
