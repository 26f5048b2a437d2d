"""Rows in this process as bitsets, and the sums over a rule's rows that it is scored on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rulekit.baskets.baskets import Baskets
from rulekit.core.id_lists import pack
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, firsts, used_ids
from rulekit.rules.matching import count_bits, matching_rows
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.together import added_sums
from rulekit.table.vocabulary import Items, Vocabulary


@dataclass(frozen=True, eq=False)
class Ledger:
    """A coded table or baskets. Each array has a number for each row, and None means all ones.

    >>> import rulekit as rk
    >>> from rulekit.baskets.baskets import as_baskets
    >>> rules = rk.association_rules([["jam", "tea"]], min_count=1, consequent="tea")
    >>> ledger = Ledger.of_baskets(as_baskets([["jam", "tea"], ["jam"], ["tea"], []]))
    >>> ledger.count(rules).measure("confidence").tolist()
    [0.5]
    """

    n_rows: int
    find_bits: Callable[[Sequence[Any]], np.ndarray]  # for conditions or items: those x words
    weights: np.ndarray | None = None
    amounts: np.ndarray | None = None
    benefits: np.ndarray | None = None  # of a hit, or of a unit of the amount
    costs: np.ndarray | None = None  # of acting on the row
    squares: np.ndarray | None = None  # of the weights, where those are not counts of rows
    _known: dict[Any, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_baskets(cls, baskets: Baskets, **numbers: Any) -> "Ledger":
        def find_bits(items: Sequence[Any]) -> np.ndarray:
            return matching_rows(Items(items), Ragged.singles(np.arange(len(items))), baskets)[0]

        return cls(len(baskets), find_bits, **numbers)

    @cached_property
    def everyone(self) -> np.ndarray:
        return pack(np.ones(self.n_rows, bool))

    def bits(self, entries: Sequence[Any]) -> np.ndarray:
        """Return the rows that hold each condition or item. Each is matched only once."""
        if new := [entry for entry in dict.fromkeys(entries) if entry not in self._known]:
            self._known.update(zip(new, self.find_bits(new), strict=True))
        rows = [self._known[entry] for entry in entries]
        return np.array(rows, np.uint64).reshape(len(rows), len(self.everyone))

    def covered(self, vocabulary: Vocabulary, lists: Ragged) -> np.ndarray:
        """Return the rows that hold all of each list: lists x words."""
        bits, lists = self._used(vocabulary, lists)
        bits, covered = np.vstack([bits, self.everyone]), np.tile(self.everyone, (len(lists), 1))
        for ids in lists.padded().T:  # the padding picks the last row
            covered &= bits[ids]
        return covered

    def total(
        self,
        vocabulary: Vocabulary,
        lists: Ragged,
        values: np.ndarray | None = None,
        among: np.ndarray | None = None,
    ) -> np.ndarray:
        """Add up ``values`` over the rows, of the bitset ``among``, that hold all of each list."""
        same = lists.groups()
        bits, distinct = self._used(vocabulary, lists.take(firsts(same)))
        return count_bits(bits, distinct, self.everyone if among is None else among, values)[same]

    def count(self, rules: RuleSet, among: np.ndarray | None = None) -> RuleSet:
        """Return the rules with the counts of these rows."""
        return _with_counts(rules, self.counts(rules, among))

    def counts(self, rules: RuleSet, among: np.ndarray | None = None) -> np.ndarray:
        """Return the four counts of each rule, 4 x rules + 1; the last has only the rows."""
        nothing = Ragged.from_lists([[]])
        lefts, rights = (
            Ragged.concat([side, nothing]) for side in (rules.antecedents, rules.consequents)
        )
        total = partial(self.total, rules.vocabulary, among=among)
        sizes = total(lefts, self.weights)
        hits = total(
            Ragged.concat([rights, lefts.joined(rights)]), times(self.weights, self.amounts)
        )
        return np.vstack([sizes, *hits.reshape(2, -1), np.full(len(sizes), sizes[-1])])

    def money(self, rules: RuleSet) -> np.ndarray:
        """Return the benefit of each rule's hits and of all its cases, and its rows' cost."""
        lefts, rights = rules.antecedents, rules.consequents
        worth = times(self.weights, self.amounts, self.benefits)
        benefits = self.total(
            rules.vocabulary, Ragged.concat([lefts.joined(rights), rights]), worth
        )
        costs = np.zeros(len(lefts))
        if self.costs is not None:
            costs = self.total(rules.vocabulary, lefts, times(self.weights, self.costs))
        return np.vstack([*benefits.reshape(2, -1), costs])

    def added(self, rules: RuleSet) -> np.ndarray:
        """Sum up the rows that each rule is the first to cover, as :func:`added_sums` does."""
        groups = rules.consequents.groups()
        sides = rules.antecedents, rules.consequents.take(firsts(groups))
        covered, cases = (self.covered(rules.vocabulary, side) for side in sides)
        return self.added_by(covered, groups, cases)

    def added_by(self, covered: np.ndarray, groups: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """Do the same for bitsets: of each rule's rows, and of the cases of each of ``groups``."""
        numbers = {"weights": self.weights, "amounts": self.amounts}
        return added_sums(
            covered, groups, cases, self.everyone, **numbers, benefit=self.benefits, cost=self.costs
        )

    def _used(self, vocabulary: Vocabulary, lists: Ragged) -> tuple[np.ndarray, Ragged]:
        ids, lists = used_ids(lists, len(vocabulary))
        return self.bits([vocabulary.entries[i] for i in ids.tolist()]), lists


def times(*factors: np.ndarray | None) -> np.ndarray | None:
    """Multiply arrays, of which None is all ones.

    >>> times(np.array([2, 3]), None, np.array([10, 1])), times(None)
    (array([20,  3]), None)
    """
    given = [factor for factor in factors if factor is not None]
    return np.prod(given, axis=0) if given else None


def count_all(rules: RuleSet, ledgers: Partitions) -> RuleSet:
    """Return the rules with the counts of all partitions."""
    counts = ledgers.map(_counts_and_squares, rules).sum()
    rules = _with_counts(rules, counts[:4])
    if len(squares := counts[4:]):
        return replace(
            rules, squares=squares[:3, :-1].T, n_effective=rules.n_rows**2 / squares[3, 0]
        )
    return rules


def _counts_and_squares(ledger: Ledger, rules: RuleSet) -> np.ndarray:
    both = [ledger] if ledger.squares is None else [ledger, replace(ledger, weights=ledger.squares)]
    return np.vstack([own.counts(rules) for own in both])


def _with_counts(rules: RuleSet, counts: np.ndarray) -> RuleSet:
    x, y, both, n = (own.astype(np.int64) if _are_whole(own) else own for own in counts)
    if rules.direction:
        y, both = counts[1:3]
    return replace(
        rules, n_antecedent=x[:-1], n_consequent=y[:-1], n_both=both[:-1], n_rows=n[-1].item()
    )


def _are_whole(counts: np.ndarray) -> bool:
    return bool((np.abs(counts) < 2**53).all() and (counts == np.rint(counts)).all())
