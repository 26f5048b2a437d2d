"""Scorecard and RuleList against a small tree, FIGS, gradient boosting, JRip and RIPPER.

Every figure is from rows that no model saw. The defaults were chosen on the tuning tables.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from harness import arguments, best_time, judge
from peers import RANKERS, jrip, judge_ranker, one_hot, peer_figures, splits
from public_sets import CONFIRMING, TUNING, TWO_CLASS_CONFIRMING, TWO_CLASS_TUNING

import rulekit as rk

MANY_CLASSES = {
    name: (TUNING | CONFIRMING)[name]
    for name in ("iris", "wine", "glass", "segment-challenge", "hpc_data", "penguins", "Carseats")
}


def _rarer_class(load, folder):
    X, y = load(folder)
    return X, y == y.value_counts().index[-1]


# These helped to choose the scorecard's defaults too, as few of the other tables are small.
_SMALL = "breast-cancer diabetes ionosphere vote wdbc cells OJ College ad_data biopsy parabolic"
SMALL = {name: partial(_rarer_class, (TUNING | CONFIRMING)[name]) for name in _SMALL.split()}


def scores_of(kind, X, y, unseen):
    return kind().fit(X, y).predict_proba(unseen)[:, 1]


def rankings(tables, folder):
    figures = {}
    for name, load in tables.items():
        X, y = load(folder)
        for kind in (rk.Scorecard, rk.RuleList):
            figures[name, kind.__name__] = judge_ranker(partial(scores_of, kind), X, y)
        figures |= {(name, peer): peer_figures(peer, X, y) for peer in RANKERS}
    table = pd.DataFrame(figures).T
    table["cases"] = table.drop(columns="AUC").mean(axis=1)
    means = table.groupby(level=1, sort=False).mean()
    print(
        table[["cases", "AUC"]].unstack(sort=False).round(3).to_string(), means.round(3), sep="\n"
    )
    ours, boosting, figs = (means.loc[name] for name in ("Scorecard", "boosting", "FIGS"))
    judge("Scorecard's cases over boosting's", ours["cases"] / boosting["cases"], at_least=0.95)
    judge("boosting's AUC less Scorecard's", boosting["AUC"] - ours["AUC"], at_most=0.015)
    judge("Scorecard's cases over FIGS's", ours["cases"] / figs["cases"], at_least=1)
    judge("Scorecard's AUC less FIGS's", ours["AUC"] - figs["AUC"], at_least=0)


def rule_list(X, y, unseen, answers):
    """Return the accuracy and the number of conditions. A range counts as two, as in JRip."""
    model = rk.RuleList().fit(X, y)
    rules = model.rules_
    conditions = [rules.vocabulary.entries[i] for i in rules.antecedents.ids]
    ranges = sum(np.isfinite(condition.interval or np.inf).all() for condition in conditions)
    return model.score(unseen, answers), len(conditions) + ranges


def against_jrip(tables, folder):
    table = pd.DataFrame(columns=["accuracy", "conditions", "JRip's accuracy", "JRip's conditions"])
    for name, load in tables.items():
        results = [(*rule_list(*split), *jrip(*split)) for split in splits(*load(folder))]
        table.loc[name] = np.mean(results, axis=0)
    table.loc["mean"] = accuracy, conditions, their_accuracy, their_conditions = table.mean()
    print(table.round(3).to_string())
    judge("points of accuracy over JRip", 100 * (accuracy - their_accuracy), at_least=0)
    judge("conditions over JRip's", conditions / their_conditions, at_most=1)


def speed(folder):
    from imodels import FIGSClassifier
    from wittgenstein import RIPPER

    X, y = TWO_CLASS_TUNING["adult"](folder)
    numbers, labels = one_hot(X, X[:0])[0], y.to_numpy(int)
    ours = {}
    for model in (rk.Scorecard(), rk.RuleList()):
        model.fit(X, y)  # compiles
        ours[type(model).__name__] = best_time(partial(model.fit, X, y))[0]
    plain = X.astype({name: object for name in X if X[name].dtype.kind not in "if"})
    peers = {
        "FIGS": (partial(FIGSClassifier(max_rules=20).fit, numbers, labels), 30),
        "RIPPER": (partial(RIPPER(random_state=0).fit, plain, labels, pos_class=1), 100),
    }
    for peer, (fit, target) in peers.items():
        seconds = best_time(fit)[0]
        for name, own in ours.items():
            judge(
                f"{peer}, {seconds:.1f} s, over {name}, {own:.2f} s", seconds / own, at_least=target
            )


def noise(folder):
    random, counts = np.random.default_rng(0), {rk.Scorecard: [], rk.RuleList: []}
    for load in (TWO_CLASS_TUNING | TWO_CLASS_CONFIRMING).values():
        X, y = load(folder)
        for _ in range(20):
            shuffled = random.permutation(y)
            for kind, own in counts.items():
                own.append(len(kind().fit(X, shuffled).rules_))
    for kind, own in counts.items():
        empty = np.mean(np.equal(own, 0))
        judge(f"shuffled outcomes that give {kind.__name__} no rule", empty, at_least=0.95)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        "ranking-tuning": partial(rankings, TWO_CLASS_TUNING),
        "ranking-confirming": partial(rankings, TWO_CLASS_CONFIRMING),
        "ranking-small": partial(rankings, SMALL),
        "jrip-tuning": partial(against_jrip, TWO_CLASS_TUNING),
        "jrip-confirming": partial(against_jrip, TWO_CLASS_CONFIRMING),
        "jrip-small": partial(against_jrip, SMALL),
        "jrip-many-classes": partial(against_jrip, MANY_CLASSES),
        "noise": noise,
        "speed": speed,
    }
    folder, chosen = arguments(__doc__, parts)
    for part in chosen:
        part(folder)
