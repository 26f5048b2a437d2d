"""Information gain: how many bits an attribute tells of the class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rulekit.discretize.binning import add_each, bin_numeric
from rulekit.discretize.coding import code_rows
from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.labelled import Labelled, LabelledRows, label_rows
from rulekit.trees.coding import MultiwayCuts
from rulekit.trees.training import Training, training_set


def information_gain(
    X: Any, y: Any, sample_weight: Any = None, discretizer: Any = None
) -> pd.Series:
    """Return each column's gain in bits, in table order.

    ``y`` holds the classes or names their column. Numbers are cut as for a multiway tree, and
    missing is a value of its own. No column is left out, so an ID has the highest gain of all.

    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "day": ["a", "b", "a", "b"]})
    >>> information_gain(X, ["go", "go", "stay", "stay"]).to_dict()
    {'sky': 1.0, 'day': 0.0}
    """
    training = training_set(X, y, sample_weight)
    return gain_series(training, training.columns(tidy=False), discretizer)


def gain_series(training: Training, columns: Sequence[Column], method: Any) -> pd.Series:
    """Return the gain of every attribute; 0 for those that are not among ``columns``."""
    gains = pd.Series(0.0, index=training.X.columns, name="gain")
    positions = {name: j for j, name in enumerate(gains.index)}
    gains.iloc[[positions[c.name] for c in columns]] = _gains(training.data, columns, method)
    return gains


def column_gains(frame: Any, columns: Sequence[Column], y: Any, weights: Any = None) -> np.ndarray:
    """Return the gain of each of the uncut ``columns``. ``y`` is as for ``cut_columns``.

    >>> from rulekit.table.columns import NumericColumn
    >>> column_gains(pd.DataFrame({"x": [1, 2]}), [NumericColumn("x")], np.array([0, 1])).tolist()
    [1.0]
    """
    return _gains(label_rows(frame, y, weights), columns, None)


def _gains(data: Labelled, columns: Sequence[Column], method: Any) -> np.ndarray:
    _, tables = frequency_tables(data, columns, method)
    # Rounded, equal gains are equal floats, and ties break the same way on every platform.
    return np.array([_gain(table) for table in tables]).round(13).clip(min=0) + 0.0


def _gain(table: np.ndarray) -> float:
    """The entropy of the classes less that of the branches, each weighted by its size."""
    shares = table / table.sum()
    return _entropy(shares.sum(axis=0)) + _entropy(shares.sum(axis=1)) - _entropy(shares)


def _entropy(shares: np.ndarray) -> float:
    present = shares[shares > 0]
    return -float((present * np.log2(present)).sum())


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


def _tally(rows: LabelledRows, columns: Sequence[Column], n_classes: int) -> list[np.ndarray]:
    codes = code_rows(rows, columns).codes
    return [
        rows.tally(own, column.missing_code + 2, n_classes)
        for column, own in zip(columns, codes, strict=True)
    ]
