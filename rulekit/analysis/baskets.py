"""Baskets, made ready for the pipeline."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulekit.analysis.rows import MAX_SAMPLE
from rulekit.analysis.settings import Settings
from rulekit.analysis.study import MOST_FOUND
from rulekit.baskets.baskets import Baskets
from rulekit.baskets.one_hot import is_one_hot
from rulekit.baskets.parts import basket_partitions, in_line_order
from rulekit.core.errors import RulekitError, TooManyResults, find_name, listed
from rulekit.core.frames import is_table
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.core.sampling import sample_positions, split_positions
from rulekit.interest.basket_size import SizeStrata
from rulekit.interest.holdout import choose_holdout
from rulekit.interest.ladder import MOST_STEPS, Antecedent, Shortlist, choose_ladder
from rulekit.interest.ledger import Ledger
from rulekit.interest.validation import ALPHA, Evidence
from rulekit.mining.association import association_rules
from rulekit.report.findings import Thresholds
from rulekit.rules.matching import unpack
from rulekit.rules.ruleset import RuleSet

_USUAL_LENGTH = 4
# Support is lowered through these shares until there are enough rules to choose from.
_LADDER = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.003, 0.002, 0.001, 0.0005, 0)
_ENOUGH_RULES = 5000
_FOR_TABLES = ("discretizer", "target_bins", "numeric", "categorical", "missing", "weights")


@dataclass(frozen=True, eq=False, kw_only=True)
class _BasketEvidence(Evidence):
    baskets: Baskets

    def beats(self, rules: RuleSet, wider: Ragged, among: np.ndarray | None = None) -> np.ndarray:
        if len(wider.ids):
            return super().beats(rules, wider, among)
        rows = self.baskets
        if among is not None:
            rows = rows.take(np.flatnonzero(unpack(among, len(rows))))
        return SizeStrata.of(rules, Partitions([rows])).p_values(np.ones(len(rules), bool))


@dataclass(frozen=True)
class _ItemMoves:
    item_price: float

    def search(self, gradients: np.ndarray, weights: np.ndarray, power: float) -> list[Antecedent]:
        return []

    def near(self, antecedent: Antecedent, far: bool = False) -> list[Antecedent]:
        return [antecedent[:i] + antecedent[i + 1 :] for i in range(len(antecedent))]

    def price(self, item: Any) -> float:
        return self.item_price


class BasketStudy:
    """See :class:`rulekit.analysis.study.Study`."""

    def __init__(self, data: Any, settings: Settings) -> None:
        is_long = settings.basket is not None or settings.item is not None
        if is_table(data) and not is_long and not is_one_hot(data):
            raise RulekitError(
                f"Name the outcome with target=: one of {listed(data.columns, 30)}. If the table "
                "has a line for each item of each basket, name the two columns with basket= and "
                "item=."
            )
        settings.refuse("to baskets", *_FOR_TABLES, "counts", "group", "time", "rules")
        if settings.positive is None:
            settings.refuse("until positive= names an item", "budget")
        self.settings, self.units, self.timeline = settings, None, None
        self.source = data.source if isinstance(data, Baskets) else None
        self.notices = list(data.notices) if isinstance(data, Baskets) else []
        self.rows = in_line_order(basket_partitions(data, settings.basket, settings.item))
        self.size_counts = self.rows.map(_count_sizes).sum(_add_padded)
        if len(self.size_counts) < 2:
            raise RulekitError("The baskets are empty. Each needs a line that lists its items.")
        lengths = self.rows.map(len).gather()
        picks = split_positions(sample_positions(sum(lengths), MAX_SAMPLE), lengths)
        pieces = self.rows.map(Baskets.take, each=picks).gather()
        sample = Baskets(Ragged.concat(piece.rows for piece in pieces), pieces[0].items)
        self.ignored = [find_name(name, sample.items, "item") for name in settings.ignore]
        named = [] if settings.positive is None else [settings.positive]
        self.wanted = [find_name(name, sample.items, "item") for name in named]

        strata = np.zeros(len(sample), np.uint8)
        is_held = choose_holdout(strata, strata == 0, settings.holdout, settings.seed)
        self.explored = sample.take(np.flatnonzero(~is_held))
        ledger = _ledger(sample, settings)
        self.moves = _ItemMoves(math.log(len(sample.items)))
        outcome_price = self.moves.item_price * (not self.wanted)
        self.evidence = _BasketEvidence(
            ledger, is_held, self.moves.price, outcome_price, baskets=sample
        )
        is_whole = len(sample) == sum(lengths)
        self.ledgers = Partitions([ledger]) if is_whole else self.rows.map(_ledger, settings)

    def search(self) -> tuple[RuleSet, Thresholds]:
        settings, sample = self.settings, self.explored
        if settings.min_support is None:
            floor = int(np.clip(len(sample) // 10, 2, 10))
            ladder = list(dict.fromkeys(max(math.ceil(s * len(sample)), floor) for s in _LADDER))
        else:
            # Rounded down, as the threshold is enforced later, on all baskets.
            ladder = [max(int(settings.min_support * len(sample)), 1)]
        longest = settings.max_length or _USUAL_LENGTH
        for length in range(longest, 0, -1)[: 1 if settings.max_length else None]:
            if found := self._descend(ladder, length):
                rules, min_count = found
                counts = {str(next(iter(self.wanted), "any item")): min_count}
                thresholds = Thresholds(
                    counts, length, settings.min_support, settings.min_confidence
                )
                return rules[rules.measure("lift") > 1], thresholds
        raise TooManyResults(
            f"More than {MOST_FOUND:,} rules meet these thresholds. "
            "Raise min_support or min_confidence, or lower max_length."
        )

    def _descend(self, ladder: list[int], length: int) -> tuple[RuleSet, int] | None:
        """Return the rules at the first count that gives enough, or the last with not too many."""
        found = None
        for min_count in ladder:
            try:
                rules = association_rules(
                    self.explored,
                    min_count=min_count,
                    min_confidence=self.settings.min_confidence,
                    min_lift=1,
                    consequent=self.wanted or None,
                    antecedent_lacks=self.ignored,
                    consequent_lacks=self.ignored,
                    max_length=length,
                    max_results=MOST_FOUND,
                )
            except TooManyResults:
                break
            found = rules, min_count
            if len(rules) >= _ENOUGH_RULES:
                break
        return found

    def own_rules(self) -> RuleSet | None:
        return None

    def shortlists(self, rules: RuleSet, budget: float | None) -> list[Shortlist]:
        evidence, allowed = self.evidence, self.settings.allows
        if self.wanted:
            return [choose_ladder(rules, self.wanted[0], evidence, self.moves, allowed, budget)]
        p_values = evidence.test(rules).adjusted
        options = np.flatnonzero((p_values <= ALPHA) & allowed(evidence.ledger.count(rules)))
        strata = SizeStrata.of(rules[options], Partitions([self.explored]))
        chosen, shown = [], set[int]()
        for position in options[np.argsort(strata.expected - strata.hits, kind="stable")].tolist():
            items = {*rules.antecedents[position].tolist(), *rules.consequents[position].tolist()}
            if len(items & shown) < 2 and len(chosen) < MOST_STEPS:
                chosen.append(position)
                shown |= items
        return [Shortlist(rules[chosen], p_values[chosen])]

    def is_past(self, rules: RuleSet) -> np.ndarray:
        return np.zeros(len(rules), bool)

    def extras(self, rules: RuleSet) -> dict[str, np.ndarray]:
        return {"adjusted_lift": SizeStrata.of(rules, self.rows).adjusted_lift}

    def describe(self) -> dict[str, Any]:
        return {"basket_sizes": self.size_counts}


def _ledger(baskets: Baskets, settings: Settings) -> Ledger:
    benefits, costs = (
        None if value is None else np.full(len(baskets), float(value))
        for value in (settings.benefit, settings.cost)
    )
    return Ledger.of_baskets(baskets, benefits=benefits, costs=costs)


def _count_sizes(baskets: Baskets) -> np.ndarray:
    if baskets.weights is not None:
        raise RulekitError("analyze() tests whole baskets, so it takes no weights. Leave them out.")
    return np.bincount(baskets.rows.lengths)


def _add_padded(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    length = max(len(first), len(second))
    return np.pad(first, (0, length - len(first))) + np.pad(second, (0, length - len(second)))
