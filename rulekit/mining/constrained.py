"""One search of a database for rules under constraints, in one partition or in many."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulekit.core.errors import TooManyResults
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining._antecedents import EXTRA_CASES, Goal
from rulekit.mining._projection import View
from rulekit.mining._splits import Limits
from rulekit.mining.antecedents import (
    NO_FLOOR,
    Bar,
    Rules,
    Sides,
    column_numbers,
    find_rules,
    unprojected,
)
from rulekit.mining.constraints import Side
from rulekit.mining.database import Database
from rulekit.mining.derived import strong
from rulekit.mining.frequent import Query, find_itemsets
from rulekit.mining.identity import rule_numbers, rule_order
from rulekit.mining.parts import Part, ranked_rows
from rulekit.mining.projection import projector
from rulekit.mining.running import Budget
from rulekit.rules.ruleset import RuleSet

# If every item is in this share of the rows, projecting costs more than narrower bitsets save.
_DENSE = 1 / 64


@dataclass(frozen=True, eq=False)
class Problem:
    """Which rules are wanted, apart from their least count."""

    database: Database
    antecedent: Side
    consequent: Side
    limits: Limits
    productive: bool
    measure: int
    budget: Budget

    @property
    def goal(self) -> Goal:
        limits = self.limits
        lengths = limits.min_length, limits.max_length
        thresholds = limits.min_confidence, limits.min_lift
        required = self.antecedent.required
        return Goal(
            limits.n_rows, *lengths, required, *thresholds, self.productive, 0.0, self.measure
        )


class _Task(NamedTuple):
    min_count: int
    bar: Bar


def search_database(problem: Problem, min_count: int, bar: Bar) -> RuleSet:
    """Return the rules that reach ``bar`` and perhaps more, by consequent and then antecedent.

    With ``productive``, some that are not productive remain.
    """
    sides = _sides(problem, min_count)
    database = problem.database.pooled(min_count)
    order = _order(database, sides, min_count)
    if len(database.parts) > 1:
        rules = _search_partitions(
            replace(problem, database=database), order, sides, _Task(min_count, bar)
        )
    else:
        shared = order, sides, problem.goal, problem.budget
        found = database.parts.map(_search_part, _Task(min_count, bar), *shared).gather()[0]
        rules = found.as_set(database.vocabulary, database.total)
    return rules[rule_order(rules)]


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
    part: Part, task: _Task, order: np.ndarray, sides: Sides, goal: Goal, budget: Budget
) -> Rules:
    order = order[part.counts[order] >= task.min_count]
    if part.weights is None and (part.counts[order] >= _DENSE * len(part)).all():
        block = np.zeros((len(order) + 1, -(-len(part) // 64)), np.uint64)
        part.write_bits(order, block[1:])
        batches = partial(unprojected, block)
    else:
        batches = partial(projector, ranked_rows(part, order), View(task.min_count, True, 1))
    sides = replace(sides, min_counts=np.full(len(sides.consequents), task.min_count))
    return find_rules(batches, order, sides, goal, task.bar, budget)


def _search_partitions(problem: Problem, order: np.ndarray, sides: Sides, task: _Task) -> RuleSet:
    """Search each partition for candidates, then count those in all.

    Hits add up over partitions, and so do extra cases when each uses the overall base rate. So a
    rule that reaches either in all reaches its share of it in some partition.
    """
    database, (min_count, bar) = problem.database, task
    goal = problem.goal._replace(min_confidence=0.0, min_lift=0.0, productive=False)
    shared = order, sides, goal, Budget(2 * problem.budget.interim.max_results, 1)

    def counted(tasks: list[_Task]) -> RuleSet:
        rules = _recounted(problem, database.parts.map(_search_part, *shared, each=tasks).gather())
        return rules[(rules.n_both >= min_count) & strong(rules, problem.limits)]

    shares = database.shares(min_count)
    if bar.k and goal.measure == EXTRA_CASES:
        # The best of each partition show how good the best of all must at least be.
        leaders = counted([_Task(share, Bar(NO_FLOOR, bar.k)) for share in shares])
        values = np.sort(leaders.measure("extra_cases"))
        floor = max(bar.floor[0], values[-bar.k] if len(values) >= bar.k else 0) * (1 - 1e-9)
        if floor > min_count / 4:
            floors = [floor * total / database.total for total in database.totals]
            return counted([_Task(max(math.ceil(f), 1), Bar((f, 0.0, 0.0))) for f in floors])
    return counted([_Task(share, Bar()) for share in shares])


def _recounted(problem: Problem, found: list[Rules]) -> RuleSet:
    database = problem.database
    antecedents = Ragged.concat(rules.antecedents for rules in found)
    consequents = Ragged.concat(rules.consequents for rules in found)
    distinct = firsts(rule_numbers(antecedents, consequents))
    antecedents, consequents = antecedents.take(distinct), consequents.take(distinct)
    lists = Ragged.concat([antecedents, antecedents.joined(consequents)])
    n_antecedent, n_both = database.count(lists, problem.budget.n_jobs).reshape(2, -1)
    n_consequent = np.concatenate([rules.n_consequent for rules in found])[distinct]
    rules = Rules(antecedents, consequents, n_antecedent, n_consequent, n_both)
    return rules.as_set(database.vocabulary, database.total)
