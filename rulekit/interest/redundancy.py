"""Folding away rules that say nothing that another rule does not."""

from dataclasses import dataclass

import numpy as np

from rulekit.core.kernels import advantage, frozen
from rulekit.core.ragged import Ragged, firsts
from rulekit.interest._redundancy import MIN_Z, find_alike
from rulekit.interest.tradeoff import frontier, ranks_within
from rulekit.interest.validation import Evidence, Sums
from rulekit.rules.identity import rule_numbers
from rulekit.rules.matching import count_bits
from rulekit.rules.ruleset import ASSOCIATION, TREE, RuleSet

MOST_RULES = 2000
COUNTERPART = 0.5  # the Jaccard overlap from which a tree's rule and a mined one are the same find
_LEADERS = 20

SIMPLER, ALIKE, MIRRORED = "no better than a simpler rule", "nearly the same rows", "mirrored"


@dataclass(frozen=True, eq=False)
class Folding:
    kept: RuleSet
    folded: RuleSet  # with `under`, a position in `kept`, and `why`


def fold(rules: RuleSet, evidence: Evidence) -> Folding:
    """Keep the rules that stand on their own, and say under which each other one belongs.

    Only the exploration rows are used. A tree's rules are always kept.

    >>> import rulekit as rk
    >>> from rulekit.baskets.baskets import as_baskets
    >>> from rulekit.interest.ledger import Ledger
    >>> baskets = as_baskets([["jam", "tea"]] * 6 + [["tea"], [], []] * 2)
    >>> evidence = Evidence(Ledger.of_baskets(baskets), np.zeros(12, bool), lambda item: 0)
    >>> folding = fold(rk.association_rules(baskets, min_count=1), evidence)
    >>> folding.kept.texts(), folding.folded.texts(), folding.folded.extras["why"].tolist()
    (['IF jam THEN tea'], ['IF tea THEN jam'], ['mirrored'])
    """
    from_tree = (rules.source & TREE) > 0
    sums, margin, under = _against_simpler(rules, evidence)
    why = np.full(len(rules), SIMPLER)
    standing = from_tree | (margin >= MIN_Z)

    mirror = _best_of_itemset(rules, np.flatnonzero(standing & ~from_tree))
    under[mirror >= 0], why[mirror >= 0] = mirror[mirror >= 0], MIRRORED
    standing &= mirror < 0
    under[standing] = -1

    pool = _strongest(rules, np.flatnonzero(standing), margin, from_tree)
    alike = _alike(rules[pool], sums.take(pool), evidence)
    under[pool[alike >= 0]], why[pool[alike >= 0]] = pool[alike[alike >= 0]], ALIKE

    kept = pool[alike < 0]
    place = _final_places(under, kept)
    folded = np.flatnonzero((place >= 0) & (under >= 0))
    return Folding(rules[kept], rules[folded].with_extras(under=place[folded], why=why[folded]))


def _against_simpler(rules: RuleSet, evidence: Evidence) -> tuple[Sums, np.ndarray, np.ndarray]:
    """Give each rule its sums, and its least advantage over a version with one condition fewer.

    Also give the position of the closest such version that is among the rules, or -1.
    """
    owners = rules.antecedents.owners
    lefts = Ragged.concat([rules.antecedents, rules.antecedents.dropping_one()])
    rights = Ragged.concat([rules.consequents, rules.consequents.take(owners)])
    # Rules are distinct and come first, so a number below len(rules) is that rule.
    same = rule_numbers(lefts, rights)
    distinct, simpler = firsts(same), same[len(rules) :]
    sums = evidence.sums(
        rules.vocabulary, lefts.take(distinct), rights.take(distinct), evidence.exploration
    )
    scores = advantage(sums.size[owners], sums.total[owners], sums.take(simpler))
    margin, under = np.full(len(rules), np.inf), np.full(len(rules), -1)
    np.minimum.at(margin, owners, scores)
    unbeaten = np.flatnonzero((simpler < len(rules)) & (scores < MIN_Z))
    unbeaten = unbeaten[np.argsort(scores[unbeaten], kind="stable")]
    folded, closest = np.unique(owners[unbeaten], return_index=True)
    under[folded] = simpler[unbeaten[closest]]
    return sums, margin, under


