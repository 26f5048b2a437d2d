"""The best 100 rules of up to three conditions for an amount, against pysubgroup. Needs Linux.

Both start from one frame of categories, so they search the same rules. pysubgroup's time is that of
its fastest exact algorithm; one that passes its cap is stopped, and its time is marked ">".
"""

from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
import pysubgroup as ps
from harness import arguments, best_time, judge
from mining_cases import fastest
from public_sets import AMOUNTS

import rulekit as rk
from rulekit.mining.amounts import amount_rules
from rulekit.mining.tables import TableOptions, fit_encoding
from rulekit.table.vocabulary import Conditions

TABLES = ("diamonds", "CPS1988", "NMES1988", "Wage", "Sacramento", "concrete")


def as_categories(X):
    """Cut each numeric column into fifths, and name missing values."""
    X = X.copy()
    for name in X.select_dtypes("number"):
        if X[name].nunique() > 5:
            X[name] = pd.qcut(X[name], 5, duplicates="drop")
    return ("is " + X.astype(str).fillna("missing")).astype("category")


def ours(table):
    found = rk.association_rules(table, consequent="y", direction="high", top_k=100, max_length=3)
    return found.to_frame()["excess"].to_numpy()


def search_alone(table):
    """Return the search as a call on a coded table, which is how ``analyze`` has its rows."""
    encoding = fit_encoding(table.drop(columns="y"), TableOptions(), None)
    coded, conditions = encoding.part(table).table, encoding.conditions
    return lambda: amount_rules(
        Conditions(conditions), coded.bits(conditions), table["y"], k=100, max_length=3
    )


def theirs(table, algorithm, expected):
    """Return how many of pysubgroup's 100 qualities equal those expected."""
    selectors = ps.create_selectors(table, ignore=["y"])
    target, quality = ps.NumericTarget("y"), ps.StandardQFNumeric(1)
    task = ps.SubgroupDiscoveryTask(table, target, selectors, quality, result_set_size=100, depth=3)
    with redirect_stdout(None):
        found = [quality for quality, *_ in algorithm.execute(task).results]
    return int(np.isclose(sorted(found, reverse=True), expected, rtol=1e-9).sum())


def top_100(folder):
    algorithms = {
        "Apriori": ps.Apriori(),
        "DFS": ps.DFS(ps.BitSetRepresentation),
        "DFSNumeric": ps.DFSNumeric(),
        "BestFirstSearch": ps.BestFirstSearch(),
    }
    ratios, search_ratios, equal = [], [], []
    for name in TABLES:
        X, y = AMOUNTS[name](folder)
        table = as_categories(X).assign(y=y)
        expected = ours(table)
        miners = {key: partial(theirs, table, a, expected) for key, a in algorithms.items()}
        peer, outcome = fastest(miners, cap=10)
        own, _ = best_time(partial(ours, table))
        alone, _ = best_time(search_alone(table))
        shown = f"{peer} {'>' * (outcome.size is None)}{outcome.cost:.3f} s"
        print(f"{name:12}{len(table):7,} rows {own:7.3f} s (search {alone:.3f} s), {shown}")
        ratios.append(outcome.cost / own)
        search_ratios.append(outcome.cost / alone)
        equal.append(outcome.size or 0)
    judge("qualities equal to pysubgroup's, fewest of 100", min(equal), at_least=100)
    judge("top 100 rules for an amount, least speed-up", min(ratios), at_least=10)
    judge("the same from a coded table, least speed-up", min(search_ratios), at_least=10)


if __name__ == "__main__":
    folder, parts = arguments(__doc__, {"top_100": top_100})
    for part in parts:
        part(folder)
