"""Baskets, made ready for the pipeline."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import kl_div

from rulekit.analysis.basket_rows import BasketRows
from rulekit.analysis.basket_search import BasketSearch, with_values
from rulekit.analysis.conclusions import with_tests
from rulekit.analysis.periods import Timeline
from rulekit.analysis.settings import Settings
from rulekit.baskets.baskets import Baskets
from rulekit.baskets.tags import Tags, column_tags
from rulekit.core.errors import RulekitError, find_name
from rulekit.core.id_lists import id_counts
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.interest.basket_evidence import BasketEvidence, distinct_findings, find_substitutes
from rulekit.interest.basket_size import SizedBaskets
from rulekit.interest.holdout import choose_holdout
from rulekit.interest.ladder import Antecedent, Shortlist, choose_ladder
from rulekit.interest.ledger import Ledger, count_all
from rulekit.interest.validation import ALPHA, BROAD, BROAD_RECALL, NICHE
from rulekit.report.findings import Thresholds
from rulekit.rules.own import read_own
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.vocabulary import Items

_FOR_TABLES = ("discretizer", "target_bins", "numeric", "categorical", "missing", "weights")
_MOST_COMPARED = 500  # the commonest items; rarer ones seldom meet, so their absence says nothing


@dataclass(frozen=True)
class _ItemMoves:
    """The search has already found the best rules for an item, so a ladder only shortens them."""

    item_price: float

    def search(self, gradients: np.ndarray, weights: np.ndarray, scale: float) -> list[Antecedent]:
        return []

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        return [antecedent[:i] + antecedent[i + 1 :] for i in range(len(antecedent))]

    def price(self, item: Any) -> float:
        return self.item_price


class BasketStudy:
    """See :class:`rulekit.analysis.study.Study`."""

    def __init__(self, data: Any, settings: Settings) -> None:
        settings.refuse("to baskets", *_FOR_TABLES, "counts")
        if settings.positive is None:
            settings.refuse("to all items at once", "budget", remedy="Name one with positive=.")
        if not all(isinstance(each, Real | None) for each in (settings.benefit, settings.cost)):
            raise RulekitError(
                "For baskets, benefit and cost are numbers. For a column of revenue, use value=."
            )
        self.settings, self.rows = settings, BasketRows.of(data, settings)
        self.source = data.source if isinstance(data, Baskets) else None
        self.notices = list(data.notices) if isinstance(data, Baskets) else []
        rows, sample = self.rows, self.rows.sample

        self.units = rows.units()
        self.timeline = None if settings.time is None else Timeline(rows.column("time")[0])
        columns = rows.conditions(self.units, self.timeline and self.timeline.column.name)
        self.tags = Tags.of(sample.items, sample.hierarchy, columns)
        self.tagged = self.tags.add_to(sample)
        self._choose_items({text for name in columns for text in column_tags(sample, name)[1]})
        self.values = _mean_values(rows.parts, sample.items, self.tags)

        ledger = _ledger(self.tagged, Tags(), settings)
        self.moves = _ItemMoves(math.log(len(self.tagged.items)))
        self.evidence = BasketEvidence(
            ledger,
            self._held_out(),
            self.moves.price,
            0 if self.wanted else self.moves.item_price,
            self.units.weights if self.units else None,
            in_time=self.timeline is not None,
            sized=SizedBaskets.of(self.tagged, sample.rows.lengths, self.labels),
            tags=self.tags,
        )
        is_whole = len(sample) == rows.n_baskets
        self.ledgers = (
            Partitions([ledger]) if is_whole else rows.parts.map(_ledger, self.tags, settings)
        )

    def _choose_items(self, labels: set[str]) -> None:
        """Decide what each side of a rule may hold. The ``labels`` of columns are never sold."""
        settings, items, above = self.settings, self.tagged.items, self.tags.above
        ignored = {find_name(n, [*items, *self.rows.about], "item") for n in settings.ignore}
        kept = [item for item in items if ignored.isdisjoint((item, *above(item)))]
        self.labels, self.sold = labels, [item for item in kept if item not in labels]
        if not self.sold:
            raise RulekitError("ignore= (--ignore) leaves no item. Name fewer.")
        named = [] if settings.positive is None else [settings.positive]
        self.wanted = [find_name(name, self.sold, "item") for name in named]
        related = {name for item in self.wanted for name in (item, *above(item))}
        self.usable = [
            item
            for item in kept
            if item not in related and set(self.wanted).isdisjoint(above(item))
        ]

    def _held_out(self) -> np.ndarray:
        settings, strata = self.settings, np.zeros(len(self.tagged), np.uint8)
        holdout = self.rows.column("holdout")[0].to_numpy() if np.ndim(settings.holdout) else None
        return choose_holdout(
            strata,
            strata == 0,
            settings.holdout if holdout is None else holdout,
            settings.seed,
            self.units,
            self.timeline.times if self.timeline else None,
        )

    def search(self) -> tuple[RuleSet, Thresholds]:
        rows = self.tagged.rows.take(np.flatnonzero(~self.evidence.is_held))
        sides = self.usable, self.wanted or self.sold
        explored = Baskets(rows, self.tagged.items)
        rules, thresholds = BasketSearch(
            explored, self.tags, *sides, self.values, self.settings
        ).run()
        # Dropped now, such a rule cannot take the place of its category's when rules are folded.
        return rules[self.evidence.test_products(rules) <= ALPHA], thresholds

    def own_rules(self) -> RuleSet | None:
        if self.settings.rules is None:
            return None
        rules = read_own(self.settings.rules, self.tagged, *self.wanted)
        if (rules.consequents.lengths > 1).any():
            raise RulekitError("analyze() tests rules with one item after THEN. Split the others.")
        return rules

    def shortlists(self, rules: RuleSet, budget: float | None) -> list[Shortlist]:
        evidence, settings = self.evidence, self.settings
        if self.wanted:
            ladder = choose_ladder(
                rules, self.wanted[0], evidence, self.moves, settings.allows, budget
            )
            return [ladder]
        rules = with_values(evidence.ledger.count(rules), self.values)
        eligible = settings.allows(rules) & (evidence.test(rules).adjusted <= ALPHA)
        worth = rules.extras.get("item_value", np.ones(len(rules)))
        profit = worth * rules.measure("extra_cases")
        if settings.cost is not None:
            profit = settings.benefit * rules.n_both - settings.cost * rules.n_antecedent
            worth = profit / np.maximum(rules.measure("extra_cases"), 1e-9)
        eligible &= profit > 0
        rules = rules.with_extras(profit=profit)[eligible]
        steps, p_values, _ = distinct_findings(rules, evidence, worth[eligible])
        # Without a cost, the order of choosing stands: by what basket size does not explain.
        order = np.arange(len(steps)) if settings.cost is None else steps.order("profit")
        return [Shortlist(steps[order], p_values[order])]

    def is_past(self, rules: RuleSet) -> np.ndarray:
        return np.zeros(len(rules), bool)

    def extras(self, rules: RuleSet) -> dict[str, np.ndarray]:
        money = with_values(replace(rules, extras={}), self.values).extras
        return {"adjusted_lift": self.evidence.sized.hits(rules).adjusted_lift, **money}

    def describe(self) -> dict[str, Any]:
        sizes = self.rows.parts.map(_count_sizes).sum(_add_padded)
        companions = self._companions() if self.wanted else None
        return {"basket_sizes": sizes, "substitutes": self._substitutes(), "companions": companions}

    def _companions(self) -> RuleSet:
        """Test what sells with the chosen item: the rules that have it as their antecedent."""
        others = [item for item in self.usable if item not in self.labels]
        items = [*self.wanted, *others]
        rules = self.evidence.ledger.count(self._pairs(items, 0 * np.arange(len(others)), None))
        rules = with_tests(rules[(rules.n_both > 1) & (rules.measure("lift") > 1)], self, ())
        rules = rules.rank("extra_cases" if self.values is None else "extra_value")
        return replace(rules, reason="Nothing is bought with it more often than with other items.")

    def _substitutes(self) -> RuleSet:
        """Test the pairs of common products, or those that hold the chosen one."""
        sample = self.rows.sample
        by_count = np.argsort(-id_counts(sample.rows, len(sample.items)), kind="stable")
        usable = set(self.usable)
        items = [sample.items[i] for i in by_count.tolist() if sample.items[i] in usable]
        items = [*self.wanted, *items[:_MOST_COMPARED]]
        first, second = np.triu_indices(len(items), 1)
        if self.wanted:
            first, second = first[first == 0], second[first == 0]
        pairs = find_substitutes(self._pairs(items, first, second), self.evidence)
        pairs = replace(count_all(pairs, self.ledgers), origin=self.source)
        hits = self.evidence.sized.hits(pairs)
        is_broad = -hits.excess >= BROAD_RECALL * pairs.n_consequent
        pairs = pairs.with_extras(
            verdict=np.where(is_broad, BROAD, NICHE),
            adjusted_lift=hits.adjusted_lift,
            missing_cases=-hits.excess,
        )
        which = f"No item is bought with {self.wanted[0]}" if self.wanted else "No pair is bought"
        reason = f"{which} less often than the sizes of their baskets would give."
        clearest = np.argsort(-kl_div(hits.observed, hits.expected), kind="stable")
        return replace(pairs[clearest], reason=reason)

    def _pairs(self, items: list[Any], first: np.ndarray, second: np.ndarray | None) -> RuleSet:
        """Make rules, as yet without counts, from positions among ``items``."""
        second = 1 + np.arange(len(first)) if second is None else second
        zeros, source = np.zeros(len(first), np.int64), np.full(len(first), ASSOCIATION, np.uint8)
        sides = Ragged.singles(first), Ragged.singles(second)
        return RuleSet(Items(items, self.tags), *sides, zeros, zeros, zeros, 0, source)


def _ledger(baskets: Baskets, tags: Tags, settings: Settings) -> Ledger:
    benefits, costs = (
        None if value is None else np.full(len(baskets), float(value))
        for value in (settings.benefit, settings.cost)
    )
    return Ledger.of_baskets(tags.add_to(baskets), benefits=benefits, costs=costs)


def _mean_values(parts: Partitions, items: list[Any], tags: Tags) -> dict[Any, float] | None:
    """Give each item and category its mean value in the baskets that hold it.

    An order that is worth more than all the item's others together counts as an ordinary one.
    """
    pieces = parts.map(_add_values, tags).gather()
    if pieces[0] is None:
        return None
    counts = sum((piece[0] for piece in pieces), Counter[Any]())
    sums, peaks = np.sum([p[1] for p in pieces], axis=0), np.max([p[2] for p in pieces], axis=0)
    totals: dict[Any, float] = defaultdict(float)
    for item, total, peak in zip(items, sums.tolist(), peaks.tolist(), strict=True):
        if peak > total - peak > 0 and counts[item] > 2:
            total = (total - peak) * counts[item] / (counts[item] - 1)
        for name in (item, *tags.above(item)):
            totals[name] += total
    return defaultdict(float, {item: totals[item] / count for item, count in counts.items()})


def _add_values(baskets: Baskets, tags: Tags) -> tuple[Counter[Any], np.ndarray, np.ndarray] | None:
    if baskets.values is None:
        return None
    tagged, ids, peaks = tags.add_to(baskets), baskets.rows.ids, np.zeros(len(baskets.items))
    counts = id_counts(tagged.rows, len(tagged.items)).tolist()
    np.maximum.at(peaks, ids, baskets.values)
    sums = np.bincount(ids, baskets.values, len(peaks))
    return Counter(dict(zip(tagged.items, counts, strict=True))), sums, peaks


def _count_sizes(baskets: Baskets) -> np.ndarray:
    return np.bincount(baskets.rows.lengths)


def _add_padded(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    length = max(len(first), len(second))
    return np.pad(first, (0, length - len(first))) + np.pad(second, (0, length - len(second)))
