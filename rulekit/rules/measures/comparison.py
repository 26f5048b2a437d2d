"""A rule against the simpler rules in its set."""

import numpy as np
import pandas as pd

from rulekit.core.ragged import Ragged
from rulekit.core.threads import spans
from rulekit.rules.counts import Counts
from rulekit.rules.measures.catalogue import HAHSLER, INF, measure
from rulekit.rules.measures.frequency import confidence, consequent_support

_RULES_A_BLOCK = 2**12


@measure(-1, 1, "Bayardo, Agrawal and Gunopulos 2000", compares=True)
def improvement(t: Counts, simpler: np.ndarray) -> np.ndarray:
    """`confidence - s`"""
    return confidence(t) - simpler


@measure(0, INF, "Balcázar 2013", compares=True)
def boost(t: Counts, simpler: np.ndarray) -> np.ndarray:
    """`confidence / s`"""
    return confidence(t) / simpler


@measure(0, INF, HAHSLER, aliases=("LIC",), compares=True)
def lift_increase(t: Counts, simpler: np.ndarray) -> np.ndarray:
    """Lift over the best simpler rule's lift, which equals boost"""
    return boost(t, simpler)


def simpler_confidence(t: Counts, antecedents: Ragged, consequents: Ragged) -> np.ndarray:
    """Return the best confidence among the rules with a proper subset of each antecedent.

    The rule with no conditions always takes part. Antecedents go into a prefix tree for each
    consequent, so that only subsets that begin some rule are visited, not all ``2 ** length``.
    """
    ids = np.sort(antecedents.padded(), axis=1)
    roots = consequents.groups()
    width = int(ids.max(initial=0)) + 1
    edges, ends = _prefix_tree(roots, ids, width)
    at_node = np.full(len(roots) + len(edges), np.nan)
    at_node[ends] = confidence(t)
    best = consequent_support(t)
    for block in spans(len(roots), _RULES_A_BLOCK):
        rules, nodes = np.arange(block.start, block.stop), roots[block]
        for column in ids.T:
            edge = edges.get_indexer(nodes * width + column[rules])
            found = (edge >= 0) & (column[rules] >= 0)
            rules = np.append(rules, rules[found])
            nodes = np.append(nodes, len(roots) + edge[found])
        proper = nodes != ends[rules]
        np.fmax.at(best, rules[proper], at_node[nodes[proper]])
    return best


def _prefix_tree(roots: np.ndarray, ids: np.ndarray, width: int) -> tuple[pd.Index, np.ndarray]:
    """Return the edges, as ``parent * width + id``, and the node at which each rule ends.

    Edge ``i`` leads to node ``len(roots) + i``.
    """
    ends, edges = roots.copy(), np.empty(0, np.int64)
    lengths = (ids >= 0).sum(axis=1)
    for depth in range(ids.shape[1]):
        going = np.flatnonzero(lengths > depth)
        steps = ids[going, depth - lengths[going]]  # the padding sorts first
        numbers, new = pd.factorize(ends[going] * width + steps)
        ends[going] = len(roots) + len(edges) + numbers
        edges = np.append(edges, new)
    return pd.Index(edges), ends
