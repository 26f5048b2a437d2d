"""Judging the user's own rules: which are useful, which redundant and which useless."""

import numpy as np
import pandas as pd

from rulekit.interest.ledger import Ledger
from rulekit.interest.validation import ALPHA, HISTORY, Evidence, no_conditions, p_values
from rulekit.rules.ruleset import RuleSet
from rulekit.rules.text import entry_text
from rulekit.rules.together import added_columns

USEFUL, REDUNDANT, USELESS = "useful", "redundant", "useless"


def judge_own(rules: RuleSet, positions: np.ndarray, evidence: Evidence) -> pd.DataFrame:
    """Give a status to the rules at these positions, with the reason in words."""
    own = rules[positions]
    is_real = evidence.beats(own, no_conditions(own)) <= ALPHA
    is_real &= (own.direction or 1) * own.counts.excess > 0
    loses = own.extras.get("profit", np.zeros(len(own))) < 0
    tests = evidence.test(own)
    has_lapsed = own.extras["verdict"] == HISTORY
    if evidence.in_time and evidence.held.any():
        has_lapsed |= evidence.fades(own, no_conditions(own), evidence.held, evidence.held)
    is_useless = ~is_real | has_lapsed | loses
    is_needed = _needed(own, ~is_useless, evidence)
    idle = _idle_conditions(own, evidence)
    reasons = {
        "It covers no rows.": own.n_antecedent == 0,
        "Its rows do not stand out from the rest by more than chance would give.": ~is_real,
        "It held only in a time that has ended.": has_lapsed,
        "Acting on its rows costs more than it earns.": loses,
        "Your other rules cover the rows that make it work.": ~is_needed,
    }
    doubts = {
        "It does as well without one end of a range, or one value of a set.": tests.conditions,
        "The tests could not confirm it, so take its figures with care.": tests.adjusted,
    }
    doubt = np.select([p > ALPHA for p in doubts.values()], list(doubts), "")
    why = np.select(list(reasons.values()), list(reasons), np.where(idle == "", doubt, idle))
    status = np.select([is_useless, ~is_needed], [USELESS, REDUNDANT], USEFUL)
    frame = own.to_frame()
    figures = ["n_antecedent", "confidence", "mean", "lift", "profit", "verdict"]
    shown = frame.columns.intersection(figures)
    head = frame[["antecedent", "consequent"]].assign(rule=positions, status=status, why=why)
    return head.join(frame[shown])


def _needed(own: RuleSet, is_real: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Drop, from the broadest down, each rule whose rows beyond the others' add nothing."""
    ledger, groups, kept = evidence.ledger, own.consequents.groups(), is_real.copy()
    covered, cases = (ledger.covered(own.vocabulary, s) for s in (own.antecedents, own.consequents))
    for i in np.lexsort((-np.arange(len(own)), -own.n_antecedent)).tolist():
        if kept[i]:
            kept[i] = False
            left = ~np.bitwise_or.reduce(covered[kept & (groups == groups[i])], axis=0)
            sums = evidence.sums_of_rows(
                np.array([covered[i] & left, left]), cases[i], ledger.everyone
            )
            stands_out = p_values(sums.take([0]), sums.take([1]))[0] <= ALPHA
            kept[i] = stands_out and not _loses(ledger, covered[i] & left, cases[i])
    return kept


def _loses(ledger: Ledger, rows: np.ndarray, cases: np.ndarray) -> bool:
    if ledger.costs is None:
        return False
    group = np.zeros(1, np.int64)
    sums = ledger.added_by(rows[None], group, cases[None])
    return bool(added_columns(sums, group, of_amount=False, money=True)["added_profit"][0] < 0)


def _idle_conditions(own: RuleSet, evidence: Evidence) -> np.ndarray:
    """Name each rule's weakest condition, if the rule does as well without it."""
    lefts, texts = own.antecedents, [""] * len(own)
    chances = evidence.beats(own[lefts.owners], lefts.dropping_one())
    for at in np.argsort(chances, kind="stable")[np.sort(chances) > ALPHA].tolist():
        condition = entry_text(own.vocabulary.entries[lefts.ids[at]])
        texts[lefts.owners[at]] = f"It does as well without {condition}."
    return np.array(texts, str)
