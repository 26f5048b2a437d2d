"""Scoring a list of rules as one policy: what each adds to those above it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number
from rulekit.core.id_lists import pack
from rulekit.core.ragged import Ragged, firsts
from rulekit.rules.base import BaseRules
from rulekit.rules.matching import count_bits, matching_rows
from rulekit.rules.recounting import counted_rows, partitions
from rulekit.rules.text import text_column

Money = float | np.ndarray | None  # for every row alike, or for each row


class _Added(NamedTuple):
    """The rows of what :func:`added_sums` returns."""

    rows: np.ndarray
    outcome: np.ndarray  # cases, or the sum of the amount
    benefit: np.ndarray
    cost: np.ndarray
    all_rows: np.ndarray
    all_outcome: np.ndarray


def added_sums(
    covered: np.ndarray,
    groups: np.ndarray,
    cases: np.ndarray,
    everyone: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    amounts: np.ndarray | None = None,
    benefit: Money = None,
    cost: Money = None,
) -> np.ndarray:
    """Add up the rows that each rule is the first to cover for its consequent, in one partition.

    ``covered`` has a bitset for each rule, and ``cases[groups[i]]`` is that of rule ``i``'s
    consequent. Only the rows of the bitset ``everyone`` count. A case earns ``benefit``, as does
    each unit of an amount, and every row costs ``cost``. The results of partitions add up.

    >>> covered, cases = np.array([[0b0011], [0b0111]], np.uint64), np.array([[0b101]], np.uint64)
    >>> sums = added_sums(covered, np.array([0, 0]), cases, np.array([0b1111], np.uint64))
    >>> added_columns(sums, np.array([0, 0]))["cumulative_recall"].tolist()
    [0.5, 1.0]
    """
    new, taken = np.empty_like(covered), np.zeros_like(cases)
    for position, group in enumerate(groups.tolist()):
        new[position] = covered[position] & ~taken[group]
        taken[group] |= covered[position]
    hits = new & cases[groups]

    def total(bits: np.ndarray, *factors: Money) -> np.ndarray:
        term: Any = 1.0
        for factor in (weights, *factors):
            term = term if factor is None else term * factor
        lists = Ragged.singles(np.arange(len(bits)))
        if np.ndim(term):
            return count_bits(bits, lists, everyone, term)
        return term * count_bits(bits, lists, everyone)

    nothing = np.zeros(len(groups))
    sums = _Added(
        rows=total(new),
        outcome=total(hits, amounts),
        benefit=nothing if benefit is None else total(hits, amounts, benefit),
        cost=nothing if cost is None else total(new, cost),
        all_rows=nothing + total(everyone[None]),
        all_outcome=total(cases, amounts)[groups],
    )
    return np.array(sums)


def added_columns(
    added: np.ndarray, groups: np.ndarray, *, of_amount: bool = False, money: bool = False
) -> dict[str, np.ndarray]:
    """Turn the result of :func:`added_sums` into the columns of :meth:`RuleSet.together`."""
    sums = _Added(*added)
    counts = np.array([sums.rows] if of_amount else [sums.rows, sums.outcome])
    counts = counts.astype(np.int64) if (counts == np.rint(counts)).all() else counts
    rows, outcome = counts[0], sums.outcome if of_amount else counts[1]

    def running(values: np.ndarray) -> np.ndarray:
        return pd.Series(values).groupby(groups).cumsum().to_numpy()

    with np.errstate(all="ignore"):
        overall = sums.all_outcome / sums.all_rows
        rate, excess = outcome / rows, outcome - rows * overall
        coverage, rate_so_far = running(rows) / sums.all_rows, running(outcome) / running(rows)
        if of_amount:
            columns = {
                "added_rows": rows,
                "added_total": outcome,
                "added_mean": rate,
                "added_excess": excess,
                "cumulative_rows": running(rows),
                "cumulative_coverage": coverage,
                "cumulative_mean": rate_so_far,
                "cumulative_excess": running(excess),
            }
        else:
            columns = {
                "added_rows": rows,
                "added_cases": outcome,
                "added_rate": rate,
                "added_lift": rate / overall,
                "added_extra_cases": excess,
                "cumulative_rows": running(rows),
                "cumulative_cases": running(outcome),
                "cumulative_extra_cases": running(excess),
                "cumulative_coverage": coverage,
                "cumulative_recall": running(outcome) / sums.all_outcome,
                "cumulative_precision": rate_so_far,
            }
    if money:
        profit = sums.benefit - sums.cost
        columns |= {"added_benefit": sums.benefit, "added_cost": sums.cost}
        columns |= {"added_profit": profit, "cumulative_profit": running(profit)}
    return columns


def together(rules: BaseRules, data: Any, weights: Any, benefit: Any, cost: Any) -> pd.DataFrame:
    """Do the work of :meth:`RuleSet.together`."""
    if benefit is None and cost is not None:
        raise RulekitError("cost= needs benefit=, the worth of a case. Give both, or neither.")
    money = {
        option: value if isinstance(value, str) else check_number(option, value)
        for option, value in (("benefit", benefit), ("cost", cost))
        if value is not None
    }
    groups = rules.consequents.groups()
    added = partitions(data, weights).map(_add_part, rules, groups, weights, money).sum()
    for option, name in money.items():
        if not np.isfinite(getattr(_Added(*added), option)).all():
            raise RulekitError(
                f"The {option} {name!r} is missing or infinite in rows that the rules act on. "
                "Fill in those cells."
            )
    ifs, thens = map(text_column, rules.side_texts())
    columns = added_columns(added, groups, of_amount=bool(rules.direction), money=bool(money))
    return pd.DataFrame({"antecedent": ifs, "consequent": thens, **columns})


def _add_part(
    data: Any, rules: BaseRules, groups: np.ndarray, weights: Any, money: dict[str, Any]
) -> np.ndarray:
    names = {option: name for option, name in money.items() if isinstance(name, str)}
    rows, values = counted_rows(data, rules, weights=weights, **names)
    lists = Ragged.concat([rules.antecedents, rules.consequents.take(firsts(groups))])
    bits, n_rows = matching_rows(rules.vocabulary, lists, rows)
    covered, cases = np.split(bits, [len(rules)])
    return added_sums(covered, groups, cases, pack(np.ones(n_rows, bool)), **money | values)
