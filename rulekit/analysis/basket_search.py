"""The search for the best basket rules, by branch and bound."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import binom

from rulekit.analysis.settings import Settings
from rulekit.baskets.baskets import Baskets
from rulekit.baskets.tags import Tags
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, firsts
from rulekit.interest.redundancy import MOST_RULES
from rulekit.interest.validation import fewest_hits
from rulekit.mining.constrained import MEASURES, leading_rules
from rulekit.mining.constraints import Constraint, Problem, checked_limits
from rulekit.mining.database import Database
from rulekit.mining.parts import ListPart
from rulekit.mining.running import Budget
from rulekit.report.findings import Thresholds
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet
from rulekit.table.vocabulary import Items

_SIDES, _COUNTS = (
    ("antecedents", "consequents"),
    ("n_antecedent", "n_consequent", "n_both", "source"),
)
_USUAL_LENGTH = 4
_WORK = 1e9  # words of bitset that one search may AND together, were nothing pruned
_LEADING_ITEMS = 5  # these are searched more deeply, for the narrow rules that reversals feature


@dataclass(frozen=True, eq=False)
class BasketSearch:
    """Finds the rules with the most extra cases, and some of high lift to set against them.

    Each length, level of the hierarchy and band of prices has a search of its own. Otherwise the
    chance extensions of one strong rule, or the rules for cheap staples, would take every place.
    """

    baskets: Baskets  # with their tags
    tags: Tags
    antecedents: list[Any]  # the items that each side may hold
    consequents: list[Any]
    values: dict[Any, float] | None  # of each item, in a basket that holds it
    settings: Settings

    def run(self) -> tuple[RuleSet, Thresholds]:
        settings, is_chosen = self.settings, self.settings.positive is not None
        longest = settings.max_length or _USUAL_LENGTH
        sides = [(self.antecedents, self.consequents)] if is_chosen else list(self._sides())
        # This one also pairs a product with a category; with its own, it takes two places.
        spare = 2 * sum(map(len, self.tags.ancestors.values()))
        found = [self._best(self.antecedents, self.consequents, 2 * MOST_RULES + spare)]
        if len(sides) > 1:
            found += [self._best(*own, MOST_RULES // len(sides)) for own in sides]
        for length in range(2, min(longest + 1, self.baskets.rows.lengths.max(initial=0))):
            promise, least = self._promise(found), self._fewest_hits(length)
            sides = [self._affordable(*own, length, promise) for own in sides]
            # Each further item must earn its place, so fewer of the long rules are worth a test.
            k = 2 * MOST_RULES // (len(sides) * 2**length)
            found += [self._best(*own, k, (length, length), least) for own in sides]
        if not is_chosen:
            leading = self._leading_items(self._joined(found[:1]))
            found.append(self._best(self.antecedents, leading, MOST_RULES, (1, min(longest, 2))))
        # Twice the fewest hits: a pair can then be confirmed without being right every time.
        narrow = self.antecedents, self.consequents, MOST_RULES // 4
        found.append(self._best(*narrow, least=2 * self._fewest_hits(1), by="lift"))
        counts = {str(self.consequents[0]) if is_chosen else "any item": self._least}
        thresholds = Thresholds(counts, longest, settings.min_support, settings.min_confidence)
        return self._joined(found), thresholds

    @property
    def _least(self) -> int:
        # Rounded down, as the threshold is enforced later, on all baskets.
        share = self.settings.min_support
        return 2 if share is None else max(int(share * len(self.baskets)), 1)

    def _fewest_hits(self, length: int) -> int:
        """Return the hits that a rule of this length needs to be confirmed for a usual item."""
        n_items = len(self.baskets.items)
        rate = len(self.baskets.rows.ids) / max(len(self.baskets), 1) / n_items
        return int(fewest_hits(rate, (length + 1) * np.log(n_items) - math.lgamma(length + 1)))

    def _promise(self, found: list[RuleSet]) -> np.ndarray:
        """Give each item the most extra cases of any rule so far that holds it."""
        promise = np.zeros(len(self.baskets.items))
        for rules in found:
            itemsets = rules.antecedents.joined(rules.consequents)
            np.maximum.at(promise, itemsets.ids, rules.counts.excess[itemsets.owners])
        return promise

    def _affordable(
        self, left: list[Any], right: list[Any], length: int, promise: np.ndarray
    ) -> tuple[list[Any], list[Any]]:
        """Of too many common items, keep the most promising.

        Sets of common items are frequent by chance alone, so no bound can rule them out.
        """
        n_rows, items = max(len(self.baskets), 1), self.baskets.items
        by_chance = n_rows * (self._database.counts / n_rows) ** length
        common = np.flatnonzero(self._mask(left) & (by_chance >= self._fewest_hits(length) / 2))
        common = common[np.argsort(-promise[common], kind="stable")]
        sizes = np.arange(1, len(common) + 1)
        work = binom(sizes, length) * np.minimum(sizes, len(right)) * (n_rows / 64 + 16)
        dropped = {items[i] for i in common[work > _WORK].tolist()}
        return [x for x in left if x not in dropped], [x for x in right if x not in dropped]

    def _mask(self, chosen: list[Any]) -> np.ndarray:
        return np.fromiter(map(set(chosen).__contains__, self.baskets.items), bool)

    def _sides(self) -> Iterator[tuple[list[Any], list[Any]]]:
        """Pair the items of each level with those of that level in each band of prices."""
        heights: dict[Any, int] = defaultdict(int)
        for line in self.tags.ancestors.values():
            for height, name in enumerate(line, 1):
                heights[name] = max(heights[name], height)
        bands = np.zeros(len(self.consequents))
        if self.values is not None:
            values = np.maximum([self.values[item] for item in self.consequents], 1e-9)
            bands = np.clip(np.log2(values / np.median(values)) // 2, -1, 3)
        groups, is_sold = defaultdict(list), set(self.consequents)
        for item, band in zip(self.consequents, bands.tolist(), strict=True):
            groups[heights[item], band].append(item)
        for (height, _), own in groups.items():
            yield [x for x in self.antecedents if heights[x] == height or x not in is_sold], own

    @cached_property
    def _database(self) -> Database:
        items = self.baskets.items
        return Database.of(Items(items), Partitions([ListPart(self.baskets.rows, len(items))]))

    def _best(
        self,
        left: list[Any],
        right: list[Any],
        k: int,
        lengths: tuple[int, int] = (1, 1),
        least: int = 0,
        by: str = "extra_cases",
    ) -> RuleSet:
        """Find the best ``k`` rules. Those that add nothing to a shorter one are folded later."""
        database, no_needs = self._database, np.zeros(len(self.baskets.items), np.int64)
        antecedent, consequent = (Constraint(self._mask(own), no_needs, 0) for own in (left, right))
        limits = checked_limits(database, lengths, (1, 1), self.settings.min_confidence, 1)
        problem = Problem(database, antecedent, consequent, limits, True, MEASURES[by], Budget())
        return leading_rules(problem, max(least, self._least), max(k, 1))

    def _leading_items(self, rules: RuleSet) -> list[Any]:
        order = rules.order("extra_cases" if self.values is None else "extra_value")
        ids = list(dict.fromkeys(rules.consequents.ids[order].tolist()))[:_LEADING_ITEMS]
        return [rules.vocabulary.entries[i] for i in ids] or self.consequents

    def _joined(self, found: list[RuleSet]) -> RuleSet:
        """Put together rules that share the baskets' ids, each rule once."""
        fields: dict[str, Any] = {
            **{name: Ragged.concat(getattr(own, name) for own in found) for name in _SIDES},
            **{name: np.concatenate([getattr(own, name) for own in found]) for name in _COUNTS},
        }
        rules = replace(found[0], vocabulary=Items(self.baskets.items, self.tags), **fields)
        rules = rules[firsts(rule_numbers(rules.antecedents, rules.consequents))]
        rules = rules[rules.measure("lift") > 1]
        if self.tags.ancestors:
            rules = rules[~self._has_own_category(rules)]
        return with_values(rules, self.values)

    def _has_own_category(self, rules: RuleSet) -> np.ndarray:
        items, itemsets = rules.vocabulary.entries, rules.antecedents.joined(rules.consequents)
        names = ({items[i] for i in ids} for ids in itemsets.tolist())
        return np.array(
            [any(own.intersection(self.tags.above(item)) for item in own) for own in names], bool
        )


def with_values(rules: RuleSet, values: dict[Any, float] | None) -> RuleSet:
    """Add what each rule's consequent is usually worth, and what its extra cases are worth."""
    if values is None:
        return rules
    items = rules.vocabulary.entries
    each = np.array([values[items[i]] for i in rules.consequents.ids.tolist()], float)
    return rules.with_extras(item_value=each, extra_value=each * rules.measure("extra_cases"))
