"""The frequency table of each attribute: its items against the classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulekit.core.frames import column_of
from rulekit.discretize.binning import add_each, bin_numeric
from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.labelled import Labelled, LabelledRows
from rulekit.trees.cuts import MultiwayCuts


def frequency_tables(
    data: Labelled, columns: Sequence[Column], method: Any = None
) -> tuple[list[Column], list[np.ndarray]]:
    """Cut the numeric columns. Return all columns, and the counts of each: codes x classes."""
    words = [column for column in columns if isinstance(column, CategoricalColumn)]
    tallies = iter(data.parts.map(_tally, words, data.n_classes).sum(add_each) if words else ())
    binned = iter(bin_numeric(data, columns, method, MultiwayCuts()))
    cut: list[Column] = []
    tables = []
    for column in columns:
        numbers = None if isinstance(column, CategoricalColumn) else next(binned)
        cut.append(column if numbers is None else numbers.cut_column())
        tables.append(next(tallies) if numbers is None else numbers.interval_counts())
    return cut, tables


def _tally(
    rows: LabelledRows, columns: Sequence[CategoricalColumn], n_classes: int
) -> list[np.ndarray]:
    return [
        rows.tally(c.codes(column_of(rows.frame, c.name)), c.unseen_code + 1, n_classes)
        for c in columns
    ]
