"""Allowing for basket size. Big baskets hold everything, which makes all items seem related.

A rule's baskets are compared with those that hold as many items besides the antecedent's. When
baskets are shuffled with their sizes and the item counts kept, the consequent is independent of the
antecedent within each such stratum. Strata of whole sizes would not do: there the antecedent takes
up places that the consequent could have had.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from rulekit.baskets.baskets import Baskets
from rulekit.core.id_lists import pack, slots_of
from rulekit.core.kernels import frozen
from rulekit.core.ragged import Ragged, used_ids
from rulekit.core.threads import spans, thread_map
from rulekit.interest._basket_size import Runs, tally_strata
from rulekit.interest.ledger import Ledger
from rulekit.rules.ruleset import RuleSet

# A stratum for each size up to 32; then each is a tenth wider than the one before.
_STRATA_STARTS = np.append(np.arange(32), np.rint(32 * 1.1 ** np.arange(48)))
_RULES_A_TASK = 1024


class Hits(NamedTuple):
    """The hits of rules, and the first three cumulants of those that basket size would give."""

    observed: np.ndarray
    expected: np.ndarray
    variance: np.ndarray
    skew: np.ndarray

    @property
    def adjusted_lift(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.observed / self.expected

    @property
    def excess(self) -> np.ndarray:
        return self.observed - self.expected

    def p_values(self, direction: int = 1) -> np.ndarray:
        """Give the chance of so many hits, or with -1 of so few.

        The hits are a sum of hypergeometric counts. A shifted binomial with the same cumulants
        follows their tail closely, where a normal curve would be far too bold for rare items.
        """
        with np.errstate(all="ignore"):
            rate = np.clip((1 - direction * self.skew / self.variance) / 2, 1e-6, 1 - 1e-6)
            trials = self.variance / (rate * (1 - rate))
            hits = trials * rate + direction * self.excess
            tail = betainc(hits, np.maximum(trials - hits, 0) + 1, rate)
        return np.where((self.variance > 1e-9) & (hits > 0), tail, 1.0)


@dataclass(frozen=True, eq=False)
class SizedBaskets:
    """Baskets in order of size, so that a stratum is counted a word at a time.

    >>> from rulekit import as_baskets, association_rules
    >>> baskets = as_baskets([["jam", "tea", "egg"]] * 5 + [["tea", "egg"]] * 5 + [["ham"]] * 10)
    >>> rule = association_rules(baskets, min_count=1, antecedent="jam", consequent="tea")
    >>> rule.measure("lift"), SizedBaskets.of(baskets).hits(rule).adjusted_lift
    (array([2.]), array([1.]))
    """

    ledger: Ledger
    order: np.ndarray
    sizes: np.ndarray
    labels: Collection[Any]  # the items that describe a basket and take up no place in it
    runs: Runs

    @classmethod
    def of(
        cls, baskets: Baskets, sizes: np.ndarray | None = None, labels: Collection[Any] = ()
    ) -> "SizedBaskets":
        sizes = baskets.rows.lengths if sizes is None else sizes
        order = np.argsort(sizes, kind="stable")
        ledger = Ledger.of_baskets(Baskets(baskets.rows.take(order), baskets.items))
        return cls(ledger, order, sizes[order], labels, _runs(sizes[order], np.ones(len(sizes))))

    def weighted(self, weights: np.ndarray) -> "SizedBaskets":
        """Weigh the baskets, given in their first order."""
        return replace(self, runs=_runs(self.sizes, weights[self.order]))

    def only(self, kept: np.ndarray) -> "SizedBaskets":
        """Keep the baskets that a mask, in their first order, marks."""
        masks = self.runs.masks & pack(kept[self.order])[self.runs.words]
        return replace(self, runs=self.runs._replace(masks=frozen(masks)))

    def hits(self, rules: RuleSet, within: Ragged | None = None) -> Hits:
        """Compare each rule with baskets of like size: all, or those that hold its ``within``."""
        given = rules.consequents if within is None else rules.consequents.joined(within)
        sides = given.padded(), rules.antecedents.padded()
        half = max(1, *(side.shape[1] for side in sides))
        tests = np.full((len(rules), 2, half), -1)
        tests[:, 0, : sides[0].shape[1]], tests[:, 1, : sides[1].shape[1]] = sides
        ids = used_ids(Ragged.concat([given, rules.antecedents]), len(rules.vocabulary))[0]
        tests = slots_of(ids, len(rules.vocabulary) + 1)[tests.reshape(-1, 2 * half)]
        items = [rules.vocabulary.entries[i] for i in ids.tolist()]
        bits = frozen(self.ledger.bits(items))
        fills = frozen([item not in self.labels for item in items], bool)
        sizes = np.arange(self.sizes.max(initial=0) + 1)
        stratum_of = frozen(np.searchsorted(_STRATA_STARTS, sizes, "right") - 1)

        def tally(task: slice) -> np.ndarray:
            counts = np.zeros((task.stop - task.start, stratum_of[-1] + 1, 4))
            holding = np.empty(half + 1, np.uint64)
            tally_strata(bits, fills, frozen(tests[task]), self.runs, stratum_of, holding, counts)
            return _cumulants(_pooled(counts))

        return Hits(
            *np.hstack([np.zeros((4, 0)), *thread_map(tally, spans(len(rules), _RULES_A_TASK))])
        )


def _runs(sizes: np.ndarray, weights: np.ndarray) -> Runs:
    rows = np.lexsort((weights, sizes, np.arange(len(sizes)) >> 6))
    keys = np.column_stack([rows >> 6, sizes[rows], weights[rows]])
    starts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))
    masks = np.bitwise_or.reduceat(np.uint64(1) << (rows & 63).astype(np.uint64), starts)
    first = rows[starts]
    return Runs(*map(frozen, (first >> 6, masks, sizes[first], weights[first].astype(float))))


def _pooled(counts: np.ndarray) -> np.ndarray:
    """Join a stratum with next to no other baskets to compare with to the next.

    Those baskets are larger, so the error is on the side of caution. If no other basket is as large
    as any of the rule's, size cannot be allowed for, and all are compared.
    """
    for stratum in range(counts.shape[1] - 1):
        rows, covered = counts[:, stratum, 0], counts[:, stratum, 1]
        lonely = rows - covered < covered / 10
        counts[lonely, stratum + 1] += counts[lonely, stratum]
        counts[lonely, stratum] = 0
    alone = (counts[:, -1, 0] == counts[:, -1, 1]) & ~counts[:, :-1, 1].any(axis=1)
    counts[alone, -1] = counts[alone].sum(axis=1)
    counts[alone, :-1] = 0
    return counts


def _cumulants(counts: np.ndarray) -> np.ndarray:
    n, covered, cases, hits = np.moveaxis(counts, 2, 0)
    coverage, rate = (each / np.maximum(n, 1e-9) for each in (covered, cases))
    variance = covered * (1 - coverage) * rate * (1 - rate) * n / np.maximum(n - 1, 1)
    skew = variance * (1 - 2 * coverage) * (1 - 2 * rate)
    return np.sum([hits, covered * rate, variance, skew], axis=2)
