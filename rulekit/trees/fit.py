"""Fitting a tree: code the table, grow, prune, and resolve clashes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError
from rulekit.core.sampling import scramble
from rulekit.discretize.coding import Coding
from rulekit.table.columns import Column
from rulekit.table.labelled import Labelled, LabelledRows, Scale
from rulekit.table.target import Target
from rulekit.trees.amounts import as_two_classes, node_figures
from rulekit.trees.coding import TreeTable, code_for_tree
from rulekit.trees.growth import Grown, grow
from rulekit.trees.labelling import label_branches
from rulekit.trees.pruning import Pruned, prune_pessimistic, prune_priced, prune_reduced_error
from rulekit.trees.settings import DEFAULTS, FOR_RULES, PRICED, TreeSettings
from rulekit.trees.shape import depth_first, is_leaf, subtree_sums
from rulekit.trees.training import class_weights, weigh_classes
from rulekit.trees.tree import AmountSums, Tree


@dataclass(frozen=True, eq=False)
class Fit:
    """A grown tree and what pruning made of it. It holds none of the rows."""

    grown: Grown
    coded: TreeTable
    target: Target
    settings: TreeSettings
    counts: np.ndarray  # of all the rows that were given for fitting, in the caller's weights
    amount: AmountSums | None = None  # likewise
    pruned: Pruned | None = None

    def tree(self) -> Tree:
        """Return the tree as pruned, with its clashes resolved."""
        tree, _ = self._labelled(
            np.ones(len(self.grown), bool) if self.pruned is None else self.pruned.kept
        )
        counts = tree.class_counts
        # A quotient that is exactly the threshold rounds to the same float, so 4 of 5 meet 0.8.
        weak = counts.max(axis=1) / counts.sum(axis=1) < self.settings.clash_threshold
        return replace(tree, deleted=weak & is_leaf(tree.parents))

    def unpruned(self) -> tuple[Tree, np.ndarray]:
        """Return the tree as grown, and the position in it of each grown node."""
        return self._labelled(np.ones(len(self.grown), bool))

    def pruning_trace(self) -> pd.DataFrame:
        """List each candidate for pruning, in the order in which they were judged."""
        if self.pruned is None:
            raise RulekitError("This tree was not pruned. Set pruning= to get a trace.")
        tree, positions = self.unpruned()
        rules = tree.paths_to(positions[self.pruned.candidates])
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
        counts, deleted = self.counts[nodes], np.zeros(len(nodes), bool)
        amount = self.amount and self.amount._replace(totals=self.amount.totals[nodes])
        tree = Tree(vocabulary, self.target, parents, conditions, counts, deleted, amount)
        return tree, positions[:-1]


def fit_coded(
    coding: Coding, target: Target, settings: TreeSettings = FOR_RULES, scale: Scale | None = None
) -> Fit:
    """Grow and prune on a coded table. Without a ``scale``, counts are sums of its own weights.

    >>> from rulekit.discretize.coding import code_table
    >>> from rulekit.table.columns import NumericColumn
    >>> from rulekit.table.labelled import label_rows
    >>> from rulekit.table.target import find_classes
    >>> loans = pd.DataFrame({"age": range(200), "bad": [k in range(0, 40, 3) for k in range(200)]})
    >>> target = find_classes(loans["bad"])
    >>> coding = code_table(label_rows(loans, target), [NumericColumn("age")])
    >>> fit_coded(coding, target).tree().node_rules(True).texts()
    ['IF age < 40 THEN bad = True']
    """
    coded = TreeTable.of(coding, settings, bool(target.direction))
    if not coded.class_counts.any():
        raise RulekitError(f"There are no rows with a value of {target.name!r} to grow a tree on.")
    if target.direction:
        # A mean of very few rows is mostly noise, and the more so the more groups there are to try.
        few = max(2, int(np.cbrt(coded.class_counts.sum())))
        least = settings.min_rows or few
        settings = replace(settings, min_rows=least, pruning=settings.pruning and "rates")
        shared = as_two_classes(coded, min(few, least))
        grown = grow(shared, settings)
        counts = grown.counts.sum(axis=1, keepdims=True)
        amount, dispersions = node_figures(coded, shared, grown, scale.unit if scale else 1)
    else:
        grown = grow(coded, settings)
        counts, amount, dispersions = grown.counts, None, np.ones(len(grown))
    pruned = None
    if settings.pruning in PRICED:
        pruned = prune_priced(grown, len(coded.features), settings, dispersions)
    elif settings.pruning == "pessimistic":
        pruned = prune_pessimistic(grown.parents, counts, settings.confidence)
    scale = scale or Scale(whole=bool((counts == np.rint(counts)).all()))
    coded = replace(coded, blocks=replace(coded.blocks, parts=[]))
    return Fit(grown, coded, target, settings, scale.undo(counts), amount, pruned)


def fit_rows(
    data: Labelled,
    columns: Sequence[Column],
    target: Target,
    settings: TreeSettings = DEFAULTS,
    pruning_set: Labelled | None = None,
) -> Fit:
    """Code the uncut ``columns``, and fit. Reduced-error pruning holds out rows if it must."""
    factors = class_weights(settings.class_weight, data, target)
    data = weigh_classes(data, factors)

    def fit_on(rows: Labelled) -> Fit:
        coding = code_for_tree(rows, columns, target, settings)
        return fit_coded(coding, target, settings, data.scale)

    if settings.pruning != "reduced_error":
        if pruning_set is not None:
            raise RulekitError("A pruning set is used only with pruning='reduced_error'.")
        return fit_on(data)
    growing, held_out = data, pruning_set and weigh_classes(pruning_set, factors)
    if held_out is None:
        growing, held_out = (_share(data, settings, held) for held in (False, True))
    fit = fit_on(growing)
    (tree, positions), grown = fit.unpruned(), fit.grown
    judged = subtree_sums(tree.parents, held_out.parts.map(_count_ends, tree).sum())[positions]
    counts = fit.counts if pruning_set is not None else data.scale.undo(grown.counts + judged)
    pruned = prune_reduced_error(grown.parents, grown.counts, judged)
    return replace(fit, counts=counts, pruned=pruned)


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
