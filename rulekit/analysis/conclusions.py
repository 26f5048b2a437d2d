"""From tested rules to the result: ranks, the shortlist's totals, outcomes and reversals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rulekit.analysis.result import Analysis
from rulekit.analysis.settings import Settings
from rulekit.core.errors import find_name
from rulekit.core.partitions import Partitions
from rulekit.interest.redundancy import ranks_within
from rulekit.interest.reversals import find_reversals
from rulekit.interest.shortlist import additions
from rulekit.interest.tradeoff import Tradeoff
from rulekit.interest.validation import UNCONFIRMED
from rulekit.report.findings import Outcome
from rulekit.rules.ruleset import TREE, RuleSet
from rulekit.table.vocabulary import Items

_NO_RULES = "No condition raises the rate of an outcome by more than chance would."
_NO_RULES_MEET = "No rule with lift above 1 meets your min_support and min_confidence."
_NO_SHORTLIST = "Nothing confirmed: no rule is stronger than what chance alone could produce."
_NO_PROFIT = "No confirmed rule earns more than it costs."
_NONE_MEETS = "No confirmed rule meets your thresholds. Loosen them, or leave them out."
_BASKET_OUTCOMES = 5


def meets_thresholds(rules: RuleSet, settings: Settings) -> np.ndarray:
    """Mark the rules that meet the user's thresholds on all rows."""
    meets = np.ones(len(rules), bool)
    for name, least in (("support", settings.min_support), ("confidence", settings.min_confidence)):
        if least is not None:
            meets &= rules.measure(name) >= least
    if settings.max_length is not None:
        meets &= rules.antecedents.lengths <= settings.max_length
    return meets


def conclude(
    rules: RuleSet,
    settings: Settings,
    picks: Sequence[int] = (),
    rows: Partitions | None = None,
    folded: RuleSet | None = None,
    details: dict[str, Any] | None = None,
) -> Analysis:
    """Order the rules by extra cases, and gather all that refers to them by position."""
    order = rules.order("extra_cases")
    # A tree is shown whole, so its leaves stay even where they could not be shortlisted.
    order = order[(meets_thresholds(rules, settings) | (rules.source & TREE > 0))[order]]
    place = np.full(len(rules), -1)
    place[order] = np.arange(len(order))
    reason = _NO_RULES
    if settings.min_support is not None or settings.min_confidence is not None:
        reason = _NO_RULES_MEET
    rules = replace(_with_ranks(rules[order], settings), reason=reason)
    if folded is not None:
        folded = folded[place[folded.extras["under"]] >= 0]
        folded = folded.with_extras(under=place[folded.extras["under"]])
        rules = rules.with_extras(
            n_folded=np.bincount(folded.extras["under"], minlength=len(rules))
        )

    details = dict(details or {})
    shortlisted = place[np.array(picks, np.int64)]
    outcomes = _outcomes(rules, shortlisted, details.pop("wanted", None), settings)
    return Analysis(
        rules=rules,
        shortlist=_shortlist(rules, shortlisted, rows, settings),
        reversals=_reversals(rules, shortlisted, outcomes),
        outcomes=outcomes,
        folded=folded,
        benefit=settings.benefit,
        cost=settings.cost,
        **details,
    )


def _with_ranks(rules: RuleSet, settings: Settings) -> RuleSet:
    """Rank within each class. Basket rules have too many consequents for that to say much."""
    in_baskets = isinstance(rules.vocabulary, Items)
    rivals = np.zeros(len(rules), np.int64) if in_baskets else rules.consequents.groups()
    measures = ("lift", "support", "extra_cases")
    columns = {f"rank_{name}": ranks_within(rivals, rules.order(name)) for name in measures}
    if settings.benefit is not None and settings.cost is not None:
        columns["profit"] = settings.benefit * rules.n_both - settings.cost * rules.n_antecedent
    return rules.with_extras(**columns)


def _shortlist(
    rules: RuleSet, positions: np.ndarray, rows: Partitions | None, settings: Settings
) -> RuleSet:
    """Add to the chosen rules what each adds, and totals so far, for its own consequent."""
    chosen = rules[positions]
    sizes, hits = additions(chosen, rows) if rows and len(chosen) else np.zeros((2, 0), np.int64)
    consequent = chosen.consequents.groups()
    so_far = np.tril(consequent[:, None] == consequent)
    columns = {
        "rule": positions,
        "added_rows": sizes,
        "added_cases": hits,
        "added_extra_cases": hits - sizes * chosen.n_consequent / chosen.n_rows,
        "cumulative_coverage": so_far @ sizes / chosen.n_rows,
        "cumulative_recall": so_far @ hits / chosen.n_consequent,
        "cumulative_precision": so_far @ hits / (so_far @ sizes),
    }
    confirmed = rules.extras["verdict"] != UNCONFIRMED
    reason = rules.reason if not len(rules) and rules.reason == _NO_RULES_MEET else _NO_SHORTLIST
    if settings.benefit is not None and settings.cost is not None:
        columns["added_profit"] = settings.benefit * hits - settings.cost * sizes
        if confirmed.any():
            reason = _NO_PROFIT
    if confirmed.any() and not meets_thresholds(rules, settings)[confirmed].any():
        reason = _NONE_MEETS
    return replace(chosen.with_extras(**columns), reason=reason)


def _outcomes(
    rules: RuleSet, shortlisted: np.ndarray, wanted: dict[Any, int] | None, settings: Settings
) -> list[Outcome]:
    """List the ``wanted`` consequents (each with its cases), or else those with the best rules."""
    present = Outcome.all_of(rules)
    present.sort(key=lambda outcome: not np.isin(shortlisted, outcome.tradeoff.positions).any())
    if wanted is not None:
        bare = Tradeoff(rules, np.zeros(0, np.int64))
        absent = wanted.keys() - {outcome.entries[0] for outcome in present}
        outcomes = [outcome for outcome in present if outcome.entries[0] in wanted]
        return outcomes + [
            Outcome((entry,), wanted[entry], bare) for entry in wanted if entry in absent
        ]
    if settings.positive is None:
        return present[:_BASKET_OUTCOMES]
    by_label = {outcome.label: outcome for outcome in present}
    return [by_label[find_name(settings.positive, by_label, "consequent")]]


def _reversals(rules: RuleSet, shortlisted: np.ndarray, outcomes: list[Outcome]) -> Any:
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
