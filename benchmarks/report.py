"""The whole job: start-up, and ``analyze()`` against today's glue."""

import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import arguments, best_time, judge

import rulekit as rk


def process(*words, **environment):
    command = [sys.executable, *map(str, words)]
    return lambda: subprocess.run(
        command, check=True, capture_output=True, env=os.environ | environment
    )


def start_up(folder):
    for place in (sysconfig.get_path("purelib"), Path(rk.__file__).parent):
        compileall.compile_dir(place, quiet=2, workers=0)
    telco = folder / "tables" / "Telco-Customer-Churn.csv.gz"
    with tempfile.TemporaryDirectory() as cache:
        report = process("-m", "rulekit", "report", telco, "-t", "Churn", NUMBA_CACHE_DIR=cache)
        report()
        warm, _ = best_time(report, repeats=7, budget=20)
    pandas, _ = best_time(process("-c", "import pandas"), repeats=7)
    print(f"import pandas {pandas:.2f} s; Telco report {warm:.2f} s")
    judge("Telco report over importing pandas", warm / pandas, at_most=6)


def glue(table, target, min_support, max_length):
    """Scored rules, and nothing else, from toad, scikit-learn and mlxtend."""
    import toad
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from sklearn.tree import DecisionTreeClassifier

    y = pd.factorize(table[target])[0]
    binned = table.drop(columns=target).copy()
    for name in binned.select_dtypes("number"):
        values = binned[name].to_numpy(float, copy=True)
        binned[name] = np.digitize(values, toad.ChiMerge(values, y, n_bins=8)).astype(str)
    items = pd.get_dummies(binned)
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=6).fit(items, y)
    leaves = pd.crosstab(tree.apply(items), y)
    classes = pd.get_dummies(table[[target]])
    itemsets = fpgrowth(items.join(classes), min_support, use_colnames=True, max_len=max_length + 1)
    rules = association_rules(itemsets, metric="lift", min_threshold=1)
    return leaves, rules[rules["consequents"].isin([frozenset([name]) for name in classes])]


def against_glue(folder):
    table = rk.read_table(folder / "tables" / "adult.csv.gz")
    with tempfile.TemporaryDirectory() as scratch:

        def ours():
            analysis = rk.analyze(table, target="income")
            analysis.write(Path(scratch, "adult.html"))
            return analysis

        ours()
        seconds, analysis = best_time(ours)
    method = analysis.method
    support = min(method.thresholds.min_counts.values()) / method.n_exploration
    length = method.thresholds.max_length
    theirs, (_, rules) = best_time(lambda: glue(table, "income", support, length), budget=20)

    # The cuts differ, so the check is of a rule that needs none.
    married = "marital-status", "Married-civ-spouse"
    peer = rules[rules["antecedents"] == frozenset(["_".join(married)])]
    own = analysis.rules.to_frame().query(f"antecedent == '{' = '.join(married)}'")
    np.testing.assert_allclose(own["lift"], peer["lift"])
    assert len(own) == 1
    print(
        f"Adult at support {support:.4f}: rulekit {seconds:.2f} s; the glue script {theirs:.1f} s"
    )
    judge("analyze() with HTML, times as fast as the glue script", theirs / seconds, at_least=10)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, parts = arguments(__doc__, {"start-up": start_up, "glue": against_glue})
    for part in parts:
        part(folder)
