"""Pictures of a tree and of its overfitting."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rulekit.core.errors import check_whole
from rulekit.core.limits import check_limit
from rulekit.core.markup import printable
from rulekit.models.overfitting import Diagnosis
from rulekit.report.charts import NotebookFigure
from rulekit.trees.shape import depth_first, depths_of, is_leaf, subtree_sums
from rulekit.trees.tree import Tree

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
_INK, _FAINT = "#1c2430", "#76808c"
_READABLE_NODES, _MOST_NODES = 48, 600
_LETTERS, _LINES = 26, 3  # of a test's text
_LEVEL_INCHES, _LINE_INCHES, _LETTER_INCHES = 2.2, 0.15, 0.075


def tree_figure(tree: Tree, max_depth: int | None = None) -> Figure:
    """Draw a tree from left to right, a leaf to a line; by default as deep as can be read.

    >>> import pandas as pd, rulekit as rk
    >>> model = rk.EntropyTree(pruning=None, min_rows=1)
    >>> tree = model.fit(pd.DataFrame({"sky": ["sun", "rain"]}), ["go", "stay"]).tree_
    >>> figure = tree_figure(tree)
    >>> "sky = sun" in [text.get_text() for text in figure.axes[0].texts]
    True
    """
    limit = (
        tree.depth_within(_READABLE_NODES)
        if max_depth is None
        else check_whole("max_depth", max_depth, 0)
    )
    depths, order = depths_of(tree.parents), depth_first(tree.parents)
    nodes, leaf = order[depths[order] <= limit].tolist(), is_leaf(tree.parents)
    if max_depth is not None:
        check_limit(len(nodes), _MOST_NODES, "nodes to draw", "Give a smaller max_depth.")
    hidden, nodes = len(nodes) - _MOST_NODES, nodes[:_MOST_NODES]
    tests = {n: _wrapped(str(tree.vocabulary.entries[tree.conditions[n]])) for n in nodes[1:]}
    n_leaves = subtree_sums(tree.parents, leaf.astype(int))
    ends = {
        node: _clipped(tree.outcome(node))
        + ("" if leaf[node] else f" ... {n_leaves[node]:,} leaves")
        for node in nodes
        if leaf[node] or depths[node] == limit
    }
    x, y = 0.15 + depths * _LEVEL_INCHES, _heights(tree, nodes, tests)
    title = _clipped(tree.headline) + (f" ({hidden:,} branches not shown)" if hidden > 0 else "")
    width = max(x[node] + 0.4 + len(text) * _LETTER_INCHES for node, text in ends.items())
    figure = NotebookFigure(figsize=(max(width, 0.3 + len(title) * 0.09), y.max() + 0.3))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, figure.get_figwidth()), ylim=(y.max() + 0.3, 0))
    axes.set_axis_off()
    _write(axes, 0.1, 0.22, title, size=10, weight="bold")
    sizes = tree.class_counts.sum(axis=1)
    for node, test in tests.items():
        parent, thickness = tree.parents[node], 0.6 + 4 * sizes[node] / sizes[0]
        corners = [x[parent], x[parent], x[node]], [y[parent], y[node], y[node]]
        axes.plot(*corners, color=_FAINT, linewidth=thickness, solid_capstyle="butt")
        _write(axes, x[parent] + 0.1, y[node] - 0.05, test, va="bottom")
    for node, text in ends.items():
        colour = (
            _FAINT
            if tree.deleted[node]
            else _COLOURS[tree.class_counts[node].argmax() % len(_COLOURS)]
        )
        box = {"boxstyle": "round", "facecolor": colour + "30", "edgecolor": colour}
        _write(axes, x[node] + 0.04, y[node], text, va="center", bbox=box)
    return figure


def overfitting_figure(diagnosis: Diagnosis) -> Figure:
    """Plot training and cross-validated accuracy by depth, against the tree as set and Bayes."""
    table, figure = diagnosis.table, NotebookFigure(figsize=(5.2, 4.4))
    axes = figure.add_axes(
        (0.16, 0.25, 0.81, 0.71), xlabel="Depth of the unpruned tree", ylabel="Accuracy"
    )
    axes.spines[["top", "right"]].set_visible(False)
    curves = {"training_accuracy": "training", "cv_accuracy": "cross-validated"}
    for (column, label), colour, marker in zip(curves.items(), _COLOURS, "so", strict=False):
        axes.plot(
            table["depth"], table[column], marker=marker, markersize=4, color=colour, label=label
        )
    as_set = f"the tree as set ({diagnosis.n_leaves:,.0f} leaves)"
    axes.axhline(diagnosis.accuracy, color=_INK, linestyle="--", linewidth=1, label=as_set)
    axes.axhline(diagnosis.bayes_accuracy, color=_FAINT, linestyle=":", label="naive Bayes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def _heights(tree: Tree, nodes: list[int], tests: dict[int, str]) -> np.ndarray:
    """Give each end a line, with room for its text, and put a node level with its first child."""
    y, bottom, line = np.zeros(len(tree.parents)), 0.3, []
    for node, following in zip(nodes, [*nodes[1:], 0], strict=True):
        line.append(node)
        if tree.parents[following] != node:
            bottom += 0.16 + _LINE_INCHES * max(tests.get(n, "").count("\n") + 1 for n in line)
            y[line], line = bottom, []
    return y


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _LETTERS, max_lines=_LINES, placeholder=" ...")


def _clipped(text: str) -> str:
    text = printable(text)
    return text if len(text) <= 70 else f"{text[:40]} ... {text[-25:]}"


def _write(axes: Axes, x: float, y: float, text: str, size: float = 8.5, **style: Any) -> None:
    axes.text(x, y, text, size=size, color=_INK, parse_math=False, usetex=False, **style)
