"""Association rules: the public entry, and the choice of search."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rulekit.baskets.options import ColumnNames
from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError, TooManyResults, check_choice, check_whole
from rulekit.core.frames import BasketsLike
from rulekit.core.id_lists import list_numbers, sorted_within
from rulekit.core.limits import MAX_RESULTS
from rulekit.core.ragged import Ragged, firsts
from rulekit.mining.amounts import amount_rules, may_be_best
from rulekit.mining.antecedents import Bar, CountedSides
from rulekit.mining.constrained import MEASURES, best_rules, search_database
from rulekit.mining.constraints import (
    KINDS,
    Named,
    Problem,
    Query,
    checked_budget,
    checked_limits,
    constrain,
)
from rulekit.mining.database import Database, finished, why_nothing
from rulekit.mining.frequent import find_itemsets
from rulekit.mining.loading import RowWeights, load_database, with_amount
from rulekit.mining.splits import rules_within
from rulekit.mining.tables import TableOptions
from rulekit.rules.identity import rule_numbers
from rulekit.rules.recounting import recount
from rulekit.rules.ruleset import RuleSet
from rulekit.table.target import DIRECTIONS, Target
from rulekit.table.vocabulary import Conditions


@documented
def association_rules(
    data: BasketsLike,
    min_support: float | None = None,
    *,
    min_count: float | None = None,
    min_confidence: float | None = None,
    min_lift: float | None = None,
    antecedent: Named = None,
    antecedent_has: Named = None,
    antecedent_lacks: Named = None,
    consequent: Named = None,
    consequent_has: Named = None,
    consequent_lacks: Named = None,
    min_length: int = 1,
    max_length: int | None = None,
    min_consequent: int = 1,
    max_consequent: int | None = 1,
    top_k: int | None = None,
    by: str = "leverage",
    direction: str | None = None,
    productive: bool = False,
    kind: str = "all",
    layout: str | None = None,
    basket: ColumnNames = None,
    item: Hashable | None = None,
    weights: RowWeights = None,
    counts: RowWeights = None,
    discretizer: Any = None,
    ranges: bool = False,
    max_results: int = MAX_RESULTS,
    n_jobs: int | None = None,
) -> RuleSet:
    """Find the rules that hold in a share ``min_support`` of the rows, or in ``min_count`` rows.

    Parameters
    ----------
    {mined_data}
    min_support : float, optional
        The least share of the rows that must hold both sides, above 0 and up to 1.
    min_count : float, optional
        The same threshold as a number of rows. Give only one of the two.
    min_confidence : float, optional
        The least share of the antecedent's rows that must hold the consequent.
    min_lift : float, optional
        The least ratio of the confidence to the consequent's share of all rows.
    antecedent, consequent : item or list of items, optional
        Draw this side only from these. For a table, each is a column's name, a condition as it is
        printed, or ``{column: value}``. If the consequent is one column of classes, the rows that
        have no class are left out.
    antecedent_has, consequent_has : item or list of items, optional
        This side must hold each of these.
    antecedent_lacks, consequent_lacks : item or list of items, optional
        This side must hold none of these.
    min_length, max_length : int, default 1 and no limit
        The fewest and the most items in the antecedent.
    min_consequent, max_consequent : int, default 1
        The fewest and the most items in the consequent. ``None`` sets no upper limit.
    top_k : int, optional
        Find only the exact best so many rules, and return them best first.
    by : {"leverage", "lift", "confidence"}, default "leverage"
        What ``top_k`` ranks by. Lift and confidence need ``min_support`` or ``min_count``.
    direction : {"high", "low"}, optional
        Take the column named by ``consequent`` as an amount, and find the ``top_k`` antecedents
        under which its sum is furthest above, or below, what its overall mean would give.
    productive : bool, default False
        Keep only the rules that are more confident (for an amount, have a more extreme mean) than
        every rule with a part of their antecedent, and than all rows together.
    kind : {"all", "closed", "maximal"}, default "all"
        The kind of itemset that the two sides must form together.
    {holding}
    discretizer : str, discretizer or dict, optional
        How to cut numeric columns: a method's name, a discretizer or ``{column: cuts}``. The
        default is guarded ChiMerge for one column of classes, and otherwise equal frequency.
    ranges : bool, default False
        Also use every run of neighbouring intervals as a condition, such as ``age >= 45``.
    {budget}

    Returns
    -------
    RuleSet
        The rules with their counts. If there are none, its ``reason`` says why.

    Examples
    --------
    >>> baskets = [["jam", "tea"], ["jam", "tea"], ["milk", "tea"], ["milk"]]
    >>> association_rules(baskets, min_count=2, min_confidence=0.8).texts()
    ['IF jam THEN tea']
    >>> association_rules(baskets, consequent="jam", top_k=1).texts()
    ['IF tea THEN jam']
    """
    budget = checked_budget(max_results, n_jobs)
    by = check_choice("by", by, ["leverage", *MEASURES]).replace("leverage", "extra_cases")
    has_threshold = min_support is not None or min_count is not None
    if direction is not None:
        _check_amount_plan(
            top_k,
            min_confidence=min_confidence is not None,
            min_lift=min_lift is not None,
            antecedent_has=antecedent_has is not None,
            consequent_has=consequent_has is not None,
            consequent_lacks=consequent_lacks is not None,
            min_length=min_length != 1,
            min_consequent=min_consequent != 1,
            max_consequent=max_consequent != 1,
            by=by != "extra_cases",
            kind=kind != "all",
            basket=basket is not None,
            item=item is not None,
        )
    _check_plan(top_k, by, kind, has_threshold, ranges)
    if top_k is not None:
        top_k = check_whole("top_k", top_k)
        if top_k > budget.max_results:
            raise RulekitError(f"top_k is above max_results, {budget.max_results:,}. Raise that.")

    options = TableOptions(discretizer, ranges, consequent)
    if consequent is None:
        options = replace(options, consequent=consequent_has, sole_consequent=max_consequent == 1)
    if direction is not None:
        check_choice("direction", direction, DIRECTIONS)
        data, amount, weights, counts = with_amount(data, consequent, direction, weights, counts)
        options, consequent = replace(options, amount=amount), None
    database = load_database(data, basket, item, options, weights, counts, layout)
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
    if options.amount and top_k:
        rules = _amount_rules(problem, options.amount, data, least, top_k)
        return recount(rules, data, weights if counts is None else counts, counts is not None)
    reason = why_nothing(database, least) or (
        "No rule meets these thresholds and constraints. Lower min_support, min_count, "
        "min_confidence or min_lift, or allow more items."
    )
    return finished(_solve(problem, least, top_k, kind), database, reason)


def _check_plan(top_k: int | None, by: str, kind: str, has_threshold: bool, ranges: bool) -> None:
    if check_choice("kind", kind, KINDS) != "all" and ranges:
        raise RulekitError(f"Ranges overlap, so they make no {kind} itemsets. Use kind='all'.")
    if top_k is None and by != "extra_cases":
        raise RulekitError(f"by= ranks the top_k rules. Give top_k, or call rank({by!r}) instead.")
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


def _check_amount_plan(top_k: int | None, **given: bool) -> None:
    if names := [name for name in given if given[name]]:
        raise RulekitError(f"{names[0]}= does not apply to an amount. Leave it out, or direction=.")
    if top_k is None:
        raise RulekitError(
            "direction= finds the best rules for an amount. Say how many with top_k."
        )


def _amount_rules(problem: Problem, target: Target, table: Any, min_count: int, k: int) -> RuleSet:
    """Find the best rules for an amount, with their counts still to be taken."""
    database, amounts = problem.database, target.direction * target.amounts(table)
    (part,) = database.parts.gather()
    ids = np.sort(database.order(min_count, problem.antecedent.allowed))
    # The bitsets of an ID column alone would take memory in the square of the rows.
    ids = ids[may_be_best(part.holders(ids), amounts, part.weights, k)]
    bits = np.zeros((len(ids), -(-len(part) // 64)), np.uint64)
    part.write_bits(ids, bits)
    conditions = [database.vocabulary.entries[i] for i in ids]
    antecedents = amount_rules(
        Conditions(conditions),
        bits,
        amounts,
        k=k,
        max_length=problem.limits.max_length,
        min_rows=min_count,
        productive=problem.productive,
        weights=part.weights,
        n_jobs=problem.budget.n_jobs,
    )
    zeros = np.zeros(len(antecedents), np.int64)
    sides = CountedSides(antecedents, Ragged.singles(zeros + len(ids)), zeros, zeros, zeros)
    rules = sides.as_set(Conditions([*conditions, *target.conditions]), 0)
    reason = why_nothing(database, min_count) or "No rule of enough rows beats the overall mean."
    reason_if_none = None if len(rules) else reason
    return replace(rules, direction=target.direction, origin=database.origin, reason=reason_if_none)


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
