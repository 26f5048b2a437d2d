"""Information gain: how many bits an attribute tells of the class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_choice, check_whole
from rulekit.core.frames import Labels, TableLike, Weights
from rulekit.discretize.binning import Binned, add_each, bin_numeric
from rulekit.discretize.coding import Coding, code_rows
from rulekit.table.columns import CategoricalColumn, Column, source_of
from rulekit.table.labelled import Labelled, LabelledRows, bits_of
from rulekit.trees.coding import MultiwayCuts
from rulekit.trees.fit import Fit, fit_coded
from rulekit.trees.settings import CRITERIA, TreeSettings
from rulekit.trees.shape import subtree_sums
from rulekit.trees.training import Training, class_weights, training_set, weigh_classes
from rulekit.trees.tree import Tree


def information_gain(
    X: TableLike,
    y: Labels,
    sample_weight: Weights = None,
    discretizer: Any = None,
    *,
    criterion: str = "gain",
) -> pd.Series:
    """Measure how many bits each column tells of the class.

    Missing is a value of its own. No column is left out, so an ID has the highest gain of all.

    Parameters
    ----------
    X : table or array of shape (rows, columns)
        A pandas, Polars, Arrow or Dask table as it is.
    y : array-like or str
        The class of each row, or the name of the column of ``X`` that holds them.
    sample_weight : array-like or str, optional
        How many rows each row counts as, or the name of that column.
    discretizer : str, discretizer or dict, optional
        How numbers are cut; by default as for a multiway tree.
    criterion : {"gain", "gain_ratio"}, default "gain"
        The ratio divides the gain by the column's own entropy, its split information.

    Returns
    -------
    pandas.Series
        A figure for each column, in table order.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "day": ["mo", "tu", "we", "th"]})
    >>> y = ["go", "go", "stay", "stay"]
    >>> information_gain(X, y).to_dict()
    {'sky': 1.0, 'day': 1.0}
    >>> information_gain(X, y, criterion="gain_ratio").to_dict()
    {'sky': 1.0, 'day': 0.5}
    """
    check_choice("criterion", criterion, CRITERIA)
    training = training_set(X, y, sample_weight)
    return gain_series(training, training.columns(tidy=False), discretizer, criterion)


def gain_series(
    training: Training, columns: Sequence[Column], method: Any, criterion: str = "gain"
) -> pd.Series:
    """Return the gain of every attribute; 0 for those that are not among ``columns``."""
    gains = pd.Series(0.0, index=training.X.columns, name=criterion)
    positions = {name: j for j, name in enumerate(gains.index)}
    _, tables = frequency_tables(training.data, columns, method)
    places = np.array([positions[source_of(column.name)] for column in columns], int)
    best = np.zeros(len(gains))  # a column of words and numbers is there twice
    np.maximum.at(best, places, [_figures(table)[criterion] for table in tables])
    gains[:] = best
    return gains


def candidate_gains(fit: Fit, tree: Tree, data: Labelled, node: int) -> pd.DataFrame:
    """Grow a stump for each column on the rows that reach a node of ``fit``'s pruned ``tree``."""
    if check_whole("node", node, 0) >= len(tree.parents):
        raise RulekitError(f"node must be from 0 to {len(tree.parents) - 1}, a line of to_text().")
    data = weigh_classes(data, class_weights(fit.settings.class_weight, data, fit.target))
    parts = data.parts.map(_reaching, tree, node).persist()
    counts = replace(data, parts=parts).class_counts()
    if not counts.any():
        raise RulekitError(f"No row reaches node {node}. Give the rows that the tree was grown on.")
    least = max(int(fit.settings.rows_needed(fit.coded.class_counts.sum())), 1)
    stump = TreeSettings("gain", fit.settings.splits, None, least, max_depth=1)
    below = tree.conditions[tree.parents == node]
    chosen, found = [tree.vocabulary.entries[i].name for i in below[:1]], {}
    for feature in fit.coded.features:
        column: Any = feature
        if isinstance(feature, Binned):
            column = replace(feature.column, cuts=tuple(feature.edges))
        coding = Coding(parts.map(code_rows, [column]), [feature], counts, sum(data.lengths))
        split = fit_coded(coding, fit.target, stump)
        if len(split.grown) > 1:
            branches = split.tree()
            found[column.name] = {
                "split": "; ".join(branches.vocabulary.texts()),
                **_figures(split.grown.counts[1:]),
                "cost": split.grown.costs[0] / counts.sum() * fit.settings.guarded,
                "chosen": column.name in chosen,
            }
    names = ["split", "gain", "split_information", "gain_ratio", "cost", "chosen"]
    return pd.DataFrame(found.values(), list(found), names)


def _reaching(rows: LabelledRows, tree: Tree, node: int) -> LabelledRows:
    # In reading order, the nodes below one follow it without a gap.
    stop = node + subtree_sums(tree.parents, np.ones(len(tree.parents), int))[node]
    ends = replace(tree, deleted=np.zeros_like(tree.deleted)).nodes(rows.frame)
    return rows.only((node <= ends) & (ends < stop))


def _figures(table: np.ndarray) -> dict[str, float]:
    """Score a split by its table, branches x classes."""
    information, classes, cells = (
        float(bits_of(counts.reshape(1, -1))[0] / table.sum())
        for counts in (table.sum(axis=1), table.sum(axis=0), table)
    )
    # Rounded, equal gains are equal floats, and ties break the same way on every platform.
    gain = max(round(classes + information - cells, 13), 0) + 0.0
    ratio = round(gain / information, 13) if gain else 0.0
    return {"gain": gain, "split_information": information, "gain_ratio": ratio}


def frequency_tables(
    data: Labelled, columns: Sequence[Column], method: Any = None
) -> tuple[list[Column], list[np.ndarray]]:
    """Cut the numeric columns. Return all columns, and the counts of each: codes x classes."""
    words = [column for column in columns if isinstance(column, CategoricalColumn)]
    tallies = iter(data.parts.map(_tally, words, data.n_classes).sum(add_each) if words else ())
    binned = iter(bin_numeric(data, columns, method, MultiwayCuts()))
    cut: list[Column] = []
    tables = []
    for column in columns:
        numbers = None if isinstance(column, CategoricalColumn) else next(binned)
        cut.append(column if numbers is None else numbers.cut_column())
        tables.append(next(tallies) if numbers is None else numbers.interval_counts())
    return cut, tables


def _tally(rows: LabelledRows, columns: Sequence[Column], n_classes: int) -> list[np.ndarray]:
    table = code_rows(rows, columns)
    return [table.tally(j, n_classes) for j in range(len(columns))]
