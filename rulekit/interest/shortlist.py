"""Choosing a few rules that each add something: the candidates to test, and the shortlist."""

from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from rulekit.core.partitions import Partitions
from rulekit.interest.coverage import Coverage
from rulekit.interest.redundancy import required_z
from rulekit.interest.validation import fewest_hits
from rulekit.rules.ruleset import RuleSet

SHORTLIST = 10
CANDIDATES = 20
MAX_OVERLAP = 0.35  # Jaccard, with any rule chosen before
MAX_MEAN_OVERLAP = 0.18
_MIN_ADDITION = 0.01  # of what the rules chosen before add together
_LEADERS = 3


@dataclass(frozen=True, eq=False)
class Chooser:
    """Choices among rules, made on the rows that the rules were found in.

    >>> from rulekit import association_rules
    >>> baskets = [["a", "b", "z"]] * 4 + [["c", "z"]] * 2 + [[]] * 6
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1)
    >>> chooser = Chooser(Coverage.of(rules, baskets), np.ones(3))
    >>> rules[chooser.greedy(np.arange(3))].to_frame()["n_both"].tolist()
    [4, 2]
    """

    coverage: Coverage
    credit: np.ndarray  # the share of each rule's extra cases that basket size does not explain
    cost_ratio: float | None = None

    def greedy(self, options: np.ndarray) -> list[int]:
        """Take, again and again, the rule that adds most on the rows not yet covered.

        What a rule adds is its hits there, less what chance would give or what the rows cost.
        Counting hits alone would end by flagging nearly every row.
        """
        coverage, rules = self.coverage, self.coverage.rules
        sizes, cases, hits, n_rows = rules[options].counts
        sizes, hits = sizes.copy(), hits.copy()
        par = cases / n_rows if self.cost_ratio is None else min(self.cost_ratio, 1)
        credit = self.credit[options] if self.cost_ratio is None else 1
        is_open = np.ones(len(options), bool)
        overlaps, noise = np.zeros(len(options)), np.zeros(len(options))
        taken: dict[int, np.ndarray] = {}
        chosen: list[int] = []
        total = 0.0
        while len(chosen) < SHORTLIST:
            surplus = hits - par * sizes
            fits = is_open & (surplus > noise) & (overlaps <= MAX_MEAN_OVERLAP * len(chosen))
            gains = np.where(fits, surplus * credit, 0)
            if gains.max(initial=0) <= _MIN_ADDITION * total:
                break
            best = options[np.lexsort((rules.antecedents.lengths[options], -gains))[0]]
            chosen.append(int(best))
            total += gains.max()
            overlap = coverage.overlap(best, options)
            overlaps += overlap
            is_open &= overlap <= MAX_OVERLAP
            k = coverage.consequent[best]
            taken[k] = coverage.covered[best] | taken.get(k, np.uint64(0))
            peers = coverage.consequent[options] == k
            sizes[peers] = coverage.count(options[peers], ~taken[k])
            hits[peers] = coverage.count(options[peers], ~taken[k] & coverage.cases[k])
            # The test of a rule vouches for all its rows, not for the few that are new.
            noise[peers] = required_z(n_rows) * np.sqrt(sizes * par * (1 - par))[peers]
        return chosen

    def candidates(self, groups: list[np.ndarray]) -> np.ndarray:
        """Mark the rules most worth a test, taking from each group of rules in turn."""
        turns = chain.from_iterable(zip_longest(*map(self._wishes, groups)))
        wanted = list(dict.fromkeys(position for position in turns if position is not None))
        return np.isin(np.arange(len(self.credit)), wanted[:CANDIDATES])

    def _wishes(self, group: np.ndarray) -> list[int]:
        """List the likely shortlist, and between its rules the leaders that a report will show."""
        rules, consequent = self.coverage.rules, self.coverage.consequent
        picks = self.greedy(group)
        solid = (rules.n_both >= fewest_hits(rules.n_consequent)) & (rules.measure("lift") > 1)
        useful = group[solid[group]]
        rivals = useful[np.isin(consequent[useful], consequent[picks[:1]])]
        contests = (rivals, "lift"), (useful, "lift"), (useful, "extra_cases"), (useful, "phi")
        leaders = [own[rules[own].order(measure)[:_LEADERS]].tolist() for own, measure in contests]
        return [p for p in chain.from_iterable(zip_longest(picks, *leaders)) if p is not None]


def additions(rules: RuleSet, rows: Partitions) -> tuple[np.ndarray, np.ndarray]:
    """Count the rows that each rule is the first to cover for its consequent, and the hits there.

    >>> from rulekit import association_rules
    >>> baskets = [["a", "b", "z"], ["a", "z"], ["a"]]
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1).rank("lift")
    >>> additions(rules, Partitions([baskets]))
    (array([1, 2]), array([1, 1]))
    """
    sizes, hits = rows.map(_add_part, rules).sum()
    return sizes, hits


def _add_part(part: Any, rules: RuleSet) -> np.ndarray:
    coverage = Coverage.of(rules, part)
    taken = np.zeros_like(coverage.cases)
    counts = np.zeros((2, len(rules)), np.int64)
    for position, k in enumerate(coverage.consequent):
        new = coverage.covered[position] & ~taken[k]
        taken[k] |= new
        counts[:, position] = np.bitwise_count([new, new & coverage.cases[k]]).sum(axis=1)
    return counts
