"""Mining speed and memory against PyFIM, rusket, mlxtend and pysubgroup. Needs Linux.

rulekit starts from the input that the peer takes, and ends with ``to_frame()``. A peer that passes
its cap on time or memory is stopped; its time is then a lower bound, marked ">".
"""

from collections import Counter
from contextlib import redirect_stdout
from functools import partial
from itertools import chain

import fim
import numpy as np
import pandas as pd
import rusket
from harness import arguments, best_time, geometric_mean, judge
from mining_cases import THRESHOLDS, BasketSet, basket_sets, fastest, peak_memory, timed
from mlxtend import frequent_patterns as mlxtend

import rulekit as rk
from rulekit import frequent_patterns

# The least count and confidence. No ratio of these counts equals such a confidence, so that the
# peers' rounding does not matter.
CONFIDENCE = 0.5000001
ONE_CONSEQUENT = {
    "retail": 18,
    "T10I4D100K": 50,
    "BMS-WebView-2": 40,
    "mushroom": 1625,
    "chess": 2238,
    "connect": 60802,
}
SEVERAL_CONSEQUENTS = {"T10I4D100K": 250, "mushroom": 2437, "chess": 2717, "connect": 64855}


def our_itemsets(data, count, n_jobs=None):
    return len(rk.frequent_itemsets(data, min_count=count, n_jobs=n_jobs).to_frame())


def our_rules(data, count, most, n_jobs=None):
    settings = {"min_confidence": CONFIDENCE, "max_consequent": most, "n_jobs": n_jobs}
    return len(rk.association_rules(data, min_count=count, **settings).to_frame())


def itemset_peers(baskets, count):
    """Each peer's algorithms for all frequent itemsets."""
    lists, frame, share = baskets.lists, baskets.frame, baskets.share(count)
    # PyFIM leaves out the itemsets that every basket holds.
    universal = sum(n == len(lists) for n in Counter(chain.from_iterable(lists)).values())
    omitted = 2**universal - 1
    return {
        "PyFIM eclat": lambda: len(fim.eclat(lists, supp=-count)) + omitted,
        "PyFIM fpgrowth": lambda: len(fim.fpgrowth(lists, supp=-count)) + omitted,
        "rusket eclat": lambda: len(rusket.eclat(frame, share)),
        "rusket fpgrowth": lambda: len(rusket.fpgrowth(frame, share)),
        "rusket negFIN": lambda: len(rusket.NegFIN(frame, min_support=share).mine()),
    }


def input_of(peer, baskets):
    return baskets.lists if peer.startswith("PyFIM") else baskets.frame


def compare(case, peer, theirs, mine):
    """Time ``mine(n_jobs)`` on all threads and on one, check the sizes, and return the ratio."""
    mine(None)  # compiles, or loads from the cache
    ours, alone = (timed(partial(mine, n_jobs)) for n_jobs in (None, 1))
    return report(
        case, peer, theirs, ours, f"; one thread {alone}, {theirs.cost / alone.cost:.1f}x"
    )


def report(case, peer, theirs, ours, more=""):
    if ours.size is None or theirs.size not in (None, ours.size):
        raise SystemExit(f"{case}: rulekit found {ours.size}, and {peer} found {theirs.size}.")
    ratio = theirs.cost / ours.cost
    print(
        f"{case:22}{ours.size:>10,}  {peer} {theirs}; rulekit {ours}, {ratio:.1f}x{more}",
        flush=True,
    )
    return ratio


def itemsets(folder):
    ratios = {}
    for baskets in basket_sets(folder):
        for count in THRESHOLDS[baskets.name]:
            peer, theirs = fastest(itemset_peers(baskets, count), cap=10)
            mine = partial(our_itemsets, input_of(peer, baskets), count)
            ratios[baskets.name, count] = compare(f"{baskets.name} {count}", peer, theirs, mine)
    judge("itemsets, mean speed-up", geometric_mean(ratios.values()), at_least=4)
    judge("itemsets, least speed-up", min(ratios.values()), at_least=2)


def pyfim_rules(miner, lists, count):
    # mode="o" gives support its usual meaning, and zmin=2 bars the empty antecedent.
    settings = {"conf": 100 * CONFIDENCE, "zmin": 2, "report": "abhcl", "mode": "o"}
    return len(miner(lists, target="r", supp=-count, **settings))


def rules(folder):
    ratios = []
    for baskets in basket_sets(folder, ONE_CONSEQUENT):
        count = ONE_CONSEQUENT[baskets.name]
        miners = {
            f"PyFIM {m.__name__}": partial(pyfim_rules, m, baskets.lists, count)
            for m in (fim.eclat, fim.fpgrowth)
        }
        mine = partial(our_rules, baskets.lists, count, 1)
        ratios.append(compare(f"{baskets.name} {count}", *fastest(miners, cap=10), mine))
    judge("rules with one consequent, mean speed-up", geometric_mean(ratios), at_least=3)


def frame_rules(library, miner, baskets, count):
    found = getattr(library, miner)(baskets.frame, baskets.share(count), use_colnames=True)
    return len(library.association_rules(found, len(baskets.lists), min_threshold=CONFIDENCE))


