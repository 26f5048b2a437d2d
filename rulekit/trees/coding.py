"""Turning a table into the small integer codes that a tree grows on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulekit.core.errors import check_choice
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.discretize.binning import Binned
from rulekit.discretize.chimerge import chimerge
from rulekit.discretize.coding import Coding, Feature, code_table
from rulekit.discretize.methods import ChiMergeMethod, Local, Method, methods_for
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.labelled import Labelled
from rulekit.table.target import Target
from rulekit.trees._search import GROUPED, MULTIWAY, ORDERED, Slots
from rulekit.trees.settings import TreeSettings


@dataclass(frozen=True, eq=False)
class TreeTable:
    blocks: Partitions  # of CodedTable
    features: list[Feature]
    layout: Slots
    class_counts: np.ndarray
    n_rows: int
    precision: float = 0.0  # for an amount: the bits that a unit of squared error is worth

    @classmethod
    def of(cls, coding: Coding, settings: TreeSettings, of_amount: bool) -> "TreeTable":
        """Lay a coded table out for a tree, which picks its own cuts among those of a grid."""
        multiway = settings.splits == "multiway"
        # An amount's classes are its quartiles, which do not show where its mean changes most.
        own = MultiwayCuts() if multiway else Method() if of_amount else BinaryCuts()
        features = [
            replace(f, method=own) if isinstance(f, Binned) and f.on_grid else f
            for f in coding.features
        ]
        layout = _layout(features, multiway)
        return cls(coding.parts, features, layout, coding.class_counts, coding.n_rows)


def code_for_tree(
    data: Labelled, columns: Sequence[Column], target: Target, settings: TreeSettings
) -> Coding:
    """Code a table with the tree's own discretizer."""
    if target.direction and settings.discretizer is None:
        return code_table(data, columns)
    default = MultiwayCuts() if settings.splits == "multiway" else BinaryCuts()
    method = settings.discretizer
    if isinstance(method, str):
        check_choice("discretizer", method, ["chimerge", "local", "equal_frequency", "equal_width"])
        method = {"chimerge": default, "local": Local()}.get(method, method)
    names = [column.name for column in columns if isinstance(column, NumericColumn)]
    return code_table(data, columns, methods_for(method, names, default))


def _layout(features: Sequence[Feature], multiway: bool) -> Slots:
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
    return Slots(starts, missing_codes, kind_codes, frozen(np.concatenate(intervals)))


_FEW_VALUES = 10
_LOOSE_ALPHA = 0.3
_FEWEST_INTERVALS, _INTERVALS_A_CLASS, _MOST_INTERVALS = 16, 3, 128


@dataclass(frozen=True)
class MultiwayCuts(ChiMergeMethod):
    """Guarded ChiMerge with one cut at least. Codes stay apart."""

    min_intervals: int = 2

    def choose(self, counts: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        if _are_codes(counts, ranges):
            return np.arange(1, len(counts))
        return super().choose(counts, ranges)


def _are_codes(counts: np.ndarray, ranges: np.ndarray) -> bool:
    """A few whole numbers are codes if they lie close or recur. Any tiny table has few numbers."""
    if not 0 < len(counts) <= _FEW_VALUES or (ranges != np.floor(ranges[:, :1])).any():
        return False
    return ranges[-1, 0] < ranges[0, 0] + _FEW_VALUES or counts.sum() >= 2 * len(counts)


@dataclass(frozen=True)
class BinaryCuts(ChiMergeMethod):
    """The guarded cuts, and the many more that a loose ChiMerge leaves.

    A column can matter only together with another, which its own class counts do not show.
    """

    def choose(self, counts: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        least = max(_FEWEST_INTERVALS, _INTERVALS_A_CLASS * counts.shape[1])
        loose = chimerge(counts, _LOOSE_ALPHA, least, max(least, _MOST_INTERVALS)).starts
        return np.union1d(super().choose(counts, ranges), loose)
