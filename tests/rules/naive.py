"""Rule sets made by hand, and slow, plain versions of what is done with them."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rulekit.core.ragged import Ragged
from rulekit.rules.ruleset import ASSOCIATION, RuleSet
from rulekit.table.columns import CategoricalColumn, NumericColumn
from rulekit.table.vocabulary import Conditions, Items

SIZE = NumericColumn("size", cuts=(-5.0, 0.7, 3.0))
COLOUR = CategoricalColumn(
    "colour", ("blue", "red"), (("blue",), ("red", " RED")), blanks=("?",), fold_case=True
)
OUTCOME = CategoricalColumn("y", ("no", "yes"), (("no",), ("yes",)))
YES = OUTCOME.condition([1])


def rule_set(pairs, data=None, source=ASSOCIATION, weights=None):
    """Make rules of (antecedent, consequent) lists of conditions or items."""
    entries = list(dict.fromkeys(entry for pair in pairs for side in pair for entry in side))
    kind = Conditions if entries and hasattr(entries[0], "column") else Items
    ids = {entry: i for i, entry in enumerate(entries)}
    sides = [
        Ragged.from_lists([[ids[entry] for entry in pair[i]] for pair in pairs]) for i in (0, 1)
    ]
    ones = np.ones(len(pairs), np.int64)
    rules = RuleSet(kind(entries), *sides, ones, ones, ones, 1, (ones * source).astype(np.uint8))
    return rules if data is None else rules.evaluate(data, weights)


def every_condition(column):
    """Every run of intervals or small set of categories, with and without missing."""
    n = column.missing_code
    if isinstance(column, NumericColumn):
        sets = [list(range(low, high)) for low, high in combinations(range(n + 1), 2)]
    else:
        sets = [list(codes) for size in (1, 2) for codes in combinations(range(n), size)]
    return [column.condition(codes) for codes in [*sets, *([*s, n] for s in sets), [n]]]


def holds(condition, value):
    """Test one cell of SIZE, COLOUR or OUTCOME."""
    if pd.isna(value) or value == "?":
        return condition.missing
    if condition.name == "size":
        low, high = condition.interval or (1, 0)
        return low <= value and (value < high or high == math.inf)
    return value.strip().lower() in [
        condition.column.categories[i] for i in condition.codes - {condition.column.missing_code}
    ]


def rows_meeting(conditions, table):
    rows = table.to_dict("records")
    return np.array([all(holds(c, row[c.name]) for c in conditions) for row in rows], bool)


@st.composite
def tables(draw):
    row = st.tuples(
        st.sampled_from([-math.inf, -5, -1, 0.7, 0.69, 3, 99, math.inf, math.nan]),
        st.sampled_from(["blue", "red", " RED", "Blue ", "green", "?", None]),
        st.sampled_from(["yes", "no", None]),
    )
    rows = draw(st.lists(row, min_size=1, max_size=20)) * draw(st.sampled_from([1, 7]))
    return pd.DataFrame(rows, columns=["size", "colour", "y"]).astype({"size": float})


@st.composite
def rule_pairs(draw):
    tests = [st.sampled_from([None, *every_condition(column)]) for column in (SIZE, COLOUR)]
    drawn = draw(st.lists(st.tuples(*tests, st.integers(0, 1)), min_size=1, max_size=8))
    return [([c for c in side if c], [OUTCOME.condition([y])]) for *side, y in drawn]
