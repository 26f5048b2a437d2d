"""Searching a database for the rules that meet constraints, or for the exact best of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from rulekit.core.errors import TooManyResults
from rulekit.core.id_lists import sort_keys
from rulekit.core.ragged import Ragged
from rulekit.mining._antecedents import CONFIDENCE, EXTRA_CASES, LIFT, Goal, score
from rulekit.mining._projection import View
from rulekit.mining.antecedents import (
    NO_FLOOR,
    Bar,
    CountedSides,
    Sides,
    column_numbers,
    find_rules,
    unprojected,
)
from rulekit.mining.constraints import Problem, Query
from rulekit.mining.database import Database
from rulekit.mining.frequent import find_itemsets
from rulekit.mining.partitioned import pooled, search_partitions
from rulekit.mining.parts import Part, ranked_rows
from rulekit.mining.projection import projector
from rulekit.mining.running import Budget
from rulekit.rules.ruleset import RuleSet

# If the mean item is in this share of the rows, projecting costs more than narrower bitsets save.
_DENSE = 1 / 16


def search_database(problem: Problem, min_count: int, bar: Bar) -> RuleSet:
    """Return the rules that reach ``bar`` and perhaps more, by consequent and then antecedent.

    With ``productive``, some that are not productive remain.
    """
    import pyarrow.compute as pc

    sides = _sides(problem, min_count)
    database = pooled(problem.database, min_count)
    order = _order(database, sides, min_count)
    if len(database.parts) > 1:
        problem = replace(problem, database=database)
        rules = search_partitions(_search_part, problem, order, sides, (min_count, bar))
    else:
        shared = order, sides, problem.goal, problem.budget
        found = database.parts.map(_search_part, (min_count, bar), *shared).gather()[0]
        rules = found.as_set(database.vocabulary, database.total)
    keys = pa.table({"then": sort_keys(rules.consequents), "if": sort_keys(rules.antecedents)})
    return rules[pc.sort_indices(keys, [("then", "ascending"), ("if", "ascending")]).to_numpy()]


def _sides(problem: Problem, min_count: int) -> Sides:
    database, side, limits = problem.database, problem.consequent, problem.limits
    columns = column_numbers(database.vocabulary)
    if limits.max_consequent == 1:
        ids = database.order(min_count, side.allowed)
        lists, counts = Ragged.singles(ids), database.counts[ids]
    else:
        query = Query(min_count, limits.max_consequent)
        try:
            lists, counts = find_itemsets(database, query, problem.budget.interim, side.allowed)
        except TooManyResults as error:
            raise TooManyResults(
                "The possible consequents are too many for the limit of "
                f"{problem.budget.interim.max_results:,} results. Lower max_consequent, name the "
                "items to choose from with consequent=, or raise min_count or max_results."
            ) from error
    met = np.bitwise_or.reduceat(side.meets[lists.ids], lists.offsets[:-1])
    wanted = (met == side.required) & (lists.lengths >= limits.min_consequent)
    owners = lists.owners  # ids ascend, so two of one column are neighbours
    wanted[owners[1:][(np.diff(owners) == 0) & (np.diff(columns[lists.ids]) == 0)]] = False
    kept = np.flatnonzero(wanted)
    return Sides(
        columns,
        problem.antecedent.allowed,
        problem.antecedent.meets,
        lists.take(kept),
        counts[kept],
        np.full(len(kept), min_count),
    )


def _order(database: Database, sides: Sides, min_count: int) -> np.ndarray:
    """Rank required items last: then they are the roots, and no other branch is entered."""
    used = sides.allowed.copy()
    used[sides.consequents.ids] = True
    order = database.order(min_count, used)
    return order[np.argsort(sides.meets[order] != 0, kind="stable")]


def _search_part(
    part: Part, task: tuple[int, Bar], order: np.ndarray, sides: Sides, goal: Goal, budget: Budget
) -> CountedSides:
    min_count, bar = task
    order = order[part.counts[order] >= min_count]
    if part.weights is None and part.counts[order].sum() >= _DENSE * len(part) * len(order):
        block = np.zeros((len(order) + 1, -(-len(part) // 64)), np.uint64)
        part.write_bits(order, block[1:])
        batches = partial(unprojected, block)
    else:
        batches = partial(projector, ranked_rows(part, order), View(min_count, True, 1))
    sides = replace(sides, min_counts=np.full(len(sides.consequents), min_count))
    return find_rules(batches, order, sides, goal, bar, budget)


MEASURES = {"extra_cases": EXTRA_CASES, "lift": LIFT, "confidence": CONFIDENCE}
_SEED_LENGTH = 2


def best_rules(
    problem: Problem, min_count: int, k: int, keep: Callable[[RuleSet], RuleSet]
) -> RuleSet:
    """Return the best ``k`` of the rules that ``keep`` lets through, best first."""
    width = k
    while True:
        leaders = leading_rules(problem, min_count, width)
        kept = keep(leaders)
        if len(kept) >= k or len(leaders) < width:
            return kept[:k]
        width *= 4
        problem.budget.check("rules", width // 4)


def leading_rules(problem: Problem, min_count: int, k: int) -> RuleSet:
    """Find the best ``k`` by searching ever more widely, with the ``k``-th best so far as the bar.

    Short rules come first, lest the search go deep before there is a bar to prune with. A rule has
    fewer extra cases than hits, so by that measure the bar is also a least count.
    """
    limits, floor = problem.limits, NO_FLOOR
    by_cases = problem.measure == EXTRA_CASES
    seed = min(max(_SEED_LENGTH, limits.min_length), limits.max_length)
    least = max(problem.database.total // 8, min_count) if by_cases else min_count
    while True:
        for length in sorted({seed, limits.max_length}) if floor[0] <= 0 else [limits.max_length]:
            stage = replace(problem, limits=limits._replace(max_length=length))
            rules = search_database(stage, least, Bar(floor, k))
            rules = rules[rules.order(list(MEASURES)[problem.measure])[:k]]
            floor = _entry(problem, rules) if len(rules) == k else floor
            enough = max(min_count, math.floor(max(floor[0], 0))) if by_cases else min_count
            least = max(least, enough)
        if least == enough:
            return rules
        least = max(enough, least // 4)


def _entry(problem: Problem, rules: RuleSet) -> tuple[float, float, float]:
    """Describe the last rule as the kernel's heap would."""
    n_antecedent, n_consequent, n_both = (float(counts[-1]) for counts in rules.counts[:3])
    value = score(problem.goal, (n_antecedent, n_consequent, n_both))
    return value, n_both, -float(rules.antecedents.lengths[-1])
