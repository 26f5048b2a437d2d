"""What the estimators share: taking tables as they are, and arrays as scikit-learn does."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import as_frame, is_table
from rulekit.core.partitions import Partitions, is_dask
from rulekit.trees.training import Training, training_set


def has_names(X: Any) -> bool:
    """Tell a table, whose columns are found by name, from an array."""
    return is_dask(X) or is_table(X) or isinstance(X, pd.Series)


def as_table(X: Any) -> Any:
    """Return a frame or a Dask frame. A series is a table of one column."""
    if not has_names(X):
        return as_frame(_checked(check_array(X, dtype=None, ensure_all_finite=False)))
    X = X.to_frame() if getattr(X, "ndim", 2) == 1 else X
    return X if is_dask(X) else as_frame(X)


class _CellError(RulekitError, TypeError):
    """scikit-learn expects a TypeError, in these words, for an array of nested values."""


def _checked(array: np.ndarray) -> np.ndarray:
    try:
        if array.dtype == object:
            pd.unique(array.ravel())
    except TypeError as error:
        raise _CellError(
            "Each cell of the argument must be a string, a date or a number."
        ) from error
    return array


def select(table: Any, names: pd.Index) -> Any:
    """Return the named columns, whatever their letter case in ``table``."""
    known = table.columns
    chosen = table[[name if name in known else find_name(name, known, "column") for name in names]]
    chosen.columns = names
    return chosen


class TableEstimator(BaseEstimator):
    """Fitted on a table, it finds its columns by name in later tables; otherwise by position."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training(self, X: Any, y: Any, weights: Any) -> Training:
        if y is None:
            raise RulekitError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table = as_table(X)
        if not (isinstance(y, str | pd.Series) or is_dask(y)):
            # A list goes through pandas, as NumPy would turn a NaN among words into "nan".
            flat = (
                isinstance(y, list | tuple | pd.api.extensions.ExtensionArray) and np.ndim(y) == 1
            )
            y = pd.Series(y) if flat else column_or_1d(y, warn=True)
        training = training_set(table, y, weights)
        self._remember(training.X, has_names(X))
        return training

    def _remember(self, table: Any, named: bool) -> None:
        self._names, self._named = table.columns, named
        header = pd.DataFrame(np.empty((0, len(table.columns))), columns=table.columns)
        all_text = named and all(type(name) is str for name in table.columns)
        validate_data(self, header if all_text else header.to_numpy(), skip_check_array=True)

    def _table(self, X: Any) -> Any:
        check_is_fitted(self)
        table = as_table(X)
        if has_names(X) and self._named:
            return table
        if len(table.columns) != len(self._names):
            raise RulekitError(
                f"X has {len(table.columns)} features, but {type(self).__name__} is expecting "
                f"{len(self._names)} features as input."
            )
        table = table.copy(deep=False)
        table.columns = self._names
        return table

    def _by_partition(self, function: Any, X: Any) -> np.ndarray:
        return np.concatenate(Partitions.of(self._table(X)).map(function).gather())


class RoleOptions:
    """The parameters that overrule what rulekit takes a column for."""

    ignore: Any
    numeric: Any
    categorical: Any

    def role_options(self) -> dict[str, Any]:
        return {"ignore": self.ignore, "numeric": self.numeric, "categorical": self.categorical}
