"""Telling rules apart and ordering them by their ids, which ascend within each side."""

import numpy as np

from rulekit.core.id_lists import list_numbers, sort_keys
from rulekit.core.ragged import Ragged, number_rows
from rulekit.rules.ruleset import RuleSet


def rule_numbers(antecedents: Ragged, consequents: Ragged) -> np.ndarray:
    """Number rules by first appearance.

    >>> rule_numbers(Ragged.from_lists([[0], [0], [0]]), Ragged.from_lists([[1], [2], [1]]))
    array([0, 1, 0])
    """
    return number_rows(np.column_stack([list_numbers(antecedents), list_numbers(consequents)]))


def rule_order(rules: RuleSet) -> np.ndarray:
    """Return the positions that sort rules by consequent, and then by antecedent."""
    import pyarrow as pa
    import pyarrow.compute as pc

    keys = pa.table({"then": sort_keys(rules.consequents), "if": sort_keys(rules.antecedents)})
    order = pc.sort_indices(keys, [("then", "ascending"), ("if", "ascending")])
    return order.to_numpy().astype(np.int64)
