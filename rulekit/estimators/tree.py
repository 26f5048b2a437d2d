"""The entropy tree as a scikit-learn classifier."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rulekit.core.files import PathLike
from rulekit.estimators.base import RoleOptions, TableEstimator
from rulekit.models.overfitting import diagnose_overfitting
from rulekit.rules.recounting import origin_of
from rulekit.rules.ruleset import RuleSet
from rulekit.trees.fit import DEFAULTS, fit_rows
from rulekit.trees.pruning import simplify
from rulekit.trees.settings import TreeSettings
from rulekit.trees.training import labelled_by, split_target, with_target
from rulekit.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EntropyTree(ClassifierMixin, RoleOptions, TableEstimator):
    """A decision tree on intervals and categories, whose leaves are rules.

    Parameters
    ----------
    criterion : "gain_ratio" or "gain"
    splits : "binary" or "multiway"
    pruning : "subtree", "pessimistic", "reduced_error" or None
    min_rows : the rows that two branches of a split must each have. By default 2, or one row in
        20,000 if that is more.
    max_depth : the most tests on a path.
    clash : what becomes of a leaf of mixed classes: "majority", "delete", or the share that its
        majority needs for the branch to stay.
    discretizer : "chimerge" (the default), "local", "equal_frequency", "equal_width", a
        discretizer, or ``{column: cuts}``.
    confidence : for pessimistic estimates of error; less prunes more.
    pruning_share, seed : the rows that reduced-error pruning holds out if it gets no pruning set.
    ignore, numeric, categorical : columns to leave out, or to read as such whatever they look like.

    >>> X = pd.DataFrame({"age": [20, 25, 50, 60] * 5, "town": list("abab") * 5})
    >>> tree = EntropyTree().fit(X, ["no", "no", "yes", "yes"] * 5)
    >>> tree.rules_.texts()
    ['IF age < 50 THEN class = no', 'IF age >= 50 THEN class = yes']
    >>> tree.predict(pd.DataFrame({"age": [70], "town": ["c"]})).tolist()
    ['yes']
    """

    def __init__(
        self,
        *,
        criterion: str = DEFAULTS.criterion,
        splits: str = DEFAULTS.splits,
        pruning: str | None = DEFAULTS.pruning,
        min_rows: int | None = None,
        max_depth: int | None = None,
        clash: str | float = DEFAULTS.clash,
        discretizer: Any = None,
        confidence: float = DEFAULTS.confidence,
        pruning_share: float = DEFAULTS.pruning_share,
        seed: int = DEFAULTS.seed,
        ignore: Any = (),
        numeric: Any = (),
        categorical: Any = (),
    ) -> None:
        self.criterion = criterion
        self.splits = splits
        self.pruning = pruning
        self.min_rows = min_rows
        self.max_depth = max_depth
        self.clash = clash
        self.discretizer = discretizer
        self.confidence = confidence
        self.pruning_share = pruning_share
        self.seed = seed
        self.ignore = ignore
        self.numeric = numeric
        self.categorical = categorical

    def settings(self) -> TreeSettings:
        return TreeSettings(**{f.name: getattr(self, f.name) for f in fields(TreeSettings)})

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, pruning_set: tuple[Any, Any] | None = None
    ) -> Self:
        """``y`` holds the classes or names their column. ``pruning_set`` is another ``(X, y)``."""
        settings, training = self.settings(), self._training(X, y, sample_weight)
        target, held_out = training.target, None
        if pruning_set is not None:
            held_out = labelled_by(*self._pair(*pruning_set), target)
        columns = training.columns(**self.role_options())
        self._fit = fit_rows(training.data, columns, target, settings, held_out)
        self.tree_ = replace(self._fit.tree(), origin=origin_of(X))
        self.classes_ = training.classes
        return self

    @property
    def _tree(self) -> Tree:
        check_is_fitted(self, "tree_")
        return self.tree_

    @property
    def rules_(self) -> RuleSet:
        """One rule for each leaf."""
        return self._tree.rules_

    @property
    def n_leaves_(self) -> int:
        return self._tree.n_leaves_

    @property
    def depth_(self) -> int:
        return self._tree.depth_

    @property
    def n_unclassified_(self) -> float:
        """The training rows in branches that were deleted as clashes."""
        return self._tree.n_unclassified_

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class, as it was written in ``y``."""
        guesses = self._tree.class_counts.argmax(axis=1)
        return self.classes_[guesses][self._tree.nodes(self._table(X))]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares at each row's node, in the order of ``classes_``."""
        return self._tree.predict_proba(self._table(X))

    def which_rule(self, X: Any) -> np.ndarray:
        """Return the position in ``rules_`` of the rule that fires for each row, or -1."""
        return self._tree.which_rule(self._table(X))

    def pruning_trace(self) -> pd.DataFrame:
        """List each candidate for pruning, bottom up, with both errors and the decision."""
        check_is_fitted(self)
        return self._fit.pruning_trace()

    def simplified_rules(self, X: Any, y: Any, sample_weight: Any = None) -> RuleSet:
        """Return ``rules_`` without the conditions that add nothing on these rows.

        The rules that come back may overlap, and the tree does not change.
        """
        rules, table = self.rules_, with_target(*self._pair(X, y), self._tree.target)
        return simplify(rules, table, self.confidence, sample_weight)

    def to_text(self, max_depth: int | None = None) -> str:
        """Draw the tree as indented lines."""
        return self._tree.to_text(max_depth)

    def plot(self, max_depth: int | None = None) -> "Figure":
        """Draw the tree as a matplotlib figure; by default, as deep as can be read."""
        from rulekit.report.tree_charts import tree_figure

        return tree_figure(self._tree, max_depth)

    def plot_overfitting(self, X: Any, y: Any, folds: int = 5) -> "Figure":
        """Chart training against cross-validated accuracy for a tree with these parameters."""
        from rulekit.report.tree_charts import overfitting_figure

        return overfitting_figure(diagnose_overfitting(X, y, self, folds=folds))

    def save(self, path: PathLike) -> None:
        """Write the tree as JSON, which :func:`rulekit.load` reads."""
        self._tree.save(path)

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Return a CASE expression that gives each row's class."""
        return self._tree.to_sql(dialect, stored=stored)

    def _pair(self, X: Any, y: Any) -> tuple[Any, Any]:
        return split_target(X if isinstance(y, str) else self._table(X), y)
