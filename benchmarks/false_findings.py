"""How often ``analyze()`` reports noise, and how often it misses what was planted."""

import warnings

import numpy as np
import structures as made
from harness import arguments, judge

import rulekit as rk
from rulekit.interest.validation import is_confirmed

RUNS = 40


def generators(runs=RUNS):
    return map(np.random.default_rng, range(runs))


def item_sets(rules):
    items, lists = rules.vocabulary.entries, rules.antecedents.joined(rules.consequents).tolist()
    return [{items[i] for i in ids} for ids in lists]


def dependent_rows(folder):
    """Customers and copies: first pure noise, then with a rule planted."""
    for name, make in made.STRUCTURES.items():
        noise, real = (
            [rk.analyze(**make(random, planted)).shortlist.texts() for random in generators()]
            for planted in (False, True)
        )
        judge(f"{name}: runs with a shortlist", np.mean(list(map(bool, noise))), at_most=0.1)
        found = list(map(made.names_the_planted_rule, real))
        judge(f"{name}: planted rule found", np.mean(found), at_least=0.8)


def usual_baskets(folder):
    """Without an ID or an order, regular customers cannot be told from real signal.

    600 customers who each buy their usual basket five times make the very same file as 3,000
    strangers who each shop for one of 600 recipes. For the strangers the rules are true: they hold
    on new baskets. They fail only for new customers, and nothing in the file says which it is.
    """
    lifts = []
    for random in generators():
        usual = made.random_baskets(random, False)
        shortlist = rk.analyze(made.visits(random, usual)[0]).shortlist
        if len(shortlist):
            new = (
                made.visits(random, own)[0] for own in (usual, made.random_baskets(random, False))
            )
            lifts.append([np.nanmedian(shortlist.evaluate(own).measure("lift")) for own in new])
    same, other = np.nanmedian(lifts, axis=0)
    print(f"With no ID or order: a shortlist in {len(lifts)} of {RUNS} runs. Its lift is")
    print(f"{same:.2f} on new baskets of the same customers or recipes, {other:.2f} on others'.")


def planted_items(folder):
    """Rules of one to three items with 100 hits, among 60 items that only basket size relates."""
    for length in (1, 2, 3):
        cases = (made.with_rule(random, length) for random in generators())
        exact = [item_sets(rk.analyze(baskets).shortlist) == [items] for baskets, items in cases]
        judge(f"{length} items: the shortlist is the planted rule", np.mean(exact), at_least=0.9)


def noise_items(folder):
    """Ten items that are bought at random, added to real baskets."""
    random, noise = np.random.default_rng(0), np.array([f"noise {j}" for j in range(10)])
    shares = {"confirmed": [], "shortlisted or featured": []}
    for name in ("groceries.csv.gz", "BMS-WebView-1.dat.gz", "mushroom.dat.gz", "retail.dat.gz"):
        real = rk.read_baskets(folder / "baskets" / name)
        held = random.random((len(real), 10)) < np.geomspace(0.01, 0.5, 10)
        found = rk.analyze(
            [[*own, *noise[row].tolist()] for own, row in zip(real, held, strict=True)]
        )
        is_noisy = np.array([not own.isdisjoint(noise) for own in item_sets(found.rules)])
        shown = np.append(found.shortlist.extras["rule"], found.reversals[["broad", "narrow"]])
        shares["confirmed"].append(is_noisy[is_confirmed(found.rules)].mean())
        shares["shortlisted or featured"].append(is_noisy[shown].mean())
    for (name, own), most in zip(shares.items(), (0.01, 0.02), strict=True):
        judge(f"{name} rules with a noise item, on the worst set", max(own), at_most=most)


def dense_baskets(folder):
    for name in ("chess", "connect"):
        baskets = rk.read_baskets(folder / "baskets" / f"{name}.dat.gz")
        found, best = rk.analyze(baskets).rules[0], rk.association_rules(baskets, top_k=1)
        share = found.measure("extra_cases")[0] / best.measure("extra_cases")[0]
        judge(f"{name}: extra cases of the first rule, over top_k's", share, at_least=1)


def substitutes(folder):
    groceries = rk.read_baskets(folder / "baskets" / "groceries.csv.gz")
    results = [rk.analyze(made.shuffled(groceries, random)) for random in generators()]
    for name in ("substitutes", "shortlist"):
        empty = [not len(getattr(found, name)) for found in results]
        judge(f"shuffled Groceries: runs with no {name}", np.mean(empty), at_least=0.95)
    pairs = (rk.analyze(made.with_substitutes(random)).substitutes for random in generators())
    found = [item_sets(own) == [{"i0", "i1"}] for own in pairs]
    judge("the substitutes are the planted pair", np.mean(found), at_least=0.9)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = (dependent_rows, usual_baskets, planted_items, noise_items, dense_baskets, substitutes)
    data, chosen = arguments(__doc__, {part.__name__: part for part in parts})
    for part in chosen:
        part(data)
