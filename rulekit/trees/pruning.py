"""Post-pruning: from the bottom up, a node's own error against that backed up from its children."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet
from rulekit.trees.shape import is_leaf, levels_of

# In errors, times the cube root of the root's errors: more rows give chance more splits to try.
_LEAF_COST = 0.17
_FEW_ROWS = 30  # up to here the confidence limit alone is strict, and a cost would leave no tree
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


def prune_pessimistic(
    parents: np.ndarray, counts: np.ndarray, confidence: float, subtrees: bool
) -> Pruned:
    """Prune by an upper confidence limit on the training errors (Quinlan 1993).

    With ``subtrees``, any node may become a leaf, and every leaf must also earn its place.

    >>> counts = np.array([[15.0, 1], [6, 0], [9, 0], [0, 1]])
    >>> pruned = prune_pessimistic(np.array([-1, 0, 0, 0]), counts, 0.25, False)
    >>> pruned.own.round(2).tolist(), pruned.backed_up.round(2).tolist(), pruned.cut.tolist()
    ([2.55], [3.27], [True])
    """
    sizes = counts.sum(axis=1)
    errors = sizes * upper_error_rate(sizes, counts.max(axis=1), confidence)
    if subtrees and sizes[0] > _FEW_ROWS:
        errors += _LEAF_COST * np.cbrt(sizes[0] - counts[0].max())
    return _prune(parents, errors, _errors_of_stopped(parents, counts, counts), subtrees)


def prune_reduced_error(parents: np.ndarray, counts: np.ndarray, held_out: np.ndarray) -> Pruned:
    """Prune by the errors on a pruning set, whose class counts at each node are ``held_out``."""
    stopped = _errors_of_stopped(parents, counts, held_out)
    return _prune(parents, _errors(counts, held_out), stopped, subtrees=False)


def _errors(counts: np.ndarray, judged: np.ndarray) -> np.ndarray:
    return judged.sum(axis=1) - judged[np.arange(len(counts)), counts.argmax(axis=1)]


def _errors_of_stopped(parents: np.ndarray, counts: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Count a node's errors on the rows that reach it and none of its children."""
    stopped = judged.copy()
    np.subtract.at(stopped, parents[1:], judged[1:])
    return _errors(counts, stopped)


def _prune(parents: np.ndarray, own: np.ndarray, stopped: np.ndarray, subtrees: bool) -> Pruned:
    """Make a leaf of each candidate that is no worse as one."""
    leaf, levels = is_leaf(parents), levels_of(parents)
    backed_up, blocked = stopped.astype(np.float64), np.zeros(len(parents), bool)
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
    rules = rules.evaluate(data, weights)
    sides, active = rules.antecedents.padded(), np.flatnonzero(rules.antecedents.lengths > 1)
    rates = _error_rates(rules, confidence)
    while len(active):
        longer = Ragged.from_padded(sides[active])
        owners = active[longer.owners]
        shorter = replace(rules[owners], antecedents=longer.dropping_one())
        new_rates = _error_rates(shorter.evaluate(data, weights), confidence)
        best = np.lexsort((new_rates, owners))[longer.offsets[:-1]]
        best = best[new_rates[best] <= rates[active]]
        active = owners[best]
        rates[active] = new_rates[best]
        sides[active] = np.where(sides[active] == longer.ids[best, None], -1, sides[active])
        active = active[(sides[active] >= 0).sum(axis=1) > 1]
    rules = replace(rules, antecedents=Ragged.from_padded(sides))
    same = rule_numbers(rules.antecedents, rules.consequents)
    return rules[firsts(same)].evaluate(data, weights)


def _error_rates(rules: RuleSet, confidence: float) -> np.ndarray:
    return upper_error_rate(rules.counts.n_antecedent, rules.counts.n_both, confidence)
