"""Fitting a tree: code the table, grow, prune, and resolve clashes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError
from rulekit.core.sampling import scramble
from rulekit.table.columns import CategoricalColumn, Column
from rulekit.table.labelled import Labelled, LabelledRows, label_rows
from rulekit.trees.coding import TreeTable, code_for_tree
from rulekit.trees.growth import Grown, grow
from rulekit.trees.labelling import label_branches
from rulekit.trees.pruning import Pruned, prune_pessimistic, prune_reduced_error
from rulekit.trees.settings import TreeSettings
from rulekit.trees.shape import depth_first, is_leaf, subtree_sums
from rulekit.trees.tree import Tree, node_rules

DEFAULTS = TreeSettings()


def fit_tree(
    data: Any,
    columns: Sequence[Column],
    target: CategoricalColumn,
    settings: TreeSettings = DEFAULTS,
    weights: Any = None,
) -> Tree:
    """Fit a tree to a frame, or partitions of one, that holds ``target``. ``columns`` are uncut.

    Rows without a class are skipped.

    >>> from rulekit.table.roles import assign_roles
    >>> from rulekit.table.target import find_classes
    >>> frame = pd.DataFrame({"age": [20, 25, 50, 60] * 5, "buys": ["no", "no", "yes", "yes"] * 5})
    >>> columns, target = assign_roles(frame[["age"]]).columns, find_classes(frame["buys"]).column
    >>> fit_tree(frame, columns, target).rules_.texts()
    ['IF age < 50 THEN buys = no', 'IF age >= 50 THEN buys = yes']
    """
    return fit_rows(label_rows(data, target, weights), columns, target, settings).tree()


@dataclass(frozen=True, eq=False)
class Fit:
    """A grown tree and what pruning made of it. It holds none of the rows."""

    grown: Grown
    coded: TreeTable
    target: CategoricalColumn
    counts: np.ndarray  # of all the rows that were given for fitting, in the caller's weights
    clash_threshold: float = 0.0
    pruned: Pruned | None = None

    def tree(self) -> Tree:
        """Return the tree as pruned, with its clashes resolved."""
        tree, _ = self._labelled(
            np.ones(len(self.grown), bool) if self.pruned is None else self.pruned.kept
        )
        counts = tree.class_counts
        # A quotient that is exactly the threshold rounds to the same float, so 4 of 5 meet 0.8.
        weak = counts.max(axis=1) / counts.sum(axis=1) < self.clash_threshold
        return replace(tree, deleted=weak & is_leaf(tree.parents))

    def unpruned(self) -> tuple[Tree, np.ndarray]:
        """Return the tree as grown, and the position in it of each grown node."""
        return self._labelled(np.ones(len(self.grown), bool))

    def pruning_trace(self) -> pd.DataFrame:
        """List each candidate for pruning, in the order in which they were judged."""
        if self.pruned is None:
            raise RulekitError("This tree was not pruned. Set pruning= to get a trace.")
        tree, positions = self.unpruned()
        rules = node_rules(tree, positions[self.pruned.candidates])
        columns = {
            "node": rules.to_frame()["antecedent"],
            "n_rows": rules.n_antecedent,
            "own_errors": self.pruned.own,
            "backed_up_errors": self.pruned.backed_up,
            "pruned": self.pruned.cut,
        }
        return pd.DataFrame(columns)

    def _labelled(self, kept: np.ndarray) -> tuple[Tree, np.ndarray]:
        positions = np.append(np.cumsum(kept) - 1, -1)  # the last serves for the root's parent
        nodes = np.flatnonzero(kept)[depth_first(positions[self.grown.parents[kept]])]
        positions[nodes] = np.arange(len(nodes))
        parents = positions[self.grown.parents[nodes]].astype(np.int32)
        vocabulary, conditions = label_branches(self.grown, nodes, self.coded)
        deleted = np.zeros(len(nodes), bool)
        tree = Tree(vocabulary, self.target, parents, conditions, self.counts[nodes], deleted)
        return tree, positions[:-1]


def fit_rows(
    data: Labelled,
    columns: Sequence[Column],
    target: CategoricalColumn,
    settings: TreeSettings,
    pruning_set: Labelled | None = None,
) -> Fit:
    """Grow and prune. Reduced-error pruning holds out rows if it has no ``pruning_set``."""
    if pruning_set is not None and settings.pruning != "reduced_error":
        raise RulekitError("A pruning set is used only with pruning='reduced_error'.")
    growing, held_out = data, pruning_set
    if settings.pruning == "reduced_error" and pruning_set is None:
        growing, held_out = (_share(data, settings, held) for held in (False, True))
    coded = code_for_tree(growing, columns, settings)
    if not coded.class_counts.any():
        raise RulekitError(f"There are no rows with a value of {target.name!r} to grow a tree on.")
    grown = grow(coded, settings)
    coded = replace(coded, blocks=replace(coded.blocks, parts=[]))
    fit = Fit(grown, coded, target, data.scale.undo(grown.counts), settings.clash_threshold)
    if held_out is not None:
        tree, positions = fit.unpruned()
        ends = held_out.parts.map(_count_ends, tree).sum()
        judged = subtree_sums(tree.parents, ends)[positions]
        counts = fit.counts if pruning_set is not None else data.scale.undo(grown.counts + judged)
        return replace(
            fit, counts=counts, pruned=prune_reduced_error(grown.parents, grown.counts, judged)
        )
    if settings.pruning is None:
        return fit
    subtrees = settings.pruning == "subtree"
    return replace(
        fit, pruned=prune_pessimistic(grown.parents, grown.counts, settings.confidence, subtrees)
    )


def _share(data: Labelled, settings: TreeSettings, held: bool) -> Labelled:
    """Keep the pruning rows or the others, by their number in the whole table."""
    firsts = np.cumsum([0, *data.lengths[:-1]]).tolist()
    shared = (settings.pruning_share, int(settings.seed), held)
    return replace(data, parts=data.parts.map(_share_part, *shared, each=firsts))


def _share_part(
    rows: LabelledRows, first: int, share: float, seed: int, held: bool
) -> LabelledRows:
    numbers = first + np.arange(len(rows.y))
    # The first row always stays, so that the tiniest table has something to grow on.
    return rows.only(((scramble(numbers, seed) < share * 2**64) & (numbers > 0)) == held)


def _count_ends(rows: LabelledRows, tree: Tree) -> np.ndarray:
    return rows.tally(tree.nodes(rows.frame), *tree.class_counts.shape)
