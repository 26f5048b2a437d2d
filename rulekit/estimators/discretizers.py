"""The discretizers as scikit-learn transformers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.core.partitions import is_dask
from rulekit.discretize.binning import Binned, bin_numeric
from rulekit.discretize.coding import code_rows
from rulekit.discretize.listing import Trace, interval_table
from rulekit.discretize.methods import (
    ChiMergeMethod,
    EqualFrequencyMethod,
    EqualWidthMethod,
    FixedCutsMethod,
    Method,
)
from rulekit.estimators.base import TableEstimator, as_table, has_names, outcome_of, select
from rulekit.table.columns import NumericColumn
from rulekit.table.labelled import label_rows, unlabelled
from rulekit.table.roles import assign_roles
from rulekit.trees.training import split_target, split_weights


@documented
class _Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Numbers and dates become interval codes from 0, and missing the code after the last.

    Other columns pass through. ``cuts_`` maps each column that was cut to its cuts.
    """

    _method: ClassVar[type[Method]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._method.supervised
        tags.transformer_tags.preserves_dtype = []
        return tags

    def as_method(self) -> Any:
        """Return the parameters in the form that trees and the miner take."""
        return self._method(**self.get_params())

    def fit(self, X: TableLike, y: Labels | None = None, sample_weight: Weights = None) -> Self:
        """Find the cuts. Only ChiMerge needs ``y``, but none cuts a column that it names.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        self

        {example}
        >>> rk.ChiMerge().fit(X, y).cuts_
        {'age': [50.0]}
        """
        method = self.as_method()
        if self._method.supervised:
            training = self._training(X, y, sample_weight)
            table, data = training.X, training.data
            self._classes = training.target.classes.categories
        else:
            (table, weights), name = split_weights(as_table(X), sample_weight), None
            if isinstance(y, str):
                table, outcome = split_target(table, outcome_of(X, y))
                name = outcome.name
            data, self._classes = label_rows(table, weights=weights), ()
            self._remember(table, has_names(X), name)
        if not sum(data.lengths):
            raise RulekitError("The table has no rows to find cuts in.")
        columns = _numeric_columns(table)
        if isinstance(method, Mapping):
            names = [column.name for column in columns]
            method = {
                find_name(name, names, "numeric column"): cuts for name, cuts in method.items()
            }
            columns = [column for column in columns if column.name in method]
        self._binned = bin_numeric(data, columns, method, ChiMergeMethod())
        self._scale = data.scale
        self.columns_ = [binned.cut_column() for binned in self._binned]
        self.cuts_ = {binned.column.name: _as_values(binned) for binned in self._binned}
        return self

    def transform(self, X: TableLike) -> Any:
        """Replace numbers and dates by the codes of their intervals.

        Parameters
        ----------
        {X}

        Returns
        -------
        table or numpy.ndarray
            A frame for a table, and an array for an array. Codes count from 0, and missing values
            get the code after the last. Other columns pass through.

        {example}
        >>> rk.ChiMerge().fit(X, y).transform(X[1:3]).to_dict("list")
        {'age': [0, 1], 'town': ['Bath', 'Ayr']}
        """
        table = select(self._table(X), self._names)
        if is_dask(table):
            meta = _coded(table._meta, self.columns_)
            coded = table.map_partitions(_coded, self.columns_, meta=meta)
        else:
            coded = _coded(table, self.columns_)
        return self._handing_on(X, coded) if has_names(X) else coded.to_numpy(copy=True)

    def intervals(self) -> pd.DataFrame:
        """List every interval.

        Returns
        -------
        pandas.DataFrame
            The column, code and text of each, with its training rows in all and by class.

        {example}
        >>> rk.ChiMerge().fit(X, y).intervals()["interval"].tolist()
        ['age < 50', 'age >= 50']
        """
        check_is_fitted(self)
        return interval_table(self._binned, self._classes, self._scale)


@documented
@dataclass(eq=False, repr=False)
class ChiMerge(_Discretizer):
    """Merge neighbouring intervals until all that remain differ in their classes.

    Parameters
    ----------
    alpha : float, default 0.01
        The level of significance at which two neighbours must differ.
    min_intervals : int, default 1
        Merging stops here, whatever ``alpha`` says.
    max_intervals : int, optional
        Merging goes on down to this number, whatever ``alpha`` says.
    guard : bool, default True
        Keep noise from being cut, by starting from at most 255 groups, dividing ``alpha`` among the
        candidate cuts and keeping 8 intervals (or one a class) unless told otherwise. ``False`` is
        the textbook procedure.

    Attributes
    ----------
    cuts_ : dict
        The cuts of each numeric column.

    Examples
    --------
    >>> X = pd.DataFrame({"age": range(20, 60)})
    >>> bins = ChiMerge().fit(X, X["age"] >= 45)
    >>> bins.cuts_, bins.transform(pd.DataFrame({"age": [3, 45, None]}))["age"].tolist()
    ({'age': [45.0]}, [0, 1, 2])
    """

    alpha: float = ChiMergeMethod.alpha
    _: KW_ONLY
    min_intervals: int = 1
    max_intervals: int | None = None
    guard: bool = True

    _method = ChiMergeMethod

    def trace(self, column: Hashable) -> Trace:
        """Show step by step how a column was cut.

        Parameters
        ----------
        column : str
            The name of a numeric column.

        Returns
        -------
        Trace
            ``frequencies`` is the table at the start, ``merges`` lists each merge, ``threshold``
            is the chi-square at which merging stops, and ``after(n)`` gives a later table.

        {example}
        >>> rk.ChiMerge().fit(X, y).trace("age").merges["value"].tolist()
        [25.0, 60.0]
        """
        check_is_fitted(self)
        by_name = {binned.column.name: binned for binned in self._binned}
        binned = by_name[find_name(column, by_name, "numeric column")]
        return Trace(binned, self._classes, self._scale)


@dataclass(eq=False, repr=False)
class _EqualIntervals(_Discretizer):
    n_intervals: int = EqualWidthMethod.n_intervals


class EqualWidth(_EqualIntervals):
    """Cut the range of each column into ``n_intervals`` equally wide parts.

    Parameters
    ----------
    n_intervals : int, default 5
        The number of intervals.

    Attributes
    ----------
    cuts_ : dict
        The cuts of each numeric column.

    Examples
    --------
    >>> EqualWidth(4).fit(pd.DataFrame({"x": [0, 1, 100]})).cuts_
    {'x': [25.0, 50.0, 75.0]}
    """

    _method = EqualWidthMethod


class EqualFrequency(_EqualIntervals):
    """Cut each column into ``n_intervals`` parts of equally many rows, as far as ties allow.

    Parameters
    ----------
    n_intervals : int, default 5
        The number of intervals.

    Attributes
    ----------
    cuts_ : dict
        The cuts of each numeric column.

    Examples
    --------
    >>> EqualFrequency(2).fit(pd.DataFrame({"x": [0, 1, 8, 100]})).cuts_
    {'x': [5.0]}
    """

    _method = EqualFrequencyMethod


@dataclass(eq=False, repr=False)
class FixedCuts(_Discretizer):
    """Cut where you say.

    Parameters
    ----------
    cuts : dict or list
        ``{column: cuts}``, or one list for every numeric column. A cut starts an interval.

    Attributes
    ----------
    cuts_ : dict
        The cuts of each numeric column.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [17, 18, 80]})
    >>> FixedCuts({"age": [18, 65]}).fit_transform(X)["age"].tolist()
    [0, 1, 2]
    """

    cuts: Any = ()

    _method = FixedCutsMethod

    def as_method(self) -> Any:
        return self.cuts if isinstance(self.cuts, Mapping) else super().as_method()


def _numeric_columns(table: Any) -> list[NumericColumn]:
    """Take every column of numbers, even one of two values or none, and text that is numbers."""
    plain = {name for name, dtype in table.dtypes.items() if dtype.kind in "iuf"}
    others = [name for name in table.columns if name not in plain]
    found = assign_roles(table[others], tidy=False, row_numbers=False).columns if others else []
    read = {column.name: column for column in found if isinstance(column, NumericColumn)}
    return [read.get(n, NumericColumn(n)) for n in table.columns if n in plain or n in read]


def _as_values(binned: Binned) -> list[Any]:
    if binned.column.dates:
        return pd.to_datetime(binned.cuts.astype(np.int64), unit="us").tolist()
    return binned.cuts.tolist()


def _coded(frame: pd.DataFrame, columns: Sequence[NumericColumn]) -> pd.DataFrame:
    codes = code_rows(unlabelled(frame), columns).codes.astype(np.int64)
    cells = {name: raw.array for name, raw in frame.items()}
    cells.update(zip([column.name for column in columns], codes, strict=True))
    coded = pd.DataFrame(dict(enumerate(cells.values())), frame.index)
    return coded.set_axis(frame.columns, axis=1)
