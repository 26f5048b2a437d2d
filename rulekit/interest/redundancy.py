"""Folding away rules that say nothing that another rule does not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged, firsts, number_rows
from rulekit.interest._redundancy import find_host
from rulekit.interest.coverage import Coverage
from rulekit.interest.tradeoff import frontier
from rulekit.rules.matching import count_rows
from rulekit.rules.ruleset import TREE, RuleSet

MIN_Z = 1.645  # a condition must raise confidence by more than chance would at the 5% level
NEAR_DUPLICATE = 0.9  # Jaccard overlap
MOST_RULES = 2000
_FEW_ROWS = 200  # with fewer, hardly a condition could pass MIN_Z, so any gain counts
_LEADERS = 20

SIMPLER, ALIKE, MIRRORED = "no better than a simpler rule", "nearly the same rows", "mirrored"


@dataclass(frozen=True, eq=False)
class Folding:
    kept: Coverage
    folded: RuleSet  # with `under`, a position in kept.rules, and `why`
    n_found: int


def required_z(n_rows: float) -> float:
    """Return the z-score by which a rule must beat its simpler versions.

    >>> required_z(5000)
    1.645
    """
    return MIN_Z if n_rows >= _FEW_ROWS else 1e-9


def advantage(hits: Any, size: Any, wider_hits: Any, wider_size: Any) -> np.ndarray:
    """Return the z-score of a rule's hits, were its rows drawn at random from a wider rule's.

    >>> advantage(np.array([31.0]), 35, 44, 56).round(2).tolist()
    [2.33]
    """
    with np.errstate(all="ignore"):
        rate = wider_hits / wider_size
        variance = size * rate * (1 - rate) * (wider_size - size) / (wider_size - 1)
        return np.where(variance > 0, (hits - size * rate) / np.sqrt(variance), 0.0)


def fold(rules: RuleSet, rows: Any) -> Folding:
    """Keep the rules that stand on their own, and say under which each other one belongs.

    ``rules`` must have been counted on ``rows``. A tree's leaves are always kept.

    >>> from rulekit import association_rules
    >>> baskets = [["jam", "tea"]] * 3 + [["tea"], [], []]
    >>> folding = fold(association_rules(baskets, min_count=1), baskets)
    >>> folding.kept.rules.texts(), folding.folded.texts(), folding.folded.extras["why"].tolist()
    (['IF jam THEN tea'], ['IF tea THEN jam'], ['mirrored'])
    """
    is_leaf = (rules.source & TREE) > 0
    margin, under = _against_simpler(rules, rows)
    why = np.full(len(rules), SIMPLER)
    standing = is_leaf | (margin >= required_z(rules.n_rows))

    mirror = _best_of_itemset(rules, np.flatnonzero(standing & ~is_leaf))
    under[mirror >= 0], why[mirror >= 0] = mirror[mirror >= 0], MIRRORED
    standing &= mirror < 0
    under[standing] = -1

    pool = _strongest(rules, np.flatnonzero(standing), margin, is_leaf)
    coverage = Coverage.of(rules[pool], rows)
    hosts = _hosts(coverage)
    under[pool[hosts >= 0]], why[pool[hosts >= 0]] = pool[hosts[hosts >= 0]], ALIKE

    kept = np.flatnonzero(hosts < 0)
    place = _final_places(under, pool[kept])
    folded = np.flatnonzero((place >= 0) & (under >= 0))
    return Folding(
        coverage.take(kept),
        rules[folded].with_extras(under=place[folded], why=why[folded]),
        len(rules),
    )


def _against_simpler(rules: RuleSet, rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give each rule its least advantage over a version with one condition fewer.

    Also give the position of the closest such version that is among the rules, or -1.
    """
    owners = rules.antecedents.owners
    lefts = Ragged.concat([rules.antecedents, rules.antecedents.dropping_one()])
    rights = Ragged.concat([rules.consequents, rules.consequents.take(owners)])
    same = number_rows(np.c_[lefts.groups(), rights.groups()])
    # Rules are distinct and come first, so a group below len(rules) is that rule.
    unknown = firsts(same)[len(rules) :]
    lefts, rights = lefts.take(unknown), rights.take(unknown)
    lists = Ragged.concat([lefts.joined(rights), lefts])
    hits, sizes = count_rows(rules.vocabulary, lists, rows).reshape(2, -1)
    hits, sizes = np.append(rules.n_both, hits), np.append(rules.n_antecedent, sizes)
    simpler = same[len(rules) :]
    scores = advantage(hits[owners], sizes[owners], hits[simpler], sizes[simpler])
    margin, under = np.full(len(rules), np.inf), np.full(len(rules), -1)
    np.minimum.at(margin, owners, scores)
    unbeaten = np.flatnonzero((simpler < len(rules)) & (scores < required_z(rules.n_rows)))
    unbeaten = unbeaten[np.argsort(scores[unbeaten], kind="stable")]
    folded, closest = np.unique(owners[unbeaten], return_index=True)
    under[folded] = simpler[unbeaten[closest]]
    return margin, under


