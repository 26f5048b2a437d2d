"""Feature reduction by information gain, as a scikit-learn transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from rulekit.core.docstrings import documented
from rulekit.core.errors import check_number, check_whole
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.estimators.base import RoleOptions, TableEstimator, has_names, select
from rulekit.trees.gain import gain_series

_USUAL_SHARE = 0.1


@documented
@dataclass(eq=False, repr=False)
class GainSelector(SelectorMixin, RoleOptions, TableEstimator):
    """Keep the columns that tell most about the class, unchanged and in table order.

    A column must pass every limit that is given. An ID column counts as gaining nothing.

    Parameters
    ----------
    k : int, optional
        Keep the best ``k`` columns; the earlier in a tie.
    min_gain : float, optional
        Keep those that gain at least this many bits.
    share : float, optional
        Keep those that gain at least this share of the best. It is 0.1 if no limit is given.
    {discretizer}
    {roles}

    Attributes
    ----------
    gains_ : pandas.Series
        Each column's gain in bits.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"day": ["a", "b", "a", "b"], "sky": ["sun", "sun", "rain", "rain"]})
    >>> GainSelector(k=1).fit_transform(X, ["go", "go", "stay", "stay"]).columns.tolist()
    ['sky']
    """

    k: int | None = None
    _: KW_ONLY
    min_gain: float | None = None
    share: float | None = None
    discretizer: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Measure the gains, and choose the columns.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        self

        {example}
        >>> rk.GainSelector().fit(X, y).gains_.to_dict()
        {'age': 1.0, 'town': 0.0}
        """
        k = None if self.k is None else check_whole("k", self.k)
        least = 0.0 if self.min_gain is None else check_number("min_gain", self.min_gain)
        share = _USUAL_SHARE if k is None and self.min_gain is None else 0.0
        share = share if self.share is None else check_number("share", self.share, 0, 1)
        training = self._training(X, y, sample_weight)
        self.gains_ = gain_series(
            training, training.columns(**self.role_options()), self.discretizer
        )
        gains = self.gains_.to_numpy()
        self._kept = gains >= max(least, share * gains.max(initial=0))
        self._kept[np.argsort(-gains, kind="stable")[k or len(gains) :]] = False
        return self

    def transform(self, X: TableLike) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        {X}

        Returns
        -------
        table or numpy.ndarray
            A frame for a table, and an array for an array.

        {example}
        >>> rk.GainSelector().fit(X, y).transform(X).columns.tolist()
        ['age']
        """
        kept = select(self._table(X), self._names[self._kept])
        return self._handing_on(X, kept) if has_names(X) else kept.to_numpy()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self._kept
