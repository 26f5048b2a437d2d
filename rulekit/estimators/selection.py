"""Feature reduction by information gain, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from rulekit.core.errors import check_number, check_whole
from rulekit.estimators.base import RoleOptions, TableEstimator, has_names, select
from rulekit.trees.gain import gain_series

_USUAL_SHARE = 0.1


class GainSelector(SelectorMixin, RoleOptions, TableEstimator):
    """Keep the columns that tell most about the class, unchanged and in table order.

    A column must pass every limit that is given: be among the top ``k`` (the earlier in a tie),
    gain ``min_gain`` bits, and gain a ``share`` of the best. With none given, the share is 0.1.
    An ID column counts as gaining nothing.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"day": ["a", "b", "a", "b"], "sky": ["sun", "sun", "rain", "rain"]})
    >>> GainSelector(k=1).fit_transform(X, ["go", "go", "stay", "stay"]).columns.tolist()
    ['sky']
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        min_gain: float | None = None,
        share: float | None = None,
        discretizer: Any = None,
        ignore: Any = (),
        numeric: Any = (),
        categorical: Any = (),
    ) -> None:
        self.k = k
        self.min_gain = min_gain
        self.share = share
        self.discretizer = discretizer
        self.ignore = ignore
        self.numeric = numeric
        self.categorical = categorical

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find ``gains_``, a series in bits."""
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

    def transform(self, X: Any) -> Any:
        """Return the chosen columns: a frame for a table, an array for an array."""
        kept = select(self._table(X), self._names[self._kept])
        return kept if has_names(X) else kept.to_numpy()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self._kept
