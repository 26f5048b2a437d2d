"""The rule list and the scorecard as scikit-learn classifiers."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rulekit.core.docstrings import documented
from rulekit.core.files import PathLike
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.estimators.base import TableClassifier
from rulekit.models.fitting import RuleFitter
from rulekit.models.rule_models import DecisionList, PointsTable
from rulekit.rules.recounting import origin_of
from rulekit.rules.ruleset import RuleSet
from rulekit.trees.training import class_weights, weigh_classes

Model = TypeVar("Model", DecisionList, PointsTable)


@documented
@dataclass(eq=False, repr=False)
class _RuleClassifier(TableClassifier, Generic[Model]):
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
        factors = class_weights(self.class_weight, training.data, training.target)
        fitter = RuleFitter(
            training.data,
            weigh_classes(training.data, factors),
            training.columns(**self.role_options()),
            training.target,
            self.max_rules,
            self.max_length,
            self.penalty,
            origin_of(X),
        )
        self.model_: Model = self._fitted(fitter)
        self.classes_ = training.target.labels
        return self

    def _fitted(self, fitter: RuleFitter) -> Model:
        raise NotImplementedError

    @property
    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def rules_(self) -> RuleSet:
        """The rules in order, each counted on all the training rows that it matches."""
        return self._model.rules_

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict each row's class.

        Parameters
        ----------
        {X}

        Returns
        -------
        array of shape (rows,)
            The likeliest class, as it was written in ``y``.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: TableLike) -> np.ndarray:
        """Estimate the probability of each class.

        Parameters
        ----------
        {X}

        Returns
        -------
        array of shape (rows, classes)
            The columns are in the order of ``classes_``.
        """
        return self._model.predict_proba(self._table(X))

    def explain(self, X: TableLike | Mapping[Hashable, Any]) -> pd.DataFrame:
        """Give the reason for each prediction.

        Parameters
        ----------
        X : table, array or dict
            The rows, or the values of one row.

        Returns
        -------
        DataFrame
            Each row's ``prediction``, a column such as ``P(yes)`` for each class, a scorecard's
            total of ``points``, and the ``reason``: the deciding rule, or those that gave points.
        """
        one_row = isinstance(X, Mapping) and not any(map(np.ndim, X.values()))
        return self._model.explain(self._table(pd.DataFrame([X]) if one_row else X))

    def to_text(self) -> str:
        """Write the model for people to read.

        Returns
        -------
        str
            A heading, and a line for each rule.
        """
        return self._model.to_text()

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Write the model as SQL.

        Parameters
        ----------
        dialect : str, optional
            The database, such as ``"postgres"`` or ``"mysql"``.
        stored : {"typed", "text"}, optional
            How the database holds numbers and dates that were read from text. Needed only where
            one expression cannot serve both.

        Returns
        -------
        str
            A CASE expression that gives what :meth:`predict` gives.
        """
        return self._model.to_sql(dialect, stored=stored)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which :func:`rulekit.load` and ``rulekit apply`` read.

        Parameters
        ----------
        path : str or Path
            The file to write. The one that the model was fitted on is refused.
        """
        self._model.save(path)


@documented
class RuleList(_RuleClassifier[DecisionList]):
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
class Scorecard(_RuleClassifier[PointsTable]):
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
    [-69, 64]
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
        return self._model.decision_function(self._table(X))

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