def several(folder):
    peers = {rusket: (("eclat", "fpgrowth"), 10), mlxtend: (("fpgrowth", "apriori"), 50)}
    ratios = {library: [] for library in peers}
    for baskets in basket_sets(folder, SEVERAL_CONSEQUENTS):
        count = SEVERAL_CONSEQUENTS[baskets.name]
        mine = partial(our_rules, baskets.frame, count, None)
        for library, (names, _) in peers.items():
            miners = {
                f"{library.__name__.split('.')[0]} {name}": partial(
                    frame_rules, library, name, baskets, count
                )
                for name in names
            }
            ratios[library].append(
                compare(f"{baskets.name} {count}", *fastest(miners, cap=12), mine)
            )
    for library, (_, target) in peers.items():
        name = f"rules with several consequents, mean speed-up on {library.__name__}"
        judge(name, geometric_mean(ratios[library]), at_least=target)


def frame_itemsets(miner, frame, share):
    return len(miner(frame, share, use_colnames=True))


def interface(folder):
    ratios = []
    for baskets in basket_sets(folder):
        for count in THRESHOLDS[baskets.name]:
            settings = baskets.frame, baskets.share(count)
            mine = partial(frame_itemsets, frequent_patterns.fpgrowth, *settings)
            mine()
            ours = timed(mine)
            miners = {
                f"mlxtend {m.__name__}": partial(frame_itemsets, m, *settings)
                for m in (mlxtend.fpgrowth, mlxtend.apriori)
            }
            peer, theirs = fastest(miners, cap=min(max(2, 30 * ours.cost), 15))
            ratios.append(report(f"{baskets.name} {count}", peer, theirs, ours))
    judge("frequent_patterns, mean speed-up", geometric_mean(ratios), at_least=10)
    judge("frequent_patterns, least speed-up", min(ratios), at_least=2)


def subgroups(folder):
    table = pd.read_csv(folder / "tables/adult.csv.gz", skipinitialspace=True)
    # Both get the same intervals, as categories, so that they search the same rules.
    for name in table.select_dtypes("number"):
        table[name] = "from " + pd.qcut(table[name], 5, duplicates="drop").astype(str)
    # Much of rulekit's time goes to reading the text, so its type matters.
    for dtype in ("str", "category", "object"):
        top_100(table.replace("?", "unknown").astype(dtype), dtype)


def top_100(table, dtype):
    import pysubgroup as ps

    def mine(n_jobs=None):
        settings = {"top_k": 100, "max_length": 4, "n_jobs": n_jobs}
        found = rk.association_rules(table, consequent={"income": ">50K"}, **settings)
        return found.to_frame()["leverage"].to_numpy()

    def theirs(algorithm):
        selectors = ps.create_selectors(table, ignore=["income"])
        target, quality = ps.BinaryTarget("income", ">50K"), ps.WRAccQF()
        task = ps.SubgroupDiscoveryTask(
            table, target, selectors, quality, result_set_size=100, depth=4
        )
        with redirect_stdout(None):
            found = algorithm.execute(task).to_dataframe()["quality"].to_numpy()
        return int(np.isclose(found, expected, rtol=1e-9).sum())  # so 100, if all are equal

    expected = mine()
    algorithms = {
        "Apriori": ps.Apriori(),
        "DFS": ps.DFS(ps.BitSetRepresentation),
        "BestFirstSearch": ps.BestFirstSearch(),
    }
    miners = {f"pysubgroup {name}": partial(theirs, a) for name, a in algorithms.items()}
    ratio = compare(f"Adult as {dtype}", *fastest(miners, cap=20), lambda n_jobs: len(mine(n_jobs)))
    judge(f"top 100 rules from {dtype} columns, speed-up", ratio, at_least=20)


def memory(folder):
    ratios = []
    for baskets in basket_sets(folder):
        count = THRESHOLDS[baskets.name][-1]
        small = BasketSet(baskets.name, [sorted(row)[:6] for row in baskets.lists[:2000]])
        warm_ups = itemset_peers(small, 3)
        peaks = {
            name: peak_memory(miner, warm_ups[name], cap=3)
            for name, miner in itemset_peers(baskets, count).items()
        }
        peer = min((name for name in peaks if peaks[name] is not None), key=peaks.get)
        data, sample = input_of(peer, baskets), input_of(peer, small)
        our_itemsets(data, count)
        ours = peak_memory(partial(our_itemsets, data, count), partial(our_itemsets, sample, 3))
        print(
            f"{baskets.name} {count}: {peer} {peaks[peer] / 1e6:.1f} MB; ours {ours / 1e6:.1f} MB"
        )
        ratios.append(ours / peaks[peer])
    judge("peak memory over the leanest peer's, at worst", max(ratios), at_most=1)


def growth(folder):
    ratios = []
    for baskets in basket_sets(folder, ("retail", "T10I4D100K", "connect")):
        count = THRESHOLDS[baskets.name][-1]
        tenfold = [list(row) for _ in range(10) for row in baskets.lists]
        our_itemsets(baskets.lists, count)
        once = best_time(partial(our_itemsets, baskets.lists, count))[0]
        ten = best_time(partial(our_itemsets, tenfold, 10 * count))[0]
        print(f"{baskets.name}: {once:.3f} s, and {ten:.3f} s for ten times the baskets")
        ratios.append(ten / once)
    judge("time for ten times the baskets, at worst", max(ratios), at_most=12)


if __name__ == "__main__":
    every = (itemsets, rules, several, interface, subgroups, memory, growth)
    data_folder, parts = arguments(__doc__, {part.__name__: part for part in every})
    for part in parts:
        part(data_folder)
