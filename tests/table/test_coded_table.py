"""A condition selects the same rows on the coded table as on the raw cells."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from rulekit.discretize.coding import code_table
from rulekit.table.columns import Condition, NumericColumn
from rulekit.table.labelled import label_rows
from rulekit.table.roles import assign_roles


@given(st.integers(0, 10**6), st.sampled_from([5, 80, 2000]), st.integers(-6, 9))
def test_codes_and_raw_cells_agree_also_on_rows_that_had_no_say(seed, n, scale):
    random = np.random.default_rng(seed)
    x = np.where(random.random(n) < 0.3, 0, random.lognormal(size=n)) * 10.0**scale
    frame = pd.DataFrame({"x": x, "c": random.choice(list("pqr"), n)})
    y = np.where(random.random(n) < 0.3, 2, x > np.median(x))
    frame = frame.mask(random.random(frame.shape) < 0.1)
    columns = assign_roles(frame, numeric=["x"], categorical=["c"], tidy=False).columns
    table = code_table(label_rows(frame, y, n_classes=2), columns).table
    for column in table.columns:
        low, high = np.sort(random.integers(column.missing_code + 1, size=2))
        condition = column.condition(range(low, high + 1))
        if isinstance(column, NumericColumn):
            assert (table.holds(condition) == condition.holds(frame["x"].to_numpy())).all()
            continue
        other = Condition(column, frozenset(column.categories[:1]), negated=True)
        assert (table.holds(condition) == condition.holds(column.codes(frame["c"]))).all()
        assert (table.holds(other) == frame["c"].isin(column.categories[1:])).all()


def cuts_for(x, y):
    data = label_rows(pd.DataFrame({"x": x}), y.astype(int))
    return code_table(data, [NumericColumn("x")]).features[0].cuts.tolist()


def test_cuts_are_as_round_as_is_free_but_a_sharp_step_stays_exact():
    random = np.random.default_rng(0)
    x = random.integers(5000, size=20_000)
    assert cuts_for(x, x >= 1237) == [1237]
    chance = np.where(x < 1207, 0.3, 0.2)
    cuts = [cuts_for(x, random.random(len(x)) < chance) for _ in range(10)]
    assert cuts.count([1200]) > 5
