"""Numbers and rules in the user's words, the same way in every section."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from rulekit.interest.validation import is_confirmed
from rulekit.report.content import Number, Rule, Span
from rulekit.report.findings import Findings, Outcome
from rulekit.report.plans import StepSums, Terms, varies_by_row
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.text import JOINER, entry_text
from rulekit.table.vocabulary import Items

Writer = Callable[[float], str]
Figures = tuple[str, np.ndarray, Writer]  # a title, a value for each rule, and how to write one


def fixed(value: float, decimals: int) -> str:
    """Round half up, in a way that the page's script can repeat to the digit."""
    if not math.isfinite(value):
        return "-"
    return f"{math.floor(value * 10.0**decimals + 0.5) / 10.0**decimals:,.{decimals}f}"


def whole(value: float) -> str:
    """Write a count; one decimal is kept for small estimates.

    >>> whole(1234.4), whole(2.26), whole(3)
    ('1,234', '2.3', '3')
    """
    return fixed(value, int(abs(value) < 10)).removesuffix(".0")


def amount(value: float) -> str:
    """Write money or a mean, with at least three digits.

    >>> amount(68121.6), amount(-7.126), amount(0.001234), amount(60), amount(0)
    ('68,122', '-7.13', '0.00123', '60', '0')
    """
    if not abs(value) < 100 or abs(value) < 1e-12:
        return fixed(value, 0)
    return fixed(value, 2 - math.floor(math.log10(abs(value)))).rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Write a share, never rounding it to 0% or 100%.

    >>> percent(0.265), percent(0.031), percent(0.0004), percent(0.9991), percent(math.nan)
    ('26.5%', '3.1%', '0.04%', '99.9%', '-')
    """
    gap = 100 * min(share, 1 - share)
    decimals = 0 if not gap > 1e-9 else 1 if gap >= 0.06 else -math.floor(math.log10(gap))
    return fixed(100 * share, decimals) + "%" * math.isfinite(share)


def times(lift: float) -> str:
    """Write a lift.

    >>> times(2.247), times(131.2)
    ('2.25', '131')
    """
    return fixed(lift, 2 if lift < 100 else 0)


def number(value: float, write: Writer = whole, bar: bool = False) -> Number:
    return Number(float(value), write(value), bar=bar)


def step_names(steps: Iterable[int]) -> str:
    """Name steps by their positions.

    >>> step_names([0]), step_names([1, 2, 4])
    ('Step 1', 'Steps 2, 3 and 5')
    """
    *others, last = (str(step + 1) for step in steps)
    return f"Steps {', '.join(others)} and {last}" if others else f"Step {last}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True, eq=False)
class Wording:
    """Findings, with the means to put them into sentences and tables."""

    found: Findings
    ladders: dict[str, StepSums] = field(default_factory=dict)  # those that the report has used

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.found)

    @cached_property
    def confirmed(self) -> np.ndarray:
        return is_confirmed(self.found.rules)

    @cached_property
    def pair(self) -> list[int]:
        """A narrow rule and a broad one that is worth more; none if either could be luck."""
        found, rules = self.found, self.found.rules
        pairs = found.reversals[["narrow", "broad"]].to_numpy()
        if found.method is None:
            return pairs[:1].ravel().tolist()
        if not len(found.shortlist):
            return []
        if not self.has_ladders:  # the rules for all items compete
            lift, listed = rules.measure("lift"), found.shortlist.extras["rule"]
            gain = rules.measure("extra_value" if "extra_value" in rules.extras else "extra_cases")
            narrow, broad = np.argmax(lift * self.confirmed), listed[gain[listed].argmax()]
            sizes = rules.n_antecedent
            if (
                lift[narrow] > lift[broad]
                and gain[broad] > gain[narrow]
                and sizes[broad] > sizes[narrow]
            ):
                pairs = np.array([[narrow, broad]])
        return pairs[self.confirmed[pairs].all(axis=1)][:1].ravel().tolist()

    @property
    def in_baskets(self) -> bool:
        return isinstance(self.found.rules.vocabulary, Items)

    @property
    def is_amount(self) -> bool:
        return bool(self.found.rules.direction)

    @property
    def has_ladders(self) -> bool:
        """The analysis has outcomes to act on, and is not a list of what goes together."""
        return self.found.method is not None and (not self.in_baskets or self.found.has_item)

    @property
    def can_earn(self) -> bool:
        """Profits are shown, or will be once the page is given a benefit."""
        has_steps = self.has_ladders and len(self.found.shortlist) > 0
        return self.terms.benefit is not None or (has_steps and self.found.rules.direction >= 0)

    @property
    def units(self) -> str:
        return self.found.unit or ("baskets" if self.in_baskets else "rows")

    @property
    def rate(self) -> Writer:
        return amount if self.is_amount else percent

    @property
    def total(self) -> Writer:
        return amount if self.is_amount else whole

    @property
    def beyond(self) -> str:
        return "below" if self.found.rules.direction < 0 else "above"

    def rate_of(self, outcome: Outcome | None) -> str:
        """Head a column of rates or means."""
        if outcome is None:
            return "Mean" if self.is_amount else "Share that meet THEN"
        return f"Mean {outcome.entries[0].name}" if self.is_amount else f"Share with {outcome.text}"

    def for_which(self, outcome: Outcome | None) -> str:
        """Name the outcome that something is for, if there are several."""
        return f" for {outcome.text}" if outcome and len(self.found.outcomes) > 1 else ""

    @property
    def extra(self) -> str:
        """Head a column of extra cases, or of an amount's excess."""
        return f"Total {self.beyond} average" if self.is_amount else "More than at random"

    @property
    def one_case(self) -> str:
        return f"a unit of {self.found.target}" if self.is_amount else "finding one"

    @cached_property
    def writers(self) -> dict[str, Writer]:
        """How each figure of a plan is written."""
        kinds = {
            percent: ("share", "recall"),
            amount: ("profit", "everyone", "random"),
            whole: ("rows", "spare", "margin"),
        }
        return {name: write for write, names in kinds.items() for name in names} | {
            **dict.fromkeys(("rate", "held_rate"), self.rate),
            **dict.fromkeys(("found", "chance", "extra"), self.total),
        }

    def plan(self, name: str, ladder: StepSums) -> dict[str, Number]:
        """Return a ladder's figures, as numbers that the page's controls move."""
        self.ladders[name], numbers = ladder, {}
        for key, value in ladder.plan(self.terms).items():
            kind = key.partition(".")[0]
            is_money = kind in ("profit", "everyone", "random")
            text = "" if is_money and math.isnan(value) else self.writers.get(kind, whole)(value)
            numbers[key] = Number(float(value), text, f"{name}:{key}", is_money=is_money)
        return numbers

    def steps(self, outcome: Outcome) -> tuple[RuleSet, StepSums]:
        """Return the part of the shortlist that is for one outcome."""
        found = self.found
        own = np.isin(found.shortlist.extras["rule"], outcome.tradeoff.positions)
        held = None if found.held_steps is None else found.held_steps[:, own]
        return found.shortlist[own], StepSums.of(found, outcome, found.shortlist[own], held)

    @cached_property
    def worth(self) -> np.ndarray:
        """The worth of each rule, as in ``Terms``. Those for other outcomes than ours have none."""
        rules = self.found.rules
        if varies_by_row(self.found):
            return rules.extras["profit"] + (self.terms.cost or 0) * rules.n_antecedent
        if not (self.has_ladders or self.found.has_item):
            return rules.n_both
        wanted = np.concatenate([outcome.tradeoff.positions for outcome in self.found.outcomes])
        return np.where(np.isin(np.arange(len(rules)), wanted), rules.n_both, np.nan)

    def profit(self, worth: float, rows: float) -> Number:
        value = self.terms.profit(worth, rows)
        text = "" if self.terms.benefit is None else amount(value)
        return Number(value, text, sums=(float(worth), float(rows)), is_money=True)

    def money(self, given: Any) -> str:
        return f"{given:,.12g}" if isinstance(given, Real) else f"its own {given}"

    def sides(self, rules: RuleSet, at: int) -> tuple[list[str], str]:
        entries = rules.vocabulary.entries
        then = (entry_text(entries[i], rules.direction) for i in rules.consequents[at])
        return [entry_text(entries[i]) for i in rules.antecedents[at]], JOINER.join(then)

    def rule(self, position: int, is_brief: bool = False) -> Rule:
        conditions, then = self.sides(self.found.rules, position)
        return Rule(conditions, int(position), then, is_brief=is_brief)

    def columns(self, rules: RuleSet, rate: str) -> Iterator[Figures]:
        """Give the figures that describe rules, and last what each gains. ``rate`` is a title."""
        yield capital(self.units), rules.n_antecedent, whole
        yield rate, rules.measure("confidence"), self.rate
        if not rules.has_negatives:
            yield "Lift", rules.measure("lift"), times
        if "adjusted_lift" in rules.extras:
            yield "Lift at like size", rules.extras["adjusted_lift"], times
        yield self.extra, (rules.direction or 1) * rules.measure("extra_cases"), self.total
        if "extra_value" in rules.extras:
            yield "Extra value", rules.extras["extra_value"], amount

    def figures(self, rule: RuleSet, outcome: Outcome | None = None) -> dict[str, Span]:
        """Return the :meth:`columns` of one rule as cells, with its gain as a bar."""
        columns = list(self.columns(rule, self.rate_of(outcome)))
        gain = columns[-1][0]
        return {title: number(own[0], write, title == gain) for title, own, write in columns}

    def rule_rows(self, positions: Sequence[int]) -> list[dict[str, Span]]:
        """Describe each of these rules by itself. If all have the outcome, a heading names it."""
        found, rows = self.found, []
        outcome = found.outcomes[0] if self.has_ladders and len(found.outcomes) == 1 else None
        if outcome and not np.isin(positions, outcome.tradeoff.positions).all():
            outcome = None
        for at in positions:
            rule = found.rules[[at]]
            row = {"Rule": self.rule(at, is_brief=bool(outcome)), **self.figures(rule, outcome)}
            if self.can_earn:
                row["Profit by itself"] = self.profit(self.worth[at], rule.n_antecedent[0])
            rows.append(row)
        return rows

    @property
    def glossary(self) -> str:
        """Explain the columns of :meth:`figures`."""
        rules = self.found.rules
        what = "mean" if self.is_amount else "share"
        lines = [f"Lift is the {what} divided by that among all {self.units}."] * (
            not rules.has_negatives
        )
        if "adjusted_lift" in rules.extras:
            lines.append(
                f"Large {self.units} hold more of everything, so lift at like size compares only "
                "those of about the same size."
            )
        if "extra_value" in rules.extras:
            lines.append(
                "Extra value is what the purchases beyond random bring in, "
                "including those that size explains."
            )
        return " ".join(lines)
