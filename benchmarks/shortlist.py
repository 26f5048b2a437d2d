"""How good the shortlist is on rows that ``analyze()`` never saw, and how much noise gets in."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from harness import arguments, judge
from peers import BUDGETS, cached, cases_found, one_hot, peer_figures, splits
from public_sets import AMOUNTS, TWO_CLASS_CONFIRMING, TWO_CLASS_TUNING
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeRegressor

import rulekit as rk

SHARES = [f"{share:.0%}" for share in BUDGETS]
TWO_CLASS = TWO_CLASS_TUNING | TWO_CLASS_CONFIRMING


def analyze(X, y, **options):
    positive = {"positive": True} if y.dtype == bool else {}
    return rk.analyze(X.assign(outcome=y), "outcome", **positive, **options)


def scores(shortlist, unseen):
    """Rank rows by their first step. Those that no step covers come last, in a tie."""
    return (shortlist.covers(unseen) * np.arange(len(shortlist), 0, -1)).max(axis=1, initial=0)


def one_split(X, y, unseen, answers):
    """Cases found in exactly each share: a shortfall is filled, or an excess cut, at random."""
    ladder = scores(analyze(X, y).shortlist, unseen)
    figures = {
        ("ladder", name): cases_found(answers, ladder, share)
        for name, share in zip(SHARES, BUDGETS, strict=True)
    }
    figures["extra", "all"] = (answers[ladder > 0] - answers.mean()).sum() / answers.sum()
    for name, share in zip(SHARES, BUDGETS, strict=True):
        shortlist = analyze(X, y, budget=share).shortlist
        figures["budget", name] = cases_found(answers, scores(shortlist, unseen), share)
        figures["used", name] = shortlist.covers(X).any(axis=1).mean() / share
    return figures


def cases(tables, folder):
    rows = {}
    for name, load in tables.items():
        X, y = load(folder)
        ours = pd.DataFrame([one_split(*split) for split in splits(X, y)]).mean()
        peers = {(p, s): peer_figures(p, X, y)[s] for p in ("tree", "boosting") for s in SHARES}
        rows[name] = {**ours, **peers}
    frame = pd.DataFrame(rows).T.sort_index(axis=1, level=0, sort_remaining=False)
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())
    mean = frame.loc["mean"].groupby(level=0).mean()
    judge("with a budget, cases over the 11-leaf tree's", mean.budget / mean.tree, at_least=1)
    judge("with a budget, cases over boosting's", mean.budget / mean.boosting, at_least=0.9)
    judge("the ladder's cases over the tree's", mean.ladder / mean.tree, at_least=0.95)
    judge("most of a budget that was used", frame["used"].max(axis=None), at_most=1)


@cached
def regressors(X, y, unseen):
    X, unseen = one_hot(X, unseen)
    tree = DecisionTreeRegressor(max_leaf_nodes=11, random_state=0)
    models = {"tree": tree, "boosting": HistGradientBoostingRegressor(random_state=0)}
    return {name: model.fit(X, y).predict(unseen) for name, model in models.items()}


def excess_found(y, ranking):
    """The excess in the top tenth, as a share of the most that any tenth holds."""
    y = y - y.min() + 1
    return (cases_found(y, ranking, 0.1) - 0.1) / (cases_found(y, y, 0.1) - 0.1)


def amounts(folder):
    rows = {}
    for name, load in AMOUNTS.items():
        (X, y), runs = load(folder), []
        for seen, unseen in RepeatedKFold(n_splits=3, n_repeats=3, random_state=0).split(X):
            fit = X.iloc[seen], y.iloc[seen]
            shortlist = analyze(*fit, budget=0.1, positive="high").shortlist
            rankings = {
                "rulekit": scores(shortlist, X.iloc[unseen]),
                **regressors(*fit, X.iloc[unseen]),
            }
            runs.append({who: excess_found(y.iloc[unseen], own) for who, own in rankings.items()})
            # Rules flag a tenth only on average, and excess_found fills a shortfall at random.
            flagged, excess = rankings["rulekit"] > 0, y.iloc[unseen] - y.iloc[unseen].mean()
            most = 0.1 * len(unseen) * excess.nlargest(round(0.1 * len(unseen))).mean()
            runs[-1] |= {"as flagged": excess[flagged].sum() / most, "share": flagged.mean()}
        rows[name] = pd.DataFrame(runs).mean()
    frame = pd.DataFrame(rows).T
    mean = frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())
    judge("excess over the 11-leaf tree's", mean.rulekit / mean.tree, at_least=1)
    judge("excess over boosting's", mean.rulekit / mean.boosting, at_least=0.95)


def shuffled(folder):
    empty = {"classes": [], "log-normal": [], "Pareto": []}
    for load in TWO_CLASS.values():
        X, y = load(folder)
        for seed in range(10):
            random = np.random.default_rng(seed)
            outcomes = (
                random.permutation(y),
                random.lognormal(0, 1.5, len(y)),
                random.pareto(1.2, len(y)),
            )
            for runs, outcome in zip(empty.values(), outcomes, strict=True):
                runs.append(not len(analyze(X, pd.Series(outcome, X.index), seed=seed).shortlist))
    for kind, runs in empty.items():
        judge(
            f"share of {len(runs)} runs on noise ({kind}) with no shortlist",
            np.mean(runs),
            at_least=0.95,
        )


def passengers(folder):
    """Add ten columns of noise, and see how many rules take one up."""
    texts = {"confirmed": [], "shortlisted": [], "featured": []}
    for load in TWO_CLASS.values():
        X, y = load(folder)
        for seed in range(3):
            random = np.random.default_rng(seed)
            noise = {f"noise{k}": random.normal(size=len(X)) for k in range(5)}
            noise |= {
                f"noise{k + 5}": random.choice([*"abcdef"][: k + 2], len(X)) for k in range(5)
            }
            analysis = analyze(X.assign(**noise), y, seed=seed)
            rules = analysis.rules.to_frame()
            texts["confirmed"] += rules["antecedent"][rules["verdict"] != "unconfirmed"].tolist()
            texts["shortlisted"] += analysis.shortlist.texts()
            texts["featured"] += analysis.reversals["narrow_antecedent"].tolist()
    for kind, own in texts.items():
        share = np.mean(["noise" in text for text in own])
        judge(
            f"share of {len(own):,} {kind} rules with noise",
            share,
            at_most=0.01 if kind == "confirmed" else 0.02,
        )


def planted(_folder):
    """Plant a rule with 100 hits among twelve columns, and look for exactly its columns."""
    for length in (1, 2, 3):
        exact = []
        for seed in range(30):
            random, n = np.random.default_rng(seed), 4000
            X = pd.DataFrame({f"x{k}": random.random(n).round(3) for k in range(6)})
            X = X.assign(**{f"c{k}": random.choice([*"abc"], n) for k in range(6)})
            columns = ["x0", "c0", "x1"][:length]
            side = (200 / n * 3 ** ("c0" in columns)) ** (1 / (1 + ("x1" in columns)))
            inside = np.all([X[c] == "a" if c == "c0" else X[c] < side for c in columns], axis=0)
            y = pd.Series(random.random(n) < np.where(inside, 0.5, 0.1))
            found = analyze(X, y, seed=seed).shortlist.texts()
            exact.append(
                bool(found) and all({c for c in X if c in text} == {*columns} for text in found)
            )
        judge(f"rules of {length} conditions that come back exactly", np.mean(exact), at_least=0.9)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    halves = {"tuning": TWO_CLASS_TUNING, "confirming": TWO_CLASS_CONFIRMING}
    parts = {name: partial(cases, tables) for name, tables in halves.items()}
    parts |= {part.__name__: part for part in (amounts, shuffled, passengers, planted)}
    folder, chosen = arguments(__doc__, parts)
    for part in chosen:
        part(folder)
