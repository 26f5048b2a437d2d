"""A fitted tree, as flat arrays."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError, check_whole
from rulekit.core.files import PathLike
from rulekit.core.frames import TableLike
from rulekit.core.markup import for_notebook, printable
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
from rulekit.rules.text import ALWAYS
from rulekit.table.columns import Condition, NumericColumn, source_of
from rulekit.table.target import Target
from rulekit.table.vocabulary import Conditions
from rulekit.trees.routes import Router
from rulekit.trees.shape import depth_first, depth_within, depths_of, is_leaf, subtree_sums

_LINES_SHOWN = 60


class AmountSums(NamedTuple):
    """What a tree knows of an outcome that is an amount."""

    totals: np.ndarray  # of the rows at each node
    has_negatives: bool


@documented
@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A fitted tree, which predicts a class or the mean of an amount without scikit-learn.

    It comes from ``EntropyTree.tree_``, ``Analysis.tree`` or :func:`rulekit.load`. A row goes to
    the child whose condition it meets. Where it meets none, or that child is a deleted branch, it
    gets the prediction of the node that it has reached.

    Nodes are numbered as the lines of :meth:`to_text` are, from 1. Node 0 is the root.

    Examples
    --------
    >>> import rulekit as rk
    >>> X = pd.DataFrame({"colour": ["red"] * 3 + ["blue"] * 2})
    >>> tree = rk.EntropyTree(pruning=None).fit(X, ["yes"] * 3 + ["no"] * 2).tree_
    >>> print(tree.to_text())
    colour = blue: no (2 of 2)
    colour = red: yes (3 of 3)
    >>> new = pd.DataFrame({"colour": ["blue", "green"]})
    >>> tree.predict(new).tolist(), tree.predict_proba(new).tolist(), tree.which_rule(new).tolist()
    (['no', 'yes'], [[1.0, 0.0], [0.4, 0.6]], [0, -1])
    >>> tree.importances()
    {'colour': 1.0}
    >>> tree.save("tree.json")
    >>> rk.load("tree.json").to_sql() == tree.to_sql()
    True
    """

    vocabulary: Conditions
    target: Target
    parents: np.ndarray  # int32; -1 for the root
    conditions: np.ndarray  # int32: the id of the test that leads to each node; -1 for the root
    class_counts: np.ndarray  # nodes x classes, of which an amount has one; float64 if not whole
    deleted: np.ndarray  # bool: a leaf whose clash was resolved by deleting the branch
    amount: AmountSums | None = None
    origin: str | None = None  # the file that the rows came from, which no write may replace

    @cached_property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of :meth:`predict_proba`. An amount has none."""
        return pd.Series(() if self.amount else self.target.classes.categories).to_numpy()

    @cached_property
    def predictions(self) -> np.ndarray:
        """Each node's mean, or its commonest class; the first of them in a tie."""
        if self.amount:
            return self.amount.totals / self.class_counts[:, 0]
        return self.classes_[self.class_counts.argmax(axis=1)]

    @cached_property
    def leaves(self) -> np.ndarray:
        """The node behind each of :attr:`rules_`."""
        return np.flatnonzero(is_leaf(self.parents) & ~self.deleted)

    @property
    def n_leaves_(self) -> int:
        """The number of leaves, without deleted branches."""
        return len(self.leaves)

    @property
    def depth_(self) -> int:
        """The most tests on a path."""
        return int(depths_of(self.parents).max())

    @property
    def n_unclassified_(self) -> float:
        """The training rows in deleted branches."""
        return self.class_counts[self.deleted].sum().item()

    @cached_property
    def rules_(self) -> RuleSet:
        """One rule for each leaf, in the order of :meth:`to_text`."""
        rules = self.paths_to(self.leaves)
        reason = None if len(rules) else "Every branch of the tree was deleted as a clash."
        return replace(rules, reason=reason)

    def node_rules(self, positive: Any = None) -> RuleSet:
        """Return a rule for every node at which a class is commoner than in the whole table.

        Inner nodes give the broad rules, and a rare class gets rules where it is no majority.

        Parameters
        ----------
        positive : label, optional
            The class. By default there are rules for every class. For an amount, they are for the
            nodes whose mean is high, or low if that was asked for.

        Returns
        -------
        RuleSet
            The rules in the order of :meth:`to_text`. They overlap.

        Examples
        --------
        >>> import rulekit as rk
        >>> loans = pd.DataFrame({"home": ["rented"] * 60 + ["owned"] * 140})
        >>> tree = rk.EntropyTree().fit(loans, ["bad"] * 20 + ["good"] * 180).tree_
        >>> tree.node_rules("bad").texts()
        ['IF home = rented THEN class = bad']
        """
        if self.amount and positive is not None:
            raise RulekitError(f"{self.target.name!r} is an amount. Leave positive= out.")
        rates = self._sums / self.class_counts.sum(axis=1, keepdims=True)
        above = (rates - rates[0]) * (self.target.direction or 1) > 0
        if positive is not None:
            above &= np.arange(self.target.n_classes) == self.target.code_of(positive)
        rules = self.paths_to(*np.nonzero(above & ~self.deleted[:, None]))
        return replace(rules, reason=None if len(rules) else "The tree has no such node.")

    def paths_to(self, nodes: np.ndarray, classes: np.ndarray | None = None) -> RuleSet:
        """Write the path to each node as a rule, for the class of that number or its majority.

        Tests of one column merge into one condition. Conditions stand in the table's order.

        Parameters
        ----------
        nodes : numpy.ndarray of int
            The numbers of the nodes.
        classes : numpy.ndarray of int, optional
            For each node, a position in ``classes_``.

        Returns
        -------
        RuleSet
        """
        tests, entries = self.vocabulary.entries, list(self.target.conditions)
        ranks = {name: j for j, name in enumerate(self.vocabulary.columns)}
        ids = {condition: i for i, condition in enumerate(entries)}
        paths: list[dict[Hashable, int]] = [{}]
        for parent, test in np.column_stack([self.parents, self.conditions])[1:].tolist():
            path, condition = paths[parent], tests[test]
            rank = ranks[condition.name]
            merged: Condition = entries[path[rank]] & condition if rank in path else condition
            if ids.setdefault(merged, len(entries)) == len(entries):
                entries.append(merged)
            paths.append({**path, rank: ids[merged]})
        counts = self.class_counts[nodes]
        classes = counts.argmax(axis=1) if classes is None else classes
        return RuleSet(
            Conditions(entries),
            Ragged.from_lists([[i for _, i in sorted(paths[k].items())] for k in nodes.tolist()]),
            Ragged.singles(classes),
            n_antecedent=counts.sum(axis=1),
            n_consequent=self._sums[0, classes],
            n_both=self._sums[nodes, classes],
            n_rows=self.class_counts[0].sum().item(),
            source=np.full(len(nodes), TREE, np.uint8),
            origin=self.origin,
            direction=self.target.direction,
            has_negatives=bool(self.amount and self.amount.has_negatives),
            has_target=True,
        )

    def nodes(self, data: TableLike) -> np.ndarray:
        """Find the node whose prediction each row gets.

        Parameters
        ----------
        data : table
            As for :meth:`predict`.

        Returns
        -------
        numpy.ndarray
        """
        ends = np.concatenate(Partitions.of(data).map(self._router.ends).gather())
        above = np.maximum(self.parents, 0)
        return np.where(self.deleted, above, np.arange(len(above)))[ends]

    def predict(self, data: TableLike) -> np.ndarray:
        """Predict the outcome of each row.

        Parameters
        ----------
        data : table
            A pandas, Polars, Arrow or Dask table with the columns that the tree tests.

        Returns
        -------
        numpy.ndarray
            Each row's class, or the mean of the amount at its node.
        """
        return self.predictions[self.nodes(data)]

    def predict_proba(self, data: TableLike) -> np.ndarray:
        """Give each row the class shares of the training rows at its node.

        Parameters
        ----------
        data : table
            As for :meth:`predict`.

        Returns
        -------
        numpy.ndarray of shape (rows, classes)
            The columns are in the order of ``classes_``.
        """
        if self.amount:
            raise RulekitError(f"{self.target.name!r} is an amount. predict() gives its mean.")
        shares = self.class_counts / self.class_counts.sum(axis=1, keepdims=True)
        return shares.take(self.nodes(data), axis=0)

    def which_rule(self, data: TableLike) -> np.ndarray:
        """Find the rule behind each prediction.

        Parameters
        ----------
        data : table
            As for :meth:`predict`.

        Returns
        -------
        numpy.ndarray
            A position in ``rules_`` for each row, or -1 if the row reaches no leaf.
        """
        positions = np.full(len(self.parents), -1)
        positions[self.leaves] = np.arange(len(self.leaves))
        return positions[self.nodes(data)]

    def importances(self) -> dict[Hashable, float]:
        """Divide the tree's gain among the columns that it tests.

        Returns
        -------
        dict
            Each column's share of the entropy, or of the squared error, that the splits remove.
        """
        sizes = self.class_counts.sum(axis=1)
        rates = self._sums / sizes[:, None]
        own, above = rates[1:], rates[self.parents[1:]]
        changes = (own - above) ** 2 if self.amount else own * np.log2(_ratio(own, above))
        gains = dict.fromkeys(map(source_of, self.vocabulary.columns), 0.0)
        for test, gain in zip(self.conditions[1:], sizes[1:] * changes.sum(axis=1), strict=True):
            gains[source_of(self.vocabulary.entries[test].name)] += max(float(gain), 0.0)
        total = sum(gains.values()) or 1
        return {name: gain / total for name, gain in gains.items()}

    def outline(self, max_depth: int | None = None) -> dict[int, str]:
        """List the nodes of a drawing, and what is written at the ends of its branches.

        Parameters
        ----------
        max_depth : int, optional
            A branch that goes deeper ends here, with its number of leaves.

        Returns
        -------
        dict
            By node, its prediction and its training rows; nothing if its children follow it.
        """
        depths, leaf = depths_of(self.parents), is_leaf(self.parents)
        limit = depths.max() if max_depth is None else check_whole("max_depth", max_depth, 0)
        n_leaves, texts = subtree_sums(self.parents, leaf.astype(int)), {}
        for node in np.flatnonzero(depths <= limit).tolist():
            more = "" if leaf[node] else f" ... {n_leaves[node]:,} leaves"
            texts[node] = self._outcome(node) + more if leaf[node] or depths[node] == limit else ""
        return texts

    def _outcome(self, node: int) -> str:
        counts = self.class_counts[node]
        right, size = (f"{n:,.2f}".rstrip("0").rstrip(".") for n in (counts.max(), counts.sum()))
        if self.amount:
            mean = self.predictions[node]
            # Three digits of the mean, and as many of the range of all the means.
            least = min(abs(mean) or np.inf, np.ptp(self.predictions) or np.inf)
            decimals = max(2 - math.floor(math.log10(least)), 0) if least < np.inf else 0
            return f"mean {mean:,.{decimals}f} ({size} row{'s' * (size != '1')})"
        if self.deleted[node]:
            return f"deleted ({size} unclassified)"
        return f"{self.target.classes.categories[counts.argmax()]} ({right} of {size})"

    def to_text(self, max_depth: int | None = None) -> str:
        """Draw the tree as indented lines.

        Parameters
        ----------
        max_depth : int, optional
            A branch that goes deeper is shown by its number of leaves.

        Returns
        -------
        str
        """
        depths, tests, lines = depths_of(self.parents), self.vocabulary.texts(), []
        for node, end in self.outline(max_depth).items():
            if node or end:  # the root has a line only if it is all there is
                indent = "|   " * (depths[node] - 1)
                test = indent + tests[self.conditions[node]] if node else ALWAYS
                lines.append(printable(f"{test}: {end}" if end else test))
        return "\n".join(lines)

    def save(self, path: PathLike) -> None:
        """Write the tree as JSON, which :func:`rulekit.load` reads.

        Parameters
        ----------
        path : str or Path
            The file to write. The one that the tree was grown on is refused.
        """
        parts = {
            **encode_vocabulary(self.vocabulary),
            "target": encode_record(self.target.column),
            "parents": self.parents.tolist(),
            "tests": self.conditions.tolist(),
            "class_counts": self.class_counts.tolist(),
            "deleted": np.flatnonzero(self.deleted).tolist(),
        }
        if self.amount:
            parts["totals"], parts["direction"] = self.amount.totals.tolist(), self.target.direction
            parts["has_negatives"] = self.amount.has_negatives
        write_document("tree", parts, path, self.origin)

    def to_sql(self, dialect: str | None = None, *, stored: str | None = None) -> str:
        """Write the tree as SQL.

        Parameters
        ----------
        {sql}

        Returns
        -------
        str
            A CASE expression that gives what :meth:`predict` gives.
        """
        from rulekit.export.sql import first_match_sql

        classes, winners = self.target.classes.categories, self.class_counts.argmax(axis=1)
        labels = self.predictions if self.amount else np.array(classes, object)[winners]
        # One flat CASE, as engines limit nesting. Children come first, so a row that meets none
        # of them gets their parent's label, and a child with that same label needs no branch.
        differs = (labels != labels[self.parents]) & ~self.deleted & (self.parents >= 0)
        nodes = np.flatnonzero(differs)[::-1]
        paths = self.paths_to(nodes)
        cases = paths.vocabulary, paths.antecedents, labels[nodes], labels[0]
        return first_match_sql(*cases, dialect, stored)

    @property
    def headline(self) -> str:
        leaves = "1 leaf" if self.n_leaves_ == 1 else f"{self.n_leaves_:,} leaves"
        return printable(f"Tree for {self.target.name}: {leaves}, depth {self.depth_}")

    def __repr__(self) -> str:
        return f"{self.headline}\n{self.to_text(depth_within(self.parents, _LINES_SHOWN))}"

    def _repr_html_(self) -> str:
        return for_notebook(f"<pre>{escape(repr(self))}</pre>")

    @property
    def _sums(self) -> np.ndarray:
        """What each node's rows add up to, for each consequent."""
        return self.amount.totals[:, None] if self.amount else self.class_counts

    @cached_property
    def _router(self) -> Router:
        return Router.of(self.vocabulary.entries, self.conditions, self.parents)