def _best_of_itemset(rules: RuleSet, positions: np.ndarray) -> np.ndarray:
    """Point each rule at a better one made of the same items, or at -1.

    Of ``a AND b THEN z`` and its mirrors, the cause has the most extra cases, as the antecedents of
    the others already hold part of the effect. A pair's two directions differ only in confidence,
    or in the value of what they add.
    """
    sizes, _, hits, _ = rules[positions].counts
    worth = rules.extras.get("extra_value", rules.counts.excess)[positions]
    positions = positions[np.lexsort((-hits, -hits / sizes, -worth))]
    itemset = rules.antecedents.take(positions).joined(rules.consequents.take(positions)).groups()
    best = np.full(len(rules), -1)
    best[positions] = positions[firsts(itemset)][itemset]
    return np.where(best == np.arange(len(rules)), -1, best)


def _strongest(
    rules: RuleSet, positions: np.ndarray, margin: np.ndarray, from_tree: np.ndarray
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
    keep = from_tree[positions]
    keep[np.lexsort((-margin[positions], turn))[:MOST_RULES]] = True
    leaders = min(_LEADERS, MOST_RULES // (4 * (consequent.max() + 1)))
    for measure in ("lift", "extra_cases"):
        order = crowd.order(measure)
        keep[order[:_LEADERS]] = True
        keep |= ranks_within(consequent, order) <= leaders
    if "extra_value" in rules.extras:
        keep[crowd.order("extra_value")[: MOST_RULES // 4]] = True
    if leaders:
        keep[frontier(crowd)] = True
    return positions[keep]


def _alike(rules: RuleSet, sums: Sums, evidence: Evidence) -> np.ndarray:
    """Point each rule at a kept one, no longer than itself, that covers much the same rows."""
    consequent, under = rules.consequents.groups(), np.full(len(rules), -1)
    order = np.lexsort((-np.abs(rules.counts.excess), rules.antecedents.lengths, consequent))
    covered = evidence.ledger.covered(rules.vocabulary, rules.antecedents.take(order))
    covered &= evidence.exploration
    # A rule of the tree alone stands for no other, so that the miner's own finds stay apart.
    figures = np.column_stack([*sums, rules.source & TREE == 0, rules.source != TREE])[order]
    figures = np.column_stack([np.bitwise_count(covered).sum(axis=1), figures])
    starts = np.flatnonzero(np.diff(consequent[order], prepend=-1, append=-1)).tolist()
    for run in map(slice, starts, starts[1:]):
        found = np.full(run.stop - run.start, -1)
        find_alike(frozen(covered[run]), frozen(figures[run]), found)
        under[order[run]] = np.where(found < 0, -1, order[run][found])
    return under


def _final_places(under: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Follow each rule's chain to a kept rule; -1 where the chain ends elsewhere."""
    root = np.where(under < 0, np.arange(len(under)), under)
    while not np.array_equal(root[root], root):
        root = root[root]
    place = np.full(len(under), -1)
    place[kept] = np.arange(len(kept))
    return place[root]


def other_source_overlap(rules: RuleSet, evidence: Evidence) -> np.ndarray:
    """Give each rule its best overlap with a rule of the same consequent from the other source."""
    covered = evidence.ledger.covered(rules.vocabulary, rules.antecedents)
    sizes, consequent = np.bitwise_count(covered).sum(axis=1), rules.consequents.groups()
    closest = np.zeros(len(rules))
    for node in np.flatnonzero(rules.source & TREE).tolist():
        mined = np.flatnonzero((consequent == consequent[node]) & (rules.source & ASSOCIATION > 0))
        shared = count_bits(covered, Ragged.singles(mined), covered[node])
        overlap = shared / np.maximum(sizes[node] + sizes[mined] - shared, 1)
        closest[mined] = np.maximum(closest[mined], overlap)
        closest[node] = overlap.max(initial=0)
    return closest
