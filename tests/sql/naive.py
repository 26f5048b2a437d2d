"""Rules that try every condition on a column."""

from dataclasses import replace

import numpy as np

from rulekit.table.columns import NumericColumn
from rulekit.table.roles import assign_roles
from tests.rules.naive import every_condition, rule_set


def rules_of(conditions):
    return rule_set([([condition], []) for condition in conditions])


def rules_on(table, **roles):
    """Make a rule of every condition on the first column, with a cut at each of its values."""
    table = table.to_frame() if table.ndim == 1 else table
    column = assign_roles(table, tidy=False, **roles).columns[0]
    if isinstance(column, NumericColumn):
        values = column.values(table[column.name])
        column = replace(column, cuts=tuple(np.unique(values[np.isfinite(values)]).tolist()))
        return rules_of(every_condition(column))
    plain = every_condition(column)
    return rules_of([*plain, *(replace(test, negated=True) for test in plain if test.values)])
