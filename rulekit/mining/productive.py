"""Which rules are more confident than every simpler version of themselves."""

import numpy as np

from rulekit.core.ragged import Ragged, firsts
from rulekit.mining.database import Database
from rulekit.mining.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet


def is_productive(rules: RuleSet, database: Database, n_jobs: int | None) -> np.ndarray:
    """Compare each rule with those on every proper subset of its antecedent, even the empty one."""
    if not len(rules):
        return np.zeros(0, bool)
    simpler = _best_simpler(rules.antecedents, rules.consequents, database, n_jobs)
    return rules.measure("confidence") > simpler


def _best_simpler(
    antecedents: Ragged, consequents: Ragged, database: Database, n_jobs: int | None
) -> np.ndarray:
    """Go down one length at a time, so that a subset which many rules share is counted once."""
    shorter, outcomes = antecedents.dropping_one(), consequents.take(antecedents.owners)
    numbers = rule_numbers(shorter, outcomes)
    shorter, outcomes = shorter.take(firsts(numbers)), outcomes.take(firsts(numbers))
    lists = Ragged.concat([shorter, shorter.joined(outcomes)])
    n_antecedent, n_both = database.count(lists, n_jobs).reshape(2, -1)
    best = n_both / n_antecedent
    if len(more := np.flatnonzero(shorter.lengths)):
        below = _best_simpler(shorter.take(more), outcomes.take(more), database, n_jobs)
        best[more] = np.maximum(best[more], below)
    return np.maximum.reduceat(best[numbers], antecedents.offsets[:-1])
