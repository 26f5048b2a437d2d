"""Pairs in which the rule with the lower lift matters more."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulekit.core.errors import check_whole
from rulekit.interest.redundancy import ranks_within
from rulekit.interest.validation import UNCONFIRMED, fewest_hits
from rulekit.rules.ruleset import RuleSet

_FIGURES = ("antecedent", "n_antecedent", "n_both", "support", "confidence", "lift", "extra_cases")
_CLEAR_WIN = 2 / 3  # of the most extra cases that any rule beating the leader has


def find_reversals(
    rules: RuleSet, leaders: int = 3, favourites: Sequence[int] | np.ndarray = ()
) -> pd.DataFrame:
    """Set each consequent's ``leaders`` by lift against a broad rule that beats them.

    The broad rule has higher support, lower lift and more extra cases. It earns more while the cost
    of acting on a row, over the benefit of a hit, is below ``break_even``. Where they are nearly as
    good as the best, a confirmed rule, one not yet shown, one of the ``favourites`` (positions) and
    a short one are preferred, in that order.

    >>> from rulekit import association_rules
    >>> baskets = ([["a", "b", "z"]] + [["a", "z"]] * 2 + [["a"]] * 2 + [[]] * 5) * 10
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1)
    >>> find_reversals(rules)[["broad_antecedent", "narrow_antecedent", "break_even"]]
      broad_antecedent narrow_antecedent  break_even
    0                a                 b         0.5
    """
    consequent = rules.consequents.groups()
    lift, extra = rules.measure("lift"), rules.measure("extra_cases")
    by_extra = rules.order("extra_cases")
    by_extra = by_extra[np.argsort(consequent[by_extra], kind="stable")]
    starts = np.searchsorted(consequent[by_extra], np.arange(consequent.max(initial=0) + 2))
    shown, is_favourite = np.zeros(len(rules), bool), np.isin(np.arange(len(rules)), favourites)
    lengths, pairs = rules.antecedents.lengths, []
    unproven = rules.extras.get("verdict", np.full(len(rules), UNCONFIRMED)) == UNCONFIRMED
    for leader in _leaders(rules, consequent, unproven, check_whole("leaders", leaders)):
        peers = by_extra[starts[consequent[leader]] : starts[consequent[leader] + 1]]
        # Lower lift with more extra cases implies higher support.
        wider = peers[(lift[peers] < lift[leader]) & (extra[peers] > extra[leader])]
        if len(wider):
            wider = wider[extra[wider] >= _CLEAR_WIN * extra[wider[0]]]
            keys = lengths[wider], ~is_favourite[wider], shown[wider], unproven[wider]
            best = wider[np.lexsort(keys)[0]]
            shown[best] = True
            pairs.append((best, leader))
    broad, narrow = np.array(pairs, np.int64).reshape(-1, 2).T
    return _describe(rules, broad, narrow)


def _leaders(rules: RuleSet, consequent: np.ndarray, unproven: np.ndarray, most: int) -> list[int]:
    """List each consequent's leaders by lift.

    The best confirmed one comes first: that it loses although its lift is real teaches most.
    """
    by_lift = rules.order("lift")
    solid = rules.n_both >= fewest_hits(rules.n_consequent)
    by_lift = by_lift[(solid & (rules.measure("extra_cases") > 0))[by_lift]]
    confirmed = by_lift[~unproven[by_lift]]
    best = confirmed[np.sort(np.unique(consequent[confirmed], return_index=True)[1])]
    order = np.append(best, by_lift[~np.isin(by_lift, best)])
    return order[ranks_within(consequent[order], np.arange(len(order))) <= most].tolist()


def _describe(rules: RuleSet, broad: np.ndarray, narrow: np.ndarray) -> pd.DataFrame:
    sides = {"broad": rules[broad].to_frame(), "narrow": rules[narrow].to_frame()}
    figures = [*_FIGURES, *(["verdict"] if "verdict" in rules.extras else [])]
    more_hits = rules.n_both[broad] - rules.n_both[narrow]
    return pd.DataFrame(
        {
            "broad": broad,
            "narrow": narrow,
            "consequent": sides["broad"]["consequent"],
            **{f"{side}_{name}": frame[name] for side, frame in sides.items() for name in figures},
            "break_even": more_hits / (rules.n_antecedent[broad] - rules.n_antecedent[narrow]),
        }
    )
