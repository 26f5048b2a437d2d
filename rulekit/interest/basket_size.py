"""Allowing for basket size. Big baskets hold everything, which makes all items seem related.

A rule's baskets are compared with those that hold as many items besides the antecedent's. When
baskets are shuffled with their sizes and the item counts kept, the consequent is independent of the
antecedent within each such stratum. Strata of whole sizes would not do: there the antecedent takes
up places that the consequent could have had.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, kl_div

from rulekit.baskets.baskets import Baskets
from rulekit.core.kernels import frozen
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, used_ids
from rulekit.core.threads import spans, thread_map
from rulekit.interest._basket_size import swap_items, tally_strata
from rulekit.rules.ruleset import RuleSet

# A stratum for each size up to 32; then each is a tenth wider than the one before.
_STRATA_STARTS = np.append(np.arange(32), np.rint(32 * 1.1 ** np.arange(48)))
_RULES_A_TASK = 128
_SWAPS_AN_ENTRY = 10


@dataclass(frozen=True, eq=False)
class SizeStrata:
    """The four counts of each rule in each stratum, as arrays of rules x strata.

    >>> from rulekit import association_rules
    >>> baskets = [["jam", "tea", "egg"]] * 5 + [["tea", "egg"]] * 5 + [["ham"]] * 10
    >>> rules = association_rules(baskets, min_count=1, consequent="tea", max_length=1)
    >>> rules = rules.rank("support")
    >>> rules[1].texts(), rules[1].measure("lift").tolist()
    (['IF jam THEN tea'], [2.0])
    >>> from rulekit.baskets.baskets import as_baskets
    >>> SizeStrata.of(rules[1], Partitions([as_baskets(baskets)])).adjusted_lift.tolist()
    [1.0]
    """

    n_rows: np.ndarray
    n_antecedent: np.ndarray
    n_consequent: np.ndarray
    n_both: np.ndarray

    @classmethod
    def of(cls, rules: RuleSet, baskets: Partitions) -> "SizeStrata":
        counts = baskets.map(_tally, rules).sum().astype(np.float64)
        # A stratum with next to no other baskets to compare with joins the next. Those baskets are
        # larger, so the error is on the side of caution.
        for stratum in range(counts.shape[1] - 1):
            rows, covered = counts[:, stratum, 0], counts[:, stratum, 1]
            lonely = rows - covered < covered / 10
            counts[lonely, stratum + 1] += counts[lonely, stratum]
            counts[lonely, stratum] = 0
        return cls(*np.moveaxis(counts, 2, 0))

    @property
    def hits(self) -> np.ndarray:
        return self.n_both.sum(axis=1)

    @property
    def expected(self) -> np.ndarray:
        """The hits that basket size alone would give."""
        return (self.n_antecedent * self.n_consequent / np.maximum(self.n_rows, 1)).sum(axis=1)

    @property
    def adjusted_lift(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.hits / self.expected

    @property
    def evidence(self) -> np.ndarray:
        """Minus the logarithm of Chernoff's upper bound on the p-value."""
        return np.where(self.hits > self.expected, kl_div(self.hits, self.expected), 0)

    def p_values(self, candidates: np.ndarray) -> np.ndarray:
        """Test for more hits than expected, exactly wherever that could change a verdict."""
        p_values = np.exp(-self.evidence)
        in_doubt = (p_values > 1e-9) & (candidates | (p_values < 1e-3))
        for rule in np.flatnonzero(in_doubt).tolist():
            p_values[rule] = self.exact_p(rule)
        return p_values

    def exact_p(self, rule: int) -> float:
        """Add up the hypergeometric hits of all strata, and return the upper tail."""
        strata = np.c_[self.n_rows[rule], self.n_antecedent[rule], self.n_consequent[rule]]
        least, chances = 0, np.ones(1)
        for n, covered, cases in strata[strata.all(axis=1)]:
            hits = np.arange(max(0, covered + cases - n), min(covered, cases) + 1)
            own = _choose(cases, hits) + _choose(n - cases, covered - hits) - _choose(n, covered)
            likely = own > -100  # rarer outcomes cannot move a verdict
            least += int(hits[likely][0])
            chances = np.convolve(chances, np.exp(own[likely]))
        return min(chances[max(int(self.n_both[rule].sum()) - least, 0) :].sum(), 1.0)


def _choose(n: float, k: np.ndarray | float) -> np.ndarray:
    """The logarithm of a binomial coefficient."""
    return -np.log1p(n) - betaln(n - k + 1, k + 1)


def _tally(baskets: Baskets, rules: RuleSet) -> np.ndarray:
    sizes = baskets.rows.lengths
    stratum_of = np.searchsorted(_STRATA_STARTS, np.arange(sizes.max(initial=0) + 1), "right") - 1
    counts = np.zeros((len(rules), len(_STRATA_STARTS), 4), np.int64)
    counts[:, :, 0] = np.bincount(stratum_of[sizes], minlength=len(_STRATA_STARTS))
    ids, lists = used_ids(rules.antecedents.joined(rules.consequents), len(rules.vocabulary))
    for rows, bits in rules.vocabulary.bitsets(baskets, ids):

        def tally(task: slice, rows: slice = rows, bits: np.ndarray = bits) -> None:
            offsets = lists.offsets[task.start : task.stop + 1]
            sized = frozen(sizes[rows]), frozen(stratum_of)
            tally_strata(frozen(bits), frozen(offsets), frozen(lists.ids), *sized, counts[task])

        thread_map(tally, spans(len(rules), _RULES_A_TASK))
    return counts


def shuffle_baskets(baskets: Baskets, random: np.random.Generator) -> Baskets:
    """Deal the items out anew, keeping each basket's size and each item's count.

    >>> from rulekit.baskets.baskets import as_baskets
    >>> shuffled = shuffle_baskets(as_baskets([["a", "b"], ["c"]]), np.random.default_rng(0))
    >>> shuffled.rows.lengths.tolist(), sorted(shuffled.rows.ids.tolist())
    ([2, 1], [0, 1, 2])
    """
    offsets, owners, ids = (
        frozen(baskets.rows.offsets),
        baskets.rows.owners,
        baskets.rows.ids.copy(),
    )
    for _ in range(_SWAPS_AN_ENTRY if len(ids) else 0):
        swap_items(offsets, owners, ids, *random.integers(len(ids), size=(2, len(ids))))
    return Baskets(Ragged(baskets.rows.offsets, ids), baskets.items)
