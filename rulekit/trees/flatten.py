"""Turning the paths of a tree into rules, and dropping the conditions that add nothing."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rulekit.core.ragged import Ragged, firsts, number_rows
from rulekit.rules.ruleset import TREE, RuleSet
from rulekit.table.columns import Condition
from rulekit.table.vocabulary import Conditions
from rulekit.trees.pruning import upper_error_rate

if TYPE_CHECKING:
    from rulekit.trees.tree import Tree


def node_rules(tree: "Tree", nodes: np.ndarray) -> RuleSet:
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
    same = number_rows(np.c_[rules.antecedents.groups(), rules.consequents.groups()])
    return rules[firsts(same)].evaluate(data, weights)


def _error_rates(rules: RuleSet, confidence: float) -> np.ndarray:
    return upper_error_rate(rules.counts.n_antecedent, rules.counts.n_both, confidence)
