"""Turning a table into the small integer codes that a tree grows on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulekit.core.errors import check_choice
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.discretize.binning import Binned
from rulekit.discretize.coding import Coding, Feature, code_table
from rulekit.discretize.methods import Local, Method, methods_for
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.labelled import Labelled
from rulekit.trees._search import GROUPED, MULTIWAY, ORDERED, Layout
from rulekit.trees.cuts import BinaryCuts, MultiwayCuts
from rulekit.trees.settings import TreeSettings


@dataclass(frozen=True, eq=False)
class Coded:
    blocks: Partitions  # of CodedTable
    features: list[Feature]
    layout: Layout
    class_counts: np.ndarray
    n_rows: int

    @classmethod
    def of(cls, coding: Coding, settings: TreeSettings) -> "Coded":
        """Lay a coded table out for a tree, which picks its own cuts among those of a grid."""
        multiway = settings.splits == "multiway"
        own = MultiwayCuts() if multiway else BinaryCuts()
        features = [
            replace(f, method=own) if isinstance(f, Binned) and f.on_grid else f
            for f in coding.features
        ]
        layout = _layout(features, multiway)
        return cls(coding.parts, features, layout, coding.class_counts, coding.n_rows)


def code_for_tree(data: Labelled, columns: Sequence[Column], settings: TreeSettings) -> Coded:
    """Code a table with the tree's own discretizer."""
    numeric = [column for column in columns if isinstance(column, NumericColumn)]
    return Coded.of(code_table(data, columns, _methods(settings, numeric)), settings)


def _methods(settings: TreeSettings, numeric: list[NumericColumn]) -> list[Method]:
    default = MultiwayCuts() if settings.splits == "multiway" else BinaryCuts()
    method = settings.discretizer
    if isinstance(method, str):
        check_choice("discretizer", method, ["chimerge", "local", "equal_frequency", "equal_width"])
        method = {"chimerge": default, "local": Local()}.get(method, method)
    return methods_for(method, [column.name for column in numeric], default)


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
