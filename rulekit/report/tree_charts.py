"""A picture of a tree, for matplotlib."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rulekit.core.limits import check_limit
from rulekit.core.markup import printable
from rulekit.report.charts import COLOURS, FAINT, INK, NotebookFigure
from rulekit.trees.shape import depth_within, depths_of
from rulekit.trees.tree import Tree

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
    depth = depth_within(tree.parents, _READABLE_NODES) if max_depth is None else max_depth
    outline, depths = tree.outline(depth), depths_of(tree.parents)
    if max_depth is not None:
        check_limit(len(outline), _MOST_NODES, "nodes to draw", "Give a smaller max_depth.")
    hidden, nodes = len(outline) - _MOST_NODES, list(outline)[:_MOST_NODES]
    tests = {n: _wrapped(str(tree.vocabulary.entries[tree.conditions[n]])) for n in nodes[1:]}
    ends = {node: _clipped(outline[node]) for node in nodes if outline[node]}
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
        axes.plot(*corners, color=FAINT, linewidth=thickness, solid_capstyle="butt")
        _write(axes, x[parent] + 0.1, y[node] - 0.05, test, va="bottom")
    for node, text in ends.items():
        colour = (
            FAINT
            if tree.deleted[node]
            else COLOURS[tree.class_counts[node].argmax() % len(COLOURS)]
        )
        box = {"boxstyle": "round", "facecolor": colour + "30", "edgecolor": colour}
        _write(axes, x[node] + 0.04, y[node], text, va="center", bbox=box)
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
    axes.text(x, y, text, size=size, color=INK, parse_math=False, usetex=False, **style)
