"""Taking a table in whatever form the caller holds it."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rulekit.core.errors import RulekitError, find_name, listed
from rulekit.core.limits import MAX_COLUMNS, check_limit


class HasColumns(Protocol):
    """A Polars frame, an Arrow table or a Dask frame."""

    @property
    def columns(self) -> Any: ...


TableLike: TypeAlias = pd.DataFrame | np.ndarray | HasColumns
# Lists of items or ``Baskets``; or a one-hot or long table, or a sparse matrix.
BasketsLike: TypeAlias = Iterable[Iterable[Hashable]] | TableLike
# One for each row, or the name of their column.
Labels: TypeAlias = ArrayLike | pd.Series | str
Weights: TypeAlias = ArrayLike | pd.Series | str | None


def is_table(data: Any) -> bool:
    """Tell whether ``data`` is a pandas, Polars or Arrow table.

    >>> is_table(pd.DataFrame()), is_table([["tea", "jam"]])
    (True, False)
    """
    return isinstance(data, pd.DataFrame) or (
        hasattr(data, "to_pandas") and hasattr(data, "columns")
    )


def as_frame(data: Any) -> pd.DataFrame:
    """Return a pandas frame for a pandas, Polars or Arrow table, or a 2-D array.

    >>> as_frame(np.zeros((1, 2))).columns.tolist()
    ['x0', 'x1']
    """
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data, columns=[f"x{i}" for i in range(data.shape[1])], copy=False)
    elif not is_table(data):
        raise RulekitError(
            f"Expected a table such as a DataFrame, not a {type(data).__name__}. "
            "To read a file, use read_table(); for a lazy frame, call collect() first."
        )
    frame = data if isinstance(data, pd.DataFrame) else data.to_pandas()
    check_width(frame.shape[1])
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise RulekitError(f"Several columns are named {listed(repeated)}. Give each its own name.")
    return frame


def check_width(n_columns: int) -> None:
    check_limit(n_columns, MAX_COLUMNS, "columns", "Keep the ones that matter.")


def free_name(name: Hashable, taken: Collection[Hashable]) -> Hashable:
    """Name a column that is to be added, so that it replaces none."""
    while name in taken:
        name = f"{name}_"
    return name


def column_of(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """Return the named column, whatever its letter case.

    >>> column_of(pd.DataFrame({"Age": [30]}), "age").tolist()
    [30]
    """
    if name not in frame.columns and hasattr(name, "derive"):  # such as the weekday of a date
        return name.derive(frame)
    return frame[name if name in frame.columns else find_name(name, frame.columns, "column")]


def find_columns(known: Collection[Hashable], **options: Collection[Hashable]) -> list[set[Any]]:
    """Return the columns that each option names. No column may be both numeric and categorical.

    >>> find_columns(["Age", "Zip"], numeric="age", categorical=["zip"])
    [{'Age'}, {'Zip'}]
    """
    found = {
        option: {
            find_name(name, known, "column")
            for name in ([names] if isinstance(names, str) else () if names is None else names)
        }
        for option, names in options.items()
    }
    if both := found.get("numeric", set()) & found.get("categorical", set()):
        raise RulekitError(
            f"{listed(sorted(both, key=str))} cannot be both numeric and categorical. Choose one."
        )
    return list(found.values())


def as_weights(weights: Any, n_rows: int) -> np.ndarray | None:
    """Check row weights. Whole ones come back as integers, so that counts stay whole.

    >>> as_weights([3.0, 1.0], 2).tolist()
    [3, 1]
    """
    if weights is None:
        return None
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise RulekitError("Weights must be numbers, one for each row.") from error
    if values.shape != (n_rows,):
        raise RulekitError(
            f"Weights have shape {values.shape}. Give one for each of {n_rows:,} rows."
        )
    if not np.isfinite(values).all() or (values < 0).any():
        raise RulekitError("Weights must be finite and not negative.")
    if n_rows and not values.any():
        raise RulekitError("All weights are zero. At least one weight must be above zero.")
    whole = values.sum() < 2**53 and (values == np.rint(values)).all()
    return values.astype(np.int64) if whole else values
