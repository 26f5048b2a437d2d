"""Reading a table's text once, for work that goes over its rows many times."""

from collections.abc import Iterable

import pandas as pd

from rulekit.core.frames import column_of
from rulekit.table.columns import Column
from rulekit.text.cells import distinct_values, kind_of


def parsed_once(
    frame: pd.DataFrame, columns: Iterable[Column], keep_rest: bool = False
) -> pd.DataFrame:
    """Keep these columns, with text as categoricals: the raw values, but no longer to be hashed.

    >>> from rulekit.table.roles import assign_roles
    >>> frame = pd.DataFrame({"drink": ["tea", "milk", "tea"], "site": "one"})
    >>> parsed_once(frame, assign_roles(frame).columns).dtypes.astype(str).to_dict()
    {'drink': 'category'}
    """
    cells = {name: raw.array for name, raw in frame.items()} if keep_rest else {}
    for column in columns:
        raw = column_of(frame, column.name)
        cells[column.name] = raw.array
        if kind_of(raw) == "text":
            positions, values = distinct_values(raw)
            cells[column.name] = pd.Categorical.from_codes(positions, values, validate=False)
    return pd.DataFrame(cells, index=range(len(frame)), copy=False)
