"""Support against lift: which rules no other beats on both, and when each is the one to use."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number
from rulekit.core.markup import printable
from rulekit.rules.counts import Counts
from rulekit.rules.ruleset import RuleSet

# What frames show of a rule, as far as its kind has them.
FIGURES = (
    *("antecedent", "n_antecedent", "n_both", "support", "confidence", "mean", "lift"),
    *("extra_cases", "excess", "benefit", "extra_benefit", "profit", "item_value", "extra_value"),
)


def stakes(rules: RuleSet) -> Counts:
    """Return the four counts, with hits replaced by what they are worth where that differs.

    That is their benefit, if it varies by row; for an amount, their excess over the overall mean
    in the direction of interest.

    >>> from rulekit import association_rules
    >>> rules = association_rules([["a", "z"], ["z"], []], min_count=1, consequent="z")
    >>> stakes(rules.with_extras(benefit=[90], extra_benefit=[50]))[1:3]
    (array([120.]), array([90.]))
    """
    sizes, cases, hits, n_rows = rules.counts
    if "extra_benefit" in rules.extras:
        benefit, extra = rules.extras["benefit"], rules.extras["extra_benefit"]
        priced, in_all = ~np.isnan(benefit), (benefit - extra) * n_rows / np.maximum(sizes, 1e-12)
        return Counts(
            sizes, np.where(priced, in_all, cases), np.where(priced, benefit, hits), n_rows
        )
    if rules.direction:
        return Counts(sizes, 0 * cases, rules.direction * rules.counts.excess / n_rows, n_rows)
    return rules.counts


def ranks_within(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Rank from 1 within each group, following ``order``.

    >>> ranks_within(np.array([0, 1, 0]), np.array([2, 1, 0])).tolist()
    [2, 1, 1]
    """
    order = order[np.argsort(groups[order], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1) - np.searchsorted(groups[order], groups[order])
    return ranks


def frontier(rules: RuleSet) -> np.ndarray:
    """Return the rules that no rule with the same consequent beats on both support and lift.

    The positions come consequent by consequent, from the highest support down.

    >>> from rulekit import association_rules
    >>> baskets = [["a", "b", "z"], ["a", "z"], ["a"], ["c", "z"], ["c"], ["c"]]
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1)
    >>> rules[frontier(rules)].texts()
    ['IF a THEN z', 'IF b THEN z']
    """
    consequent = rules.consequents.groups()
    # Whole-number levels of confidence let one running maximum serve all consequents exactly.
    sizes, _, hits, _ = stakes(rules)
    level = np.unique(hits / np.maximum(sizes, 1e-12), return_inverse=True)[1]
    order = np.lexsort((rules.antecedents.lengths, -level, -hits, consequent))
    record = np.maximum.accumulate((consequent * len(rules) + level)[order])
    return order[np.diff(record, prepend=-1) > 0]


@dataclass(frozen=True, eq=False, repr=False)
class Tradeoff:
    """The trade-off among the rules at ``positions``, which share one consequent.

    Every frame has a column ``rule``: a position in ``rules``. Make one with :meth:`of`, or take it
    from :meth:`Analysis.tradeoff`.

    Parameters
    ----------
    rules : RuleSet
        Any rules.
    positions : array of int
        Those among them to compare.

    Examples
    --------
    >>> from rulekit import association_rules
    >>> baskets = [["a", "b", "z"]] + [["a", "z"]] * 2 + [["a"]] * 2 + [[]] * 5
    >>> rules = association_rules(baskets, min_count=1, consequent="z", max_length=1)
    >>> Tradeoff.of(rules).winners[["antecedent", "ratio_from", "ratio_to"]]
      antecedent  ratio_from  ratio_to
    0          a         0.0       0.5
    1          b         0.5       1.0
    """

    rules: RuleSet
    positions: np.ndarray

    @classmethod
    def of(cls, rules: RuleSet) -> "Tradeoff":
        """Compare rules that all have the same consequent.

        Parameters
        ----------
        rules : RuleSet
            The rules to compare.

        Returns
        -------
        Tradeoff
        """
        if rules.consequents.groups().any():
            raise RulekitError("These rules have several consequents. Select those of one first.")
        return cls(rules, np.arange(len(rules)))

    @cached_property
    def frontier(self) -> np.ndarray:
        """Positions of the rules with lift above 1 that none beats on both support and lift."""
        useful = self.positions[stakes(self.rules).excess[self.positions] > 0]
        return useful[frontier(self.rules[useful])]

    @cached_property
    def winners(self) -> pd.DataFrame:
        """The rule that earns most at each ratio of cost a row to benefit a hit.

        A rule earns ``n_both - ratio * n_antecedent``. Past the last ratio, every rule loses.
        Where the benefit varies by row, the ratio is the cost of a row itself. For an amount, it is
        how far from the overall mean a row must be to be worth acting on.
        """
        sizes, _, hits, _ = stakes(self.rules[self.frontier])
        chosen, starts = _upper_envelope(hits, -sizes)
        ends = np.append(starts[1:], (hits / sizes)[chosen[-1:]])
        return self._frame(self.frontier[chosen], ratio_from=starts, ratio_to=ends)

    @property
    def everyone_below(self) -> float:
        """The cost ratio below which acting on every row earns more than any rule does."""
        sizes, cases, hits, n_rows = stakes(self.rules[self.frontier])
        return float(np.min((cases - hits) / (n_rows - sizes), initial=1.0))

    def ranking(self, a: float) -> RuleSet:
        """Rank by ``coverage ** a * (confidence - base rate)``.

        At ``a = 0`` that is the order of lift, and at ``a = 1`` that of extra cases.

        Parameters
        ----------
        a : float
            How much coverage counts.

        Returns
        -------
        RuleSet
            The rules, best first, with a column ``score``.
        """
        check_number("a", a)
        own = self.rules[self.positions]
        sizes, cases, hits, n_rows = stakes(own)
        with np.errstate(all="ignore"):
            score = (sizes / n_rows) ** a * (hits / sizes - cases / n_rows)
        return own.with_extras(score=score).rank("score")

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """The rule that comes first in :meth:`ranking`, for each stretch of ``a`` from 0 to 1."""
        chosen, starts = _upper_envelope(*self._log_lines(self.frontier))
        chosen, starts = chosen[starts < 1], starts[starts < 1]
        ends = np.append(starts, 1.0)[1:]
        return self._frame(self.frontier[chosen], a_from=starts, a_to=ends)

    def swaps(self, positions: np.ndarray | None = None) -> pd.DataFrame:
        """List each ``a`` between 0 and 1 at which ``rule`` overtakes a narrower one.

        Parameters
        ----------
        positions : array of int, optional
            The rules to compare; by default, the frontier.

        Returns
        -------
        DataFrame
            A row for each swap, by ``a``, with the position that it ``overtakes``.
        """
        positions = self.frontier if positions is None else np.asarray(positions, np.int64)
        positions = positions[np.argsort(-self.rules.n_antecedent[positions], kind="stable")]
        wide, narrow = np.array(list(combinations(range(len(positions)), 2)), int).reshape(-1, 2).T
        with np.errstate(all="ignore"):
            height, slope = self._log_lines(positions)
            a = (height[narrow] - height[wide]) / (slope[wide] - slope[narrow])
        pairs = np.flatnonzero((a > 0) & (a < 1))
        pairs = pairs[np.argsort(a[pairs], kind="stable")]
        return self._frame(positions[wide[pairs]], overtakes=positions[narrow[pairs]], a=a[pairs])

    def _log_lines(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logarithm of a rule's score is a straight line in ``a``: its height and slope."""
        sizes, cases, hits, n_rows = stakes(self.rules[positions])
        return np.log(hits / sizes - cases / n_rows), np.log(sizes / n_rows)

    def __repr__(self) -> str:
        return f"The rule that earns most at each cost ratio\n{self._shown.to_string(index=False)}"

    def _repr_html_(self) -> str:
        table = self._shown.to_html(index=False)
        caption = "<p>The rule that earns most at each cost ratio</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{caption}{table}</div>'

    @property
    def _shown(self) -> pd.DataFrame:
        return self.winners.assign(antecedent=self.winners["antecedent"].map(printable)).round(3)

    def _frame(self, positions: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        figures = self.rules[positions].to_frame()
        kept = [name for name in FIGURES if name in figures and name != "confidence"]
        return pd.DataFrame({"rule": positions, **columns}).join(figures[kept])


def _upper_envelope(heights: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lines that are highest as ``x`` grows from 0, and where each starts."""
    chosen, starts = np.lexsort((-slopes, -heights))[:1].tolist(), [0.0][: len(heights)]
    while chosen and len(steeper := np.flatnonzero(slopes > slopes[chosen[-1]])):
        last = chosen[-1]
        crossings = (heights[last] - heights[steeper]) / (slopes[steeper] - slopes[last])
        first = np.lexsort((-slopes[steeper], crossings))[0]
        chosen.append(steeper[first])
        starts.append(crossings[first])
    return np.array(chosen, np.int64), np.array(starts)
