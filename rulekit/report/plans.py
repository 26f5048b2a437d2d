"""What a ladder of rules brings for a budget and a cost.

The page's script repeats this arithmetic when a control moves, and a test holds the two together.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from rulekit.report.findings import Findings, Outcome
from rulekit.rules.ruleset import RuleSet


class Terms(NamedTuple):
    """Rows earn ``benefit`` times their worth, less ``cost`` for each.

    Their worth is their cases, or their amount. Money that varies by row is in the worth already.
    """

    budget: float | None  # in rows
    benefit: float | None
    cost: float | None

    @classmethod
    def of(cls, found: Findings) -> "Terms":
        budget, benefit, cost = found.budget, found.benefit, found.cost
        if budget is not None and budget < 1:
            budget = math.floor(budget * found.rules.n_rows + 1e-6)
        return cls(
            budget,
            1 if varies_by_row(found) else benefit,  # type: ignore[arg-type]
            None if benefit is None else cost if isinstance(cost, Real) else 0,
        )

    def profit(self, worth: float, rows: float) -> float:
        return math.nan if self.benefit is None else self.benefit * worth - (self.cost or 0) * rows


def varies_by_row(found: Findings) -> bool:
    """Tell whether the benefit or the cost is a column."""
    return not all(isinstance(money, Real | None) for money in (found.benefit, found.cost))


@dataclass(frozen=True)
class StepSums:
    """Sums over the rows that each step adds, and last over all rows.

    >>> ladder = StepSums([10, 40, 100], [9, 12, 25], [9, 12, 25], [0, 0, 0], [0, 0, 0])
    >>> plan = ladder.plan(Terms(budget=30, benefit=10, cost=2))
    >>> plan["rows"], plan["found"], plan["profit"], plan["everyone"]
    (30.0, 15.0, 90.0, 50)
    >>> ladder.plan(Terms(budget=30, benefit=10, cost=4))["rows"]  # the second step would lose
    10.0
    """

    rows: list[float]
    found: list[float]  # cases, or the sum of the amount
    worth: list[float]
    held_rows: list[float]
    held_found: list[float]
    direction: int = 0

    @classmethod
    def of(
        cls, found: Findings, outcome: Outcome, steps: RuleSet, held: np.ndarray | None = None
    ) -> "StepSums":
        extras, n_rows = steps.extras, found.rules.n_rows
        rows = np.append(extras["added_rows"], n_rows)
        total = extras["added_total" if steps.direction else "added_cases"]
        worth = total = np.append(total, outcome.n_cases)
        if varies_by_row(found):
            profit = np.append(extras["added_profit"], outcome.everyone_profit or 0)
            worth = profit + (Terms.of(found).cost or 0) * rows
        on_held = np.zeros((2, len(rows)))
        if held is not None and len(steps):
            on_held = np.column_stack([held[:2], held[2:, 0]])
        sums = (own.tolist() for own in (rows, total, worth, *on_held))
        return cls(*sums, direction=steps.direction)  # type: ignore[misc]

    def shares(self, terms: Terms) -> list[float]:
        """Take steps in order until the budget ends, but none past the highest profit."""
        left = math.inf if terms.budget is None else terms.budget
        shares, profit, best, n_steps = [], 0.0, 0.0, 0
        for rows, worth in zip(self.rows[:-1], self.worth, strict=False):
            shares.append(min(max(left, 0) / rows, 1.0) if rows else 0.0)
            left -= rows
            profit += shares[-1] * terms.profit(worth, rows)
            if terms.benefit is None or profit > best:
                best, n_steps = profit, len(shares)
        return [share * (step < n_steps) for step, share in enumerate(shares)]

    def plan(self, terms: Terms) -> dict[str, float]:
        """Work out every figure that depends on the terms. A step's own end in its number."""
        shares, n_rows, sign = self.shares(terms), self.rows[-1], self.direction or 1
        rows, found, worth, held_rows, held_found = (
            sum((share * own for share, own in zip(shares, sums, strict=False)), 0.0)
            for sums in (self.rows, self.found, self.worth, self.held_rows, self.held_found)
        )
        base = self.found[-1] / n_rows
        profit, everyone = terms.profit(worth, rows), terms.profit(self.worth[-1], n_rows)
        budget = n_rows if terms.budget is None else min(terms.budget, n_rows)
        padded = (held_found + 2) / (held_rows + 4)  # Agresti and Coull's 95% interval, in points
        figures = {
            "rows": rows,
            "share": rows / n_rows,
            "found": found,
            "rate": _ratio(found, rows),
            "recall": _ratio(found, self.found[-1]),
            "chance": rows * base,
            "extra": sign * (found - rows * base),
            "held_rate": _ratio(held_found, held_rows),
            "margin": 196 * math.sqrt(abs(padded * (1 - padded)) / (held_rows + 4)),
            "profit": profit,
            "everyone": everyone,
            "random": everyone * rows / n_rows,
            "spare": budget - rows if budget < n_rows and rows < 0.95 * budget else 0,
            "priced": terms.benefit is not None,
            "limited": budget < n_rows,
            "idle": not rows,
            "tested": held_rows > 0,
            "split": any(0 < share < 1 for share in shares),
            "outdone": budget == n_rows and everyone > profit,
        }
        for step, share in enumerate(shares):
            own_rows, own_found = share * self.rows[step], share * self.found[step]
            figures |= {
                f"rows.{step}": own_rows,
                f"found.{step}": own_found,
                f"extra.{step}": sign * (own_found - own_rows * base),
                f"profit.{step}": terms.profit(share * self.worth[step], own_rows),
            }
        return figures


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
