"""Numbers and rules in words, the same way in every section."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulekit.interest.validation import is_confirmed
from rulekit.report.content import Finding, Number, Table
from rulekit.report.findings import Findings, Outcome
from rulekit.table.vocabulary import Items


def whole(value: float) -> str:
    """Write a count; one decimal is kept for small estimates.

    >>> whole(1234.4), whole(2.26), whole(3)
    ('1,234', '2.3', '3')
    """
    return f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 1) + 0:g}"


def percent(share: float) -> str:
    """Write a share, never rounding it to 0% or 100%.

    >>> percent(0.265), percent(0.031), percent(0.0004), percent(0.9991)
    ('26.5%', '3.1%', '0.04%', '99.9%')
    """
    gap = 100 * min(share, 1 - share)
    decimals = 0 if gap <= 0 else 1 if gap >= 0.06 else -math.floor(math.log10(gap))
    return f"{100 * share:.{decimals}f}%"


def times(lift: float) -> str:
    """Write a lift.

    >>> times(2.247), times(131.2)
    ('2.25', '131')
    """
    return f"{lift:,.2f}" if lift < 100 else f"{lift:,.0f}"


def against(higher: float, lower: float) -> str:
    """Write two lifts, with enough decimals to tell them apart.

    >>> against(4.578, 2.247), against(1.0291, 1.0286)
    ('4.58 against 2.25', '1.0291 against 1.0286')
    """
    texts = [(times(higher), times(lower))]
    texts += [(f"{higher:,.{n}f}", f"{lower:,.{n}f}") for n in range(2, 10)]
    return " against ".join(next((pair for pair in texts if pair[0] != pair[1]), texts[0]))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun.

    >>> counted(1, "rule"), counted(2, "leaf", "leaves")
    ('1 rule', '2 leaves')
    """
    return f"{whole(count)} {noun if count == 1 else plural or noun + 's'}"


def number(value: float, write: Callable[[float], str] = whole) -> Number:
    """Make a table cell.

    >>> number(0.5, percent).text, number(float("nan")).text
    ('50.0%', '-')
    """
    return Number(-math.inf, "-") if math.isnan(value) else Number(float(value), write(value))


# A column of the rule frame: its heading, and how its numbers are written.
_COLUMNS: dict[str, tuple[str, Callable[[float], str] | None]] = {
    "antecedent": ("IF", None),
    "consequent": ("THEN", None),
    "source": ("Source", None),
    "verdict": ("Verdict", None),
    "n_antecedent": ("Covers", whole),
    "n_both": ("Hits", whole),
    "support": ("Support", percent),
    "confidence": ("Conf.", percent),
    "lift": ("Lift", times),
    "adjusted_lift": ("Adj. lift", times),
    "holdout_lift": ("Held-out lift", times),
    "extra_cases": ("Extra", whole),
    "profit": ("Profit", whole),
    "rank_lift": ("By lift", whole),
    "rank_support": ("By support", whole),
    "rank_extra_cases": ("By extra", whole),
    "n_folded": ("Folded", whole),
}


@dataclass(frozen=True, eq=False)
class Wording:
    """Findings, with the means to put their rules into sentences and tables."""

    found: Findings

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.found.rules.to_frame()

    @cached_property
    def _cells(self) -> dict[str, np.ndarray]:
        return {name: self.frame[name].to_numpy() for name in self.frame}

    @property
    def in_baskets(self) -> bool:
        return isinstance(self.found.rules.vocabulary, Items)

    @property
    def row(self) -> str:
        return "basket" if self.in_baskets else "row"

    @property
    def has(self) -> str:
        return "hold" if self.in_baskets else "have"

    @property
    def featured(self) -> list[Outcome]:
        """The outcomes that get charts and tables of their own."""
        outcomes = [outcome for outcome in self.found.outcomes if len(outcome.tradeoff.frontier)]
        return outcomes[: 2 if self.in_baskets else 3]

    @property
    def confirmed(self) -> np.ndarray:
        return is_confirmed(self.found.rules)

    @cached_property
    def dilemmas(self) -> pd.DataFrame:
        """The reversals that pose a choice: no rule has the lift of one and the cases of both."""
        pairs, cells = self.found.reversals, self._cells
        consequent = self.found.rules.consequents.groups()
        settled = [
            (
                (consequent == consequent[narrow])
                & (cells["lift"] >= cells["lift"][narrow])
                & (cells["extra_cases"] >= cells["extra_cases"][broad])
            ).any()
            for narrow, broad in pairs[["narrow", "broad"]].to_numpy()
        ]
        return pairs[~np.array(settled, bool)]

    def rule(self, position: int) -> dict[str, Any]:
        return {name: cells[position] for name, cells in self._cells.items()}

    def finding(self, position: int, sentence: str) -> Finding:
        rule = self.rule(position)
        return Finding(
            f"IF {rule['antecedent']} THEN {rule['consequent']}", rule["verdict"], sentence
        )

    def figures(self, position: int) -> str:
        rule = self.rule(position)
        return (
            f"Lift {times(rule['lift'])}, support {percent(rule['support'])}: "
            f"{counted(rule['n_both'], 'case')} in {counted(rule['n_antecedent'], self.row)}, "
            f"{whole(rule['extra_cases'])} more than chance would give."
        )

    def table(
        self,
        positions: Iterable[int],
        names: Iterable[str],
        caption: str = "",
        own: Mapping[str, Iterable[str | Number]] | None = None,
    ) -> Table:
        """Tabulate rules. A name is a key of ``own``, or a column of the frame if it has one."""
        positions = np.array(list(positions), np.int64)
        columns: dict[str, list[str | Number]] = {}
        for name in names:
            if own and name in own:
                columns[name] = list(own[name])
            elif name in self._cells:
                heading, write = _COLUMNS[name]
                cells = self._cells[name][positions].tolist()
                columns[heading] = [number(cell, write) for cell in cells] if write else cells
        return Table(list(columns), list(zip(*columns.values(), strict=True)), caption)
