"""What the estimators share: taking tables as they are, and arrays as scikit-learn does."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.files import PathLike
from rulekit.core.frames import Labels, TableLike, Weights, as_frame, as_weights, is_table
from rulekit.core.partitions import Partitions, check_in_memory, is_dask
from rulekit.rules.ruleset import RuleSet
from rulekit.table.missing import Missing
from rulekit.trees.training import Training, split_target, split_weights, training_set, with_target

_HANDED_ON = "_rulekit_outcome"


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


def outcome_of(X: Any, y: Any) -> Any:
    """Return ``y`` as a name or a flat sequence; or what the step before has handed on under it."""
    if not (isinstance(y, str | pd.Series) or is_dask(y)):
        # A list goes through pandas, as NumPy would turn a NaN among words into "nan".
        flat = isinstance(y, list | tuple | pd.api.extensions.ExtensionArray) and np.ndim(y) == 1
        return pd.Series(y) if flat else column_or_1d(y, warn=True)
    outcome, index = getattr(X, "__dict__", {}).get(_HANDED_ON, (None, None))
    if outcome is None or not isinstance(y, str) or y.casefold() != str(outcome.name).casefold():
        return y
    return outcome if is_dask(X) or X.index is index else y  # not if the rows were reordered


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
        training = training_set(as_table(X), outcome_of(X, y), weights)
        self._remember(training.X, has_names(X), training.y.name if isinstance(y, str) else None)
        return training

    def _remember(self, table: Any, named: bool, outcome: str | None = None) -> None:
        self._names, self._named, self._outcome_name = table.columns, named, outcome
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

    def _pair(self, X: Any, y: Any, weights: Any = None) -> tuple[Any, Any, Any]:
        """Return later rows as the attributes, a series of classes, and the weights."""
        y = outcome_of(X, y)
        table, y = split_target(as_table(X) if isinstance(y, str) else self._table(X), y)
        table, weights = split_weights(table, weights)
        return table, y, weights

    def _handing_on(self, X: Any, result: Any) -> Any:
        """Let the next step of a pipeline find an outcome that was given by name.

        It travels beside the result and not as a column, which any other model would learn from.
        """
        name = self._outcome_name
        if name is not None and has_names(X):
            outcome, table = outcome_of(X, name), as_table(X)
            if not isinstance(outcome, str) or name in table.columns:
                outcome = table[name] if isinstance(outcome, str) else outcome
                vars(result)[_HANDED_ON] = outcome, None if is_dask(result) else result.index
        return result


@dataclass(eq=False, repr=False, kw_only=True)
class RoleOptions:
    """The parameters that overrule what rulekit takes a column for."""

    ignore: Collection[Hashable] = ()
    numeric: Collection[Hashable] = ()
    categorical: Collection[Hashable] = ()
    missing: Missing = None

    def role_options(self) -> dict[str, Any]:
        """Return these parameters, as ``assign_roles`` takes them."""
        return {field.name: getattr(self, field.name) for field in fields(RoleOptions)}


@documented
class TableClassifier(ClassifierMixin, RoleOptions, TableEstimator):
    """A classifier that hands tables on to the model that ``fit`` made."""

    classes_: np.ndarray
    model_: Any

    @property
    def _model(self) -> Any:
        check_is_fitted(self, "model_")
        return self.model_

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the class of each row.

        Parameters
        ----------
        {X}

        Returns
        -------
        numpy.ndarray
            The likeliest class, as it was written in ``y``; the first of ``classes_`` in a tie.

        {example}
        >>> rk.EntropyTree().fit(X, y).predict(X[1:3]).tolist()
        ['no', 'yes']
        """
        likeliest = self._likeliest(self._table(X))
        return self.classes_[likeliest]

    def _likeliest(self, table: Any) -> np.ndarray:
        return self._model.predict_proba(table).argmax(axis=1)

    def predict_proba(self, X: TableLike) -> np.ndarray:
        """Give each row a probability for each class.

        Parameters
        ----------
        {X}

        Returns
        -------
        numpy.ndarray of shape (rows, classes)
            In the order of ``classes_``. A tree gives the class shares at each row's node.

        {example}
        >>> rk.NaiveBayes().fit(X, y).predict_proba(X[:1]).round(2).tolist()
        [[0.86, 0.14]]
        """
        return self._model.predict_proba(self._table(X))

    def _rows_to_explain(self, X: Any) -> Any:
        """Take a dict or a series for the values of one row."""
        return self._table(pd.DataFrame([X]) if isinstance(X, Mapping | pd.Series) else X)

    def score(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> float:
        """Measure the accuracy of the predictions.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        float
            The share of the rows with a class that are predicted right.

        {example}
        >>> rk.EntropyTree().fit(X, y).score(X.assign(buys=y), "buys")
        1.0
        """
        check_is_fitted(self)
        table, y, weights = self._pair(X, y, sample_weight)
        check_in_memory(table, sample_weight=weights)
        parts = Partitions.of(with_target(table, y, _HANDED_ON))
        right, known = parts.map(self._right, weights).sum()
        if not known:
            raise RulekitError("No row has a class, so there is nothing to score.")
        return float(right / known)

    def _right(self, rows: pd.DataFrame, weights: Any) -> np.ndarray:
        truth, weights = rows[_HANDED_ON], as_weights(weights, len(rows))
        known = truth.notna().to_numpy()
        predicted = pd.Series(self.predict(rows.drop(columns=_HANDED_ON)))
        right = predicted[known].to_numpy(object) == truth[known].to_numpy(object)
        weights = np.ones(len(right)) if weights is None else weights[known]
        return np.array([weights @ right, weights.sum()])


@documented
class RuleClassifier(TableClassifier):
    """A classifier whose model is made of rules, so that it can leave Python."""

    @property
    def rules_(self) -> RuleSet:
        """The rules in order, each counted on all the training rows that it matches."""
        return self._model.rules_

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Write the model as SQL.

        Parameters
        ----------
        {sql}

        Returns
        -------
        str
            A CASE expression that gives what :meth:`predict` gives.

        {example}
        >>> print(rk.EntropyTree().fit(X, y).to_sql())
        CASE /*! MySQL and MariaDB need their own dialect */
          WHEN "age" >= 50 THEN 'yes'
          ELSE 'no'
        END
        """
        return self._model.to_sql(dialect, stored=stored)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which :func:`rulekit.load` and ``rulekit apply`` read.

        Parameters
        ----------
        path : str or Path
            The file to write. The one that the model was fitted on is refused.

        {example}
        >>> rk.EntropyTree().fit(X, y).save("tree.json")
        >>> rk.load("tree.json").n_leaves_
        2
        """
        self._model.save(path)
