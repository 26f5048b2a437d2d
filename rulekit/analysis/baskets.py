"""Baskets, made ready for the pipeline."""

import math
from typing import Any

import numpy as np

from rulekit.analysis.settings import Settings
from rulekit.analysis.study import MOST_FOUND, Search
from rulekit.baskets.baskets import Baskets
from rulekit.baskets.one_hot import is_one_hot
from rulekit.baskets.parts import basket_partitions, in_line_order
from rulekit.core.errors import RulekitError, TooManyResults, find_name, listed
from rulekit.core.frames import is_table
from rulekit.core.partitions import Partitions
from rulekit.interest.basket_size import SizeStrata, shuffle_baskets
from rulekit.interest.coverage import Coverage
from rulekit.interest.holdout import Split, split_rows
from rulekit.interest.validation import fewest_hits
from rulekit.mining.association import association_rules
from rulekit.report.findings import Thresholds
from rulekit.rules.ruleset import RuleSet

_USUAL_LENGTH = 4
# Support is lowered through these shares until there are enough rules to choose from.
_LADDER = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.003, 0.002, 0.001, 0.0005, 0)
_ENOUGH_RULES = 5000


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
        self.settings = settings
        self.source = data.source if isinstance(data, Baskets) else None
        self.notices = list(data.notices) if isinstance(data, Baskets) else []
        self.rows = in_line_order(basket_partitions(data, settings.basket, settings.item))
        self.size_counts = self.rows.map(_count_sizes).sum(_add_padded)
        if len(self.size_counts) < 2:
            raise RulekitError("The baskets are empty. Each needs a line that lists its items.")
        self.wanted: dict[Any, int] | None = None
        if settings.positive is not None:
            items = (
                Partitions(self.rows.parts[:1], self.rows.lazy).map(getattr, "items").gather()[0]
            )
            positive = find_name(settings.positive, items, "item")
            self.wanted = {positive: self.rows.map(_count_item, positive).sum()}

    def split(self) -> Split:
        sizes = np.array(self.rows.map(len).gather())[:, None]
        share = self.settings.holdout_share(int(sizes.sum()), int(sizes.sum()))
        return split_rows(self.rows, _one_stratum, sizes, share, self.settings.seed)

    def search(self, sample: Baskets, exploration: Partitions, shuffling: bool) -> Search:
        settings, positive = self.settings, next(iter(self.wanted or [None]))
        if settings.min_support is None:
            n_cases = len(sample) if positive is None else _count_item(sample, positive)
            floor = int(fewest_hits(n_cases))
            ladder = list(dict.fromkeys(max(math.ceil(s * n_cases), floor) for s in _LADDER))
        else:
            # Rounded down, as the threshold is enforced later, on all baskets.
            ladder = [max(int(settings.min_support * len(sample)), 1)]
        longest = settings.max_length or _USUAL_LENGTH
        for length in range(longest, 0, -1)[: 1 if settings.max_length else None]:
            if found := self._descend(sample, positive, ladder, length):
                rules, min_count = found
                counts = {"any item" if positive is None else str(positive): min_count}
                thresholds = Thresholds(
                    counts, length, settings.min_support, settings.min_confidence
                )
                return Search(rules[rules.measure("lift") > 1], thresholds)
        raise TooManyResults(
            f"More than {MOST_FOUND:,} rules meet these thresholds. "
            "Raise min_support or min_confidence, or lower max_length."
        )

    def _descend(
        self, sample: Baskets, positive: Any, ladder: list[int], length: int
    ) -> tuple[RuleSet, int] | None:
        """Return the rules at the first count that gives enough, or the last with not too many."""
        found = None
        for min_count in ladder:
            try:
                rules = association_rules(
                    sample,
                    min_count=min_count,
                    min_confidence=self.settings.min_confidence,
                    min_lift=1,
                    consequent=None if positive is None else [positive],
                    max_length=length,
                    max_results=MOST_FOUND,
                )
            except TooManyResults:
                break
            found = rules, min_count
            if len(rules) >= _ENOUGH_RULES:
                break
        return found

    def shuffled(self, sample: Baskets, random: np.random.Generator) -> Baskets:
        return shuffle_baskets(sample, random)

    def evidence(self, rules: RuleSet, sample: Baskets) -> np.ndarray:
        return SizeStrata.of(rules, Partitions([sample])).evidence

    def p_values(self, rules: RuleSet, held: Partitions, candidates: np.ndarray) -> np.ndarray:
        return SizeStrata.of(rules, held).p_values(candidates)

    def credit(self, rules: RuleSet, sample: Baskets) -> np.ndarray:
        strata = SizeStrata.of(rules, Partitions([sample]))
        return np.clip((strata.hits - strata.expected) / rules.measure("extra_cases"), 0, 1)

    def groups(self, rules: RuleSet) -> list[np.ndarray]:
        return [np.arange(len(rules))]

    def extras(self, rules: RuleSet, coverage: Coverage) -> dict[str, np.ndarray]:
        return {"adjusted_lift": SizeStrata.of(rules, self.rows).adjusted_lift}

    def describe(self, search: Search, split: Split) -> dict[str, Any]:
        return {"wanted": self.wanted, "basket_sizes": self.size_counts}


def _one_stratum(baskets: Baskets) -> np.ndarray:
    return np.zeros(len(baskets), np.uint8)


def _count_sizes(baskets: Baskets) -> np.ndarray:
    if baskets.weights is not None:
        raise RulekitError("analyze() tests whole baskets, so it takes no weights. Leave them out.")
    return np.bincount(baskets.rows.lengths)


def _add_padded(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    length = max(len(first), len(second))
    return np.pad(first, (0, length - len(first))) + np.pad(second, (0, length - len(second)))


def _count_item(baskets: Baskets, item: Any) -> int:
    return int(np.count_nonzero(baskets.rows.ids == baskets.items.index(item)))