def _ratio(shares: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.divide(shares, others, np.ones_like(shares), where=shares * others > 0)


def read_tree(document: Document) -> Tree:
    """Undo :meth:`Tree.save`."""
    vocabulary, column = decode_conditions(document), decode_column(document["target"])
    n_nodes, amount = len(document["parents"]), None
    if isinstance(column, NumericColumn):
        target = Target.of_intervals(column, document.get("direction", 0))
        require(target.direction in (-1, 0, 1), "'direction' has a bad value")
    else:
        target = Target(column, np.array(column.categories, object))
    if target.direction:
        amount = AmountSums(np.array(document["totals"], float), bool(document["has_negatives"]))
        fits = amount.totals.shape == (n_nodes,) and np.isfinite(amount.totals).all()
        require(fits, "'totals' has a bad number")
    require(target.conditions, "its target has no classes")
    parents = read_numbers(document, "parents", within=range(-1, n_nodes))
    tests = read_numbers(document, "tests", (n_nodes,), range(-1, len(vocabulary)))
    require(n_nodes and (parents < np.arange(n_nodes)).all(), "a node comes before its parent")
    require(tests[0] < 0 and (np.minimum(parents, tests)[1:] >= 0).all(), "it has no single root")
    require((depth_first(parents) == np.arange(n_nodes)).all(), "its nodes are out of order")
    counts = read_numbers(document, "class_counts", (n_nodes, len(target.conditions)))
    deleted = np.zeros(n_nodes, bool)
    deleted[read_numbers(document, "deleted", within=range(n_nodes))] = True
    require(not deleted[parents[1:]].any(), "a deleted branch has children")
    parents, tests = parents.astype(np.int32), tests.astype(np.int32)
    return Tree(vocabulary, target, parents, tests, counts, deleted, amount)
