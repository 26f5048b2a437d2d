"""What a report says about a table's columns: their roles, their intervals, and giveaways."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import xlogy

from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.discretize.binning import Binned
from rulekit.discretize.coding import Coding
from rulekit.interest.ledger import count_all
from rulekit.rules.ruleset import RuleSet
from rulekit.table.coded import CodedTable
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions

_GIVEAWAY = 0.8  # of the target's entropy, removed by one column
_ROWS_FOR_GIVEAWAY = 50


def column_table(columns: Sequence[Column], left_out: Mapping[Hashable, str]) -> pd.DataFrame:
    """List each column with its role and, if it was left out, the reason."""
    used = [
        (column.name, "categorical", len(column.categories), None)
        if isinstance(column, CategoricalColumn)
        else (column.name, "date" if column.dates else "numeric", column.missing_code, None)
        for column in columns
    ]
    unused = [(name, "left out", 0, why) for name, why in left_out.items()]
    return pd.DataFrame([*used, *unused], columns=["column", "role", "n_values", "reason"])


def interval_table(columns: Sequence[Column], target: Target, ledgers: Partitions) -> pd.DataFrame:
    """Count each class in each interval, or take its mean, on all rows."""
    cut = [c for c in columns if isinstance(c, NumericColumn) and c.cuts]
    intervals = [c.condition([code]) for c in cut for code in range(c.missing_code + 1)]
    classes = target.conditions
    lefts, rights = np.argwhere(np.ones((len(intervals), len(classes)))).T
    sides = Ragged.singles(lefts), Ragged.singles(rights + len(intervals))
    pairs = RuleSet(Conditions([*intervals, *classes]), *sides, lefts, lefts, lefts, 0, lefts)
    pairs = count_all(pairs, ledgers)
    frame = pd.DataFrame(pairs.n_both.reshape(-1, len(classes)), columns=list(map(str, classes)))
    sizes = pairs.n_antecedent[:: len(classes)]
    if target.direction:
        frame = pd.DataFrame({"mean": pairs.n_both / np.maximum(sizes, 1e-12)})
    frame.insert(0, "n_rows", sizes)
    frame.insert(0, "interval", list(map(str, intervals)))
    frame.insert(0, "column", pd.Series([c.name for c in intervals], dtype=object))
    return frame[frame["n_rows"] > 0].reset_index(drop=True)


def giveaways(
    columns: Sequence[Column], coding: Coding, explored: CodedTable, target: Target
) -> dict[Hashable, float]:
    """Find the columns that nearly settle the outcome alone, with the entropy that each removes."""
    if len(explored) < _ROWS_FOR_GIVEAWAY:
        return {}
    shares = {}
    for j, (column, feature) in enumerate(zip(columns, coding.features, strict=True)):
        if column.missing_code > 1 or explored.codes[j].max() >= explored.columns[j].missing_code:
            shares[column.name] = entropy_removed(
                feature.interval_counts()
                if isinstance(feature, Binned)
                else explored.tally(j, target.n_classes)
            )
    return {name: share for name, share in shares.items() if share >= _GIVEAWAY}


def entropy_removed(counts: np.ndarray) -> float:
    """Return the share of the classes' entropy that a frequency table's rows remove.

    >>> entropy_removed(np.array([[5.0, 0], [0, 5]]))
    1.0
    """
    cells, rows, classes, n = (
        xlogy(c, c).sum() for c in (counts, counts.sum(1), counts.sum(0), counts.sum())
    )
    return float(1 - (rows - cells) / (n - classes)) if n > classes else 0.0
