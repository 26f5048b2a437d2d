"""Kernels that weigh rules against one another, and score items for carts."""

import numpy as np

from rulekit.core.kernels import lean_kernel

_SWEEPS = 10


@lean_kernel
def fit_weights(
    pairs: tuple[np.ndarray, np.ndarray, np.ndarray],
    offsets: np.ndarray,
    items: np.ndarray,
    own_counts: np.ndarray,
    work: tuple[np.ndarray, np.ndarray],
    hits: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each run of rules with one consequent, regress it on their antecedents, ``items``.

    ``pairs`` lists for each item the others that it is found with, and how often. ``own_counts``
    is the diagonal, with the ridge. The weights in ``out`` start at 0 and never fall below it;
    ``hits`` ends as what they leave unexplained. ``work`` is a square and a -1 for each item.
    """
    starts, others, counts = pairs
    gram, slots = work
    for run in range(len(offsets) - 1):
        first, size = offsets[run], offsets[run + 1] - offsets[run]
        for a in range(size):
            slots[items[first + a]] = a
            for b in range(size):
                gram[a, b] = 0.0
        for a in range(size):
            item = items[first + a]
            for at in range(starts[item], starts[item + 1]):
                b = slots[others[at]]
                if b >= 0:
                    gram[a, b] = gram[b, a] = counts[at]
            gram[a, a] = own_counts[first + a]
        for _ in range(_SWEEPS):  # coordinate descent
            for a in range(size):
                step = max(hits[first + a] / gram[a, a], -out[first + a])
                if step != 0:
                    out[first + a] += step
                    for b in range(size):
                        hits[first + b] -= step * gram[a, b]
        for a in range(size):
            slots[items[first + a]] = -1


@lean_kernel
def best_items(
    carts: tuple[np.ndarray, np.ndarray],
    antecedents: tuple[np.ndarray, ...],
    offers: tuple[np.ndarray, ...],
    work: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Write to each row of ``out``, which starts as -1, the reasons for a cart's best items.

    ``antecedents`` are two ragged lists: those filed under each item, and the rest of each one's
    items. ``offers`` are a ragged list of each antecedent's offers, their items and weights in that
    order, and their strengths by number. An item scores the weights of all its matching offers and
    the strength of the one with the lowest number, which is its reason.
    """
    offsets, ids = carts
    filed_offsets, filed, rest_offsets, rest = antecedents
    starts, numbers, items, weights, strengths = offers
    held, sums, reasons, reached, top = work
    none, n = len(strengths), out.shape[1]
    for cart in range(len(offsets) - 1):
        for item in ids[offsets[cart] : offsets[cart + 1]]:
            held[item] = cart
        n_reached = 0
        for item in ids[offsets[cart] : offsets[cart + 1]]:
            for side in filed[filed_offsets[item] : filed_offsets[item + 1]]:
                at, end = rest_offsets[np.uint32(side)], rest_offsets[np.uint32(side + 1)]
                while at < end and held[np.uint32(rest[np.uint64(at)])] == cart:
                    at += 1
                if at < end:
                    continue
                for offer in range(starts[side], starts[side + 1]):
                    offered = np.uint32(items[np.uint64(offer)])
                    reached[np.uint64(n_reached)] = offered
                    n_reached += reasons[offered] == none
                    reasons[offered] = min(reasons[offered], numbers[np.uint64(offer)])
                    sums[offered] += weights[np.uint64(offer)]
        n_kept, bar = 0, -np.inf
        for item in reached[:n_reached]:
            offered = np.uint32(item)
            reason = reasons[offered]
            score = sums[offered] + strengths[np.uint32(reason)]
            sums[offered], reasons[offered] = 0.0, none
            if score < bar or held[offered] == cart:
                continue
            at = n_kept
            while at and (-score, reason) < (-top[at - 1], out[cart, at - 1]):
                if at < n:
                    top[at], out[cart, at] = top[at - 1], out[cart, at - 1]
                at -= 1
            if at < n:
                top[at], out[cart, at] = score, reason
                n_kept = min(n_kept + 1, n)
                bar = top[n - 1] if n_kept == n else bar
