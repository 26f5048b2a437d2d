"""A table as baskets: each row holds one condition on each column, and the ranges around it."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.frames import column_of
from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.ragged import Ragged
from rulekit.discretize.binning import cut_columns
from rulekit.mining.parts import TablePart
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.roles import assign_roles
from rulekit.table.tallies import Survey

_MOST_NUMBERS_AS_CLASSES = 10
_MOST_INTERVALS_FOR_RANGES = 64


@dataclass(frozen=True)
class TableOptions:
    discretizer: Any = None
    ranges: bool = False
    consequent: Any = (
        None  # as the user gave it; if it points to one column, cuts are made for that
    )


@dataclass(frozen=True, eq=False)
class Encoding:
    """The conditions of a table, in table order, and for each column the ids of each code."""

    conditions: list[Condition]
    is_range: list[bool]
    lookups: list[tuple[Column, np.ndarray]]  # codes x ids, filled up with -1
    uncut: list[int]  # the ids that say "is not missing" of a column with no cut for the classes

    def part(self, frame: pd.DataFrame) -> TablePart:
        """Code the rows of a table."""
        codes = [column.codes(column_of(frame, column.name)) for column, _ in self.lookups]
        lookups = [lookup for _, lookup in self.lookups]
        return TablePart(codes, lookups, len(frame), len(self.conditions))

    def rows(self, frame: pd.DataFrame) -> Ragged:
        """List the conditions that hold for each row."""
        return self.part(frame).lists.rows


def fit_encoding(table: Any, options: TableOptions, weights: Any) -> Encoding:
    """Find each column's role, categories and cuts, in a frame or a Dask frame.

    >>> table = pd.DataFrame({"age": [20, 30, 40]})
    >>> encoding = fit_encoding(table, TableOptions({"age": [25, 35]}, ranges=True), None)
    >>> [str(condition) for condition in encoding.conditions]
    ['age < 25', '25 <= age < 35', 'age >= 35', 'age is missing', 'age < 35', 'age >= 25']
    """
    name, categorical = None, []
    if options.consequent is not None:
        sample = Survey.of(table).sample
        if len(named := _columns_named(sample, options.consequent)) == 1:
            name = named.pop()
            categorical = [name] if sample[name].nunique() <= _MOST_NUMBERS_AS_CLASSES else []
    columns = assign_roles(table, categorical=categorical, tidy=False).columns
    classes = [c for c in columns if c.name == name and isinstance(c, CategoricalColumn)]
    target = classes[0] if classes and 1 < len(classes[0].categories) <= MAX_CLASSES else None
    encoding = Encoding([], [], [], [])
    for column in cut_columns(table, columns, options.discretizer, target, weights):
        if target is not None and isinstance(column, NumericColumn) and not column.cuts:
            encoding.uncut.append(len(encoding.conditions))
        _add_column(encoding, column, options.ranges)
    return encoding


def _columns_named(frame: pd.DataFrame, named: Any) -> set[Hashable]:
    """Find the columns that a consequent is about, before there are conditions to match."""
    if pd.api.types.is_list_like(named):
        return set().union(*(_columns_named(frame, one) for one in named))
    if named in frame.columns:
        return {named}
    text = f"{str(named).strip()} = ".casefold()
    return {name for name in frame.columns if text.startswith(f"{name} = ".casefold())}


def _add_column(encoding: Encoding, column: Column, ranges: bool) -> None:
    n_codes, first = column.missing_code + 1, len(encoding.conditions)
    runs = []
    if ranges and isinstance(column, NumericColumn):
        what = f"intervals of {column.name!r}"
        check_limit(n_codes - 1, _MOST_INTERVALS_FOR_RANGES, what, "Use fewer, or no ranges.")
        ends = combinations(range(n_codes - 1), 2)
        runs = [range(low, high + 1) for low, high in ends if high - low < n_codes - 2]
    # The last list is for a category that was not seen in fitting.
    ids = [*([first + code] for code in range(n_codes)), []]
    for i, run in enumerate(runs, first + n_codes):
        for code in run:
            ids[code].append(i)
    encoding.conditions.extend(column.condition([code]) for code in range(n_codes))
    encoding.conditions.extend(map(column.condition, runs))
    encoding.is_range.extend([False] * n_codes + [True] * len(runs))
    encoding.lookups.append((column, Ragged.from_lists(ids).padded()))
