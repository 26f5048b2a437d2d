"""Naive Bayes as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rulekit.core.errors import RulekitError
from rulekit.estimators.base import RoleOptions, TableEstimator
from rulekit.models.bayes import Bayes, fit_bayes


class NaiveBayes(ClassifierMixin, RoleOptions, TableEstimator):
    """The class prior times each attribute's conditional probability, in log space.

    ``smoothing`` is added to every count; 0 gives the textbook's plain shares. ``discretizer``,
    ``ignore``, ``numeric`` and ``categorical`` are as for :class:`EntropyTree`.

    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"]})
    >>> model = NaiveBayes(smoothing=0).fit(X, ["go", "go", "go", "stay"])
    >>> model.explain({"sky": "rain"}).round(2)
                   go  stay
    prior        0.75  0.25
    sky = rain   0.33  1.00
    score        0.25  0.25
    probability  0.50  0.50
    """

    def __init__(
        self,
        smoothing: float = 1.0,
        *,
        discretizer: Any = None,
        ignore: Any = (),
        numeric: Any = (),
        categorical: Any = (),
    ) -> None:
        self.smoothing = smoothing
        self.discretizer = discretizer
        self.ignore = ignore
        self.numeric = numeric
        self.categorical = categorical

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """``y`` holds the classes or names their column."""
        training = self._training(X, y, sample_weight)
        columns = training.columns(**self.role_options())
        self.model_ = fit_bayes(training.data, columns, self.smoothing, self.discretizer)
        self.classes_ = training.classes
        return self

    @property
    def _model(self) -> Bayes:
        check_is_fitted(self)
        return self.model_

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's likeliest class; the first of ``classes_`` in a tie."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the scores normalised to sum to one, in the order of ``classes_``."""
        return self._by_partition(self._model.probabilities, X)

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Return the natural logarithm of the scores before they are normalised."""
        return self._by_partition(self._model.log_scores, X)

    def explain(self, row: Any) -> pd.DataFrame:
        """List the factors behind one prediction. ``row`` is a dict, a series or a table."""
        table = self._table(pd.DataFrame([row]) if isinstance(row, dict | pd.Series) else row)
        if len(table) != 1:
            raise RulekitError(f"explain() takes one row, not {len(table):,}.")
        return self._model.explain(table, self.classes_.tolist())
