"""A table as baskets: each row holds one condition on each column, and the ranges around it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.limits import MAX_CLASSES, check_limit
from rulekit.core.notices import collect_notices
from rulekit.core.ragged import Ragged
from rulekit.discretize.binning import cut_columns
from rulekit.discretize.coding import code_rows
from rulekit.mining.parts import TablePart
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.labelled import unlabelled
from rulekit.table.roles import assign_roles, attribute_roles
from rulekit.table.tallies import Survey
from rulekit.table.target import Target, find_classes

_MOST_NUMBERS_AS_CLASSES = 10
_MOST_INTERVALS_FOR_RANGES = 64


@dataclass(frozen=True)
class TableOptions:
    discretizer: Any = None
    ranges: bool = False
    consequent: Any = None  # as given; if it points to one column of classes, cuts are made for it
    sole_consequent: bool = True  # no other column can join it, so it is the rules' outcome
    amount: Target | None = None  # in place of a consequent; its column gives no conditions
    effective: bool = True  # whether weights add no evidence


@dataclass(frozen=True, eq=False)
class Encoding:
    """The conditions of a table, in table order, and for each column the ids of each code."""

    columns: list[Column]
    conditions: list[Condition]
    lookups: list[np.ndarray]  # codes x ids, filled up with -1
    supervised: bool  # whether the cuts were made for a target
    outcome: Target | None  # rows that have none are left out

    def has_outcome(self, frame: pd.DataFrame) -> np.ndarray:
        if self.outcome is None:
            return np.ones(len(frame), bool)
        return self.outcome.codes(frame) < self.outcome.n_classes

    def part(self, frame: pd.DataFrame) -> TablePart:
        """Code the rows of a table that have an outcome."""
        table, known = code_rows(unlabelled(frame), self.columns), self.has_outcome(frame)
        table = table if known.all() else table.take(np.flatnonzero(known))
        return TablePart(table, self.conditions, self.lookups)

    def rows(self, frame: pd.DataFrame) -> Ragged:
        """List the conditions that hold for each of those rows."""
        return self.part(frame).lists.rows


def fit_encoding(table: Any, options: TableOptions, weights: Any) -> Encoding:
    """Find each column's role, categories and cuts, in a frame or a Dask frame.

    >>> table = pd.DataFrame({"age": [20, 30, 40]})
    >>> encoding = fit_encoding(table, TableOptions({"age": [25, 35]}, ranges=True), None)
    >>> [str(condition) for condition in encoding.conditions]
    ['age < 25', '25 <= age < 35', 'age >= 35', 'age is missing', 'age < 35', 'age >= 25']
    """
    columns, target = _roles(table, options)
    columns = cut_columns(
        table, columns, options.discretizer, target, weights, effective=options.effective
    )
    outcome = target if options.sole_consequent and not options.amount else None
    encoding = Encoding(columns, [], [], target is not None, outcome)
    for column in columns:
        # The last list is for a category that was not seen in fitting.
        ids: list[list[int]] = [[] for _ in range(column.missing_code + 2)]
        for codes in code_runs(column, options.ranges):
            for code in codes:
                ids[code].append(len(encoding.conditions))
            encoding.conditions.append(column.condition(codes))
        encoding.lookups.append(Ragged.from_lists(ids).padded())
    return encoding


def code_runs(column: Column, ranges: bool) -> list[range]:
    """List the codes of a column's conditions: each code alone, and then the ranges of several."""
    end = column.missing_code
    runs = [range(code, code + 1) for code in range(end + 1)]
    if ranges and isinstance(column, NumericColumn):
        what = f"intervals of {column.name!r}"
        check_limit(end, _MOST_INTERVALS_FOR_RANGES, what, "Use fewer, or no ranges.")
        runs += [
            range(*ends) for ends in combinations(range(end + 1), 2) if 1 < ends[1] - ends[0] < end
        ]
    return runs


def _roles(table: Any, options: TableOptions) -> tuple[list[Column], Target | None]:
    """Interpret the columns, and find the classes if the consequent is one column of them."""
    if amount := options.amount:
        # Guarded cuts would drop a column that matters only within a group, so they must be chosen.
        chosen = not (options.discretizer is None or isinstance(options.discretizer, Mapping))
        columns = list(attribute_roles(table, [amount.name], tidy=False).columns)
        return columns, amount if chosen else None
    consequent = options.consequent
    sample = None if consequent is None else Survey.of(table).sample
    if sample is None or len(named := _columns_named(sample, consequent)) != 1:
        return list(assign_roles(table, tidy=False).columns), None
    (name,) = named
    few = sample[name].nunique() <= _MOST_NUMBERS_AS_CLASSES
    columns = list(assign_roles(table, categorical=[name] * few, tidy=False).columns)
    for j, column in enumerate(columns):
        is_named = column.name == name and isinstance(column, CategoricalColumn)
        if is_named and 1 < column.missing_code <= MAX_CLASSES:
            with collect_notices():  # merged spellings have had theirs
                target = find_classes(table[name], tidy=True)
            columns[j] = target.column
            return columns, target
    return columns, None


def _columns_named(frame: pd.DataFrame, named: Any) -> set[Hashable]:
    """Find the columns that a consequent is about, before there are conditions to match."""
    if isinstance(named, Mapping):  # {column: None} asks for the rows with no value
        named = [name for name, value in named.items() if not np.any(pd.isna(value))]
    if pd.api.types.is_list_like(named):
        return set().union(*(_columns_named(frame, one) for one in named))
    if named in frame.columns:
        return {named}
    text = f"{str(named).strip()} = ".casefold()
    return {name for name in frame.columns if text.startswith(f"{name} = ".casefold())}
