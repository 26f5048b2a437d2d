"""Turning a table into the small integer codes that a tree grows on."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from rulekit.core.errors import RulekitError, check_choice
from rulekit.core.frames import column_of
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.discretize.binning import Binned, add_each, find_edges
from rulekit.discretize.groups import Groups, group_rows, numbers_of
from rulekit.discretize.methods import Local, Method, methods_for
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.labelled import Labelled, Rows, count_classes
from rulekit.trees._search import GROUPED, MULTIWAY, ORDERED, Layout
from rulekit.trees.cuts import BinaryCuts, MultiwayCuts
from rulekit.trees.routes import code_type
from rulekit.trees.settings import TreeSettings

Feature = Binned | CategoricalColumn


@dataclass(frozen=True, eq=False)
class Block:
    """One partition's codes: a numeric column's group, or a categorical column's own code."""

    codes: np.ndarray  # columns x rows
    y: np.ndarray
    weights: np.ndarray
    groups: list[Groups]  # of the numeric columns

    def __sizeof__(self) -> int:
        # Dask plans its memory by this.
        return self.codes.nbytes + self.y.nbytes + self.weights.nbytes


@dataclass(frozen=True, eq=False)
class Coded:
    blocks: Partitions
    features: list[Feature]
    layout: Layout
    class_counts: np.ndarray
    n_rows: int


def code_table(data: Labelled, columns: Sequence[Column], settings: TreeSettings) -> Coded:
    """Cut the numeric columns and code all of them, in one pass. Only the codes are kept."""
    numeric = [column for column in columns if isinstance(column, NumericColumn)]
    methods = _methods(settings, numeric)
    if data.parts.lazy and any(isinstance(method, Local) for method in methods):
        raise RulekitError(
            "Local discretization needs the data in memory. Call compute() on the frame, or "
            "choose another discretizer."
        )
    edges = find_edges(data, numeric, methods)
    blocks = data.parts.map(code_part, columns, edges, data.n_classes).persist()
    groups = blocks.map(attrgetter("groups")).sum(add_each)
    binned = map(Binned, numeric, methods, edges, groups)
    features = [next(binned) if isinstance(c, NumericColumn) else c for c in columns]
    class_counts = blocks.map(count_classes, data.n_classes).sum()
    layout = _layout(features, settings.splits == "multiway")
    return Coded(blocks, features, layout, class_counts, sum(data.lengths))


def _methods(settings: TreeSettings, numeric: list[NumericColumn]) -> list[Method]:
    default = MultiwayCuts() if settings.splits == "multiway" else BinaryCuts()
    method = settings.discretizer
    if isinstance(method, str):
        check_choice("discretizer", method, ["chimerge", "local", "equal_frequency", "equal_width"])
        method = {"chimerge": default, "local": Local()}.get(method, method)
    return methods_for(method, [column.name for column in numeric], default)


def code_part(
    rows: Rows, columns: Sequence[Column], edges: Sequence[np.ndarray], n_classes: int
) -> Block:
    """Code one partition. ``edges`` are those of its numeric columns."""
    widths = [len(column_edges) + 2 for column_edges in edges]
    widths += [c.unseen_code + 1 for c in columns if isinstance(c, CategoricalColumn)]
    codes: np.ndarray = np.empty((len(columns), len(rows.y)), code_type(max(widths, default=0)))
    values, outputs = [], []
    for column, out in zip(columns, codes, strict=True):
        if isinstance(column, NumericColumn):
            values.append(numbers_of(rows.frame, column))
            outputs.append(out)
        else:
            out[:] = column.codes(column_of(rows.frame, column.name))
    return Block(codes, rows.y, rows.weights, group_rows(rows, values, edges, n_classes, outputs))


def _layout(features: Sequence[Feature], multiway: bool) -> Layout:
    intervals, missing, kinds = [np.empty(0, np.int32)], [], []
    for feature in features:
        if isinstance(feature, Binned):
            missing.append(len(feature.edges) + 1)
            opens = np.zeros(missing[-1] + 1, np.int32)
            opens[feature.starts] = opens[-1] = 1
            intervals.append(opens.cumsum(dtype=np.int32))
            kinds.append(
                MULTIWAY if multiway and not isinstance(feature.method, Local) else ORDERED
            )
        else:
            missing.append(feature.missing_code)
            intervals.append(np.arange(feature.unseen_code + 1, dtype=np.int32))
            kinds.append(MULTIWAY if multiway else ORDERED if feature.ordered else GROUPED)
    starts = np.cumsum(list(map(len, intervals)))
    starts, missing_codes, kind_codes = (frozen(v, np.int64) for v in (starts, missing, kinds))
    return Layout(starts, missing_codes, kind_codes, frozen(np.concatenate(intervals)))
