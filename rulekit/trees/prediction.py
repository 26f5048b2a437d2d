"""Finding the node that each raw row ends at."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulekit.discretize.coding import code_rows
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.labelled import unlabelled
from rulekit.trees._routes import Routes
from rulekit.trees.routes import make_routes, moved


@dataclass(frozen=True, eq=False)
class Router:
    """A tree's tests as ranges of codes. A numeric column is cut wherever the tree tests it."""

    columns: list[Column]
    routes: Routes

    @classmethod
    def of(cls, conditions: Sequence[Condition], ids: np.ndarray, parents: np.ndarray) -> "Router":
        """``ids`` and ``parents`` give the condition and the parent of each node."""
        columns = _coding_columns(conditions)
        positions = {name: j for j, name in enumerate(columns)}
        coded = [(positions[c.name], list(_ranges(c, columns[c.name]))) for c in conditions]
        entries = [
            (coded[i][0], first, last, node)
            for node, i in enumerate(ids[1:].tolist(), 1)
            for first, last in coded[i][1]
        ]
        table = np.array(entries, np.int64).reshape(-1, 4)
        routes = make_routes(len(parents), parents[table[:, 3]], table[:, 0], table[:, 1:])
        return cls(list(columns.values()), routes)

    def nodes(self, frame: pd.DataFrame) -> np.ndarray:
        codes = code_rows(unlabelled(frame), self.columns).codes
        return moved(codes, np.zeros(len(frame), np.int32), self.routes)


def _coding_columns(conditions: Sequence[Condition]) -> dict[Hashable, Column]:
    columns = {condition.name: condition.column for condition in conditions}
    ends: dict[Hashable, set[float]] = {name: set() for name in columns}
    for condition in conditions:
        ends[condition.name].update(condition.interval or ())
    for name, column in columns.items():
        if isinstance(column, NumericColumn):
            columns[name] = replace(column, cuts=tuple(sorted(ends[name] - {-np.inf, np.inf})))
    return columns


def _ranges(condition: Condition, column: Column) -> Iterator[tuple[int, int]]:
    if condition.interval is not None and isinstance(column, NumericColumn):
        low, high = condition.interval
        yield bisect_right(column.cuts, low), bisect_left(column.cuts, high)
    if not isinstance(column, NumericColumn):
        yield from ((code, code) for code in condition.codes)
    elif condition.missing:
        yield column.missing_code, column.missing_code
