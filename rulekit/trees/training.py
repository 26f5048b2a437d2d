"""Taking ``X`` and ``y`` as callers hold them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import as_frame
from rulekit.core.notices import notify
from rulekit.core.partitions import is_dask
from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.labelled import Labelled, label_rows
from rulekit.table.roles import assign_roles
from rulekit.table.target import count_values, find_classes
from rulekit.text.cells import kind_of


@dataclass(frozen=True, eq=False)
class Training:
    """A table of attributes and the class of each row."""

    X: Any  # a frame or a Dask frame, without the target
    target: CategoricalColumn
    classes: np.ndarray  # in the caller's own spelling and type, sorted as scikit-learn expects
    data: Labelled

    def columns(self, **options: Any) -> list[Column]:
        """Give the attributes their roles. A column that counts up is not taken for an ID."""
        return assign_roles(self.X, row_numbers=False, **options).columns


def training_set(X: Any, y: Any, weights: Any = None) -> Training:
    """Pair a table with its classes: ``y`` holds one for each row, or names a column of ``X``.

    >>> training_set(pd.DataFrame({"x": [1, 2], "buys": ["yes", "no"]}), "buys").classes.tolist()
    ['no', 'yes']
    """
    X, y = split_target(X, y)
    target, classes = _find_classes(y, _free_name(y.name, X.columns))
    return Training(X, target, classes, labelled_by(X, y, target, weights))


def split_target(X: Any, y: Any) -> tuple[Any, Any]:
    """Return the attributes as a frame and the classes as a series; both of Dask, or neither."""
    X = X if is_dask(X) else as_frame(X)
    if isinstance(y, str):
        name = find_name(y, X.columns, "column")
        return X.drop(columns=[name]), X[name]
    if is_dask(X) != is_dask(y):
        raise RulekitError("With Dask, give a Dask frame and its target's name or a Dask series.")
    if is_dask(X):
        return X, y
    if not isinstance(y, pd.Series):
        y = pd.Series(y) if np.ndim(y) == 1 else None
    if y is None or len(y) != len(X):
        raise RulekitError(f"y must name a column, or hold one class for each of {len(X):,} rows.")
    return X, y


def labelled_by(X: Any, y: Any, target: CategoricalColumn, weights: Any = None) -> Labelled:
    """Label the rows of ``X`` with the series ``y``, whose classes are those of ``target``."""
    if not is_dask(X):
        return label_rows(X, target.codes(y), weights, len(target.categories))
    return label_rows(with_target(X, y, target), target, weights)


def with_target(X: Any, y: Any, target: CategoricalColumn) -> Any:
    """Return ``X`` with ``y`` as one more column, row by row whatever their indexes."""
    joined = X.copy(deep=False)
    joined[target.name] = y if is_dask(y) else y.array
    return joined


def _free_name(name: Hashable, taken: pd.Index) -> Hashable:
    name = "class" if name is None else name
    while name in taken:
        name = f"{name}_"
    return name


def _find_classes(y: Any, name: Hashable) -> tuple[CategoricalColumn, np.ndarray]:
    tally = count_values(y)
    if kind_of(tally.values) == "numbers" and not isinstance(y.dtype, pd.CategoricalDtype):
        numbers = tally.values.to_numpy(float, na_value=0)
        if not np.isfinite(numbers).all() or (numbers != np.rint(numbers)).any():
            raise RulekitError(
                f"The target {name!r} is continuous, but a class is needed for each row. "
                "Cut it into ranges first, or give its values as text."
            )
    target = find_classes(y, name, tally=tally)
    if n_missing := len(y) - tally.counts.sum():
        notify(f"Skipped {n_missing:,} of {len(y):,} rows: they have no value of {name!r}.")
    return target.classes, target.labels
