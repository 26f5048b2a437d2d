"""Judging basket rules: their tests, the distinct findings among them, and substitutes."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betainc

from rulekit.baskets.tags import Tags
from rulekit.core.id_lists import unpack
from rulekit.core.ragged import Ragged
from rulekit.interest.basket_size import Hits, SizedBaskets
from rulekit.interest.ladder import MOST_STEPS, Shortlist
from rulekit.interest.validation import ALPHA, Evidence, Tests
from rulekit.rules.ruleset import RuleSet


@dataclass(frozen=True, eq=False, kw_only=True)
class BasketEvidence(Evidence):
    """A basket rule must pass each test twice: among all baskets, and among those of like size.

    The second alone would not do: where some items exclude each other, comparing baskets of like
    size makes any other item seem to go with them.
    """

    sized: SizedBaskets
    tags: Tags

    def among(self, rows: np.ndarray) -> SizedBaskets:
        """Give the baskets of a bitset their evidence weights, and leave the others out."""
        return self._all.only(unpack(rows, self.ledger.n_rows))

    @cached_property
    def _all(self) -> SizedBaskets:
        return self.sized if self.weights is None else self.sized.weighted(self.weights)

    def beats(self, rules: RuleSet, wider: Ragged, among: np.ndarray | None = None) -> np.ndarray:
        own, shared = rules.antecedents.padded(), wider.padded()
        is_shared = (own[:, :, None] == shared[:, None]).any(axis=2)
        tested = replace(rules, antecedents=Ragged.from_padded(np.where(is_shared, -1, own)))
        sized = self._all if among is None else self.among(among)
        return np.maximum(super().beats(rules, wider, among), sized.hits(tested, wider).p_values())

    def test(self, rules: RuleSet) -> Tests:
        tests = super().test(rules)
        return tests._replace(conditions=np.maximum(tests.conditions, self.test_products(rules)))

    def test_products(self, rules: RuleSet) -> np.ndarray:
        """Give the p-value of each rule's weakest product against the category that it is in.

        In the antecedent, a product must bring more cases than the rest of its category. As the
        consequent, it must have a larger share of its category than in other baskets. Either way it
        could be the best of its siblings by chance.
        """
        p_values = np.zeros(len(rules))
        if not self.tags.ancestors:
            return p_values
        ids = {item: i for i, item in enumerate(rules.vocabulary.entries)}
        items, above = rules.vocabulary.entries, self.tags.above
        siblings = Counter(line[0] for line in self.tags.ancestors.values())
        owners, tested, within, choices = [], [], [], []
        for rule, left in enumerate(rules.antecedents.tolist()):
            whole = [*left, int(rules.consequents.ids[rule])]
            for own in whole:
                for parent in above(items[own])[:1]:
                    if any(parent in above(items[other]) for other in whole if other != own):
                        continue  # the wider rule would hold an item and its own category
                    rest = [other for other in left if other != own] if own in left else []
                    owners.append(rule)
                    tested.append([own] if own in left else left)
                    within.append([*rest, ids.setdefault(parent, len(ids))])
                    choices.append(siblings[parent])
        narrowed = replace(
            rules[owners],
            vocabulary=replace(rules.vocabulary, entries=list(ids)),
            antecedents=Ragged.from_lists(tested),
        )
        # A sibling takes up a place just as the product does, so here whole sizes are compared.
        sized = replace(self._all, labels=ids)
        each = sized.hits(narrowed, Ragged.from_lists(within)).p_values() * choices
        np.maximum.at(p_values, owners, np.minimum(each, 1))
        return p_values


def distinct_findings(rules: RuleSet, evidence: BasketEvidence, worth: np.ndarray) -> Shortlist:
    """Choose among confirmed rules, each time the one that adds most to those before.

    A finding explains the baskets that hold all of its items. The next must still be confirmed in
    the rest, so it is no mirror, part or extension of an earlier one. ``worth`` is that of a case.
    """
    ledger, prices = evidence.ledger, np.exp(evidence.prices(rules)[1])
    itemsets = rules.antecedents.joined(rules.consequents)
    options, left = np.arange(len(rules)), ledger.everyone
    chosen: dict[int, float] = {}
    while len(chosen) < MOST_STEPS:
        p_values = evidence.among(left).hits(rules[options]).p_values() * prices[options]
        options, p_values = options[p_values <= ALPHA], p_values[p_values <= ALPHA]
        if not len(options):
            break
        hits = evidence.among(left & evidence.exploration).hits(rules[options])
        best = int(np.argmax(hits.excess * worth[options]))
        best = _most_exact(best, rules[options], hits, evidence.tags)
        chosen[options[best]] = p_values[best]
        left = left & ~ledger.covered(rules.vocabulary, itemsets.take(options[[best]]))[0]
        options = np.delete(options, best)
    return Shortlist(rules[list(chosen)], np.array(list(chosen.values())))


def _most_exact(best: int, rules: RuleSet, hits: Hits, tags: Tags) -> int:
    """Prefer a rule that holds the best one's items and, within noise, all of its extra cases."""
    items = rules.vocabulary.entries

    def implied(rule: int) -> set[Any]:
        own = [items[i] for i in (*rules.antecedents[rule], *rules.consequents[rule])]
        return {name for item in own for name in (item, *tags.above(item))}

    enough = hits.excess >= hits.excess[best] - 2 * np.sqrt(hits.variance[best])
    needed = implied(best)
    exact = [rule for rule in np.flatnonzero(enough).tolist() if implied(rule) > needed]
    return max(exact, key=lambda rule: (len(implied(rule)), hits.excess[rule]), default=best)


def find_substitutes(pairs: RuleSet, evidence: BasketEvidence) -> RuleSet:
    """Keep the pairs that are in fewer baskets than the sizes of their baskets would give.

    In baskets of one size, two sets of items that each go together crowd one another out. So a
    pair must also fall short of the usual lift of all ``pairs``, which that leaves untouched.
    """
    counted, n_tried = evidence.ledger.count(pairs), len(pairs)
    sizes, cases, hits, n_rows = counted.counts
    share = 1.0 if evidence.weights is None else evidence.weights.mean()
    lifts = counted.measure("lift")[hits > 0]
    usual = np.minimum(np.median(lifts) * cases / n_rows, 1) if len(lifts) else 0
    so_few = betainc(share * (sizes - hits), share * hits + 1, 1 - usual)  # a binomial tail
    pairs = pairs[so_few * n_tried <= ALPHA]
    p_values = np.zeros(len(pairs))
    tests = [
        (evidence.ledger.everyone, n_tried),
        *[(evidence.held, 1)] * evidence.is_held.any().item(),
    ]
    for rows, choices in tests:
        sized = evidence.among(rows)
        for _ in range(2):  # in each direction, which leaves the pairs as they were
            p_values = np.maximum(p_values, sized.hits(pairs).p_values(-1) * choices)
            pairs, p_values = pairs[p_values <= ALPHA], p_values[p_values <= ALPHA]
            pairs = replace(pairs, antecedents=pairs.consequents, consequents=pairs.antecedents)
    return pairs.with_extras(p_adjusted=p_values)
