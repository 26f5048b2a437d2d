"""Telling which rules do worse on new data than chance explains."""

from typing import Any

import numpy as np
import pandas as pd

from rulekit.core.errors import RulekitError, check_number, listed
from rulekit.core.frames import as_frame, column_of, is_table
from rulekit.rules.base import BaseRules
from rulekit.rules.counts import Counts
from rulekit.rules.measures import compute
from rulekit.rules.recounting import recount
from rulekit.rules.text import side_text
from rulekit.table.columns import CategoricalColumn
from rulekit.table.vocabulary import Conditions
from rulekit.text.cells import distinct_values

WEAKENED = "weakened"


def find_weakened(rules: BaseRules, data: Any, alpha: float = 0.05) -> pd.DataFrame:
    """Do the work of :meth:`RuleSet.recheck`."""
    alpha = check_number("alpha", alpha, 0, 1, above=True)
    now = recount(rules, data, None)
    if not now.n_rows:
        raise RulekitError("The new data has no rows to count the rules on.")
    _check_outcomes(now, data)
    testable = (now.n_antecedent > 0) & (now.n_consequent > 0)
    p_values = np.where(testable, np.minimum(_fall_p(rules, now) * testable.sum(), 1), np.nan)
    frame = now.to_frame()[["antecedent", "consequent", "n_antecedent", "n_both"]].copy()
    for name in ("confidence", "lift"):
        frame[f"old_{name}"], frame[name] = rules.measure(name), now.measure(name)
    cases = [now.n_antecedent == 0, now.n_consequent == 0, p_values <= alpha]
    status = np.select(cases, ["covers no rows", "consequent absent", WEAKENED], "not weakened")
    return frame.assign(p_value=p_values, status=status).rename_axis("rule")


def _fall_p(old: BaseRules, new: BaseRules) -> np.ndarray:
    """Among the rows that a rule covers in either data set, test "IF old THEN hit"."""
    counts = (old.n_antecedent, old.n_both, new.n_antecedent, new.n_both)
    covered, hits, now_covered, now_hits = (np.rint(count).astype(np.float64) for count in counts)
    return compute("fisher_p", Counts(covered, hits + now_hits, hits, covered + now_covered))


def _check_outcomes(rules: BaseRules, data: Any) -> None:
    """Refuse data that spells the outcome in another way: every rule would seem to fail on it."""
    absent = rules[rules.n_consequent == 0]
    vocabulary = rules.vocabulary
    if isinstance(vocabulary, Conditions) and is_table(data):
        frame = as_frame(data)
        for i in np.unique(absent.consequents.ids[absent.consequents.offsets[:-1]]).tolist():
            column = vocabulary.entries[i].column
            if isinstance(column, CategoricalColumn):
                values = distinct_values(column_of(frame, column.name))[1]
                codes = column.codes(values)
                unseen = values[codes == column.unseen_code].tolist()
                if unseen and (codes >= column.missing_code).all():
                    raise RulekitError(
                        f"The rules know {column.name!r} as {listed(column.categories)}, but the "
                        f"new data has only {listed(unseen)}. Relabel that column to match."
                    )
    if len(rules) and len(absent) == len(rules):
        names = dict.fromkeys(side_text(vocabulary, rules[:100].consequents).to_pylist())
        raise RulekitError(
            f"No row of the new data has {listed(names)}, so the rules cannot be tested on it. "
            "Check that it holds the outcome, spelt as in the rules."
        )
