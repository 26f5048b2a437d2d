"""The rule list and the scorecard as scikit-learn classifiers."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rulekit.core.docstrings import documented
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.estimators.base import RuleClassifier
from rulekit.models.fitting import RuleFitter
from rulekit.models.rule_models import DecisionList, PointsTable, RuleModel
from rulekit.rules.recounting import origin_of


@documented
@dataclass(eq=False, repr=False)
class _StepwiseClassifier(RuleClassifier):
    max_rules: int = 10
    max_length: int = 3
    _: KW_ONLY
    penalty: float = 1.0
    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> Self:
        """Choose the rules.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        self
        """
        training = self._training(X, y, sample_weight)
        columns = training.columns(**self.role_options())
        limits = self.max_rules, self.max_length, self.penalty
        fitter = RuleFitter(training, columns, self.class_weight, *limits, origin_of(X))
        self.model_, self.classes_ = self._fitted(fitter), training.target.labels
        return self

    def _fitted(self, fitter: RuleFitter) -> RuleModel:
        raise NotImplementedError

    def explain(self, X: TableLike | Mapping[Hashable, Any] | pd.Series) -> pd.DataFrame:
        """Give the reason for each prediction.

        Parameters
        ----------
        X : table, array, dict or pandas.Series
            The rows, or the values of one row.

        Returns
        -------
        DataFrame
            Each row's ``prediction``, a column such as ``P(yes)`` for each class, a scorecard's
            total of ``points``, and the ``reason``: the deciding rule, or those that gave points.
        """
        return self._model.explain(self._rows_to_explain(X))

    def to_text(self) -> str:
        """Write the model for people to read.

        Returns
        -------
        str
            A heading, and a line for each rule.
        """
        return self._model.to_text()


@documented
class RuleList(_StepwiseClassifier):
    """An ordered list of rules: the first that matches a row decides, and else a default.

    Parameters
    ----------
    max_rules : int
        The most rules, not counting the default. Fewer are used if more would not pay.
    max_length : int
        The most conditions in a rule.
    penalty : float
        Multiplies the evidence that a condition needs. More gives a shorter list; 0 accepts any
        rule that fits the training rows better, even on noise.
    class_weight : dict or "balanced", optional
        How much a row of each class counts. The probabilities are those of the weighted rows.
    {roles}

    Attributes
    ----------
    rules_ : RuleSet
    classes_ : array
    model_ : DecisionList
        The fitted model, as :func:`rulekit.load` returns it.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 25, 50, 60, 70] * 20, "town": list("aabab") * 20})
    >>> model = RuleList().fit(X, ["bus", "bus", "car", "walk", "car"] * 20)
    >>> print(model.to_text())
    Rule list for class: 2 rules and a default
    rows  P(right)  rule
      40     98.4%  IF age < 50 THEN bus
      20     96.8%  ELSE IF town = a THEN walk
      40     98.4%  ELSE car
    >>> model.explain({"age": 65, "town": "b"}).round(2)
      prediction  P(bus)  P(car)  P(walk)           reason
    0        car    0.01    0.98     0.01  no rule matches
    """

    def _fitted(self, fitter: RuleFitter) -> DecisionList:
        return fitter.decision_list()

    def which_rule(self, X: TableLike) -> np.ndarray:
        """Find the rule that decides each row.

        Parameters
        ----------
        {X}

        Returns
        -------
        array of shape (rows,)
            A position in ``rules_``, or -1 for the default.
        """
        return self._model.which_rule(self._table(X))


@documented
class Scorecard(_StepwiseClassifier):
    """Rules with whole-number points, which add up to the odds of the second of two classes.

    A total of 0 is an even chance, and every 10 points double the odds.

    Parameters
    ----------
    max_rules : int
        The most rules. Fewer are used if more would not pay.
    max_length : int
        The most conditions in a rule. With 1, this is a classic credit scorecard.
    penalty : float
        Multiplies the evidence that a condition needs, and the pull of the points towards zero.
        More gives fewer rules; 0 accepts any that fits the training rows better, even on noise.
    class_weight : dict or "balanced", optional
        How much a row of each class counts. The probabilities are those of the weighted rows.
    {roles}

    Attributes
    ----------
    rules_ : RuleSet
    points_ : array of int
        The points of each of ``rules_``, from the highest to the lowest.
    base_points_ : int
        The points with which every row starts.
    classes_ : array
    model_ : PointsTable
        The fitted model, as :func:`rulekit.load` returns it.

    Examples
    --------
    >>> X = pd.DataFrame({"debt": [0, 0, 900, 900, 900] * 40, "home": list("ororr") * 40})
    >>> model = Scorecard().fit(X, ["no", "no", "no", "yes", "yes"] * 40)
    >>> print(model.to_text())
    Scorecard for class = yes: a total of 0 is an even chance; +10 doubles the odds
    points  rows  rule
       -69   200  base
      +133    80  debt >= 500 AND home = r
    >>> model.decision_function(X[2:4]).tolist()
    [-69.0, 64.0]
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _fitted(self, fitter: RuleFitter) -> PointsTable:
        return fitter.points_table()

    @property
    def points_(self) -> np.ndarray:
        return self._model.points_

    @property
    def base_points_(self) -> int:
        return self._model.base_points_

    def decision_function(self, X: TableLike) -> np.ndarray:
        """Add up each row's points.

        Parameters
        ----------
        {X}

        Returns
        -------
        array of shape (rows,)
            The base points and those of every rule that matches. Above 0 predicts ``classes_[1]``.
        """
        # Whole numbers, but as floats: scikit-learn's calibration takes nothing else.
        return self._model.decision_function(self._table(X)).astype(float)

    def to_sql(
        self, dialect: str | None = None, *, stored: str | None = None, points: bool = False
    ) -> str:
        """Write the scorecard as SQL.

        Parameters
        ----------
        dialect, stored : str, optional
            As for :meth:`RuleList.to_sql`.
        points : bool
            Give the total of points, by which rows can be ranked, in place of the class.

        Returns
        -------
        str
            An expression that gives what :meth:`predict` or :meth:`decision_function` gives.
        """
        return self._model.to_sql(dialect, stored=stored, points=points)
