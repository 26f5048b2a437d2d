"""From tested rules to the result: money, ranks, the shortlist's totals, outcomes and reversals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rulekit.analysis.settings import Settings
from rulekit.analysis.study import Study
from rulekit.core.errors import find_name
from rulekit.core.partitions import Partitions
from rulekit.core.ragged import Ragged
from rulekit.interest.ladder import Shortlist
from rulekit.interest.ledger import Ledger, count_all
from rulekit.interest.reversals import find_reversals, find_value_reversals
from rulekit.interest.tradeoff import Tradeoff, ranks_within
from rulekit.interest.validation import HISTORY, TRIMMED, UNCONFIRMED, is_confirmed, verdicts
from rulekit.report.findings import Outcome, Procedure, Thresholds
from rulekit.rules.identity import rule_numbers
from rulekit.rules.ruleset import ASSOCIATION, OWN, TREE, RuleSet
from rulekit.rules.together import added_columns
from rulekit.table.vocabulary import Items, meaning

_NO_RULES = "No condition raises the rate of an outcome by more than chance would."
_NO_RULES_MEET = "No rule with lift above 1 meets your min_support and min_confidence."
_BASKET_OUTCOMES = 5


def joined(rules: RuleSet, *others: RuleSet | None) -> tuple[RuleSet, np.ndarray]:
    """Add rules after these, each once. Return all, and the position of each of the others."""
    given = [replace(more, n_rows=rules.n_rows) for more in others if more is not None]
    merged = reduce(RuleSet.union, given, rules)
    ids = {meaning(entry): i for i, entry in enumerate(merged.vocabulary.entries)} if given else {}
    lefts, rights = [merged.antecedents], [merged.consequents]
    for more in given:
        new_ids = np.array([ids.get(meaning(entry), 0) for entry in more.vocabulary.entries])
        lefts.append(more.antecedents.renamed(new_ids))
        rights.append(more.consequents.renamed(new_ids))
    # What only the search for the shortlist found was mined too.
    source = np.where(merged.source, merged.source, ASSOCIATION).astype(np.uint8)
    numbers = rule_numbers(Ragged.concat(lefts), Ragged.concat(rights))
    return replace(merged, source=source), numbers[len(merged) :]


def with_tests(rules: RuleSet, study: Study, fitted: Sequence[int] | np.ndarray) -> RuleSet:
    """Count the rules on all rows, and add their verdicts and their held-out figures.

    The rules at ``fitted`` were chosen for a budget, so one may have been trimmed to it.
    """
    evidence = study.evidence
    tests = evidence.test(rules)
    rules = replace(count_all(rules, study.ledgers), origin=study.source)
    verdict = verdicts(rules, tests, study.is_past(rules))
    is_trimmed = np.isin(np.arange(len(rules)), fitted) & (verdict == UNCONFIRMED)
    columns = {"verdict": np.where(is_trimmed, TRIMMED, verdict)}
    if evidence.is_held.any():
        held = evidence.ledger.count(rules, evidence.held)
        figures = {name: getattr(held, name) for name in ("n_antecedent", "n_consequent", "n_both")}
        figures["n_rows"] = np.full(len(rules), held.n_rows)
        names = ("coverage", "mean") if rules.direction else ("support", "confidence")
        figures |= {name: held.measure(name) for name in (*names, "lift")} | {"p": tests.held_out}
        columns |= {f"holdout_{name}": values for name, values in figures.items()}
    rules = rules.with_extras(**columns, p_adjusted=tests.adjusted)
    candidate = is_confirmed(rules) & _predicts(rules, study.wanted)
    return rules.with_extras(candidate=candidate, **study.extras(rules))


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
    priced = _predicts(rules, wanted)
    return rules.with_extras(**{name: np.where(priced, v, np.nan) for name, v in columns.items()})


def _predicts(rules: RuleSet, outcomes: Sequence[Any]) -> np.ndarray:
    """Mark the rules whose one consequent is among these conditions or items, if any."""
    wanted = np.array(
        [not outcomes or entry in outcomes for entry in rules.vocabulary.entries], bool
    )
    return wanted[rules.consequents.ids]


def as_list(
    rules: RuleSet, positions: np.ndarray, ledgers: Partitions, settings: Settings
) -> RuleSet:
    """Select rules, with what each adds to those above it for its consequent and the totals."""
    rules = rules[positions].with_extras(rule=positions)
    sums, groups = ledgers.map(Ledger.added, rules).sum(), rules.consequents.groups()
    money = settings.benefit is not None
    return rules.with_extras(
        **added_columns(sums, groups, of_amount=bool(rules.direction), money=money)
    )


def ranked(
    rules: RuleSet, settings: Settings, folded: RuleSet | None = None
) -> tuple[RuleSet, RuleSet | None, np.ndarray]:
    """Order the rules by worth. Also return those folded under them, and each new position."""
    order = rules.order()
    money = "profit" if settings.cost is not None else "extra_benefit"
    if settings.cost is None and "extra_value" in rules.extras:
        money = "extra_value"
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
    if folded is not None:
        folded = folded[place[folded.extras["under"]] >= 0]
        folded = folded.with_extras(under=place[folded.extras["under"]])
        ranks["n_folded"] = np.bincount(folded.extras["under"], minlength=len(rules))
    return replace(rules.with_extras(**ranks), reason=reason), folded, place


def steps(
    rules: RuleSet, positions: np.ndarray, lists: list[Shortlist], study: Study, settings: Settings
) -> RuleSet:
    """Make the shortlist. Where a sample was searched, all rows may rule out a step after all."""
    p_values, kept = np.concatenate([own.p_values for own in lists]), positions >= 0
    chosen = as_list(rules, positions[kept], study.ledgers, settings).with_extras(
        added_p=p_values[kept]
    )
    if (budget := settings.budget_share(rules.n_rows)) is not None:
        chosen = chosen[chosen.extras["cumulative_coverage"] <= budget + 1e-12]
    too_large = "".join(own.too_large for own in lists)
    return replace(chosen, reason=_why_no_shortlist(rules, study.wanted, settings, too_large))


def procedure(study: Study, thresholds: Thresholds, n_found: int, settings: Settings) -> Procedure:
    is_held = study.evidence.is_held
    return Procedure(
        thresholds,
        n_exploration=int((~is_held).sum()),
        n_held=int(is_held.sum()),
        n_found=n_found,
        seed=settings.seed,
        sampled=study.ledgers.parts[0] is not study.evidence.ledger,
        time=study.timeline and study.timeline.column.name,
        grouping=study.units.description if study.units else None,
    )


def _why_no_shortlist(rules: RuleSet, wanted: list[Any], settings: Settings, too_large: str) -> str:
    confirmed = is_confirmed(rules) & _predicts(rules, wanted)
    if too_large:
        return (
            "Every confirmed rule covers more rows than the budget. Raise the budget, or act on as "
            f"many of this rule's rows as it allows: {too_large}"
        )
    if not len(rules) and rules.reason == _NO_RULES_MEET:
        return _NO_RULES_MEET
    if not confirmed.any() and (rules.extras["verdict"] == HISTORY).any():
        return "Nothing confirmed for today: what stands out belongs to a time that has ended."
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
    blanket = RuleSet.uncounted(type(rules.vocabulary), [[]] * len(wanted), [*zip(wanted)], 0)
    blanket = count_all(replace(blanket, direction=rules.direction), ledgers)
    blanket = with_money(blanket, ledgers, wanted, settings)
    tradeoffs = {outcome.entries[0]: outcome.tradeoff for outcome in present}
    outcomes = {
        entry: replace(
            outcome,
            tradeoff=tradeoffs.get(entry, Tradeoff(rules, shortlisted[:0])),
            everyone_profit=blanket.extras["profit"][k].item() if blanket.extras else None,
        )
        for k, (entry, outcome) in enumerate(zip(wanted, Outcome.all_of(blanket), strict=True))
    }
    return [outcomes[entry] for entry in dict.fromkeys([*tradeoffs, *wanted]) if entry in outcomes]


def list_reversals(
    rules: RuleSet, shortlisted: np.ndarray, outcomes: list[Outcome]
) -> pd.DataFrame:
    """Find the reversals of each outcome in turn; where items have a value, across them."""
    if "extra_value" in rules.extras and len(outcomes) > 1:
        return find_value_reversals(rules, shortlisted)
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
