"""Does the tree overfit? Training against cross-validated accuracy as it grows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_choice, check_whole
from rulekit.core.frames import Labels, TableLike
from rulekit.core.notices import progress
from rulekit.core.partitions import Partitions
from rulekit.core.sampling import deal, sample_frame
from rulekit.models.bayes import fit_bayes
from rulekit.table.coded import parsed_once
from rulekit.table.columns import Column
from rulekit.table.labelled import Labelled, label_rows
from rulekit.table.target import Target
from rulekit.trees.fit import fit_rows
from rulekit.trees.settings import DEFAULTS, TreeSettings
from rulekit.trees.shape import depths_of, is_leaf, subtree_sums
from rulekit.trees.training import training_set, with_target
from rulekit.trees.tree import Tree

MAX_ROWS = 100_000  # more rows than this are sampled
_WIDE_GAP = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """``table`` follows the unpruned tree depth by depth. The figures are for the tree as set."""

    table: pd.DataFrame  # depth, leaves, training_accuracy, cv_accuracy
    accuracy: float  # cross-validated, as are those of the two baselines
    training_accuracy: float
    n_leaves: float  # the mean over the folds
    bayes_accuracy: float
    majority_accuracy: float
    n_rows: int  # that were cross-validated
    sampled: bool

    @property
    def margin(self) -> float:
        """The standard error of :attr:`accuracy`: a difference below it means nothing."""
        return math.sqrt(max(self.accuracy * (1 - self.accuracy), 1 / self.n_rows) / self.n_rows)

    @property
    def best_depth(self) -> int:
        """The least depth with the highest cross-validated accuracy."""
        return int(self.table["cv_accuracy"].to_numpy().argmax())

    @property
    def overfits(self) -> bool:
        """Whether a smaller tree does clearly better, or training accuracy is far too hopeful."""
        gap = self.training_accuracy - self.accuracy
        return self._smaller_is_better() or gap > max(_WIDE_GAP, 2 * self.margin)

    @property
    def verdict(self) -> str:
        state = "overfits" if self.overfits else "does not overfit"
        if self.n_leaves < 2 and not self.overfits:
            state = "finds no split that holds up, so it is a single leaf"
        sentences = [
            f"The tree {state}: regrown in "
            f"cross-validation, it is right on {self.training_accuracy:.1%} of the rows it learns "
            f"from and {self.accuracy:.1%} of the rest."
        ]
        best = f"{self.table['cv_accuracy'].max():.1%}"
        if self._smaller_is_better():
            sentences.append(f"Stopping at depth {self.best_depth} gets {best}; prune it more.")
        elif self.table["cv_accuracy"].max() > self.accuracy + 2 * self.margin:
            sentences.append(f"Unpruned to depth {self.best_depth} it gets {best}; prune it less.")
        elif self.overfits:
            sentences.append("No smaller tree does clearly better, so go by the second figure.")
        sentences.append(
            f"Naive Bayes gets {self.bayes_accuracy:.1%}, and always guessing the commonest class "
            f"{self.majority_accuracy:.1%}."
        )
        if self.accuracy < self.majority_accuracy + self.margin:
            sentences.append("By accuracy, the tree is no better than that guess.")
        if self.sampled:
            sentences.append(f"These figures come from a sample of {self.n_rows:,} rows.")
        return " ".join(sentences)

    def _smaller_is_better(self) -> bool:
        best = self.table.iloc[self.best_depth]
        # The best of many depths is flattered by the choice, hence two standard errors.
        clearly = best["cv_accuracy"] > self.accuracy + 2 * self.margin
        return bool(clearly and best["leaves"] < self.n_leaves)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table.round(3).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.verdict)}</p>{self.table.round(3).to_html(index=False)}"


def diagnose_overfitting(
    X: TableLike, y: Labels, tree: Any = None, *, folds: int = 5, seed: int = 0, **settings: Any
) -> Diagnosis:
    """Cross-validate a tree at every depth. Cuts are fitted anew inside each fold.

    Parameters
    ----------
    X : table or array of shape (rows, columns)
        A pandas, Polars, Arrow or Dask table. Past 100,000 rows a sample is used.
    y : array-like or str
        The class of each row, or the name of the column of ``X`` that holds them.
    tree : EntropyTree, optional
        The tree whose parameters are tried. It need not be fitted, and does not change.
    folds : int, default 5
        The number of stratified folds.
    seed : int, default 0
        Decides the rows of each fold.
    **settings
        Parameters of :class:`EntropyTree`, which overrule those of ``tree``.

    Returns
    -------
    Diagnosis
        A ``verdict`` in words, and a ``table`` of training and cross-validated accuracy by depth.

    Examples
    --------
    >>> X = pd.DataFrame({"x": range(200)})
    >>> noise = np.random.default_rng(0).choice(["a", "b"], 200)
    >>> diagnose_overfitting(X, noise, pruning=None, discretizer="local").overfits
    True
    """
    if tree is not None and not hasattr(tree, "settings"):
        raise RulekitError(f"tree must be an EntropyTree, not a {type(tree).__name__}.")
    options = {} if tree is None else tree.role_options()
    for name in settings:
        check_choice("A tree's setting", name, vars(DEFAULTS))
    chosen = replace(DEFAULTS if tree is None else tree.settings(), **settings)
    training = training_set(X, y)
    frame = with_target(training.X, training.y, training.target.name)
    return diagnose(frame, training.columns(**options), training.target, chosen, folds, seed)


def diagnose(
    frame: Any,
    columns: Sequence[Column],
    target: Target,
    settings: TreeSettings = DEFAULTS,
    folds: int = 5,
    seed: int = 0,
) -> Diagnosis:
    """Diagnose the tree that ``fit_rows`` would fit. One tree a fold gives every depth."""
    if target.direction:
        raise RulekitError(
            f"Overfitting is judged by accuracy, which the amount {target.name!r} does not have. "
            "Cut it into classes with target_bins= (--target-bins)."
        )
    folds, seed = check_whole("folds", folds, 2), check_whole("seed", seed, 0)
    sample, n_all = sample_frame(Partitions.of(frame), MAX_ROWS)
    y = target.codes(sample)
    known = y < target.n_classes
    if known.sum() < 2:
        raise RulekitError("Cross-validation needs at least two rows that have a class.")
    table = parsed_once(sample[known], columns)
    data = label_rows(table, y[known], n_classes=target.n_classes)
    fold_of, scores = _stratified_folds(y[known], folds, seed), []
    for fold in range(fold_of.max() + 1):
        progress("Cross-validating the tree", fold / folds)
        scores.append(_score_fold(data, fold_of == fold, columns, target, settings))
    return _summarise(scores, len(table), n_all > len(sample))


class _Fold(NamedTuple):
    """Leaves, training rows right and held-out rows right: by depth, and for the tree as set."""

    by_depth: np.ndarray
    as_set: list[float]
    bayes_right: int
    majority_right: int


def _score_fold(
    data: Labelled,
    held: np.ndarray,
    columns: Sequence[Column],
    target: Target,
    settings: TreeSettings,
) -> _Fold:
    (rows,) = data.parts.gather()
    training = replace(data, parts=Partitions([rows.only(~held)]))
    fit = fit_rows(training, columns, target, settings)
    grown, tree = fit.unpruned()[0], fit.tree()
    ends = grown.nodes(rows.frame)
    # Counted anew, as the tree's own counts may be weighted by class.
    reached = [
        subtree_sums(grown.parents, rows.only(side).tally(ends, *grown.class_counts.shape))
        for side in (~held, held)
    ]
    right = tree.class_counts.argmax(axis=1)[tree.nodes(rows.frame)] == rows.y
    guesses = fit_bayes(training, columns).predict_proba(rows.frame[held]).argmax(axis=1)
    return _Fold(
        _by_depth(grown, *reached),
        [tree.n_leaves_, right[~held].sum(), right[held].sum()],
        int((guesses == rows.y[held]).sum()),
        int((reached[0][0].argmax() == rows.y[held]).sum()),
    )


def _by_depth(tree: Tree, training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Each level changes the leaves and the rows right by what its nodes gain on their parents."""
    parents, guesses = tree.parents, tree.class_counts.argmax(axis=1)
    nodes, depths = np.arange(len(parents)), depths_of(parents)
    split = np.bincount(depths[~is_leaf(parents)] + 1, minlength=1)
    steps = [np.bincount(depths) - split]
    for counts in (training, held_out):
        before = np.where(nodes > 0, counts[nodes, guesses[parents]], 0)
        steps.append(np.bincount(depths, counts[nodes, guesses] - before))
    return np.cumsum(steps, axis=1).T


def _summarise(scores: list[_Fold], n_rows: int, sampled: bool) -> Diagnosis:
    depths = np.arange(max(len(fold.by_depth) for fold in scores))
    # Every row is held out once, and trained on in all the other folds.
    totals = np.array([len(scores), n_rows * (len(scores) - 1), n_rows])
    curve = sum(fold.by_depth.take(depths, axis=0, mode="clip") for fold in scores) / totals
    table = pd.DataFrame(curve, columns=["leaves", "training_accuracy", "cv_accuracy"])
    table.insert(0, "depth", depths)
    leaves, training, held_out = (np.sum([f.as_set for f in scores], axis=0) / totals).tolist()
    bayes = sum(fold.bayes_right for fold in scores) / n_rows
    majority = sum(fold.majority_right for fold in scores) / n_rows
    return Diagnosis(table, held_out, training, leaves, bayes, majority, n_rows, sampled)


def _stratified_folds(y: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Go by the rank of each row's place, so that no fold is empty even if classes are tiny."""
    return deal(y, seed).argsort(kind="stable").argsort() * min(folds, len(y)) // len(y)
