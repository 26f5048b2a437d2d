"""Recommending items for carts, from the evidence of all the rules that match.

Adding up the rules' confidences would count the same evidence many times, as a cart's items tend
to come together. So each item is regressed on the items whose rules lead to it, with weights of at
least 0 (Ning and Karypis's SLIM, 2011). The counts of the rules are all that this needs.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.baskets.items import rewrite
from rulekit.core.errors import RulekitError, check_whole
from rulekit.core.id_lists import id_counts, list_numbers, transposed
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, firsts, used_ids
from rulekit.core.threads import spans, thread_map
from rulekit.rules._recommending import best_items, fit_weights
from rulekit.rules.base import BaseRules
from rulekit.rules.measures import MeasureLike
from rulekit.rules.text import text_column
from rulekit.table.vocabulary import Items

_PRIOR_BASKETS = 20  # imagined for each antecedent, without the item: a rare one proves little
_OWN_SHARE = 0.25  # of the best rule's confidence and the item's popularity, beside the regression
_NEIGHBOURS = 60  # the items that each is regressed on; more add time and hardly any hits
_CARTS_A_TASK = 2**12


def recommend(rules: BaseRules, carts: Any, n: int, by: MeasureLike | None) -> pd.DataFrame:
    """Do the work of :meth:`RuleSet.recommend`."""
    if not isinstance(rules.vocabulary, Items):
        raise RulekitError("These rules are about a table, not about baskets. Use apply for them.")
    n = min(check_whole("n", n), max(len(rules.vocabulary), 1))
    if by is None and rules not in _RECOMMENDERS:
        _RECOMMENDERS[rules] = _Recommender.of(rules, None)
    recommender = _RECOMMENDERS[rules] if by is None else _Recommender.of(rules, by)
    reasons = np.concatenate(Partitions.of(carts).map(recommender.reasons, n).gather())
    baskets, ranks = np.nonzero(reasons >= 0)
    places, found = used_ids(Ragged.singles(reasons[baskets, ranks]), len(recommender.rules))
    items = pd.Series(rules.vocabulary.entries, dtype=None if len(rules) else object).array
    texts = pa.array(rules[recommender.rules[places]].texts(), pa.large_string())
    columns = {
        "basket": baskets,
        "rank": ranks + 1,
        "item": items.take(recommender.items[places][found.ids]),
        "rule": text_column(texts.take(found.ids)),
    }
    return pd.DataFrame(columns, copy=False)


@dataclass(frozen=True, eq=False)
class _Recommender:
    """Offers, each of one item by one rule, numbered from the strongest."""

    vocabulary: Items
    rules: np.ndarray  # of each offer
    items: np.ndarray
    antecedents: tuple[np.ndarray, ...]  # these two are as ``best_items`` takes them
    offers: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, rules: BaseRules, by: MeasureLike | None) -> "_Recommender":
        assert isinstance(rules.vocabulary, Items)
        n_items, counts = len(rules.vocabulary), rules.counts
        strengths, weights = np.zeros(len(rules)), np.zeros(len(rules))
        if by is None:
            # Weights on the baskets make the counts larger or smaller, and the evidence no more.
            prior = _PRIOR_BASKETS * rules.n_rows / (rules.n_effective or rules.n_rows or 1) or 1
            strengths = counts.n_both / (counts.n_antecedent + prior)
            order, weights = np.argsort(-strengths, kind="stable"), _pair_weights(rules, prior)
            strengths = _OWN_SHARE * (strengths + counts.n_consequent / (rules.n_rows or 1))
        else:
            order = rules.order(by)
            order = order[~np.isnan(rules.measure(by)[order].astype(float))]
        order = order[(rules.antecedents.lengths[order] > 0) & (rules.n_both[order] > 0)]
        consequents = rules.consequents.take(order)
        offering, items = order[consequents.owners], consequents.ids
        needed = _can_be_reasons(rules.antecedents.take(offering), items, n_items)
        offering, items = offering[needed], items[needed]

        # A cart looks at each distinct antecedent once, and only if it holds its rarest item.
        sides = rules.antecedents.take(offering)
        numbers = list_numbers(sides)
        keys, rest = _split_rarest(sides.take(firsts(numbers)), n_items)
        filed = transposed(Ragged.singles(keys), n_items)
        runs = transposed(Ragged.singles(numbers), len(keys))
        antecedents = filed.offsets, filed.ids, rest.offsets, rest.ids
        scores = (
            weights[offering[runs.ids]].astype(np.float32),
            strengths[offering].astype(np.float32),
        )
        offers = runs.offsets, runs.ids, items[runs.ids], *scores
        return cls(
            rules.vocabulary,
            offering,
            items,
            *(tuple(map(frozen, t)) for t in (antecedents, offers)),
        )

    def reasons(self, data: Any, n: int) -> np.ndarray:
        """Give each cart the offers that are the reasons for its ``n`` best items, then -1."""
        baskets, n_items = self.vocabulary.prepare(data), len(self.vocabulary)
        carts = Ragged(baskets.rows.offsets.copy(), baskets.rows.ids.copy())
        carts = rewrite(carts, self.vocabulary.slots(baskets, range(n_items)), n_items)
        out = np.full((len(carts), n), -1, np.int32)

        def score(task: slice) -> None:
            some = frozen(carts.offsets[task.start : task.stop + 1]), frozen(carts.ids)
            work = (
                np.full(n_items, -1, np.int32),
                np.zeros(n_items, np.float32),
                np.full(n_items, len(self.rules), np.int32),
                np.empty(n_items + 1, np.int32),
                np.empty(n, np.float32),
            )
            best_items(some, self.antecedents, self.offers, work, out[task])

        thread_map(score, spans(len(carts), _CARTS_A_TASK))
        return out


# A shop asks for one cart at a time, and a rule set never changes.
_RECOMMENDERS: WeakKeyDictionary[BaseRules, _Recommender] = WeakKeyDictionary()


def _can_be_reasons(sides: Ragged, items: np.ndarray, n_items: int) -> np.ndarray:
    """Rule out each longer offer that comes after an offer of its item by just one of its own."""
    owners = sides.owners
    is_single = (sides.lengths == 1)[owners]
    needed = np.ones(len(sides), bool)
    if not is_single.all():
        numbers, pairs = pd.factorize(sides.ids.astype(np.int64) * n_items + items[owners])
        first_single = np.full(len(pairs), len(sides))
        np.minimum.at(first_single, numbers[is_single], owners[is_single])
        needed[owners[~is_single & (first_single[numbers] < owners)]] = False
    return needed


def _split_rarest(sides: Ragged, n_items: int) -> tuple[np.ndarray, Ragged]:
    """Return the item of each side that the fewest sides hold, and the rest of the side."""
    rarity = id_counts(sides, n_items)[sides.ids] * n_items + sides.ids
    keys = np.minimum.reduceat(rarity, sides.offsets[:-1]) % max(n_items, 1)
    return keys, Ragged.from_lengths(sides.lengths - 1, sides.ids[sides.ids != keys[sides.owners]])


def _pair_weights(rules: BaseRules, ridge: float) -> np.ndarray:
    """Weigh each rule from one item to another. A pair that has no rule counts as never seen."""
    n_items, counts = len(rules.vocabulary), rules.counts
    pairs = np.flatnonzero((rules.antecedents.lengths == 1) & (rules.consequents.lengths == 1))
    ifs, thens = (s.ids[s.offsets[pairs]] for s in (rules.antecedents, rules.consequents))
    hits, own_counts = counts.n_both[pairs], counts.n_antecedent[pairs] + ridge

    # For each consequent, keep the antecedents that explain the most of it on their own.
    order = np.argsort(-(hits**2) / own_counts, kind="stable")
    runs = transposed(Ragged.singles(thens[order]), n_items)
    is_near = np.arange(len(pairs)) - runs.offsets[runs.owners] < _NEIGHBOURS
    near = Ragged.from_lengths(np.minimum(runs.lengths, _NEIGHBOURS), order[runs.ids[is_near]])

    together = frozen(runs.offsets), frozen(ifs[order[runs.ids]]), frozen(hits[order[runs.ids]])
    work = np.empty((_NEIGHBOURS, _NEIGHBOURS)), np.full(n_items, -1, np.int32)
    fitted, weights = np.zeros(len(near.ids)), np.zeros(len(rules))
    features = frozen(near.offsets), frozen(ifs[near.ids]), frozen(own_counts[near.ids])
    fit_weights(together, *features, work, hits[near.ids], fitted)
    weights[pairs[near.ids]] = fitted
    return weights
