"""Running discretizers over a table, in memory or in partitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.sampling import sample_positions, split_positions
from rulekit.core.threads import thread_map
from rulekit.discretize.groups import Groups, Sample, group_rows, numbers_of, threads_for
from rulekit.discretize.methods import (
    ChiMergeMethod,
    EqualFrequencyMethod,
    Method,
    RoundGrid,
    methods_for,
)
from rulekit.discretize.rounding import roundest, roundest_free
from rulekit.table.columns import Column, NumericColumn
from rulekit.table.labelled import SKIPPED, Labelled, LabelledRows, label_rows

SAMPLE_ROWS = 2**16  # on more rows than this, the edges of groups come from a sample


@dataclass(frozen=True, eq=False)
class Binned:
    """A numeric column, its groups, and which of them its method starts an interval at."""

    column: NumericColumn
    method: Method
    edges: np.ndarray
    groups: Groups
    on_grid: bool = False  # the edges are round numbers, to be printed as they are

    @cached_property
    def filled(self) -> np.ndarray:
        """The groups to choose among: under a method that rounds its cuts, those with rows."""
        ranges = self.groups.ranges[:-1]
        return np.flatnonzero((ranges[:, 0] <= ranges[:, 1]) | (not self.method.rounded))

    @cached_property
    def _chosen(self) -> np.ndarray:
        counts = self.groups.counts[self.filled]
        chosen = self.method.choose(counts, self.groups.ranges[self.filled])
        if isinstance(self.method, RoundGrid) and len(chosen):
            return roundest_free(counts, chosen, self.edges[self.filled[1:] - 1], self.column.dates)
        return chosen

    @property
    def starts(self) -> np.ndarray:
        """The first group of each interval after the first."""
        return self.filled[self._chosen]

    @cached_property
    def cuts(self) -> np.ndarray:
        if self.on_grid or not self.method.rounded:
            return self.edges[self.starts - 1]
        return self.separate(self.filled[self._chosen - 1], self.starts)

    def separate(self, below: np.ndarray, above: np.ndarray) -> np.ndarray:
        """Return the roundest value between each group ``below`` and its group ``above``."""
        ranges = self.groups.ranges
        return roundest(ranges[below, 1], ranges[above, 0], self.column.dates)

    def cut_column(self) -> NumericColumn:
        return replace(self.column, cuts=tuple(self.cuts.tolist()))

    def interval_counts(self) -> np.ndarray:
        """Return the class counts of each interval, and last of the missing values."""
        counts = self.groups.counts
        return np.add.reduceat(counts, np.concatenate([[0], self.starts, [len(counts) - 1]]))


def bin_numeric(
    data: Labelled, columns: Sequence[Column], method: Any, default: Method
) -> list[Binned]:
    """Fit ``method``, or ``default`` where it says nothing, to the numeric ones of ``columns``.

    >>> import pandas as pd
    >>> from rulekit.discretize.methods import Local
    >>> data = label_rows(pd.DataFrame({"x": [1, 8, 12]}))
    >>> bin_numeric(data, [NumericColumn("x")], None, Local())[0].cuts.tolist()
    [5.0, 10.0]
    """
    numeric = [column for column in columns if isinstance(column, NumericColumn)]
    methods = methods_for(method, [column.name for column in numeric], default)
    if not default.supervised and any(chosen.supervised for chosen in methods):
        raise RulekitError(
            "ChiMerge needs a target. Give one, or use 'equal_frequency' or 'equal_width'."
        )
    edges = find_edges(data, numeric, methods)
    groups = data.parts.map(_group_part, numeric, edges, data.n_classes).sum(add_each)
    return list(map(Binned, numeric, methods, edges, groups))


def find_edges(
    data: Labelled, columns: Sequence[NumericColumn], methods: Sequence[Method]
) -> list[np.ndarray]:
    """Show each method the values that it asks for, and return the edges of its groups."""
    if not columns:
        return []
    picks = split_positions(sample_positions(sum(data.lengths), SAMPLE_ROWS), data.lengths)
    seen = data.parts.map(_survey_part, columns, methods, each=picks).gather()
    surveys, ys, weights = zip(*seen, strict=True)
    is_whole = sum(data.lengths) <= SAMPLE_ROWS
    shared = (np.concatenate(ys), np.concatenate(weights), data.n_classes, is_whole)

    def edges(j: int) -> np.ndarray:
        values = np.concatenate([survey[j] for survey in surveys], dtype=np.float64)
        return methods[j].edges(columns[j], Sample(values, *shared))

    # Short columns are mostly Python's work, which threads only slow down.
    n_jobs = threads_for(sum(map(len, picks)) * min(len(columns), 16))
    return thread_map(edges, range(len(columns)), n_jobs)


def add_each(first: list, second: list) -> list:
    """Add two partitions' lists of sums."""
    return list(map(add, first, second))


def _survey_part(
    rows: LabelledRows,
    picks: np.ndarray,
    columns: Sequence[NumericColumn],
    methods: Sequence[Method],
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    picks = picks[rows.y[picks] != SKIPPED]
    # Of a long table, only the picked rows are read.
    few = rows.frame.take(picks) if 2 * len(picks) < len(rows.y) else None

    def survey(j: int) -> np.ndarray:
        if not methods[j].sampled:
            return methods[j].survey(numbers_of(rows.frame, columns[j])[rows.y != SKIPPED])
        if few is None:
            return numbers_of(rows.frame, columns[j])[picks]
        return numbers_of(few, columns[j])

    surveys = list(map(survey, range(len(columns))))
    return surveys, rows.y[picks], rows.weights[picks] if len(rows.weights) else rows.weights


def _group_part(
    rows: LabelledRows,
    columns: Sequence[NumericColumn],
    edges: Sequence[np.ndarray],
    n_classes: int,
) -> list[Groups]:
    values = [numbers_of(rows.frame, column) for column in columns]
    return group_rows(rows, values, edges, n_classes)


def cut_columns(
    frame: Any,
    columns: Sequence[Column],
    method: Any = None,
    y: Any = None,
    weights: Any = None,
    *,
    effective: bool = False,
) -> list[Column]:
    """Return ``columns`` with the cuts of each numeric one fitted.

    ``y`` holds class codes from 0. For a Dask frame or partitions, it is the ``Target``.
    ``method`` is a name, a method, a discretizer or ``{column: cuts}``; by default guarded
    ChiMerge, or equal frequency without ``y``.

    >>> import numpy as np, pandas as pd
    >>> frame = pd.DataFrame({"age": range(20, 60)})
    >>> cut_columns(frame, [NumericColumn("age")], y=np.arange(40) // 25)[0].cuts
    (45.0,)
    """
    default = EqualFrequencyMethod() if y is None else ChiMergeMethod()
    data = label_rows(frame, y, weights, effective=effective)
    fitted = iter(bin_numeric(data, columns, method, default))
    return [next(fitted).cut_column() if isinstance(c, NumericColumn) else c for c in columns]
