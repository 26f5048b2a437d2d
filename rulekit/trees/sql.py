"""A tree as one CASE expression."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from rulekit.core.ragged import Ragged
from rulekit.export.sql import first_match_sql
from rulekit.table.columns import Condition
from rulekit.table.vocabulary import Conditions


def tree_sql(
    vocabulary: Conditions,
    parents: np.ndarray,
    conditions: np.ndarray,
    deleted: np.ndarray,
    labels: Sequence[Any],
    dialect: str | None = None,
    stored: str | None = None,
) -> str:
    """Write a CASE that gives the label of the last node that a row reaches.

    It is flat, as engines limit nesting. Children come before their parent, so a row that meets
    none of them gets the parent's label, and a child with that same label needs no branch.

    >>> import pandas as pd, rulekit as rk
    >>> sky = pd.DataFrame({"sky": ["sun", "sun", "rain"]})
    >>> print(rk.EntropyTree(pruning=None, min_rows=1).fit(sky, ["go", "go", "stay"]).to_sql())
    CASE
      WHEN "sky" = 'rain' THEN 'stay'
      ELSE 'go'
    END
    """
    paths: list[dict[Hashable, Condition]] = [{}]
    ids: dict[Condition, int] = {}
    sides, results = [], []
    for node, parent in enumerate(parents[1:].tolist(), 1):
        test, above = vocabulary.entries[conditions[node]], paths[parent]
        paths.append({**above, test.name: above.get(test.name, test) & test})
        if labels[node] != labels[parent] and not deleted[node]:
            sides.append([ids.setdefault(step, len(ids)) for step in paths[node].values()])
            results.append(labels[node])
    branches = Ragged.from_lists(sides[::-1])
    return first_match_sql(Conditions([*ids]), branches, results[::-1], labels[0], dialect, stored)
