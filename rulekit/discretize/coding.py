"""Making the coded table: find each numeric column's edges, then code all rows in one pass."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from rulekit.core.errors import RulekitError
from rulekit.core.frames import column_of
from rulekit.core.partitions import Partitions
from rulekit.discretize.binning import Binned, add_each, find_edges
from rulekit.discretize.groups import Groups, group_rows, numbers_of
from rulekit.discretize.methods import Local, Method, RoundGrid, methods_for
from rulekit.table.coded import CodedTable, code_type
from rulekit.table.columns import CategoricalColumn, Column, NumericColumn
from rulekit.table.labelled import Labelled, LabelledRows, count_classes

Feature = Binned | CategoricalColumn


@dataclass(frozen=True, eq=False)
class Coding:
    """A coded table in partitions, with the class counts of its numeric columns' codes."""

    parts: Partitions  # of CodedTable
    features: list[Feature]
    class_counts: np.ndarray
    n_rows: int

    @property
    def table(self) -> CodedTable:
        """The table itself, where it is one partition."""
        (table,) = self.parts.gather()
        return table


def code_table(
    data: Labelled,
    columns: Sequence[Column],
    methods: Sequence[Method] | None = None,
    cuts: Mapping[Hashable, Sequence[float]] | None = None,
) -> Coding:
    """Code every row. Skipped rows are coded too, but have no say in the edges or the counts.

    ``methods`` has one for each numeric column. Without them, the edges are a fine grid of round
    numbers that can be printed as they are, but for the columns that have ``cuts``.

    >>> import pandas as pd
    >>> from rulekit.table.labelled import label_rows
    >>> table = code_table(label_rows(pd.DataFrame({"x": [8, 1, 12]})), [NumericColumn("x")]).table
    >>> table.columns[0].cuts, table.codes.tolist()
    ((5.0, 10.0), [[1, 0, 2]])
    """
    numeric = [column for column in columns if isinstance(column, NumericColumn)]
    on_grid = methods is None
    if methods is None:
        methods = methods_for(cuts, [column.name for column in numeric], RoundGrid())
    if data.parts.lazy and any(isinstance(method, Local) for method in methods):
        raise RulekitError(
            "Local discretization needs the data in memory. Call compute() on the frame, or "
            "choose another discretizer."
        )
    edges = find_edges(data, numeric, methods)
    fine = (replace(c, cuts=tuple(own.tolist())) for c, own in zip(numeric, edges, strict=True))
    coded_columns = [next(fine) if isinstance(c, NumericColumn) else c for c in columns]
    coded = data.parts.map(_code_and_count, coded_columns, data.n_classes).persist()
    groups, parts = coded.map(itemgetter(1)).sum(add_each), coded.map(itemgetter(0))
    binned = map(Binned, numeric, methods, edges, groups, [on_grid] * len(numeric))
    features = [next(binned) if isinstance(c, NumericColumn) else c for c in columns]
    class_counts = parts.map(count_classes, data.n_classes).sum()
    return Coding(parts, features, class_counts, sum(data.lengths))


def code_rows(rows: LabelledRows, columns: Sequence[Column]) -> CodedTable:
    """Code rows by columns that already have their cuts."""
    return _code_and_count(rows, columns, 0)[0]


def _code_and_count(
    rows: LabelledRows, columns: Sequence[Column], n_classes: int
) -> tuple[CodedTable, list[Groups]]:
    widest = max(
        (c.missing_code + 1 + isinstance(c, CategoricalColumn) for c in columns), default=0
    )
    codes: np.ndarray = np.empty((len(columns), len(rows.y)), code_type(widest))
    values, edges, outputs = [], [], []
    for column, out in zip(columns, codes, strict=True):
        if isinstance(column, NumericColumn):
            values.append(numbers_of(rows.frame, column))
            edges.append(np.array(column.cuts))
            outputs.append(out)
        else:
            out[:] = column.codes(column_of(rows.frame, column.name))
    groups = group_rows(rows, values, edges, n_classes, outputs)
    return CodedTable(columns, codes, rows.y, rows.weights, rows.amounts), groups
