"""Deciding which rules are more than noise.

Every test asks one question: does a set of rows have more cases than a random part of a wider set
would? A search tries many sets, so the p-value is multiplied by the number that it could have
tried. The logarithm of that number is the *price* of a condition, and prices add up.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from rulekit.core.id_lists import pack
from rulekit.core.ragged import Ragged, used_ids
from rulekit.interest.ledger import Ledger, times
from rulekit.rules.counts import Counts
from rulekit.rules.matching import count_bits
from rulekit.rules.measures import compute
from rulekit.rules.ruleset import OWN, RuleSet
from rulekit.table.columns import Condition
from rulekit.table.vocabulary import Conditions, Vocabulary

BROAD, NICHE, UNCONFIRMED, HISTORY = "broad", "niche but confirmed", "unconfirmed", "history"
TRIMMED = "trimmed to budget"  # a confirmed rule, with one more condition only to make it fit
ALPHA = 0.025  # the tests are one-sided, so this is the usual two-sided 5%
BROAD_RECALL = 0.1


class Sums(NamedTuple):
    """The evidence in sets of rows: their weight, and the sums of their scores and squares."""

    size: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    @property
    def rate(self) -> np.ndarray:
        return self.total / np.maximum(self.size, 1e-12)

    def take(self, positions: Any) -> "Sums":
        return Sums(*(sums[positions] for sums in self))


class Tests(NamedTuple):
    """The p-values of rules. Both of the first two allow for the search."""

    whole: np.ndarray  # against all rows
    conditions: np.ndarray  # the weakest, against the rule without it
    held_out: np.ndarray  # against all held-out rows; 0 where there are none

    @property
    def adjusted(self) -> np.ndarray:
        return np.max(self, axis=0)


def fewest_hits(base_rate: Any, price: float) -> Any:
    """Return the hits below which even a rule that is always right could be luck.

    >>> fewest_hits(np.array([0.5, 0.1, 0.001]), price=5).tolist()
    [13, 4, 2]
    """
    surprise = -np.log(np.clip(base_rate, 1e-12, 0.9))
    return np.maximum(np.ceil((price - np.log(ALPHA)) / surprise), 2).astype(np.int64)


def capped(amounts: np.ndarray) -> np.ndarray:
    """Pull the few most extreme amounts in to the next one, so that no outlier is a finding.

    >>> capped(np.array([1, 2, 3, 4, 5, 6, 7, 900])).tolist()
    [3, 3, 3, 4, 5, 6, 6, 6]
    """
    ordered = np.sort(amounts)
    middle = ordered[len(ordered) // 2]
    n_low, n_high = (int(np.ceil(np.sqrt(n.sum()))) for n in (ordered < middle, ordered > middle))
    return np.clip(amounts, ordered[n_low], ordered[-1 - n_high])


def p_values(inner: Sums, wider: Sums) -> np.ndarray:
    """Test rows against a wider set that holds them, by Fisher's one-sided exact test.

    Scores between 0 and 1 are first replaced by cases and non-cases with the same mean, variance
    and top, which have the heaviest tail that such scores can have (Hoeffding 1963, theorem 3).

    >>> p_values(Sums(*np.array([[4.0], [4], [4]])), Sums(*np.array([[8.0], [4], [4]]))) * 70
    array([1.])
    """
    with np.errstate(all="ignore"):
        mean = wider.total / wider.size
        variance = wider.squares / wider.size - mean**2
        rate = variance / (variance + (1 - mean) ** 2)
        hits = inner.size * rate + (inner.total - inner.size * mean) * (1 - rate) / (1 - mean)
        counts = np.nan_to_num(np.rint([inner.size, rate * wider.size, hits, wider.size]))
    size, cases, hits, n = np.where(variance > 1e-12, counts, 0)
    hits = np.clip(hits, np.maximum(size + cases - n, 0), np.minimum(size, cases))
    return np.nan_to_num(compute("fisher_p", Counts(size, cases, hits, n)), nan=1.0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows that rules are found in and tested on."""

    ledger: Ledger
    is_held: np.ndarray
    price: Callable[[Any], float]  # of a condition or an item in an antecedent
    outcome_price: float = 0.0  # where the search also chooses the consequent
    weights: np.ndarray | None = None  # how much evidence each row is, at most 1
    direction: int = 0
    in_time: bool = False  # the held-out rows are the latest, so each condition must hold there too

    @cached_property
    def held(self) -> np.ndarray:
        return pack(self.is_held)

    @cached_property
    def exploration(self) -> np.ndarray:
        return pack(~self.is_held)

    @cached_property
    def scores(self) -> np.ndarray | None:
        """Each row's amount on a scale from 0 to 1, on which 1 is of most interest."""
        if self.ledger.amounts is None:
            return None
        scores = capped(self.direction * self.ledger.amounts)
        return (scores - scores.min()) / (np.ptp(scores) or 1)

    def sums(
        self, vocabulary: Vocabulary, lefts: Ragged, rights: Ragged, among: np.ndarray | None = None
    ) -> Sums:
        """Weigh the evidence in the rows, of the bitset ``among``, that these antecedents cover."""
        both = lefts.joined(rights)
        return self._sums(
            lambda of_hits, values: self.ledger.total(
                vocabulary, both if of_hits else lefts, values, among
            )
        )

    def sums_of_rows(self, rows: np.ndarray, cases: np.ndarray, among: np.ndarray) -> Sums:
        """Do the same for bitsets of rows."""
        lists = Ragged.singles(np.arange(len(rows)))
        return self._sums(
            lambda of_hits, values: count_bits(
                rows, lists, among & cases if of_hits else among, values
            )
        )

    def _sums(self, add_up: Callable[[bool, np.ndarray | None], np.ndarray]) -> Sums:
        weights, scores = self.weights, self.scores
        total = add_up(True, times(weights, scores))
        squares = total if scores is None else add_up(True, times(weights, scores, scores))
        return Sums(add_up(False, weights), total, squares)

    def beats(self, rules: RuleSet, wider: Ragged, among: np.ndarray | None = None) -> np.ndarray:
        """Give the p-value of each rule against the same rule with the antecedent ``wider``."""
        lefts = Ragged.concat([rules.antecedents, wider])
        sums = self.sums(rules.vocabulary, lefts, Ragged.concat([rules.consequents] * 2), among)
        return p_values(sums.take(slice(len(rules))), sums.take(slice(len(rules), None)))

    def fades(
        self, rules: RuleSet, wider: Ragged, part: np.ndarray, beside: np.ndarray
    ) -> np.ndarray:
        """Mark the rules that keep under a quarter of their lead over ``wider`` in some rows.

        Their rows in the bitset ``part`` are set against the wider ones in ``beside``. A rule
        with less than a fifth of its rows there says too little to be marked.
        """
        sides = (rules.antecedents, None), (wider, None), (rules.antecedents, part), (wider, beside)
        inner, outer, inner_part, outer_part = (
            self.sums(rules.vocabulary, side, rules.consequents, among) for side, among in sides
        )
        is_faint = inner_part.rate - outer_part.rate < (inner.rate - outer.rate) / 4
        return is_faint & (inner_part.size >= inner.size / 5)

    def prices(self, rules: RuleSet) -> tuple[np.ndarray, np.ndarray]:
        """Price each id in the antecedents, and each rule. The user's own were not searched for."""
        lefts, is_own = rules.antecedents, rules.source & OWN > 0
        ids, lists = used_ids(lefts, len(rules.vocabulary))
        each = np.array([self.price(rules.vocabulary.entries[i]) for i in ids.tolist()])[lists.ids]
        whole = np.bincount(lefts.owners, each, len(rules)) - gammaln(lefts.lengths + 1)
        whole = np.where(is_own, np.log(max(is_own.sum(), 1)), whole + self.outcome_price)
        return np.where(is_own[lefts.owners], 0, each), whole

    def test(self, rules: RuleSet) -> Tests:
        """Test each rule as a whole, each of its conditions, and the rule on the held-out rows."""
        everyone, (each, whole) = no_conditions(rules), self.prices(rules)
        owners, narrow, wider, prices = self._comparisons(rules, each)
        conditions, held_out = np.zeros((2, len(rules)))
        np.maximum.at(conditions, owners, _priced(self.beats(narrow, wider), prices))
        # Two useless conditions can each beat the rule with only the other, if they were the
        # luckiest of all pairs. So a long rule must also beat each of its conditions alone.
        lefts = rules.antecedents
        at = np.flatnonzero((lefts.lengths[lefts.owners] > 2) & (each > 0))
        long, alone = lefts.owners[at], Ragged.singles(lefts.ids[at])
        others = whole[long] - self.outcome_price - each[at]
        np.maximum.at(conditions, long, _priced(self.beats(rules[long], alone), others))
        if self.held.any():
            held_out = self.beats(rules, everyone, self.held)
            if self.in_time:
                np.maximum.at(held_out, owners, self.beats(narrow, wider, self.held))
        return Tests(_priced(self.beats(rules, everyone), whole), conditions, held_out)

    def _comparisons(
        self, rules: RuleSet, prices: np.ndarray
    ) -> tuple[np.ndarray, RuleSet, Ragged, np.ndarray]:
        """Set each rule against its simpler versions: without a condition, or a part of one.

        Return the rule of each comparison, its two sides, and its price.
        """
        lefts, entries = rules.antecedents, list(rules.vocabulary.entries)
        places, inner, outer = [np.arange(len(prices))], [lefts.ids], [np.full(len(prices), -1)]
        all_prices = [prices]
        for i in np.unique(lefts.ids).tolist() if isinstance(rules.vocabulary, Conditions) else ():
            for without, narrow, wider in _parts(entries[i]):
                places.append(at := np.flatnonzero(lefts.ids == i))
                inner.append(np.full(len(at), len(entries)))
                outer.append(inner[-1] + 1)
                all_prices.append(np.maximum(prices[at] - self.price(without), 0))
                entries += [narrow, wider]
        at = np.concatenate(places)
        rest = lefts.dropping_one().take(at)
        sides = [
            rest.joined(Ragged.from_padded(np.concatenate(ids)[:, None])) for ids in (inner, outer)
        ]
        vocabulary = type(rules.vocabulary)(entries)
        narrow_rules = replace(rules[lefts.owners[at]], vocabulary=vocabulary, antecedents=sides[0])
        return lefts.owners[at], narrow_rules, sides[1], np.concatenate(all_prices)

    def test_steps(self, steps: RuleSet) -> np.ndarray:
        """Test the rows that each step adds against all that earlier steps have left.

        The held-out rows can confirm a step by themselves. So can all rows, at the rule's price, if
        the held-out ones point the same way.
        """
        covered = self.ledger.covered(steps.vocabulary, steps.antecedents)
        cases = self.ledger.covered(steps.vocabulary, steps.consequents.span(slice(0, 1)))[0]
        left = ~np.bitwise_or.accumulate(np.vstack([0 * cases, covered[:-1]]))
        sums = [
            [self.sums_of_rows(rows, cases, among) for rows in (covered & left, left)]
            for among in (self.ledger.everyone, self.held)
        ]
        on_all = _priced(p_values(*sums[0]), self.prices(steps)[1])
        if not self.held.any():
            return on_all
        added, rest = sums[1]
        agrees = added.total * rest.size > rest.total * added.size
        return np.minimum(np.where(agrees, on_all, 1), p_values(added, rest))


