"""What does the way of cutting numbers change?

Each method cuts half of the rows. The tree's accuracy, and the extra cases that the shortlist
finds, are measured on the other half.
"""

import pandas as pd
from common import halves, show, tables

import rulekit as rk


def compare(table: pd.DataFrame, target: str) -> pd.DataFrame:
    seen, unseen = halves(table)
    methods = {
        "ChiMerge, guarded": rk.ChiMerge(),
        "ChiMerge, plain, at most 12": rk.ChiMerge(alpha=0.05, guard=False, max_intervals=12),
        "equal frequency": rk.EqualFrequency(),
        "equal width": rk.EqualWidth(),
    }
    rows = []
    for name, method in methods.items():
        analysis = rk.analyze(seen, target, discretizer=method)
        tree = rk.EntropyTree(discretizer=method).fit(seen.drop(columns=target), seen[target])
        steps = analysis.shortlist.together(unseen)
        rows.append(
            {
                "method": name,
                "intervals": analysis.columns.query("role == 'numeric'")["n_values"].sum(),
                "leaves": tree.n_leaves_,
                "accuracy": tree.score(unseen.drop(columns=target), unseen[target]),
                "shortlisted rules": len(steps),
                "their extra cases": steps["added_extra_cases"].sum(),
            }
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    print(f"# {__doc__.strip()}")
    for name, table, target in tables():
        show(name, compare(table, target))
