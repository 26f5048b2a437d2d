"""Dask's part of mining: mixing the rows, searching each partition, and counting in all.

The searches themselves are those for data in memory, which the caller passes in. Whatever is
frequent in all the rows is frequent in some partition (Savasere and others' method).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from rulekit.baskets.baskets import Baskets, holds_table
from rulekit.baskets.one_hot import is_one_hot
from rulekit.baskets.parts import exchange, part_count
from rulekit.core.id_lists import distinct_lists, sorted_within
from rulekit.core.notices import progress
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining._antecedents import EXTRA_CASES
from rulekit.mining._splits import Limits
from rulekit.mining.antecedents import NO_FLOOR, Bar, CountedSides, Sides
from rulekit.mining.constraints import Problem, Query
from rulekit.mining.database import Database
from rulekit.mining.parts import ListPart, Part
from rulekit.mining.projection import descending_ranks
from rulekit.mining.running import Budget
from rulekit.mining.splits import split_itemsets, strong
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet
from rulekit.table.vocabulary import Items

CountedSets = tuple[Ragged, np.ndarray]
Miner = Callable[[Part, np.ndarray, Query, Budget], CountedSets]

_LEAST_LOCAL_COUNT = 32  # below this, chance makes far too many itemsets frequent in a partition


def holds_baskets(frames: Partitions) -> bool:
    """Look at the first partition before the rest: for most tables, that settles it."""
    first = Partitions(frames.parts[:1], frames.lazy)
    return all(all(parts.map(_is_baskets).gather()) for parts in (first, frames))


def _is_baskets(part: Any) -> bool:
    return not isinstance(part, pd.DataFrame) or is_one_hot(part) or not holds_table(part)


def basket_database(baskets: Partitions) -> Database:
    """Make a database of partitions of ``Baskets``, mixing them unless that has been done."""
    labels, shuffled = Partitions(baskets.parts[:1], baskets.lazy).map(_describe).gather()[0]
    rows, n_ids = baskets.map(attrgetter("rows")), len(labels)
    if shuffled and len(rows) > 1:
        return Database.of(Items(labels), rows.map(ListPart, n_ids).persist())
    return Database.of(Items(labels), mixed(rows, n_ids))


def _describe(baskets: Baskets) -> tuple[list[Any], bool]:
    """Give the items, and whether the baskets came from a long table and so were shuffled."""
    return baskets.items, baskets.keys is not None


def mixed(rows: Partitions, n_ids: int) -> Partitions:
    """Deal the rows out like cards, so that sorted data makes no partition unlike the whole."""
    n_parts = part_count(rows.map(attrgetter("ids.size")).sum(), len(rows))
    return exchange(rows.map(_dealt, n_ids, n_parts, each=range(len(rows))), n_parts, _joined)


def _dealt(rows: Ragged, start: int, n_ids: int, n_parts: int) -> list[ListPart]:
    hands = (np.arange((start + j) % n_parts, len(rows), n_parts) for j in range(n_parts))
    return [ListPart(rows.take(hand), n_ids) for hand in hands]


def _joined(parts: list[ListPart]) -> ListPart:
    return ListPart(Ragged.concat(part.rows for part in parts), parts[0].n_ids)


def pooled(database: Database, min_count: int) -> Database:
    """Join partitions until each one's share of ``min_count`` is large enough to mine with."""
    parts, n_parts = database.parts, max(min_count // _LEAST_LOCAL_COUNT, 1)
    if n_parts >= len(parts):
        return database
    runs = list(pairwise(len(parts) * j // n_parts for j in range(n_parts + 1)))
    groups = Partitions([parts.parts[start:stop] for start, stop in runs], parts.lazy)
    totals = [sum(database.totals[start:stop]) for start, stop in runs]
    return replace(database, parts=groups.map(_joined), totals=totals)


def _shares(database: Database, count: int) -> list[int]:
    """Split ``count`` so that whatever reaches it reaches its share in some partition."""
    return [max(-(-count * total // max(database.total, 1)), 1) for total in database.totals]


def _local(budget: Budget) -> Budget:
    return Budget(2 * budget.interim.max_results, 1)


def mine_partitions(
    mine: Miner, database: Database, order: np.ndarray, query: Query, budget: Budget
) -> CountedSets:
    """Find the itemsets of all partitions, given the way to ``mine`` one."""
    every = Query(query.min_count, query.max_length + (query.kind != "all"))
    queries = [every._replace(min_count=share) for share in _shares(database, query.min_count)]
    progress("Mining each partition")
    candidates = database.parts.map(_candidates, mine, order, _local(budget), each=queries)
    ranks = candidates.sum(_union)
    progress("Counting candidates")
    counts = database.count_ranked(order, ranks, budget.n_jobs)
    kept = np.flatnonzero(counts >= query.min_count)
    found = sorted_within(ranks.take(kept).renamed(order), len(database.counts)), counts[kept]
    if query.kind != "all":
        found = _condensed(*found, query, budget.n_jobs)
    budget.check("itemsets", len(found[0]))
    return found


def _candidates(part: Part, query: Query, mine: Miner, order: np.ndarray, budget: Budget) -> Ragged:
    return descending_ranks(mine(part, order, query, budget)[0], order, order.max(initial=0) + 1)


def _union(first: Ragged, second: Ragged) -> Ragged:
    return distinct_lists(Ragged.concat([first, second]))


def _condensed(sets: Ragged, counts: np.ndarray, query: Query, n_jobs: int | None) -> CountedSets:
    """Keep the closed or maximal ones among all frequent itemsets."""
    # An itemset is not closed if it implies another item with a confidence of 1.
    limits = Limits(min_confidence=float(query.kind == "closed"))
    every = Budget(max(len(sets.ids), 1), n_jobs)
    kept = sets.lengths <= query.max_length
    kept[split_itemsets(sets, counts, limits, every).antecedent] = False
    return sets.take(np.flatnonzero(kept)), counts[kept]


def search_partitions(
    search: Callable[..., CountedSides],
    problem: Problem,
    order: np.ndarray,
    sides: Sides,
    task: tuple[int, Bar],
) -> RuleSet:
    """Find the rules that reach the ``task``, a least count and a bar, given a ``search`` of one.

    Hits add up over partitions, and so do extra cases when each uses the overall base rate. So a
    rule that reaches either in all reaches its share of it in some partition.
    """
    database, (min_count, bar) = problem.database, task
    goal = problem.goal._replace(min_confidence=0.0, min_lift=0.0, productive=False)
    shared = order, sides, goal, _local(problem.budget)

    def counted(tasks: list[tuple[int, Bar]]) -> RuleSet:
        rules = _recounted(problem, database.parts.map(search, *shared, each=tasks).gather())
        return rules[(rules.n_both >= min_count) & strong(rules, problem.limits)]

    shares = _shares(database, min_count)
    if bar.k and goal.measure == EXTRA_CASES:
        # The best of each partition show how good the best of all must at least be.
        leaders = counted([(share, Bar(NO_FLOOR, bar.k)) for share in shares])
        values = np.sort(leaders.measure("extra_cases"))
        floor = max(bar.floor[0], values[-bar.k] if len(values) >= bar.k else 0) * (1 - 1e-9)
        if floor > min_count / 4:
            floors = [floor * total / database.total for total in database.totals]
            return counted([(max(math.ceil(f), 1), Bar((f, 0.0, 0.0))) for f in floors])
    return counted([(share, Bar()) for share in shares])


def _recounted(problem: Problem, found: list[CountedSides]) -> RuleSet:
    database = problem.database
    antecedents = Ragged.concat(rules.antecedents for rules in found)
    consequents = Ragged.concat(rules.consequents for rules in found)
    distinct = firsts(rule_numbers(antecedents, consequents))
    antecedents, consequents = antecedents.take(distinct), consequents.take(distinct)
    lists = Ragged.concat([antecedents, antecedents.joined(consequents)])
    n_antecedent, n_both = database.count(lists, problem.budget.n_jobs).reshape(2, -1)
    n_consequent = np.concatenate([rules.n_consequent for rules in found])[distinct]
    rules = CountedSides(antecedents, consequents, n_antecedent, n_consequent, n_both)
    return rules.as_set(database.vocabulary, database.total)
