"""A tree as one CASE expression."""

from collections.abc import Hashable
from functools import cache

from rulekit.export.sql import all_of, condition_sql
from rulekit.export.sql_values import find_dialect, literal
from rulekit.table.columns import Condition
from rulekit.trees.tree import Tree


def tree_sql(tree: Tree, dialect: str | None = None) -> str:
    """Write a CASE expression that predicts what the tree predicts, fallbacks included.

    It is flat, as engines limit nesting. Children come before their parent, so a row that meets
    none of them gets the parent's class, and a child of that same class needs no branch.

    >>> import pandas as pd, rulekit as rk
    >>> sky = pd.DataFrame({"sky": ["sun", "sun", "rain"]})
    >>> model = rk.EntropyTree(pruning=None, min_rows=1).fit(sky, ["go", "go", "stay"])
    >>> print(tree_sql(model.tree_))
    CASE
      WHEN "sky" = 'rain' THEN 'stay'
      ELSE 'go'
    END
    """
    name = find_dialect(dialect)
    classes = tree.target.categories
    if any(isinstance(label, str) for label in classes):  # all branches must have one type
        classes = tuple(map(str, classes))
    labels = [literal(label, name).sql(name) for label in classes]
    render = cache(lambda condition: condition_sql(condition, name))
    winners, parents = tree.class_counts.argmax(axis=1).tolist(), tree.parents.tolist()
    paths: list[dict[Hashable, Condition]] = [{}]
    branches = []
    for node, parent in enumerate(parents[1:], 1):
        test, above = tree.vocabulary.entries[tree.conditions[node]], paths[parent]
        paths.append({**above, test.name: above.get(test.name, test) & test})
        if winners[node] != winners[parent] and not tree.deleted[node]:
            where = all_of(list(map(render, paths[node].values())))
            branches.append(f"  WHEN {where} THEN {labels[winners[node]]}")
    if not branches:
        return labels[winners[0]]
    return "\n".join(["CASE", *reversed(branches), f"  ELSE {labels[winners[0]]}", "END"])
