"""The entropy tree as a scikit-learn classifier."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rulekit.core.docstrings import documented
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.estimators.base import RuleClassifier
from rulekit.models.overfitting import diagnose_overfitting
from rulekit.rules.recounting import origin_of
from rulekit.rules.ruleset import RuleSet
from rulekit.trees.fit import fit_rows
from rulekit.trees.gain import candidate_gains
from rulekit.trees.pruning import simplify
from rulekit.trees.settings import DEFAULTS, TreeSettings
from rulekit.trees.training import labelled_by, with_target
from rulekit.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class EntropyTree(RuleClassifier):
    """A decision tree on intervals and categories, whose leaves are rules.

    Parameters
    ----------
    criterion : {"gain_ratio", "gain"}, default "gain_ratio"
        What a node's split is chosen by.
    splits : {"binary", "multiway"}, default "binary"
        Two branches a split, or one for each interval or category.
    pruning : {"subtree", "rates", "pessimistic", "reduced_error"} or None, default "subtree"
        ``"rates"`` keeps the splits that change the rates of the classes by more than chance
        would. ``"subtree"`` counts the errors too. The others count errors alone, so they find
        nothing where a class is never the majority.
    min_rows : int, optional
        The rows that two branches of a split must each have. By default 2, or one row in 20,000
        if that is more.
    max_depth : int, optional
        The most tests on a path.
    max_leaves : int, optional
        Prune harder until there are no more leaves than this. For "subtree" and "rates" only.
    class_weight : dict or "balanced", optional
        What a row of each class counts as. "balanced" gives all classes the same total.
    clash : {"majority", "delete"} or float, default "majority"
        What becomes of a leaf of mixed classes. A number is the share that its majority needs for
        the branch to stay.
    {discretizer}
        A tree also takes "local", which tries every threshold at every node.
    confidence : float, default 0.25
        Of the pessimistic estimates of error. Less prunes more.
    pruning_share : float, default 1/3
        The rows that reduced-error pruning holds out if it gets no pruning set.
    seed : int, default 0
        Decides which rows those are.
    {roles}

    Attributes
    ----------
    classes_ : numpy.ndarray
        The classes, as ``np.unique(y)`` gives them.
    tree_ : Tree
        The tree itself, which needs no scikit-learn.
    rules_ : RuleSet
        One rule for each leaf.
    feature_importances_ : numpy.ndarray
        Each column's share of the tree's information gain.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 25, 50, 60] * 5, "town": list("abab") * 5})
    >>> tree = EntropyTree().fit(X, ["no", "no", "yes", "yes"] * 5)
    >>> tree.rules_.texts()
    ['IF age < 50 THEN class = no', 'IF age >= 50 THEN class = yes']
    >>> tree.predict(pd.DataFrame({"age": [70], "town": ["c"]})).tolist()
    ['yes']
    """

    criterion: str = DEFAULTS.criterion
    splits: str = DEFAULTS.splits
    pruning: str | None = DEFAULTS.pruning
    min_rows: int | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    class_weight: dict[Any, float] | str | None = None
    clash: str | float = DEFAULTS.clash
    discretizer: Any = None
    confidence: float = DEFAULTS.confidence
    pruning_share: float = DEFAULTS.pruning_share
    seed: int = DEFAULTS.seed

    def settings(self) -> TreeSettings:
        """Return the parameters of growth and pruning, checked."""
        return TreeSettings(**{f.name: getattr(self, f.name) for f in fields(TreeSettings)})

    def fit(
        self,
        X: TableLike,
        y: Labels,
        sample_weight: Weights = None,
        pruning_set: tuple[TableLike, Labels] | None = None,
    ) -> Self:
        """Grow the tree and prune it.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}
        pruning_set : tuple, optional
            Another ``(X, y)``, on which ``pruning="reduced_error"`` counts the errors.

        Returns
        -------
        self

        {example}
        >>> rk.EntropyTree().fit(X, y).n_leaves_
        2
        """
        settings, training = self.settings(), self._training(X, y, sample_weight)
        target, held_out = training.target, None
        if pruning_set is not None:
            held_out = labelled_by(*self._pair(*pruning_set)[:2], target)
        columns = training.columns(**self.role_options())
        self._fit = fit_rows(training.data, columns, target, settings, held_out)
        self.tree_ = replace(self._fit.tree(), origin=origin_of(X))
        self.classes_ = target.labels
        return self

    @property
    def _model(self) -> Tree:
        check_is_fitted(self, "tree_")
        return self.tree_

    @property
    def n_leaves_(self) -> int:
        """The number of leaves, without deleted branches."""
        return self._model.n_leaves_

    @property
    def depth_(self) -> int:
        """The most tests on a path."""
        return self._model.depth_

    @property
    def n_unclassified_(self) -> float:
        """The training rows in branches that were deleted as clashes."""
        return self._model.n_unclassified_

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the tree's information gain; all 0 for a single leaf."""
        shares = self._model.importances()
        return np.array([shares.get(name, 0.0) for name in self._names])

    def _likeliest(self, table: Any) -> np.ndarray:
        return self.tree_.class_counts.argmax(axis=1)[self.tree_.nodes(table)]  # spares the shares

    def which_rule(self, X: TableLike) -> np.ndarray:
        """Find the rule behind each prediction.

        Parameters
        ----------
        {X}

        Returns
        -------
        numpy.ndarray
            A position in ``rules_`` for each row, or -1 if the row reaches no leaf.

        {example}
        >>> rk.EntropyTree().fit(X, y).which_rule(X[1:3]).tolist()
        [0, 1]
        """
        return self._model.which_rule(self._table(X))

    def node_rules(self, positive: Any = None) -> RuleSet:
        """Return a rule for every node at which a class is commoner than in the whole table.

        Parameters
        ----------
        positive : label, optional
            The class. By default there are rules for every class.

        Returns
        -------
        RuleSet
            Rules from inner nodes and leaves, so they overlap.

        {example}
        >>> rk.EntropyTree().fit(X, y).node_rules("yes").texts()
        ['IF age >= 50 THEN class = yes']
        """
        return self._model.node_rules(positive)

    def gains(
        self, X: TableLike, y: Labels, sample_weight: Weights = None, *, node: int = 0
    ) -> pd.DataFrame:
        """Show what each column's best split would gain at a node, on the training rows.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}
        node : int, default 0
            The number of a line of :meth:`to_text`, from 1; or 0 for the root.

        Returns
        -------
        pandas.DataFrame
            A row for each column that can be split there: the ``split``, its ``gain``,
            ``split_information`` and ``gain_ratio``, the ``cost`` that it pays for being the best
            of many, and whether it was ``chosen``. Figures are in bits a row.

        {example}
        >>> rk.EntropyTree().fit(X, y).gains(X, y)["gain"].to_dict()
        {'age': 1.0, 'town': 0.0}
        """
        tree, (table, y, weights) = self._model, self._pair(X, y, sample_weight)
        return candidate_gains(self._fit, tree, labelled_by(table, y, tree.target, weights), node)

    def pruning_trace(self) -> pd.DataFrame:
        """List each candidate for pruning, from the bottom up.

        Returns
        -------
        pandas.DataFrame
            The path to each ``node``, its rows, its ``own_errors`` as a leaf, those backed up from
            its children, and whether it was ``pruned``. "subtree" and "rates" count in bits.

        {example}
        >>> rk.EntropyTree().fit(X, y).pruning_trace()["pruned"].tolist()
        [False]
        """
        check_is_fitted(self)
        return self._fit.pruning_trace()

    def simplified_rules(self, X: TableLike, y: Labels, sample_weight: Weights = None) -> RuleSet:
        """Drop from ``rules_`` the conditions that add nothing on these rows.

        Parameters
        ----------
        {X}
        {y}
        {sample_weight}

        Returns
        -------
        RuleSet
            Rules that may overlap. The tree does not change.

        {example}
        >>> len(rk.EntropyTree().fit(X, y).simplified_rules(X, y))
        2
        """
        tree, (table, y, weights) = self._model, self._pair(X, y, sample_weight)
        rows = with_target(table, y, tree.target.name)
        return simplify(tree.rules_, rows, self.confidence, weights)

    def to_text(self, max_depth: int | None = None) -> str:
        """Draw the tree as indented lines.

        Parameters
        ----------
        max_depth : int, optional
            A branch that goes deeper is shown by its number of leaves.

        Returns
        -------
        str

        {example}
        >>> print(rk.EntropyTree().fit(X, y).to_text())
        age < 50: no (10 of 10)
        age >= 50: yes (10 of 10)
        """
        return self._model.to_text(max_depth)

    def plot(self, max_depth: int | None = None) -> "Figure":
        """Draw the tree as a picture.

        Parameters
        ----------
        max_depth : int, optional
            By default, as deep as can be read.

        Returns
        -------
        matplotlib.figure.Figure

        {example}
        >>> rk.EntropyTree().fit(X, y).plot().savefig("tree.svg")
        """
        from rulekit.report.tree_charts import tree_figure

        return tree_figure(self._model, max_depth)

    def plot_overfitting(self, X: TableLike, y: Labels, folds: int = 5) -> "Figure":
        """Chart training against cross-validated accuracy for a tree with these parameters.

        Parameters
        ----------
        {X}
        {y}
        folds : int, default 5
            The number of folds.

        Returns
        -------
        matplotlib.figure.Figure

        {example}
        >>> rk.EntropyTree().plot_overfitting(X, y).savefig("depths.svg")
        """
        from rulekit.report.charts import overfitting_figure

        return overfitting_figure(diagnose_overfitting(X, y, self, folds=folds))
