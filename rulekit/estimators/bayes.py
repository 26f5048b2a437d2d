"""Naive Bayes as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.estimators.base import TableClassifier
from rulekit.models.bayes import fit_bayes


@documented
@dataclass(eq=False, repr=False)
class NaiveBayes(TableClassifier):
    """The class prior times each attribute's conditional probability, in log space.

    Parameters
    ----------
    smoothing : float, default 1
        Added to every count. 0 gives the textbook's plain shares.
    {discretizer}
    {roles}

    Attributes
    ----------
    classes_ : numpy.ndarray
        The classes, as ``np.unique(y)`` gives them.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"]})
    >>> model = NaiveBayes(smoothing=0).fit(X, ["go", "go", "go", "stay"])
    >>> model.explain({"sky": "rain"}).round(2)
                   go  stay
    prior        0.75  0.25
    sky = rain   0.33  1.00
    score        0.25  0.25
    probability  0.50  0.50
    """

    smoothing: float = 1.0
    _: KW_ONLY
    discretizer: Any = None

    def fit(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Count each attribute's items by class.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        self

        {example}
        >>> rk.NaiveBayes().fit(X, y).classes_.tolist()
        ['no', 'yes']
        """
        training = self._training(X, y, sample_weight)
        columns = training.columns(**self.role_options())
        self.model_ = fit_bayes(training.data, columns, self.smoothing, self.discretizer)
        self.classes_ = training.target.labels
        return self

    def predict_joint_log_proba(self, X: TableLike) -> np.ndarray:
        """Score each row for each class, without normalising.

        Parameters
        ----------
        {X}

        Returns
        -------
        numpy.ndarray of shape (rows, classes)
            The natural logarithm of the prior times the conditional probabilities.

        {example}
        >>> rk.NaiveBayes().fit(X, y).predict_joint_log_proba(X[:1]).round(1).tolist()
        [[-2.2, -4.0]]
        """
        return self._model.log_scores(self._table(X))

    def explain(self, row: dict[Any, Any] | pd.Series | TableLike) -> pd.DataFrame:
        """List the factors behind one prediction.

        Parameters
        ----------
        row : dict, pandas.Series or table
            The values of one row.

        Returns
        -------
        pandas.DataFrame
            A column for each class: its prior, each item's factor, the score and the probability.

        {example}
        >>> rk.NaiveBayes().fit(X, y).explain({"age": 20, "town": "Ayr"}).index.tolist()
        ['prior', 'age < 25', 'town = Ayr', 'score', 'probability']
        """
        table = self._rows_to_explain(row)
        if len(table) != 1:
            raise RulekitError(f"explain() takes one row, not {len(table):,}.")
        return self._model.explain(table, self.classes_.tolist())
