"""Association rules: the public entry, and the choice of search."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rulekit.core.errors import RulekitError, TooManyResults, check_choice, check_whole
from rulekit.core.id_lists import list_numbers, sorted_within
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining.antecedents import Bar
from rulekit.mining.constrained import MEASURES, best_rules, search_database
from rulekit.mining.constraints import (
    KINDS,
    Problem,
    Query,
    checked_budget,
    checked_limits,
    constrain,
)
from rulekit.mining.database import Database, finished, why_nothing
from rulekit.mining.frequent import find_itemsets
from rulekit.mining.loading import load_database
from rulekit.mining.splits import rules_within
from rulekit.mining.tables import TableOptions
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import RuleSet


def association_rules(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: float | None = None,
    min_confidence: float | None = None,
    min_lift: float | None = None,
    antecedent: Any = None,
    antecedent_has: Any = None,
    antecedent_lacks: Any = None,
    consequent: Any = None,
    consequent_has: Any = None,
    consequent_lacks: Any = None,
    min_length: int = 1,
    max_length: int | None = None,
    min_consequent: int = 1,
    max_consequent: int | None = 1,
    top_k: int | None = None,
    by: str = "leverage",
    productive: bool = False,
    kind: str = "all",
    basket: Hashable | None = None,
    item: Hashable | None = None,
    weights: Any = None,
    discretizer: Any = None,
    ranges: bool = False,
    max_results: int = MAX_RESULTS,
    n_jobs: int | None = None,
) -> RuleSet:
    """Find the rules that hold in a share ``min_support`` of the rows, or in ``min_count`` rows.

    ``antecedent`` and ``consequent`` say what a side may be drawn from, ``*_has`` what it must hold
    and ``*_lacks`` what it must not. Each takes an item or several; for a table, columns,
    ``{column: value}`` or conditions as printed. ``min_length`` and ``max_length`` count the
    antecedent's items. ``top_k`` keeps the best rules ``by`` leverage, which needs no threshold, or
    by lift or confidence. ``docs/mining.md`` has the rest.

    >>> baskets = [["jam", "tea"], ["jam", "tea"], ["milk", "tea"], ["milk"]]
    >>> association_rules(baskets, min_count=2, min_confidence=0.8).texts()
    ['IF jam THEN tea']
    >>> association_rules(baskets, consequent="jam", top_k=1).texts()
    ['IF tea THEN jam']
    """
    budget = checked_budget(max_results, n_jobs)
    by = check_choice("by", by, ["leverage", *MEASURES]).replace("leverage", "extra_cases")
    has_threshold = min_support is not None or min_count is not None
    _check_plan(top_k, by, kind, has_threshold, ranges)
    if top_k is not None:
        top_k = check_whole("top_k", top_k)
        if top_k > budget.max_results:
            raise RulekitError(f"top_k is above max_results, {budget.max_results:,}. Raise that.")

    options = TableOptions(
        discretizer, ranges, consequent_has if consequent is None else consequent
    )
    database = load_database(data, basket, item, weights, options)
    least = database.least_count(min_support, min_count) if has_threshold else 1
    lengths = (min_length, max_length), (min_consequent, max_consequent)
    problem = Problem(
        database,
        constrain(database.vocabulary, antecedent, antecedent_has, antecedent_lacks),
        constrain(
            database.vocabulary, consequent, consequent_has, consequent_lacks, database.is_range
        ),
        checked_limits(database, *lengths, min_confidence, min_lift),
        bool(productive),
        MEASURES[by],
        budget,
    )
    reason = why_nothing(database, least) or (
        "No rule meets these thresholds and constraints. Lower min_support, min_count, "
        "min_confidence or min_lift, or allow more items."
    )
    return finished(_solve(problem, least, top_k, kind), database, reason)


def _check_plan(top_k: int | None, by: str, kind: str, has_threshold: bool, ranges: bool) -> None:
    if check_choice("kind", kind, KINDS) != "all" and ranges:
        raise RulekitError(f"Ranges overlap, so they make no {kind} itemsets. Use kind='all'.")
    if has_threshold:
        return
    if top_k is None:
        raise RulekitError("Give min_support or min_count, or ask for the best rules with top_k.")
    if by != "extra_cases":
        raise RulekitError(
            f"The best rules by {by} are those of a single row. Give min_count or min_support too, "
            "or rank by leverage."
        )
    if kind != "all":
        raise RulekitError(f"Rules from {kind} itemsets need min_support or min_count.")


def _solve(problem: Problem, min_count: int, top_k: int | None, kind: str) -> RuleSet:
    database, limits, budget = problem.database, problem.limits, problem.budget
    query = Query(min_count, limits.max_length + limits.max_consequent, kind)
    sides = problem.antecedent, problem.consequent
    constrained = any(side.required or not side.allowed.all() for side in sides)
    if not (constrained or top_k or problem.productive or database.is_range.any()):
        # Splitting the frequent itemsets is quickest. If they are too many, lift may still prune.
        try:
            sets, counts = find_itemsets(database, query, budget.interim)
        except TooManyResults:
            if kind != "all" or limits.min_lift <= 1:
                raise
        else:
            return rules_within(database, sets, counts, limits, budget, complete=kind == "all")
    itemsets = None if kind == "all" else find_itemsets(database, query, budget.interim)[0]
    keep = partial(_sifted, problem, itemsets)
    if top_k:
        return best_rules(replace(problem, budget=budget.interim), min_count, top_k, keep)
    if problem.productive or itemsets is not None:
        problem = replace(problem, budget=budget.interim)
    rules = keep(search_database(problem, min_count, Bar()))
    budget.check("rules", len(rules))
    return rules


def _sifted(problem: Problem, itemsets: Ragged | None, rules: RuleSet) -> RuleSet:
    """Apply the tests that the search cannot finish by itself."""
    if itemsets is not None:
        unions = sorted_within(rules.antecedents.joined(rules.consequents), len(rules.vocabulary))
        rules = rules[
            list_numbers(Ragged.concat([itemsets, unions]))[len(itemsets) :] < len(itemsets)
        ]
    if problem.productive:
        rules = rules[_is_productive(rules, problem.database, problem.budget.n_jobs)]
    return rules


def _is_productive(rules: RuleSet, database: Database, n_jobs: int | None) -> np.ndarray:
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
