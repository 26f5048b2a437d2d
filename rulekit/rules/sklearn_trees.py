"""The leaves of a scikit-learn tree as conditions."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError
from rulekit.core.frames import as_frame, column_of, free_name
from rulekit.table.columns import Condition, NumericColumn
from rulekit.table.target import find_classes


def read_leaves(model: Any, X: Any, y: Any) -> tuple[list[Any], list[Any], pd.DataFrame]:
    """Return each leaf's antecedent and consequent, and the rows with their outcome."""
    tree: Any = getattr(model, "tree_", None)
    if getattr(tree, "n_outputs", None) != 1:
        raise RulekitError(
            "Give a fitted DecisionTreeClassifier or DecisionTreeRegressor with one outcome. "
            "For a forest or a pipeline, give one of its trees, and X as that tree sees it."
        )
    table, target = _with_outcome(as_frame(X), y)
    names = getattr(model, "feature_names_in_", table.columns.drop(target))
    if len(names) != model.n_features_in_:
        raise RulekitError(f"The tree has {model.n_features_in_} columns, but X has {len(names)}.")
    columns = [NumericColumn(column_of(table, name).name) for name in names]
    values = {j: columns[j].values(table[columns[j].name]) for j in set(tree.feature) if j >= 0}
    outcomes = _outcomes(model, table[target])
    ifs, thens, paths = [], [], [(0, dict[int, Condition]())]
    while paths:
        node, path = paths.pop()
        if (j := tree.feature[node]) < 0:
            ifs.append(list(path.values()))
            thens.append([outcomes[tree.value[node].argmax()]])
            continue
        cut, has_gaps = _cut(tree.threshold[node], values[j]), np.isnan(values[j]).any()
        for child, is_left in (tree.children_right[node], 0), (tree.children_left[node], 1):
            interval = (-math.inf, cut) if is_left else (cut, math.inf) if cut < math.inf else None
            missing = bool(has_gaps and tree.missing_go_to_left[node] == is_left)
            test = Condition(columns[j], interval=interval, missing=missing)
            paths.append((child, {**path, j: path[j] & test if j in path else test}))
    return ifs, thens, table


def _with_outcome(table: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, Hashable]:
    if isinstance(y, str):
        return table, column_of(table, y).name
    if np.shape(y) != (len(table),):
        raise RulekitError(f"y needs one outcome for each of the {len(table):,} rows of X.")
    name = str(free_name(getattr(y, "name", None) or "y", table.columns))
    return table.assign(**{name: np.asarray(y)}), name


def _outcomes(model: Any, y: pd.Series) -> list[Condition]:
    if not hasattr(model, "classes_"):
        return [NumericColumn(y.name).condition([0])]
    return find_classes(pd.Series(model.classes_, name=y.name)).conditions


def _cut(threshold: float, values: np.ndarray) -> float:
    """Find the shortest cut that parts these values as the tree does, which rounds to 32 bits."""
    if threshold == math.inf:
        return threshold
    is_left = values.astype(np.float32) <= np.float64(threshold)
    low, high = values[is_left].max(initial=-math.inf), values[~is_left & ~np.isnan(values)]
    for digits in range(1, 18):
        near = float(f"{threshold:.{digits}g}")
        if abs(near - threshold) <= abs(threshold) * np.finfo(np.float32).eps:
            for cut in (math.nextafter(near, math.inf), near):
                if low < cut <= high.min(initial=math.inf):
                    return cut
    return float(high.min()) if len(high) else math.nextafter(low, math.inf)
