"""Recommending: the hit rate beside item cosine and EASE, and the speed beside SciPy."""

import statistics
import tracemalloc
from dataclasses import replace

import numpy as np
from harness import arguments, best_time, judge
from scipy import sparse

import rulekit as rk
from rulekit.core.notices import collect_notices
from rulekit.core.ragged import Ragged

SETS = {
    "Groceries": ("groceries.csv.gz", {}),
    "Online Retail": ("online_retail.csv.gz", {"basket": "InvoiceNo", "item": "StockCode"}),
    "BMS-WebView-1": ("BMS-WebView-1.dat.gz", {}),
    "BMS-WebView-2": ("BMS-WebView-2.dat.gz", {}),
}
EASE_RIDGES = (30, 100, 300, 1000)  # EASE gets the best of these on the unseen baskets themselves
N = 5
MANY = 100_000


def read(data, name):
    file, options = SETS[name]
    with collect_notices():
        return rk.read_baskets(data / "baskets" / file, **options)


def matrix(baskets):
    rows, shape = baskets.rows, (len(baskets), len(baskets.items))
    return sparse.csr_array((np.ones(len(rows.ids), np.float32), rows.ids, rows.offsets), shape)


def split(baskets, random):
    """Return four fifths of the baskets; of the rest, each less one item; and those items."""
    order = random.permutation(len(baskets))
    unseen = order[: len(order) // 5]
    rows = baskets.rows.take(unseen[baskets.rows.lengths[unseen] > 1])
    hidden = rows.offsets[:-1] + random.integers(rows.lengths)
    carts = Ragged.from_lengths(rows.lengths - 1, np.delete(rows.ids, hidden))
    return baskets.take(order[len(unseen) :]), rk.Baskets(carts, baskets.items), rows.ids[hidden]


def cosine(gram):
    norms = np.sqrt(np.maximum(np.diag(gram), 1))
    return gram / norms / norms[:, None] - np.diag(np.diag(gram) > 0)


def ease(gram, ridge):
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=gram.dtype))
    return -inverse / np.diag(inverse)


def matrix_hit_rate(weights, carts, hidden):
    scores = carts @ weights
    scores[carts.nonzero()] = -np.inf
    return (np.argpartition(-scores, N, axis=1)[:, :N] == hidden[:, None]).any(axis=1).mean()


def hits(data):
    ours, theirs = [], []
    for name in SETS:
        seen, carts, hidden = split(read(data, name), np.random.default_rng(0))
        rules = rk.association_rules(seen, min_count=3, max_length=1)
        found = rules.recommend(carts, N)
        wanted = np.array(seen.items, object)[hidden[found["basket"]]]
        ours.append((found["item"] == wanted).sum() / len(carts))
        gram, rows = (matrix(seen).T @ matrix(seen)).toarray(), matrix(carts)
        theirs.append(max(matrix_hit_rate(ease(gram, r), rows, hidden) for r in EASE_RIDGES))
        plain = matrix_hit_rate(cosine(gram), rows, hidden)
        print(f"{name}: {ours[-1]:.3f} from {len(rules):,} rules, ", end="")
        print(f"cosine {plain:.3f}, EASE {theirs[-1]:.3f}")
        judge(f"{name}, hit rate over cosine's", ours[-1] / plain, at_least=1)
    share = statistics.mean(ours) / statistics.mean(theirs)
    judge("mean hit rate over EASE's", share, at_least=0.95)


def speed(data):
    """The peer has one similarity for each rule, and only multiplies: it picks no best items."""
    for name in ("BMS-WebView-2", "Online Retail"):
        baskets = read(data, name)
        rules = rk.association_rules(baskets, min_count=3, max_length=1, top_k=MANY)
        carts = baskets.take(np.random.default_rng(0).integers(len(baskets), size=MANY))
        places, size = (rules.antecedents.ids, rules.consequents.ids), len(baskets.items)
        cosines = rules.measure("cosine").astype(np.float32)
        similarities, rows = sparse.csr_array((cosines, places), (size, size)), matrix(carts)

        def afresh(rules=rules, carts=carts):  # a copy of the rules has to be weighed again
            return replace(rules).recommend(carts, N)

        afresh()
        ours = best_time(afresh)[0]
        theirs = best_time(lambda rows=rows, similarities=similarities: rows @ similarities)[0]
        tracemalloc.start()
        afresh()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{name}: {len(rules):,} rules, {ours:.2f} s, {peak / 1e6:.0f} MB; SciPy {theirs:.2f} s"
        )
        judge(f"{name}, time over SciPy's product", ours / theirs, at_most=1)
        judge(f"{name}, bits for each cart and rule", 8 * peak / MANY / len(rules), at_most=0.1)


if __name__ == "__main__":
    folder, parts = arguments(__doc__, {"hits": hits, "speed": speed})
    for part in parts:
        part(folder)
