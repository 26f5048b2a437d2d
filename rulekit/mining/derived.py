"""Rules derived from itemsets that are already known."""

import numpy as np

from rulekit.core.ragged import Ragged
from rulekit.mining._splits import Limits
from rulekit.mining.antecedents import Rules
from rulekit.mining.database import Database
from rulekit.mining.running import Budget
from rulekit.mining.splits import split_itemsets
from rulekit.rules.ruleset import RuleSet


def rules_within(
    database: Database,
    sets: Ragged,
    counts: np.ndarray,
    limits: Limits,
    budget: Budget,
    *,
    complete: bool = False,
) -> RuleSet:
    """Split the itemsets into rules. ``complete`` says that they include all of their subsets.

    Sides that are not among them are counted on the data, and only then held to the thresholds.
    """
    found = split_itemsets(sets, counts, limits, budget if complete else budget.interim)
    sides = found.antecedents, found.consequents
    side_counts, recounted = [], False
    for lists, positions in zip(sides, (found.antecedent, found.consequent), strict=True):
        side_counts.append(counts[positions])
        if len(unknown := np.flatnonzero(positions < 0)):
            side_counts[-1][unknown] = database.count(lists.take(unknown), budget.n_jobs)
            recounted = True
    n_antecedent, n_consequent = side_counts
    rules = Rules(*sides, n_antecedent, n_consequent, counts[found.itemset])
    result = rules.as_set(database.vocabulary, database.total)
    result = result[strong(result, limits)] if recounted else result
    budget.check("rules", len(result))
    return result


def strong(rules: RuleSet, limits: Limits) -> np.ndarray:
    """Tell which rules meet the thresholds on confidence and lift."""
    confident = rules.measure("confidence") >= limits.min_confidence
    return confident & (rules.measure("lift") >= limits.min_lift)
