"""Post-pruning: from the bottom up, a node's own error against that backed up from its children."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet
from rulekit.table.labelled import bits_of
from rulekit.trees.growth import Grown
from rulekit.trees.settings import TreeSettings
from rulekit.trees.shape import is_leaf, levels_of, n_children

# In bits, times the cube root of the root's bits: in a large table, a real split can be trivial.
_SPLIT_PRICE = 0.3
_FEW_ROWS = 30  # up to here the confidence limit alone is strict, and a price would leave no tree
_HALVINGS = 24  # of the range in which the price for a number of leaves is sought
_TIE = 1e-9


class Pruned(NamedTuple):
    """The nodes that stay, and the candidates in the order in which they were judged."""

    kept: np.ndarray  # bool
    candidates: np.ndarray
    own: np.ndarray  # each candidate's error as a leaf
    backed_up: np.ndarray
    cut: np.ndarray  # bool


def upper_error_rate(sizes: np.ndarray, right: np.ndarray, confidence: float) -> np.ndarray:
    """Return the error rate at which so few errors would have the probability ``confidence``."""
    from scipy.special import betaincinv

    return np.where(right > 0, betaincinv(sizes - right + 1, right, 1 - confidence), 1.0)


def prune_pessimistic(parents: np.ndarray, counts: np.ndarray, confidence: float) -> Pruned:
    """Prune by an upper confidence limit on the training errors (Quinlan 1993).

    >>> counts = np.array([[15.0, 1], [6, 0], [9, 0], [0, 1]])
    >>> pruned = prune_pessimistic(np.array([-1, 0, 0, 0]), counts, 0.25)
    >>> pruned.own.round(2).tolist(), pruned.backed_up.round(2).tolist(), pruned.cut.tolist()
    ([2.55], [3.27], [True])
    """
    return _prune(parents, _upper_errors(counts, confidence), np.zeros(len(parents)), False)


def prune_priced(
    grown: Grown, n_columns: int, settings: TreeSettings, dispersions: np.ndarray
) -> Pruned:
    """Keep the subtrees that save more bits than their splits cost.

    A split costs what it takes to name, which is about what the best of so many useless splits
    gains by luck. Errors alone would not do: a split that takes a rare class from 2% to 30% saves
    none. Under ``"subtree"`` an error counts as one more bit, which makes predictions better.
    ``dispersions`` says by how much luck is smaller at each node than for rows of whole classes.
    """
    parents, counts = grown.parents, grown.counts
    losses, further = bits_of(counts), np.maximum(n_children(parents) - 1, 0)
    trivial = _SPLIT_PRICE * np.cbrt(losses[0] / dispersions[0])
    # Each further branch brings a rate for all classes but one; past the first, each costs a bit.
    rates = further * (np.count_nonzero(counts, axis=1) - 1) - 1
    naming = grown.costs + np.log2(max(n_columns, 1)) + rates
    prices = np.where(further, dispersions * (naming + further * trivial), 0)
    if settings.pruning == "subtree":
        if counts[0].sum() <= _FEW_ROWS:
            losses, prices = 0 * losses, 0 * prices
        elif not (by_rates := _prune(parents, losses, prices, True)).kept[1:].any():
            return by_rates  # between even classes, pure noise would save errors
        losses += _upper_errors(counts, settings.confidence)

    def pruned_at(surcharge: float) -> Pruned:
        return _prune(parents, losses, prices + further * surcharge, True)

    def too_large(pruned: Pruned) -> bool:
        n_leaves = 1 + further[np.unique(parents[pruned.kept][1:])].sum()
        return n_leaves > (settings.max_leaves or np.inf)

    if not too_large(pruned := pruned_at(0)):
        return pruned
    low, high = 0.0, losses[0]
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if too_large(pruned_at(middle)) else (low, middle)
    return pruned_at(high)


def prune_reduced_error(parents: np.ndarray, counts: np.ndarray, held_out: np.ndarray) -> Pruned:
    """Prune by the errors on a pruning set, whose class counts at each node are ``held_out``."""
    stopped = held_out.copy()  # the rows that reach a node and none of its children
    np.subtract.at(stopped, parents[1:], held_out[1:])
    return _prune(parents, _errors(counts, held_out), _errors(counts, stopped), False)


def _upper_errors(counts: np.ndarray, confidence: float) -> np.ndarray:
    sizes = counts.sum(axis=1)
    return sizes * upper_error_rate(sizes, counts.max(axis=1), confidence)


def _errors(counts: np.ndarray, judged: np.ndarray) -> np.ndarray:
    return judged.sum(axis=1) - judged[np.arange(len(counts)), counts.argmax(axis=1)]


def _prune(parents: np.ndarray, own: np.ndarray, extra: np.ndarray, subtrees: bool) -> Pruned:
    """Make a leaf of each candidate that is no worse as one. One that stays split adds ``extra``.

    With ``subtrees`` every node is a candidate, and otherwise those whose children are all leaves.
    """
    leaf, levels = is_leaf(parents), levels_of(parents)
    backed_up, blocked = extra.astype(np.float64), np.zeros(len(parents), bool)
    judged = [np.empty(0, np.int64)]
    for level in reversed(levels):
        np.add.at(backed_up, parents[level], np.where(leaf[level], own[level], backed_up[level]))
        blocked[parents[level[~leaf[level]]]] = not subtrees
        above = np.unique(parents[level])
        judged.append(above := above[~blocked[above]])
        leaf[above] = own[above] <= backed_up[above] * (1 + _TIE)
    kept = np.ones(len(parents), bool)
    for level in levels:
        kept[level] = kept[parents[level]] & ~leaf[parents[level]]
    nodes = np.concatenate(judged)
    return Pruned(kept, nodes, own[nodes], backed_up[nodes], leaf[nodes])


def simplify(rules: RuleSet, data: Any, confidence: float, weights: Any = None) -> RuleSet:
    """Drop conditions one at a time, while a rule's pessimistic error rate does not rise.

    ``data`` holds the target too. Rules that become the same are kept once.
    """
    rules = rules.evaluate(data, counts=weights)
    sides, active = rules.antecedents.padded(), np.flatnonzero(rules.antecedents.lengths > 1)
    rates = _error_rates(rules, confidence)
    while len(active):
        longer = Ragged.from_padded(sides[active])
        owners = active[longer.owners]
        shorter = replace(rules[owners], antecedents=longer.dropping_one())
        new_rates = _error_rates(shorter.evaluate(data, counts=weights), confidence)
        best = np.lexsort((new_rates, owners))[longer.offsets[:-1]]
        best = best[new_rates[best] <= rates[active]]
        active = owners[best]
        rates[active] = new_rates[best]
        sides[active] = np.where(sides[active] == longer.ids[best, None], -1, sides[active])
        active = active[(sides[active] >= 0).sum(axis=1) > 1]
    rules = replace(rules, antecedents=Ragged.from_padded(sides))
    same = rule_numbers(rules.antecedents, rules.consequents)
    return rules[firsts(same)].evaluate(data, counts=weights)


def _error_rates(rules: RuleSet, confidence: float) -> np.ndarray:
    return upper_error_rate(rules.counts.n_antecedent, rules.counts.n_both, confidence)
