"""Sending coded rows down a tree, while it grows and when it predicts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulekit.core import id_lists
from rulekit.core.frames import TableLike, as_frame
from rulekit.core.kernels import frozen
from rulekit.core.threads import spans, thread_map
from rulekit.discretize.coding import code_rows
from rulekit.discretize.groups import threads_for
from rulekit.table.columns import Column, Condition, NumericColumn
from rulekit.table.labelled import unlabelled
from rulekit.trees._routes import Routes, descend, rows_by_slot

_ROWS_A_TASK = 2**17


def make_routes(
    n_nodes: int, owners: np.ndarray, columns: np.ndarray, ranges: np.ndarray
) -> Routes:
    """Index ``ranges`` (first code, last code, child), each with the node and column it is for."""
    node_columns = np.zeros(n_nodes, np.int64)
    node_columns[owners] = columns
    offsets = np.append(0, np.cumsum(np.bincount(owners, minlength=n_nodes)))
    in_order = ranges[np.lexsort((ranges[:, 0], owners))]
    return Routes(*(frozen(array, np.int64) for array in (node_columns, offsets, in_order)))


def moved(codes: np.ndarray, nodes: np.ndarray, routes: Routes) -> np.ndarray:
    """Return where rows get to from ``nodes``. ``codes`` is columns x rows."""
    nodes, codes = nodes.astype(np.int32), frozen(codes)
    thread_map(
        lambda rows: descend(codes, routes, rows.start, nodes[rows]),
        spans(len(nodes), _ROWS_A_TASK),
        threads_for(len(nodes)),
    )
    return nodes


def slots_of(nodes: np.ndarray, n_nodes: int) -> np.ndarray:
    """Map each node to its position in ``nodes``, or -1. One more entry serves for node -1."""
    return id_lists.slots_of(nodes, n_nodes + 1)


def gather_rows(nodes: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the rows slot by slot, and return where each slot's rows start.

    >>> rows, offsets = gather_rows(np.array([2, 1, -1, 2]), slots_of(np.array([2, 1]), 3))
    >>> rows.tolist(), offsets.tolist()
    ([0, 3, 1], [0, 2, 3])
    """
    # The other rows go to a last slot of their own, which is quicker than a branch on each row.
    spare = slots.max() + 1
    rows, offsets = np.empty(len(nodes), np.uint32), np.zeros(spare + 3, np.int64)
    slots = frozen(np.where(slots < 0, spare, slots), np.int32)
    rows_by_slot(frozen(nodes, np.int32), slots, offsets, rows)
    return frozen(rows[: offsets[spare]]), frozen(offsets[: spare + 1])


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
        coded = [(positions[c.name], c.code_runs(columns[c.name])) for c in conditions]
        entries = [
            (coded[i][0], run[0], run[-1], node)
            for node, i in enumerate(ids[1:].tolist(), 1)
            for run in coded[i][1]
        ]
        table = np.array(entries, np.int64).reshape(-1, 4)
        routes = make_routes(len(parents), parents[table[:, 3]], table[:, 0], table[:, 1:])
        return cls(list(columns.values()), routes)

    def ends(self, table: TableLike) -> np.ndarray:
        """Return the last node that each row reaches."""
        frame = as_frame(table)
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