def _best_of_itemset(rules: RuleSet, positions: np.ndarray) -> np.ndarray:
    """Point each rule at a more confident one made of the same items, or at -1."""
    positions = positions[rules[positions].order("confidence")]
    itemset = rules.antecedents.take(positions).joined(rules.consequents.take(positions)).groups()
    best = np.full(len(rules), -1)
    best[positions] = positions[firsts(itemset)][itemset]
    return np.where(best == np.arange(len(rules)), -1, best)


def _strongest(
    rules: RuleSet, positions: np.ndarray, margin: np.ndarray, is_leaf: np.ndarray
) -> np.ndarray:
    """Thin a crowd of rules to about MOST_RULES, shared among the consequents.

    The frontier and the leaders stay; then those that most clearly beat their simpler versions,
    and, as these are mostly broad, half as many by lift.
    """
    if len(positions) <= MOST_RULES:
        return positions
    crowd = rules[positions]
    consequent = crowd.consequents.groups()
    clearest = ranks_within(consequent, np.argsort(-margin[positions], kind="stable"))
    turn = np.minimum(clearest, 2 * ranks_within(consequent, crowd.order("lift")))
    keep = is_leaf[positions]
    keep[np.lexsort((-margin[positions], turn))[:MOST_RULES]] = True
    leaders = min(_LEADERS, MOST_RULES // (4 * (consequent.max() + 1)))
    for measure in ("lift", "extra_cases"):
        order = crowd.order(measure)
        keep[order[:_LEADERS]] = True
        keep |= ranks_within(consequent, order) <= leaders
    if leaders:
        keep[frontier(crowd)] = True
    return positions[keep]


def ranks_within(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Rank from 1 within each group, following ``order``.

    >>> ranks_within(np.array([0, 1, 0]), np.array([2, 1, 0])).tolist()
    [2, 1, 1]
    """
    order = order[np.argsort(groups[order], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1) - np.searchsorted(groups[order], groups[order])
    return ranks


def _hosts(coverage: Coverage) -> np.ndarray:
    """Point each rule at a kept one, no longer than itself, that covers much the same rows."""
    rules = coverage.rules
    sizes, _, hits, n_rows = rules.counts
    covered, sizes = frozen(coverage.covered), frozen(sizes)
    hosts = np.full(len(rules), -1)
    kept: dict[int, list[int]] = {}
    # Leaves host nothing, so that the miner's own finds stay apart from the tree's.
    for position in np.lexsort((-rules.measure("extra_cases"), rules.antecedents.lengths)).tolist():
        earlier = kept.setdefault(coverage.consequent[position], [])
        if not rules.source[position] & TREE:
            others = np.array(earlier, np.int64)
            beats = advantage(hits[position], sizes[position], hits[others], sizes[others])
            unbeaten = beats < required_z(n_rows)
            hosts[position] = find_host(covered, sizes, position, others, unbeaten, NEAR_DUPLICATE)
        if hosts[position] < 0 and rules.source[position] != TREE:
            earlier.append(position)
    return hosts


def _final_places(under: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Follow each rule's chain of hosts to a kept rule; -1 where the chain ends elsewhere."""
    root = np.where(under < 0, np.arange(len(under)), under)
    while not np.array_equal(root[root], root):
        root = root[root]
    place = np.full(len(under), -1)
    place[kept] = np.arange(len(kept))
    return place[root]
