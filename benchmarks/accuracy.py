"""The default tree against C5.0 and scikit-learn's trees, and default ChiMerge on noise.

The parts c50 and adult need R with the C50 package (set RSCRIPT if Rscript is not on the path).
Some sets are Weka's examples (set WEKA_DATA if they are not where Debian puts them).
"""

import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import arguments, geometric_mean, judge
from peers import judge_ranker, one_hot, peer_figures
from public_sets import (
    AMOUNTS,
    CONFIRMING,
    TUNING,
    TWO_CLASS_CONFIRMING,
    TWO_CLASS_TUNING,
    table_file,
)
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.tree import DecisionTreeRegressor

import rulekit as rk
from rulekit.discretize.targets import find_target
from rulekit.table.labelled import label_rows
from rulekit.table.roles import assign_roles
from rulekit.trees.fit import fit_rows
from rulekit.trees.settings import TreeSettings

SMALL_SET = 1000  # rows; ten folds of so few are repeated three times, to steady the figures


def folds_of(y):
    """Return, for each repeat, the fold of each row."""
    repeats = np.zeros((3 if len(y) <= SMALL_SET else 1, len(y)), int)
    for seed, fold_of in enumerate(repeats):
        splits = StratifiedKFold(10, shuffle=True, random_state=seed).split(y, y)
        for fold, (_, held) in enumerate(splits):
            fold_of[held] = fold
    return repeats


def c50_folds(X, y, fold_of):
    # C5.0's own file format chokes on punctuation, so names and categories go in as plain words.
    table = pd.DataFrame({f"x{j}": plain(X[name]) for j, name in enumerate(X.columns)})
    table["class"], table["fold"] = plain(y), fold_of
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "rows.csv"), index=False)
        script = Path(__file__).with_name("c50.R")
        command = [os.environ.get("RSCRIPT", "Rscript"), script, Path(folder, "rows.csv")]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.array([line.split() for line in printed.splitlines()], float)


def plain(column):
    if column.dtype.kind in "iuf":
        return column.astype(float)
    codes = pd.factorize(column, sort=True)[0]
    return pd.Series(codes).map("v{}".format).where(codes >= 0)


def rulekit_folds(X, y, fold_of):
    for fold in range(fold_of.max() + 1):
        held = fold_of == fold
        tree = rk.EntropyTree().fit(X[~held], y[~held])
        yield (tree.predict(X[held]) == y[held]).sum(), tree.n_leaves_


def score(learner, X, y, repeats):
    """Return the percentage right and the mean number of leaves."""
    results = np.vstack([list(learner(X, y, fold_of)) for fold_of in repeats])
    return 100 * results[:, 0].sum() / (repeats >= 0).sum(), results[:, 1].mean()


def compare(name, X, y, repeats):
    ours, theirs = (score(learner, X, y, repeats) for learner in (rulekit_folds, c50_folds))
    print(
        f"{name:18} rulekit {ours[0]:5.1f}% {ours[1]:6.1f} leaves   "
        f"C5.0 {theirs[0]:5.1f}% {theirs[1]:6.1f} leaves",
        flush=True,
    )
    return ours[0], theirs[0], ours[1] / theirs[1]


def against_c50(folder):
    results = {}
    for group, sets in {"tuning": TUNING, "confirming": CONFIRMING}.items():
        loaded = ((name, *load(folder)) for name, load in sets.items())
        results[group] = [compare(name, X, y, folds_of(y)) for name, X, y in loaded]
    results["all"] = results["tuning"] + results["confirming"]
    for group, rows in results.items():
        ours, theirs, ratios = np.transpose(rows)
        print(f"{len(rows)} {group} sets: rulekit {ours.mean():.2f}%, C5.0 {theirs.mean():.2f}%")
        judge("points of accuracy over C5.0", ours.mean() - theirs.mean(), at_least=-0.5)
        judge("leaves over C5.0's", geometric_mean(ratios), at_most=0.7)


def adult_test_file(folder):
    files = [
        table_file(name, "income", (), folder) for name in ("adult.csv.gz", "adult-test.csv.gz")
    ]
    X, y = (pd.concat(parts, ignore_index=True) for parts in zip(*files, strict=True))
    is_training = np.arange(len(y)) < len(files[0][1])
    compare("adult's test file", X, y.str.rstrip("."), -is_training[None].astype(int))


def ranking(folder):
    def ours(X, y, unseen):
        return rk.EntropyTree().fit(X, y).predict_proba(unseen)[:, 1]

    for group, sets in {"tuning": TWO_CLASS_TUNING, "confirming": TWO_CLASS_CONFIRMING}.items():
        areas = []
        for name, load in sets.items():
            X, y = load(folder)
            areas.append((judge_ranker(ours, X, y)["AUC"], peer_figures("tree", X, y)["AUC"]))
            print("{:18} AUC: rulekit {:.3f}, 11 leaves {:.3f}".format(name, *areas[-1]))
        own, peer = np.mean(areas, axis=0)
        print(f"{len(sets)} {group} sets: rulekit {own:.3f}, 11 leaves {peer:.3f}")
        judge("AUC over that of scikit-learn's tree of 11 leaves", own - peer, at_least=0)


def amount_fold(X, y, unseen, answers):
    """Return the variance explained by the tree of ``rulekit tree``, and by the peer."""
    table = X.assign(**{y.name: y})
    target, columns = find_target(table, y.name), assign_roles(X).columns
    tree = fit_rows(label_rows(table, target), columns, target, TreeSettings("gain")).tree()
    seen, new = one_hot(X, unseen)
    peer = DecisionTreeRegressor(max_leaf_nodes=11, random_state=0).fit(seen, y)
    return r2_score(answers, tree.predict(unseen)), r2_score(answers, peer.predict(new))


def amounts(folder):
    scores = []
    for name, load in AMOUNTS.items():
        X, y = load(folder)
        folds = KFold(5, shuffle=True, random_state=0).split(X)
        scores.append(np.mean([amount_fold(X.iloc[a], y[a], X.iloc[b], y[b]) for a, b in folds], 0))
        print("{:18} R squared: rulekit {:.3f}, 11 leaves {:.3f}".format(name, *scores[-1]))
    own, peer = np.mean(scores, axis=0)
    print(f"{len(scores)} sets: rulekit {own:.3f}, 11 leaves {peer:.3f}")
    judge("R squared over that of scikit-learn's tree of 11 leaves", own - peer, at_least=0)


def chimerge_on_noise(folder):
    random = np.random.default_rng(1)
    for n_rows in (1_000, 10_000):
        for share in (0.3, 0.02):
            X, y = random.normal(size=(n_rows, 1000)), np.arange(n_rows) < share * n_rows
            cut = np.mean([bool(cuts) for cuts in rk.ChiMerge().fit(X, y).cuts_.values()])
            judge(f"share of noise columns cut, {n_rows:,} rows, {share:.0%}", cut, at_most=0.05)
    X, y = TUNING["adult"](folder)
    cuts = np.array(rk.ChiMerge().fit(X, y).cuts_["capital-gain"])
    judge("distance from 7,000 to a cut of capital-gain", abs(cuts - 7000).min(), at_most=300)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"c50": against_c50, "adult": adult_test_file, "noise": chimerge_on_noise}
    parts |= {"ranking": ranking, "amounts": amounts}
    folder, chosen = arguments(__doc__, parts)
    for part in chosen:
        part(folder)
