"""Telling which rules do worse on new data than chance explains."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number, listed
from rulekit.core.frames import as_frame, column_of, is_table
from rulekit.core.notices import counted, notify
from rulekit.core.ragged import firsts
from rulekit.rules.base import BaseRules
from rulekit.rules.recounting import Totals, outcome_codes, totals, with_totals
from rulekit.rules.text import side_text
from rulekit.table.columns import CategoricalColumn
from rulekit.table.vocabulary import Conditions

WEAKENED = "weakened"
_CLEARLY = 1.96  # standard errors


class _Means(NamedTuple):
    """Rates or mean amounts, and their variances: old and new, inside and outside each rule."""

    values: np.ndarray  # 4 x rules
    variances: np.ndarray

    def fall_p(self, scale: np.ndarray, slope: Any, direction: int = 1) -> np.ndarray:
        """Test, by the delta method, that a rule fell on this scale by more than the other rows.

        Unless those have clearly moved, they are taken as they were, or as lower if they look it.
        Their noise would otherwise hide a plain fall in a rule that holds most of the cases.
        """
        inside, outside = direction * (scale[:2] - scale[2:])
        variances = slope**2 * self.variances
        of_inside, of_outside = variances[:2] + variances[2:]
        moved = np.abs(outside) > _CLEARLY * np.sqrt(of_outside)
        fall = inside - np.where(moved, outside, np.fmax(outside, 0))
        return _upper_tail(fall / np.sqrt(of_inside + np.where(moved, of_outside, 0)))


def find_weakened(rules: BaseRules, alpha: float, data: Any, *weighting: Any) -> pd.DataFrame:
    """Do the work of :meth:`RuleSet.recheck`."""
    alpha = check_number("alpha", alpha, 0, 1, above=True)
    found = totals(rules, data, *weighting)
    now = with_totals(rules, found)
    if not now.n_rows:
        raise RulekitError("The new data has no rows with an outcome to count the rules on.")
    absent = (now.n_consequent == 0) & (not rules.direction)
    if absent.any():
        _check_outcomes(now, data)
    testable = (now.n_antecedent > 0) & ~absent
    with np.errstate(all="ignore"):
        if rules.direction:
            p_values, moved_p = _test_amounts(rules, now, found, testable.sum())
        else:
            p_values, moved_p = _test_rates(rules, now, testable.sum())
    p_values = np.where(testable, np.fmin(p_values, 1), np.nan)
    frame = now.to_frame()[["antecedent", "consequent", "n_antecedent", "n_both"]].copy()
    rate, base = ("mean", "overall_mean") if rules.direction else ("confidence", "base_rate")
    for column, name in {rate: "confidence", "lift": "lift", base: "consequent_support"}.items():
        frame[f"old_{column}"], frame[column] = rules.measure(name), now.measure(name)
    outcomes = firsts(rules.consequents.groups())
    frame[f"{base}_moved"] = moved_p * len(outcomes) <= alpha
    _tell_moves(frame.iloc[outcomes], base)
    cases = [now.n_antecedent == 0, absent, p_values <= alpha]
    status = np.select(cases, ["covers no rows", "consequent absent", WEAKENED], "not weakened")
    return frame.assign(p_value=p_values, status=status).rename_axis("rule")


def _test_rates(old: BaseRules, new: BaseRules, n_tests: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the p-values of a fall against the other rows, and of a move in the base rate."""
    cells = np.array([*old.evidence.cells, *new.evidence.cells]) + 0.5  # Haldane's correction
    hits, rows = cells[::2], cells[::2] + cells[1::2]
    rates = hits / rows
    means = _Means(rates, rates * (1 - rates) / rows)
    ratio_p = means.fall_p(np.log(rates), 1 / rates)
    # When the base rate rises, a sure rule has no room to keep its ratio, but can keep its odds.
    odds_p = means.fall_p(np.log(rates / (1 - rates)), 1 / (rates * (1 - rates)))
    p_values = np.maximum(ratio_p * n_tests, odds_p)
    before, after = old.measure("consequent_support"), new.measure("consequent_support")
    n_old, n_new = (rules.n_effective or rules.n_rows for rules in (old, new))
    pooled = (before * n_old + after * n_new) / (n_old + n_new)
    moved_p = _moved_p(old, new, pooled * (1 - pooled))
    return np.where(new.measure("lift") < old.measure("lift"), p_values, 1), moved_p


def _test_amounts(
    old: BaseRules, new: BaseRules, found: Totals, n_tests: int
) -> tuple[np.ndarray, np.ndarray]:
    """Do as :func:`_test_rates`. Saved rules keep no spread, so the new rows' stands for both."""
    rows, sums = [], []
    for x, y, both, n in (old.evidence, new.evidence):
        rows += [x, n - x]
        sums += [both, y - both]
    values = np.divide(sums, rows)
    inside, everywhere, _ = found.sums["squared amounts"]
    overall = everywhere / new.n_rows - new.measure("overall_mean") ** 2
    # A few rows understate the spread of a skewed amount.
    spread = np.fmax(inside / new.n_antecedent - values[2] ** 2, overall)
    spreads = np.array([spread, overall] * 2)
    has_ratios = not (old.has_negatives or new.has_negatives)
    if has_ratios:  # larger amounts spread more
        spreads[:2] *= np.nan_to_num(values[:2] / values[2:], posinf=1).clip(1) ** 2
    means = _Means(values, spreads / rows)
    p_values = means.fall_p(values, 1, old.direction) * n_tests
    if has_ratios:  # all prices may have shrunk alike
        p_values = np.fmax(p_values, means.fall_p(np.log(values), 1 / values, old.direction))
    return p_values, _moved_p(old, new, overall)


def _moved_p(old: BaseRules, new: BaseRules, variance: np.ndarray) -> np.ndarray:
    move = new.measure("consequent_support") - old.measure("consequent_support")
    shares = sum(1 / np.float64(rules.n_effective or rules.n_rows) for rules in (old, new))
    return 2 * _upper_tail(np.abs(move) / np.sqrt(variance * shares))


def _upper_tail(z: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return ndtr(-z)


def _tell_moves(outcomes: pd.DataFrame, base: str) -> None:
    moved = outcomes.loc[outcomes[f"{base}_moved"], ["consequent", f"old_{base}", base]]
    if len(moved):
        outcome, before, after = moved.iloc[0]
        form = ".1%" if base == "base_rate" else ",.6g"
        others = f", as did {counted(len(moved) - 1, 'other')}" if len(moved) > 1 else ""
        notify(
            f"The {base.replace('_', ' ')} of {outcome!r} moved from {before:{form}} to "
            f"{after:{form}}{others}. Each rule is judged against the new one."
        )


def _check_outcomes(rules: BaseRules, data: Any) -> None:
    """Refuse data that spells the outcome in another way: every rule would seem to fail on it."""
    absent = rules[rules.n_consequent == 0]
    vocabulary = rules.vocabulary
    if isinstance(vocabulary, Conditions) and is_table(data):
        frame = as_frame(data)
        for i in np.unique(absent.consequents.ids[absent.consequents.offsets[:-1]]).tolist():
            column = vocabulary.entries[i].column
            if isinstance(column, CategoricalColumn):
                outcome_codes(column, column_of(frame, column.name))
    if len(rules) and len(absent) == len(rules):
        names = dict.fromkeys(side_text(vocabulary, rules[:100].consequents).to_pylist())
        raise RulekitError(
            f"No row of the new data has {listed(names)}, so the rules cannot be tested on it. "
            "Check that it holds the outcome, spelt as in the rules."
        )
