"""Deciding which rules are more than noise."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import xlogy

from rulekit.core.notices import progress
from rulekit.rules.counts import Counts
from rulekit.rules.ruleset import RuleSet

BROAD, NICHE, UNCONFIRMED = "broad", "niche but confirmed", "unconfirmed"

ALPHA = 0.025  # the tests are one-sided, so this is the usual two-sided 5%
CANDIDATE_SHARE = 0.9  # of ALPHA; all other rules share the rest
BROAD_RECALL = 0.1
SHUFFLES = 99


def fewest_hits(n_cases: Any) -> Any:
    """Return the hits below which a rule is an anecdote: 10, or fewer where cases are very few.

    >>> fewest_hits(np.array([5000, 50, 6])).tolist()
    [10, 5, 2]
    """
    return np.clip(-(-n_cases // 10), 2, 10)


def holm(p_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Adjust p-values by Holm's (1979) step-down procedure, in its weighted form.

    >>> holm(np.array([0.01, 0.04, 0.03]), np.ones(3)).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values / weights, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] / weights[order] * remaining)
    return np.minimum(adjusted, 1)


def holm_weights(is_candidate: np.ndarray) -> np.ndarray:
    """Give the few candidates nearly all of the error rate, so that their tests have power.

    The rest is enough to confirm any other rule whose evidence is overwhelming.

    >>> holm_weights(np.array([True, False, False])).round(2).tolist()
    [0.9, 0.05, 0.05]
    """
    n_candidates, n_others = max(is_candidate.sum(), 1), max((~is_candidate).sum(), 1)
    return np.where(is_candidate, CANDIDATE_SHARE / n_candidates, (1 - CANDIDATE_SHARE) / n_others)


def permutation_p(strengths: np.ndarray, search_shuffled: Callable[[], np.ndarray]) -> np.ndarray:
    """Compare each rule with the strongest that a whole search finds in shuffled data.

    Taking the strongest allows for every rule that the search tried (Westfall and Young, 1993).

    >>> permutation_p(np.array([9.0, 1.0]), lambda: np.array([0.5, 2.0])).tolist()
    [0.01, 1.0]
    """
    beaten = np.zeros(len(strengths))
    for done in range(SHUFFLES):
        progress("Searching shuffled data", done / SHUFFLES)
        # The margin makes a tie count against the rule, whatever the rounding.
        beaten += search_shuffled().max(initial=0) >= strengths * (1 - 1e-9)
    return (beaten + 1) / (SHUFFLES + 1)


def evidence(counts: Counts) -> np.ndarray:
    """Return the likelihood-ratio statistic G of each rule; 0 where lift is not above 1.

    >>> evidence(Counts(np.array([10.0]), np.array([10.0]), np.array([10.0]), 20.0)).round(2)
    array([27.73])
    """
    a, c, both, n = counts
    cells = sum(xlogy(k, k) for k in (both, a - both, c - both, n - a - c + both))
    margins = sum(xlogy(k, k) for k in (a, n - a, c, n - c))
    return np.where(both * n > a * c, 2 * (cells - margins + xlogy(n, n)), 0)


def verdicts(rules: RuleSet, p_values: np.ndarray) -> np.ndarray:
    """Call each rule broad, niche but confirmed, or unconfirmed, from its adjusted p-value.

    >>> from rulekit import association_rules
    >>> rules = association_rules([["jam", "tea"], []], min_count=1)
    >>> verdicts(rules, np.array([0.001, 0.3])).tolist()
    ['broad', 'unconfirmed']
    """
    broad = rules.n_both >= BROAD_RECALL * rules.n_consequent
    return np.where(p_values <= ALPHA, np.where(broad, BROAD, NICHE), UNCONFIRMED)
