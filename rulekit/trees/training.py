"""Taking ``X`` and ``y`` as callers hold them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number, find_name
from rulekit.core.frames import as_frame, free_name
from rulekit.core.kernels import frozen
from rulekit.core.partitions import is_dask
from rulekit.table.columns import Column
from rulekit.table.labelled import Labelled, LabelledRows, Scale, label_rows
from rulekit.table.roles import assign_roles
from rulekit.table.target import Target, count_values, find_classes
from rulekit.text.cells import kind_of


@dataclass(frozen=True, eq=False)
class Training:
    """A table of attributes and the class of each row."""

    X: Any  # a frame or a Dask frame, without the target
    y: Any  # a series or a Dask series, row by row with ``X``
    target: Target
    data: Labelled

    def columns(self, **options: Any) -> list[Column]:
        """Give the attributes their roles. A column that counts up is not taken for an ID."""
        return assign_roles(self.X, row_numbers=False, **options).columns


def training_set(X: Any, y: Any, weights: Any = None) -> Training:
    """Pair a table with its classes: ``y`` holds one for each row, or names a column of ``X``.

    ``weights`` may name a column too.

    >>> training_set(pd.DataFrame({"x": [1, 2], "buys": ["yes", "no"]}), "buys").target.labels
    array(['no', 'yes'], dtype=object)
    """
    X, y = split_target(X, y)
    X, weights = split_weights(X, weights)
    target = _find_classes(y, free_name("class" if y.name is None else y.name, X.columns))
    return Training(X, y, target, labelled_by(X, y, target, weights))


def split_target(X: Any, y: Any) -> tuple[Any, Any]:
    """Return the attributes as a frame and the classes as a series; both of Dask, or neither."""
    X = X if is_dask(X) else as_frame(X)
    if isinstance(y, str):
        name = find_name(y, X.columns, "column")
        return X.drop(columns=[name]), X[name]
    if is_dask(X) != is_dask(y):
        raise RulekitError("With Dask, give a Dask frame and its target's name or a Dask series.")
    if is_dask(X):
        return X, _in_partitions_of(X, y)
    if not isinstance(y, pd.Series):
        y = pd.Series(y) if np.ndim(y) == 1 else None
    if y is None or len(y) != len(X):
        raise _wrong_length(len(X))
    return X, y


def split_weights(X: Any, weights: Any) -> tuple[Any, Any]:
    """Take the weights out of the table, if they are one of its columns."""
    if not isinstance(weights, str):
        return X, weights
    return split_target(X, weights)


def labelled_by(X: Any, y: Any, target: Target, weights: Any = None) -> Labelled:
    """Label the rows of ``X`` with the series ``y``, whose classes are those of ``target``."""
    if not is_dask(X):
        return label_rows(X, target.column.codes(y), weights, target.n_classes)
    return label_rows(with_target(X, y, target.name), target, weights)


def with_target(X: Any, y: Any, name: Hashable) -> Any:
    """Return ``X`` with ``y`` as one more column, row by row whatever their indexes."""
    if is_dask(X):
        # One graph computes both, so a shuffle that they share orders their rows alike.
        meta = with_target(X._meta, y._meta, name)
        return X.map_partitions(with_target, y, name, meta=meta, enforce_metadata=False)
    joined = X.copy(deep=False)
    joined[name] = y.array
    return joined


def class_weights(class_weight: Any, data: Labelled, target: Target) -> np.ndarray | None:
    """Return each class's weight, from ``{class: weight}`` or ``"balanced"``."""
    if class_weight is None:
        return None
    counts, factors = data.class_counts(), np.ones(target.n_classes)
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            factors[target.code_of(label)] = check_number("A class's weight", weight)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        np.divide(counts.sum() / np.count_nonzero(counts), counts, factors, where=counts > 0)
    else:
        raise RulekitError(
            f"class_weight must be 'balanced' or a dict {{class: weight}}, not {class_weight!r}."
        )
    return factors


def weigh_classes(data: Labelled, factors: np.ndarray | None) -> Labelled:
    """Multiply each row's weight by that of its class.

    A class that matters more is no better known for it, so tests see Kish's effective number of
    rows, and the scale gives the weights back.
    """
    if factors is None:
        return data
    counts = data.class_counts()
    if not counts @ factors:
        raise RulekitError("class_weight leaves no row with a weight above zero.")
    unit = float(counts @ factors**2 / (counts @ factors))
    parts = data.parts.map(_weighed, factors / unit, np.spacing(2 * counts.sum()))
    return replace(data, parts=parts, scale=Scale(data.scale.unit * unit, False))


def _weighed(rows: LabelledRows, factors: np.ndarray, grain: float) -> LabelledRows:
    weights = factors.take(rows.y, mode="clip") * (rows.weights if len(rows.weights) else 1)
    # Rounded to a power of two, weights have exact sums in whatever order they are taken.
    weights = np.ceil(weights / grain) * grain
    return replace(rows, weights=frozen(weights)).only(weights > 0)


def _in_partitions_of(X: Any, y: Any) -> Any:
    """Divide the Dask series ``y`` as ``X`` is divided, by position."""
    import dask.dataframe as dd
    from dask import compute, delayed

    wanted, given = (
        np.append(0, np.cumsum(lengths))
        for lengths in compute(X.index.map_partitions(len), y.map_partitions(len))
    )
    if wanted[-1] != given[-1]:
        raise _wrong_length(wanted[-1])
    if np.array_equal(wanted, given):
        return y
    parts = list(zip(y.to_delayed(), pairwise(given.tolist()), strict=True))
    pieces = [
        [p.iloc[max(low - a, 0) : high - a] for p, (a, b) in parts if a < high and b > low]
        for low, high in pairwise(wanted.tolist())
    ]
    joined = [delayed(pd.concat)(some or [y._meta]) for some in pieces]
    return dd.from_delayed(joined, y._meta, verify_meta=False)


def _wrong_length(n_rows: int) -> RulekitError:
    return RulekitError(f"y must name a column, or hold one class for each of {n_rows:,} rows.")


def _find_classes(y: Any, name: Hashable) -> Target:
    tally = count_values(y)
    if kind_of(tally.values) == "numbers" and not isinstance(y.dtype, pd.CategoricalDtype):
        numbers = tally.values.to_numpy(float, na_value=0)
        if not np.isfinite(numbers).all() or (numbers != np.rint(numbers)).any():
            raise RulekitError(
                f"The target {name!r} is continuous, but a class is needed for each row. Cut it "
                "into ranges first, or give its values as text. analyze() takes it as an amount."
            )
    target, n_rows = find_classes(y, name, tally=tally), len(y)
    if n_missing := n_rows - tally.counts.sum():
        target.tell_skipped(n_missing, n_rows)
    return target
