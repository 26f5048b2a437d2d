"""Pairs in which the rule with the lower lift matters more."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulekit.core.errors import check_whole
from rulekit.interest.tradeoff import FIGURES, ranks_within, stakes
from rulekit.interest.validation import fewest_hits, is_confirmed
from rulekit.rules.ruleset import RuleSet

_CLEAR_WIN = 2 / 3  # of the most extra cases that any rule beating the leader has


def find_reversals(
    rules: RuleSet, leaders: int = 3, favourites: Sequence[int] | np.ndarray = ()
) -> pd.DataFrame:
    """Set each consequent's ``leaders`` by lift against a broad rule that beats them.

    The broad rule has higher support, lower lift and more extra cases, or more extra benefit where
    that varies by row. Of rules that were tested, only the confirmed ones take part.

    Parameters
    ----------
    rules : RuleSet
        Rules for any consequents.
    leaders : int
        How many of each consequent's rules of highest lift to find a match for.
    favourites : sequence of int
        Positions of rules to prefer as the broad one, where they are nearly as good as the best.

    Returns
    -------
    DataFrame
        A row for each pair: their positions ``broad`` and ``narrow``, their figures, and
        ``break_even``. The broad rule earns more while the cost of acting on a row, over the
        benefit of a hit, is below that. For money by the row or an amount, it is what each further
        row of the broad rule brings on average.

    Examples
    --------
    >>> from rulekit import association_rules
    >>> baskets = ([["a", "b", "z"]] + [["a", "z"]] * 2 + [["a"]] * 2 + [[]] * 5) * 10
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1)
    >>> find_reversals(rules)[["broad_antecedent", "narrow_antecedent", "break_even"]]
      broad_antecedent narrow_antecedent  break_even
    0                a                 b         0.5
    """
    most, consequent = check_whole("leaders", leaders), rules.consequents.groups()
    sizes, cases, hits, n_rows = rules.counts
    rate = (rules.direction or 1) * hits / np.maximum(sizes, 1e-12)  # in the order of lift
    extra, lengths = stakes(rules).excess, rules.antecedents.lengths
    if "p_adjusted" in rules.extras:
        solid = is_confirmed(rules)
    else:
        solid = (sizes if rules.direction else hits) >= fewest_hits(cases / n_rows, price=0)
    solid &= (rules.direction or 1) * rules.counts.excess > 0
    by_rate, by_extra = (
        order[solid[order]]
        for order in (
            np.lexsort((lengths, -sizes, -rate)),
            np.lexsort((lengths, -extra, consequent)),
        )
    )
    starts = np.searchsorted(consequent[by_extra], np.arange(consequent.max(initial=0) + 2))
    shown, is_favourite = np.zeros(len(rules), bool), np.isin(np.arange(len(rules)), favourites)
    pairs = []
    for leader in by_rate[ranks_within(consequent[by_rate], np.arange(len(by_rate))) <= most]:
        peers = by_extra[starts[consequent[leader]] : starts[consequent[leader] + 1]]
        beats = (extra[peers] > max(extra[leader], 0)) & (sizes[peers] > sizes[leader])
        if len(wider := peers[beats & (rate[peers] < rate[leader])]):
            wider = wider[extra[wider] >= _CLEAR_WIN * extra[wider[0]]]
            best = wider[np.lexsort((lengths[wider], ~is_favourite[wider], shown[wider]))[0]]
            shown[best] = True
            pairs.append((best, leader))
    broad, narrow = np.array(pairs, np.int64).reshape(-1, 2).T
    return _describe(rules, broad, narrow)


def find_value_reversals(rules: RuleSet, favourites: np.ndarray, leaders: int = 3) -> pd.DataFrame:
    """Set the confirmed basket rules of highest lift against rules that add more value.

    Money makes rules for different items comparable, so the broad rule may be for another item.
    It is a dear or a common one. ``break_even`` is then NaN.
    """
    lift, extra, solid = rules.measure("lift"), rules.extras["extra_value"], is_confirmed(rules)
    by_lift, by_extra = (order[solid[order]] for order in map(rules.order, ("lift", "extra_value")))
    by_extra = by_extra[np.argsort(~np.isin(by_extra, favourites), kind="stable")]
    pairs: dict[int, int] = {}
    for leader in by_lift[:leaders].tolist():
        beats = (lift[by_extra] < lift[leader]) & (extra[by_extra] > max(extra[leader], 0))
        if wider := [rule for rule in by_extra[beats].tolist() if rule not in pairs]:
            pairs[wider[0]] = leader
    broad, narrow = np.array(list(pairs.items()), np.int64).reshape(-1, 2).T
    with np.errstate(all="ignore"):
        frame = _describe(rules, broad, narrow)
    frame["narrow_consequent"] = rules[narrow].to_frame()["consequent"]
    is_alike = frame["consequent"] == frame["narrow_consequent"]
    return frame.assign(break_even=frame["break_even"].where(is_alike))


def _describe(rules: RuleSet, broad: np.ndarray, narrow: np.ndarray) -> pd.DataFrame:
    sides = {"broad": rules[broad].to_frame(), "narrow": rules[narrow].to_frame()}
    figures = [name for name in (*FIGURES, "verdict") if name in sides["broad"]]
    sizes, _, gains, _ = rules.counts if rules.direction else stakes(rules)
    return pd.DataFrame(
        {
            "broad": broad,
            "narrow": narrow,
            "consequent": sides["broad"]["consequent"],
            **{f"{side}_{name}": frame[name] for side, frame in sides.items() for name in figures},
            "break_even": (gains[broad] - gains[narrow]) / (sizes[broad] - sizes[narrow]),
        }
    )
