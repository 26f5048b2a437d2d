"""From tested rules to the result: money, ranks, the shortlist's totals, outcomes and reversals."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rulekit.analysis.settings import Settings
from rulekit.core.errors import find_name
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.interest.ledger import Ledger, count_all
from rulekit.interest.reversals import find_reversals
from rulekit.interest.tradeoff import Tradeoff, ranks_within
from rulekit.interest.validation import is_confirmed
from rulekit.report.findings import Outcome
from rulekit.rules.ruleset import OWN, TREE, RuleSet
from rulekit.rules.together import added_columns
from rulekit.table.vocabulary import Items

_NO_RULES = "No condition raises the rate of an outcome by more than chance would."
_NO_RULES_MEET = "No rule with lift above 1 meets your min_support and min_confidence."
_BASKET_OUTCOMES = 5


def with_money(
    rules: RuleSet, ledgers: Partitions, wanted: list[Any], settings: Settings
) -> RuleSet:
    """Add what acting on each rule earns. Only a rule for an outcome of interest earns anything."""
    if settings.benefit is None:
        return rules
    benefit, in_all, cost = ledgers.map(Ledger.money, rules).sum()
    columns = {"profit": benefit - cost}
    if not isinstance(settings.benefit, Real):
        extra = benefit - in_all * rules.n_antecedent / rules.n_rows
        columns |= {"benefit": benefit, "extra_benefit": extra}
    priced = predicts(rules, wanted) if wanted else True
    return rules.with_extras(**{name: np.where(priced, v, np.nan) for name, v in columns.items()})


def predicts(rules: RuleSet, outcomes: Sequence[Any]) -> np.ndarray:
    """Mark the rules whose one consequent is among these conditions or items."""
    wanted = np.array([entry in outcomes for entry in rules.vocabulary.entries], bool)
    return wanted[rules.consequents.ids]


def as_list(rules: RuleSet, ledgers: Partitions, settings: Settings) -> RuleSet:
    """Add what each rule adds to those above it for its consequent, and the totals so far."""
    sums, groups = ledgers.map(Ledger.added, rules).sum(), rules.consequents.groups()
    money = settings.benefit is not None
    return rules.with_extras(
        **added_columns(sums, groups, of_amount=bool(rules.direction), money=money)
    )


def ranked(rules: RuleSet, settings: Settings) -> tuple[RuleSet, np.ndarray]:
    """Order the rules by what they are worth. Also return each one's new position, or -1."""
    order = rules.order()
    money = "profit" if settings.cost is not None else "extra_benefit"
    if money in rules.extras:
        order = order[np.argsort(-rules.extras[money][order], kind="stable")]
    # The tree's rules and the user's own stay, even where they could not be shortlisted.
    order = order[(settings.allows(rules) | (rules.source & (TREE | OWN) > 0))[order]]
    place = np.full(len(rules), -1)
    place[order] = np.arange(len(order))

    rules = rules[order]
    # Basket rules have too many consequents for ranks within each to say much.
    groups = rules.consequents.groups() * (not isinstance(rules.vocabulary, Items))
    names = (
        ("mean", "coverage", "excess") if rules.direction else ("lift", "support", "extra_cases")
    )
    ranks = {f"rank_{name}": ranks_within(groups, rules.order(name)) for name in names}
    has_thresholds = settings.min_support is not None or settings.min_confidence is not None
    reason = _NO_RULES_MEET if has_thresholds else _NO_RULES
    return replace(rules.with_extras(**ranks), reason=reason), place


def why_no_shortlist(rules: RuleSet, wanted: list[Any], settings: Settings, too_large: bool) -> str:
    confirmed = is_confirmed(rules) & (predicts(rules, wanted) if wanted else True)
    if too_large:
        return (
            "Every confirmed rule covers more rows than the budget. Raise the budget, or leave it "
            "out and act on any part of the first step."
        )
    if not len(rules) and rules.reason == _NO_RULES_MEET:
        return _NO_RULES_MEET
    if not confirmed.any():
        return "Nothing confirmed: no rule is stronger than what chance alone could produce."
    if not settings.allows(rules)[confirmed].any():
        return "No confirmed rule meets your thresholds. Loosen them, or leave them out."
    if settings.cost is not None:
        return "No confirmed rule earns more than it costs."
    return "No confirmed rule is both short enough to act on and clear of chance as a step."


def list_outcomes(
    rules: RuleSet,
    shortlisted: np.ndarray,
    wanted: list[Any],
    ledgers: Partitions | None,
    settings: Settings,
) -> list[Outcome]:
    """List the ``wanted`` consequents, or else those with the best rules."""
    present = Outcome.all_of(rules)
    present.sort(key=lambda outcome: not np.isin(shortlisted, outcome.tradeoff.positions).any())
    if not (wanted and ledgers):
        if settings.positive is None:
            return present[:_BASKET_OUTCOMES]
        by_label = {outcome.label: outcome for outcome in present}
        return [by_label[find_name(settings.positive, by_label, "consequent")]]
    # A rule with no conditions, for each outcome, is acting on every row.
    ids = np.arange(len(wanted))
    blanket = replace(
        rules[:0],
        vocabulary=type(rules.vocabulary)(wanted),
        antecedents=Ragged.from_lists([[]] * len(ids)),
        consequents=Ragged.singles(ids),
        extras={},
        source=ids,
    )
    blanket = with_money(count_all(blanket, ledgers), ledgers, wanted, settings)
    tradeoffs = {outcome.entries[0]: outcome.tradeoff for outcome in present}
    outcomes = {
        entry: replace(
            outcome,
            tradeoff=tradeoffs.get(entry, Tradeoff(rules, ids[:0])),
            everyone_profit=blanket.extras["profit"][k].item() if blanket.extras else None,
        )
        for k, (entry, outcome) in enumerate(zip(wanted, Outcome.all_of(blanket), strict=True))
    }
    return [outcomes[entry] for entry in dict.fromkeys([*tradeoffs, *wanted]) if entry in outcomes]


def list_reversals(
    rules: RuleSet, shortlisted: np.ndarray, outcomes: list[Outcome]
) -> pd.DataFrame:
    """Find the reversals of each outcome in turn."""
    own = [outcome.tradeoff.positions for outcome in outcomes]
    positions = np.concatenate([np.zeros(0, np.int64), *own])
    frame = find_reversals(
        rules[positions], favourites=np.flatnonzero(np.isin(positions, shortlisted))
    )
    frame = frame.iloc[
        np.argsort(rules[positions].consequents.groups()[frame["narrow"]], kind="stable")
    ]
    frame = frame.assign(broad=positions[frame["broad"]], narrow=positions[frame["narrow"]])
    return frame.reset_index(drop=True)
