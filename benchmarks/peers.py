"""The models that rulekit's rules are held against, and how a ranking of rows is scored.

Set PEER_CACHE to a folder to keep the peers' results between runs. JRip needs Java and Weka (set
WEKA_JAR if it is not where Debian puts it).
"""

import os
import re
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

BUDGETS = (0.05, 0.1, 0.2)  # shares of the rows flagged
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")

cached = Memory(os.environ.get("PEER_CACHE"), verbose=0).cache


def splits(X, y):
    """Yield (X, y, unseen X, unseen y), with a third unseen; more often for a smaller table."""
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0).split(X, y)
    for seen, unseen in islice(folds, 1 if len(y) > 20_000 else 3 if len(y) > 3_000 else 9):
        yield tuple(
            part.iloc[rows].reset_index(drop=True) for rows in (seen, unseen) for part in (X, y)
        )


def cases_found(y, scores, share):
    """Return the share of cases among the top ``share`` of rows. Ties are split evenly."""
    _, group, sizes = np.unique(-np.asarray(scores, float), return_inverse=True, return_counts=True)
    cases = np.bincount(group, np.asarray(y, float))
    gains = np.append(0, cases.cumsum()) / cases.sum()
    return np.interp(share * len(y), np.append(0, sizes.cumsum()), gains)


def ranking_figures(y, scores):
    """Return the cases found at each budget, and the AUC."""
    found = {f"{share:.0%}": cases_found(y, scores, share) for share in BUDGETS}
    return pd.Series({**found, "AUC": roc_auc_score(y, scores)})


def judge_ranker(ranker, X, y):
    """Average the figures of ``ranker(X, y, unseen X) -> scores`` over the splits of a table."""
    figures = [
        ranking_figures(answers, ranker(seen, labels, unseen))
        for seen, labels, unseen, answers in splits(X, y)
    ]
    return pd.DataFrame(figures).mean()


def _categorical(X, unseen):
    both = pd.concat([X, unseen], ignore_index=True)
    return both.astype({c: float if both[c].dtype.kind in "iufb" else "category" for c in both})


def one_hot(X, unseen):
    """Return both tables as arrays, with the training median for a missing number."""
    both = pd.get_dummies(_categorical(X, unseen), dtype=float)
    both = both.fillna(both[: len(X)].median()).to_numpy()
    return both[: len(X)], both[len(X) :]


def small_tree(X, y, unseen):
    X, unseen = one_hot(X, unseen)
    tree = DecisionTreeClassifier(max_leaf_nodes=11, random_state=0)
    return tree.fit(X, y).predict_proba(unseen)[:, 1]


def figs(X, y, unseen):
    from imodels import FIGSClassifier

    X, unseen = one_hot(X, unseen)
    model = FIGSClassifier(max_rules=20, random_state=0)
    return model.fit(X, y.to_numpy(int)).predict_proba(unseen)[:, 1]


def boosting(X, y, unseen):
    both, model = _categorical(X, unseen), HistGradientBoostingClassifier(random_state=0)
    return model.fit(both[: len(X)], y).predict_proba(both[len(X) :])[:, 1]


RANKERS = {"tree": small_tree, "FIGS": figs, "boosting": boosting}


@cached
def peer_figures(name, X, y):
    """Return the figures of one of ``RANKERS`` on the splits of a table."""
    return judge_ranker(RANKERS[name], X, y)


@cached
def jrip(X, y, unseen, answers):
    """Return the accuracy of Weka's JRip on the unseen rows, and its number of conditions."""
    both = _categorical(X, unseen)
    both["the class"] = pd.concat([y, answers], ignore_index=True).astype("category")
    header = ["@relation rows"]
    for j, name in enumerate(both):
        kind = "numeric"
        if both[name].dtype == "category":
            kind = "{" + ",".join(map(str, range(len(both[name].cat.categories)))) + "}"
            both[name] = both[name].cat.codes.astype("Int64").replace(-1, pd.NA)
        header.append(f"@attribute x{j} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        command = ["java", "-cp", WEKA_JAR, "weka.classifiers.rules.JRip"]
        for option, rows in {"-t": both[: len(X)], "-T": both[len(X) :]}.items():
            path = Path(folder, f"rows{len(command)}.arff")
            lines = rows.to_csv(header=False, index=False, na_rep="?")
            path.write_text("\n".join([*header, "@data", lines]))
            command += [option, path]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    right = re.findall(r"Correctly Classified Instances\s+(\d+)", printed)[-1]
    return int(right) / len(answers), len(re.findall(r"\(x\d+ [<>]?= ", printed))