def no_conditions(rules: RuleSet) -> Ragged:
    """Give each rule the antecedent that covers all rows, to compare it with."""
    return Ragged.from_lists([[]] * len(rules))


def _parts(condition: Condition) -> Iterator[tuple[Condition, Condition, Condition]]:
    """For each end of a range or value of a set, give the rest, and two conditions to compare."""
    if condition.or_missing:
        any_number = condition.interval and (-math.inf, math.inf)
        present = Condition(condition.column, interval=any_number, negated=not any_number)
        yield Condition(condition.column, missing=True), replace(condition, missing=False), present
    if condition.interval and all(map(math.isfinite, condition.interval)):
        low, high = condition.interval
        for interval in ((-math.inf, high), (low, math.inf)):
            yield (without := replace(condition, interval=interval)), condition, without
    for value in condition.values if len(condition.values) > 1 else ():
        without = replace(condition, values=condition.values - {value})
        if condition.negated:
            yield without, condition, without
        else:  # the value's own rows must stand out from those that the other values leave
            alone = replace(condition, values=frozenset({value}), missing=False)
            yield without, alone, replace(without, negated=True, missing=False)


def _priced(p: np.ndarray, price: np.ndarray) -> np.ndarray:
    return np.minimum(p * np.exp(np.clip(price, 0, 700)), 1)


def verdicts(rules: RuleSet, tests: Tests, is_past: Sequence[bool] | np.ndarray) -> np.ndarray:
    """Name what the tests found. A rule about a time that has ended can only be history.

    A confirmed rule is broad if it finds a tenth of the cases; for an amount, of the rows.
    """
    sizes, cases, hits, n_rows = rules.counts
    broad = sizes >= BROAD_RECALL * n_rows if rules.direction else hits >= BROAD_RECALL * cases
    pays = (rules.direction or 1) * rules.counts.excess > 0
    was_real = pays & (np.maximum(tests.whole, tests.conditions) <= ALPHA)
    choices = [~was_real, is_past, tests.held_out > ALPHA, broad]
    return np.select(choices, [UNCONFIRMED, HISTORY, UNCONFIRMED, BROAD], NICHE)


def is_confirmed(rules: RuleSet) -> np.ndarray:
    """Mark the rules whose verdict is broad or niche."""
    return np.isin(rules.extras.get("verdict", np.full(len(rules), UNCONFIRMED)), [BROAD, NICHE])
