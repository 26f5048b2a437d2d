"""A fitted tree, as flat arrays."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import check_whole
from rulekit.core.files import PathLike
from rulekit.core.frames import as_frame
from rulekit.core.markup import printable
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.export.json_files import Document, read_numbers, require, write_document
from rulekit.export.json_vocabulary import (
    decode_column,
    decode_conditions,
    encode_record,
    encode_vocabulary,
)
from rulekit.rules.ruleset import TREE, RuleSet
from rulekit.table.columns import CategoricalColumn, Condition
from rulekit.table.vocabulary import Conditions
from rulekit.trees.routes import Router
from rulekit.trees.shape import depth_first, depths_of, is_leaf, subtree_sums

_LINES_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Node 0 is the root, and a parent comes before its children.

    A row goes to the child whose condition it meets. Where it meets none, or that child is a
    deleted branch, it gets the prediction of the node that it has reached: the class with the
    largest count there, the first of them in a tie.

    >>> import rulekit as rk
    >>> X = pd.DataFrame({"colour": ["red"] * 3 + ["blue"] * 2})
    >>> tree = rk.EntropyTree(pruning=None).fit(X, ["yes"] * 3 + ["no"] * 2).tree_
    >>> print(tree.to_text())
    colour = blue: no (2 of 2)
    colour = red: yes (3 of 3)
    >>> new = pd.DataFrame({"colour": ["blue", "green"]})
    >>> tree.predict(new).tolist(), tree.predict_proba(new).tolist(), tree.which_rule(new).tolist()
    (['no', 'yes'], [[1.0, 0.0], [0.4, 0.6]], [0, -1])
    """

    vocabulary: Conditions
    target: CategoricalColumn
    parents: np.ndarray  # int32; -1 for the root
    conditions: np.ndarray  # int32: the id of the test that leads to each node; -1 for the root
    class_counts: np.ndarray  # nodes x classes; int64, or float64 for weights that are not whole
    deleted: np.ndarray  # bool: a leaf whose clash was resolved by deleting the branch
    origin: str | None = None  # the file that the rows came from, which no write may replace

    @cached_property
    def classes_(self) -> np.ndarray:
        return pd.Series(self.target.categories).to_numpy()

    @cached_property
    def leaves(self) -> np.ndarray:
        """The node behind each of :attr:`rules_`."""
        return np.flatnonzero(is_leaf(self.parents) & ~self.deleted)

    @property
    def n_leaves_(self) -> int:
        return len(self.leaves)

    @property
    def depth_(self) -> int:
        return int(depths_of(self.parents).max())

    @property
    def n_unclassified_(self) -> float:
        """The training rows in deleted branches."""
        return self.class_counts[self.deleted].sum().item()

    @cached_property
    def rules_(self) -> RuleSet:
        """One rule for each leaf, in the order of :meth:`to_text`."""
        return node_rules(self, self.leaves)

    def nodes(self, data: Any) -> np.ndarray:
        """Return the node whose prediction each row gets."""
        ends = np.concatenate(Partitions.of(data).map(_ends, self._router).gather())
        above = np.maximum(self.parents, 0)
        return np.where(self.deleted, above, np.arange(len(above)))[ends]

    def predict(self, data: Any) -> np.ndarray:
        """Return each row's class."""
        return self.classes_[self.class_counts.argmax(axis=1)][self.nodes(data)]

    def predict_proba(self, data: Any) -> np.ndarray:
        """Return the class shares of the training rows at each row's node: rows x classes."""
        shares = self.class_counts / self.class_counts.sum(axis=1, keepdims=True)
        return shares.take(self.nodes(data), axis=0)

    def which_rule(self, data: Any) -> np.ndarray:
        """Return the position in :attr:`rules_` of the rule that fires for each row, or -1."""
        positions = np.full(len(self.parents), -1)
        positions[self.leaves] = np.arange(len(self.leaves))
        return positions[self.nodes(data)]

    def outcome(self, node: int) -> str:
        """Say what a node predicts, and for how many of its training rows that is right."""
        counts = self.class_counts[node]
        right, size = (f"{n:,.2f}".rstrip("0").rstrip(".") for n in (counts.max(), counts.sum()))
        if self.deleted[node]:
            return f"deleted ({size} unclassified)"
        return f"{self.target.categories[counts.argmax()]} ({right} of {size})"

    def to_text(self, max_depth: int | None = None) -> str:
        """Draw the tree as indented lines, down to ``max_depth``."""
        depths, leaf = depths_of(self.parents), is_leaf(self.parents)
        limit = depths.max() if max_depth is None else check_whole("max_depth", max_depth, 0)
        n_leaves, tests = subtree_sums(self.parents, leaf.astype(int)), self.vocabulary.texts()
        order, lines = depth_first(self.parents), []
        for node in order[depths[order] <= limit].tolist()[min(limit, depths.max(), 1) :]:
            line = "|   " * (depths[node] - 1) + (
                tests[self.conditions[node]] if node else "(always)"
            )
            if leaf[node] or depths[node] == limit:
                line += f": {self.outcome(node)}"
                line += "" if leaf[node] else f" ... {n_leaves[node]:,} leaves"
            lines.append(printable(line))
        return "\n".join(lines)

    def depth_within(self, n_nodes: int) -> int:
        """Return the greatest depth, at least 1, down to which there are at most ``n_nodes``."""
        totals = np.cumsum(np.bincount(depths_of(self.parents)))
        return max(int(np.searchsorted(totals, n_nodes, side="right")) - 1, 1)

    def save(self, path: PathLike) -> None:
        """Write the tree as JSON, which :func:`rulekit.load` reads."""
        parts = {
            **encode_vocabulary(self.vocabulary),
            "target": encode_record(self.target),
            "parents": self.parents.tolist(),
            "tests": self.conditions.tolist(),
            "class_counts": self.class_counts.tolist(),
            "deleted": np.flatnonzero(self.deleted).tolist(),
        }
        write_document("tree", parts, path, self.origin)

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Write a CASE expression that gives each row's class.

        Parameters
        ----------
        dialect : str, optional
            The engine, such as ``"postgres"``, ``"mysql"`` or ``"spark"``: any of SQLGlot's names.
            The default is standard SQL, which is not for MySQL, MariaDB, Spark or BigQuery.
        stored : {"typed", "text"}, optional
            How the database holds numbers and dates that were read from text. It is needed only
            where one expression cannot serve both.

        Returns
        -------
        str
        """
        from rulekit.trees.sql import tree_sql

        labels = [self.target.categories[k] for k in self.class_counts.argmax(axis=1)]
        nodes = self.parents, self.conditions, self.deleted, labels
        return tree_sql(self.vocabulary, *nodes, dialect, stored)

    @property
    def headline(self) -> str:
        leaves = "1 leaf" if self.n_leaves_ == 1 else f"{self.n_leaves_:,} leaves"
        return printable(f"Tree for {self.target.name}: {leaves}, depth {self.depth_}")

    def __repr__(self) -> str:
        return f"{self.headline}\n{self.to_text(self.depth_within(_LINES_SHOWN))}"

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(repr(self))}</pre>'

    @cached_property
    def _router(self) -> Router:
        return Router.of(self.vocabulary.entries, self.conditions, self.parents)


def _ends(data: Any, router: Router) -> np.ndarray:
    return router.nodes(as_frame(data))


def read_tree(document: Document) -> Tree:
    vocabulary, target = decode_conditions(document), decode_column(document["target"])
    if not isinstance(target, CategoricalColumn) or not target.categories:
        raise ValueError("its target has no classes")
    n_nodes = len(document["parents"])
    parents = read_numbers(document, "parents", within=range(-1, n_nodes))
    tests = read_numbers(document, "tests", (n_nodes,), range(-1, len(vocabulary)))
    require(n_nodes and (parents < np.arange(n_nodes)).all(), "a node comes before its parent")
    require(tests[0] < 0 and (np.minimum(parents, tests)[1:] >= 0).all(), "it has no single root")
    counts = read_numbers(document, "class_counts", (n_nodes, len(target.categories)))
    deleted = np.zeros(n_nodes, bool)
    deleted[read_numbers(document, "deleted", within=range(n_nodes))] = True
    require(not deleted[parents[1:]].any(), "a deleted branch has children")
    return Tree(
        vocabulary, target, parents.astype(np.int32), tests.astype(np.int32), counts, deleted
    )


def node_rules(tree: Tree, nodes: np.ndarray) -> RuleSet:
    """Write the path to each node as a rule for its majority class.

    Tests of one column merge into one condition. Conditions stand in the vocabulary's order of
    columns, which is the table's.
    """
    tests, ranks = (
        tree.vocabulary.entries,
        {name: j for j, name in enumerate(tree.vocabulary.columns)},
    )
    entries = [tree.target.condition([k]) for k in range(tree.class_counts.shape[1])]
    ids = {condition: i for i, condition in enumerate(entries)}
    paths: list[dict[Hashable, int]] = [{}]
    for parent, test in zip(tree.parents[1:].tolist(), tree.conditions[1:].tolist(), strict=True):
        path, condition = paths[parent], tests[test]
        rank = ranks[condition.name]
        merged: Condition = entries[path[rank]] & condition if rank in path else condition
        if ids.setdefault(merged, len(entries)) == len(entries):
            entries.append(merged)
        paths.append({**path, rank: ids[merged]})
    lists = [[i for _, i in sorted(paths[node].items())] for node in nodes.tolist()]
    counts = tree.class_counts[nodes]
    classes = counts.argmax(axis=1)
    return RuleSet(
        Conditions(entries),
        Ragged.from_lists(lists),
        Ragged.singles(classes),
        n_antecedent=counts.sum(axis=1),
        n_consequent=tree.class_counts[0, classes],
        n_both=counts.max(axis=1),
        n_rows=tree.class_counts[0].sum().item(),
        source=np.full(len(nodes), TREE, np.uint8),
        origin=tree.origin,
        reason=None if len(nodes) else "Every branch of the tree was deleted as a clash.",
    )
